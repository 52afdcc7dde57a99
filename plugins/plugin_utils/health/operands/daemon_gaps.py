"""GPU nodes that a part's DaemonSets leave without a pod, or without the current one.

A DaemonSet may skip a node on purpose. So that is a note, unless it meant to run there or the node's GPUs wait for it.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from ...model.findings import Finding, Severity, warning
from ...model.kinds import DAEMON_SET, POD
from ...model.objects import Obj, dig, grouped, name_of, namespace_of, ref
from ...model.pods import is_ready
from ...model.text import some
from .. import selectors
from ..context.operand_facts import DEPLOY
from ..demand import starved, weighed
from ..devices.nodes import absence
from ..known_parts import MPS_DAEMON, Part
from ..parts import any_part, gpu_nodes, has_intel, has_nvidia, is_intels, node_of, policy_of, stack_pods
from ..rules import Rule
from ..view import View
from .daemons import PLUGIN_PART, daemon_sets, skipping

# The parts without which a node that the GPU Operator sets up offers nothing.
_GATES = ("driver", "container toolkit", PLUGIN_PART, MPS_DAEMON, "validator", "virtual machine operand")
# Labels that turn a DaemonSet on only where it is wanted.
_SWITCHES = (DEPLOY, "cloud.google.com/", "nvidia.com/mps.capable", "nvidia.com/mig.capable")


@dataclass(frozen=True)
class Duty:
    """What several DaemonSets may share out among the nodes, as a driver's do by kernel."""

    part: Part
    steered_by: str  # the gpu.deploy label, for an operand of the GPU Operator
    intel: bool


def _spec(owner: Obj) -> Obj:
    return dig(owner, "spec", "template", "spec", default={})


def _duty(owner: Obj) -> Duty | None:
    part = any_part(owner)
    label = next((key for key in _spec(owner).get("nodeSelector") or () if key.startswith(DEPLOY)), "")
    return Duty(part, label, is_intels(owner) and part.link != "nfd") if part and part.per_node else None


def _pods(view: View) -> dict[tuple[str, str], list[Obj]]:
    """Return the pods by their node and part."""
    return grouped(view.seen(POD), lambda pod: (node_of(pod), part.name if (part := any_part(pod)) else ""))


def _is_served(view: View, duty: Duty, owners: list[Obj], node: str) -> bool:
    pods = view.once(_pods).get((node, duty.part.name), ())
    if not duty.steered_by and duty.part.name in (PLUGIN_PART, "NFD worker", "driver"):
        return bool(pods)  # another installation's will do
    names = [(name_of(pod), dig(pod, "metadata", "ownerReferences", 0, "name")) for pod in pods]
    return any(by == name_of(each) if by else name.startswith(name_of(each)) for name, by in names for each in owners)


def _severity(view: View, duty: Duty, finding: Finding, unused: bool, tainted: bool) -> Severity:
    part = duty.part
    alone = part.name == "DRA driver" and unused and not daemon_sets(view, PLUGIN_PART) and not view.once(policy_of)
    if (duty.steered_by and part.name in _GATES) or alone or part.name == "OFED driver":
        severity = weighed(view, part, finding).severity
        if severity == "error":
            return severity
    meant = duty.steered_by or (unused and part.name not in (PLUGIN_PART, "NFD worker", "OFED driver"))
    if duty.intel and unused:  # it runs nowhere. A control plane's integrated GPU is not meant for use, though.
        meant = meant or "node-role." not in finding.evidence
    return "warning" if tainted and meant else "info"


def _is_told_elsewhere(view: View, duty: Duty, node: Obj) -> bool:
    """Return whether policy.py, gaps.py or daemons.py says why this node has no pod."""
    if duty.steered_by:
        steered = (each for each in daemon_sets(view, PLUGIN_PART) if DEPLOY in str(_spec(each).get("nodeSelector")))
        return bool(view.once(policy_of)) and any(selectors.barring(_spec(each), node) for each in steered)
    first = duty.part.name in (PLUGIN_PART, "NFD worker", "driver") and not duty.intel
    return first and name_of(node) in view.once(starved)


def _skipped(view: View, duty: Duty, owners: list[Obj]) -> Iterator[Finding]:
    unused = all(dig(each, "status", "desiredNumberScheduled") == 0 for each in owners)
    if view.is_new(*owners) or not (unused or view.sees_operands):
        return
    unselected = []
    for name, node in view.once(gpu_nodes).items():
        own = has_intel(node) if duty.intel else has_nvidia(node) or not has_intel(node)
        if not own or _is_served(view, duty, owners, name) or view.is_new(node) or _is_told_elsewhere(view, duty, node):
            continue
        if not any(selectors.admits(_spec(each), node) for each in owners):
            unselected.append(node)
        elif found := skipping(view, owners, [node]):
            found = replace(found, nodes=(name,))
            yield replace(found, severity=_severity(view, duty, found, unused, tainted=True))
    found = skipping(view, owners, unselected) if unused and not duty.steered_by else None
    if found and not found.evidence.startswith(_SWITCHES):
        found = replace(found, nodes=tuple(map(name_of, unselected)))
        yield replace(found, severity=_severity(view, duty, found, unused, tainted=False))


def skipped_nodes(view: View) -> Iterator[Finding]:
    for duty, owners in grouped(view.seen(DAEMON_SET), _duty).items():
        yield from _skipped(view, duty, owners) if duty else ()


def _unready(view: View) -> dict[tuple[str, str], list[Obj]]:
    """Return the pods that have had their time and are not ready, by their owner."""
    pods = (pod for _, pod in view.once(stack_pods) if not is_ready(pod) and not view.is_new(pod))
    pods = (pod for pod in pods if not absence(view, view.nodes.get(node_of(pod), {"metadata": {}})))
    return grouped(pods, lambda pod: (namespace_of(pod), dig(pod, "metadata", "ownerReferences", 0, "name")))


def stalled_rollouts(view: View) -> Iterator[Finding]:
    """Report a rolling update that stands still, because unready pods use up its maxUnavailable."""
    for owner in view.seen(DAEMON_SET):
        allowed = dig(owner, "spec", "updateStrategy", "rollingUpdate", "maxUnavailable")
        wanted, updated = (dig(owner, "status", f"{key}NumberScheduled", default=0) for key in ("desired", "updated"))
        if not allowed or dig(owner, "spec", "updateStrategy", "type") != "RollingUpdate":
            continue
        most = math.ceil(int(allowed[:-1]) * wanted / 100) if isinstance(allowed, str) else allowed
        stuck = view.once(_unready).get((namespace_of(owner), name_of(owner)), [])
        if stuck and most <= len(stuck) < wanted - updated:
            message = (
                f"The rolling update of the {ref(owner)} stands still, so other nodes keep its earlier settings: its "
                f"unready pods on {some(map(node_of, stuck), 4)} use up a maxUnavailable of {allowed}."
            )
            next_step = "Get those pods ready, or delete their nodes if they are gone for good."
            yield warning("rollout-stalled", ref(owner), message, next_step, f"{updated} of {wanted} pods updated")


RULES = (Rule("plugin", skipped_nodes), Rule("allocatable", stalled_rollouts))
