"""What the nodes add to Kueue's own words, when its topology-aware placement finds no room for a workload."""

import re
from dataclasses import replace

from ...model.findings import Finding, warning
from ...model.labels import is_gpu_resource
from ...model.objects import Obj, condition, dig, labels_of, matches, name_of, ref
from ...model.pods import gpu_requests
from ...model.text import some
from ..causes import Facts
from ..parts import gpu_nodes
from ..selectors import printed
from ..view import SETTLING, View
from ..workloads.placement import obstacle
from .admissions import FLAVOR, TOPOLOGY, kueue_objects
from .crowding import crowded_out
from .queue_holders import follows_killed_group, unpreempted

_MOST_PLACED = 20  # workloads that are compared with every node
_SHORT = re.compile(r'resource "([\w./-]+)": (\d+)')
_TAINT = re.compile(r"taint \W{0,3}([\w./-]+)")


def _unlabelled_levels(view: View) -> list[str]:
    """Return a sentence for each flavor with a Topology, whose labels leave Kueue no GPU node."""
    levels = {name_of(each): dig(each, "spec", "levels", default=()) for each in kueue_objects(view, TOPOLOGY)}
    found = []
    for flavor in kueue_objects(view, FLAVOR) if view.once(gpu_nodes) else ():
        name, selector = dig(flavor, "spec", "topologyName"), dig(flavor, "spec", "nodeLabels", default={})
        nodes = [labels for labels in map(labels_of, view.once(gpu_nodes).values()) if matches(labels, selector)]
        wanted = (each.get("nodeLabel", "") for each in levels.get(name, ()))
        if name and not nodes:
            found.append(f"No GPU node has the nodeLabels of the {ref(flavor)}, {printed({'matchLabels': selector})}.")
        elif absent := [label for label in wanted if not any(label in labels for labels in nodes)]:
            found.append(f"The nodes of the {ref(flavor)} lack {some(absent)}, a level of the Topology {name}.")
    return found


def _common_taints(view: View) -> set[str] | None:
    """Return the keys of the taints that every GPU node has, or None if there is no such node."""
    nodes = view.once(gpu_nodes).values()
    keys = [{each.get("key", "") for each in dig(node, "spec", "taints", default=())} for node in nodes]
    return set.intersection(*keys) if keys else None


def has_stray_taints(view: View, said: str) -> bool:
    """Return whether Kueue names taints that leave GPU nodes open, beside a resource that the open nodes lack."""
    excluded = said.partition("excluded: ")[2]
    common = view.once(_common_taints) if "resource " in excluded else None
    return common is not None and common.isdisjoint(_TAINT.findall(excluded))


def _added_tolerations(view: View) -> list[Obj]:
    flavors = (each for each in kueue_objects(view, FLAVOR) if dig(each, "spec", "topologyName"))
    return [toleration for each in flavors for toleration in dig(each, "spec", "tolerations", default=())]


def _obstacle(view: View, workload: Obj) -> Finding | None:
    """Return what keeps a workload's pods off the nodes. A taint that a flavor tolerates is the last suspect."""
    if not view.nodes or not view.may_spend(_obstacle, ref(workload), _MOST_PLACED):
        return None
    for each in dig(workload, "spec", "podSets", default=()):
        spec = dig(each, "template", "spec", default={})
        tolerant = spec | {"tolerations": [*(spec.get("tolerations") or ()), *view.once(_added_tolerations)]}
        if (asked := gpu_requests(spec)) and (found := obstacle(view, tolerant, asked) or obstacle(view, spec, asked)):
            if found.id == "pod-taint-not-tolerated":
                found = replace(
                    found,
                    next_step="Put that toleration in the job itself: early releases of Kueue do not count a flavor's "
                    "tolerations here.",
                )
            return replace(found, message=found.message.replace("The pod is Pending", "None fits a pod"))
    return None


def unplaced(view: View, workload: Obj, said: str, facts: Facts, finding: Finding) -> Finding:
    """Return a finding about a workload that fits no topology, with what the nodes and its queue show."""
    if "no topology domains" in finding.evidence:
        return replace(finding, message=" ".join([finding.message, *view.once(_unlabelled_levels)[:3]]))
    if resource := facts.get("resource"):
        if len(short := dict(_SHORT.findall(said))) > 1:
            lacks = some(f"{name} on {count}" for name, count in short.items())
            finding = replace(finding, message=f"No node has room for one of the workload's pods: it lacks {lacks}.")
        if is_gpu_resource(resource):
            return unpreempted(view, workload, facts["queue"], finding)
        return crowded_out(view, workload, resource, finding)
    if re.search(r"fit any of \d+ pod\(s\)$", said):
        why = _obstacle(view, workload)
        if not why or (why.id == "pod-taint-not-tolerated" and follows_killed_group(view, workload, facts["queue"])):
            return unpreempted(view, workload, facts["queue"], finding)
        finding = replace(finding, message=f"{finding.message} {why.message}", next_step=why.next_step)
        return unpreempted(view, workload, facts["queue"], finding) if why.id == "pod-gpus-busy" else finding
    return unpreempted(view, workload, facts["queue"], finding) if "allows to fit only" in finding.evidence else finding


def awaiting_topology(view: View, workload: Obj) -> Finding | None:
    """Return a finding if a workload's checks passed a while ago, and Kueue has still not chosen its nodes."""
    sets = dig(workload, "status", "admission", "podSetAssignments", default=())
    steps = (*dig(workload, "status", "admissionChecks", default=()), condition(workload, "QuotaReserved") or {})
    lately = any(view.is_within(SETTLING, each.get("lastTransitionTime")) for each in steps)
    delayed = any(each.get("delayedTopologyRequest") == "Pending" for each in sets)
    if not delayed or lately or view.is_new(workload) or condition(workload, "Evicted"):
        return None
    message = "The workload has its quota and has passed its checks, and Kueue has not placed it on the new nodes."
    next_step = "Check that they are Ready, and have the flavor's nodeLabels and every label of its Topology."
    message = " ".join([message, *view.once(_unlabelled_levels)[:3]])
    return warning("queue-topology", ref(workload), message, next_step, "delayedTopologyRequest: Pending")
