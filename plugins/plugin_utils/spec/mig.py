"""How a pool's `mig` is written, and what it means for each GPU of a node."""

import re
from typing import Any

from ..hardware import mig
from ..hardware.gpus import Gpu, HardwareError
from ..hardware.layouts import Layout
from ..model.objects import Obj
from ..model.pods import total
from . import values

Mig = str | dict[str, int] | list[Obj]


def counts(value: Obj, most: int = 64) -> Layout:
    """Return a count for each profile, less the zeros."""
    found = total({values.lower(name): values.integer(0, most)(count)} for name, count in value.items())
    return {name: count for name, count in found.items() if count}


def layout(value: Any, most: int = 64) -> str | Layout:
    """Parse a layout: a name, or a count for each profile. A survey gives counts as text: `3g.20gb=1, 1g.5gb=4`."""
    if isinstance(value, dict):
        return counts(value, most)
    if values.is_off(value):
        return {}
    if not isinstance(value, str):
        raise ValueError(f"Expected a layout's name or a count for each profile, got {values.shown(value)}.")
    if not re.search("[:=]", value):
        return values.lower(value)
    pairs = (re.split("[:=]", part, maxsplit=1) for part in re.split(r"[,\n]", re.sub(r"[{}'\"]", "", value)))
    return total(counts({pair[0]: pair[-1]}, most) for pair in pairs if pair[0].strip())


def _group(value: Any) -> Obj:
    if not isinstance(value, dict) or set(value) != {"devices", "layout"}:
        raise ValueError("Expected each item to have the keys devices and layout.")
    return {"devices": values.list_of(values.integer(0, 63))(value["devices"]), "layout": layout(value["layout"])}


groups = values.list_of(_group)


def parse(value: Any) -> Mig | bool:
    """Parse a pool's `mig`. Return False for any form that turns it off."""
    return (groups(value) if isinstance(value, list) else layout(value)) or False


def per_gpu(setting: Mig | None, gpu: Gpu, count: int) -> list[Layout]:
    """Return one layout for each GPU of a node. Raises HardwareError."""
    if not isinstance(setting, list):
        return [mig.resolve(setting, gpu) if setting else {}] * count
    layouts: dict[int, Layout] = {}
    for group in setting:
        for index in group["devices"]:
            if index >= count or index in layouts:
                problem = "is listed twice" if index in layouts else f"does not exist: they run from 0 to {count - 1}"
                raise HardwareError(f"GPU {index} {problem}.")
            layouts[index] = mig.resolve(group["layout"], gpu)
    return [layouts.get(index, {}) for index in range(count)]
