"""Upstream's Kueue and JobSet, from their Helm charts."""

from collections.abc import Iterator

from ....core.nodes import lasting_taints
from ....core.world import World
from ....model.compat import override
from ....model.findings import Finding, warning
from ....model.kinds import CRD, NODE, Kind
from ....model.objects import Obj, dig, labels_of, name_of
from ....model.pods import tolerates, tolerating
from ....model.steps import READ, Need
from ....operators import dependants
from ....operators.helm import Chart, HelmChart
from .asked import asked, is_wanted
from .manifests import Api

JOBSETS = Kind("jobset.x-k8s.io/v1alpha2", "JobSet", "jobsets")
_CONTROL_PLANE = "node-role.kubernetes.io/control-plane"


def _tolerations(world: World, have: list[Obj]) -> list[Obj]:
    """Return the controller's tolerations. If every node is tainted, it tolerates those of the most ordinary nodes.

    A controller that cannot be scheduled blocks, through its webhooks, every new pod in the cluster.
    """
    have = [*have, *(each for each in world.once(asked).tolerations if each not in have)]
    pooled = {name_of(node): live.marks.taints for live in map(world.live, world.spec.pools) for node in live.nodes}
    taints = {
        name: [*lasting_taints(node), *(t for t in pooled.get(name, ()) if t["effect"] != "PreferNoSchedule")]
        for name, node in world.nodes.items()
    }
    if not taints or any(all(tolerates(have, taint) for taint in each) for each in taints.values()):
        return have
    rank = {name: (_CONTROL_PLANE in labels_of(node), name in pooled) for name, node in world.nodes.items()}
    best = min(rank.values())
    return tolerating((taint for name in taints if rank[name] == best for taint in taints[name]), have)


def _chart(name: str, version: str) -> Chart:
    labels = {"app.kubernetes.io/name": name}
    return Chart(name, name, f"oci://registry.k8s.io/{name}/charts", version, f"{name}-system", labels)


class _Controller(HelmChart):
    roles = ("kueue",)
    values_key: str

    @override
    def values(self, world: World) -> Obj:
        have = dig(self.release(world), "spec", "values", self.values_key, "tolerations", default=[])
        return {self.values_key: {"tolerations": _tolerations(world, have)}}


class KueueChart(_Controller):
    name = "kueue-chart"
    records = ("kueue",)
    values_key = "controllerManager"
    chart = _chart("kueue", "0.17.1")
    apis = dependants.KUEUE  # the chart's CRDs are templates, so uninstalling it would delete other people's objects
    permissions = (Need(NODE, READ), Need(CRD, READ), Need(Api().cluster_queues, READ))
    wanted = staticmethod(is_wanted)

    @override
    def check(self, world: World) -> Iterator[Finding]:
        yield from super().check(world)
        if world.spec.section("kueue").get("config"):
            message = "gpuready_kueue.config is for Red Hat's operator, and Kueue comes from Helm here."
            yield warning("setting-ignored", "gpuready_kueue.config", message, "Use gpuready_kueue.values.")


class JobSetChart(_Controller):
    name = "jobset-chart"
    records = ("jobset",)
    values_key = "controller"
    chart = _chart("jobset", "0.10.1")
    apis = dependants.JOBSET
    permissions = (Need(NODE, READ), Need(JOBSETS, READ))

    @override
    def wanted(self, world: World) -> bool:
        return world.once(asked).jobset or "jobset" in world.spec.settings
