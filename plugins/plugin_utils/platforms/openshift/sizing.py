"""How many machines each zone of a pool should have, and which ones go when that is fewer."""

from collections.abc import Sequence

from ...components.world import World
from ...health.machines import has_instance, lacks_capacity
from ...manifests.machineset import provider_of, replicas_of
from ...model.objects import Obj, annotations_of, dig, name_of
from ...spec.pools import Pool
from .sets import node_of, sets

DELETE_FIRST = "machine.openshift.io/delete-machine"
_OLD_DELETE_FIRST = "machine.openshift.io/cluster-api-delete-machine"  # a set still honours it
OUR_MARK = "gpuready"


def spread(count: int, zones: Sequence[str]) -> dict[str, int]:
    return {zone: count // len(zones) + (index < count % len(zones)) for index, zone in enumerate(zones)}


def _is_busy(world: World, machine: Obj) -> bool:
    return bool(world.gpu_pods.get(node_of(machine)))


def leaving(world: World, machine_set: Obj | None, replicas: int, victim: Obj | None = None) -> list[Obj]:
    """The Machines that go if a set shrinks to `replicas`: those without a node, then idle ones, old before new.

    The set itself takes first any that somebody else has marked, so those are counted first here.
    """
    machines = sets(world).in_set(machine_set)
    if len(machines) <= replicas:
        return []
    instance_type = provider_of(machine_set or {}).get("instanceType")

    def rank(machine: Obj) -> tuple[object, ...]:
        mark = annotations_of(machine).get(DELETE_FIRST, "")
        marked_by_others = mark not in ("", OUR_MARK) or annotations_of(machine).get(_OLD_DELETE_FIRST)
        doomed = marked_by_others or bool(dig(machine, "status", "errorMessage"))
        current = provider_of(machine).get("instanceType") == instance_type
        later = not doomed, machine is not victim, _is_busy(world, machine), not mark
        return *later, has_instance(machine), bool(node_of(machine)), current, name_of(machine)

    return sorted(machines, key=rank)[: len(machines) - replicas]


def _present_counts(world: World, pool: Pool, zones: Sequence[str]) -> dict[str, int]:
    """Return each zone's size, with Machines that never launched moved to where the inventory now gives them a chance.

    Those of a zone that the pool has left are dropped. Sold-out ones go to a zone that has just been added.
    """
    own = sets(world).of(pool)
    counts = dict.fromkeys(zones, 0) | {zone: replicas_of(each) for zone, each in own.items()}
    added = [zone for zone in zones if zone not in own]
    for zone, machine_set in own.items():
        machines = sets(world).in_set(machine_set)
        if zone not in zones:
            counts[zone] = min(counts[zone], sum(bool(has_instance(each) or node_of(each)) for each in machines))
        elif added:
            sold_out = min(counts[zone], sum(map(lacks_capacity, machines)))
            counts[zone] -= sold_out
            for target, share in spread(sold_out, added).items():
                counts[target] += share
    return counts


def replicas_by_zone(world: World, pool: Pool, zones: Sequence[str]) -> dict[str, int]:
    """Starts from what is there, so that editing the zones never moves an instance. Zones that are left keep theirs."""
    own, counts = sets(world).of(pool), _present_counts(world, pool, zones)
    if pool.autoscaled:
        least, most = spread(pool.least, zones), spread(pool.most, zones)
        return counts | {zone: min(max(counts[zone], least[zone]), most[zone]) for zone in zones}
    while sum(counts.values()) < pool.least:
        counts[min(zones, key=lambda zone: counts[zone])] += 1

    def cost(zone: str) -> tuple[int, bool, bool, bool, int]:
        going = leaving(world, own.get(zone), counts[zone] - 1)
        return (
            sum(_is_busy(world, m) for m in going[-1:]),
            bool(going and node_of(going[-1])),
            not (going and lacks_capacity(going[-1])),
            zone in zones,
            -counts[zone],
        )

    while sum(counts.values()) > pool.least > 0:
        counts[min((zone for zone in reversed(counts) if counts[zone]), key=cost)] -= 1
    return counts if pool.least else dict.fromkeys(counts, 0)
