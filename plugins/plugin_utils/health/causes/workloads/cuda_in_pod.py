"""CUDA's errors that a setting of the pod, or something in its image, explains."""

from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

# What programs say where the driver's libraries are out of their sight, without naming them.
_UNSEEN = (
    r"No CUDA GPUs are available|No supported gpu backend found|No visible GPU devices|Torch is not able to use GPU"
    r"|No accelerator \(CUDA|cuInit:.{0,80}UNKNOWN ERROR \(303\)|couldn.t find libnvidia-ml"
)

ROWS = (
    *printed_by(
        "CUDA",
        Cause(
            "cuda-arch-unsupported",
            r"no kernel image is available for execution|CUDA capability sm_[3-7]\d is not compatible"
            r"|CUDA_ERROR_NO_BINARY_FOR_GPU",
            "The image ({image}) has no kernels for this GPU's architecture. Most likely its build is too new for a "
            "{generation} GPU (a {product}).",
            "Use a build for an earlier CUDA that includes the GPU's compute capability, such as PyTorch's cu126 in "
            "place of cu128. CUDA 13 drops Volta and older, and CUDA 12 Kepler.",
            "CUDA error: no kernel image is available for execution on the device",
            given={"generation": "Pascal|Kepler"},
            lasting=True,
        ),
        Cause(
            "cuda-no-device",
            r"no CUDA-capable device is detected|No CUDA GPUs are available|CUDA_ERROR_NO_DEVICE",
            "The node has the MIG layout {mig} and the MIG strategy is none, so the pod was most likely given a whole "
            "GPU in MIG mode, on which CUDA finds no device.",
            "Set the strategy to single or mixed, or the node's layout to all-disabled.",
            "RuntimeError: No CUDA GPUs are available",
            given={"mig_strategy": "none", "mig": "all-1g|all-[2-7]g|all-balanced|all-enabled", "gpus": "nvidia"},
        ),
        Cause(
            "cuda-no-device",
            r"No CUDA GPUs are available|no CUDA-capable device is detected|Found no NVIDIA driver"
            r"|Failed to infer device type|libcuda\.so[.\d]*: cannot open shared",
            "The pod's GPUs are given to its container {gpu_holder}, and not to {container}, which needs them.",
            "Move the GPU limit to {container}. Containers do not share it.",
            "RuntimeError: No CUDA GPUs are available",
            DECISIVE,
            given={"misplaced": "yes"},
        ),
        Cause(
            "cuda-no-device",
            r"invalid device ordinal|number of (required|available) GPUs",
            "The container has several MIG slices or shares ({gpus}), and CUDA does not count them as several GPUs.",
            "Ask for one larger slice or for whole GPUs, or run one process in each pod.",
            "CUDA error: invalid device ordinal",
            DECISIVE,
            given={"fraction": "yes", "several": "yes", "exit": "^[1-9]"},
        ),
        Cause(
            "cuda-no-driver",
            rf"{_UNSEEN}|libcuda\.so[.\d]*: cannot open shared|Found no NVIDIA driver|Failed to infer device type",
            "The pod sets LD_LIBRARY_PATH without /usr/local/nvidia/lib64, where GKE mounts the driver.",
            "Add that folder to it.",
            "RuntimeError: Found no NVIDIA driver on your system.",
            DECISIVE,
            given={"distribution": "GKE", "gpus": "nvidia", "library_path": "hides"},
            lasting=True,
        ),
        Cause(
            "cuda-no-driver",
            r"libcuda\.so[.\d]*: cannot open shared|Found no NVIDIA driver|Failed to infer device type"
            r"|driver version is insufficient|no CUDA-capable device is detected",
            "The pod's NVIDIA_DRIVER_CAPABILITIES lacks compute, so CUDA's driver library is not mounted, though "
            "nvidia-smi may work.",
            "Add compute to it, or set it to all.",
            "libcuda.so.1: cannot open shared object file",
            DECISIVE,
            given={"compute": "off"},
            lasting=True,
        ),
        Cause(
            "cuda-no-driver",
            r"CUDA driver is a stub library|CUDA_ERROR_STUB_LIBRARY|stubs/lib(cuda"
            r"|nvidia-ml)\.so\S*: file too short",
            "The program loads the CUDA toolkit's stub of libcuda, which is only for linking, in place of the "
            "driver's.",
            "Take the stubs folder out of LD_LIBRARY_PATH, and remove any link to it from the image.",
            "Error 34: CUDA driver is a stub library",
            DECISIVE,
            lasting=True,
        ),
        Cause(
            "cuda-no-driver",
            r"(?P<library>lib(cuda|nvidia-ml)\.so[.\d]*): file too short",
            "The image has an empty {library}, left by a build or commit under NVIDIA's runtime, which hides the "
            "driver's.",
            "Build the image again under runc, or delete those files from it.",
            "libcuda.so.1: file too short",
        ),
        Cause(
            "mps-daemon-down",
            r"MPS client failed to connect|busy or unavailable|CUDA_ERROR_MPS_",
            "The node shares its GPUs by MPS, and on GKE a pod reaches the MPS daemon only with hostIPC, which this "
            "one lacks.",
            "Set hostIPC: true on the pod.",
            "all CUDA-capable devices are busy or unavailable",
            DECISIVE,
            given={"distribution": "GKE", "sharing": "mps", "host_ipc": "off"},
        ),
        Cause(
            "cuda-no-driver",
            r"No CUDA GPUs are available|cuda\.is_available\(\)\W+(is )?False|No supported gpu backend found"
            r"|no GPUs found",
            "The image ({image}) is not built on a CUDA one, so it most likely does not look in "
            "/usr/local/nvidia, where GKE mounts the driver.",
            "Add /usr/local/nvidia/lib64 to LD_LIBRARY_PATH, and /usr/local/nvidia/bin to PATH.",
            "No supported gpu backend found",
            GENERIC,
            given={"distribution": "GKE", "gpus": "nvidia", "image": "python:|ubuntu:|debian:|-slim"},
        ),
        Cause(
            "cuda-no-driver",
            _UNSEEN,
            "The program finds no GPU, most likely because its image ({image}) does not look in /usr/local/nvidia, "
            "where GKE mounts the driver.",
            "Add /usr/local/nvidia/lib64 to LD_LIBRARY_PATH, and /usr/local/nvidia/bin to PATH.",
            "FAILED_PRECONDITION: No visible GPU devices.",
            GENERIC,
            given={"distribution": "GKE", "gpus": "nvidia", "exit": "^[1-9]"},
            against={"library_path": "has", "visible_devices": ".", "operator_toolkit": "on"},
        ),
        Cause(
            "cuda-driver-too-old",
            r"provided PTX was compiled with an unsupported toolchain|cudaErrorUnsupportedPtxVersion",
            "The image's CUDA is newer than the node's driver (version {driver}), and the pod's command replaces the "
            "entrypoint that turns forward compatibility on.",
            "Move the command to args, or upgrade the driver.",
            "the provided PTX was compiled with an unsupported toolchain",
            given={"image": "nvidia/vllm|nvidia/pytorch|nvidia/sglang|nvidia/triton", "command": "yes"},
        ),
        Cause(
            "cuda-no-driver",
            r"Error (relocating|loading shared library) \S*lib(cuda|nvidia|nvcuvid)|Cannot load libcuda\.so"
            r"|libcuda\.so[.\d]*: cannot open shared",
            "The image ({image}) is built on Alpine, whose musl cannot load NVIDIA's driver libraries.",
            "Use a variant that is built on glibc, such as Debian or Ubuntu.",
            "Cannot load libcuda.so.1",
            DECISIVE,
            given={"image": "alpine|musl", "gpus": "nvidia"},
            lasting=True,
        ),
        severity="warning",
    ),
    *printed_by(
        "CUDA",
        Cause(
            "cuda-driver-too-old",
            r"driver version is insufficient for CUDA runtime",
            "The program finds the node's driver (version {driver}), which is too old for the CUDA of its image "
            "({image}).",
            "Upgrade the driver (on GKE, with gpu-driver-version=latest or a newer node version), or use an image "
            "built for an earlier CUDA.",
            "successfully opened CUDA library libcuda.so.1\nCUDA driver version is insufficient for CUDA runtime "
            "version",
            DECISIVE,
            also=r"successfully opened (CUDA|dynamic) library libcuda\.so|^\| NVIDIA-SMI \d",
        ),
        Cause(
            "cuda-no-driver",
            r"driver version is insufficient for CUDA runtime",
            "The node's driver ({driver}) is new enough for the image's CUDA {image_cuda}, so the container was most "
            "likely given no driver at all, which CUDA reports in the same words.",
            "Run the pod under the nvidia runtime, and check that nvidia-smi works in it. If it does, take any "
            "compat or stubs folder out of LD_LIBRARY_PATH.",
            "CUDA driver version is insufficient for CUDA runtime version",
            given={"cuda_fit": "fits", "distribution": "^(k3s|RKE2|MicroK8s|k0s|OpenShift|)$"},
            lasting=True,
        ),
        Cause(
            "cuda-driver-too-old",
            r"driver version is insufficient for CUDA runtime|CUDA_ERROR_NO_DEVICE"
            r"|cuda\.is_available\(\)\W+(is )?False",
            "The image {image} has CUDA {image_cuda}, which needs driver {least_driver} or later, and the node has "
            "{driver}.",
            "Upgrade the driver, or use an image built for an earlier CUDA.",
            "CUDA_ERROR_NO_DEVICE",
            given={"cuda_fit": "too new", "gpus": "nvidia", "part": "^$"},
            lasting=True,
        ),
        Cause(
            "cuda-no-driver",
            r"cuda\W?(is )?(unavailable|not available|not found)|no (cuda|gpu)s? (devices? )?(found|detected)"
            r"|(failed|unable) to (load|initiali[sz]e) cuda",
            "The program finds no CUDA, and the pod sets LD_LIBRARY_PATH without /usr/local/nvidia/lib64, where GKE "
            "mounts the driver.",
            "Add that folder to it.",
            "load failed: CudaUnavailable",
            given={"distribution": "GKE", "gpus": "nvidia", "library_path": "hides"},
        ),
    ),
    *printed_by(
        "the dynamic linker",
        Cause(
            "pod-failing",
            r"(?P<program>[\w.-]{1,80}): error while loading shared libraries: (?P<library>[\w.+-]+): cannot open",
            "{program} does not find {library}. The pod sets LD_LIBRARY_PATH, which replaces the image's own value, "
            "and so may hide libraries that the image has.",
            "Remove that variable from the pod, or add the image's folders to it. If the image lacks the library, "
            "install it.",
            "trainer: error while loading shared libraries: libseccomp.so.2: cannot open shared object file",
            VAGUE,
            given={"library_path": "has|hides"},
            general=True,
        ),
        severity="warning",
    ),
)
