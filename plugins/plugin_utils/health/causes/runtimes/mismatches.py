"""CDI that does not fit the node: its runtime does not read it, or it places the driver where that is not."""

from ..row import DECISIVE, Cause, printed_by
from ..workloads.cuda import NO_DRIVER

_MOUNTING = r"(?:failed to fulfil mount request: open |error mounting \W{1,3}|cannot stat \W)"
_DRIVER_FILE = r"[\w/.-]{0,200}(?:nvidia-(?!ctk|cdi|container)|libcuda|libnv)[\w.-]{1,80}"
_AT_ROOT = rf"{_MOUNTING}(?P<path>/(?:usr/|glibc/)?(?:s?bin|lib|lib64)/{_DRIVER_FILE})\W.*no such file"
_SAMPLE = "failed to fulfil mount request: open /usr/bin/nvidia-smi: no such file or directory"
_WRONG_ROOT = (
    "The container is to get the host's {path}, which does not exist. Most likely the CDI specification was written "
    "with the wrong driver root: "
)
_WRITERS = (
    "for the device plugin or DRA driver that writes it (nvidiaDriverRoot, or NVIDIA_DRIVER_ROOT in its main "
    "containers), or with `nvidia-ctk cdi generate --driver-root`. Remove the old specification from /etc/cdi and "
    "/var/run/cdi, and restart that pod."
)
_DEVICE = r"(?:\bl?stat |CDI host device \W{1,2}|custom device \W{1,2})"
_IN_CONTAINER_ROOT = rf"{_DEVICE}(?P<path>/run/nvidia/driver/dev/[\w/-]{{1,80}})\W+no such file"
_UNINJECTED = f"{NO_DRIVER}|driver version is insufficient for CUDA runtime"
_BY_CDI = {"cdi": "on", "gpus": "nvidia", "runtime_class": "^(none|)$"}
# Before these, NVIDIA's runtime was the default one and injected the CDI devices itself.
_EARLIER = {
    "release": r"^(1|2[2-4])\.|^25\.3\.",
    "toolkit_version": r"^1\.(\d|1[0-7])\.",
    "cuda_fit": "too new",
    "list_strategy": "^(envvar|volume-mounts)$",
}

ROOTS = printed_by(
    "runc and crun",
    Cause(
        "runtime-misconfigured",
        _AT_ROOT,
        _WRONG_ROOT + "Talos keeps the driver under /usr/local.",
        f"Set the root to /usr/local {_WRITERS} If the GPU Operator does not pass it on, use that part's own chart.",
        _SAMPLE,
        given={"os": "Talos"},
    ),
    Cause(
        "runtime-misconfigured",
        _AT_ROOT,
        _WRONG_ROOT + "hostPaths.driverInstallDir puts the driver under {driver_dir}.",
        f"Set that root {_WRITERS}",
        _SAMPLE,
        given={"driver_dir": r"/\w"},
    ),
    Cause(
        "runtime-misconfigured",
        _AT_ROOT,
        _WRONG_ROOT + "the node's driver is in the driver container, under /run/nvidia/driver.",
        f"Set that root {_WRITERS}",
        _SAMPLE,
        given={"operator_driver": "on", "driver_ready": "yes"},
        against={"driver_dir": ".", "os": "Talos"},
    ),
    Cause(
        "runtime-misconfigured",
        rf"{_MOUNTING}(?P<path>/run/nvidia/driver/{_DRIVER_FILE})\W.*no such file",
        _WRONG_ROOT + "that is a driver container's, and the ClusterPolicy runs none.",
        f"Set the root to that of the host's driver, usually /, {_WRITERS}",
        "failed to fulfil mount request: open /run/nvidia/driver/usr/bin/nvidia-smi: no such file or directory",
        given={"operator_driver": "off", "installer": "none"},
    ),
    Cause(
        "runtime-misconfigured",
        _IN_CONTAINER_ROOT,
        "The device plugin hands out {path}, under the driver container's root, while the ClusterPolicy leaves the "
        "driver to the host. So the plugin has the wrong driver root, as when it started before the driver moved.",
        "Restart the device plugin's pod, which learns the root as it starts. If that does not help, set its "
        "NVIDIA_DRIVER_ROOT (nvidiaDriverRoot) to /.",
        "failed to generate spec: lstat /run/nvidia/driver/dev/nvidiactl: no such file or directory",
        given={"operator_driver": "off"},
        against={"driver_ready": "yes"},
    ),
    Cause(
        "runtime-misconfigured",
        _IN_CONTAINER_ROOT,
        "The device plugin hands out {path}, under the driver container's root, and the node has no driver pod. If "
        "the driver is on the host, the plugin has the wrong driver root.",
        "Restart the device plugin's pod, and check that its NVIDIA_DRIVER_ROOT (nvidiaDriverRoot) is /. If the host "
        "has no driver, get the driver's pod onto the node.",
        "failed to generate spec: lstat /run/nvidia/driver/dev/nvidia0: no such file or directory",
        given={"installer": "none"},
    ),
    Cause(
        "runtime-misconfigured",
        r"generate spec: l?stat (?P<path>/dev/nvidia(ctl|\d+)): no such file",
        "The device plugin hands out the host's {path}, and the driver container keeps its devices under "
        "/run/nvidia/driver. Most likely the plugin has the wrong driver root.",
        "Restart the device plugin's pod. If that does not help, set its NVIDIA_DRIVER_ROOT (nvidiaDriverRoot) to "
        "/run/nvidia/driver.",
        "failed to generate spec: lstat /dev/nvidiactl: no such file or directory",
        given={"operator_driver": "on", "driver_ready": "yes"},
        against={"driver_dir": "."},
    ),
)

UNREAD = printed_by(
    "CUDA",
    Cause(
        "cuda-no-driver",
        _UNINJECTED,
        "CDI is on, as it is by default from GPU Operator 25.10, which leaves it to the container runtime to inject "
        "the GPU. The node runs {runtime}, and containerd knows CDI only from 1.7, so the container gets no driver.",
        "Set cdi.enabled to false in the ClusterPolicy, or upgrade containerd.",
        "CUDA driver version is insufficient for CUDA runtime version",
        DECISIVE,
        given={**_BY_CDI, "runtime": r"containerd://1\.6\.|containerd://1\.[0-5]\."},
        against=_EARLIER,
        lasting=True,
    ),
    Cause(
        "cuda-no-driver",
        _UNINJECTED,
        "The container most likely gets no driver because the runtime ignores its CDI devices: CDI is on, "
        "containerd 1.7 needs enable_cdi for that, and with toolkit.enabled false the operator does not set it.",
        "Set enable_cdi in containerd's configuration and restart it, or set cdi.enabled to false.",
        "Found no NVIDIA driver",
        given={**_BY_CDI, "runtime": r"containerd://1\.7\.", "operator_toolkit": "off"},
        against=_EARLIER,
        lasting=True,
    ),
    Cause(
        "cuda-no-driver",
        _UNINJECTED,
        "The container most likely gets no driver because HAMi passes its GPU in NVIDIA_VISIBLE_DEVICES, which only "
        "NVIDIA's runtime reads. With the operator's CDI on, that is not the default runtime.",
        "Set cdi.enabled to false in the ClusterPolicy, and create the pod again.",
        "Found no NVIDIA driver",
        given={**_BY_CDI, "scheduler": "hami"},
        against=_EARLIER,
    ),
)
