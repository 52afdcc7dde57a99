"""The NVIDIA GPUs of one node, each with an identity, and the devices that its resource names stand for."""

import re
import uuid
from collections.abc import Mapping
from dataclasses import dataclass

from lab.api import Obj
from lab.hardware import INSTANCES, Gpu, hardware_of
from lab.objects import digest, labels_of

STRATEGY = "nvidia-mig-strategy"  # NVIDIA's device plugin provides this
# By PCI device ID: how many NVLinks, and the GB/s of each.
_NVLINKS = {
    **dict.fromkeys(("1db1", "1db5"), (6, "25.781")),
    **dict.fromkeys(("20b0", "20b2"), (12, "25")),
    **dict.fromkeys(("2330", "2335"), (18, "26.562")),
    **dict.fromkeys(("2901", "3182"), (18, "53.125")),
}
_HALF_WIDTH_ON_AWS = ("1eb8", "1eb4", "2237", "27b8", "26b9")  # T4, T4G, A10G, L4, L40S


@dataclass(frozen=True)
class Card:
    gpu: Gpu
    index: int
    last: bool
    uuid: str
    serial: str
    bus: int
    width: int  # the PCIe lanes of its slot
    profiles: tuple[str, ...] | None  # of its MIG devices, or None while MIG is off

    @property
    def address(self) -> str:
        return f"00000000:{self.bus:02X}:00.0"

    @property
    def nvlinks(self) -> tuple[int, str]:
        return (0, "") if "PCIE" in self.gpu.product else _NVLINKS.get(self.gpu.device, (0, ""))

    def slices(self) -> list["Device"]:
        return [
            Device(self, _uuid("MIG", self.uuid, profile, place), profile, place)
            for place, profile in enumerate(self.profiles or ())
        ]


@dataclass(frozen=True)
class Device:
    """A whole GPU, or one MIG device of it."""

    card: Card
    uuid: str
    profile: str = ""
    place: int = 0


def cards_of(node: Obj) -> list[Card]:
    hardware, uid = hardware_of(node), node["metadata"]["uid"]
    layouts, cards = hardware.layouts(), []
    for index, (gpu, own) in enumerate(layouts):
        layout = own if hardware.mig or not gpu.mig else _platform_layout(node, len(layouts))
        profiles = None if layout is None else tuple(p for p in sorted(layout, reverse=True) for _ in range(layout[p]))
        serial = f"165{int(digest([uid, index]), 16) % 10**10:010}"
        bus = 0x10 * (index + 1) + int(digest(uid), 16) % 16
        width = 8 if hardware.instance_type in INSTANCES and gpu.device in _HALF_WIDTH_ON_AWS else 16
        cards.append(
            Card(gpu, index, index == len(layouts) - 1, _uuid("GPU", uid, index), serial, bus, width, profiles)
        )
    return cards


def devices_behind(node: Obj, resource: str, host: Mapping[str, object]) -> list[Device]:
    """The devices that the node advertises under a resource name, before sharing."""
    cards = cards_of(node)
    slices = [device for card in cards for device in card.slices()]
    if profile := _profile(resource):
        return [device for device in slices if device.profile.replace("+", ".") == profile]
    if not resource.startswith("nvidia.com/gpu"):
        return []
    strategy = host.get(STRATEGY, "single")
    if strategy == "single" and slices:
        return slices
    return [Device(card, card.uuid) for card in cards if card.profiles is None or strategy == "none"]


def _profile(resource: str) -> str:
    found = re.fullmatch(r"nvidia\.com/mig-(.+?)(-NVIDIA_\w+|\.shared)?", resource)
    return found[1] if found else ""


def _platform_layout(node: Obj, gpus: int) -> dict[str, int] | None:
    """GKE and GDC cut every GPU of a node alike, and what the node advertises shows how."""
    labels, capacity = labels_of(node), node["status"]["capacity"]
    if size := labels.get("cloud.google.com/gke-gpu-partition-size"):
        shares = int(labels.get("cloud.google.com/gke-max-shared-clients-per-gpu", 1))
        return {size: int(capacity.get("nvidia.com/gpu", 0)) // shares // gpus}
    return {_profile(name): int(n) // gpus for name, n in capacity.items() if _profile(name) and "_" in name} or None


def _uuid(kind: str, *seed: object) -> str:
    return f"{kind}-{uuid.UUID(digest([kind, *seed])[:32])}"
