"""CUDA on a GKE node. The driver is mounted at /usr/local/nvidia, and nothing tells the dynamic linker of it.

Programs are asked in the order of their names, and this one must come before any that uses a GPU.
"""

from lab.google.device_plugin import SHARING, refusal
from lab.objects import labels_of
from lab.programs import Process, State, waiting
from lab.programs._shell import PATH

NO_NVML = "NVIDIA-SMI couldn't find libnvidia-ml.so library in your system."
_LIBRARIES = "/usr/local/nvidia/lib64"
# Built on NVIDIA's CUDA base image, whose PATH and LD_LIBRARY_PATH have the driver's folders.
_CUDA_IMAGES = ("cuda", "cuda-sample", "gpu-operator-validator", "nccl-tests")


def run(process: Process) -> State | None:
    if is_gke(process) and refusal(process.pod, process.node):
        return waiting("ContainerCreating")  # until the device plugin's stand-in fails the pod
    return None


def is_gke(process: Process) -> bool:
    return "cloud.google.com/gke-gpu-driver-version" in labels_of(process.node)


def image_env(process: Process) -> dict[str, str]:
    based = process.image_name in _CUDA_IMAGES
    return {"PATH": f"/usr/local/nvidia/bin:{PATH}", "LD_LIBRARY_PATH": _LIBRARIES} if based else {}


def finds_driver(process: Process) -> bool:
    """Whether a command that is not run in a shell can load the driver's libraries."""
    path = (image_env(process) | process.env).get("LD_LIBRARY_PATH", "")
    return not is_gke(process) or _LIBRARIES in [folder.rstrip("/") for folder in path.split(":")]


def needing_driver(process: Process, script: str, otherwise: str) -> str:
    """A stand-in's script, which does `otherwise` when it is run without the driver's libraries."""
    check = f'case ":$LD_LIBRARY_PATH:" in *:{_LIBRARIES}:*|*:{_LIBRARIES}/:*) ;; *) {otherwise};; esac\n'
    return check + script if is_gke(process) else script


def misses_mps(process: Process) -> bool:
    return labels_of(process.node).get(SHARING) == "mps" and not process.pod["spec"].get("hostIPC")
