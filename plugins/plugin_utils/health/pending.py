"""Why a GPU pod does not run."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..model.findings import Finding, error, warning
from ..model.labels import PROOF
from ..model.objects import Obj, condition, dig, is_deleting, labels_of, matches, name_of, ref
from ..model.pods import allocatable, is_finished, is_ready, tolerates
from ..model.text import some
from . import causes
from .containers import image_of, trouble
from .parts import gpu_nodes, part_of
from .policy import is_lasting
from .rules import Rule
from .view import View

_MOST_SHAPES = 100  # each is compared with every node; the rest get only the scheduler's message
_MOST_LOGS = 50
_ASIDES = re.compile(r" (?:preemption:|no new claims to deallocate)")
_KNOWN = (*causes.WORKLOAD, *causes.RUNTIME)
# Findings that broken nodes would also cause.
_SYMPTOMS = (
    "pod-resource-not-offered",
    "pod-too-large",
    "pod-selector-mismatch",
    "pod-nodes-cordoned",
    "pod-gpus-busy",
)


def _holds(values: dict[str, str], term: Obj) -> bool:
    value, listed = values.get(term.get("key", "")), term.get("values") or []
    if term.get("operator") in ("Gt", "Lt"):
        if not (value or "").isdigit():
            return False
        return int(value or 0) > int(listed[0]) if term["operator"] == "Gt" else int(value or 0) < int(listed[0])
    answers = {"In": value in listed, "NotIn": value not in listed, "Exists": value is not None}
    return answers.get(term.get("operator", ""), value is None)


def _affinity(spec: Obj) -> list[Obj]:
    required = dig(spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    return dig(required, "nodeSelectorTerms", default=[])


def _selects(spec: Obj, node: Obj) -> bool:
    labels, terms = labels_of(node), _affinity(spec)
    return matches(labels, spec.get("nodeSelector") or {}) and (
        not terms
        or any(
            all(_holds(labels, each) for each in term.get("matchExpressions") or ())
            and all(_holds({"metadata.name": name_of(node)}, each) for each in term.get("matchFields") or ())
            for term in terms
        )
    )


def _offers(view: View) -> list[tuple[Obj, dict[str, int]]]:
    return [(node, allocatable(node)) for node in view.once(gpu_nodes).values()]


def _obstacle(view: View, spec: Obj, asked: dict[str, int]) -> Finding | None:
    """Filter the nodes as the scheduler does, and return a finding for the filter that leaves none."""
    wanted = some(f"{count} {name}" for name, count in asked.items())
    offers = [(node, has) for node, has in view.once(_offers) if asked.keys() <= has.keys()]
    if not offers:
        others = some(sorted({name for _, has in view.once(_offers) for name in has}))
        message = f"The pod is Pending because no node offers {' with '.join(asked)}. On offer: {others}."
        return error("pod-resource-not-offered", "", message, "Ask for one of those, or add a pool that has it.")
    largest = some(f"{max(has[name] for _, has in offers)} {name}" for name in asked)
    if not (offers := [(node, has) for node, has in offers if all(has[name] >= n for name, n in asked.items())]):
        message = f"The pod is Pending because it asks for {wanted}, and the largest node has {largest}."
        return error("pod-too-large", "", message, "A pod cannot span nodes: split it, or add a larger machine type.")
    if not (offers := [(node, has) for node, has in offers if _selects(spec, node)]):
        selector = json.dumps(spec.get("nodeSelector") or _affinity(spec))
        message = f"The pod is Pending because no node with {wanted} matches its selector, {causes.quote(selector)}."
        return error("pod-selector-mismatch", "", message, "Correct its nodeSelector or node affinity.")
    tolerations = spec.get("tolerations") or ()
    lasting = (filter(is_lasting, dig(node, "spec", "taints", default=())) for node, _ in offers)
    barred = [[taint for taint in taints if not tolerates(tolerations, taint)] for taints in lasting]
    if all(barred):
        taints = some(f"{t['key']}={t.get('value', '')}:{t['effect']}" for t in min(barred, key=len))
        message = f"The pod is Pending because it does not tolerate {taints}, which the nodes with its GPUs have."
        next_step = "Add the toleration, or build the pod with the gpu_workload filter, which adds it."
        return error("pod-taint-not-tolerated", "", message, next_step)
    offers = [offer for offer, taints in zip(offers, barred, strict=True) if not taints]
    offers = [(node, has) for node, has in offers if is_ready(node) and not dig(node, "spec", "unschedulable")]
    if not offers:
        message = f"The pod is Pending because every node with {wanted} for it is cordoned or not Ready."
        return error("pod-nodes-cordoned", "", message, "Uncordon one, or wait for its maintenance to end.")
    free = [
        {name: has[name] - dig(view.used, name_of(node), name, default=0) for name in asked} for node, has in offers
    ]
    if not any(all(spare[name] >= count for name, count in asked.items()) for spare in free):
        holders = [ref(pod)[4:] for node, _ in offers[:8] for pod in view.holders.get(name_of(node), ())]
        return _busy(f"it asks for {wanted}, and no node has that free. Among the holders: {some(holders, 4)}")
    return None


def _busy(reason: str) -> Finding:
    next_step = "Wait for a pod to finish, enlarge the pool, or share its GPUs by MIG or time-slicing."
    return warning("pod-gpus-busy", "", f"The pod is Pending because {reason}.", next_step)


def _as_told(said: str, asked: dict[str, int]) -> Finding:
    if lacking := re.findall(r"Insufficient (cpu|memory|ephemeral-storage)", said):
        message = f"The pod is Pending because nodes lack the {' and '.join(dict.fromkeys(lacking))} that it asks for."
        return warning("pod-cpu-memory", "", message, "Request less, or move other pods off the GPU nodes.")
    if re.search(r"PersistentVolume|volume node affinity", said, re.I):
        message = "The pod is Pending because its volume is not bound, or is in another zone than the GPUs."
        return error("pod-volume", "", message, "Check the claim; a WaitForFirstConsumer class follows the pod's zone.")
    if short := [name for name in asked if re.search(rf"Insufficient {re.escape(name)}(?![\w-]|\.\w)", said)]:
        return _busy(f"no node that it may run on has enough {short[0]} free")
    message = "The pod is Pending: the scheduler finds no node."
    return warning("pod-unschedulable", "", message, "Act on the scheduler's message.")


def _unscheduled(view: View) -> list[Finding]:
    by_shape: dict[str, Finding | None] = {}
    found = []
    for pod, asked in view.gpu_pods:
        spec = pod["spec"]
        if spec.get("nodeName") or is_finished(pod) or is_deleting(pod):
            continue
        if gates := [gate.get("name", "") for gate in spec.get("schedulingGates") or ()]:
            if not all(gate.startswith("kueue.x-k8s.io/") for gate in gates):  # reported through the pod's Workload
                message = "The pod is Pending because a scheduling gate holds it back from the scheduler."
                next_step = "Check the controller that owns the gate."
                found.append(warning("pod-gated", ref(pod), message, next_step, some(gates)))
            continue
        said = dig(condition(pod, "PodScheduled", "False"), "message") or view.warning(pod, "FailedScheduling")
        counted = re.match(r"0/(\d+) nodes", said)
        every_node = int(counted[1]) <= len(view.nodes) if counted else bool(view.nodes)
        shape = json.dumps([asked, spec.get("nodeSelector"), _affinity(spec), spec.get("tolerations")])
        if said and view.nodes and shape not in by_shape and len(by_shape) < _MOST_SHAPES:
            by_shape[shape] = _obstacle(view, spec, asked)
        if said:
            obstacle = by_shape.get(shape)
            # Nodes missing from the snapshot could fit the pod, but the scheduler's message confirms a taint.
            trusted = every_node or (obstacle and obstacle.id == "pod-taint-not-tolerated" and "taint" in said)
            finding = (trusted and obstacle) or _as_told(said, asked)
            found.append(replace(finding, object=ref(pod), evidence=causes.quote(_ASIDES.split(said)[0])))
    return found


def unscheduled_pods(symptom: bool, view: View) -> Iterator[Finding]:
    return (finding for finding in view.once(_unscheduled) if (finding.id in _SYMPTOMS) == symptom)


def failing_pods(view: View) -> Iterator[Finding]:
    """Report GPU pods that fail. Without a known cause these are warnings, since the workload may be at fault."""
    limit = len(view.logs) + _MOST_LOGS
    for pod, _ in view.gpu_pods:
        node = dig(pod, "spec", "nodeName")
        if not node or is_ready(pod) or is_deleting(pod) or PROOF in labels_of(pod) or part_of(pod):
            continue
        if dig(pod, "status", "reason") == "UnexpectedAdmissionError":
            said = dig(pod, "status", "message", default="")
            if known := causes.recognised(said, causes.WORKLOAD):
                yield known[0].finding(ref(pod), known[1], nodes=(node,))
            else:
                message = "The kubelet rejected the pod, because no healthy GPU was available at that moment."
                next_step = "Delete the pod. This is usual just after a reboot, before the device plugin is back."
                yield warning("pod-admission-failed", ref(pod), message, next_step, causes.quote(said), nodes=(node,))
        elif not is_finished(pod) and len(view.logs) < limit and (found := trouble(view, pod, _KNOWN)):
            if found.cause:
                yield found.cause.finding(ref(pod), found.said, nodes=(node,))
            elif found.kind == "pull":
                message = f"The pod holds GPUs, and its image {image_of(pod, found.container)} cannot be pulled."
                next_step = "Check the image's name and the pull secret."
                yield warning("pod-image-pull", ref(pod), message, next_step, found.said, nodes=(node,))
            else:
                what = f"its container {found.container}" if found.container else "it"
                message, next_step = f"The pod holds GPUs, and {what} fails.", "Read the pod's log and events."
                yield warning("pod-failing", ref(pod), message, next_step, found.said, nodes=(node,))


RULES = (
    Rule("pod", partial(unscheduled_pods, False)),
    Rule("pod", partial(unscheduled_pods, True), symptom=True),
    Rule("pod", failing_pods),
)
