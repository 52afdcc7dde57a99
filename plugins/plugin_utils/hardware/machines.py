"""The hardware of one node of a pool."""

from dataclasses import dataclass

from .gpus import Gpu


@dataclass(frozen=True)
class Hardware:
    gpu: Gpu | None  # None on a machine type without GPUs
    count: int
    vcpus: int = 0  # 0: not known
    arch: str = "amd64"
    fractional: bool = False  # part of a GPU, as a vGPU
