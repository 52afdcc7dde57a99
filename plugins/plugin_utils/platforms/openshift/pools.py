"""Where a pool's machines belong, and which of them no longer match it."""

from functools import cache, partial

from ...core.nodes import in_scope
from ...core.world import LivePool, World
from ...model.objects import Obj, name_of
from ...spec.pools import Pool
from . import machineset
from .choices import Choice, search
from .machineset import provider_of
from .platform import infrastructure
from .sets import sets


def machine_pools(world: World) -> list[Pool]:
    """Return the pools that create machines, and those that still have machines to delete."""
    scoped = (pool for pool in world.spec.all_pools if in_scope(world, pool))
    return [pool for pool in scoped if not is_retired(pool) or sets(world).of(pool) or sets(world).machines(pool)]


def is_retired(pool: Pool) -> bool:
    return pool.absent or not pool.instance_type


def zones_of(live: LivePool) -> list[str]:
    """Return the pool's own zones, without those of its fallback."""
    return sets(live.world).zones(live.pool, live.machine.arch) if live.machine and not is_retired(live.pool) else []


def set_name(live: LivePool, zone: str) -> str:
    if own := sets(live.world).of(live.pool).get(zone):
        return name_of(own)
    return machineset.set_name(infrastructure(live.world)["infrastructureName"], live.pool, zone)


def _provider(live: LivePool, zone: str, choice: Choice | None) -> Obj | None:
    found = sets(live.world)
    base = found.base(live.pool, zone, live.machine.arch) if live.machine else None
    return found.provider_for(search(live).buying(choice), base) if base else None


def wanted_providers(live: LivePool) -> dict[str, Obj]:
    """Return the providerSpec of a machine that the pool would buy today, for each zone that has a set to clone."""
    found = search(live)
    return {zone: provider for zone in found.zones if (provider := _provider(live, zone, found.next))}


def outdated(live: LivePool) -> dict[str, list[str]]:
    """Return how each Machine differs from one that its pool may have, even before its set is updated."""
    if live.machine is None or is_retired(live.pool):
        return {}
    found, choices = sets(live.world), search(live)
    wanted = cache(partial(_provider, live))

    def differences(machine: Obj) -> list[str]:
        if found.zone_of(machine) not in choices.zones:
            return ["zone"]
        have = provider_of(machine)
        return found.cloud.differences(have, wanted(found.zone_of(machine), choices.choice_of(machine)) or have)

    return {name_of(machine): aspects for machine in found.machines(live.pool) if (aspects := differences(machine))}
