"""GDC air-gapped: node pools on the management API server, and GPUs that need nothing installed."""

from collections.abc import Callable, Iterable, Iterator

from ...clients.connection import Connection
from ...core import shrinks
from ...core.platform import HELM, NODE_MARKS, NODES
from ...core.recovery.draft import Draft
from ...core.vendor import Vendor
from ...core.world import LivePool, World
from ...hardware.gdc import MACHINE_TYPES
from ...hardware.gpus import Hardware
from ...model.backend import Backend
from ...model.compat import override
from ...model.findings import Failure, Finding, error, warning
from ...model.kinds import CLUSTER, CONFIG_MAP, NAMESPACE, NODE
from ...model.objects import Obj, dig, is_deleting, labels_of, ref
from ...model.pods import gpu_requests
from ...model.secrets import Secrets
from ...model.snapshot import Snapshot
from ...model.steps import OWN, READ, Apply, Need, Step
from ...model.text import counted, nearest, some
from ...operators.helm import HelmPlatform
from ...spec.fields import fault
from ...spec.gdc import SHARED_CLUSTERS
from ...spec.model import Spec
from ...spec.pools import Pool
from ...spec.teams import all_teams
from . import entries, home, projects, recovery
from .backends import Management, SharedCluster
from .entries import AIR_GAPPED, MANAGEMENT, NODE_POOL
from .gpus import WHOLE, GdcNvidia, machine_of, offers, unconfined, unsupported

_MOST_SLICES = 7
_OPERATOR_VARIABLES = ("operator", "nfd", "driver", "mig_strategy", "cluster_policy", "min_workers")


def ignored(world: World) -> Iterator[Finding]:
    for name in (name for name in _OPERATOR_VARIABLES if world.spec.declared.get(name)):
        message = f"gpuready_{name} has no effect on GDC, which runs the GPU stack itself."
        yield warning("setting-ignored", f"gpuready_{name}", message)


def _unlisted(pool: Pool) -> Finding:
    gpus, closest = counted(machine_of(pool).count, "GPU"), nearest(pool.instance_type, MACHINE_TYPES)
    message = f"{pool.instance_type} is not a listed machine type. The type is assumed to have {gpus}."
    next_step = f"Did you mean {closest}? Describe a new type with gpu: {{model, count}}."
    return warning("machine-type-unlisted", f"pool {pool.name}", message, next_step)


def _same_cluster(world: World) -> Iterator[Finding]:
    """Check that both kubeconfigs mean one cluster: a node pool that GDC reports ready must have nodes in it."""
    cluster = entries.cluster_of(world)
    if is_deleting(cluster) or dig(cluster, "status", "clusterState") == "Deleting":
        raise Failure(error("cluster-deleting", ref(cluster), f"{ref(cluster)} is being deleted."))
    ready = (e for e in entries.entries(world) if entries.count_of(e) and entries.status_of(world, e).get("readyNodes"))
    if world.cluster.address and (unseen := [e["name"] for e in ready if not entries.nodes_of(world, e)]):
        node_pools = f"{some(unseen)} of {ref(cluster)}"
        message = f"gpuready_connection leads to {world.cluster.address}, which has no nodes of {node_pools}."
        next_step = "Use that cluster's own kubeconfig, from `gdcloud clusters get-credentials`."
        yield error("wrong-cluster", "gpuready_connection", message, next_step)


class Gdc(HelmPlatform):
    name = "gdc"
    traits = frozenset({NODES, NODE_MARKS, HELM, AIR_GAPPED})
    recover = staticmethod(recovery.recover)
    pod_extras = staticmethod(unconfined)

    @override
    def claims(self, spec: Spec) -> bool:
        return "gdc" in spec.settings or any(pool.instance_type.endswith("-gdc") for pool in spec.all_pools)

    @override
    def detects(self, cluster: Snapshot) -> bool:
        return cluster.knows(NODE) and any(NODE_POOL in labels_of(n) and offers(n) for n in cluster.find(NODE))

    @override
    def configured(self, spec: Spec) -> "Gdc":
        given = spec.section("gdc")
        is_shared = given.get("namespace", SHARED_CLUSTERS) == SHARED_CLUSTERS
        return GdcInProject(given["project"]) if is_shared and given.get("project") else self

    @override
    def export(self, draft: Draft) -> None:
        draft.add_place("gdc", "cluster", "namespace", "project")
        draft.notes["gdc_cluster",] = "Give gpuready_gdc.management beside this file: no connection is exported."

    @override
    def stored(self, cluster: Snapshot, name: str) -> Obj | None:
        return home.without_project(cluster, name)

    @override
    def connect(self, api: str, spec: Spec, secrets: Secrets, other: Callable[[str], Backend]) -> Backend:
        if api != MANAGEMENT:
            return super().connect(api, spec, secrets, other)
        if not (options := spec.section("gdc").get("management")):
            raise Failure(_unconfigured())
        return Management(Connection(options, secrets, "gpuready_gdc.management"))

    @override
    def check(self, world: World) -> Iterator[Finding]:
        yield from ignored(world)
        if world.spec.section("gdc").get("project") and entries.home_of(world) != SHARED_CLUSTERS:
            message = f"A standard cluster keeps the record and the proof pods in the namespace {self.home}."
            yield warning("setting-ignored", "gpuready_gdc.project", message, "Remove it.")
        for pool in world.spec.pools:
            yield from unsupported(pool)
            if pool.instance_type and pool.instance_type not in MACHINE_TYPES:
                yield _unlisted(pool)
        if entries.is_configured(world):
            yield from _same_cluster(world)
        elif any(pool.instance_type or entries.own_nodes(world, pool) for pool in world.spec.all_pools):
            yield _unconfigured()

    @override
    def vendor(self, name: str) -> Vendor:
        return GdcNvidia() if name == "nvidia" else Vendor(name)

    @override
    def hardware(self, world: World, pool: Pool) -> Hardware | None:
        return machine_of(pool)

    @override
    def nodes(self, world: World, pool: Pool) -> list[Obj]:
        if not pool.instance_type:
            return super().nodes(world, pool)
        if pool.absent or not entries.is_configured(world):
            return entries.own_nodes(world, pool)
        serving = entries.standing(world, pool).serving
        return entries.nodes_of(world, serving) if serving else []

    @override
    def size(self, world: World, pool: Pool) -> int:
        if shrinks.kept_for(live := world.live(pool)):
            return len(live.nodes)
        return pool.least if pool.instance_type else super().size(world, pool)

    @override
    def exists(self, world: World, pool: Pool) -> bool:
        return super().exists(world, pool) or bool(entries.own_entries(world, pool))

    @override
    def is_stale(self, world: World, pool: Pool, node: Obj) -> bool:
        outdated = entries.standing(world, pool).outdated if pool.instance_type else ()
        return labels_of(node).get(NODE_POOL) in (entry["name"] for entry in outdated)

    @override
    def workload_template(self, live: LivePool, template: Obj) -> Obj:
        asked = gpu_requests(template["spec"])
        if (slices := sum(count for name, count in asked.items() if not name.startswith(WHOLE))) > _MOST_SLICES:
            raise ValueError(f"A pod asks for {slices} MIG slices, and GDC allows {_MOST_SLICES}.")
        return super().workload_template(live, template)


class GdcInProject(Gdc):
    """A shared cluster whose record and proof pods lie in a project, so that the run makes no namespace."""

    def __init__(self, project: str) -> None:
        self.home = project

    @override
    def connect(self, api: str, spec: Spec, secrets: Secrets, other: Callable[[str], Backend]) -> Backend:
        if api == CLUSTER:
            return SharedCluster(Connection(spec.connection, secrets), self.home)
        return super().connect(api, spec, secrets, other)

    @override
    def check(self, world: World) -> Iterator[Finding]:
        yield from super().check(world)
        yield from projects.home_faults(world)

    @override
    def stored(self, cluster: Snapshot, name: str) -> Obj | None:
        return home.with_project(cluster, name, self.home)

    @override
    def record_needs(self, world: World) -> Iterable[Need]:
        yield from (Need(CONFIG_MAP, OWN, self.home), Need(NAMESPACE, READ))
        if self._is_unbound(world):
            yield projects.BINDING_NEED

    @override
    def record_steps(self, world: World, record: Obj) -> Iterable[Step]:
        if self._is_unbound(world):
            yield from projects.binding_steps(world, self.home)
        yield from home.moving(world)
        yield Apply(CONFIG_MAP, record)

    @override
    def team_namespaces(self, world: World) -> list[str]:
        return [team.name for team in all_teams(world.spec)]

    def _is_unbound(self, world: World) -> bool:
        return projects.has_projects(world) and not world.cluster.get(NAMESPACE, self.home)


def _unconfigured() -> Finding:
    message = "Node pools live on the management API server, so gpuready_gdc needs cluster and management."
    return fault(("gdc",), message, "For example: {cluster: ml-1, management: {kubeconfig: management.yaml}}.")
