"""NVIDIA's vectorAdd sample, in the images that NVIDIA publishes it in, and nvidia-smi."""

import re

from lab.api import Obj
from lab.gpus import Device
from lab.objects import dig, digest, labels_of, owner_of
from lab.packages import version_key
from lab.packages.nvidia import RELEASES
from lab.programs import Process, State, _shell, _smi, cos_gpu, exited, gpu_pods, pull_failed, running

FAULTS = {
    "broken-gpu": "the stack looks ready, but CUDA fails in any pod that is given a GPU",
    "workload-image-missing": "the registry refuses the image of a CUDA workload",
    "smi-output-cut": "`nvidia-smi -q -x` stops half way",
    "no-nvidia-smi": "the runtime puts no nvidia-smi into containers",
}
DELAYS = {"cuda": 0.1}

VALIDATOR_IMAGES = ("gpu-operator-validator", "gpu-operator")
_SAMPLE_TAGS = r"vectoradd-cuda(10\.2|11\.2\.1|11\.6\.0|11\.7\.1|12\.5\.0)(-ubi8|-ubuntu(18|20|22)\.04)?"
_OPERATOR_DIGESTS = {f"sha256:{digest(version)}": version for version in RELEASES}
NO_DRIVER = "CUDA driver version is insufficient for CUDA runtime version"
_NO_DEVICE = "no CUDA-capable device is detected"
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
    sample = process.image_name == "cuda-sample"
    if sample and "@" not in process.image and not re.fullmatch(_SAMPLE_TAGS, process.image_tag):
        return pull_failed(f"reading manifest {process.image_tag or 'latest'}: manifest unknown")
    if sample or process.image_name in VALIDATOR_IMAGES:
        paths = ("/cuda-samples/vectorAdd", "/cuda-samples/sample") if sample else ("/usr/bin/vectorAdd",)
        if _shell.is_script(process) and not _is_operand(process):
            return _not_yet(process) or _shell.run(process, lambda: _tools(process, paths), cos_gpu.image_env(process))
        if _plain(process) in (*paths, "" if sample else "vectorAdd"):
            return _not_yet(process, _START) or _vector_add(process)
    if re.fullmatch(r"\S*vectorAdd", _plain(process)):
        return exited(127, f"sh: line 1: {_plain(process)}: command not found")
    return _list(process) if re.fullmatch(r"(/usr/local/nvidia/bin/)?nvidia-smi( -L)?", _plain(process)) else None


def visible(process: Process) -> list[Device]:
    """The container's devices in CUDA's order. Several shares of one device are one device."""
    return sorted(set(process.given), key=lambda device: (device.card.index, device.place))


def error_on(process: Process, device: Device | None) -> str:
    """CUDA's error on one of the container's devices; empty where it works."""
    held = process.holds("nvidia.com/")
    # The operator's own check is privileged, and reaches the GPUs without the device plugin.
    sees_gpus = held or labels_of(process.pod).get("app") == "nvidia-cuda-validator"
    if not sees_gpus or not driver_version(process):
        return NO_DRIVER
    if cos_gpu.misses_mps(process):
        return "MPS client failed to connect to the MPS control daemon or the MPS server"
    if not process.hardware.layouts():
        return _NO_DEVICE
    if is_volta(process) and _built_with_cuda_13(process):
        return "CUDA-capable device(s) is/are busy or unavailable"
    if held and process.fault("broken-gpu"):
        return "uncorrectable ECC error encountered"
    if not held and process.fault("validator-fails"):
        return "system not yet initialized"
    return next((fault.cuda for fault in process.faults_of(device.card) if fault.cuda), "") if device else ""


def injected(process: Process) -> _shell.Tools:
    """nvidia-smi, where the runtime or GKE's device plugin puts it."""
    if not _has_smi(process):
        return {}
    script = _smi.script(process, driver_version(process))
    folder = "/usr/local/nvidia/bin" if cos_gpu.is_gke(process) else "/usr/bin"
    return {f"{folder}/nvidia-smi": cos_gpu.needing_driver(process, script, _shell.answer(12, [cos_gpu.NO_NVML]))}


def _plain(process: Process) -> str:
    return re.sub(r"^(\S*/)?(ba)?sh -c ", "", process.command).strip()


def _is_operand(process: Process) -> bool:
    """The operator's own pods use the validator's image too, and other programs play them."""
    own = (
        owner_of(process.pod).get("kind") == "DaemonSet" or labels_of(process.pod).get("app") == "nvidia-cuda-validator"
    )
    return own and not process.holds("nvidia.com/")


def _not_yet(process: Process, *log: str) -> State | None:
    if "shell" in process.memory:
        return None
    held = process.holds("nvidia.com/")
    if held and process.fault("workload-image-missing"):
        return pull_failed(f"initializing source docker://{process.image}: unauthorized: authentication required")
    return running(*log) if not process.elapsed("cuda") or (held and _mps_serves_another(process)) else None


def _outcome(error: str) -> tuple[int, tuple[str, ...]]:
    if error:
        return 1, (f"Failed to allocate device vector A (error code {error})!", _START)
    return 0, (_START, *_PASSED)


def _choices(process: Process) -> dict[str, str]:
    """CUDA's error for each name that CUDA_VISIBLE_DEVICES may start with, and under `*` for any other."""
    errors: dict[str, str] = {}
    for index, device in enumerate(visible(process)):
        for name in (str(index), device.uuid, device.card.uuid):
            errors.setdefault(name, error_on(process, device))
    general = error_on(process, None)
    return (errors or {"0": general}) | {"*": general if general == NO_DRIVER else _NO_DEVICE}


def _vector_add(process: Process) -> State:
    choices, first = _choices(process), process.env.get("CUDA_VISIBLE_DEVICES", "0").partition(",")[0]
    code, log = _outcome(choices.get(first, choices["*"]) if cos_gpu.finds_driver(process) else NO_DRIVER)
    return exited(code, *log)


def _tools(process: Process, paths: tuple[str, ...]) -> _shell.Tools:
    cases = "".join(f"{name}) {_shell.answer(*_outcome(error))};;\n" for name, error in _choices(process).items())
    script = f"wanted=${{CUDA_VISIBLE_DEVICES-0}}\ncase ${{wanted%%,*}} in\n{cases}esac"
    script = cos_gpu.needing_driver(process, script, _shell.answer(*_outcome(NO_DRIVER)))
    return {**dict.fromkeys(paths, script), **injected(process)}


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


def _has_smi(process: Process) -> bool:
    return bool(process.given and driver_version(process)) and not process.fault("no-nvidia-smi")


def _list(process: Process) -> State:
    if not _has_smi(process):
        return exited(127, "sh: line 1: nvidia-smi: command not found")
    return exited(0, *_smi.listing(process.given)) if cos_gpu.finds_driver(process) else exited(12, cos_gpu.NO_NVML)
