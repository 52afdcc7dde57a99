"""Why a node's GPUs cannot be given to virtual machines."""

from ..row import DECISIVE, Cause, printed_by

ROWS = (
    *printed_by(
        "the GPU Operator's validator, VFIO manager and vGPU device manager",
        Cause(
            "vm-gpu-unavailable",
            r"vfio-manage\S*: line \d+: echo: write error: Invalid argument"
            r"|failed to bind .*vfio.*invalid argument|iommu_group\S*: no such file",
            "The kernel refuses to bind the GPU to vfio-pci, most likely because it has no IOMMU. The node is itself "
            "a virtual machine, which has one only if its hypervisor provides it.",
            "Use bare metal, or a machine with nested virtualization and a virtual IOMMU. Boot it with intel_iommu=on "
            "or amd_iommu=on, and check that /sys/kernel/iommu_groups is not empty.",
            "/bin/vfio-manage.sh: line 101: echo: write error: Invalid argument",
            given={"virtual": "yes"},
        ),
        Cause(
            "vm-gpu-unavailable",
            r"device not bound to 'vfio-pci'|failed to bind (device )?[\da-f]{4,8}:[\da-f:.]+ to"
            r"|iommu_group\S*: no such file|vfio driver \S+ at \S+, is the module loaded",
            "The GPU cannot be bound to vfio-pci for passthrough, most often because the IOMMU is off. Otherwise the "
            "module is missing, or another driver holds the GPU.",
            "If /sys/kernel/iommu_groups is empty, boot with intel_iommu=on or amd_iommu=on. If `lspci -k` shows "
            "nvidia or nouveau on the GPU, remove that driver from the host. Otherwise load vfio-pci.",
            "device not bound to 'vfio-pci'; device: 0000:3b:00.0 driver: ''",
        ),
        Cause(
            "vm-gpu-unavailable",
            r"no parent devices found|parent devices not ready|could not get mdev parent|mdev_bus\S*: no such file",
            "The GPU offered no mediated devices when it was asked, which can be before sriov-manage has made all of "
            "its virtual functions. Otherwise the vGPU Manager is not loaded, or SR-IOV is off, or the kernel uses "
            "the vendor-specific VFIO framework that this release does not know.",
            "Once the vGPU Manager has started, delete the vGPU Device Manager's pod. If it fails again and `lsmod` "
            "lacks nvidia_vgpu_vfio, repair the vGPU Manager. If the GPU has no virtfn links in /sys, turn SR-IOV and "
            "the IOMMU on, and set its display mode to compute. If they have an nvidia folder and no "
            "mdev_supported_types, upgrade the GPU Operator.",
            "error setting VGPU config: no parent devices found for GPU at index '0'",
        ),
        Cause(
            "vm-gpu-unavailable",
            r"vGPU type (?P<type>\S+) is not supported|selected vgpu-config not present",
            "The node's nvidia.com/vgpu.config names a layout or type ({type}) that this GPU or the ConfigMap "
            "does not have.",
            "Choose one of this GPU's types, in a ConfigMap of your own if need be.",
            "vGPU type A10-4Q is not supported on GPU 0",
        ),
    ),
    *printed_by(
        "NVIDIA/open-gpu-kernel-modules",
        Cause(
            "vm-gpu-unavailable",
            r"since IOMMU is not present on the system",
            "The GPU's virtual functions cannot be used, because the host's IOMMU is off.",
            "Turn VT-d or AMD-Vi on in the firmware, and boot with intel_iommu=on or amd_iommu=on.",
            "NVRM: since IOMMU is not present on the system.",
            DECISIVE,
        ),
        Cause(
            "vm-gpu-unavailable",
            r"^Failed to enable VFs",
            "The vGPU Manager cannot create the GPU's virtual functions: SR-IOV is off in the firmware, or the GPU "
            "is in display mode.",
            "Turn SR-IOV, ARI and the IOMMU on. On a workstation GPU, turn its display off with displaymodeselector.",
            "Failed to enable VFs",
        ),
    ),
)
