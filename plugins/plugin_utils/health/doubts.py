"""What keeps a diagnosis with no error or warning from a clean conclusion: all that is not known to be healthy."""

import re
from collections.abc import Iterator, Sequence

from ..model.findings import Finding
from ..model.kinds import NAMESPACE, NODE
from ..model.objects import Obj, annotations_of, dig, is_deleting, name_of, namespace_of, ref
from ..model.pods import allocatable, container_statuses, is_finished, is_ready, quantity
from .devices.node_conditions import in_service, verdict
from .evidence.restarts import has_settled, keeps_crashing
from .parts import gpu_nodes, node_of, stack_pods
from .statuses import doubtful_objects
from .view import View

# The notes that healthy clusters get. Any other rules out a clean conclusion.
_HARMLESS_NOTES = {
    *("snapshot-partial", "access-partial", "check-skipped", "openshift-upgrade-checked", "intel-capacity"),
    # What may be meant, or is a risk that has done no harm.
    *("node-cordoned", "node-opted-out", "intel-node-left-out", "nfd-overlap", "plugins-overlap"),
    *("plugin-exposes-rdma", "sharing-config-unused", "sharing-key-ignored", "operand-before-driver"),
    *("upgrade-available", "operator-version-moved", "queue-gpus-only", "subscription-stays-behind"),
    *("daemonset-skips-node", "operand-setting-ignored"),
    "machine-failed",  # a note only for a Machine without GPUs
    # What has only just begun.
    *("admission-check-pending", "catalog-unreachable", "namespace-terminating"),
    # What Ready pods log and get over.
    *("api-server-unreachable", "reconcile-failed", "host-path-unusable", "plugin-gpu-unsupported"),
    *("exporter-profiling", "exporter-incompatible", "workload-misconfigured", "cuda-library-missing"),
    *("cuda-out-of-memory", "nccl-error"),
}
# Kubernetes sets these taints itself, nearly all for faults. Any other key is the owner's choice.
_OWN_TAINTS = ("node.kubernetes.io", "node.cloudprovider.kubernetes.io")
_HARMLESS_TAINTS = ("unschedulable",)
_TAINTS_AT_START = ("not-ready", "unreachable", "network-unavailable", "uninitialized")
_CONFIG_STATE = "machineconfiguration.openshift.io/state"
_HARMLESS_CONFIG_STATES = ("Done", "Working", "Rebooting")
_FAULTY = re.compile(  # in a taint
    r"unhealthy|(?<![a-z])(?:xid|fault(?!-?toleran)|fail(?!-?over|-?safe|ure-domain)|error"
    r"|broken|degraded|quarantine)",
    re.I,
)
Doubt = tuple[str, str]  # a noun to count it by, and what cannot be vouched for


def _is_harmless(view: View, node: Obj, taint: Obj) -> bool:
    domain, _, name = str(taint.get("key")).partition("/")
    if domain in _OWN_TAINTS and taint.get("effect") != "PreferNoSchedule":
        return name in _HARMLESS_TAINTS or (name in _TAINTS_AT_START and view.is_new(node))
    return not _FAULTY.search(f"{taint.get('key')}={taint.get('value')}")


def _conditions(view: View) -> Iterator[Doubt]:
    for name, node in view.once(in_service).items():
        if not is_ready(node):
            yield "node condition", f"{name} has no Ready=True"
        for each in dig(node, "status", "conditions", default=()):
            unchecked = each.get("status") == "Unknown" and view.is_new(node)
            if verdict(each) != "well" and not unchecked:
                yield "node condition", f"{name} has {each.get('type')}={each.get('status')}"
        for taint in dig(node, "spec", "taints", default=()):
            if not _is_harmless(view, node, taint):
                yield "taint", f"{name} has {taint.get('key')}"
        if (state := annotations_of(node).get(_CONFIG_STATE) or "Done") not in _HARMLESS_CONFIG_STATES:
            yield "node condition", f"{name} has the machine config state {state}"


def _offers_devices(node: Obj) -> bool:
    offered = dig(node, "status", "allocatable", default={})
    for_machines = any(name.startswith("nvidia.com/") and quantity(count) for name, count in offered.items())
    return bool(allocatable(node)) or for_machines or not offered  # the last is known only by its labels


def _supply(view: View) -> Iterator[Doubt]:
    by_claim = any(part.name == "DRA driver" for part, _ in view.once(stack_pods))
    if not by_claim and not any(map(_offers_devices, view.once(gpu_nodes).values())):
        yield from (("node", f"{name} offers no GPU, nor does any other") for name in view.once(gpu_nodes))


def _deletions(view: View) -> Iterator[str]:
    used = {namespace_of(pod) for pod, _ in view.gpu_pods} | {namespace_of(pod) for _, pod in view.once(stack_pods)}
    namespaces = (each for each in view.seen(NAMESPACE) if name_of(each) in used)
    for obj in filter(view.is_long_deleted, (*view.once(gpu_nodes).values(), *namespaces)):
        yield f"{ref(obj)}: still being deleted"


def _device_health(pod: Obj) -> Iterator[str]:
    """Yield what the kubelet says of a pod's devices, unless it is well. Many DRA drivers report no health."""
    for status in container_statuses(pod):
        for held in status.get("allocatedResourcesStatus") or ():
            known = ("Healthy", "Unknown", None) if str(held.get("name")).startswith("claim:") else ("Healthy", None)
            states = (each.get("health") for each in held.get("resources") or ())
            yield from (f"its {held.get('name')} is {state}" for state in states if state not in known)


def _of_gpu_pod(view: View, pod: Obj) -> str:
    """Judge a pod that is not Pending or failing. It must show that it runs, on a node and GPUs that are there."""
    if is_finished(pod) or is_deleting(pod):
        return ""
    if not (is_ready(pod) or dig(pod, "status", "phase") == "Running"):
        return "no sign that it runs"
    if view.whole(NODE) and node_of(pod) not in view.nodes:
        return "its node does not exist"
    return "restarted often" if keeps_crashing(view, pod) else next(_device_health(pod), "")


def _pods(view: View) -> Iterator[str]:
    for pod, _ in view.gpu_pods:
        if why := _of_gpu_pod(view, pod):
            yield f"{ref(pod)}: {why}"
    for part, pod in view.once(stack_pods):
        if (not part.per_node or node_of(pod) in view.once(in_service)) and not has_settled(view, pod):
            yield f"{ref(pod)}: restarted often"


def _notes(view: View, findings: Sequence[Finding]) -> Iterator[Doubt]:
    for each in findings:
        elsewhere = each.nodes and all(name in view.nodes and name not in view.once(gpu_nodes) for name in each.nodes)
        if each.id not in _HARMLESS_NOTES and not elsewhere:
            yield "note", each.id


def doubts(view: View, notes: Sequence[Finding]) -> list[Doubt]:
    """Return the nodes, conditions, taints, objects and notes that are not of a form known to be healthy."""
    objects = (("object", each) for each in (*doubtful_objects(view), *_deletions(view), *_pods(view)))
    return list(dict.fromkeys((*_conditions(view), *_supply(view), *objects, *_notes(view, notes))))
