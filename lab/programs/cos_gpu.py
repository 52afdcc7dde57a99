"""CUDA on a GKE node. The driver is mounted at /usr/local/nvidia, and nothing tells the dynamic linker of it.

Programs are asked in the order of their names, and this one must come before any that uses a GPU.
"""

import re

from lab.google.device_plugin import SHARING, refusal
from lab.objects import labels_of
from lab.programs import Process, State, exited, waiting

_LIBRARIES = "/usr/local/nvidia/lib64"
# Built on NVIDIA's CUDA base image, whose LD_LIBRARY_PATH has the driver's folder.
_CUDA_IMAGES = ("cuda", "cuda-sample", "gpu-operator-validator")


def run(process: Process) -> State | None:
    labels = labels_of(process.node)
    if "cloud.google.com/gke-gpu-driver-version" not in labels:
        return None
    if refusal(process.pod, process.node):
        return waiting("ContainerCreating")  # until the device plugin's stand-in fails the pod
    smi = "nvidia-smi" in process.command
    adds = (
        re.search(r"vectorAdd|/cuda-samples/", process.command) if process.command else "sample" in process.image_name
    )
    if not process.holds("nvidia.com/gpu") or not (smi or adds):
        return None
    path = process.env.get("LD_LIBRARY_PATH", _LIBRARIES if process.image_name in _CUDA_IMAGES else "")
    found = _LIBRARIES in [folder.rstrip("/") for folder in path.split(":")] or _LIBRARIES in process.command
    if smi:
        return None if found else exited(12, "NVIDIA-SMI couldn't find libnvidia-ml.so library in your system.")
    if not found:
        error = "CUDA driver version is insufficient for CUDA runtime version"
    elif labels.get(SHARING) == "mps" and not process.pod["spec"].get("hostIPC"):
        error = "MPS client failed to connect to the MPS control daemon or the MPS server"
    else:
        return None
    return exited(1, f"Failed to allocate device vector A (error code {error})!", "[Vector addition of 50000 elements]")
