"""The Cluster resource's `nodePools`: which entries are managed, and how each compares with its pool."""

import re
from dataclasses import dataclass, replace

from ...core.marks import taint_id
from ...core.world import World
from ...hardware.gpus import HardwareError
from ...model.findings import Failure, Unknown
from ...model.kinds import Kind
from ...model.labels import POOL
from ...model.objects import Obj, dig, labels_of, matches, name_of
from ...model.text import some
from ...spec.fields import fault
from ...spec.gdc import SHARED_CLUSTERS
from ...spec.pools import Pool
from .gpus import scheme_of

AIR_GAPPED = "gdc-air-gapped"  # the platform capability
MANAGEMENT = "management"
GDC_CLUSTER = Kind("cluster.gdc.goog/v1", "Cluster", "clusters", api=MANAGEMENT)
NODE_POOL = "baremetal.cluster.gke.io/node-pool"  # GDC's node label


def is_configured(world: World) -> bool:
    given = world.spec.section("gdc")
    return bool(given.get("cluster") and (given.get("management") or world.spec.snapshot))


def home_of(world: World) -> str:
    """Return the namespace of the Cluster resource."""
    return world.spec.section("gdc").get("namespace", SHARED_CLUSTERS)


def cluster_of(world: World) -> Obj:
    source, name, namespace = world.source(MANAGEMENT), world.spec.section("gdc")["cluster"], home_of(world)
    try:
        found = source.get(GDC_CLUSTER, name, namespace)
    except Unknown as gap:
        next_step = (
            "Check that gpuready_gdc.management reaches the zone's management API server, as a user who is "
            "user-cluster-admin, or standard-cluster-admin for a standard cluster."
        )
        raise Unknown(replace(gap.findings[0], next_step=next_step)) from gap
    if found:
        return found
    if not source.serves(GDC_CLUSTER, namespace):
        message = f"{source.address or 'The snapshot'} holds no Cluster resources."
        next_step = "That connection must reach the zone's management API server."
        raise Failure(fault(("gdc", "management"), message, next_step))
    there = some(map(name_of, source.find(GDC_CLUSTER, namespace)))
    message = f"There is no Cluster {name} in {namespace}, which has: {there}."
    raise Failure(fault(("gdc", "cluster"), message, "Correct the name, or gpuready_gdc.namespace."))


def entries(world: World) -> list[Obj]:
    return dig(cluster_of(world), "spec", "nodePools", default=[]) if is_configured(world) else []


def count_of(entry: Obj) -> int:
    return entry.get("nodeCount") or 0


def status_of(world: World, entry: Obj) -> Obj:
    statuses = dig(cluster_of(world), "status", "workerNodePoolStatuses", default=())
    return next((status for status in statuses if status.get("name") == entry["name"]), {})


def nodes_of(world: World, entry: Obj) -> list[Obj]:
    return [node for node in world.nodes.values() if labels_of(node).get(NODE_POOL) == entry["name"]]


def _is_ours(pool: Pool, name: str, labels: dict[str, str]) -> bool:
    """Return whether an entry belongs to a pool. The name must match too, as someone may have copied the label."""
    return labels.get(POOL) == pool.name and bool(re.fullmatch(rf"{pool.name}(-[0-9a-f]{{6}})?", name))


def own_entries(world: World, pool: Pool) -> list[Obj]:
    return [entry for entry in entries(world) if _is_ours(pool, entry["name"], entry.get("labels") or {})]


def own_nodes(world: World, pool: Pool) -> list[Obj]:
    """Return a pool's nodes, including those whose entry has been removed.

    Selected nodes are not among them, though the pool may have the name of their node pool.
    """
    labelled = ((node, labels_of(node)) for node in world.nodes.values())
    if pool.node_selector:
        labelled = (pair for pair in labelled if not matches(pair[1], pool.node_selector))
    return [node for node, labels in labelled if _is_ours(pool, labels.get(NODE_POOL, ""), labels)]


def new_entry(world: World, pool: Pool, name: str = "") -> Obj:
    try:
        scheme = scheme_of(pool)
    except HardwareError as problem:
        raise Failure(pool.fault("mig", str(problem))) from problem
    marks = world.live(pool).marks
    entry = {"name": name, "machineTypeName": pool.instance_type, "nodeCount": pool.least, "labels": marks.labels}
    entry |= {"taints": marks.taints} if marks.taints else {}
    return entry | ({"acceleratorOptions": {"gpuPartitionScheme": scheme}} if scheme else {})


def _lacking_taints(entry: Obj, other: Obj) -> list[str]:
    """Return, in words, the taints of `entry` that `other` lacks."""
    held = {(taint_id(taint), taint.get("value") or "") for taint in other.get("taints") or ()}
    lacking = (taint for taint in entry.get("taints") or () if (taint_id(taint), taint.get("value") or "") not in held)
    return [f"the taint {taint_id(taint)}" for taint in lacking]


def added_marks(entry: Obj, wanted: Obj) -> list[str]:
    """Return the labels and taints that the pool has gained since its entry was made."""
    labels = [f"the label {key}" for key in wanted["labels"] if key not in (entry.get("labels") or {})]
    return labels + _lacking_taints(wanted, entry)


def _scheme(entry: Obj) -> str:
    return dig(entry, "acceleratorOptions", "gpuPartitionScheme") or "whole GPUs"


def differences(entry: Obj, wanted: Obj) -> list[str]:
    """Return how an entry differs from the wanted one, in ways that only replacing it can change."""
    fixed = ((entry.get("machineTypeName"), wanted["machineTypeName"]), (_scheme(entry), _scheme(wanted)))
    labels = (entry.get("labels") or {}).items()
    return [
        *(f"{was} in place of {now}" for was, now in fixed if was != now),
        *(f"the label {key}={value}" for key, value in labels if wanted["labels"].get(key) != value),
        *_lacking_taints(entry, wanted),
    ]


@dataclass(frozen=True)
class Standing:
    """One pool's entries. There are several while it is being replaced."""

    wanted: Obj
    current: Obj | None  # the one that matches the pool
    outdated: list[Obj]
    serving: Obj | None  # the one that is sized and verified as the pool


def standing(world: World, pool: Pool) -> Standing:
    own, wanted = own_entries(world, pool), new_entry(world, pool)
    current = next((entry for entry in own if not differences(entry, wanted)), None)
    outdated = [entry for entry in own if entry is not current]
    kept = outdated[-1] if outdated and world.spec.replace == "never" else None
    return Standing(wanted, current, outdated, current or kept)
