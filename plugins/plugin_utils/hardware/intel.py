"""Intel GPUs by PCI device id, from Linux's pciids.h. Which platforms are discrete is from its xe driver."""

from dataclasses import dataclass
from typing import Literal

VENDOR = "8086"
Form = Literal["discrete", "integrated"]


@dataclass(frozen=True)
class Family:
    name: str
    form: Form
    ranges: str  # of ids, inclusive
    driver: str = "i915"  # the kernel's default for it

    @property
    def ids(self) -> list[str]:
        bounds = (each.split("-") for each in self.ranges.split())
        return [f"{number:04x}" for pair in bounds for number in range(int(pair[0], 16), int(pair[-1], 16) + 1)]


ARC_A = Family("Arc-A", "discrete", "5690-5697 56a0-56a6 56b0-56b3 56ba-56bf")
FLEX = Family("Flex", "discrete", "56c0-56c2")
MAX = Family("Max", "discrete", "0b69 0b6e 0bd0 0bd4-0bdb 0be0 0be1 0be5")
FAMILIES = (
    Family("DG1", "discrete", "4905-4909"),
    ARC_A,
    FLEX,
    MAX,
    Family("Arc-B", "discrete", "e202 e209 e20b-e20d e210-e212 e216 e220-e223", "xe"),
    Family("Tiger-Lake", "integrated", "9a40 9a49 9a59 9a60 9a68 9a70 9a78 9ac0 9ac9 9ad9 9af8"),
    Family("Rocket-Lake", "integrated", "4c80 4c8a-4c8c 4c90 4c9a"),
    Family(
        "Alder-Lake",
        "integrated",
        "4626 4628 462a 4680 4682 4688 468a 468b 4690 4692 4693 46a0-46a3 46a6 46a8 46aa 46b0-46b3 46c0-46c3 46d0-46d4",
    ),
    Family("Raptor-Lake", "integrated", "a720 a721 a780-a783 a788-a78b a7a0 a7a1 a7a8-a7ad"),
    Family("Meteor-Lake", "integrated", "7d40 7d45 7d55 7d60 7dd5"),
    Family("Arrow-Lake", "integrated", "7d41 7d51 7d67 7dd1 b640"),
    Family("Lunar-Lake", "integrated", "6420 64a0 64b0", "xe"),
    Family("Panther-Lake", "integrated", "b080-b087 b08f b090 b0a0 b0b0", "xe"),
)
# From Skylake to Jasper Lake there were only integrated GPUs, and these are known by their leading digits.
_OLDER = Family("HD-Graphics", "integrated", "")
_OLDER_STARTS = ("19", "5a8", "0a84", "1a84", "1a85", "318", "59", "87c", "3e", "9b", "8a", "45", "4e")
_BY_ID = {device: family for family in FAMILIES for device in family.ids}


def family_of(device: str) -> Family | None:
    """Return the family of a PCI id (four lower-case hex digits), or None if it is not listed."""
    return _BY_ID.get(device) or (_OLDER if device.startswith(_OLDER_STARTS) else None)


def ids_of(form: Form) -> list[str]:
    return sorted(device for device, family in _BY_ID.items() if family.form == form)


def described(device: str) -> str:
    family = family_of(device)
    return f"{VENDOR}:{device} ({f'{family.form} {family.name}' if family else 'unknown'})"
