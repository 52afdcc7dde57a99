"""Refuses the pool settings for which a platform lacks the capability."""

from collections.abc import Iterator

from ..model.findings import Finding
from .platform import ADOPTS
from .world import World

FALLS_BACK = "falls-back"  # trait: a machine that is sold out can be asked for in another way
TAGS = "tags"  # trait: a pool's machines can be given cloud tags

# A pool's setting: the trait that it needs, and what to do without it.
_NEEDED = {
    "adopt": (ADOPTS, "Only OpenShift has MachineSets. Describe existing nodes with node_selector."),
    "fallback": (FALLS_BACK, "Only pools of OpenShift's MachineSets fall back. Set fallback to false."),
    "tags": (TAGS, "Only pools of OpenShift's MachineSets take cloud tags. Set tags to {}."),
}


def faults(world: World) -> Iterator[Finding]:
    for pool in world.spec.pools:
        for key, (trait, next_step) in _NEEDED.items():
            if pool.settings.get(key) and trait not in world.platform.traits:
                message = f"Pool {pool.name} sets {key}, which the platform {world.platform.name} does not support."
                yield pool.fault(key, message, next_step)
