"""The driver container cannot get its packages, or cannot compile."""

from ..row import DECISIVE, GENERIC, Cause, printed_by

NO_HEADERS = (
    r"Could not resolve Linux kernel version|Unable to locate package linux-(headers|modules|image)"
    r"|(No match for argument|Unable to find a match):? kernel-|Unable to find the kernel source tree"
)
_MAKE_FAILED = r"^make(\[\d+\])?: \*\*\* .*Error \d"

ROWS = (
    *printed_by(
        "NVIDIA/gpu-driver-container",
        Cause(
            "driver-kernel-headers",
            NO_HEADERS,
            "The package repositories that the driver container uses have no headers for the node's kernel "
            "({kernel}), as happens when a kernel is superseded or is a custom one.",
            "Update the node to a kernel that the repositories still have, or give the driver a repository with its "
            "headers, such as the distribution's archive, in driver.repoConfig. Or install the driver on the host, "
            "and set driver.enabled to false.",
            "Could not resolve Linux kernel version",
            patience="medium",
        ),
        Cause(
            "driver-os-unsupported",
            NO_HEADERS,
            "The driver container has no packages for this node's own kernel: the node runs {os} (kernel {kernel}).",
            "Install the driver on the host, or use the system's own NVIDIA extension or image, and set "
            "driver.enabled to false.",
            "Could not resolve Linux kernel version",
            given={"os": "Talos|Bottlerocket|Container-Optimized|Debian|Amazon Linux|Arch Linux|NixOS|Oracle"},
            patience="medium",
        ),
        Cause(
            "driver-entitlement",
            r"entitlement may be improperly deployed"
            r"|Failed to download metadata for repo '?rhel-\d",
            "The driver is being built from RHEL's repositories, and cannot use them. Most likely the node has no "
            "valid entitlement.",
            "On OpenShift, build with the Driver Toolkit: set operator.use_ocp_driver_toolkit, and check the "
            "ImageStream openshift/driver-toolkit. On RHEL, give the node a subscription that has its release's "
            "repositories.",
            "FATAL: failed to install elfutils packages. RHEL entitlement may be improperly deployed.",
            patience="medium",
            against={"repo_config": r"\w"},
        ),
        Cause(
            "driver-repository-refused",
            r"entitlement may be improperly deployed",
            "The driver container cannot install its build tools from the repositories in the ConfigMap "
            "{repo_config}. Its script blames the entitlement for any such failure.",
            "Check that those include BaseOS and AppStream of the node's release, and that pods can reach them. Red "
            "Hat's own need the node's entitlement too.",
            "FATAL: failed to install elfutils packages. RHEL entitlement may be improperly deployed.",
            GENERIC,
            given={"repo_config": r"\w"},
            patience="medium",
        ),
        Cause(
            "driver-toolkit-missing",
            r"broken driver toolkit (image )?detected|imagetag missing, using entitlement-based fallback",
            "The Driver Toolkit image is missing, or is for another kernel than the node's ({kernel}), so "
            "the build falls back to RHEL repositories that need an entitlement.",
            "Finish the cluster's upgrade, or update OpenShift to a release whose Driver Toolkit matches the kernel. "
            "The ImageStream openshift/driver-toolkit needs the image registry and the samples operator.",
            "WARNING: broken Driver Toolkit image detected:",
            DECISIVE,
        ),
        Cause(
            "driver-no-network",
            r"failed to reach RHEL package repositories"
            r"|Failed to (fetch(?! current labels| auto upgrade)|download metadata|update package cache)",
            "The driver container gets no answer that it can use from its package repositories, most likely because "
            "it cannot reach them.",
            "Check DNS, egress and the proxy in driver.env, or point driver.repoConfig at a mirror.",
            "ERROR: Failed to update package cache.",
            GENERIC,
        ),
        Cause(
            "driver-kernel-headers",
            r"Could not locate Linux kernel version string|All attempts to extract \S+ failed",
            "The driver image cannot read the node's kernel (version {kernel}): its format or version string is one "
            "that the image's scripts do not know.",
            "Use a newer driver image, or the distribution's standard kernel.",
            "Could not locate Linux kernel version string",
        ),
        Cause(
            "driver-repository-refused",
            r"unmet dependencies|held broken packages|conflicting requests|nothing provides (?P<package>\S+)",
            "The packages that the driver needs cannot be installed together (nothing provides {package}). Most "
            "likely the image is older or newer than the repositories. Otherwise a mirror is incomplete.",
            "Use a driver image that was built for the node's OS release. A mirror needs the release's updates too.",
            "The following packages have unmet dependencies:",
            GENERIC,
        ),
        Cause(
            "driver-repository-refused",
            r"(Unable to locate package|Version '[^']+' for) '?(?P<package>(nvidia|libnvidia|cuda)-[\w.-]+)",
            "The driver container's repositories do not have {package} in this driver's version: NVIDIA's has dropped "
            "it, or a mirror does not carry it.",
            "Use the latest driver image of the branch. With driver.repoConfig, mirror NVIDIA's CUDA repository too.",
            "E: Unable to locate package nvidia-fabricmanager-550",
        ),
        Cause(
            "driver-host-conflict",
            r"instance of the NVIDIA driver is already running",
            "Another driver container holds the node's lock. Most likely two driver pods run on the node. Otherwise "
            "the last pod's process has not ended.",
            "List the node's driver pods. With two, remove the second DaemonSet or NVIDIADriver. With one, end the "
            "process in /run/nvidia/nvidia-driver.pid, or reboot.",
            "An instance of the NVIDIA driver is already running, aborting",
        ),
        Cause(
            "nfd-label-stale",
            r"broken driver toolkit|imagetag missing|Could not resolve Linux kernel|Module nvidia not found"
            r"|Exec format error|Invalid module format",
            "NFD's label {stale_label}, so the operator has chosen the driver's images for the earlier kernel.",
            "Get NFD's worker and master running, so that they refresh the node's labels.",
            "WARNING: broken driver toolkit detected",
            DECISIVE,
            given={"stale_label": "is"},
        ),
        Cause(
            "driver-vgpu",
            r"cannot find match for compatible vgpu driver|cannot find vgpu devices on host",
            "The driver image has no vGPU guest driver that is compatible with the hypervisor's vGPU manager.",
            "Build the image with the guest driver and vgpuDriverCatalog.yaml of the host's vGPU release.",
            "cannot find match for compatible vgpu driver from available list",
        ),
        Cause(
            "driver-dependency",
            r"Waiting for MOFED to be installed|MOFED drivers are not ready|waiting for MOFED|error validating MOFED",
            "GPUDirect RDMA is on, so the driver waits for Mellanox's OFED driver, which is not ready on the node.",
            "Install the Network Operator's OFED driver, set driver.rdma.useHostMofed if the host has it, or turn "
            "driver.rdma.enabled off.",
            "Waiting for MOFED to be installed...",
            unless="Starting installation|Done, now waiting",
        ),
    ),
    *printed_by(
        "the kernel's build system",
        Cause(
            "driver-build-failed",
            r"\.[ch]:\d+:\d+: (?:fatal )?error: (?!.*(No space left|Cannot allocate|Input/output error))(?P<what>.+)",
            "This driver release (version {driver}) does not compile, most likely because it is too old for the "
            "node's kernel (version {kernel}). Otherwise the image's compiler does not suit that kernel.",
            "Set driver.version (under site.yml, gpuready_driver.version) to a newer release that supports this "
            "kernel, or boot the earlier kernel. If the log warns that the compiler differs from the kernel's, use "
            "the image for the node's OS release.",
            "nvidia/nv.c:207:6: error: implicit declaration of function 'follow_pfn'",
            patience="short",
        ),
        Cause(
            "driver-build-failed",
            _MAKE_FAILED,
            "The build of the driver (version {driver}) fails, most likely because it does not compile against the "
            "node's kernel (version {kernel}).",
            "Set driver.version (under site.yml, gpuready_driver.version) to a release that supports this kernel.",
            "make[1]: *** [Makefile:1852: /usr/src/nvidia] Error 2",
            GENERIC,
            patience="short",
        ),
        Cause(
            "driver-build-failed",
            r"modpost: GPL-incompatible module \S+ uses GPL-only symbol '(?P<symbol>\w+)",
            "The node's kernel (version {kernel}) has made {symbol} GPL-only, and this driver release (version "
            "{driver}) still uses it.",
            "Move to a newer driver release or the open kernel modules, or boot the earlier kernel.",
            "ERROR: modpost: GPL-incompatible module nvidia.ko uses GPL-only symbol '__rcu_read_lock'",
            DECISIVE,
            patience="short",
        ),
        Cause(
            "driver-build-failed",
            r"unrecognized command.line option \W+(?P<option>-[\w=-]+)|\b(?P<compiler>gcc-\d+): (command )?not found"
            r"|Compiler version check failed|Failed CC version check|\*\*\* \[.*cc_version_check\] Error \d",
            "The node's kernel (version {kernel}) was built with a newer compiler (it needs {compiler}) than the "
            "driver image's GCC (which lacks {option}).",
            "Use a newer driver image, one for the node's own OS release, or a precompiled driver. Or boot the "
            "distribution's standard kernel.",
            "cc: error: unrecognized command-line option '-ftrivial-auto-var-init=zero'",
            DECISIVE,
            patience="short",
        ),
        Cause(
            "driver-build-failed",
            r"cannot open linker script file|modpost: \W+(?P<symbol>\w+)\W+ \[\S+\] undefined"
            r"|fatal error: [\w/.-]+\.h: No such file",
            "The node's kernel (version {kernel}) no longer has a header, script or symbol (such as {symbol}) that "
            "this driver release (version {driver}) needs.",
            "Set driver.version (under site.yml, gpuready_driver.version) to a newer release that supports this "
            "kernel, or boot the earlier kernel.",
            "ld: cannot open linker script file scripts/module-common.lds",
            patience="short",
        ),
        Cause(
            "driver-build-failed",
            r"kernel you are installing for is a PREEMPT_RT|Failed PREEMPT_RT sanity check",
            "The driver refuses to build for a real-time kernel.",
            "Boot the standard kernel, or set IGNORE_PREEMPT_RT_PRESENCE=1 in driver.env.",
            "*** Failed PREEMPT_RT sanity check. Bailing out! ***",
            DECISIVE,
            patience="short",
        ),
        Cause(
            "driver-kernel-headers",
            r"\*\*\* /lib/modules/(?P<wanted>[^/\s]+)/build: No such file",
            "The build finds no headers of the kernel {wanted}: they were not installed in this container, or the "
            "host's link to them leads to a folder that is not mounted.",
            "Use an image that installs this kernel's headers. If it builds with the host's, install them there and "
            "mount /usr/src as well as /lib/modules.",
            "make[1]: *** /lib/modules/5.15.0-1/build: No such file or directory.  Stop.",
        ),
        Cause(
            "driver-build-failed",
            r"error: objtool: |objtool: .*CONFIG_OBJTOOL_WERROR",
            "The node's kernel (version {kernel}) makes objtool's warnings errors, and the driver's prebuilt objects "
            "raise them.",
            "Use a kernel that is built without CONFIG_OBJTOOL_WERROR, or try a newer driver release.",
            "nvidia.o: error: objtool: _nv0+0x4: 'naked' return found\nmake[4]: *** [nvidia.o] Error 255",
            GENERIC,
            also=_MAKE_FAILED,
            patience="short",
        ),
        Cause(
            "driver-build-failed",
            r"Error while encoding BTF",
            "The driver compiles, and pahole then fails to make the module's BTF type information.",
            "Build with the release of pahole (the package dwarves) that the kernel was built with, or use a newer "
            "driver.",
            "Error while encoding BTF.\nmake[3]: *** [nvidia.ko] Error 1",
            GENERIC,
            also=_MAKE_FAILED,
            patience="short",
        ),
    ),
)
