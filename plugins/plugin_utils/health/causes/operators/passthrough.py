"""Why GPUs are not prepared for virtual machines, and why a KubeVirt or Kata machine does not start with one."""

from ..row import DECISIVE, GENERIC, Cause, printed_by

OPERANDS = printed_by(
    "the GPU Operator's operands for virtual machines",
    Cause(
        "vm-gpu-unavailable",
        r"device not bound to 'vfio-pci'; device: (?P<address>\S+) driver: '(?P<holder>nvidia|nouveau)'",
        "The GPU {address} is bound to the host's {holder} driver, which the VFIO manager does not take it from.",
        "Remove that driver from the host or blacklist it, and reboot. A passthrough node needs none.",
        "device not bound to 'vfio-pci'; device: 0000:18:00.0 driver: 'nvidia'",
        DECISIVE,
    ),
    Cause(
        "vm-gpu-unavailable",
        r"driver is (already )?pre-installed on (host|the node)",
        "The host has an NVIDIA driver of its own, so the VFIO manager stops without binding the GPUs to vfio-pci.",
        "Remove or blacklist the host's NVIDIA driver, and reboot. A passthrough node needs none.",
        "driver is pre-installed on host",
        DECISIVE,
        given={"part": "virtual machine operand"},
    ),
    Cause(
        "vm-gpu-unavailable",
        r"unable to read MDEV devices directory",
        "The kernel has no mediated devices, so the vGPU Manager's module is not loaded, or it serves this GPU by "
        "vendor-specific VFIO, which this vGPU Device Manager does not know.",
        "Check that the vGPU Manager's image was built from the vgpu-kvm installer, and that it has loaded "
        "nvidia_vgpu_vfio. For Ada and later GPUs, upgrade the GPU Operator.",
        "unable to read MDEV devices directory: open /sys/bus/mdev/devices: no such file or directory",
    ),
    Cause(
        "vm-gpu-unavailable",
        r"failed to create (?P<count>\d+) (?P<type>\S+) vGPU devices on the GPU",
        "The layout asks for {count} vGPUs of the type {type}, and the GPU has room for fewer.",
        "Lower the count in the vGPU Device Manager's ConfigMap, and check that all virtual functions are enabled.",
        "failed to create 8 A10-4Q vGPU devices on the GPU. ensure '8' does not exceed the maximum",
    ),
    Cause(
        "vm-gpu-unavailable",
        r"vGPU type (?P<type>DC-\d+-\d+[A-Z]) is not supported",
        "The MIG-backed vGPU type {type} exists on the RTX PRO 6000 only in slices with graphics, which the default "
        "layouts of GPU Operator 25.10.0 leave out.",
        "Name it {type}GFX in a ConfigMap of your own, set in vgpuDeviceManager.config.name.",
        "vGPU type DC-1-2Q is not supported on GPU (index=0, address=0000:41:00.0)",
        DECISIVE,
    ),
    Cause(
        "vm-gpu-unavailable",
        r"error deleting \S+ vGPU device with id",
        "The vGPU layout cannot be changed, most likely because a virtual machine still uses one of the old vGPUs.",
        "Stop or move the node's virtual machines, and delete the vGPU Device Manager's pod.",
        "error deleting A10-8Q vGPU device with id 20266819: unable to delete mdev",
    ),
    Cause(
        "vm-gpu-unavailable",
        r"Could not find device name for device id: (?P<device>\w+)",
        "The sandbox device plugin's PCI database lacks the GPU {device}, so it offers it as nvidia.com/{device}.",
        "Ask for that name, or upgrade the plugin.",
        "Error: Could not find device name for device id: 2235",
        GENERIC,
        given={"part": "virtual machine operand"},
    ),
    Cause(
        "driver-dependency",
        r"failed to load module nvidia-uvm.*Module nvidia-uvm not found",
        "The host's driver has no nvidia-uvm module, without which containers cannot run CUDA. NVIDIA's vGPU host "
        "driver comes without it.",
        "For a vGPU host, turn sandboxWorkloads on and label the node nvidia.com/gpu.workload.config=vm-vgpu. "
        "Otherwise install the whole driver.",
        "failed to load module nvidia-uvm: exit status 1; output=modprobe: FATAL: Module nvidia-uvm not found",
        DECISIVE,
    ),
)
PULL = printed_by(
    "NVIDIA/gpu-operator",
    Cause(
        "image-pull",
        r"nvcr\.io/nvidia/vgpu-manager\W|\W/vgpu-manager:",
        "NVIDIA publishes no image of the vGPU Manager.",
        "Build it from the licensed installer, tag it with its version and the node's OS, and set vgpuManager's "
        "repository, version and imagePullSecrets.",
        'Failed to pull image "nvcr.io/nvidia/vgpu-manager:550.90.05-ubuntu22.04"',
        DECISIVE,
    ),
)
MACHINES = (
    *printed_by(
        "KubeVirt, libvirt and QEMU",
        Cause(
            "vm-start-failed",
            r"group (?P<group>\d+) is not viable",
            "Another device in the GPU's IOMMU group {group}, usually its own audio function, is not bound to "
            "vfio-pci.",
            "Bind every device of that group to vfio-pci. If the host needs one of them, move the GPU to another "
            "slot, or turn ACS on in the firmware.",
            "vfio 0000:01:00.0: group 1 is not viable",
        ),
        Cause(
            "vm-start-failed",
            r"(?P<resource>nvidia\.com/[\w.-]+) is not permitted in",
            "KubeVirt's permittedHostDevices does not list {resource}.",
            "Add it in the KubeVirt or HyperConverged resource, with externalResourceProvider true if NVIDIA's "
            "sandbox device plugin offers it.",
            "HostDevice nvidia.com/GA102GL_A10 is not permitted in permittedHostDevices configuration",
        ),
        Cause(
            "vm-start-failed",
            r"number of (device plugin )?GPU/s do not match the number of devices.*?nvidia\.com/gpu\b",
            "The virtual machine asks for nvidia.com/gpu, which is the containers' device plugin's, and gives "
            "KubeVirt no PCI address.",
            "Label the node nvidia.com/gpu.workload.config=vm-passthrough, with sandboxWorkloads on, and ask for the "
            "model's own resource.",
            r"the number of GPU/s do not match the number of devices:\nGPU: [{gpu1 nvidia.com/gpu <nil> }]",
        ),
        Cause(
            "vm-start-failed",
            r"number of (device plugin )?GPU/s do not match the number of devices",
            "The device plugin did not give KubeVirt an address for each GPU, in the variable that it expects.",
            "Upgrade NVIDIA's sandbox device plugin. Or turn it off and set externalResourceProvider to false, so "
            "that KubeVirt offers the GPUs itself.",
            "failed to create GPU host-devices: the number of device plugin GPU/s do not match the number of devices",
            GENERIC,
        ),
        Cause(
            "vm-start-failed",
            r"cannot limit locked memory|(VFIO_MAP_DMA|vfio_container_dma_map).*Cannot allocate memory",
            "Passthrough locks all of the guest's memory, and the launcher may not lock that much: its request is "
            "below the guest's memory, or a virtual IOMMU locks it once for each GPU.",
            "Make the memory request equal to the guest's memory and the limit, with no overcommit. With a virtual "
            "IOMMU, add spec.domain.memory.reservedOverhead or upgrade KubeVirt.",
            "cannot limit locked memory of process 87 to 4294967296: Operation not permitted",
        ),
        Cause(
            "vm-start-failed",
            r"vfio (error: )?[\da-f-]{36}: error getting device from group",
            "The host's vGPU Manager refuses to start the vGPU, as for a GPU or type that it does not support.",
            "Read the vmiop_log lines of nvidia-vgpu-mgr in the node's journal, and choose a type of this GPU.",
            "vfio 4bca2ed2-bf47-4a06-af38-103c5c22d1c6: error getting device from group 14: Input/output error",
            GENERIC,
        ),
    ),
    *printed_by(
        "Kata Containers",
        Cause(
            "vm-start-failed",
            r"cold plug: GetPodResources failed",
            "Kata asks the kubelet for the pod's GPUs, and gets no list. Most likely the kubelet's feature gate "
            "KubeletPodResourcesGet is off.",
            "Turn that gate on in the node's kubelet, and restart it. If the evidence names a socket, correct the "
            "path of the kubelet's pod-resources socket in Kata's configuration.",
            "device cold plug failed: cold plug: GetPodResources failed for pod(a) in namespace(b)",
        ),
        Cause(
            "vm-start-failed",
            r"unresolvable CDI devices (?P<device>nvidia\.com/pgpu=\w+)",
            "No CDI specification on the host has {device}, which Kata is to plug into the machine.",
            "Set sandboxWorkloads.mode to kata, whose device plugin writes them, and remove CDI annotations that "
            "name other devices.",
            "cold plug: CDI device injection failed: unresolvable CDI devices nvidia.com/pgpu=vfio1",
        ),
        Cause(
            "vm-start-failed",
            r"create container timeout|CreateContainerRequest timed out",
            "Kata's machine does not boot and pull its image in time, which takes long with several GPUs or a large "
            "image.",
            "Raise both create_container_timeout in Kata's configuration and the kubelet's runtimeRequestTimeout. If "
            "it fails within seconds, stop the QEMU that a deleted pod left holding the GPUs.",
            "failed to create shim task: create container timeout: 269c0f81",
            GENERIC,
        ),
    ),
)
