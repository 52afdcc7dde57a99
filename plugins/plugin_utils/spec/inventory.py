"""From a host's `gpuready_*` variables, nested or flat, to their normal form."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from ..model.earlier import tree
from ..model.findings import Finding
from ..model.objects import Obj
from ..model.size import Allowance, TooLarge
from .fields import Field, Path, Section, fault, flat, unknown_name
from .pools import POOL
from .schema import schema

PREFIX = "gpuready_"
RESULT = "gpuready_result"  # ours: AAP hands it to the next node of a workflow
DEFAULT_POOL = "gpu"


@dataclass(frozen=True)
class Inventory:
    settings: Obj
    faults: tuple[Finding, ...] = ()
    unnamed: bool = False  # its one pool comes from flat variables alone, and is DEFAULT_POOL for want of a name
    only_flat: bool = False  # flat variables give its one pool, named or not

    def naming(self, pool: str) -> "Inventory":
        """Return the inventory with its unnamed pool under this name; with an empty name, without that pool."""
        pools = {pool: self.settings["pools"][DEFAULT_POOL]} if pool else {}
        return replace(self, settings={**self.settings, "pools": pools}, unnamed=False)


@functools.cache
def _names() -> dict[str, tuple[Section, Path, Field]]:
    """Return each variable's name, without the prefix, and the setting that it stands for."""
    flat_pool = {"_".join(("pool", *path)): (POOL, path, field) for path, field in flat(POOL)}
    return {"_".join(path): (schema(), path, field) for path, field in flat(schema())} | flat_pool


def oversize(name: str, value: Any) -> Finding | None:
    """Return the fault of a variable that is past a limit of size."""
    try:
        Allowance().count(value)
    except TooLarge as problem:
        next_step = "Look for YAML aliases that repeat each other. Give a large manifest as a file, with src."
        return fault((name.removeprefix(PREFIX),), f"The value {problem}.", next_step)
    return None


def parse(variables: Mapping[str, Any]) -> Inventory:
    faults: list[Finding] = []
    settings: Obj = {}
    flat_pool: Obj = {}
    given = {name.removeprefix(PREFIX): value for name, value in variables.items() if name != RESULT}
    for name in sorted(given, key=len):  # a flat form is longer than the mapping that it overrides
        if name not in _names():
            faults.append(fault((name,), "There is no such variable.", unknown_name(name, _names(), PREFIX)))
        elif too_large := oversize(name, given[name]):
            faults.append(too_large)
        else:
            root, path, field = _names()[name]
            value = field.parse(given[name], (name,), faults)
            if value is not None and root is POOL:
                flat_pool = _over(POOL, flat_pool, tree({path: value}))
            elif value is not None:
                settings = root.overlay(settings, tree({path: value}))
    pools = settings.get("pools", {})
    if flat_pool and isinstance(settings.get("pool"), list):
        message = f"gpuready_pool_<key> sets one pool, and gpuready_pool names {', '.join(settings['pool'])}."
        faults.append(fault(("pool",), message, "Name one pool, or give the settings in gpuready_pools."))
    elif flat_pool and "pool" not in settings and len(pools) > 1:
        message = "There are several pools, so gpuready_pool_<key> needs to know which."
        faults.append(fault(("pool",), message, f"Set it to one of {', '.join(pools)}, or to a new name."))
    elif flat_pool:
        name = settings.get("pool") or next(iter(pools), DEFAULT_POOL)
        settings["pools"] = {**pools, name: _over(POOL, pools.get(name, {}), flat_pool)}
    only_flat = bool(flat_pool) and not pools
    return Inventory(settings, tuple(faults), only_flat and "pool" not in settings, only_flat)


def _over(section: Section, under: Obj, over: Obj) -> Obj:
    """Overlay two parts of one inventory. Keys such as `state`, which lapse between runs, are kept here."""
    return {key: under[key] for key in section.fresh if key in under} | section.overlay(under, over)
