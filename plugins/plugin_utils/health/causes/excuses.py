"""When a line is no fault, as when a working container finds no GPU. This holds for every row with such an id."""

import re
from collections.abc import Mapping

from .row import Cause

_NO_GPU = ("cuda-no-driver", "cuda-no-device", "cuda-driver-too-old", "nvml-unavailable", "gpu-access-lost")
_USES_GPU = re.compile(
    r"Created (TensorFlow )?device \S+GPU:\d|GPU available: True[^\n]{0,20}used: True|Using device:? cuda"
    r"|NCCL INFO [^\n]{0,200}Init COMPLETE|offloaded [1-9]\d*/\d+ layers to GPU|Graph capturing finished"
    r"|CudaDevice\(id=|Loaded cuDNN version",
    re.I,
)
_PROBE = "failed call to cuInit"  # TensorFlow's, in each process that imports it, such as a data loader
# What a second framework says when a job only imports it, as for TensorBoard.
_IMPORTED = re.compile(r"Cannot dlopen some GPU libraries|a CUDA-enabled jaxlib is not installed")
# A program that cannot load NVML may go on to report an unknown error, as one that has lost its GPUs does.
_NO_LIBRARY = re.compile(r"could not load NVML library|libnvidia-ml\.so(\.1)?: cannot open shared")
# Before 25.3 the GPU Operator's role lacks events outside its namespace, where those about nodes go. It works on.
_NO_EVENTS = re.compile(r"cannot (create|patch) resource \W{1,3}events")


def is_excused(cause: Cause, line: str, text: str, facts: Mapping[str, str]) -> bool:
    """Return whether the line comes from a sidecar that holds no GPU, or from a CPU process beside one that uses it.

    An event that the GPU Operator may not record is excused too, and so is the error of an NVML that never loaded.
    Use of the GPU before the line excuses only a probe, since a container can lose its GPUs.
    """
    if cause.id == "rbac-denied" and facts.get("part") == "GPU Operator" and _NO_EVENTS.search(line):
        return True
    if cause.id == "gpu-access-lost" and _NO_LIBRARY.search(text):
        return True
    if not facts.get("working"):
        return False
    if _IMPORTED.search(line) and (facts.get("sidecar") or _USES_GPU.search(text)):
        return True
    if cause.id not in _NO_GPU:
        return False
    if facts.get("sidecar"):
        return True
    after = text if _PROBE in line else text.rpartition(line.strip("…"))[2]
    return cause.id in _NO_GPU[:2] and bool(_USES_GPU.search(after))
