"""Why the driver manager or the VFIO manager cannot prepare a node."""

from ..row import DECISIVE, Cause, printed_by

_IN_MANAGER = {"container": "k8s-driver-manager"}

ROWS = printed_by(
    "NVIDIA/gpu-operator and NVIDIA/k8s-driver-manager",
    Cause(
        "driver-in-use",
        r"^nvidia +\d+ +\d+ .*gdrdrv",
        "The old driver cannot be unloaded, because GDRCopy's module holds it. The driver manager unloads gdrdrv "
        "only from 0.6.6.",
        "Run `rmmod gdrdrv` on the node, and upgrade to GPU Operator 24.3 or later.",
        "nvidia 56 3 gdrdrv\nCould not unload NVIDIA driver",
        DECISIVE,
        also="(could not|unable to|failed to) unload",
        given={"image": r"driver-manager:v0.6.5|driver-manager:v0\.([1-5]\.|6\.[0-4]\b)"},
    ),
    Cause(
        "driver-in-use",
        r"Failed to wait for GPU client pods to terminate",
        "The driver manager waits for the DaemonSet pods that select the label nvidia.com/gpu.deploy.client, which "
        "it has paused, and one of them does not leave. Those are other programs' pods, and not the operator's.",
        "Find the node's pod with that nodeSelector, in any namespace, and delete it, by force if it is stuck.",
        "Failed to wait for GPU client pods to terminate: context deadline exceeded",
        given=_IN_MANAGER,
    ),
    Cause(
        "request-denied",
        r"(failed to (evict|reschedule) GPU operator components|Failed to update labels on node)"
        r".*admission webhook \W{1,3}(?P<webhook>[\w.-]+)\W{1,3} denied",
        "The driver manager stops and starts the node's operands through its nvidia.com/gpu.deploy labels, and the "
        "webhook {webhook} refuses that change to the Node.",
        "Exempt the driver pod's service account from that webhook's rule.",
        'failed to evict GPU operator components: admission webhook "guard" denied the request',
        DECISIVE,
        given=_IN_MANAGER,
    ),
    Cause(
        "image-incompatible",
        r"vfio-manage: (command )?not found",
        "From GPU Operator 26.3 the VFIO manager's program comes from the k8s-driver-manager image, and the settings "
        "still name an earlier release's ({image}).",
        "Remove vfioManager's repository, image and version from the values, where `helm upgrade --reuse-values` "
        "keeps them.",
        "/bin/sh: line 1: vfio-manage: command not found",
        DECISIVE,
        given={"container": "nvidia-vfio-manager"},
    ),
    Cause(
        "vm-gpu-unavailable",
        r"/sys/bus/pci/drivers/vfio-pci/bind: No such file",
        "The vfio-pci module is not loaded on the node, and the VFIO manager loads it only from GPU Operator 26.3.",
        "Run `modprobe vfio-pci` on the host and list it in /etc/modules-load.d, or upgrade the operator.",
        "vfio-manage.sh: line 101: /sys/bus/pci/drivers/vfio-pci/bind: No such file or directory",
        DECISIVE,
        given={"container": "nvidia-vfio-manager"},
    ),
    Cause(
        "vm-gpu-unavailable",
        r"failed to load \W{1,3}(?P<module>\w{0,40}vfio[_-]pci)\W{1,3} driver",
        "The VFIO manager cannot load the host's module {module}, most likely because the node's kernel lacks it.",
        "Run `modprobe {module}` on the host, which says why, and install the kernel's package of extra modules.",
        'failed to load "vfio_pci" driver: exit status 1',
    ),
)
