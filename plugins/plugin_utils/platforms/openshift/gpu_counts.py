"""How many GPUs a Machine holds, or a MachineSet buys with each one."""

from ...core.world import LivePool, World
from ...health.machines import was_launched
from ...model.objects import Obj, condition, dig
from .machineset import provider_of
from .sets import node_of, sets


def bought_type(live: LivePool) -> str:
    """Return the instance type that the pool buys, which its provider_spec can override."""
    cloud = sets(live.world).cloud
    return str(cloud.provider_overrides(live.pool).get(cloud.type_key) or live.pool.instance_type)


def known_count(world: World, instance_type: str) -> int | None:
    """Return the GPUs of a type, from our table, a pool of that type, an earlier run or the cloud."""
    table = sets(world).cloud.instance_types
    if instance_type in table:
        return table[instance_type].count
    described = (world.live(pool).machine for pool in world.spec.all_pools if pool.instance_type == instance_type)
    hardware = next(filter(None, described), None) or sets(world).looked_up(instance_type, sets(world).own)
    return hardware.count if hardware else None


def gpus_of(world: World, obj: Obj) -> int:
    """Return the GPUs of a Machine, or of each that a set buys. A type that nothing describes counts as the largest."""
    cloud = sets(world).cloud
    count = known_count(world, provider_of(obj).get(cloud.type_key, ""))
    if count is not None:
        return count
    seen = dig(world.nodes.get(node_of(obj)), "metadata", "labels", "nvidia.com/gpu.count", default="")
    return int(seen) if seen.isdigit() else max(hardware.count for hardware in cloud.instance_types.values())


def holds_instance(machine: Obj) -> bool:
    """Return whether a Machine has an instance now. One that is Failed or being deleted may still have it."""
    return was_launched(machine) and not condition(machine, "InstanceExists", "False")
