"""Kueue's settings on GKE, and the blueprint's priority classes."""

from collections.abc import Iterator

from ...core.component import Component
from ...core.world import World
from ...features.teams.kueue.asked import Asked, OpenQueue
from ...features.teams.kueue.manifests import Topology
from ...model.compat import override
from ...model.kinds import NAMESPACE, PRIORITY_CLASS
from ...model.labels import ours
from ...model.steps import OWN, Need, Step
from .foundation import job_namespace, unless_adopted
from .site import GKE, SYSTEM_TAINT, shape_of, site

_PRIORITIES = {"very-low": 100, "low": 250, "medium": 500, "high": 750, "very-high": 1000}
_LEVELS = [f"cloud.google.com/gce-topology-{level}" for level in ("block", "subblock", "host")]
_TOPOLOGY = Topology("gke-default", (*_LEVELS, "kubernetes.io/hostname"))


def asked(world: World) -> Asked:
    """Return the queues and topologies for GKE. Only fixed 8-GPU pools get a topology, which needs existing nodes."""
    here, pools = site(world), world.spec.pools
    fixed = (pool for pool in pools if not pool.settings.get("autoscale") and not pool.spot)
    return Asked(
        queues=tuple(OpenQueue(pool.name, pool.name, here.namespace) for pool in pools if here.queued),
        jobset=here.queued,
        tolerations=({**SYSTEM_TAINT, "operator": "Equal"},),
        topologies={pool.name: _TOPOLOGY for pool in fixed if (shape := shape_of(pool)) and shape.transport},
    )


class Priorities(Component):
    name = "gke-priorities"
    roles = ("kueue",)
    requires = frozenset({GKE})
    permissions = (Need(PRIORITY_CLASS, OWN), Need(NAMESPACE, OWN))

    @override
    def wanted(self, world: World) -> bool:
        return site(world).queued

    @override
    def steps(self, world: World) -> Iterator[Step]:
        yield from job_namespace(world)
        for name, value in _PRIORITIES.items():
            yield unless_adopted(world, PRIORITY_CLASS, PRIORITY_CLASS.new(name, "", ours(), value=value))
