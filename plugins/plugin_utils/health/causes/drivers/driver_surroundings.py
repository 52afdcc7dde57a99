"""The driver fails in the usual words, and the node or its hypervisor says why."""

from ..row import DECISIVE, GENERIC, Cause, printed_by
from .driver_build import NO_HEADERS

_NO_DEVICE = r"(could not insert ('nvidia'|module \S*nvidia\.ko)|Kernel module load error): No such device"
_DEAD = r"^No devices were found|probe failed: No devices were found|RmInitAdapter failed"
_GUEST_IMAGE = {"image": "-grid|vgpu-guest"}

ROWS = printed_by(
    "NVIDIA/gpu-driver-container",
    Cause(
        "driver-os-unsupported",
        NO_HEADERS,
        "The node reports {os}, and its kernel ({kernel}) is another distribution's, so Ubuntu's repositories have "
        "no headers for it. Most likely the node is a container, as with kind, k3d, minikube or LXC.",
        "Install the driver on the machine that runs the kernel, and set driver.enabled to false.",
        "Could not resolve Linux kernel version",
        given={"os": "Ubuntu", "kernel": r"linuxkit|\.(el|fc|amzn)\d|-(amd64|arch\d|MANJARO)"},
        against={"kernel": "elrepo"},
    ),
    Cause(
        "driver-gpu-unsupported",
        f"{_NO_DEVICE}|{_DEAD}",
        "The node has a {generation} GPU, and this driver (version {driver}) is most likely too old to know it.",
        "Use a current driver branch: the H100, L4 and L40 need at least 525, and later models a later one.",
        "modprobe: ERROR: could not insert 'nvidia': No such device",
        given={"generation": "Hopper or Ada", "driver": "^4|^51"},
    ),
    Cause(
        "driver-vgpu",
        _NO_DEVICE,
        "The node is labelled as having a vGPU, which the data centre driver in {image} does not take.",
        "Build a driver image with the vGPU guest (GRID) driver of the host's release, and set driver.licensingConfig.",
        "modprobe: ERROR: could not insert 'nvidia': No such device",
        given={"vgpu": "yes"},
        against=_GUEST_IMAGE,
    ),
    Cause(
        "gpu-not-initialised",
        _DEAD,
        "The driver loads, and cannot initialise the GPU of this vSphere machine. Most likely the machine lacks the"
        " 64-bit MMIO space that a passed-through GPU needs.",
        "Boot it with EFI, and set pciPassthru.use64bitMMIO to TRUE and pciPassthru.64bitMMIOSizeGB above the GPUs'"
        " total memory. If those are set, try driver.kernelModuleType open.",
        "No devices were found",
        GENERIC,
        given={"vsphere": "yes"},
        against=_GUEST_IMAGE,
    ),
    Cause(
        "driver-build-failed",
        r"(fixdep|modpost|objtool|genksyms): .*(?P<needs>GLIBC_[\d.]+)' not found",
        "The build tools in the headers of the node's kernel (version {kernel}) need {needs}, which the driver "
        "image lacks: that kernel was built for a later OS release than the image.",
        "Boot the release's own kernel, or upgrade the node's OS and use that release's driver image.",
        "scripts/basic/fixdep: /lib/libc.so.6: version `GLIBC_2.34' not found",
        DECISIVE,
    ),
    Cause(
        "driver-build-failed",
        r"(fork(: retry)?|vfork|posix_spawn): Resource temporarily unavailable",
        "The driver's build starts all its compilers at once, and runs into the limit on a pod's processes.",
        "Raise the kubelet's podPidsLimit or CRI-O's pids_limit, or use a precompiled driver.",
        "make[2]: fork: Resource temporarily unavailable",
        DECISIVE,
        also=r"^(make|g?cc)\b",
    ),
    Cause(
        "host-limit",
        r"You don't have enough free space in|more space needed on the \S+ filesystem",
        "The node's disk has no room for the kernel packages that the driver container installs.",
        "Free space where the container runtime keeps its layers, or enlarge the node's disk.",
        "E: You don't have enough free space in /var/cache/apt/archives/.",
        DECISIVE,
    ),
    Cause(
        "driver-kernel-headers",
        r"(Can't select candidate version from package|Can't find a source to download version \S+ of) \W?"
        r"(?P<package>linux-[\w.-]+)|Package '(?P<package2>linux-[\w.-]+)' has no installation candidate",
        "The repositories no longer offer {package}, as happens when a kernel is superseded.",
        "Update the node to a current kernel and reboot, or give the driver an archive that has it in "
        "driver.repoConfig.",
        "E: Package 'linux-headers-5.4.0-9-generic' has no installation candidate",
        unless="Compiling NVIDIA|Generating Linux kernel|Installing NVIDIA driver",
    ),
    Cause(
        "driver-entitlement",
        r"Curl error \(77\).*redhat-uep\.pem",
        "The driver container has Red Hat's repositories, and not the subscription's CA file, "
        "/etc/rhsm/ca/redhat-uep.pem.",
        "Register the node, so that the operator can mount its /etc/rhsm, or remove those repositories from "
        "driver.repoConfig.",
        "Curl error (77): Problem with the SSL CA cert [CAfile: /etc/rhsm/ca/redhat-uep.pem]",
        DECISIVE,
        also="redhat-uep",
        unless="Compiling NVIDIA|Proceeding with Linux kernel",
    ),
    Cause(
        "driver-entitlement",
        r"No matching repo to modify:? '?rhel-\S+-baseos|There are no enabled repositories",
        "The driver container does not have the RHEL repositories that hold the kernel's packages: the node has no "
        "subscription that reaches it, or one without Extended Update Support.",
        "Register the node and delete the driver pod, or name a mirror in driver.repoConfig.",
        "No matching repo to modify: rhel-9-for-x86_64-baseos-eus-rpms.\nCould not resolve Linux kernel version",
        also="Could not resolve Linux kernel",
        unless="Compiling NVIDIA|Proceeding with Linux kernel",
        against={"repo_config": r"\w"},
    ),
    Cause(
        "container-not-started",
        r"(cos|gke)-nvidia-installer:fixed\W* is not present",
        "This installer's image is preloaded only on one of GKE's node images, and this node (it runs {os}) lacks "
        "it: cos-nvidia-installer is for Container-Optimized OS, and gke-nvidia-installer for Ubuntu.",
        "Apply the installer DaemonSet for the node's image and delete the other, or set gpu-driver-version on the "
        "pool.",
        'Container image "cos-nvidia-installer:fixed" is not present with pull policy of Never',
    ),
    Cause(
        "driver-kernel-headers",
        r"Unable to find the kernel source tree",
        "NVIDIA's installer finds no headers for the running kernel ({kernel}). This installer is not the "
        "GPU Operator's, and most likely builds with the host's.",
        "Install that kernel's headers on the node, and mount /usr/src and /lib/modules into the installer. Or use "
        "a node image that has the driver.",
        "ERROR: Unable to find the kernel source tree for the currently running kernel.",
        given={"container": "installer"},
    ),
    Cause(
        "driver-host-conflict",
        r"You appear to be running an X server",
        "The node runs a desktop, and NVIDIA's installer refuses to work beside its X server.",
        "Stop and disable the display manager, or install the driver on the host and set driver.enabled to false.",
        "ERROR: You appear to be running an X server; please exit X before installing.",
    ),
    Cause(
        "driver-vgpu",
        _DEAD,
        "The machine type {instance} has a vGPU, which the driver in {image} most likely cannot start: it needs the"
        " cloud's GRID driver, in a version that the cloud supports.",
        "Use a driver image with that GRID driver, or let the cloud install it and set driver.enabled to false.",
        "No devices were found",
        GENERIC,
        given={"instance": r"_A10_v5|^gr?6f\."},
        against=_GUEST_IMAGE,
    ),
    Cause(
        "driver-gpu-unsupported",
        r"could not insert module \S*nvidia\.ko: No such device",
        "The installer's driver takes none of the node's GPUs. Most likely its version is too old or too new for "
        "the model ({product}).",
        "Have it install a version that lists this GPU. NVRM in the node's dmesg gives the reason.",
        "insmod: ERROR: could not insert module /usr/local/nvidia/drivers/nvidia.ko: No such device",
        GENERIC,
    ),
    Cause(
        "driver-os-unsupported",
        r"uses unknown compression for member \W\w+\.tar\.zst",
        "The kernel's packages are compressed with zstd, which this image's dpkg cannot read: the image is for an "
        "older OS release than they are.",
        "Use the driver image for the node's OS release.",
        "dpkg-deb: error: archive 'a.deb' uses unknown compression for member 'control.tar.zst', giving up",
        DECISIVE,
    ),
    Cause(
        "host-limit",
        r"Ensure there is enough space in (?P<path>/\S*) and that the installation package",
        "NVIDIA's installer cannot unpack itself. Most likely {path} in its container is full; otherwise the file "
        "is damaged.",
        "Free space on the node's disk, or rebuild the image with a fresh download.",
        "Ensure there is enough space in /tmp and that the installation package is not corrupt",
    ),
    Cause(
        "driver-entitlement",
        r"Problem retrieving the repository index file for service \Wcontainer-suseconnect",
        "zypper in the driver container gets no SUSE repositories, most likely because the node's registration does"
        " not reach it.",
        "Register the node with SUSEConnect and delete the driver pod, or use SUSE's precompiled driver image.",
        "Problem retrieving the repository index file for service 'container-suseconnect-zypp':\n"
        "No provider of 'kernel-default-devel' found.",
        also="No provider of",
    ),
)
