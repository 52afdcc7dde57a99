"""Narrowing the nodes down for a Pending GPU pod, as the scheduler does."""

from dataclasses import replace

from ...model.findings import Finding, error, warning
from ...model.intel import RESOURCE_PREFIX
from ...model.objects import Obj, dig, is_deleting, name_of, ref
from ...model.pods import allocatable, container_gpus, container_statuses, is_ready
from ...model.text import some
from .. import causes, selectors
from ..parts import gpu_nodes
from ..view import View
from . import holders, neighbours
from .near_fits import untolerated, with_near_fits, with_small_nodes
from .unoffered import why_not_offered

CORRECT_SELECTOR = "Correct its nodeSelector or node affinity."
# A part of a passing taint's key, what it says of the nodes, and what to do.
_PASSING = (
    ("disk-pressure", "are short of disk", "Free or enlarge their disks: GPU images and models are large."),
    ("-pressure", "are short of memory or process ids", "Set limits on the pods there that have none."),
    ("ToBeDeletedBy", "are being removed by the autoscaler", "Wait for a new node, or check that the autoscaler runs."),
    *((key, "are about to be removed", "Wait for a new node.") for key in selectors.LEAVING),
    ("uninitialized", "wait for the cloud controller manager", "Get that controller running."),
    ("", "are out of service", "Check their conditions, and wait for any maintenance to end."),
)


def _offers(view: View) -> list[tuple[Obj, dict[str, int]]]:
    return [(node, allocatable(node)) for node in view.once(gpu_nodes).values()]


def _also_barring(view: View, spec: Obj) -> str:
    """Return the owner's taints that would keep a pod off every GPU node, even once they offer its resource."""
    barred = [
        [each for each in selectors.barring(spec, node) if not _is_automatic(each["key"])]
        for node in view.once(gpu_nodes).values()
    ]
    return selectors.taints_in_words(barred[0]) if barred and all(barred) else ""


def _is_automatic(key: str) -> bool:
    return key in selectors.LEAVING or key.startswith(("node.", "nvidia.com/"))


def obstacle(view: View, spec: Obj, asked: dict[str, int]) -> Finding | None:
    """Filter the nodes as the scheduler does, and return a finding for the filter that leaves none."""
    wanted = some(f"{count} {name}" for name, count in asked.items())
    offers = [(node, has) for node, has in view.once(_offers) if asked.keys() <= has.keys()]
    if not offers:
        others = {name for _, has in view.once(_offers) for name in has}
        why, next_step = why_not_offered(view, asked, others)
        message = f"The pod is Pending because no node offers {' with '.join(asked)}."
        message += f" On offer: {some(sorted(others))}." if others else ""
        message = f"{message} {why}".strip()
        if taints := _also_barring(view, spec):
            message += f" The pod also does not tolerate the GPU nodes' taint {taints}."
            next_step += " Give the pod that toleration too, unless the taint is only there while a node starts."
        return error("pod-resource-not-offered", "", message, next_step)
    largest = some(f"{max(has[name] for _, has in offers)} {name}" for name in asked)
    if not (offers := [(node, has) for node, has in offers if all(has[name] >= n for name, n in asked.items())]):
        message = f"The pod is Pending because it asks for {wanted}, and the largest node has {largest}."
        next_step = "A pod cannot span nodes: split it, or add a larger machine type."
        if len(asking := [each["name"] for each in spec.get("containers") or () if container_gpus(each)]) > 1:
            message += f" Containers do not share a GPU, so the requests of {some(asking)} add up."
            next_step = f"Ask for the GPU in one container only, or turn time-slicing on. {next_step}"
        return error("pod-too-large", "", message, next_step)
    nodes = [node for node, _ in offers]
    if not (offers := [(node, has) for node, has in offers if selectors.admits(spec, node)]):
        return with_small_nodes(view, spec, asked, _mismatch(spec, nodes, wanted))
    barred = [
        [each for each in selectors.barring(spec, node) if each["key"] not in selectors.LEAVING] for node, _ in offers
    ]
    if all(barred):
        taints = selectors.taints_in_words(fewest := min(barred, key=len))
        message = f"The pod is Pending because it does not tolerate {taints}, which the nodes with its GPUs have."
        message += selectors.near_miss(spec, fewest)
        next_step = "Add the toleration, or build the pod with the gpu_workload filter, which adds it."
        return error("pod-taint-not-tolerated", "", message, next_step)
    offers = [offer for offer, taints in zip(offers, barred, strict=True) if not taints]
    offers = [(node, has) for node, has in offers if is_ready(node) and not dig(node, "spec", "unschedulable")]
    if not offers:
        message = f"The pod is Pending because every node with {wanted} for it is cordoned or not Ready."
        finding = error("pod-nodes-cordoned", "", message, "Uncordon one, or wait for its maintenance to end.")
        return with_near_fits(view, spec, asked, finding)
    nodes = [node for node, _ in offers]
    if found := neighbours.oversized(spec, nodes) or _held_off(spec, nodes):
        return found
    free = [
        {name: has[name] - dig(view.used, name_of(node), name, default=0) for name in asked} for node, has in offers
    ]
    roomy = [node for node, spare in zip(nodes, free, strict=True) if all(spare[k] >= n for k, n in asked.items())]
    if not (roomy := [node for node in roomy if not untolerated(spec, node)]):
        names = [ref(pod)[4:] for node, _ in offers[:8] for pod in view.holders.get(name_of(node), ())]
        reason = f"it asks for {wanted}, and no node open to it has that free. Among the holders: {some(names, 4)}"
        finding = with_small_nodes(view, spec, asked, holders.with_causes(view, asked, nodes, busy(reason)))
        free = [spare for node, spare in zip(nodes, free, strict=True) if not untolerated(spec, node)]
        return with_near_fits(view, spec, asked, _with_spare(view, spec, asked, free, finding))
    crowded = neighbours.crowded(view, spec, roomy)
    return with_near_fits(view, spec, asked, crowded) if crowded else None


def _ending(view: View) -> list[str]:
    return [ref(pod)[4:] for pods in view.holders.values() for pod in pods if is_deleting(pod)]


def _idle(view: View) -> list[str]:
    def is_stuck(pod: Obj) -> bool:
        reasons = (dig(each, "state", "waiting", "reason", default="") for each in container_statuses(pod))
        return any(reason.endswith(("BackOff", "Error")) for reason in reasons)

    return [ref(pod)[4:] for pods in view.holders.values() for pod in pods if is_stuck(pod)]


def _with_spare(view: View, spec: Obj, asked: dict[str, int], free: list[dict[str, int]], finding: Finding) -> Finding:
    """Return a finding about busy GPUs with where GPUs are free all the same."""
    name, count = next(iter(asked.items()))
    if ending := view.once(_ending):
        why = f"Pods that are Terminating still hold GPUs: {some(ending, 4)}."
        finding = replace(finding, message=f"{finding.message} {why}")
    if idle := view.once(_idle):
        finding = replace(finding, message=f"{finding.message} Pods that cannot start hold GPUs too: {some(idle, 4)}.")
    if count > 1 and name.startswith(RESOURCE_PREFIX):
        why = "Where the plugin shares GPUs, that number counts shares, and one share gives a pod the whole GPU."
        step = "Unless they need several GPUs, let this pod and the holders each ask for 1."
        finding = replace(finding, message=f"{finding.message} {why}", next_step=f"{step} {finding.next_step}")
    elsewhere = [
        node
        for node, has in view.once(_offers)
        if has.get(name, 0) - dig(view.used, name_of(node), name, default=0) >= count
    ]
    if elsewhere and (term := selectors.unmet(spec, elsewhere)):
        why = f"Other nodes have room, but the pod selects {selectors.described(term, elsewhere)} there."
        return replace(
            finding, message=f"{finding.message} {why}", next_step=f"Widen its selector. {finding.next_step}"
        )
    if (spread := sum(max(0, spare[name]) for spare in free)) >= count:
        why = f"{spread} are free in all, but split over several nodes."
        return replace(
            finding,
            message=f"{finding.message} {why}",
            next_step=f"Pack small pods together, with the scheduler's MostAllocated scoring. {finding.next_step}",
        )
    return finding


def _held_off(spec: Obj, nodes: list[Obj]) -> Finding | None:
    """Return a finding if each of these nodes has a taint that Kubernetes or an autoscaler has put there for now."""
    keys = []
    for node in nodes:
        if not (barring := [each["key"] for each in untolerated(spec, node)]):
            return None
        keys.append(barring[0])
    meaning, next_step = next(words for sign, *words in _PASSING if sign in keys[0])
    message = (
        f"The pod is Pending because the nodes with its GPUs {meaning}, and have the taint {some(sorted(set(keys)))}."
    )
    return warning("pod-nodes-cordoned", "", message, f"{next_step} Do not tolerate that taint.")


def _mismatch(spec: Obj, nodes: list[Obj], wanted: str) -> Finding:
    selector = " or ".join(map(selectors.printed, selectors.affinity(spec)))
    if not any(selectors.admits({"nodeSelector": spec.get("nodeSelector")}, node) for node in nodes):
        selector = selectors.printed({"matchLabels": spec["nodeSelector"]})
    elif spec.get("nodeSelector"):
        selector += f", together with {selectors.printed({'matchLabels': spec['nodeSelector']})}"
    term = selectors.unmet(spec, nodes)
    told = selectors.described(term, nodes) if term else ""
    shown = "" if told.startswith(f"{selector}, and ") else f", {causes.quote(selector)}"
    message = f"The pod is Pending because no node with {wanted} matches its selector{shown}."
    if term:
        message += f" The pod selects {told}. {selectors.setter(term['key'])}"
    return error("pod-selector-mismatch", "", message, CORRECT_SELECTOR)


def busy(reason: str) -> Finding:
    how = "raising the plugin's sharedDevNum" if RESOURCE_PREFIX in reason else "MIG or time-slicing"
    next_step = f"Wait for a pod to finish, enlarge the pool, or share its GPUs by {how}."
    return warning("pod-gpus-busy", "", f"The pod is Pending because {reason}.", next_step)
