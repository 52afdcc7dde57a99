"""A very small stand-in for PyTorch. A tensor is float32, and has the same value in every element."""

import ctypes
import math
import re

from . import xpu

__version__ = "2.8.0+xpu"


class Tensor:
    def __init__(self, shape: tuple[int, ...], value: float, device: str) -> None:
        self.shape, self.device = shape, device
        self._value = ctypes.c_float(value).value

    def __matmul__(self, other: "Tensor") -> "Tensor":
        if self.device != other.device:
            found = f"found at least two devices, {self.device} and {other.device}!"
            raise RuntimeError(f"Expected all tensors to be on the same device, but {found}")
        if len(self.shape) != 2 or len(other.shape) != 2:
            raise NotImplementedError("the lab's torch multiplies only matrices")
        (rows, inner), (other_rows, columns) = self.shape, other.shape
        if inner != other_rows:
            raise RuntimeError(f"mat1 and mat2 shapes cannot be multiplied ({rows}x{inner} and {other_rows}x{columns})")
        xpu._compute_on(self.device)
        return Tensor((rows, columns), self._value * other._value * inner, self.device)

    def sum(self) -> "Tensor":
        xpu._compute_on(self.device)
        return Tensor((), self._value * math.prod(self.shape), self.device)

    def item(self) -> float:
        if (count := math.prod(self.shape)) != 1:
            raise RuntimeError(f"a Tensor with {count} elements cannot be converted to Scalar")
        return self._value


def ones(*size: int | tuple[int, ...] | list[int], device: str | None = None) -> Tensor:
    shape = tuple(length for part in size for length in ([part] if isinstance(part, int) else part))
    if device in (None, "cpu"):
        return Tensor(shape, 1, "cpu")
    if str(device).startswith("cuda"):
        raise AssertionError("Torch not compiled with CUDA enabled")
    if not re.fullmatch(r"xpu(:\d+)?", str(device)):
        raise RuntimeError(f"Invalid device string: '{device}'")
    return Tensor(shape, 1, f"xpu:{xpu._index(device)}")
