"""NVIDIA's vectorAdd sample, in the images that NVIDIA publishes it in, and nvidia-smi."""

import re

from lab.api import Obj
from lab.objects import dig, digest, labels_of
from lab.packages import version_key
from lab.packages.nvidia import RELEASES
from lab.programs import Process, State, exited, gpu_pods, pull_failed, running

FAULTS = {
    "broken-gpu": "the stack looks ready, but CUDA fails in any pod that is given a GPU",
    "workload-image-missing": "the registry refuses the image of a CUDA workload",
}
DELAYS = {"cuda": 0.1}

VALIDATOR_IMAGES = ("gpu-operator-validator", "gpu-operator")
_SAMPLE_TAGS = r"vectoradd-cuda(10\.2|11\.2\.1|11\.6\.0|11\.7\.1|12\.5\.0)(-ubi8|-ubuntu(18|20|22)\.04)?"
_OPERATOR_DIGESTS = {f"sha256:{digest(version)}": version for version in RELEASES}
_START = "[Vector addition of 50000 elements]"
_PASSED = (
    "Copy input data from the host memory to the CUDA device",
    "CUDA kernel launch with 196 blocks of 256 threads",
    "Copy output data from the CUDA device to the host memory",
    "Test PASSED",
    "Done",
)


def driver_version(process: Process) -> str:
    """The NVIDIA driver that is loaded on the node, the platform's or the operator's; empty while there is none."""
    return process.hardware.driver or process.host.get("nvidia-driver", "")


def is_volta(process: Process) -> bool:
    return any(gpu.family == "volta" for gpu in process.hardware.gpus)


def run(process: Process) -> State | None:
    script = re.sub(r"^(\S*/)?(ba)?sh -c ", "", process.command).strip()
    if process.image_name == "cuda-sample":
        if "@" not in process.image and not re.fullmatch(_SAMPLE_TAGS, process.image_tag):
            return pull_failed(f"reading manifest {process.image_tag or 'latest'}: manifest unknown")
        if script in ("", "/cuda-samples/vectorAdd", "/cuda-samples/sample"):
            return _vector_add(process)
    if process.image_name in VALIDATOR_IMAGES and script in ("vectorAdd", "/usr/bin/vectorAdd"):
        return _vector_add(process)
    if re.fullmatch(r"\S*vectorAdd", script):
        return exited(127, f"sh: line 1: {script}: command not found")
    return _smi(process) if re.fullmatch(r"nvidia-smi( -L)?", script) else None


def _vector_add(process: Process) -> State:
    held = process.holds("nvidia.com/")
    if held and process.fault("workload-image-missing"):
        return pull_failed(f"initializing source docker://{process.image}: unauthorized: authentication required")
    if not process.elapsed("cuda") or (held and _mps_serves_another(process)):
        return running(_START)
    # The operator's own check is privileged, and reaches the GPUs without the device plugin.
    sees_gpus = held or labels_of(process.pod).get("app") == "nvidia-cuda-validator"
    if not sees_gpus or not driver_version(process):
        error = "CUDA driver version is insufficient for CUDA runtime version"
    elif not process.hardware.layouts():
        error = "no CUDA-capable device is detected"
    elif is_volta(process) and _built_with_cuda_13(process):
        error = "CUDA-capable device(s) is/are busy or unavailable"
    elif held and process.fault("broken-gpu"):
        error = "uncorrectable ECC error encountered"
    elif not held and process.fault("validator-fails"):
        error = "system not yet initialized"
    else:
        return exited(0, _START, *_PASSED)
    return exited(1, f"Failed to allocate device vector A (error code {error})!", _START)


def _built_with_cuda_13(process: Process) -> bool:
    """The operator's own vectorAdd is, from 26.7."""
    tagged = re.match(r"v(\d+\.\d+\.\d+)", process.image_tag)
    version = tagged[1] if tagged else _OPERATOR_DIGESTS.get(process.image.partition("@")[2], "0")
    return process.image_name in VALIDATOR_IMAGES and version_key(version) >= (26, 7)


def _mps_serves_another(process: Process) -> bool:
    """MPS serves one UID at a time, and a client with another hangs until the earlier clients have ended."""

    def user(pod: Obj) -> int | str:
        of_pod = dig(pod, "spec", "securityContext", "runAsUser")
        given = dig(pod["spec"]["containers"][0], "securityContext", "runAsUser", default=of_pod)
        if given is not None:
            return given
        return pod["metadata"]["namespace"] if process.hardware.os_release else 0  # OpenShift: a UID to a namespace

    clients = gpu_pods(process.neighbours) if "nvidia-mps" in process.host else []
    first = min(clients, key=lambda pod: pod["status"]["startTime"], default=process.pod)
    return user(first) != user(process.pod)


def _smi(process: Process) -> State:
    count = sum(process.holds("nvidia.com/").values())
    if not count or not driver_version(process):
        return exited(127, "sh: line 1: nvidia-smi: command not found")
    return exited(0, *(f"GPU {index}: {gpu.product}" for index, gpu in enumerate(process.hardware.gpus[:count])))
