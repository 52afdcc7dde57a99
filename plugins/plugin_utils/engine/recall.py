"""Lays the inventory over what the cluster's record says."""

from collections.abc import Collection
from dataclasses import replace

from ..components.world import World
from ..model.findings import Failure
from ..model.kinds import CONFIG_MAP
from ..model.text import some
from ..spec import record
from ..spec.fields import fault
from ..spec.inventory import DEFAULT_POOL, Inventory
from ..spec.model import Spec

_AS_RECORDED = ("park", "unpark", "teardown")  # these operations apply no setting of a pool
_UNNAMED = "unnamed-pool"  # in the run's memo, since the run's own writes change the record


def with_record(given: World, inventory: Inventory, broken: Collection[str]) -> World:
    """Return `given`, which knows only the inventory, with the record and without the pools in `broken`."""
    absent = given.spec.snapshot and not given.cluster.knows(CONFIG_MAP)
    recorded = record.Record.read(None if absent else given.platform.stored(given.cluster, record.NAME))
    if inventory.unnamed:
        if _UNNAMED not in given.run.memo:
            given.run.memo[_UNNAMED] = _meant_pool(given, inventory, recorded)
        inventory = inventory.naming(given.run.memo[_UNNAMED])
    return _laid_over(given, inventory, recorded, broken)


def _laid_over(given: World, inventory: Inventory, recorded: record.Record, broken: Collection[str]) -> World:
    spec = replace(Spec.of(inventory, recorded).without(broken), broken=frozenset(broken))
    world = replace(given.afresh(), spec=spec, record=recorded)
    # The record keeps a pool alive. It never brings one into being.
    gone = [pool.name for pool in spec.all_pools if not pool.declared and not world.platform.exists(world, pool)]
    return replace(world.afresh(), spec=spec.without(gone))


def _meant_pool(given: World, inventory: Inventory, recorded: record.Record) -> str:
    """Return the pool that flat variables describe when nothing names one; empty where they do not matter."""
    if DEFAULT_POOL in recorded.settings.get("pools", {}):  # release 0.1.0 always meant this one
        return DEFAULT_POOL
    names = [pool.name for pool in Spec.of(Inventory({}), recorded).pools]
    if len(names) > 1:
        names = [pool.name for pool in _laid_over(given, inventory.naming(""), recorded, ()).spec.pools] or names
    if not names:
        return DEFAULT_POOL
    if given.run.operation in _AS_RECORDED:
        return ""
    if len(names) > 1:
        message = f"The cluster has the pools {some(names)}, and nothing says which one gpuready_pool_<key> sets."
        raise Failure(fault(("pool",), message, "Set gpuready_pool to one of them, or to a new name."))
    if given.spec.all_pools[0].absent:  # else running it twice would remove `gpu`, and then the pool that is left
        message = f"gpuready_pool_state is absent, and no pool is named. The cluster has the pool {names[0]}."
        raise Failure(fault(("pool",), message, f"To remove that pool, set gpuready_pool to {names[0]}."))
    return names[0]
