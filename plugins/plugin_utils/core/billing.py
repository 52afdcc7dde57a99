"""A failed run says which machines cost money meanwhile."""

from collections.abc import Iterator

from ..model.findings import Finding, warning
from ..model.text import counted, some
from .nodes import in_scope
from .world import World


def still_billing(world: World) -> Iterator[Finding]:
    for pool in world.spec.all_pools:
        if in_scope(world, pool) and (machines := world.platform.billing(world, pool)):
            message = f"Still billing: {counted(len(machines), 'machine')} ({some(machines, 50)})."
            next_step = "Fix the cause and rerun, or stop the cost with the park playbook."
            if world.run.mode.only_shrinks:
                next_step = f"Fix the cause and run {world.run.operation} again."
            yield warning("still-billing", f"pool {pool.name}", message, next_step)
