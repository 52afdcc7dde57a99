"""Libraries, their symbols, and programs: whether the driver, the node or the image provides each."""

from ..thing import Thing

_STUB = (
    "Most likely the image holds an empty or foreign copy, as when it was built or saved under NVIDIA's runtime.",
    "Remove the driver's files from the image, and build it without NVIDIA's runtime.",
)
_NO_RUNTIME = (
    "Images do not hold it: NVIDIA's runtime or CDI mounts it, and has most likely not done so for this container.",
    "Request a GPU, set runtimeClassName to nvidia unless that is the default runtime, and keep compute and utility "
    "in NVIDIA_DRIVER_CAPABILITIES.",
)
_ONTO_PATH = "add its folder to LD_LIBRARY_PATH, or run ldconfig on it."
_DRIVERS = r"^lib(cuda\.|cudadebugger|nvidia-(?!container)|nvcuvid|nvoptix|\w+_nvidia)"


def _mounted_for(capability: str, pattern: str, package: str) -> Thing:
    why = f"NVIDIA's runtime mounts it only for the capability {capability}, and only if the node's driver has it."
    fix = f"Add {capability} to NVIDIA_DRIVER_CAPABILITIES. With a headless driver on the host, install its {package}."
    return Thing(pattern, "a library of the driver", absent=(why, fix), damaged=_STUB)


def _in_image(pattern: str, what: str, fix: str) -> Thing:
    return Thing(pattern, what, absent=("The image must provide it, and most likely has none.", fix))


def _library(pattern: str, what: str, fix: str) -> Thing:
    why = "The image must provide it, and has another version or none, or keeps it off the library search path."
    return Thing(pattern, what, absent=(why, f"If `find` shows the file in the image, {_ONTO_PATH} Otherwise: {fix}"))


LIBRARIES = (
    Thing(
        _DRIVERS,
        "a library of the driver",
        {"distribution": "GKE"},
        absent=(
            "GKE mounts those at /usr/local/nvidia/lib64, and only in a container that requests a GPU.",
            "Request nvidia.com/gpu, and add that folder to LD_LIBRARY_PATH.",
        ),
    ),
    Thing(
        _DRIVERS + r".*\.so\.\d{3}\.\d+",
        "a library of one particular driver version",
        absent=(
            "Most likely the driver has changed (the node has {driver}), and a CDI specification, a cache or a running "
            "pod still names the old one.",
            "Generate the CDI specification again or restart the toolkit's pod, and then delete this pod.",
        ),
        damaged=_STUB,
    ),
    _mounted_for("video", r"^lib(nvcuvid|nvidia-(encode|opticalflow)|vdpau_nvidia)", "encode and decode packages"),
    _mounted_for(
        "graphics",
        r"^lib(\w+_nvidia|nvoptix|nvidia-(e?gl|rtcore|tls|fbc|ifr|vulkan|ngx))",
        "GL package",
    ),
    Thing(
        r"^lib(cuda|nvidia-ml)\.so$",
        "the unversioned name of a library of the driver",
        absent=(
            "A container may get only the name that ends in .so.1.",
            "Load that name, or link against CUDA's stubs folder. If that one is missing too, request a GPU and use "
            "NVIDIA's runtime.",
        ),
    ),
    Thing(
        r"^libnvidia-nscq|^libnvsdm",
        "the driver's library for NVSwitches",
        absent=("That is a package of its own.", "Install it in exactly the driver's version."),
    ),
    Thing(_DRIVERS, "a library of the driver", absent=_NO_RUNTIME, damaged=_STUB),
    Thing(
        r"^libnvidia-container",
        "part of the NVIDIA Container Toolkit",
        absent=("The toolkit is most likely installed in part.", "Install all its packages in one version."),
    ),
    _library(r"^libcudnn", "part of cuDNN", "Install the cuDNN major version in that name, or use a cudnn image."),
    _library(r"^libnccl-(net|tuner)", "a network plugin of NCCL", "Install the cloud's plugin, or unset NCCL_NET."),
    _library(r"^lib(nccl|nvshmem)", "a library for collectives", "Install the build for the image's CUDA version."),
    Thing(
        r"^lib(\w*tensorrt_llm|tritonserver)",
        "part of Triton or TensorRT-LLM",
        {"image": r"tritonserver.*trtllm|tensorrt.llm"},
        absent=(
            "This image comes with it, so most likely it is off the library search path, or lacks a link of that name.",
            f"Find the file in the image, link that name to it if need be, and {_ONTO_PATH} A pod's own "
            "LD_LIBRARY_PATH replaces the image's, so keep the image's folders in it.",
        ),
    ),
    _library(r"^lib\w*tensorrt_llm", "part of TensorRT-LLM", "Use an image with TensorRT-LLM."),
    _library(r"^libnv(infer|onnx|parsers)", "part of TensorRT", "Install the TensorRT major version in that name."),
    _library(
        r"^lib(cudart|cublas|cufft|curand|cusolver|cusparse|cupti|cufile|cutensor|npp|nvrtc|nvJitLink"
        r"|nvjpeg|nvToolsExt)",
        "a library of the CUDA toolkit, not of the driver",
        "Use a CUDA runtime image of the version in that name, or a build of the program for the image's CUDA.",
    ),
    _library(r"^libdcgm", "part of DCGM", "Use the exporter's own image, or install that major version of DCGM."),
    _library(r"^lib(torch|c10)", "part of PyTorch", "Install a GPU build of PyTorch, and the extension built for it."),
    _library(
        r"^lib(ibverbs|rdmacm|mlx\d|ibumad|efa|fabric|uc[pstmx]\b|gdrapi)",
        "a user-space library for RDMA",
        "Install rdma-core, and the libfabric, UCX or GDRCopy that the program uses, in the image.",
    ),
    _library(r"^lib(mpi|open-(pal|rte)|pmix)", "part of MPI", "Install the MPI that the program was built with."),
    _library(
        r"^lib(ze_|igdrcl|igc|igdgmm|igdfcl|sycl|ur_|mkl_|svml|imf|intlc|ccl)",
        "part of Intel's GPU runtime or oneAPI",
        "Install Intel's compute runtime and Level Zero in the image, and source oneAPI's setvars.sh.",
    ),
    _library(r"^lib(va[.-]|vpl|mfx)|_drv_video", "part of VA-API", "Install libva and the GPU's media driver."),
    _library(
        r"^lib(E?GL|GLX|GLESv2|OpenGL|GLdispatch|vulkan|OpenCL)\.",
        "a vendor-neutral loader, not part of the driver",
        "Install libglvnd, or the Vulkan or OpenCL loader, in the image. For OpenCV, use its headless package.",
    ),
    Thing(
        "",
        "",
        absent=("", "Install the package that has it in the image, or add its folder to LD_LIBRARY_PATH."),
        damaged=("The file is cut short, or is for another architecture.", "Install it again in the image."),
    ),
)

_MIXED = "Most likely two versions of it are in the image, and the library path finds the older one first."
SYMBOLS = (
    Thing(
        r"^(nvml|cu[A-Z])",
        "a function of the driver",
        absent=(
            "The driver (version {driver}) is most likely older than this program needs.",
            "Upgrade the driver, or use an earlier release of the image.",
        ),
    ),
    Thing(
        r"^nvc_",
        "a function of libnvidia-container",
        absent=("The toolkit's packages are most likely of different versions.", "Install them all in one version."),
    ),
    Thing(
        r"^_*(nccl|cudnn|cublas|cusparse|cuda|cupti|nvJitLink|nvrtc)",
        "a function of one of CUDA's libraries",
        absent=(_MIXED, "Keep only the version that the framework came with, or take the other off LD_LIBRARY_PATH."),
    ),
    Thing(
        r"^_Z\w{0,6}(c10|2at|5torch|10tensorflow)",
        "a function of the framework",
        absent=(
            "The extension that needs it was built for another release of the framework.",
            "Install the extension's build for the image's release, or compile it there.",
        ),
    ),
    Thing(
        r"^(ibv_|mlx5dv_|efadv_|fi_|uc[pst]_|ze[A-Zs]|ur[A-Z]|va[A-Z])",
        "a function of an RDMA or Intel library",
        absent=(_MIXED, "Install those libraries from one release, in the image."),
    ),
    Thing(
        "",
        "",
        absent=(
            "A library is of another version than the program was built with.",
            "Install the two from one release, and check LD_LIBRARY_PATH and LD_PRELOAD for a second copy.",
        ),
    ),
)

PROGRAMS = (
    Thing(
        r"^nvidia-(smi|debugdump|cuda-mps-\w+)$",
        "a program of the driver",
        {"distribution": "GKE"},
        absent=("GKE mounts those at /usr/local/nvidia/bin.", "Request nvidia.com/gpu, and add that folder to PATH."),
    ),
    Thing(
        r"^nvidia-(smi|debugdump|cuda-mps-\w+|persistenced|modprobe)$",
        "a program of the driver",
        {"container": "driver|toolkit-ctr|mig-manager"},
        absent=(
            "Most likely the driver is not installed yet, or not under the root in which this pod looks.",
            "Get the driver's pod Ready. For a driver on the host, install its utilities, and check "
            "hostPaths.driverInstallDir.",
        ),
    ),
    Thing(r"^nvidia-(smi|debugdump|cuda-mps-\w+)$", "a program of the driver", absent=_NO_RUNTIME),
    Thing(
        r"^(nv-fabricmanager|nvidia-imex|nvlsm)$",
        "a daemon for NVLink",
        absent=(
            "That is a package of its own.",
            "Install it in exactly the driver's version, or use an image with it.",
        ),
    ),
    Thing(
        r"^nvidia-(container-(runtime|cli|toolkit)|ctk|cdi-hook)",
        "part of the NVIDIA Container Toolkit",
        absent=(
            "Most likely the toolkit is not installed on the node, or not on the runtime's PATH.",
            "Install it, or give its whole path in the runtime's configuration, and restart the runtime.",
        ),
    ),
    Thing(
        r"^(runc|crun|containerd|crio|docker)$",
        "part of a container runtime",
        absent=(
            "Most likely the node's runtime ({runtime}) is another, or keeps it off the PATH, as k3s and RKE2 do.",
            "Tell the toolkit the node's runtime and its paths, in toolkit.env or `runtimes` of its config.toml.",
        ),
    ),
    Thing(
        r"^(systemctl|dbus-send)$",
        "part of systemd",
        absent=("The node (it runs {os}) most likely has none.", "Turn off the setting that restarts host services."),
    ),
    Thing(
        r"^((\w+-linux-gnu-)?(gcc|g\+\+)(-\d+)?|cc|c\+\+|clang|ld|make)$",
        "a build tool",
        {"part": "driver"},
        absent=(
            "Most likely the kernel ({kernel}) was built with a compiler that the driver's image lacks.",
            "Use a newer driver image for the node's OS, or a precompiled driver.",
        ),
    ),
    _in_image(
        r"^(nvcc|ptxas|cuobjdump|nvdisasm)$",
        "part of CUDA's compiler",
        "Use a CUDA devel image, or packages that are already compiled.",
    ),
    _in_image(
        r"^(gcc|g\+\+|cc|c\+\+|ninja|cmake|make)$",
        "a build tool, with which kernels are compiled at run time",
        "Install a compiler and ninja in the image, or turn just-in-time compilation off.",
    ),
    _in_image(
        r"^(mpirun|mpiexec|orted|prted|sshd?)$", "needed to start MPI's ranks", "Install it in all the job's images."
    ),
    Thing(
        r"^(ba)?sh$",
        "a shell",
        absent=(
            "The image ({image}) is most likely distroless, and the command was written for another variant.",
            "Change the command to the program itself, or to plain `sh`, which some such images have on their PATH. "
            "Or use a variant with a shell, or a chart that was written for this image.",
        ),
    ),
    Thing("", "", absent=("", "Correct the command or PATH, or use the image of the release that it was written for.")),
)
