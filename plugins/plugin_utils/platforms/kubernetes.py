"""Plain Kubernetes: nodes that exist already, and operators from Helm charts."""

from collections.abc import Iterator

from ..core.platform import HELM, NODE_MARKS, NODES, OPERATORS
from ..core.world import World
from ..model.compat import override
from ..model.findings import Finding, error
from ..model.kinds import INFRASTRUCTURE
from ..model.snapshot import Snapshot
from ..operators.helm import HelmPlatform


class Kubernetes(HelmPlatform):
    name = "kubernetes"
    traits = frozenset({NODES, NODE_MARKS, OPERATORS, HELM})

    @override
    def detects(self, cluster: Snapshot) -> bool:
        return True

    @override
    def check(self, world: World) -> Iterator[Finding]:
        if not world.cluster.knows(INFRASTRUCTURE):
            if world.spec.platform == "auto" and not world.spec.snapshot:
                message = "This user may not read Infrastructures, so the cluster could be OpenShift."
                yield error("wrong-platform", "gpuready_platform", message, "Name the platform.")
        elif world.cluster.find(INFRASTRUCTURE):
            message = "This is an OpenShift cluster, where operators come from OLM."
            yield error("wrong-platform", "gpuready_platform", message, "Check the connection, or set it to auto.")
        for pool in (pool for pool in world.spec.pools if pool.instance_type):
            next_step = "Add the GPU machines yourself, then describe them with node_selector in its place."
            yield pool.fault("instance_type", "On plain Kubernetes a pool cannot buy machines.", next_step)
