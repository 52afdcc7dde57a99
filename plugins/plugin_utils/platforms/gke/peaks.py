"""What each GKE node pool holds before and after a run, for `gpuready_max_gpus` and `gpuready_max_cost`."""

from collections.abc import Iterator

from ...core import ceiling
from ...core.ceiling import Group, Weight, as_gpus, as_machines
from ...core.holdings import Forecast
from ...core.nodes import in_scope
from ...core.world import LivePool, World
from ...model.findings import Finding
from ...model.google import NODE_POOL, is_going, machines
from ...model.labels import POOL
from ...model.objects import Obj, dig, labels_of
from . import node_pool
from .site import site


def _each(current: Obj) -> int:
    return sum(int(gpus["acceleratorCount"]) for gpus in dig(current, "spec", "config", "accelerators", default=()))


def _held(current: Obj, weight: Weight = as_gpus) -> int:
    """Return the GPUs that a node pool holds, or that its autoscaler may give it."""
    scaling, most = dig(current, "spec", "autoscaling", default={}), 0
    if scaling.get("enabled"):
        most = scaling.get("totalMaxNodeCount") or scaling.get("maxNodeCount", 0) * len(current["spec"]["locations"])
    return weight(_each(current)) * max(machines(current, "target"), most)


def _groups(live: LivePool, weight: Weight = as_gpus) -> list[Group]:
    world, pool, own = live.world, live.pool, site(live.world).node_pools(live.pool)
    staying = [] if pool.absent or not live.machine else [each for each in own if not is_going(each)]
    serving = next((each for each in staying if not node_pool.differences(live, each)), None)
    if serving is None and staying and world.spec.replace == "never":
        serving = staying[0]
    going = sum(_held(each, weight) for each in own if each is not serving)
    if serving:
        zones = len(serving["spec"]["locations"])
        size = max(pool.most, node_pool.per_zone(pool, zones) * zones)
        return [Group(going, 0), Group(_held(serving, weight), weight(_each(serving)) * size)]
    wanted = weight(live.machine.count) * pool.most if live.machine else 0
    return [Group(going, 0), Group(0, wanted)] if world.spec.replace == "surge" else [Group(going, wanted, True)]


def faults(world: World) -> Iterator[Finding]:
    if world.spec.max_gpus is None:
        return
    changing = {pool.name: pool for pool in world.spec.all_pools if in_scope(world, pool)}
    node_pools = site(world).google.find(NODE_POOL)
    untouched = [_held(each) for each in node_pools if labels_of(each).get(POOL) not in (None, *changing)]
    groups = [group for pool in changing.values() for group in _groups(world.live(pool))]
    yield from ceiling.overlap(world, [*groups, *(Group(held, held) for held in untouched)])


def forecasts(world: World) -> list[Forecast]:
    changing = (world.live(pool) for pool in world.spec.all_pools if pool.instance_type and in_scope(world, pool))
    return [ceiling.forecast(live, _groups(live, as_machines)) for live in changing]
