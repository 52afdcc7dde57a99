"""Teardown leaves gpuready's ClusterPolicy while other people's objects, such as an NVIDIADriver, need it."""

from collections.abc import Iterator

from ...core.component import Component
from ...core.platform import HELM, OPERATORS
from ...core.sweep import left_in_place
from ...core.world import World
from ...model.compat import override
from ...model.kinds import CLUSTER_POLICY
from ...model.labels import is_ours
from ...model.objects import Obj
from ...model.steps import Step
from ...operators import dependants
from .helm import CHART


def _users(world: World) -> list[Obj]:
    found = dependants.find(world, dependants.GPU_OPERATOR, going=(CHART,) if HELM in world.platform.traits else ())
    return [each for each in found if each["kind"] != CLUSTER_POLICY.name]


class KeptPolicy(Component):
    name = "kept-policy"
    roles = ("cluster_policy",)
    requires = frozenset({OPERATORS})
    permissions = tuple(dependants.needs(dependants.GPU_OPERATOR))

    @override
    def wanted(self, world: World) -> bool:
        return False

    @override
    def removal(self, world: World) -> Iterator[Step]:
        policies = world.cluster.find(CLUSTER_POLICY)
        from_chart = bool(policies) and HELM in world.platform.traits and CHART.release(world) is not None
        own = [policy for policy in policies if from_chart or is_ours(policy)]
        if own and (why := dependants.reason_to_keep(world, _users)):
            yield from (left_in_place(policy, why) for policy in own)
