"""The kernel does not load one of the driver's modules."""

from ..row import DECISIVE, GENERIC, Cause, printed_by

_NO_DEVICE = r"(could not insert 'nvidia'|Kernel module load error): No such device"
_NOT_PERMITTED = r"(could not insert 'nvidia\w*'|Kernel module load error): Operation not permitted"

ROWS = printed_by(
    "modprobe",
    Cause(
        "driver-load-failed",
        r"Unable to load the kernel module|could not insert 'nvidia",
        "The kernel refuses the driver's module, most often because nouveau holds the GPU or this driver does not "
        "support it.",
        "If `lsmod` on the node shows nouveau, blacklist it and reboot. Otherwise look for NVRM in the node's dmesg: "
        "it says whether the GPU, the module's type or another driver is at fault. A V100 or older GPU needs GPU "
        "Operator 26.3.3 or earlier, and driver 580 or earlier.",
        "modprobe: ERROR: could not insert 'nvidia': No such device",
        GENERIC,
        patience="medium",
    ),
    Cause(
        "driver-load-failed",
        r"could not insert 'nvidia.(uvm|modeset|drm)': Invalid argument|disagrees about version of symbol nv",
        "One of the driver's further modules does not load. Most likely the nvidia module that is loaded is of "
        "another build. Otherwise the kernel rejects one of its parameters.",
        "Remove any second driver from the host, and reboot. If dmesg names a parameter, correct it in "
        "driver.kernelModuleConfig or the host's modprobe.d.",
        "modprobe: ERROR: could not insert 'nvidia_uvm': Invalid argument",
    ),
    Cause(
        "driver-vgpu",
        _NO_DEVICE,
        "The machine type {instance} has a vGPU, which needs NVIDIA's vGPU guest (GRID) driver and not the data "
        "centre one.",
        "Use a driver image with the cloud's GRID driver, or let the cloud install it and set driver.enabled to false.",
        "modprobe: ERROR: could not insert 'nvidia': No such device",
        given={"instance": r"_A10_v5|^gr?6f\."},
        patience="medium",
    ),
    Cause(
        "driver-dependency",
        r"could not insert 'nvidia.peermem'|failed to load nvidia-peermem|nvidia_peermem: disagrees about version",
        "nvidia-peermem cannot load, most likely because the node's InfiniBand modules are not those of the Mellanox "
        "OFED that it was built against. Otherwise the older nv_peer_mem is loaded.",
        "If MOFED was upgraded, stop the node's GPU pods and delete the driver's pod, which rebuilds the module. Else "
        "install MOFED first, and set driver.rdma.useHostMofed if it is on the host. With the inbox drivers, turn "
        "driver.rdma.enabled off and use DMA-BUF. If lsmod lists nv_peer_mem, remove it.",
        "modprobe: ERROR: could not insert 'nvidia_peermem': Invalid argument",
        patience="medium",
    ),
    Cause(
        "driver-dependency",
        r"could not insert '(?P<module>nvidia\w*)': Unknown symbol"
        r"|(?P<module2>nvidia\w*): Unknown symbol (?P<symbol>\w+)",
        "The module {module} most likely needs another kernel module (for {symbol}) that the node has not loaded. "
        "Otherwise a module of another driver version is still loaded.",
        "Load it on the host (often video, drm, i2c_core or ipmi_msghandler, which may be in the kernel's package of "
        "extra modules), or use a newer driver image, which does so. If dmesg names a symbol that starts with nv, "
        "unload the old modules or reboot.",
        "modprobe: ERROR: could not insert 'nvidia': Unknown symbol in module",
        patience="medium",
    ),
    Cause(
        "driver-dependency",
        r"could not insert 'nvidia_modeset': Unknown symbol",
        "From RHEL 9.3 nvidia_modeset needs the kernel's video module, and most likely nothing has loaded that.",
        "Run `modprobe video` on the host and list it in /etc/modules-load.d, or use a driver image that loads it: "
        "one built after April 2025 or, if precompiled, after January 2026.",
        "modprobe: ERROR: could not insert 'nvidia_modeset': Unknown symbol in module",
        given={"os": r"rhel 9\.6|(rhel|rocky|Linux|CoreOS) (9\.([3-9]|\d\d)|10)\b"},
        patience="medium",
    ),
    Cause(
        "driver-dependency",
        r"FATAL: Module (?!nvidia)(?P<module>[\w-]+) not found",
        "The driver needs the kernel module {module}, which the node's kernel (version {kernel}) does not have.",
        "Install the kernel's extra modules on the host, or use the generic kernel.",
        "modprobe: FATAL: Module ipmi_msghandler not found in directory /lib/modules/5.15.0",
    ),
    Cause(
        "driver-not-loaded",
        r"FATAL: Module nvidia\w* not found in directory /lib/modules/(?P<kernel>\S+)",
        "There is no NVIDIA module for the running kernel, {kernel}: it was built, or precompiled, for another.",
        "Use a driver image for this kernel, or rebuild the host's driver.",
        "modprobe: FATAL: Module nvidia not found in directory /lib/modules/6.8.0-1",
        GENERIC,
    ),
    Cause(
        "driver-load-failed",
        r"could not insert 'nvidia\w*': (Exec format error|Invalid module format)"
        r"|disagrees about version of symbol (?!ib_|nv)",
        "The driver's module was built for another kernel than the one that runs (version {kernel}).",
        "Reboot into the kernel whose headers are installed, or use the driver image for this kernel.",
        "modprobe: ERROR: could not insert 'nvidia': Exec format error",
        DECISIVE,
        patience="medium",
    ),
    Cause(
        "driver-secure-boot",
        _NOT_PERMITTED,
        "The kernel refuses the module. Most likely it is locked down, as under Secure Boot, and loads no unsigned "
        "module. Otherwise module loading is off, or the container is not privileged.",
        "Turn Secure Boot off, or use a signed, precompiled driver. If /sys/kernel/security/lockdown shows [none], "
        "check the sysctl kernel.modules_disabled and the pod's privileges.",
        "modprobe: ERROR: could not insert 'nvidia': Operation not permitted",
        patience="medium",
    ),
    Cause(
        "driver-load-failed",
        _NOT_PERMITTED,
        "The container runs as user {run_as}, and only root may load a kernel module.",
        "Take runAsUser off the pod, or exempt its namespace from the policy that sets it.",
        "modprobe: ERROR: could not insert 'nvidia': Operation not permitted",
        given={"run_as": "^[1-9]"},
    ),
    Cause(
        "driver-load-failed",
        r"(could not insert 'nvidia\w*'|Kernel module load error): Permission denied",
        "A security policy forbids the container to load a kernel module, most likely SELinux's.",
        "Look for module_load in `ausearch -m avc` on the node. Update its SELinux policy or allow that, and check "
        "with `setenforce 0`.",
        "modprobe: ERROR: could not insert 'nvidia': Permission denied",
    ),
    Cause(
        "driver-load-failed",
        r"could not (find module by name=|insert )'off'",
        "A modprobe configuration aliases the NVIDIA module to off, as prime-select does for the integrated GPU.",
        "Remove the `alias nvidia off` lines from /etc/modprobe.d and /lib/modprobe.d, or run `prime-select nvidia`.",
        "modprobe: ERROR: could not insert 'off': Unknown symbol in module",
    ),
    Cause(
        "driver-load-failed",
        r"could not insert 'nvidia\w*': Cannot allocate memory",
        "The kernel has no memory for the driver's module, as when the node's memory is nearly all in use or set "
        "aside as huge pages.",
        "Free memory or reserve fewer huge pages, and reboot the node.",
        "modprobe: ERROR: could not insert 'nvidia': Cannot allocate memory",
    ),
    Cause(
        "driver-load-failed",
        r"Invalid relocation target, existing value is nonzero",
        "The module was built with headers that do not belong to the running build of the kernel (version "
        "{kernel}), though their version is the same.",
        "Reinstall the kernel and its headers from one source, and reboot.",
        "module: x86/modules: Invalid relocation target, existing value is nonzero\nInvalid module format",
        DECISIVE,
        also="Exec format error|Invalid module format",
    ),
)
