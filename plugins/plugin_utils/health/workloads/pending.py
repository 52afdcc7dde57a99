"""Why a GPU pod is not scheduled."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from ...hardware.clouds import is_nvidia_type
from ...model.findings import Finding, warning
from ...model.kinds import POD
from ...model.labels import GPU, is_gpu_resource
from ...model.objects import Obj, condition, dig, is_deleting, name_of, ref
from ...model.pods import gpu_requests, is_finished, unshown
from ...model.text import some
from .. import causes, selectors
from ..evidence import controller_logs, obstacles
from ..labelling import discovery
from ..parts import gpu_nodes, part_of
from ..queueing import admissions
from ..rules import Rule
from ..view import View
from . import arrivals, gangs, hami, hami_webhook, launch_sizes, neighbours, placement, rollouts
from .unoffered import ADD_NODES

_MOST_SHAPES = 100  # each is compared with every node; the rest get only the scheduler's message
_MOST_LAUNCHES = 20
_NO_TYPES = "NoCompatibleInstanceTypes"  # the reason of a NodePool's event
_ASIDES = re.compile(r" (?:preemption:|no new claims to deallocate)")
_AFTER_FIT = re.compile(r"pods? (anti-)?affinity|pod topology spread|exceed max volume count")
_SET_LATE = re.compile(
    r"(nvidia\.com|feature\.node\.kubernetes\.io)/[\w.-]+\.[\w-]+"
)  # by NFD or GPU feature discovery
_REFUSALS = (*arrivals.NOT_GROWING, "FailedScheduling")
SCALING_EVENTS = (*_REFUSALS, "TriggeredScaleUp")
# Findings that broken nodes would also cause.
_SYMPTOMS = (
    "pod-resource-not-offered",
    "pod-too-large",
    "pod-selector-mismatch",
    "pod-nodes-cordoned",
    "pod-gpus-busy",
)


def _is_about_gpus(event: Obj) -> bool:
    if event.get("reason") == _NO_TYPES:
        return controller_logs.speaks_of_gpus(event["involvedObject"].get("name", ""))
    return any(map(is_nvidia_type, re.findall(r"[\w.-]+", event.get("message") or "")))


def launch_failures(view: View) -> list[Obj]:
    """Return Karpenter's latest warnings about GPU machines that it could not launch. The pod's events lack them."""
    latest = (events[0] for (kind, _, _), events in view.warnings.items() if kind in ("NodeClaim", "NodePool"))
    found = islice(filter(_is_about_gpus, latest), _MOST_LAUNCHES)
    return sorted(found, key=lambda each: each.get("reason") == _NO_TYPES)


def _deepened(view: View, pod: Obj, finding: Finding) -> Finding:
    """Return the finding with what the pod's owner, its queue or its peers add to it."""
    if finding.id in ("pod-gpus-busy", "pod-cpu-memory") and (stuck := rollouts.deadlock(view, pod)):
        return stuck
    if node := dig(pod, "status", "nominatedNodeName"):
        why = f"The scheduler has chosen {node} for it, and waits for the pods that it preempted there to end."
        finding = replace(finding, message=f"{finding.message} {why}") if finding.id == "pod-gpus-busy" else finding
    finding = discovery.undiscovered(view, admissions.admitted_in_vain(view, pod, finding))
    return gangs.half_started(view, pod, finding) if finding.id == "pod-gpus-busy" else finding


def _not_scaled(view: View, pod: Obj, finding: Finding) -> Finding:
    """Return the finding with why an autoscaler adds no node: from events, or else from its log."""
    told = "\n".join(each.get("message") or "" for each in reversed(view.events(pod, *_REFUSALS)))
    pool = dig(pod, "spec", "nodeSelector", "karpenter.sh/nodepool", default="")
    launches = (each for each in view.once(launch_failures) if each["involvedObject"].get("name", "").startswith(pool))
    told = "\n".join(filter(None, [told, next((each["message"] for each in launches), "")]))
    if finding.id not in (*_SYMPTOMS, "pod-unschedulable", "pod-cpu-memory"):
        return finding
    late = _SET_LATE.search(json.dumps([pod["spec"].get("nodeSelector"), selectors.affinity(pod["spec"])]))
    facts = {"offered": "no" if finding.id == _SYMPTOMS[0] else "", "excess": launch_sizes.excess(told)}
    facts |= {"selects_late": "yes", "late_label": late[0]} if late else {}
    bare = replace(finding, next_step="") if finding.next_step == ADD_NODES else finding
    if told and (seen := causes.recognised(told, causes.SCALING, facts)):
        if bare.next_step == placement.CORRECT_SELECTOR:  # a group with no nodes yet may match it
            bare = replace(bare, next_step="Only if no node group has those labels, correct its selector.")
        return replace(seen.explaining(bare), evidence=finding.evidence)
    scalers = () if arrivals.awaits_node(view, pod) else (controller_logs.KARPENTER, controller_logs.AUTOSCALER)
    return controller_logs.explained(view, bare, pod, *scalers) or finding


def _unless_passing(view: View, pod: Obj, finding: Finding) -> Finding:
    """Return the finding, as a note while the GPUs that the pod waits for are on their way."""
    if finding.id == "pod-resource-not-offered" and view.once(arrivals.first_gpus_due):
        return arrivals.as_note(finding, "The GPU nodes are still starting, so wait.")
    failing = any(each.get("reason") != _NO_TYPES for each in view.once(launch_failures))
    return finding if failing else arrivals.unless_growing(view, pod, finding)


def _as_told(said: str, asked: dict[str, int]) -> Finding:
    # The scheduler looks at a node's volumes and neighbours only once the pod's requests fit there.
    if volume := causes.recognised(said, causes.UNPLACED_VOLUMES):
        return volume.finding("")
    fits = _AFTER_FIT.search(said)
    if not fits and (lacking := re.findall(r"Insufficient (cpu|memory|ephemeral-storage)", said)):
        message = f"The pod is Pending because nodes lack the {' and '.join(dict.fromkeys(lacking))} that it asks for."
        return warning("pod-cpu-memory", "", message, "Request less, or move other pods off the GPU nodes.")
    short = [name for name in asked if re.search(rf"Insufficient {re.escape(name)}(?![\w-]|\.\w)", said)]
    if short and not fits:
        return placement.busy(f"no node that it may run on has enough {short[0]} free")
    message = "The pod is Pending: the scheduler finds no node."
    found = causes.refined(warning("pod-unschedulable", "", message), causes.SCHEDULER, text=said)
    return replace(found, next_step=found.next_step or "Act on the scheduler's message.")


def _despite_room(view: View, said: str, asked: dict[str, int]) -> Finding | None:
    """Return the scheduler's other reason, where it may have said "Insufficient" only of nodes that have no GPU."""
    short = re.search(rf"(\d+) Insufficient {re.escape(next(iter(asked)))}", said)
    seen = causes.recognised(said, causes.SCHEDULER, {"room": "yes"})
    if not seen or seen.cause.rank < causes.SPECIFIC:
        return None
    if "room" not in seen.cause.given and (not short or int(short[1]) > len(view.nodes) - len(view.once(gpu_nodes))):
        return None
    return seen.explaining(warning("pod-unschedulable", "", "The pod is Pending, though a GPU node has room for it."))


def _unscheduled(view: View) -> list[Finding]:
    by_shape: dict[str, Finding | None] = {}
    found = []
    for pod, asked in view.gpu_pods:
        spec = pod["spec"]
        if spec.get("nodeName") or is_finished(pod) or is_deleting(pod):
            continue
        if gates := [gate.get("name", "") for gate in spec.get("schedulingGates") or ()]:
            if not all(gate.startswith("kueue.x-k8s.io/") for gate in gates):  # reported through the pod's Workload
                message = (
                    f"The pod is Pending because a scheduling gate holds it back from the scheduler: {some(gates)}."
                )
                next_step = "Check the controller that owns the gate."
                gated = warning("pod-gated", ref(pod), message, next_step, some(gates))
                found.append(replace(gated, severity="info") if view.is_new(pod) else gated)
            continue
        said = dig(condition(pod, "PodScheduled", "False"), "message") or view.warning(pod, "FailedScheduling")
        if said and (refused := hami.refusal(view, pod, said)):
            found.append(_unless_passing(view, pod, replace(refused, object=ref(pod))))
            continue
        if hami.is_scheduler_of(pod):
            asked = {name: count for name, count in asked.items() if name not in hami.RESOURCES} or {GPU: 1}
        counted = re.match(r"0/(\d+) nodes", said)
        every_node = int(counted[1]) <= len(view.nodes) if counted else bool(view.nodes)
        shape = json.dumps(
            [
                asked,
                spec.get("nodeSelector"),
                selectors.affinity(spec),
                spec.get("tolerations"),
                neighbours.requested(spec),
            ],
            default=str,
        )
        if not said and "affinity" in unshown(pod) and condition(pod, "PodScheduled", "False"):
            message = "The pod is Pending, and its description has no event that says why."
            found.append(
                warning("pod-unschedulable", ref(pod), message, "Save the pod with -o yaml, which has the reason.")
            )
        known = "tolerations" not in unshown(pod)
        if said and known and view.nodes and shape not in by_shape and len(by_shape) < _MOST_SHAPES:
            by_shape[shape] = placement.obstacle(view, spec, asked)
        if said:
            obstacle = by_shape.get(shape) if known else None
            # Nodes missing from the snapshot could fit the pod, but the scheduler's message confirms a taint.
            trusted = every_node or (obstacle and obstacle.id == "pod-taint-not-tolerated" and "taint" in said)
            if every_node and known and shape in by_shape and not obstacle:
                obstacle = _despite_room(view, said, asked)
            finding = (trusted and obstacle) or obstacles.with_particulars(view, pod, said, _as_told(said, asked))
            if finding.id == "pod-unschedulable" and (rule := neighbours.ruled_out(view, spec, said)):
                finding = replace(finding, message=f"{finding.message} {rule}")
            finding = hami_webhook.explained(view, pod, said, finding)
            evidence = causes.quote(_ASIDES.split(said)[0])
            finding = replace(_deepened(view, pod, finding), object=ref(pod), evidence=evidence)
            found.append(_unless_passing(view, pod, _not_scaled(view, pod, finding)))
    return found


def companions(view: View) -> Iterator[Finding]:
    """Report pods that ask for no GPU, select GPU nodes alone, and do not tolerate their taints."""
    by_shape: dict[str, str] = {}
    for pod in view.seen(POD):
        spec, said = pod.get("spec") or {}, dig(condition(pod, "PodScheduled", "False"), "message", default="")
        said = "" if "tolerations" in unshown(pod) else said
        if "taint" not in said or gpu_requests(spec) or part_of(pod) or is_deleting(pod) or is_finished(pod):
            continue
        if (counted := re.match(r"0/(\d+) nodes", said)) and int(counted[1]) > len(view.nodes):
            continue  # a node that the files lack may suit it
        shape = json.dumps([spec.get("nodeSelector"), selectors.affinity(spec), spec.get("tolerations")])
        if shape not in by_shape and len(by_shape) < _MOST_SHAPES:
            nodes = [node for node in view.nodes.values() if selectors.admits(spec, node)]
            barred = [selectors.barring(spec, node) if name_of(node) in view.once(gpu_nodes) else [] for node in nodes]
            by_shape[shape] = selectors.taints_in_words(barred[0]) if barred and all(barred) else ""
        if taints := by_shape.get(shape):
            message = (
                f"The pod can run only on GPU nodes, and does not tolerate their taint {taints}. A pod that asks for "
                "no GPU is not given that toleration."
            )
            found = warning("pod-taint-not-tolerated", ref(pod), message, "Add the toleration.", causes.quote(said))
            yield arrivals.unless_growing(view, pod, found)


def absent_pods(view: View) -> Iterator[Finding]:
    """Note what the scheduler said of GPU pods that the files lack. They may have started since."""
    present = set() if view.whole(POD) else {ref(pod) for pod in view.seen(POD)}
    for (kind, namespace, name), events in () if view.whole(POD) else view.warnings.items():
        subject, said = f"{kind} {namespace}/{name}", events[0].get("message") or ""
        asked = [each for each in re.findall(r"Insufficient ([\w./-]*\w)", said) if is_gpu_resource(each)]
        if kind == POD.name and asked and subject not in present:
            finding = _as_told(said, dict.fromkeys(asked, 1))
            message = f"The pod is not in the files, and may have started since its last event. {finding.message}"
            yield replace(finding, severity="info", object=subject, message=message, evidence=causes.quote(said))


def unscheduled_pods(symptom: bool, view: View) -> Iterator[Finding]:
    return (finding for finding in view.once(_unscheduled) if (finding.id in _SYMPTOMS) == symptom)


RULES = (
    Rule("pod", companions),
    Rule("pod", absent_pods),
    Rule("pod", partial(unscheduled_pods, False)),
    Rule("pod", partial(unscheduled_pods, True), symptom=True),
)
