"""Programs other than the MIG manager that divide GPUs."""

from ..row import DECISIVE, Cause, printed_by

ROWS = (
    *printed_by(
        "Project-HAMi/HAMi",
        Cause(
            "image-incompatible",
            r"nvidia-mig-parted failed with (?P<why>.+)",
            "HAMi's device plugin exits because it cannot run nvidia-mig-parted ({why}). Up to 2.9.0 it runs that on "
            "every GPU model that can do MIG, even with MIG off.",
            "If the node uses no MIG, upgrade HAMi to a build that skips the call, or take the model out of "
            "knownMigGeometries. Otherwise use a released image, which has that program, and run it by hand there.",
            'nvidia-mig-parted failed with exec: "nvidia-mig-parted": executable file not found in $PATH',
        ),
    ),
    *printed_by(
        "NVIDIA/k8s-device-plugin",
        Cause(
            "mig-no-slices",
            r"has no MIG devices configured|device \d+ has an invalid MIG configuration|No MIG devices present on node"
            r"|at least one MIG device is enabled but empty",
            "A GPU has MIG mode on and no MIG devices, which the plugin refuses. The node's slices are left to nos, "
            "which has made none: its early releases wait until a pod asks for one.",
            "Upgrade nos, or check its MIG agent on the node. Meanwhile create one slice on each such GPU: "
            "`nvidia-smi mig -cgi PROFILE -C`.",
            "device 0 has an invalid MIG configuration",
            DECISIVE,
            given={"nos": "mig"},
        ),
    ),
)
