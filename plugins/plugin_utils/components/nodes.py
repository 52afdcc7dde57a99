"""Brings the labels and taints of existing nodes in line with their pools."""

from collections.abc import Iterable, Iterator

from ..manifests.marks import NodeMarks, node_patch, taint_id
from ..model.findings import Finding, error
from ..model.kinds import NODE
from ..model.labels import ACCELERATOR, GPU, MIG_CONFIG, OWNED, PLUGIN_CONFIG, POOL, PROOF
from ..model.objects import Obj, annotations_of, dig, labels_of, matches, merged, name_of
from ..model.steps import Need, Patch, Step
from ..spec.pools import Pool
from . import consent
from .base import Component
from .platform import NODE_MARKS
from .world import LivePool, World

# Changing these on a live node stops its GPUs, so they are left to a component that goes node by node.
LAYOUT_LABELS = (MIG_CONFIG, PLUGIN_CONFIG)
_PASSING_TAINTS = ("node.kubernetes.io/", "node.cloudprovider.", "ToBeDeletedBy", "nvidia.com/gpu-driver")


def in_scope(world: World, pool: Pool) -> bool:
    """`gpuready_pool` holds park and unpark to that pool."""
    return world.run.operation not in ("park", "unpark") or world.spec.pool in ("", pool.name)


def lasting_taints(node: Obj) -> list[Obj]:
    taints = dig(node, "spec", "taints", default=())
    return [t for t in taints if t["effect"] != "PreferNoSchedule" and not t["key"].startswith(_PASSING_TAINTS)]


def taints_of(pools: Iterable[LivePool]) -> list[Obj]:
    """All that operands must tolerate: the pools' taints, and those that selected nodes came with.

    A taint put on a proven node later is maintenance. Tolerating it would restart the operands everywhere.
    """
    taints: list[Obj] = []
    for live in pools:
        new = [node for node in live.nodes if PROOF not in annotations_of(node)] if live.pool.node_selector else []
        taints += [*live.marks.taints, *(taint for node in new for taint in lasting_taints(node))]
    return [taint for taint in taints if taint["effect"] != "PreferNoSchedule"]


def evicting(node: Obj, marks: NodeMarks) -> bool:
    """Whether the marks bring a NoExecute taint that the node lacks."""
    have = {(taint_id(taint), taint.get("value")) for taint in dig(node, "spec", "taints", default=())}
    return any(t["effect"] == "NoExecute" and (taint_id(t), t.get("value")) not in have for t in marks.taints)


def pool_marks(live: LivePool) -> NodeMarks:
    """Return the labels and taints of a pool's new nodes.

    The cluster autoscaler takes a node with the accelerator label to be unready until it offers nvidia.com/gpu. So a
    new autoscaled pool that offers none goes without the label, unless the inventory names its accelerator. A pool
    that has the label keeps it until the inventory says `accelerator: false`, because users' pods may select it.
    """
    pool, world = live.pool, live.world
    if not pool.autoscaled or pool.accelerator or GPU in live.resources():
        return live.marks
    labelled = any(ACCELERATOR in labels for labels in world.platform.current_labels(world, pool))
    return live.marks if labelled and pool.settings.get("accelerator") is not False else live.marks.without(ACCELERATOR)


def marks_for(live: LivePool, stale: dict[str, str] | None = None) -> NodeMarks:
    """`stale` is the labels of a node of an earlier machine type, which keeps the name of the GPU that it has."""
    marks = pool_marks(live).without(*LAYOUT_LABELS)
    if not (name := (stale or {}).get(ACCELERATOR)):
        return marks
    taints = [
        {**t, "value": name} if (t["key"], t.get("value")) == (GPU, live.accelerator) else t for t in marks.taints
    ]
    return NodeMarks({**marks.labels, ACCELERATOR: name}, taints)


def taint_clearance(live: LivePool) -> list[Step]:
    hit = [name_of(node) for node in live.nodes if evicting(node, live.marks)]
    return consent.clearance(live.world, hit, f"pool {live.pool.name}", "A new NoExecute taint")


class Nodes(Component):
    name = "nodes"
    roles = ("machineset", "gdc_node_pool", "cluster_policy", "intel_gpu")
    order = 50
    requires = frozenset({NODE_MARKS})
    records = ("pools",)

    def needs(self, world: World) -> Iterable[Need]:
        return consent.NEEDS

    def check(self, world: World) -> Iterator[Finding]:
        claimed: dict[str, str] = {}
        for pool in (pool for pool in world.spec.pools if pool.node_selector and world.run.operation != "park"):
            if not any(matches(labels_of(node), pool.node_selector) for node in world.nodes.values()):
                yield pool.fault(
                    "node_selector", "No node has these labels.", "Label the nodes, or correct the selector."
                )
            for name in map(name_of, world.live(pool).nodes):
                if (first := claimed.setdefault(name, pool.name)) != pool.name:
                    message = f"Pools {first} and {pool.name} select the same nodes."
                    yield error("pools-overlap", f"pool {pool.name}", message, "Narrow a node_selector.", nodes=(name,))

    def steps(self, world: World) -> Iterator[Step]:
        if world.run.operation in ("park", "teardown"):
            return
        members: set[str] = set()
        for live in map(world.live, world.spec.pools):
            members.update(map(name_of, live.nodes))
            if not in_scope(world, live.pool):
                continue
            if held := taint_clearance(live):
                yield from held
                continue
            for node in live.nodes:
                if live.pool.instance_type or live.vendor.shows_gpu(world, node):
                    yield from _marked(node, marks_for(live, labels_of(node) if live.is_stale(node) else None))
        for pool in (pool for pool in world.spec.all_pools if pool.node_selector):
            for name, node in world.nodes.items():
                left = pool.absent or not matches(labels_of(node), pool.node_selector)
                if labels_of(node).get(POOL) == pool.name and left and name not in members:
                    yield Patch(NODE, node, _unmarked(node))
        yield from consent.release(world, consent.TEARDOWN)

    def removal(self, world: World) -> Iterator[Step]:
        for node in world.nodes.values():
            if OWNED in annotations_of(node) or POOL in labels_of(node):
                yield Patch(NODE, node, _unmarked(node))


def _unmarked(node: Obj) -> Obj:
    patch = node_patch(node, NodeMarks())
    patch["metadata"].setdefault("labels", {})[POOL] = None
    patch["metadata"]["annotations"][PROOF] = None
    return patch


def _marked(node: Obj, marks: NodeMarks) -> Iterator[Step]:
    patch = node_patch(node, marks)
    if merged(node, patch) != node:
        yield Patch(NODE, node, patch, routine="spec" not in patch and "labels" not in patch["metadata"])


COMPONENTS = (Nodes(),)
