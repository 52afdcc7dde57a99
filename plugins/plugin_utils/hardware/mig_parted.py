"""Reading NVIDIA's mig-parted configuration, whose entries choose GPUs by index and by PCI device id."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from .gpus import Gpu, HardwareError
from .layouts import Layout

_NVIDIA = 0x10DE
_BOARD = 8  # the GPUs of an HGX board
# From the device filters of the GPU Operator's default configuration, and the PCI ID database.
_DEVICES = {
    "A30": (0x20B7,),
    "A100-40GB": (0x20B0, 0x20B1, 0x20F1, 0x20F6, 0x20BD),
    "A100-80GB": (0x20B2, 0x20B5, 0x20F3, 0x20F5),
    "H100-80GB": (0x2330, 0x2331, 0x2322, 0x2324),
    "H100-94GB": (0x2321, 0x233A, 0x2339),
    "H100-96GB": (0x233D, 0x2338),
    "H20": (0x2329, 0x20B6),
    "H20-3e": (0x232C,),
    "H200": (0x2335, 0x233B),
    "GH200-96GB": (0x2342,),
    "GH200-144GB": (0x2348,),
    "B200": (0x2901,),
    "B300": (0x3182,),
    "GB200": (0x2941,),
    "GB200-189GB": (0x2941,),
    "GB300": (0x31C2,),
    "RTX-PRO-6000": (0x2BB5, 0x2BB1, 0x2BB4),
}
# The driver's name for a card, in upper case with no separators, where it tells the cards of one model apart.
_CARDS = {
    "A100SXM440GB": 0x20B0,
    "A100PCIE40GB": 0x20F1,
    "A100SXM480GB": 0x20B2,
    "A10080GBPCIE": 0x20B5,
    "A80040GBACTIVE": 0x20F6,
    "A800SXM440GB": 0x20BD,
    "A800SXM480GB": 0x20F3,
    "A80080GBPCIE": 0x20F5,
    "H10080GBHBM3": 0x2330,
    "H100PCIE": 0x2331,
    "H100NVL": 0x2321,
    "H800PCIE": 0x2322,
    "H800NVL": 0x233A,
    "H200NVL": 0x233B,
    "RTXPRO6000BLACKWELLSERVER": 0x2BB5,
    "RTXPRO6000BLACKWELLWORKSTATION": 0x2BB1,
    "RTXPRO6000BLACKWELLMAXQ": 0x2BB4,
}


@dataclass(frozen=True)
class Entry:
    filters: tuple[int, ...]  # each a device id and then a vendor id, in 32 bits; none for every model
    devices: tuple[int, ...] | None  # None for all
    counts: Layout | None  # empty with MIG off; None with MIG on and no slices


def for_model(entries: Sequence[Entry], gpu: Gpu, product: str = "") -> list[Entry]:
    """Return the entries that mig-parted would apply to a model; none if every entry is for other models.

    `product` is the model as the user wrote it, which may name one card.
    """
    key = re.sub(r"[^A-Z0-9]", "", product.upper())
    cards = [device for name, device in _CARDS.items() if name in key]
    ids = [device << 16 | _NVIDIA for device in cards or _DEVICES.get(gpu.name, ())]
    named = [each for each in ids if any(each in entry.filters for entry in entries)]
    first, *others = (
        [entry for entry in entries if not entry.filters or each in entry.filters] for each in named or [0]
    )
    if any([(e.devices, e.counts) for e in other] != [(e.devices, e.counts) for e in first] for other in others):
        listed = ", ".join(f"0x{each:08X}" for each in named)
        message = f"The entries differ between cards of the {gpu.name} ({listed})."
        raise HardwareError(f"{message} Pass those for your card, or name it as the label nvidia.com/gpu.product does.")
    return first


def last_listed(entries: Sequence[Entry]) -> int:
    return max((index for entry in entries for index in entry.devices or ()), default=0)


def lists_whole_boards(entries: Sequence[Entry]) -> bool:
    """Return whether the entries name every GPU of a full node, so that `all` is taken to reach no other."""
    listed = {index for entry in entries for index in entry.devices or ()}
    return len(listed) == last_listed(entries) + 1 and len(listed) % _BOARD == 0


def per_gpu(entries: Sequence[Entry], count: int | None) -> list[Layout | None]:
    """Return each GPU's counts. A later entry wins. With no `count`, the node ends at the last GPU that is listed."""
    last = last_listed(entries)
    if count is not None and last >= count:
        raise HardwareError(f"GPU {last} does not exist: they run from 0 to {count - 1}.")
    layouts: list[Layout | None] = [{} for _ in range(count or last + 1)]
    for entry in entries:
        for index in range(len(layouts)) if entry.devices is None else entry.devices:
            layouts[index] = entry.counts
    others = next((entry.counts for entry in reversed(entries) if entry.devices is None), {})
    if count is None and others != {} and others not in layouts and not lists_whole_boards(entries):
        message = f"The entry with devices: all is left to the GPUs after GPU {last}."
        raise HardwareError(f"{message} Set count to the number of GPUs in the node.")
    return layouts
