"""Guards for nodes' labels and taints, for the Machines that pass theirs on to nodes, and for pods."""

from collections.abc import Mapping

from ...health.nvidia import DONE, DRIVER, SKIP, UPGRADE_STATE, operand_of
from ...model.findings import Unknown
from ...model.kinds import MACHINE, NODE, NVIDIA_DRIVER, POD
from ...model.labels import NFD_PREFIX, WORKLOAD, is_ours
from ...model.objects import Obj, dig, labels_of, matches, merged, name_of
from ...model.pods import is_finished, tolerates, uses_gpus
from ...model.steps import Step
from ...model.text import some
from .. import consent
from ..platform import OPERATORS
from ..world import World
from .proposal import Guard, Proposal

# The labels by which NFD, NVIDIA's and Intel's operators decide what runs on a node.
_OPERATOR_LABELS = ("nvidia.com/", NFD_PREFIX, "gpu.intel.com/", f"intel.{NFD_PREFIX}")
# k8s-operator-libs, pkg/upgrade: both keep the upgrade controller away from the node.
_HARMLESS_LABELS = {(SKIP, "true"), (UPGRADE_STATE, DONE)}


def _changes_driver(world: World, before: Mapping[str, str], after: Mapping[str, str]) -> bool:
    """Whether an NVIDIADriver stops or starts selecting a node. Where they cannot be read, one might."""
    try:
        drivers = world.cluster.find(NVIDIA_DRIVER) if OPERATORS in world.platform.traits else []
    except Unknown:
        return True
    selectors = (dig(driver, "spec", "nodeSelector", default={}) for driver in drivers)
    return any(matches(before, selector) != matches(after, selector) for selector in selectors)


def _labels(proposal: Proposal, node: Obj, after: Mapping[str, str]) -> list[Step]:
    before = labels_of(node)
    changed = sorted(key for key in {*before, *after} if before.get(key) != after.get(key))
    read = [
        key for key in changed if key.startswith(_OPERATOR_LABELS) and (key, after.get(key)) not in _HARMLESS_LABELS
    ]
    if read:
        return proposal.stops([name_of(node)], f"Changing the node label {some(read)}")
    if changed and _changes_driver(proposal.world, before, after):
        return proposal.stops([name_of(node)], "Moving the node to or from an NVIDIADriver")
    return []


def _taints(proposal: Proposal, node: Obj, after: list[Obj]) -> list[Step]:
    world, name, change = proposal.world, name_of(node), "A new NoExecute taint"
    have = {(each["key"], each.get("value"), each["effect"]) for each in dig(node, "spec", "taints", default=())}
    added = [t for t in after if t["effect"] == "NoExecute" and (t["key"], t.get("value"), t["effect"]) not in have]
    if not added:
        return []
    if blocked := consent.clearance(world, [name], f"Node {name}", change):
        return blocked
    pods = consent.pods_on(world, [name])
    hit = [pod for pod in pods if not all(tolerates(pod["spec"].get("tolerations") or (), t) for t in added)]
    if world.run.preview:
        return [consent.eviction(pod, change) for pod in hit]
    # The taint would delete these pods whatever their PodDisruptionBudgets say, so they are evicted before it.
    return consent.emptying(world, proposal.owner, hit, f"Node {name}", change) if hit else []


def _node(proposal: Proposal) -> list[Step]:
    node, after = proposal.change.before or proposal.obj, proposal.change.after
    if after is None:
        return proposal.stops([name_of(node)], "Deleting the node")
    return [
        *_labels(proposal, node, labels_of(after)),
        *_taints(proposal, node, dig(after, "spec", "taints", default=[])),
    ]


def _machine(proposal: Proposal) -> list[Step]:
    """The Machine API adds a Machine's labels and taints to its node. Only a Machine with no instance is deleted."""
    after = proposal.change.after
    node = proposal.world.nodes.get(dig(proposal.obj, "status", "nodeRef", "name"))
    if node is None or after is None:
        return []
    had = dig(proposal.change.before, "spec", "metadata", "labels", default={})
    added = {k: v for k, v in dig(after, "spec", "metadata", "labels", default={}).items() if had.get(k) != v}
    return [
        *_labels(proposal, node, merged(labels_of(node), added)),
        *_taints(proposal, node, dig(after, "spec", "taints", default=[])),
    ]


def _pod(proposal: Proposal) -> list[Step]:
    pod = proposal.obj
    node = dig(pod, "spec", "nodeName")
    if proposal.change.after is not None or not node or is_finished(pod):
        return []
    if operand_of(pod) == DRIVER:
        return consent.clearance(proposal.world, [node], f"Node {node}", "Restarting the driver")
    if uses_gpus(pod["spec"]) and not is_ours(pod) and WORKLOAD not in labels_of(pod):
        return consent.clearance(proposal.world, [node], f"Node {node}", "Evicting a pod")
    return []


GUARDS = (Guard(NODE.name, _node), Guard(MACHINE.name, _machine), Guard(POD.name, _pod))
