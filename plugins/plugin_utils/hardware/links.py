"""What a sound GPU's PCIe link and NVLinks deliver. docs/proof.md names the sources."""

import re
from dataclasses import dataclass

from .gpus import known_gpu

# The fewest PCIe lanes, by model. DCGM asks 16 of an L4, but AWS connects it with 8.
_LANES = {
    **dict.fromkeys(("T4", "T4G", "A10G", "L4", "L40S"), 8),
    **dict.fromkeys(("V100", "A10", "A30", "A40", "L40", "A100-40GB", "A100-80GB", "RTX-PRO-6000"), 16),
    **dict.fromkeys(("H100-80GB", "H100-94GB", "H20", "H200", "B200"), 16),
}
# Boards that have a lower floor than their model, by PCI device id.
_BOARD_LANES = {**dict.fromkeys(("20b3", "20b8", "20f3", "20f5", "20f6", "20fd", "26f5"), 8), "2348": 1, "2941": 1}


def least_lanes(product: str, device_id: str) -> int | None:
    """Return the fewest PCIe lanes that a sound GPU has, or None where no floor is known."""
    model = known_gpu(product)
    return _BOARD_LANES.get(device_id.lower().removeprefix("0x")[:4]) or _LANES.get(model.name if model else "")


@dataclass(frozen=True)
class Baseboard:
    """A GPU module for a board on which every NVLink is connected."""

    product: str  # a pattern for nvidia-smi's product name
    links: int
    message_size: str  # for an all-reduce of eight such GPUs
    least_bandwidth: int  # its bus bandwidth, in GB/s


_BASEBOARDS = (
    Baseboard(r"A100-SXM4.*", 12, "8G", 228),
    Baseboard(r"H100 80GB HBM3", 18, "16G", 460),
    Baseboard(r"H200", 18, "16G", 431),
    Baseboard(r"B[23]00.*", 18, "256M", 150),
)


def baseboard(product: str) -> Baseboard | None:
    return next((each for each in _BASEBOARDS if re.fullmatch(f"(NVIDIA )?{each.product}", product)), None)
