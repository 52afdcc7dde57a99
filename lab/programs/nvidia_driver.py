"""The GPU Operator's driver, container toolkit and validator containers."""

import re
from collections.abc import Callable

from lab.objects import dig, labels_of, name_of, new, owner_of
from lab.packages.nvidia import DRIVER_DIGESTS
from lab.programs import Process, State, exited, pull_failed, running, waiting
from lab.programs.cuda import driver_version, is_volta
from lab.programs.nvidia_driver_manager import LOADED
from lab.standins.nvidia_operands import CONFIG_DIGEST

FAULTS = {
    "driver-image-missing": "the registry has no such driver image",
    "driver-build-fails": "the driver does not compile against the node's kernel",
    "nouveau-loaded": "nouveau holds the GPU, so the driver cannot load",
    "secure-boot": "Secure Boot rejects the unsigned kernel module",
    "toolkit-crash": "the container toolkit cannot configure the runtime",
    "validator-fails": "the operator's own CUDA check fails",
}
DELAYS = {"driver-build": 0.5, "validator-timeout": 1.0}

_BRANCHES = "470|525|535|550|560|565|570|575|580|590|595|610"
_LOADING = ("Loading NVIDIA driver kernel modules...", "+ modprobe nvidia")
_FAILURES = {
    "driver-build-fails": (
        "Compiling NVIDIA driver kernel modules...",
        "nvidia-drm/nvidia-drm-drv.c:207:6: error: 'const struct drm_mode_config_funcs' has no member named "
        "'output_poll_changed'",
        "make[2]: *** [scripts/Makefile.build:249: nvidia-drm/nvidia-drm-drv.o] Error 1",
        "make: *** [Makefile:115: modules] Error 2",
    ),
    "nouveau-loaded": (
        *_LOADING,
        "NVRM: This can occur when a driver such as: nouveau, rivafb, nvidiafb or rivatv was loaded and "
        "obtained ownership of the NVIDIA device(s).",
        "modprobe: ERROR: could not insert 'nvidia': No such device",
    ),
    "secure-boot": (*_LOADING, "modprobe: ERROR: could not insert 'nvidia': Key was rejected by service"),
}
_LAST_FOR_VOLTA = 580
_BROKEN_CRUN = ("4.18.22", "4.18.23")  # OpenShift releases whose crun cannot run NVIDIA's hook


def _driver(process: Process) -> State:
    digest, tagged = process.image.partition("@")[2], re.match(rf"(({_BRANCHES})(\.\d+)*)-", process.image_tag)
    if process.fault("driver-image-missing") or not (digest or tagged):
        return pull_failed(
            f"reading manifest {digest or process.image_tag or 'latest'} in nvcr.io/nvidia/driver: manifest unknown"
        )
    version = tagged[1] if tagged else DRIVER_DIGESTS.get(digest, "580.105.08")
    banner = (
        f"Starting installation of NVIDIA driver version {version} for Linux kernel version "
        f"{dig(process.node, 'status', 'nodeInfo', 'kernelVersion')}"
    )
    if process.env.get("RHCOS_IMAGE_MISSING") == "true":
        return exited(
            1,
            f"WARNING: RHCOS '{process.env['RHCOS_VERSION']}' imagetag missing, using entitlement-based fallback",
            banner,
            "Error: Failed to download metadata for repo 'rhel-9-for-x86_64-baseos-rpms'",
            "FATAL: failed to install elfutils packages. RHEL entitlement may be improperly deployed.",
        )
    if not process.elapsed("driver-build"):
        return running(banner, ready=False)
    for fault, log in _FAILURES.items():
        if process.fault(fault):
            return exited(1, banner, *log)
    if is_volta(process) and int(version.partition(".")[0]) > _LAST_FOR_VOLTA:  # only the kernel's log says why
        return exited(1, banner, *_LOADING, "modprobe: ERROR: could not insert 'nvidia': No such device")
    process.boot[LOADED] = process.env.get(CONFIG_DIGEST)
    return running(banner, *_LOADING, "Done, now waiting for signal", provides={"nvidia-driver": version})


def _toolkit(process: Process) -> State:
    if process.fault("toolkit-crash"):
        return exited(
            1,
            'level=error msg="error running nvidia-toolkit: unable to setup runtime: unable to restart crio: '
            'exit status 1"',
        )
    return running('level=info msg="Waiting for signal"', provides={"nvidia-toolkit": True})


def _driver_validation(process: Process) -> State:
    if driver_version(process):
        return exited(
            0, 'level=info msg="creating symlinks under /dev/char that correspond to NVIDIA character devices"'
        )
    return running('level=warning msg="failed to validate the driver, retrying after 5 seconds"')


def _toolkit_validation(process: Process) -> State:
    expected = any(labels_of(pod).get("app") == "nvidia-container-toolkit-daemonset" for pod in process.neighbours)
    if driver_version(process) and ("nvidia-toolkit" in process.host or (process.hardware.driver and not expected)):
        cluster = process.kube.get("config.openshift.io/v1", "ClusterVersion", "version")
        if dig(cluster, "status", "desired", "version") not in _BROKEN_CRUN:
            return exited(0)
        if labels_of(process.pod).get("app") == "nvidia-operator-validator":
            hook = "/usr/local/nvidia/toolkit/nvidia-container-runtime-hook"
            return waiting(
                "CreateContainerError", f"container create failed: error executing hook `{hook}` (exit code: 1)"
            )
    return running("waiting for nvidia container stack to be setup")


def _cuda_validation(process: Process) -> State:
    if process.env.get("WITH_WORKLOAD") == "false":
        return exited(0)
    name = f"nvidia-cuda-validator-{name_of(process.pod)[-5:]}"
    for pod in process.neighbours:
        if labels_of(pod).get("app") == "nvidia-cuda-validator" and name_of(pod) != name:
            process.kube.delete(pod)
    shell = {"image": process.image, "command": ["sh", "-c"]}
    spec = {
        "nodeName": name_of(process.node),
        "restartPolicy": "OnFailure",
        "tolerations": process.pod["spec"].get("tolerations", []),
        "initContainers": [{"name": "cuda-validation", **shell, "args": ["vectorAdd"]}],
        "containers": [
            {"name": "nvidia-cuda-validator", **shell, "args": ["echo cuda workload validation is successful"]}
        ],
    }
    daemon_set = process.kube.get("apps/v1", "DaemonSet", owner_of(process.pod).get("name", ""), process.namespace)
    meta = {
        "labels": {"app": "nvidia-cuda-validator"},
        "ownerReferences": dig(daemon_set, "metadata", "ownerReferences"),
    }
    status = process.kube.ensure(new("v1", "Pod", name, process.namespace, meta, spec=spec))["status"]
    if status["phase"] == "Succeeded":
        return exited(0, f'level=info msg="pod {name} have run successfully"')
    pending = f'level=info msg="pod {name} is curently in Pending phase"'
    if any(s["restartCount"] for s in status.get("initContainerStatuses", [])) and process.elapsed("validator-timeout"):
        return exited(
            1,
            pending,
            f'level=info msg="Error: error validating cuda workload: gave up waiting for pod {name} to be available"',
        )
    return running(pending)


def _plugin_validation(process: Process) -> State:
    capacity = process.node["status"]["capacity"]
    if any(name.startswith(("nvidia.com/gpu", "nvidia.com/mig-")) and count != "0" for name, count in capacity.items()):
        return exited(0)
    return running('level=info msg="GPU resources are not yet discovered by the node, retry: 1"')


_CONTAINERS: dict[str, Callable[[Process], State]] = {
    "nvidia-driver-ctr": _driver,
    "nvidia-container-toolkit-ctr": _toolkit,
    "driver-validation": _driver_validation,
    "toolkit-validation": _toolkit_validation,
    "cuda-validation": _cuda_validation,
    "plugin-validation": _plugin_validation,
    "nvidia-operator-validator": lambda process: running("all validations are successful"),
}


def run(process: Process) -> State | None:
    program = _CONTAINERS.get(process.name)
    # Not by its owner: the real operator orphans the driver's pods when NVIDIADrivers take over, and they run on.
    return program(process) if program and "pod-template-generation" in labels_of(process.pod) else None
