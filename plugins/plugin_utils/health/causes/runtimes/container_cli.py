"""libnvidia-container cannot reach the driver, or the image's requirements are not met."""

from ..row import DECISIVE, GENERIC, Cause, printed_by

ROWS = printed_by(
    "libnvidia-container",
    Cause(
        "gpu-device-unknown",
        r"device error: (?P<device>\d+): unknown device",
        "The pod sets NVIDIA_VISIBLE_DEVICES itself, to the GPU {device}, which this node does not have.",
        "Remove that variable, and request nvidia.com/gpu.",
        "nvidia-container-cli: device error: 3: unknown device",
        given={"visible_devices": "NVIDIA_VISIBLE_DEVICES"},
    ),
    Cause(
        "gpu-device-unknown",
        r"no-gpu-has-\w+-to-run",
        "The gpushare device plugin found no GPU assigned to the pod, so its scheduler extender did not place it.",
        "Add the gpushare extender to the scheduler's configuration, and do not set nodeName.",
        "device error: no-gpu-has-1MiB-to-run: unknown device",
        DECISIVE,
    ),
    Cause(
        "runtime-misconfigured",
        r"couldn't open (required |default )?configuration file"
        r"|error getting hook config|(?<!web)hook.*failed to load config: ",
        "NVIDIA's hook cannot read or parse the toolkit's config.toml on the node.",
        "Correct that file, or delete the node's toolkit pod, which writes it again.",
        "couldn't open configuration file: (12, 1): parsing error",
    ),
    Cause(
        "runtime-not-configured",
        r"could not select device driver \S+ with capabilities: \[\[gpu",
        "Docker found no NVIDIA container toolkit when it started.",
        "Install nvidia-container-toolkit where that Docker runs, and restart it.",
        'could not select device driver "" with capabilities: [[gpu]]',
        may_pass=True,
    ),
    Cause(
        "driver-unresponsive",
        r"driver (rpc )?error: timed out",
        "The driver does not answer in time when a container starts, as when many GPUs must be initialised with "
        "persistence mode off.",
        "Run nvidia-persistenced on the node. If it runs already, look for Xid in the node's dmesg, and reboot.",
        "initialization error: driver rpc error: timed out",
    ),
    Cause(
        "driver-version-mismatch",
        r"Driver/library version mismatch|API mismatch: the client has|ERROR_LIB_RM_VERSION_MISMATCH",
        "The loaded kernel module and the driver's libraries are of different versions, as after the host's driver "
        "packages were upgraded without a reboot. If the node is new, its node image most likely installs them so.",
        "Reboot the node, and hold the driver packages back from unattended upgrades. Remove any second driver, on "
        "the host or in the image. If new nodes fail alike, move the pool to another node image.",
        "nvml error: driver/library version mismatch",
        DECISIVE,
        lasting=True,
    ),
    Cause(
        "driver-version-mismatch",
        r"Driver/library version mismatch|API mismatch: the client has|ERROR_LIB_RM_VERSION_MISMATCH",
        "The loaded kernel module and the driver's libraries are of different versions. The driver container is "
        "Ready, so most likely the pod has outlived a reinstall of the driver and keeps its old mounts, or gets a "
        "second driver's libraries from its image or the host.",
        "Delete the pod if it is older than the driver's. Otherwise remove the second driver's packages, and reboot.",
        "nvml error: driver/library version mismatch",
        DECISIVE,
        given={"operator_driver": "on", "driver_ready": "yes"},
        lasting=True,
    ),
    Cause(
        "driver-not-loaded",
        r"nvml error: driver not loaded|NVML( library; err)?: Driver Not Loaded|ERROR_DRIVER_NOT_LOADED"
        r"|couldn't communicate with the NVIDIA driver",
        "The NVIDIA kernel module is not loaded on the node (kernel {kernel}).",
        "If a pod installs the driver, get that pod Ready first. On the host, install or rebuild the driver for the "
        "running kernel, as is needed after a kernel update, and check that Secure Boot does not reject it.",
        "nvidia-container-cli: initialization error: nvml error: driver not loaded",
        given={"container": "^(?!nvidia-driver-ctr)"},
    ),
    Cause(
        "driver-not-loaded",
        r"load library failed: libnvidia-ml\.so",
        "The container toolkit finds no driver libraries on the node: no driver is installed, or the toolkit looks "
        "in the wrong root.",
        "Install the driver. With a driver container, `root` in the toolkit's config.toml must be "
        "/run/nvidia/driver, and with a host driver /.",
        "initialization error: load library failed: libnvidia-ml.so.1: cannot open shared object file",
    ),
    Cause(
        "driver-not-loaded",
        r"load library failed: libnvidia-ml\.so",
        "The container toolkit finds no driver libraries, though the driver's pod is Ready. Most likely it looks in "
        "the wrong root, as a second toolkit on the host does. Otherwise the container started before the driver.",
        "Delete the pod. If it fails again, set `root` in the config.toml of the toolkit that the runtime calls to "
        "/run/nvidia/driver, or remove the host's toolkit.",
        "initialization error: load library failed: libnvidia-ml.so.1",
        given={"operator_driver": "on", "driver_ready": "yes"},
    ),
    Cause(
        "gpu-access-denied",
        r"load library failed: libnvidia-ml\.so.*permission denied",
        "The driver's libraries are on the node, and NVIDIA's hook, which gives up root first, may not read them.",
        "Make them and their folders readable for all, as a strict umask prevents. Otherwise look for an SELinux or "
        "fapolicyd denial in the audit log.",
        "load library failed: libnvidia-ml.so.1: cannot open shared object file: permission denied",
        DECISIVE,
    ),
    Cause(
        "cuda-driver-too-old",
        r"unsatisfied condition: ?cuda ?>= ?(?P<cuda>[\d.]*\d)",
        "The image ({image}) needs CUDA {cuda}, which is newer than the node's driver (version {driver}) supports.",
        "Upgrade the driver, or use an image built for an earlier CUDA. NVIDIA_DISABLE_REQUIRE=1 skips the check.",
        "requirement error: unsatisfied condition: cuda>=12.6, please update your driver",
    ),
    Cause(
        "gpu-not-initialised",
        r"(detection|initialization) error: (nvml error: (unknown error|not found)"
        r"|driver (rpc )?error: failed to process request)",
        "The driver fails when the toolkit asks it for the GPUs, as when one has failed or the driver is not fully "
        "loaded.",
        "Run nvidia-smi on the node and look for Xid in dmesg. Reboot it.",
        "detection error: nvml error: unknown error",
        GENERIC,
    ),
    Cause(
        "gpu-device-unknown",
        r"device error: (?:(?P<device>\S+): )?unknown device"
        r"|identifier is not a valid UUID or index: \W*(?P<device2>[\w/.:-]+)|failed to get device handle from (UUID"
        r"|index): (Not Found|Invalid Argument|ERROR_(NOT_FOUND|INVALID))",
        "The container was given a GPU that the driver does not know: the device plugin's list is stale after a MIG "
        "or hardware change, or NVIDIA_VISIBLE_DEVICES names a wrong one.",
        "Restart the device plugin's pod, and create the workload's pod again. Do not set NVIDIA_VISIBLE_DEVICES "
        "yourself.",
        "nvidia-container-cli: device error: GPU-1c9f: unknown device",
    ),
    Cause(
        "runtime-misconfigured",
        r"device error: (?:/var/run/nvidia-container-devices|void|none): unknown device",
        "The device plugin lists devices as volume mounts, and the container toolkit does not accept them: its "
        "config.toml lacks the setting, or it is toolkit 1.14.0, whose hook ignores that file.",
        "Upgrade toolkit 1.14.0 to 1.14.1 or later. With any other, set "
        "accept-nvidia-visible-devices-as-volume-mounts there, or the plugin's DEVICE_LIST_STRATEGY to envvar.",
        "device error: /var/run/nvidia-container-devices: unknown device",
        DECISIVE,
    ),
    Cause(
        "toolkit-incompatible",
        r"cgroup subsystem devices not found|(open|stat) failed: /sys/fs/cgroup/devices(?!\S* (permission|operation))",
        "The container toolkit finds no devices cgroup, most likely because it is too old for the node's cgroup v2.",
        "Upgrade the toolkit to 1.8 or later. If it is that new, use CDI, which leaves cgroups to the runtime.",
        "container error: cgroup subsystem devices not found",
    ),
    Cause(
        "toolkit-incompatible",
        r"failed to add device rules|bpf_prog_query\(BPF_CGROUP_DEVICE\) failed",
        "The toolkit cannot attach its eBPF device filter to the container's cgroup, as with "
        "net.core.bpf_jit_harden=2 or in an unprivileged system container.",
        "Set net.core.bpf_jit_harden to 1, upgrade the toolkit, or use CDI. In LXC or a rootless runtime, set "
        "no-cgroups.",
        "mount error: failed to add device rules: unable to generate new device filter program",
    ),
    Cause(
        "gpu-access-denied",
        r"NVML( library; err)?: Insufficient Permissions|nvml error: insufficient permissions|ERROR_NO_PERMISSION",
        "The driver refuses the container. Most likely it may not open /dev/nvidia*, because of SELinux or the "
        "devices' group. If nvidia-smi works in it, the call itself needs root, as those for MIG and clocks do.",
        "Allow it with `setsebool -P container_use_devices on` or a privileged security context, or add the devices' "
        "group to supplementalGroups.",
        "Failed to initialize NVML: Insufficient Permissions",
        DECISIVE,
    ),
    Cause(
        "driver-not-loaded",
        r"load library failed: libnvidia-ml\.so",
        "The driver is left to the host, and the toolkit does not find its libraries: most likely `root` in its "
        "config.toml is still the driver container's /run/nvidia/driver.",
        "Set root to /, or restart the toolkit's pod. If nvidia-smi fails on the host, install the driver there.",
        "load library failed: libnvidia-ml.so.1",
        given={"operator_driver": "off", "toolkit_pod": "ready"},
        tentative=True,
    ),
    Cause(
        "cuda-driver-too-old",
        r"requirement error: invalid expression",
        "The image needs CUDA {cuda}, which the node's driver (version {driver}) is most likely too old for: the "
        "toolkit reads on only if that first condition fails, and cannot parse the rest.",
        "Upgrade the driver and the toolkit, or use an image built for an earlier CUDA.",
        "--require=cuda>=10.1 brand=tesla\nrequirement error: invalid expression",
        also=r"--require=cuda>=(?P<cuda>[\d.]*\d) ",
    ),
    Cause(
        "cuda-driver-too-old",
        r"unsatisfied condition: (?P<needs>(brand|driver) ?[=<>]+ ?[\w.]+)",
        "The image's NVIDIA_REQUIRE_CUDA is not met: the node's driver (version {driver}) is too old for its CUDA, "
        "and the fallback, {needs}, does not hold either.",
        "Upgrade the driver, or use an image built for an earlier CUDA. If the driver is new enough, upgrade the "
        "toolkit, which before 1.9.0 does not know every brand.",
        "requirement error: unsatisfied condition: brand = tesla",
    ),
    Cause(
        "image-incompatible",
        r"unsatisfied condition: arch ?(?P<needs>[=<>]+ ?[\d.]*\d)",
        "The image asks for a GPU of compute capability {needs}, and the node's ({product}) has another. A newer "
        "driver does not change that.",
        "Run the pod on a GPU of that capability, or use an image that is built for this one.",
        "requirement error: unsatisfied condition: arch>=8.0",
    ),
    Cause(
        "toolkit-incompatible",
        r"requirement error: invalid expression",
        "The toolkit cannot parse the image's NVIDIA_REQUIRE_CUDA: it is too old for it, or the value is malformed.",
        "Upgrade the toolkit, or set NVIDIA_DISABLE_REQUIRE=1 in the container.",
        "nvidia-container-cli: requirement error: invalid expression",
    ),
    Cause(
        "toolkit-incompatible",
        r"error parsing IMEX info: unsupported IMEX channel value",
        "Toolkit 1.17.0 and 1.17.1 take an image that sets CUDA_VERSION and no NVIDIA_REQUIRE_CUDA for a legacy one, "
        "and ask for all IMEX channels for it, which their own hook rejects.",
        "Upgrade the toolkit to 1.17.2 or later, or set NVIDIA_REQUIRE_CUDA in the image. NVIDIA_IMEX_CHANNELS, if "
        "set, must be empty or list numbers.",
        "nvidia-container-cli: error parsing IMEX info: unsupported IMEX channel value: all",
    ),
    Cause(
        "driver-not-loaded",
        r"WSL environment detected but no adapters were found",
        "The node runs under WSL 2, and Windows hands it no GPU.",
        "Install NVIDIA's driver in Windows and none in Linux, and run `wsl --update`.",
        "initialization error: WSL environment detected but no adapters were found",
    ),
    Cause(
        "gpu-access-denied",
        r"nvidia-container-cli[\w.]*: permission error: capability change failed",
        "NVIDIA's hook cannot get the capabilities that it needs, as in a rootless runtime or a node that is an "
        "unprivileged container.",
        "Use CDI, or run the node privileged.",
        "nvidia-container-cli: permission error: capability change failed: operation not permitted",
    ),
    Cause(
        "gpu-access-denied",
        r"GPU access blocked by the operating system|(?<!CUDA_)ERROR_OPERATING_SYSTEM",
        "The operating system keeps the container from the GPU's devices, as when no-cgroups is on in a runtime that "
        "is not rootless, or under WSL 2 without /dev/dxg.",
        "Set no-cgroups to false in the toolkit's config.toml. Under WSL 2, update Windows' driver and the toolkit.",
        "nvml error: GPU access blocked by the operating system",
    ),
)
