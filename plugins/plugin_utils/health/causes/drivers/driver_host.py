"""The node lets the driver down: it runs out of memory, crashes, or keeps its subscription from the container."""

from ..phrases import BUILDING, FEWER_JOBS
from ..row import DECISIVE, GENERIC, Cause, printed_by

_STARVED = (
    r"Killed signal terminated program|virtual memory exhausted|internal compiler error: Killed"
    r"|^cc1: out of memory|ld terminated with signal 9|^make(\[\d+\])?: \*\*\* .*\] (Killed|Error 137)"
)
_UNSUBSCRIBED = (
    r"entitlement may be improperly deployed|(Unable to find a match|No match for argument):? elfutils"
    r"|(Unknown repo|No matching repo to modify):? '?rhel-|There are no enabled repositories"
)
_RHEL = r"Enterprise Linux 9|Enterprise Linux \d"  # and not CoreOS
_MIRRORED = {"repo_config": r"\w"}
_WENT_ON = r"^(?!\+).*\b(\w+ing|Successfully|Done|fail\w*|error|unable|could not)\b"  # any step after this one
_LOST = {"ended": "Unknown"}
_CRASH = "The runtime lost track of the container there, so most likely the node's kernel crashes"
_CRASH_LOG = "kdump or the serial console has the crash."

ROWS = printed_by(
    "NVIDIA/gpu-driver-container and k8s-driver-manager",
    Cause(
        "driver-build-failed",
        _STARVED,
        "The driver's build starts all its compilers at once, and they run out of memory. The container shows no "
        "limit, so the node's free memory ({node_memory} in all) is too little for that.",
        f"Use a node with more memory. {FEWER_JOBS}",
        "cc: fatal error: Killed signal terminated program cc1",
        DECISIVE,
    ),
    Cause(
        "driver-build-failed",
        _STARVED,
        "The driver's build starts all its compilers at once, and they run out of memory, most likely at the "
        "container's limit of {memory_limit}.",
        f"Raise the memory limit in driver.resources. {FEWER_JOBS}",
        "cc: fatal error: Killed signal terminated program cc1",
        DECISIVE,
        given={"memory_limit": "^[1-9]"},
    ),
    Cause(
        "driver-entitlement",
        _UNSUBSCRIBED,
        "The node's RHEL subscription does not reach the driver container. The operator leaves mounting it to CRI-O "
        "({runtime}), so most likely either the node is not registered or CRI-O does not pass the entitlement on.",
        "If `subscription-manager identity` fails on the node, register it. Otherwise check that "
        "/usr/share/containers/mounts.conf lists /usr/share/rhel/secrets, and undo any recent update of CRI-O.",
        "Error: Unable to find a match: elfutils-libelf-devel.x86_64",
        unless=BUILDING,
        given={"os": _RHEL, "runtime": "^cri-o"},
        against=_MIRRORED,
    ),
    Cause(
        "driver-entitlement",
        _UNSUBSCRIBED,
        "The node's RHEL subscription does not reach the driver container, most likely because CRI-O 1.25.5-10, "
        "which the node runs, has a regression and no longer mounts it.",
        "Update CRI-O to 1.25.5-13.1 or later, and delete the driver pod. Check that the node is registered too.",
        "Error: Unable to find a match: elfutils-libelf-devel.x86_64",
        DECISIVE,
        unless=BUILDING,
        given={"os": _RHEL, "runtime": r"^cri-o://1\.25\.5-10\."},
        against=_MIRRORED,
    ),
    Cause(
        "driver-nouveau",
        r"Unloading nouveau driver.*",
        f"The host has nouveau loaded, and the log stops as the driver manager unloads it. {_CRASH} at that step.",
        "Blacklist nouveau (on OpenShift, with a MachineConfig), rebuild the initramfs and reboot, so that there is "
        "nothing to unload.",
        "Unloading nouveau driver...",
        GENERIC,
        unless=_WENT_ON,
        given=_LOST,
    ),
    Cause(
        "driver-load-failed",
        r"Unbinding vfio-pci driver.*|unbinding device .*",
        f"The log stops as the GPUs are taken from their present driver, such as vfio-pci. {_CRASH} at that step.",
        f"Keep that driver off the GPUs from boot, as by removing vfio-pci.ids, and reboot. {_CRASH_LOG}",
        "Unbinding vfio-pci driver from all devices",
        GENERIC,
        unless=_WENT_ON,
        given=_LOST,
    ),
    Cause(
        "driver-load-failed",
        r"Unloading NVIDIA driver kernel modules.*",
        f"The log stops as the driver manager unloads the earlier NVIDIA driver. {_CRASH} at that step.",
        f"If this recurs, the host loads a driver of its own at boot: remove that one. {_CRASH_LOG}",
        "Unloading NVIDIA driver kernel modules",
        GENERIC,
        unless=_WENT_ON,
        given={**_LOST, "container": "k8s-driver-manager"},
    ),
    Cause(
        "driver-load-failed",
        r"(Loading NVIDIA driver kernel modules|Starting NVIDIA (persistence|fabric manager) daemon).*",
        f"The log stops as the driver (version {{driver}}) first opens the GPUs. {_CRASH}, or the machine resets.",
        "If other nodes of this kind do the same, use another driver release or kernel. Otherwise look for PCIe and "
        f"power faults in the machine's event log. {_CRASH_LOG}",
        "Loading NVIDIA driver kernel modules...",
        GENERIC,
        unless=_WENT_ON,
        given=_LOST,
    ),
)
