"""Keeps the record. It is written before anything else, so that no object of ours is ever unaccounted for."""

from collections.abc import Iterable, Iterator

from ..health.creation import stuck_namespace
from ..model.compat import override
from ..model.findings import Finding, info
from ..model.kinds import NAMESPACE
from ..model.objects import Obj, is_deleting
from ..model.steps import Need, Step
from ..spec.record import Record
from ..spec.schema import schema
from . import unfinished
from .component import Component
from .platform import NODES
from .world import World


class Recorder(Component):
    name = "record"

    def __init__(self, variables: Iterable[str]) -> None:
        self._variables = {"unmanaged", "take_ownership", *variables}

    @override
    def needs(self, world: World) -> Iterable[Need]:
        return world.platform.record_needs(world)

    @override
    def check(self, world: World) -> Iterator[Finding]:
        yield from _blocked_home(world)
        spec = world.spec
        for pool in spec.pools:
            if not pool.declared:
                message = f"Pool {pool.name} is not in the inventory, and is left unchanged."
                yield info("pool-kept", f"pool {pool.name}", message, "To remove it, give it state: absent.")
        for name in sorted(self._variables - {"pools"}):
            if kept := _left_out(world.record.settings.get(name), spec.declared.get(name), spec.settings.get(name)):
                yield _kept(f"gpuready_{name}", kept)
        if "pools" in self._variables:
            for pool in spec.pools:
                declared = spec.declared.get("pools", {}).get(pool.name)
                if declared is not None and (kept := _left_out(pool.settings, declared, pool.settings)):
                    yield _kept(f"gpuready_pools.{pool.name}", kept)

    @override
    def steps(self, world: World) -> Iterable[Step]:
        config_map = unfinished.noted(world, self.next_record(world).config_map(world.platform.home))
        return world.platform.record_steps(world, config_map)

    def next_record(self, world: World) -> Record:
        now = {name: value for name, value in world.spec.settings.items() if name in self._variables}
        if "pools" in now:  # an absent pool stays on record until the last of it has gone
            left = (pool for pool in world.spec.all_pools if not pool.absent or world.platform.exists(world, pool))
            now["pools"] = {pool.name: pool.settings for pool in left}
        settings = {**world.record.settings, **schema().to_record(now)}
        return Record(settings, frozenset(pool.name for pool in world.spec.pools if pool.parked))


def _blocked_home(world: World) -> Iterator[Finding]:
    """Refuse a run that could neither record nor prove what it buys. Giving machines back needs neither."""
    if NODES in world.platform.traits and not (world.run.mode.only_shrinks or world.run.mode.only_reads):
        home = world.cluster.get(NAMESPACE, world.platform.home)
        if home and is_deleting(home) and (stuck := stuck_namespace(home)):
            yield stuck


def _left_out(recorded: object, declared: object, merged: Obj | None) -> list[str]:
    if isinstance(recorded, dict) and isinstance(merged, dict):
        return [key for key in recorded if merged.get(key) and key not in (declared or {})]  # type: ignore[operator]
    return ["its value"] if recorded and declared is None else []


def _kept(variable: str, keys: list[str]) -> Finding:
    return info("setting-kept", variable, f"Not in the inventory, and kept from an earlier run: {', '.join(keys)}.")
