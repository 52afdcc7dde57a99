"""Preflight for node pools: what would stop them half way."""

from collections.abc import Iterator

from ...core import ceiling
from ...core.ceiling import Group, Weight, as_gpus, as_machines
from ...core.holdings import Forecast
from ...core.nodes import in_scope
from ...core.world import World
from ...model.findings import Finding, error, warning
from ...model.labels import POOL
from ...model.objects import Obj, dig, labels_of, ref
from ...model.pods import allocatable
from ...model.text import counted
from ...spec.pools import Pool
from . import entries
from .entries import NODE_POOL, count_of
from .gpus import WHOLE, machine_of

_DEFAULT_POD_RANGE = 21
_NODE_RANGE = 24
_CONTROL_PLANE = "node-role.kubernetes.io/control-plane"
_FEWEST_WORKERS = 3


def _lingering(world: World) -> list[Obj]:
    """Return the outdated entries that stand beside their successors."""
    if world.spec.replace == "delete_first":
        return []
    standings = (entries.standing(world, pool) for pool in world.spec.pools if pool.instance_type and pool.most)
    return [entry for standing in standings for entry in standing.outdated if entry is not standing.serving]


def _each(pool: Pool, machine_type: str) -> int:
    """Return the GPUs of one node. The pool's description holds only for the pool's own type."""
    other = Pool.of(pool.name, {"instance_type": machine_type})
    return machine_of(pool if machine_type == pool.instance_type else other).count


def _held(world: World, pool: Pool, entry: Obj, weight: Weight = as_gpus) -> int:
    return weight(_each(pool, entry["machineTypeName"])) * max(count_of(entry), len(entries.nodes_of(world, entry)))


def _pool_groups(world: World, pool: Pool, weight: Weight = as_gpus) -> list[Group]:
    own = entries.own_entries(world, pool)
    names = {entry["name"] for entry in own}
    leaving = [node for node in entries.own_nodes(world, pool) if labels_of(node)[NODE_POOL] not in names]
    serving = entries.standing(world, pool).serving if pool.instance_type and not pool.absent else None
    going = sum(_held(world, pool, entry, weight) for entry in own if entry is not serving)
    going += sum(weight(max(machine_of(pool).count, _whole_gpus(node))) for node in leaving)
    if serving:
        wanted = weight(_each(pool, serving["machineTypeName"])) * pool.most
        return [Group(going, 0), Group(_held(world, pool, serving, weight), wanted)]
    wanted = weight(machine_of(pool).count) * pool.most if pool.instance_type else 0
    if world.spec.replace == "delete_first":
        return [Group(going, wanted, replaced=True)]
    return [Group(going, 0), Group(0, wanted)]


def _whole_gpus(node: Obj) -> int:
    return sum(count for name, count in allocatable(node).items() if name.startswith(WHOLE))


def _groups(world: World) -> list[Group]:
    """Return the GPUs of our node pools before and after the run, with those of pools that it leaves as they are."""
    if world.spec.max_gpus is None:
        return []
    changing = {pool.name: pool for pool in world.spec.all_pools if in_scope(world, pool)}
    groups = [group for pool in changing.values() for group in _pool_groups(world, pool)]
    described = {pool.name: pool for pool in world.spec.all_pools}
    for name in {dig(entry, "labels", POOL, default="") for entry in entries.entries(world)} - {"", *changing}:
        pool = described.get(name) or Pool.of(name, {})
        held = sum(_held(world, pool, entry) for entry in entries.own_entries(world, pool))
        groups.append(Group(held, held))
    return groups


def forecasts(world: World) -> list[Forecast]:
    changing = (pool for pool in world.spec.all_pools if pool.instance_type and in_scope(world, pool))
    return [ceiling.forecast(world.live(pool), _pool_groups(world, pool, as_machines)) for pool in changing]


def problems(world: World) -> Iterator[Finding]:
    cluster, listed = entries.cluster_of(world), entries.entries(world)
    bought = [pool for pool in world.spec.pools if pool.instance_type]
    for pool in world.spec.pools:
        own = entries.own_entries(world, pool)
        if own and not pool.instance_type:
            message = f"Pool {pool.name} already has a node pool of its own."
            yield pool.fault("node_selector", message, "Remove it with state: absent first.")
        if not own and pool.instance_type and any(entry["name"] == pool.name for entry in listed):
            message = f"{ref(cluster)} has a node pool of that name, and we did not make it."
            next_step = f"Choose another name, or use it as it is with node_selector: {{{NODE_POOL}: {pool.name}}}."
            yield error("name-taken", f"gpuready_pools.{pool.name}", message, next_step)

    ours = {entry["name"] for pool in world.spec.all_pools for entry in entries.own_entries(world, pool)}
    lingering = _lingering(world)
    after = sum(count_of(entry) for entry in listed if entry["name"] not in ours) + sum(p.least for p in bought)
    peak = after + sum(count_of(entry) for entry in lingering)
    otherwise = ", or set gpuready_replace to delete_first" if lingering else ""

    bits = dig(cluster, "spec", "clusterNetwork", "podCIDRSize", default=_DEFAULT_POD_RANGE)
    room = 2 ** (_NODE_RANGE - bits)
    control = sum(_CONTROL_PLANE in labels_of(node) for node in world.nodes.values()) or 1
    if peak + control > room and peak > sum(map(count_of, listed)):
        message = (
            f"The cluster's pod range is a /{bits}, which has room for {room} nodes. This needs {peak + control}: "
            f"{peak} workers and {control} for the control plane."
        )
        yield error("pod-cidr-full", ref(cluster), message, f"Ask for fewer nodes{otherwise}. The range is fixed.")

    yield from ceiling.overlap(world, _groups(world))

    if after < _FEWEST_WORKERS and any(entries.own_entries(world, p) for p in world.spec.all_pools if p.absent):
        message = f"The cluster will be left with {counted(after, 'worker')}. Google asks for {_FEWEST_WORKERS}."
        yield warning("few-workers", ref(cluster), message, "Add a CPU-only pool.")
