"""Why a pod is Pending on the node, or in the block of nodes, that Kueue's topology-aware placement chose for it."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace

from ...model.findings import Finding
from ...model.objects import Obj, condition, dig, is_deleting, labels_of, matches, name_of, namespace_of, ref
from .. import selectors
from ..parts import gpu_nodes
from ..view import View
from .defects import with_defect

_FULL = ("pod-gpus-busy", "pod-cpu-memory", "pod-unschedulable")
_HOST = "kubernetes.io/hostname"
_WORKLOAD = "kueue.x-k8s.io/workload"
_IGNORED = {"pod-taint-not-tolerated": "taints", "pod-selector-mismatch": "pods' selectors and affinity"}
_Workloads = Mapping[tuple[str, str], Obj]  # by namespace, and by name or owner


def owner_keys(obj: Obj) -> list[str]:
    return [f"{each.get('kind')}/{each.get('name')}" for each in dig(obj, "metadata", "ownerReferences", default=())]


def _workload_of(pod: Obj, workloads: _Workloads) -> Obj | None:
    """Return a pod's Workload. A snapshot lacks the annotation that names it, so a shared owner counts too."""
    keys = (dig(pod, "metadata", "annotations", _WORKLOAD), f"Pod/{name_of(pod)}", *owner_keys(pod))
    return next(filter(None, (workloads.get((namespace_of(pod), key)) for key in keys)), None)


def _assignments(workload: Obj | None) -> list[Obj]:
    given = dig(workload, "status", "admission", "podSetAssignments", default=())
    return [each["topologyAssignment"] for each in given if dig(each, "topologyAssignment", "levels")]


def _lowest_values(assignment: Obj) -> Iterator[str]:
    """Yield the domains of an assignment's lowest level, from the form of either API version."""
    for domain in assignment.get("domains") or ():
        yield from dig(domain, "values", default=[])[-1:]
    for part in assignment.get("slices") or ():
        for level in dig(part, "valuesPerLevel", default=[])[-1:]:
            each = level.get("individual") or {"roots": [level.get("universal", "")]}
            yield from (f"{each.get('prefix', '')}{root}{each.get('suffix', '')}" for root in each.get("roots") or ())


def _hosts(view: View, workload: Obj) -> dict[str, None]:
    """Return the nodes that a Workload is assigned to, in order. Each of its pods may ask."""
    given = (each for each in _assignments(workload) if each["levels"][-1] == _HOST)
    hosts = (host for each in given for host in _lowest_values(each))
    return view.cached((_hosts, ref(workload)), lambda: dict.fromkeys(hosts))


def _uncounted(view: View, node: str, workloads: _Workloads) -> tuple[str, str] | None:
    """Return why Kueue does not count a pod that holds GPUs on a node, and the next step."""
    for holder in view.holders.get(node, ()):
        if not (workload := _workload_of(holder, workloads)):
            continue
        hosts = _hosts(view, workload)
        step = f"Delete the {ref(holder)}. Requeueing the waiting Workload would only pin it there again."
        if hosts and node not in hosts:
            why = (
                f"the {ref(holder)} runs there while its Workload's topologyAssignment names {next(iter(hosts))}. "
                "Most likely Kueue replaced the node while it was briefly NotReady."
            )
            return why, f"{step} To prevent it, turn the feature gate TASReplaceNodeOnPodTermination on."
        if condition(workload, "Finished") or condition(workload, "QuotaReserved", "False"):
            return f"the {ref(holder)} still runs there, though its Workload has given up its quota.", step
    return None


def _fits_a_domain(view: View, spec: Obj, level: str) -> bool:
    """Return whether any node with that level's label admits a pod. Pods with the same constraints share the answer."""
    key = json.dumps([level, spec["nodeSelector"], selectors.affinity(spec), spec.get("tolerations")], default=str)
    nodes = (node for node in view.once(gpu_nodes).values() if level in labels_of(node))
    return view.cached((_fits_a_domain, key), lambda: any(selectors.suits(spec, node) for node in nodes))


def in_domain(view: View, pod: Obj, finding: Finding, levels: list[str]) -> Finding | None:
    """Return a Pending pod's finding with Kueue's choice of a domain, where the Topology knows no single nodes."""
    spec, selector = pod["spec"], dig(pod, "spec", "nodeSelector", default={})
    if not levels or levels[-1] == _HOST or any(level not in selector for level in levels):
        return None
    if finding.id in _IGNORED:
        free = {**spec, "nodeSelector": {key: value for key, value in selector.items() if key not in levels}}
        if not _fits_a_domain(view, free, levels[-1]):
            return None  # no other domain would have done better
        flaw = f"ignores {_IGNORED[finding.id]}"
    elif finding.id in ("pod-gpus-busy", "pod-cpu-memory"):
        flaw = "adds up a domain's free resources, without checking that a pod fits one node"
    else:
        return None
    why = (
        f"Kueue has assigned it to {levels[-1]}={selector[levels[-1]]}. The Topology's lowest level is not {_HOST}, "
        f"so its placement {flaw}."
    )
    step = f"Create the Topology again with {_HOST} as its last level, and requeue the Workload."
    return replace(finding, message=f"{finding.message} {why}", next_step=step)


def _fit(pod: Obj, node: Obj | None, finding: Finding) -> str:
    """Return what sets a pod against its node. Only a pod that names its Workload was surely pinned by Kueue."""
    if not node or not dig(pod, "metadata", "annotations", _WORKLOAD):
        return ""
    if finding.id != "pod-selector-mismatch":
        return "cordoned" if dig(node, "spec", "unschedulable") else "fits"
    if not matches(labels_of(node), pod["spec"]["nodeSelector"]):
        return "selector"
    return "affinity" if dig(pod, "spec", "affinity", "nodeAffinity") else ""


def pinned(view: View, pod: Obj, node: str, finding: Finding, workloads: _Workloads) -> Finding:
    """Return a Pending pod's finding with Kueue's choice of its node."""
    fit = _fit(pod, view.nodes.get(node), finding)
    if finding.id not in _FULL:
        if not fit:
            return finding
        why = f"Kueue's topology-aware placement has pinned it to {node}, so no other node can take it."
        step = f"{finding.next_step} Or requeue its Workload, by deactivating it for a moment."
    elif finding.id != "pod-gpus-busy":
        why = f"Kueue's topology-aware placement pinned it to {node} without counting that."
        step = f"Upgrade Kueue, and requeue the Workload. {finding.next_step}"
    elif any(map(is_deleting, view.holders.get(node, ()))):
        why = f"Kueue's topology-aware placement counted their GPUs as free, and pinned it to {node}."
        step = "Wait until they are gone, or shorten their grace period. Upgrade Kueue."
    elif uncounted := _uncounted(view, node, workloads):
        why = f"Kueue has pinned it to {node}, which it counts as free: {uncounted[0]}"
        return replace(finding, message=f"{finding.message} {why}", next_step=uncounted[1])
    else:
        why = (
            f"Kueue's topology-aware placement has pinned it to {node}, which another pod has taken since, so it can "
            "never be scheduled."
        )
        step = (
            "Requeue its Workload, by deactivating it for a moment. Upgrade Kueue, and turn waitForPodsReady on. If "
            "two flavors with a topology share the node, each counts it as its own: give them separate nodes."
        )
    return with_defect(view, replace(finding, message=f"{finding.message} {why}", next_step=step), {"pinned": fit})
