"""`gpuready_max_gpus`: refuses a plan whose pools could hold more GPUs than that."""

from collections.abc import Iterator

from ..model.findings import Finding, error
from ..model.text import some
from .world import World


def faults(world: World) -> Iterator[Finding]:
    if world.spec.max_gpus is None:
        return
    pools = (live for live in map(world.live, world.spec.pools) if live.hardware)
    most = {
        live.pool.name: live.hardware.count * live.pool.most
        if live.pool.instance_type
        else sum((live.vendor.hardware(live, node) or live.hardware).count for node in live.nodes)
        for live in pools
        if live.hardware
    }
    if sum(most.values()) > world.spec.max_gpus:
        shares = some(f"{name} {count}" for name, count in most.items())
        message = f"The pools can hold {sum(most.values())} GPUs ({shares}), and the ceiling is {world.spec.max_gpus}."
        yield error("too-many-gpus", "gpuready_max_gpus", message, "Make a pool smaller, or raise the ceiling.")
