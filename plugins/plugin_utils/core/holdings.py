"""The machines that a pool has and may come to have, in a form that can be priced."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ..model.labels import POOL
from ..model.objects import Obj, dig, labels_of, ref
from ..model.prices import ON_DEMAND, RESERVED, SPOT, Offer, Places
from ..spec.pools import Pool

if TYPE_CHECKING:
    from .world import LivePool, World


@dataclass(frozen=True)
class Holding:
    """A pool as it stands."""

    own: Offer  # what the pool's description buys, in any zone. Its `price` is for that
    billing: list[Offer]  # the machines that cost money now, also those that are going
    staying: dict[str, Offer]  # those that it keeps or is launching, by reference
    most: Places  # what it can come to hold with no further write
    unbilled: dict[str, str] = field(default_factory=dict)  # why a machine has no instance, by reference


@dataclass(frozen=True)
class Forecast:
    """A pool on its way through a plan."""

    pool: str
    most: Places  # what it can come to hold once the run is over
    meanwhile: Places  # what it can hold until its first deletions are over, while other pools may buy
    purchases: Sequence[Places] = ()  # what it can hold just after each time that it buys


def each_in_place(offers: Iterable[Offer]) -> Places:
    return Counter(frozenset({offer}) for offer in offers)


def recorded(world: "World", name: str) -> Pool | None:
    """Return a pool as the last run left it."""
    settings = dig(world.record.settings, "pools", name)
    return Pool.of(name, settings, parked=name in world.record.parked) if settings else None


def _own(live: "LivePool") -> Offer:
    pool = live.pool
    if not pool.instance_type:
        return Offer(pool.name)
    gpus = live.machine.count if live.machine else None
    market = SPOT if pool.spot else RESERVED if pool.reservation else ON_DEMAND
    return Offer(pool.name, pool.instance_type, "", market, gpus)


def _of_node(live: "LivePool", node: Obj) -> Offer:
    own, labels = _own(live), labels_of(node)
    if not own.instance_type:
        hardware = live.vendor.hardware(live, node) or live.hardware
        return replace(own, gpus=hardware.count if hardware else None)
    earlier = recorded(live.world, own.pool)
    if earlier and earlier.instance_type and live.is_stale(node):
        own = _own(replace(live, pool=earlier))
    return replace(own, zone=labels.get("topology.kubernetes.io/zone", ""))


def by_nodes(live: "LivePool") -> Holding:
    """Return what a pool holds, where its nodes are all that is known of its machines."""
    world, pool = live.world, live.pool
    if pool.instance_type:
        foreign = world.platform.foreign_nodes(world)
        nodes = [n for name, n in world.nodes.items() if labels_of(n).get(POOL) == pool.name and name not in foreign]
    else:
        nodes = [] if pool.absent else live.nodes
    offers = {ref(node): _of_node(live, node) for node in nodes}
    most, earlier = each_in_place(offers.values()), recorded(world, pool.name)
    if earlier and earlier.instance_type and earlier.most > len(nodes):
        most[frozenset({_own(replace(live, pool=earlier))})] += earlier.most - len(nodes)
    return Holding(_own(live), list(offers.values()), offers, most)
