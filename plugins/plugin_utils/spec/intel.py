"""Settings for Intel GPUs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from ..hardware.intel import VENDOR, Form, family_of
from ..model.objects import Obj
from . import operators, values
from .fields import Leaf, Section

_CHOICES = ("all", "discrete", "integrated")
_ID = r"(?:(?:0x)?(?P<vendor>[0-9a-f]{4}):)?(?:0x(?P<prefixed>[0-9a-f]{3,4})|(?P<bare>[0-9a-f]{4}))"
_POSITION = r"(/dev/dri/)?(card|renderd|gpu)\d+|\d{1,3}|(pci[-:])?([0-9a-f]{4}:)?[0-9a-f]{2}:[0-9a-f]{2}\.\d"
_LOOK_UP = "`lspci -nn` shows it, as in [8086:56b2]."
_HIGHEST_CARD = 255


def pci_id(value: Any) -> str:
    """Return a PCI device id as four lower-case hex digits."""
    if isinstance(value, int | float) and not isinstance(value, bool) and value > _HIGHEST_CARD:
        raise ValueError(f"YAML read this PCI id as the number {value}. Put it in quotes.")
    typed = values.lower(value).strip("[]")
    if re.fullmatch(_POSITION, typed):
        reason = "card numbers, render nodes and PCI addresses can change between boots"
        raise ValueError(f"{values.shown(value)} does not identify a GPU: {reason}. Give its PCI id; {_LOOK_UP}")
    if not (found := re.fullmatch(_ID, typed)):
        raise ValueError(f"Expected a PCI id such as 8086:56b2, 0x56b2 or 56b2, got {values.shown(value)}.")
    if found["vendor"] not in (None, VENDOR):
        raise ValueError(f"{values.shown(value)} is not an Intel device: Intel's vendor id is {VENDOR}.")
    if (device := (found["prefixed"] or found["bare"]).zfill(4)) == VENDOR:
        raise ValueError(f"{VENDOR} is Intel's vendor id. Give the device id that follows it; {_LOOK_UP}")
    return device


def _ids(value: Any) -> list[str]:
    return sorted(values.list_of(pci_id)(value.replace(" ", ",") if isinstance(value, str) else value))


def _devices(value: Any) -> str | list[str]:
    lone = value[0] if isinstance(value, list) and len(value) == 1 else value
    if isinstance(lone, str) and lone.strip().isalpha() and not re.fullmatch(_ID, lone.strip().lower()):
        return values.one_of(*_CHOICES)(lone)
    if not (ids := _ids(value)):
        raise ValueError("An empty list would offer no GPU. Give PCI ids, or all, discrete or integrated.")
    return ids


def _monitoring(value: Any) -> bool | str:
    if str(value).strip().lower() == "split":
        return "split"
    try:
        return values.boolean(value)
    except ValueError:
        raise ValueError(f"Expected true, false or split, got {values.shown(value)}.") from None


POOL_SECTION = Section(
    {
        "devices": Leaf(
            _devices, "The GPUs that pods can get: all (default), discrete, integrated, or a list of PCI ids."
        ),
        "deny": Leaf(_ids, "In place of `devices`: the PCI ids to hide from pods. `[]` clears them."),
        "shared": Leaf(values.integer(1, 1000), "How many containers share each GPU, with no isolation. Default: 1."),
        "policy": Leaf(
            values.one_of("none", "packed", "balanced"), "Which shared GPU the next container gets. Default: none."
        ),
        "by_path": Leaf(
            values.one_of("single", "none", "all"), "What a container gets of /dev/dri/by-path. Default: single."
        ),
        "monitoring": Leaf(_monitoring, "Offer a resource that holds all of a node's GPUs; `split`: one per driver."),
        "kernel_driver": Leaf(
            values.one_of("i915", "xe"),
            "The kernel driver that the resource is named after, when there is no node to read it from. Default: i915.",
        ),
    },
    "Which Intel GPUs the pool offers, and how.",
    rivals=(("devices", "deny"),),
)
VARIABLES = [("intel", operators.operator("Intel's device plugins operator."))]


@dataclass(frozen=True)
class Intel:
    form: Form | Literal["all"] = "all"
    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()
    shared: int = 1
    policy: str = "none"
    by_path: str = "single"
    monitoring: bool | str = False
    kernel_driver: str = ""

    @classmethod
    def of(cls, pool_settings: Obj) -> "Intel":
        given = dict(pool_settings.get("intel") or {})
        devices = given.pop("devices", "all")
        choice: Obj = {"form": devices} if isinstance(devices, str) else {"allow": tuple(devices)}
        return cls(**{**given, **choice, "deny": tuple(given.get("deny", ()))})

    def offers(self, device: str) -> bool:
        if self.form != "all":
            return (family := family_of(device)) is not None and family.form == self.form
        return device in self.allow if self.allow else device not in self.deny

    def contradictions(self) -> Iterator[tuple[str, str, str]]:
        """Yield a key, a message and a next step for each rule of the operator's webhook that these settings break."""
        if self.deny and (self.allow or self.form != "all"):
            yield "deny", "The plugin takes a list to allow or a list to deny, never both.", "Keep devices or deny."
        if self.policy != "none" and self.shared == 1:
            message = f"{self.policy} chooses among shared GPUs, and this pool does not share them."
            yield "policy", message, "Set shared to 2 or more, or policy to none."
