"""What keeps GPUs from containers on one kind of node: a Jetson, WSL, NixOS, Talos, Bottlerocket or a sandbox."""

from ..row import DECISIVE, GENERIC, Cause, printed_by
from ..workloads.cuda import NO_DRIVER
from .nvml import NO_NVML

ROWS = printed_by(
    "NVIDIA's driver libraries and container toolkit",
    Cause(
        "gpu-access-denied",
        r"NvRmMemInitNvmap failed.*Permission denied",
        "On a Jetson only the video and render groups may open the GPU's devices, and the container's user is in "
        "neither.",
        "Add the node's ids of those groups to supplementalGroups, or upgrade the toolkit to 1.19, which adds them.",
        "NvRmMemInitNvmap failed with Permission denied",
        DECISIVE,
    ),
    Cause(
        "cuda-no-device",
        r"NvRmMemInitNvmap failed with No such file",
        "The container has Jetson's libraries and not its /dev/nvmap, so NVIDIA's runtime has not given it the GPU.",
        "Set runtimeClassName: nvidia, and ask for nvidia.com/gpu or set NVIDIA_VISIBLE_DEVICES to all. Do not "
        "install JetPack's driver in the image.",
        "NvRmMemInitNvmap failed with No such file or directory",
        DECISIVE,
    ),
    Cause(
        "cuda-driver-too-old",
        r"requirements not met: (unsatisfied condition: ?)?cuda>=(?P<cuda>[\d.]*\d)",
        "The image ({image}) needs CUDA {cuda}, which is newer than that of the node's JetPack. A Jetson's "
        "driver cannot be upgraded on its own.",
        "Use an l4t or igpu image for this JetPack release, or upgrade JetPack.",
        "failed to construct OCI spec modifier: requirements not met: cuda>=13.0||brand=unknown not met",
        DECISIVE,
    ),
    Cause(
        "driver-not-loaded",
        r"no driver store paths found",
        "The node runs under WSL 2, and finds no NVIDIA driver in Windows' driver store, as after that driver was "
        "updated while WSL ran.",
        "Run `wsl --shutdown`, or restart Windows. If it stays, install NVIDIA's driver in Windows again.",
        "failed to create discoverer for WSL driver: no driver store paths found",
    ),
    Cause(
        "nvml-unavailable",
        r"(initialize NVML|initializing NVML|nvml init failed): (Not Supported|N/A)",
        "Under WSL 2 the management library reaches the GPU through libdxcore.so, and the container most likely was "
        "not given it, as when the node is itself a container.",
        "Set the runtime's mode to cdi, with a specification that mounts libdxcore.so, or mount /usr/lib/wsl. After "
        "a driver update in Windows, restart WSL and generate it again. For the device plugin, use 0.19.1 or later.",
        "Failed to initialize NVML: Not Supported",
        DECISIVE,
        given={"kernel": "WSL2"},
    ),
    Cause(
        "toolkit-incompatible",
        r"/nix/store/\S*libc\.so\.6: undefined symbol.*GLIBC_PRIVATE",
        "NixOS's CDI specification mounts the host's C library, and the hook that updates the container's library "
        "cache puts it before the image's own.",
        "Add the image's /lib64 to a file in its /etc/ld.so.conf.d, or set LD_LIBRARY_PATH to it, or use an image "
        "based on Ubuntu.",
        "symbol lookup error: /nix/store/n-glibc-2.40/lib/libc.so.6: undefined symbol: x, version GLIBC_PRIVATE",
        DECISIVE,
    ),
    Cause(
        "image-incompatible",
        r"exec /usr/bin/nvidia-smi: no such file or directory",
        "nvidia-smi is mounted, and cannot start: it needs glibc's loader, which the image ({image}) lacks, "
        "as Alpine and BusyBox do.",
        "Use an image that is based on glibc.",
        "exec /usr/bin/nvidia-smi: no such file or directory",
        DECISIVE,
    ),
    Cause(
        "nvml-unavailable",
        r"NVIDIA-SMI couldn.t find libnvidia-ml\.so",
        "nvidia-smi is in the container and cannot find its library: the toolkit did not update the library cache, "
        "as before 1.9.0 on Debian and in 1.17.7 built from source, or driver files were mounted by hand without "
        "their links' targets.",
        "Upgrade the toolkit, and check ldconfig in its config.toml; running ldconfig in the container confirms it. "
        "Let NVIDIA's runtime mount the driver, and not hostPath volumes.",
        "NVIDIA-SMI couldn't find libnvidia-ml.so library in your system",
        given={"gpus": "nvidia"},
        against={"distribution": "GKE"},
    ),
    Cause(
        "driver-not-loaded",
        r"nvml error: driver not loaded|NVML: Driver Not Loaded|load library failed: libnvidia-ml\.so",
        "Talos has the container toolkit's extension, and no NVIDIA driver is loaded: the modules are not listed in "
        "its configuration, or the installed image lacks their extension, or has the open one for a GPU before "
        "Turing.",
        "List nvidia, nvidia_uvm, nvidia_drm and nvidia_modeset in machine.kernel.modules, and check `talosctl get "
        "extensions`. If one is missing, upgrade to an installer image that has it.",
        "nvml error: driver not loaded",
        given={"os": "Talos", "settled": "yes"},
    ),
    Cause(
        "nvml-unavailable",
        NO_NVML,
        "Bottlerocket gives no driver to an unprivileged container that asks for no GPU, whatever its "
        "NVIDIA_VISIBLE_DEVICES says.",
        "Run it privileged, or turn on settings.nvidia-container-runtime's visible-devices-envvar-when-unprivileged.",
        "could not load NVML library",
        given={"os": "Bottlerocket.*nvidia", "gpus": "none", "privileged": "^$"},
        against={"part": "device plugin"},
    ),
    Cause(
        "driver-not-loaded",
        NO_NVML,
        "The node runs a variant of Bottlerocket without NVIDIA's driver ({os}), and none can be added to it.",
        "Give the GPU nodes the variant whose name ends in -nvidia, which has its own device plugin.",
        "could not load NVML library",
        given={"os": "Bottlerocket.*k8s-1"},
        against={"os": "nvidia", "node_gpus": "none"},
    ),
    Cause(
        "nvml-unavailable",
        NO_NVML,
        "The container gets no driver files. Amazon Linux's NVIDIA images have the driver and make nvidia the default "
        "runtime, so this node most likely runs the standard image, or its user data has replaced containerd's "
        "configuration, or the image is too old to know that this instance type has a GPU.",
        "Give the GPU nodes the NVIDIA image, and check any image that is pinned by id. If they have it, update it, "
        "or restore the nvidia runtime as containerd's default. Keep the pod off nodes without GPUs.",
        "could not load NVML library",
        GENERIC,
        given={"os": "Amazon Linux", "part": "device plugin", "runtime_class": "none"},
        tentative=True,
    ),
    Cause(
        "runtime-not-configured",
        r"waiting for sandbox to start: EOF|unsupported Nvidia driver version",
        "gVisor's sandbox dies as it starts. With GPUs that is most often because its nvproxy knows only exact "
        "driver versions, and not the node's ({driver}).",
        "Install a driver that `runsc nvproxy list-supported-drivers` lists, or upgrade runsc. Its debug log has "
        "the reason.",
        "cannot create sandbox: cannot read client sync file: waiting for sandbox to start: EOF",
        may_pass=True,
    ),
)
WORKLOAD = printed_by(
    "CUDA",
    Cause(
        "cuda-no-driver",
        NO_DRIVER,
        "The container asks for no GPU, so it gets none: Bottlerocket ignores NVIDIA_VISIBLE_DEVICES, from the pod or "
        "its image, in unprivileged containers.",
        "Ask for nvidia.com/gpu, with time-slicing to share it, or turn on settings.nvidia-container-runtime's "
        "visible-devices-envvar-when-unprivileged.",
        "Found no NVIDIA driver",
        given={"os": "Bottlerocket", "gpus": "none", "part": "^$", "privileged": "^$"},
        against={"node_gpus": "none"},
        lasting=True,
    ),
    Cause(
        "cuda-no-driver",
        NO_DRIVER,
        "The container asks for no GPU and relies on NVIDIA_VISIBLE_DEVICES, which only NVIDIA's runtime reads. "
        "With CDI on, as it is from GPU Operator 25.10, that is not the default runtime.",
        "Set runtimeClassName: nvidia on the pod, or ask for nvidia.com/gpu.",
        "Found no NVIDIA driver",
        given={"cdi": "on", "gpus": "none", "visible_devices": "NVIDIA", "runtime_class": "^(none|)$"},
        against={"nri": "on"},
        lasting=True,
    ),
    Cause(
        "cuda-no-driver",
        NO_DRIVER,
        "The container asks for no GPU and relies on NVIDIA_VISIBLE_DEVICES, which nothing reads while the "
        "toolkit's NRI plugin is on.",
        "Ask for nvidia.com/gpu. For an agent, annotate the pod nvidia.cdi.k8s.io/container.NAME: "
        "management.nvidia.com/gpu=all, and add its namespace to the toolkit's "
        "NRI_MANAGEMENT_CDI_DEVICE_NAMESPACES.",
        "Found no NVIDIA driver",
        given={"nri": "on", "gpus": "none", "visible_devices": "NVIDIA"},
        lasting=True,
    ),
    Cause(
        "cuda-no-driver",
        NO_DRIVER,
        "The container relies on NVIDIA_VISIBLE_DEVICES, which only NVIDIA's runtime reads. The pod names no runtime "
        "class, and most likely nvidia is not the node's default runtime, so it gets neither the driver nor a GPU.",
        "Set runtimeClassName: nvidia on the pod. If the cluster has no such class, ask for nvidia.com/gpu.",
        "nvidia-smi: command not found",
        given={"gpus": "none", "names_gpus": "yes", "runtime_class": "^(none|)$"},
        against={"nri": "on", "node_gpus": "none", "distribution": "OpenShift"},
        lasting=True,
    ),
    Cause(
        "cuda-no-driver",
        NO_DRIVER,
        "The container relies on NVIDIA_VISIBLE_DEVICES and is unprivileged, and the toolkit is set to ignore that "
        "variable in such containers.",
        "Run the container privileged, with runtimeClassName: nvidia, or remove "
        "ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED=false from toolkit.env. If it need not see every GPU, "
        "ask for nvidia.com/gpu.",
        "nvidia-smi: command not found",
        given={"gpus": "none", "names_gpus": "yes", "envvar": "ignored", "privileged": "^$"},
        against={"nri": "on", "node_gpus": "none"},
        lasting=True,
    ),
    Cause(
        "cuda-no-driver",
        NO_DRIVER,
        "CDI is on, so nvidia is not the default runtime, and devicePlugin.env keeps DEVICE_LIST_STRATEGY at "
        "{list_strategy}, which only that runtime understands. The container gets no driver files.",
        "Remove that setting, or add cdi-cri to it. Or set runtimeClassName: nvidia on the pod.",
        "Found no NVIDIA driver",
        DECISIVE,
        given={"cdi": "on", "gpus": "nvidia", "list_strategy": "envvar|volume-mounts", "runtime_class": "^(none|)$"},
        against={"list_strategy": "cdi", "toolkit_version": r"^1\.(\d|1[0-7])\."},
        lasting=True,
    ),
    Cause(
        "cuda-no-device",
        r"CUDA unknown error|CUDA_ERROR_UNKNOWN|cuInit\W.*\b999\b",
        "CUDA most likely cannot use /dev/nvidia-uvm: the module is not loaded, or the CDI specification lacks the "
        "device or has its major number from before a reboot or driver reload. If CUDA had been working, a GPU has "
        "failed, which shows as an Xid in dmesg.",
        "Run `nvidia-modprobe -u -c 0` on the node, generate the specification again by restarting the toolkit and "
        "device plugin pods, and create the pod again.",
        "CUDA initialization: CUDA unknown error",
        GENERIC,
        given={"cdi": "on"},
        lasting=True,
    ),
)
