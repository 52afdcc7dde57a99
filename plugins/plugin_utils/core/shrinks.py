"""A shrink or a park that timed out must not stop the playbooks that could undo it."""

from ..model.findings import Finding, warning
from ..model.objects import Obj, name_of
from ..spec.pools import Pool
from . import consent
from .world import LivePool, World


def is_left_for_later(world: World, pool: Pool) -> bool:
    """Return whether this run keeps the pool's busy machines, because another playbook asked for their removal."""
    if world.run.mode.unparks:
        return True
    return pool.parked and not world.run.mode.only_shrinks and world.spec.disruption != "drain"


def kept_for(live: LivePool) -> list[Obj]:
    """Return the GPU pods for whose sake this run leaves a pool too large, where the cloud picks the nodes that go."""
    if live.pool.instance_type and is_left_for_later(live.world, live.pool) and len(live.nodes) > live.pool.most:
        return consent.pods_on(live.world, map(name_of, live.nodes))
    return []


def unfinished(pool: Pool, pods: list[Obj]) -> Finding:
    """Return the warning for machines that are kept for the sake of these pods."""
    asked = "is parked" if pool.parked else "was made smaller"
    message = f"Pool {pool.name} {asked}, and keeps machines for {consent.named(pods)}. They are still billed."
    if pool.parked:
        next_step = "Run park.yml to finish, or unpark.yml to keep them."
    else:
        next_step = "Run site.yml: with the smaller size to finish, or with a larger one to keep them."
    return warning("shrink-unfinished", f"pool {pool.name}", message, next_step)
