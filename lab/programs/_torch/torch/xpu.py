"""The Intel GPUs that PyTorch sees. `lab.programs.intel_torch` names them in the environment."""

import functools
import json
import os
import warnings

_NAMES: list[str] = json.loads(os.environ["LAB_XPU_NAMES"])
_LOST = int(os.environ["LAB_XPU_LOST"])


@functools.cache
def device_count() -> int:
    if not _NAMES:
        warnings.warn("XPU device count is zero!", stacklevel=1)
    return len(_NAMES)


def is_available() -> bool:
    return device_count() > 0


def get_device_name(device: int | str | None = None) -> str:
    return _NAMES[_index(device)]


def _index(device: int | str | None) -> int:
    if not device_count():
        raise RuntimeError("No XPU devices are available.")
    index = int(device.partition(":")[2] or 0) if isinstance(device, str) else device or 0
    if not 0 <= index < len(_NAMES):
        raise RuntimeError(f"The device index is out of range. It must be in [0, {len(_NAMES)}), but got {index}.")
    return index


def _compute_on(device: str) -> None:
    if device == f"xpu:{_LOST}":
        raise RuntimeError("level_zero backend failed with error: 20 (UR_RESULT_ERROR_DEVICE_LOST)")
