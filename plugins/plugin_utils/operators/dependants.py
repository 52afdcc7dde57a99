"""Finds other people's objects that need an operator. While there are any, teardown leaves that operator.

The kinds come from the cluster's CRDs, so a kind that a later release of an operator adds counts too.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..core.world import World
from ..model.findings import Failure, Unknown
from ..model.intel import RULES_NAME
from ..model.kinds import CRD, Kind
from ..model.labels import is_ours
from ..model.objects import Obj, annotations_of, condition, dig, name_of, namespace_of, ref
from ..model.steps import READ, Need
from ..model.text import some

if TYPE_CHECKING:
    from .helm import HelmChart

CERTIFICATE = Kind("cert-manager.io/v1", "Certificate", "certificates")
_DEEPEST_OWNER = 6


@dataclass(frozen=True)
class Apis:
    """The APIs that one operator serves."""

    variable: str  # the word in `gpuready_unmanaged` under which teardown leaves gpuready's own objects of them
    groups: Mapping[str, str]  # each with the resources that the shipped roles may list
    shared: bool = False  # other operators define kinds in these groups too, so only the resources named count
    needed_by: tuple["Apis", ...] = ()  # those of the operators that do not work without this one


GPU_OPERATOR = Apis(
    "cluster_policy",
    {"nvidia.com": "clusterpolicies gpuclusters nvidiadrivers", "resource.nvidia.com": "computedomains"},
    shared=True,
)
INTEL = Apis(
    "intel",
    {
        "deviceplugin.intel.com": "dlbdeviceplugins dsadeviceplugins fpgadeviceplugins gpudeviceplugins "
        "iaadeviceplugins npudeviceplugins qatdeviceplugins sgxdeviceplugins",
        "fpga.intel.com": "acceleratorfunctions fpgaregions",
    },
)
NFD = Apis(
    "nfd",
    {
        "nfd.openshift.io": "nodefeaturediscoveries nodefeaturegroups nodefeaturerules",
        "nfd.k8s-sigs.io": "nodefeaturegroups nodefeaturerules",
    },
    needed_by=(GPU_OPERATOR, INTEL),
)
KUEUE = Apis(
    "kueue",
    {
        "kueue.openshift.io": "kueues",
        "kueue.x-k8s.io": "admissionchecks clusterqueues cohorts localqueues multikueueclusters multikueueconfigs "
        "provisioningrequestconfigs resourceflavors topologies workloadpriorityclasses workloads",
    },
)
JOBSET = Apis("jobset", {"jobset.x-k8s.io": "jobsets"})
CERT_MANAGER = Apis(
    "",
    {
        "cert-manager.io": "certificaterequests certificates clusterissuers issuers",
        "acme.cert-manager.io": "challenges orders",
    },
)
_REPORTS = ("NodeFeature",)  # kinds that hold only what an operator's own pods say of their nodes

# By kind, the objects that an operator writes for itself, and that nobody misses once it has gone.
_DISPENSABLE: dict[str, Callable[[Obj], bool]] = {
    "NodeFeatureRule": lambda obj: name_of(obj) == RULES_NAME and not is_ours(obj),  # Red Hat's NFD copies each rule
    "Workload": lambda obj: condition(obj, "Finished") is not None,
}


def needs(apis: Apis) -> Iterator[Need]:
    """Yield the RBAC rules that `find` uses. Without them, teardown leaves the operator."""
    yield Need(CRD, READ, optional=True)
    for each in (apis, *apis.needed_by):
        for group, plurals in each.groups.items():
            yield from (Need(Kind(f"{group}/", plural, plural), READ, optional=True) for plural in plurals.split())


def find(world: World, apis: Apis, going: Sequence["HelmChart"] = ()) -> list[Obj]:
    """Return the objects that need an operator and will outlast teardown. Raises Unknown if some cannot be read.

    What gpuready's releases of the charts in `going` have made does not count.
    """
    releases = _releases(world, going)
    return [
        obj
        for each in (apis, *apis.needed_by)
        for kind in _kinds(world, each)
        for obj in world.cluster.find(kind)
        if not (kind.name in _DISPENSABLE and _DISPENSABLE[kind.name](obj))
        and (not world.manages(each.variable) if is_ours(obj) else _is_foreign(world, obj, releases))
    ]


def reason_to_keep(world: World, dependants: Callable[[World], list[Obj]]) -> str:
    """Return why teardown must leave an operator, given the function that finds its dependants. Empty if it may go."""
    try:
        found = dependants(world)
    except Failure as failure:
        gap = failure.findings[0]
        if not isinstance(failure, Unknown) and gap.id != "api-error":
            raise
        cause = f"this user may not list {gap.object}" if gap.id == "forbidden" else f"{gap.object} cannot be read"
        return f"{cause}, so other people's objects may need it. Run teardown again once that is fixed"
    return f"it is needed by {some(map(ref, found))}" if found else ""


def _kinds(world: World, apis: Apis) -> Iterator[Kind]:
    """Yield each kind in its storage version, which can be read while a conversion webhook is down."""
    for spec in (crd["spec"] for crd in world.cluster.find(CRD) if crd["spec"]["group"] in apis.groups):
        name, plural = spec["names"]["kind"], spec["names"]["plural"]
        if name in _REPORTS or (apis.shared and plural not in apis.groups[spec["group"]].split()):
            continue
        served = [version for version in spec["versions"] if version.get("served")]
        if version := max(served, key=lambda each: bool(each.get("storage")), default=None):
            yield Kind(f"{spec['group']}/{version['name']}", name, plural, spec["scope"] == "Namespaced")


@dataclass
class _OwnReleases:
    by_chart: dict[str, str] = field(default_factory=dict)


def _releases(world: World, charts: Sequence["HelmChart"]) -> list[str]:
    """Return gpuready's releases of these charts, as namespace/name.

    The run remembers them, because a release's objects can still be listed for a moment after it is uninstalled.
    """
    seen = world.run.memo.of(_OwnReleases).by_chart
    for each in charts:
        if release := each.release(world):
            seen[each.chart.name] = f"{namespace_of(release)}/{name_of(release)}"
    return [seen[each.chart.name] for each in charts if each.chart.name in seen]


def _is_foreign(world: World, obj: Obj, releases: Sequence[str], depth: int = 0) -> bool:
    """Return whether somebody else made an object. One that has owners is judged by them."""
    notes = annotations_of(obj)
    release = f"{notes.get('meta.helm.sh/release-namespace')}/{notes.get('meta.helm.sh/release-name')}"
    if is_ours(obj) or release in releases:
        return False
    owners = dig(obj, "metadata", "ownerReferences", default=())
    for reference in owners:
        kind = world.cluster.kind_for(reference["apiVersion"], reference["kind"])
        if kind is None or depth > _DEEPEST_OWNER:
            return True
        owner = world.cluster.get(kind, reference["name"], namespace_of(obj) if kind.namespaced else "")
        if owner and _is_foreign(world, owner, releases, depth + 1):
            return True
    return not owners
