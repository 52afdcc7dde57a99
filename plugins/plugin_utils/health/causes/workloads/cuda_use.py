"""CUDA has a driver, and lacks a library or cannot use the GPU that it finds."""

from ..row import DECISIVE, GENERIC, Cause, printed_by

ROWS = printed_by(
    "CUDA",
    Cause(
        "cuda-library-missing",
        r"(?:Cannot load|dlopen.*|error while loading shared libraries:) ?(?P<library>lib(nvidia-encode|nvcuvid"
        r"|nvoptix|GLX_nvidia|EGL_nvidia)\.so[.\d]*)",
        "The driver's {library} is not mounted, most likely because the container does not ask for that driver "
        "capability. Otherwise the node's driver was installed without it, as headless packages are.",
        "Set NVIDIA_DRIVER_CAPABILITIES to all, or add video or graphics. If it is set, look for the library with "
        "`ldconfig -p` where the driver is installed, and add its package.",
        "Cannot load libnvidia-encode.so.1",
        lasting=True,
    ),
    Cause(
        "cuda-library-missing",
        r"(?P<library>lib(cudart|cudnn|cublas|cusparse|cufft|cupti|nvrtc|nccl"
        r"|nvJitLink)\w*\.so[.\d]*): cannot open shared"
        r"|(?<!dl)(Error|libraries): (?P<library2>libnvinfer(?!\w*_llm)\w*\.so[.\d]*): cannot open shared",
        "The image lacks {library}: most likely the program is built for another CUDA or cuDNN version than the image "
        "has. Otherwise it is off the library path. The node supplies only the driver.",
        "Use a base image or packages of the version that the program was built for. If `find` shows the file in the "
        "image, add its folder to LD_LIBRARY_PATH.",
        "ImportError: libcudnn.so.8: cannot open shared object file",
    ),
    Cause(
        "cuda-device-busy",
        r"CUDA-capable devices?\S* (is/are|are|is) busy or unavailable|CUDA_ERROR_DEVICE_UNAVAILABLE",
        "The GPU takes no further process, most likely because it is in exclusive compute mode, as MPS leaves it. A "
        "vGPU with no licence says the same.",
        "`nvidia-smi -q` shows both the compute mode and the licence. Set `nvidia-smi -c DEFAULT` on the node, or "
        "connect through MPS.",
        "all CUDA-capable devices are busy or unavailable",
        tentative=True,
    ),
    Cause(
        "mps-daemon-down",
        r"MPS client failed to connect|MPS server is not ready|CUDA_ERROR_MPS_",
        "The program cannot reach the MPS control daemon.",
        "Check that daemon's pod, and run the workload as the same user. On GKE, set hostIPC.",
        "Error 805: MPS client failed to connect to the MPS control daemon",
    ),
    Cause(
        "gpu-memory-fault",
        r"uncorrectable (ECC|NVLink) error|CUDA_ERROR_ECC_UNCORRECTABLE",
        "The GPU has a hardware fault: an uncorrectable memory or NVLink error.",
        "Drain the node, and reset the GPU or reboot. If it returns, replace the machine.",
        "CUDA error: uncorrectable ECC error encountered",
        DECISIVE,
        lasting=True,
    ),
    Cause(
        "cuda-no-device",
        r"CUDA unknown error|CUDA_ERROR_UNKNOWN|cuInit\W.*\b999\b",
        "CUDA cannot initialise, most often because nvidia-uvm is not loaded or /dev/nvidia-uvm is not in the "
        "container.",
        "Load nvidia-uvm on the node (`nvidia-modprobe -u -c 0`), and restart the device plugin and the pod.",
        "CUDA initialization: CUDA unknown error",
        GENERIC,
        lasting=True,
    ),
    Cause(
        "driver-vgpu",
        r"error code operation not supported|CUDA error: operation not supported",
        "CUDA refuses an operation that this GPU (a {product}) lacks, as on a vGPU with no licence, unified memory or "
        "compute profile.",
        "On a vGPU, use a compute (C or Q) vGPU profile, license it, and enable unified memory in the hypervisor. On "
        "another GPU, find the call with CUDA_LAUNCH_BLOCKING=1, and turn off the feature that makes it.",
        "Failed to allocate device vector A (error code operation not supported)!",
        GENERIC,
    ),
)
