"""GPU work that asks for no NVIDIA or Intel resource, or that shows only in a custom resource."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import islice

from ...model.findings import Finding, warning
from ...model.kinds import DAEMON_SET, POD, Kind
from ...model.labels import GPU
from ...model.objects import Obj, condition, dig, is_deleting, labels_of, name_of, ref
from ...model.pods import gpu_requests, is_finished, is_ready, quantity
from ...model.snapshot import Objects, Query
from .. import causes
from ..evidence.containers import trouble
from ..evidence.unexplained import told
from ..operands.daemons import skipping
from ..parts import any_part, first_container, gpu_nodes, has_nvidia
from ..rules import Rule
from ..view import SETTLING, View, last_seen
from ..workloads.arrivals import as_note, first_gpus_due, is_starting, unless_growing
from .signs import MENTION, WORKLOAD_KINDS, dependency_of, gpu_wish

_MOST = 50  # of each of these checks' objects
_MEMORY_LABEL = f"{GPU}.memory"
_AMD = re.compile(r"amd(?!64)|rocm")
_AMD_LABEL = re.compile(r"/amd-v?gpu$|/pci-(\w+_)?1002\b")
_FAILED = ("Failed", "ReplicaFailure", "RayClusterReplicaFailure")  # the types of conditions
_FAULT = re.compile(r"Fail|Error|Invalid|NotFound")  # in the reason for not being Ready
# A controller passes on what the API server, a scheduler or a container has said. CREATION's last row fits anything.
RELAYED = (*causes.CREATION[:-1], *causes.SCHEDULER, *causes.WORKLOAD)


def _others(view: View) -> list[tuple[Obj, str]]:
    """Return the pods that do not run and want a GPU in a way that other rules do not count, each with that way."""
    pods = (pod for pod in view.seen(POD) if not (is_ready(pod) or is_finished(pod) or is_deleting(pod)))
    wanting = ((pod, how) for pod in pods if (how := gpu_wish(pod)) and not gpu_requests(pod.get("spec") or {}))
    return [(pod, how) for pod, how in wanting if not (any_part(pod) or dependency_of(pod) or is_starting(view, pod))]


def _unmeasured(view: View) -> list[Obj]:
    """Return the NVIDIA nodes, if none has the label that gives its GPUs' memory."""
    nodes = list(filter(has_nvidia, view.once(gpu_nodes).values()))
    return [] if any(_MEMORY_LABEL in labels_of(node) for node in nodes) else nodes


def scheduler_message(view: View, pod: Obj) -> str:
    if dig(pod, "spec", "nodeName"):
        return ""
    said = dig(condition(pod, "PodScheduled", "False"), "message")
    return said or view.warning(pod, "FailedScheduling", "Unschedulable")


def _without_plugin(view: View, resource: str) -> Finding | None:
    """Return why no node offers another vendor's resource, if its device plugin leaves out the nodes."""
    nodes = list(view.nodes.values())
    if any(quantity(dig(node, "status", "allocatable", resource, default=0)) for node in nodes):
        return None
    owners = [
        each
        for each in view.seen(DAEMON_SET)
        if dependency_of(each) == "GPU device plugin"
        and bool(_AMD.search(f"{name_of(each)} {dig(first_container(each), 'image')}")) == bool(_AMD.search(resource))
    ]
    marked = [node for node in nodes if any(map(_AMD_LABEL.search, labels_of(node)))] if _AMD.search(resource) else []
    return None if view.is_new(*owners, *marked) else skipping(view, owners, marked or nodes)


def _pending(view: View, pod: Obj, how: str, said: str) -> Finding:
    message = f"The pod wants a GPU by {how}, and is Pending."
    found = warning("pod-unschedulable", ref(pod), message, "Act on the scheduler's message.", causes.quote(said))
    if how.endswith("gpu-memory") and "GPU memory" in said and (nodes := view.once(_unmeasured)):
        why = f"The scheduler takes a GPU's memory from the node label {_MEMORY_LABEL}, which no GPU node has."
        next_step = (
            f"Label the GPU nodes, such as {name_of(nodes[0])}, with {_MEMORY_LABEL} in MiB. GPU feature discovery "
            "does so, except for a GPU with unified memory, such as the GB10."
        )
        return replace(found, message=f"{message} {why}", next_step=next_step)
    resource = how.rpartition(" ")[2]
    if f"Insufficient {resource}" in said:  # a name that no node offers has a rule of its own
        if skipped := view.cached((_without_plugin, resource), lambda: _without_plugin(view, resource)):
            message = f"{message} No node offers that. {skipped.message}"
            return unless_growing(view, pod, replace(found, message=message, next_step=skipped.next_step))
        next_step = "Wait for a pod to finish, or add nodes. If none holds that resource, check its device plugin."
        return replace(found, severity="info", message=f"{message} No node has enough free.", next_step=next_step)
    found = causes.refined(found, causes.SCHEDULER, text=said, then="")
    if view.once(first_gpus_due):
        return as_note(found, "The GPU nodes are still starting, so wait.")
    return unless_growing(view, pod, found)


def stuck_pods(view: View) -> Iterator[Finding]:
    for pod, how in view.once(_others)[:_MOST]:
        if dig(pod, "spec", "schedulingGates"):
            continue
        if said := scheduler_message(view, pod):
            yield _pending(view, pod, how, said)
        elif dig(pod, "spec", "nodeName") and (found := trouble(view, pod, causes.WORKLOAD)):
            message = f"The pod wants a GPU by {how}, and does not run."
            plain = warning("pod-failing", ref(pod), message, "Read its log and its events.", found.said)
            yield found.cause.explaining(plain) if found.cause else told(plain, found)


def saved_resources(view: View) -> dict[str, Obj]:
    """Return the workloads' custom resources that saved files hold. A live cluster is not asked for them."""
    if not isinstance(view.source, Objects):
        return {}
    kinds = (Kind(version, name, f"{name.lower()}s") for name, version in WORKLOAD_KINDS.items())
    return {ref(obj): obj for kind in kinds for obj in view.source.load(Query(kind)).objects.values()}


def _failure_of(view: View, obj: Obj) -> str:
    """Return what a workload's status says of a failure that lasts, or that happened within a day."""
    status = obj.get("status") or {}
    failed = next(filter(None, (condition(obj, each) for each in _FAILED)), {})
    ended = status.get("endTime") or (failed.get("lastTransitionTime") if failed.get("type") == "Failed" else None)
    if ended and not view.is_within(timedelta(days=1), ended):
        return ""
    if any(str(status.get(key)).lower() == "failed" for key in ("state", "jobDeploymentStatus")):
        failed = failed or {"message": status.get("message") or status.get("reason") or "Failed"}
    if not condition(obj, "Ready"):
        unready = condition(obj, "Ready", "False") or {}
        failed = failed or dig(status, "modelStatus", "lastFailureInfo")
        failed = failed or (unready if _FAULT.search(unready.get("reason", "")) else {})
    if dig(waiting := dig(status, "containerState", "waiting"), "reason", default="").endswith("BackOff"):
        failed = failed or waiting  # a Notebook's
    return failed.get("message") or failed.get("reason") or ""


def wants_gpus(value: object) -> bool:
    """Return whether any template or container in a custom resource wants a GPU."""
    if isinstance(value, list):
        return any(map(wants_gpus, value))
    if not isinstance(value, dict):
        return False
    stated = value.get("limits") or value.get("requests")
    limits = {"limits": stated if isinstance(stated, dict) else {}}
    own = gpu_wish(value) or gpu_wish({"spec": {"containers": [{"resources": limits}]}})
    return bool(own) or any(wants_gpus(child) for key, child in value.items() if key != "status")


def _failed(subject: str, message: str, said: str) -> Finding:
    next_step = "Act on what its controller says in the evidence."
    return causes.refined(
        warning("pod-failing", subject, message, next_step, causes.quote(said)), RELAYED, None, said, ""
    )


def failed_resources(view: View) -> Iterator[Finding]:
    standing = (obj for obj in view.once(saved_resources).values() if not is_deleting(obj) and not view.is_new(obj))
    failed = ((obj, said) for obj in standing if (said := _failure_of(view, obj)))
    for obj, said in islice(((obj, said) for obj, said in failed if MENTION.search(said) or wants_gpus(obj)), _MOST):
        yield _failed(ref(obj), f"The {obj['kind']} wants GPUs, and has failed.", said)


def resource_events(view: View) -> list[Obj]:
    """Return the latest warning of each workload's custom resource, if it is recent and mentions a GPU."""
    latest = (events[0] for (kind, _, _), events in view.warnings.items() if kind in WORKLOAD_KINDS)
    return list(islice((each for each in latest if is_recent(view, each) and mentions_gpus(each)), _MOST))


def mentions_gpus(event: Obj) -> bool:
    """Return whether an event speaks of GPUs, other than in its own object's name."""
    said = event.get("message") or ""
    return bool(MENTION.search(said.replace(dig(event, "involvedObject", "name") or " ", " ")))


def is_recent(view: View, event: Obj) -> bool:
    last = last_seen(event)
    return not last or view.is_within(SETTLING, last)


def warned_resources(view: View) -> Iterator[Finding]:
    """Report such warnings. One with no known cause is a note, since controllers also warn of what they retry."""
    for event in view.once(resource_events):
        about = event["involvedObject"]
        subject = f"{about['kind']} {about.get('namespace') or event['metadata'].get('namespace')}/{about.get('name')}"
        obj = view.once(saved_resources).get(subject)
        if not (obj and (is_ready(obj) or view.is_new(obj) or dig(obj, "status", "state") == "ready")):
            found = _failed(subject, f"The {about['kind']}'s controller warns about its GPUs.", event["message"])
            yield found if causes.recognised(event["message"], RELAYED) else replace(found, severity="info")


RULES = tuple(Rule("pod", check, reach="edge") for check in (stuck_pods, failed_resources, warned_resources))
