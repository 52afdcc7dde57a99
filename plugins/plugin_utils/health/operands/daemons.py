"""DaemonSets of the GPU stack that leave nodes out. No pod is Pending then, so nothing else shows it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...model.findings import Finding, Reason, error
from ...model.intel import PLUGIN, RESOURCE_PREFIX
from ...model.kinds import DAEMON_SET
from ...model.objects import Obj, dig, grouped, labels_of, name_of, ref
from ...model.pods import allocatable, is_ready
from ...model.text import some
from .. import causes, selectors
from ..edge.signs import INSTALLER, dependency_of
from ..evidence import clues
from ..labelling import scanners
from ..labelling.feature_rules import why_unlabelled
from ..labelling.nfd import is_scanned
from ..parts import any_part, gpu_nodes, has_intel, is_intels, operands, policy_of
from ..rules import Rule
from ..view import View

PLUGIN_PART = "device plugin"
_STOPS_LABELS = ("crd-missing", "rbac-denied", "nfd-rule-invalid", "nfd-unreachable")  # logged by running pods
_SHUNNED = (
    "That is its node affinity, which no nodeSelector lifts.",
    "Widen that node affinity in the chart or manifest. If an operator writes it, look for a release that admits "
    "these nodes. Change the label only if it is wrong on them.",
)
_SYSTEM = re.compile(r"/(system-os_release|kernel-version)\.")
_MOST_EXPLAINED = 5  # nodes for which NFD's own objects are read


def _by_part(view: View) -> dict[str, list[Obj]]:
    return grouped(view.seen(DAEMON_SET), lambda each: part.name if (part := any_part(each)) else "")


def daemon_sets(view: View, part: str, intel: bool = False) -> list[Obj]:
    owners = view.once(_by_part).get(part, [])
    return owners if part == "NFD worker" else [each for each in owners if is_intels(each) == intel]


def _pod_spec(owner: Obj) -> Obj:
    """Return a DaemonSet's pod spec. A GpuDevicePlugin has its selector and tolerations at the top."""
    return dig(owner, "spec", "template", "spec") or dig(owner, "spec", default={})


def skipping(view: View, owners: Sequence[Obj], nodes: Sequence[Obj]) -> Finding | None:
    """Return why these DaemonSets run a pod on none of the nodes; None if one of them should."""
    selected = [(owner, node) for owner in owners for node in nodes if selectors.admits(_pod_spec(owner), node)]
    barred = [selectors.barring(_pod_spec(owner), node) for owner, node in selected]
    if not owners or not nodes or not all(barred):
        return None
    if selected:
        owner, taints = selected[0][0], selectors.taints_in_words(barred[0])
        message = f"The {ref(owner)} does not tolerate the taint {taints}, so it has no pod on the node."
        message += selectors.near_miss(_pod_spec(owner), barred[0])
        return error(
            "daemonset-skips-node",
            ref(owner),
            message,
            "Add a toleration with operator Exists.",
            taints,
        )
    owner = owners[0]
    if not (term := selectors.unmet(_pod_spec(owner), nodes)):
        return None
    label = term["key"]
    by_nfd = "feature.node" in label and owner not in daemon_sets(view, "NFD worker")
    known = _SHUNNED if selectors.shuns(term) else _other_system(view, owner, label, nodes[0])
    known = known or (_why_not_set(view, label, nodes) if by_nfd else None)
    why, next_step = known or (selectors.setter(label), "Get the label set on the GPU nodes, or change the selector.")
    which = "some" if dig(owner, "status", "desiredNumberScheduled") else "the"
    message = f"The {ref(owner)} skips {which} GPU nodes: it selects {selectors.described(term, nodes)}. {why}"
    return error("daemonset-skips-node", ref(owner), message, next_step, label)


def _other_system(view: View, owner: Obj, label: str, node: Obj) -> Reason | None:
    """Return why a driver's DaemonSet is for another OS or kernel than the node's. The label is not at fault then."""
    actual, wanted = labels_of(node).get(label), dig(_pod_spec(owner), "nodeSelector", label, default="")
    if not (actual and _SYSTEM.search(label) and owner in daemon_sets(view, "driver")):
        return None
    if not view.once(policy_of):
        return "That is another OS or kernel.", "Add a DaemonSet for the node's, or widen the selector if it fits."
    major, image = actual.partition(".")[0], dig(_pod_spec(owner), "containers", 0, "image", default="")
    if label.endswith(".VERSION_ID") and wanted.startswith(f"{major}.") and image.endswith(major):
        return (
            f"The image is for all of release {major}, so the operator makes no second DaemonSet, and yet pins this "
            "one to a single minor version.",
            "Upgrade to GPU Operator 26.7.0 or later, which selects on VERSION_ID.major. Or bring the nodes to one "
            "minor version.",
        )
    return (
        "The operator makes a driver DaemonSet for each OS or kernel that it serves, and none selects this node's.",
        "With NVIDIADrivers, check that one selects the node. Read the operator's log for why it made none, or bring "
        "the node to the OS and kernel of the others.",
    )


def _why_not_set(view: View, label: str, nodes: Sequence[Obj]) -> Reason | None:
    """Return why NFD gives none of the nodes one of its labels."""
    unscanned = [node for node in nodes if not is_scanned(node)]
    if worker := skipping(view, daemon_sets(view, "NFD worker"), unscanned):
        return f"NFD sets that label. {worker.message}", worker.next_step
    if "/pci-" in label and "10de" in label and (shape := scanners.why_no_pci_label(nodes)):
        return shape
    if len(unscanned) == len(nodes) and (lack := view.once(scanners.lack)):
        rules = " Then apply Intel's NodeFeatureRules." if label.startswith("intel.") else ""
        return f"NFD sets that label. {lack[0]}", lack[1] + rules
    pods = [pod for name in ("", *map(name_of, unscanned[:1])) for pod in clues.running(view, name, "nfd")]
    logged = causes.strongest(clues.logged(view, pod, causes.STACK) for pod in pods)
    if logged and logged.cause.id in _STOPS_LABELS:
        return f"NFD sets that label, and has logged a fault. {logged.finding('').message}", logged.next_step
    if not view.may_spend(why_unlabelled, name_of(nodes[0]), _MOST_EXPLAINED):
        return None
    return why_unlabelled(view, nodes[0], label)


def _offered(view: View, intel: bool) -> bool:
    names = (name for node in view.once(gpu_nodes).values() for name in allocatable(node))
    return any(name.startswith(RESOURCE_PREFIX) == intel for name in names)


def _wanted(view: View, intel: bool) -> bool:
    """Return whether a pod waits for a GPU of this vendor."""
    asked = (name for _, asks in view.unplaced for name in asks)
    return any(name.startswith(RESOURCE_PREFIX) == intel for name in asked)


def unplaced_intel_plugin(view: View) -> Iterator[Finding]:
    """Report an Intel plugin that selects no node, although some have an Intel GPU or a pod waits for one."""
    owners = daemon_sets(view, PLUGIN_PART, intel=True)
    nodes = [node for node in view.nodes.values() if has_intel(node)]
    if not owners and nodes:
        owners = view.seen(PLUGIN)
    if not owners or _offered(view, intel=True):
        return
    wanted = _wanted(view, intel=True)
    finding = skipping(view, owners, nodes or (list(view.nodes.values()) if wanted else []))
    # An unused integrated GPU is no fault, so with no pod waiting only a label that NFD should have set counts.
    if finding and (wanted or "feature.node" in finding.evidence) and not view.is_new(*owners, *nodes):
        yield replace(finding, nodes=tuple(map(name_of, nodes)))


def unplaced_plugin(view: View) -> Iterator[Finding]:
    """Note an NVIDIA plugin, or else a driver installer, that selects no node, where no GPU shows or is awaited."""
    installers = (each for each in view.seen(DAEMON_SET) if dependency_of(each) == INSTALLER)
    owners = daemon_sets(view, PLUGIN_PART) or list(installers)
    policy = view.once(policy_of)
    if view.once(gpu_nodes) or policy or _wanted(view, intel=False) or view.is_new(*owners):
        return
    finding = skipping(view, owners, list(view.nodes.values()))
    if finding and not finding.evidence.startswith("cloud.google.com/"):  # GKE's own wait for a GPU pool
        next_step = f"This is expected while there is no GPU node. Otherwise: {finding.next_step}"
        yield replace(finding, severity="info", next_step=next_step)


def unscanned_tainted_nodes(view: View) -> Iterator[Finding]:
    """Note nodes that a taint of the user's own keeps NFD off, so that nothing shows whether they have a GPU."""
    owners = daemon_sets(view, "NFD worker") if view.once(policy_of) else []
    skipped = []
    for name, node in view.nodes.items() if owners and not view.is_new(*owners) else ():
        keys = [each.get("key", "") for each in dig(node, "spec", "taints", default=())]
        unknown = name not in view.once(gpu_nodes) and not is_scanned(node) and not view.is_new(node)
        own = keys and not any(key.startswith(("node-role.", "node.", "CriticalAddonsOnly")) for key in keys)
        if unknown and own and (found := skipping(view, owners, [node])) and "tolerate" in found.message:
            skipped.append((name, found))
    for pairs in grouped(skipped, lambda pair: pair[1].evidence).values():
        found, names = pairs[0][1], some(name for name, _ in pairs)
        message = f"{found.message} Any GPU of {names} thus gets no labels, and none of the GPU Operator's pods."
        next_step = f"This is expected of a node without a GPU. Otherwise: {found.next_step}"
        yield replace(found, severity="info", message=message, next_step=next_step)


def absent_validators(view: View) -> Iterator[Finding]:
    """Report an operand for virtual machines that waits for a validator whose DaemonSet skips the node."""
    owners = [each for each in daemon_sets(view, "virtual machine operand") if "validator" in name_of(each)]
    for name, pods in view.once(operands).items() if owners else ():
        waiting = [pod for part, pod in pods if part.name == "virtual machine operand" and not is_ready(pod)]
        if (
            waiting
            and name in view.nodes
            and not view.is_new(*waiting)
            and (found := skipping(view, owners, [view.nodes[name]]))
        ):
            yield replace(
                found, message=f"{found.message} The node's other operands wait for that validator.", nodes=(name,)
            )


def idle_plugins(view: View) -> Iterator[Finding]:
    """Report a running plugin that says why it offers nothing, on a node that nothing else shows to have a GPU.

    A plugin that is deployed everywhere says the same on every CPU node, so this needs a cluster with no GPU on offer.
    """
    for name, pods in view.once(operands).items():
        for part, pod in pods:
            unknown = name not in view.once(gpu_nodes) and part.name == PLUGIN_PART and is_ready(pod)
            if unknown and not view.once(_offers_any) and not view.is_new(pod) and view.nodes:
                effect = error("no-gpus-offered", ref(pod), "No node offers a GPU.", nodes=(name,))
                if (found := clues.deepened(view, effect, [pod], causes.VAGUE)) is not effect:
                    yield found if view.once(_wants_any) else replace(found, severity="warning")


def _offers_any(view: View) -> bool:
    return any(map(allocatable, view.once(gpu_nodes).values()))


def _wants_any(view: View) -> bool:
    return _wanted(view, intel=True) or _wanted(view, intel=False)


RULES = (
    Rule("nfd", unscanned_tainted_nodes),
    Rule("plugin", unplaced_plugin),
    Rule("plugin", absent_validators),
    Rule("plugin", unplaced_intel_plugin),
    Rule("plugin", idle_plugins),
)
