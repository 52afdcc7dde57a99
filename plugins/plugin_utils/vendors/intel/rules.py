"""The NodeFeatureRule that tells which Intel GPUs each node has."""

from collections.abc import Iterable, Iterator

from ...core import adoption
from ...core.component import Component
from ...core.platform import OLM, OPERATORS
from ...core.sweep import left_in_place
from ...core.world import World
from ...model.compat import override
from ...model.intel import FEATURE_RULE, OPENSHIFT_FEATURE_RULE, PLUGIN, RULES_NAME
from ...model.kinds import NFD, Kind
from ...model.labels import OURS, is_ours, ours
from ...model.objects import Obj, dig, namespace_of
from ...model.steps import OWN, READ, Apply, Need, Step
from ...operators import dependants
from ...operators.nfd import olm as nfd
from . import manifests
from .pools import is_wanted

_LABEL_PREFIXES = ("intel.feature.node.kubernetes.io/", "gpu.intel.com/", "gpuready.feature.node.kubernetes.io/")


def _place(world: World) -> tuple[Kind, str]:
    """Return the rule's kind and namespace. Red Hat's NFD has its own namespaced kind; upstream's is cluster-scoped."""
    if OLM not in world.platform.traits or not nfd.NfdInstance().wanted(world):
        return FEATURE_RULE, ""
    instance = next(iter(world.cluster.find(NFD)), None)
    return OPENSHIFT_FEATURE_RULE, namespace_of(instance) if instance else nfd.OPERATOR.namespace(world)


def _label_users(world: World) -> list[Obj]:
    """Return other people's plugins that select nodes by a label which the rule may set."""
    return [
        plugin
        for plugin in dependants.find(world, dependants.INTEL)
        if plugin["kind"] == PLUGIN.name
        and any(key.startswith(_LABEL_PREFIXES) for key in dig(plugin, "spec", "nodeSelector", default=()))
    ]


class FeatureRules(Component):
    name = "intel-rules"
    roles = ("intel_gpu",)
    requires = frozenset({OPERATORS})

    @override
    def wanted(self, world: World) -> bool:
        return is_wanted(world) and world.manages("intel")

    @override
    def needs(self, world: World) -> Iterable[Need]:
        if OLM in world.platform.traits:
            return Need(OPENSHIFT_FEATURE_RULE, OWN), Need(FEATURE_RULE, OWN), Need(NFD, READ)
        return (Need(FEATURE_RULE, OWN),)

    @override
    def steps(self, world: World) -> Iterator[Step]:
        kind, namespace = _place(world)
        taken: set[str] = set()
        for other in (each for each in world.cluster.find(kind, namespace) if not is_ours(each)):
            names = {rule.get("name", "") for rule in dig(other, "spec", "rules", default=())}
            if any(name.startswith("intel.gpu") for name in names):
                taken |= names
                yield adoption.used_unchanged(other)
        rules = [rule for rule in manifests.intel_rules() if rule["name"] not in taken] + manifests.own_rules()
        yield Apply(kind, kind.new(RULES_NAME, namespace, ours(), spec={"rules": rules}))

    @override
    def removal(self, world: World) -> Iterator[Step]:
        kinds = (OPENSHIFT_FEATURE_RULE,) if OLM in world.platform.traits else ()
        own = [rule for kind in (*kinds, FEATURE_RULE) for rule in world.cluster.find(kind, labels=OURS)]
        if own and (why := dependants.reason_to_keep(world, _label_users)):
            yield from (left_in_place(rule, why) for rule in own)
