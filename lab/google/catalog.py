"""What the project is offered. Shapes are Google's; which zone has what, and the GKE versions, are made up."""

from dataclasses import dataclass

ZONES = {
    "us-central1": ("us-central1-a", "us-central1-b", "us-central1-c", "us-central1-f"),
    "us-east4": ("us-east4-a", "us-east4-b", "us-east4-c"),
    "europe-west4": ("europe-west4-a", "europe-west4-b", "europe-west4-c"),
}
# Newest first, as GKE lists them. STABLE's 1.34 and 1.35 are too old for GPUDirect-TCPX.
CHANNELS = {
    "RAPID": ["1.36.1-gke.1120000", "1.35.11-gke.1008000", "1.35.10-gke.1021000"],
    "REGULAR": ["1.35.10-gke.1021000", "1.35.9-gke.1300000", "1.34.8-gke.1126000", "1.33.11-gke.1074000"],
    "STABLE": ["1.35.1-gke.1396000", "1.34.4-gke.1193000", "1.33.11-gke.1074000"],
}
_A100_80GB = {"1g.10gb": 7, "2g.20gb": 3, "3g.40gb": 2, "7g.80gb": 1}
# Accelerator type: the slices that each partition size makes of one GPU.
ACCELERATORS: dict[str, dict[str, int]] = {
    "nvidia-tesla-t4": {},
    "nvidia-l4": {},
    "nvidia-tesla-a100": {"1g.5gb": 7, "2g.10gb": 3, "3g.20gb": 2, "7g.40gb": 1},
    "nvidia-a100-80gb": _A100_80GB,
    "nvidia-h100-80gb": _A100_80GB | {"1g.20gb": 4},
    "nvidia-h100-mega-80gb": _A100_80GB | {"1g.20gb": 4},
    "nvidia-h200-141gb": {"1g.18gb": 7, "1g.35gb": 4, "2g.35gb": 3, "3g.71gb": 2, "4g.71gb": 1, "7g.141gb": 1},
    "nvidia-b200": {"1g.23gb": 7, "1g.45gb": 4, "2g.45gb": 3, "3g.90gb": 2, "4g.90gb": 1, "7g.180gb": 1},
}


@dataclass(frozen=True)
class Shape:
    cpus: int
    memory_gb: float
    accelerator: str = ""
    gpus: int = 0
    local_ssds: int = 0  # that come with the machine


SHAPES = {
    "e2-medium": Shape(2, 4),
    **{f"{family}-standard-{n}": Shape(n, 4 * n) for family in ("e2", "n2") for n in (2, 4, 8, 16, 32)},
    **{f"n1-standard-{n}": Shape(n, 3.75 * n) for n in (2, 4, 8, 16, 32)},
    **{f"g2-standard-{n}": Shape(n, 4 * n, "nvidia-l4", 1) for n in (4, 8, 12, 16, 32)},
    **{f"g2-standard-{n}": Shape(n, 4 * n, "nvidia-l4", n // 12) for n in (24, 48, 96)},
    **{f"a2-highgpu-{n}g": Shape(12 * n, 85 * n, "nvidia-tesla-a100", n) for n in (1, 2, 4, 8)},
    **{f"a2-ultragpu-{n}g": Shape(12 * n, 170 * n, "nvidia-a100-80gb", n, n) for n in (1, 2, 4, 8)},
    **{f"a3-highgpu-{n}g": Shape(26 * n, 234 * n, "nvidia-h100-80gb", n, 2 * n) for n in (1, 2, 4, 8)},
    "a3-megagpu-8g": Shape(208, 1872, "nvidia-h100-mega-80gb", 8, 16),
    "a3-ultragpu-8g": Shape(224, 2952, "nvidia-h200-141gb", 8, 32),
    "a4-highgpu-8g": Shape(224, 3968, "nvidia-b200", 8, 32),
}
# Never sold on demand. The first kind is Spot or flex-start alone; the second may also come from a reservation.
_SPOT_ONLY = ("a3-highgpu-1g", "a3-highgpu-2g", "a3-highgpu-4g")
_RESERVED_OR_SPOT = ("a3-ultragpu-8g", "a4-highgpu-8g")


def sold(machine_type: str, spot_or_flex: bool, reserved: bool) -> bool:
    return spot_or_flex or (machine_type not in _SPOT_ONLY and (reserved or machine_type not in _RESERVED_OR_SPOT))


def offered(machine_type: str, zone: str) -> bool:
    known = machine_type in SHAPES and zone in ZONES.get(zone[:-2], ())
    return known and not (zone.endswith("-f") and machine_type.startswith(("a3", "a4", "g2")))
