"""Lays the inventory over what the cluster's record says."""

from collections.abc import Collection
from dataclasses import replace

from ..components.world import World
from ..model.kinds import CONFIG_MAP
from ..spec import record
from ..spec.inventory import Inventory
from ..spec.model import Spec


def with_record(given: World, inventory: Inventory, broken: Collection[str]) -> World:
    """Return `given`, which knows only the inventory, with the record and without the pools in `broken`."""
    absent = given.spec.snapshot and not given.cluster.knows(CONFIG_MAP)
    recorded = record.Record.read(None if absent else given.platform.stored(given.cluster, record.NAME))
    spec = replace(Spec.of(inventory, recorded).without(broken), broken=frozenset(broken))
    world = replace(given.afresh(), spec=spec, record=recorded)
    # The record keeps a pool alive. It never brings one into being.
    gone = [pool.name for pool in spec.all_pools if not pool.declared and not world.platform.exists(world, pool)]
    return replace(world.afresh(), spec=spec.without(gone))
