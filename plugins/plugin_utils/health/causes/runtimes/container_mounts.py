"""libnvidia-container cannot put the driver's files into a container."""

from ..row import GENERIC, Cause, printed_by

_EXISTS = (
    r"mount error: file creation failed: \S*?(?P<file>[\w.-]+): file exists|failed to create symlink: .*file exists"
)

ROWS = printed_by(
    "libnvidia-container",
    Cause(
        "image-incompatible",
        r"mount error: file creation failed: \S*?(?P<file>[\w.-]+): file exists",
        "The toolkit cannot mount the driver's {file}, because the container has that file already. Most likely the "
        "image has its own copy. Otherwise the node's libnvidia-container is at fault, as when a new node image "
        "brings an older one.",
        "Start a plain CUDA image on the node. If that works, build this image without NVIDIA driver files, and not "
        "under the nvidia runtime. If it fails too, or the node's image has just changed, go back to the previous "
        "node image or upgrade its toolkit.",
        "mount error: file creation failed: /run/rootfs/usr/lib/libnvidia-ml.so.1: file exists",
    ),
    Cause(
        "toolkit-incompatible",
        _EXISTS,
        "The toolkit finds a file in the way of one of the driver's ({file}). Since {peers}, the node's toolkit or "
        "libnvidia-container is most likely at fault, as when a new node image brings an older one.",
        "Compare `nvidia-container-cli --version` with a working node's. Go back to the previous node image, or "
        "upgrade the toolkit.",
        "mount error: file creation failed: /run/rootfs/usr/bin/nvidia-smi: file exists",
        given={"at_fault": "node"},
    ),
    Cause(
        "image-incompatible",
        _EXISTS,
        "The image has its own copy of one of the driver's files ({file}), which collides with the toolkit's: {peers}.",
        "Build the image without NVIDIA driver files, and not under the nvidia runtime.",
        "mount error: file creation failed: /run/rootfs/usr/bin/nvidia-smi: file exists",
        given={"at_fault": "image"},
    ),
    Cause(
        "runtime-misconfigured",
        r"ldcache error: (open failed:|process) \W*(?P<path>/[\w/.-]+)",
        "The toolkit cannot run {path} to update the container's library cache.",
        "Correct ldconfig in the toolkit's config.toml (@/sbin/ldconfig or @/sbin/ldconfig.real), and use the "
        "toolkit image for the node's OS.",
        "ldcache error: open failed: /sbin/ldconfig.real: no such file or directory",
    ),
    Cause(
        "runtime-misconfigured",
        r"(mount|detection|driver) error: (stat|open|change root|mount operation) failed:"
        r"(?!.*(permission denied|operation not permitted)) ?(?P<path>/[\w/.-]+)?",
        "The toolkit cannot use a driver file ({path}). Most likely the node does not have it, so its view of the "
        "driver is stale or its root is wrong.",
        "Restart the driver and toolkit pods, or reboot. Check `root` in the toolkit's config.toml.",
        "mount error: stat failed: /dev/nvidia-modeset: no such file or directory",
        GENERIC,
    ),
    Cause(
        "runtime-misconfigured",
        r"ldcache error: open failed: (?P<path>/[\w/.-]+ldconfig\.real)",
        "The toolkit's config.toml names Ubuntu's ldconfig.real, and the driver's root has no {path}, as on any "
        "other OS.",
        "Use the toolkit image for the node's OS, or set ldconfig there to the path without .real.",
        "ldcache error: open failed: /run/nvidia/driver/sbin/ldconfig.real: no such file",
        given={"driver_ready": "yes"},
    ),
    Cause(
        "nvml-unavailable",
        r"NVIDIA-SMI couldn.t find libnvidia-ml",
        "The container has nvidia-smi, so most likely the driver's files are mounted and its library cache does not "
        "list them: the toolkit's ldconfig has not updated it, as when that is Ubuntu's wrapper script.",
        "Set ldconfig in the toolkit's config.toml to the real program (@/sbin/ldconfig.real on Ubuntu), or use CDI. "
        "If the image brings its own nvidia-smi, check that the pod runs under the nvidia runtime.",
        "NVIDIA-SMI couldn't find libnvidia-ml.so library in your system.",
        # Those parts and containers run the nvidia-smi of the driver's own root, and GKE runs no ldconfig.
        against={
            "part": "^driver$|MIG manager",
            "container": "driver-validation",
            "distribution": "GKE",
            "node_gpus": "none",
        },
    ),
    Cause(
        "runtime-misconfigured",
        r"ldcache error: process \S+ failed with error code",
        "The host's ldconfig fails inside the container, where the toolkit runs it with few rights. Most likely it is "
        "a wrapper script, or makes a system call that this toolkit's seccomp filter does not allow.",
        "Set ldconfig in the toolkit's config.toml to the real program (@/sbin/ldconfig.real on Ubuntu), upgrade the "
        "toolkit, or use CDI.",
        "nvidia-container-cli: ldcache error: process /sbin/ldconfig failed with error code: 1",
        also="ldcache",
    ),
    Cause(
        "driver-not-loaded",
        r"(change root failed|open failed: /run/nvidia/driver/)(?!.*(permission denied|operation not permitted))",
        "The toolkit is set to take the driver from the driver container's /run/nvidia/driver, and no driver is "
        "mounted there.",
        "Get the driver's pod running. If the driver is now on the host, restart the toolkit's pod, or remove `root` "
        "from its config.toml.",
        "nvidia-container-cli: initialization error: change root failed: no such file or directory",
        also="nvidia-container-cli",
        against={"driver_ready": "yes"},
    ),
    Cause(
        "runtime-misconfigured",
        r"mount error: (stat|open) failed: \S*/dev/(?P<device>nvidia[\w/-]*): no such file",
        "The node has no /dev/{device}: its kernel module is not loaded, or nothing has made the device file.",
        "Run `nvidia-modprobe -u -m -c 0` or `nvidia-ctk system create-device-nodes --control-devices` on the node, "
        "or restart the driver's pod.",
        "nvidia-container-cli: mount error: stat failed: /dev/nvidia-uvm: no such file or directory",
        also="nvidia-container-cli",
    ),
    Cause(
        "gpu-device-unknown",
        r"mount error: (stat|open) failed: \S*/proc/driver/nvidia/(capabilities|gpus)/",
        "The driver no longer has the GPU or MIG slice that the container was given, or the node is itself a "
        "container that hides /proc/driver/nvidia.",
        "Restart the device plugin, and create the pod again. In a kind node, run `umount -R /proc/driver/nvidia`.",
        "mount error: stat failed: /proc/driver/nvidia/capabilities/gpu0/mig/gi1/access: no such file or directory",
    ),
    Cause(
        "runtime-misconfigured",
        r"(mount|detection) error: (stat|open) failed: /proc/driver/nvidia(/(capabilities|gpus|params))?: no such",
        "The toolkit does not see the driver's /proc/driver/nvidia. Most likely the node is itself a GPU container, "
        "in which the outer toolkit masks that folder with a tmpfs. Otherwise the driver is not loaded.",
        "In such a node, run `umount -R /proc/driver/nvidia`. On any other, check that nvidia-smi works.",
        "mount error: stat failed: /proc/driver/nvidia/capabilities: no such file or directory",
    ),
    Cause(
        "runtime-misconfigured",
        r"(mount|detection) error: (stat|open) failed: \S*/proc/driver/nvidia\S*: no such",
        "The node is a kind container, in which the host's toolkit masks /proc/driver/nvidia with a tmpfs, so the "
        "node's own toolkit does not find the driver's files there.",
        "Run `umount -R /proc/driver/nvidia` in the kind node, as nvkind does.",
        "mount error: stat failed: /proc/driver/nvidia/capabilities: no such file or directory",
        given={"nested": "yes"},
    ),
    Cause(
        "image-incompatible",
        r"mount error: file creation failed: \S+: read-only file system",
        "The toolkit cannot make a mount point for a driver file, because a read-only volume or root file system "
        "covers its folder in the container.",
        "Do not mount a read-only volume over the folder in the evidence, such as /run or /usr/bin.",
        "mount error: file creation failed: /rootfs/run/nvidia-persistenced/socket: read-only file system",
    ),
    Cause(
        "image-incompatible",
        r"mount error: file creation failed: \S+: permission denied",
        "The toolkit may not make a mount point for a driver file in the container. Most likely a volume that root "
        "cannot write to covers its folder, or SELinux denies it.",
        "Mount no volume over the folder in the evidence. Otherwise look for the denial in the node's audit log, or "
        "use CDI.",
        "mount error: file creation failed: /rootfs/usr/bin/nvidia-smi: permission denied",
    ),
    Cause(
        "runtime-misconfigured",
        r"detection error: (open failed|unsupported file format): (?P<path>/[\w/.-]*ld\.so\.cache)",
        "NVIDIA's legacy hook finds the driver's libraries through the node's library cache, {path}, which is missing "
        "or which it cannot read.",
        "Run ldconfig where the driver is installed, and check `root` and `ldcache` in the toolkit's config.toml. On "
        "an OS that keeps no such cache, use CDI.",
        "nvidia-container-cli: detection error: unsupported file format: /etc/ld.so.cache: unknown",
    ),
    Cause(
        "runtime-misconfigured",
        r"cannot enable mig-(config|monitor) with specific MIG devices selected",
        "The container is given particular MIG slices, and also asks to manage or monitor MIG, which NVIDIA's hook "
        "allows only with whole GPUs.",
        "Remove NVIDIA_MIG_CONFIG_DEVICES and NVIDIA_MIG_MONITOR_DEVICES from the pod and its image, or request no "
        "slice and set NVIDIA_VISIBLE_DEVICES to all.",
        "nvidia-container-cli: mig-config error: all: cannot enable mig-config with specific MIG devices selected",
    ),
)
