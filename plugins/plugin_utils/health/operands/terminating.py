"""Pods that are still there long after their deletion: they hold GPUs, or keep their replacement from starting."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from ...model.findings import Finding, warning
from ...model.kinds import NODE, POD
from ...model.objects import Obj, condition, dig, is_deleting, ref
from ...model.pods import container_statuses, unshown
from ...model.text import some
from ..causes import KILLING, quote, recognised
from ..context.facts import node_facts
from ..demand import loss, weighed
from ..parts import any_part, gpu_nodes, part_of
from ..queueing.defects import own_facts, with_defect
from ..rules import Rule
from ..view import SETTLING, View
from ..workloads.claims import may_use_gpus
from .controllers import is_replaced

_CLEARED_BY = {"kueue.x-k8s.io/managed": "Kueue", "batch.kubernetes.io/job-tracking": "the Job controller"}


def is_overdue(view: View, pod: Obj) -> bool:
    """Return whether a pod is still there long after its grace period ended, which is its deletionTimestamp."""
    if seconds := dig(pod, "metadata", "terminatingSeconds"):  # `describe` shows an age, and no time
        return seconds > SETTLING.total_seconds()
    with suppress(TypeError, ValueError):
        return view.outlook.now - datetime.fromisoformat(pod["metadata"]["deletionTimestamp"]) > SETTLING
    return False


def _overdue(view: View) -> list[Obj]:
    going = (pod for pod in view.seen(POD) if is_deleting(pod) and dig(pod, "status", "phase") != "Succeeded")
    return [pod for pod in going if is_overdue(view, pod)]


def _why(view: View, pod: Obj) -> tuple[str, str]:
    """Return why a pod does not go, and what to do."""
    name, finalizers = dig(pod, "spec", "nodeName"), dig(pod, "metadata", "finalizers", default=())
    node = view.nodes.get(name)
    runs = any("running" in (status.get("state") or ()) for status in container_statuses(pod))
    if node and condition(node, "Ready", "Unknown"):
        return (
            "The node's kubelet has stopped reporting, so nothing confirms that its containers have ended.",
            "Bring the node back. If the machine is off for good, delete the Node.",
        )
    if finalizers and (not runs or (not node and view.whole(NODE))):
        owners = some(dict.fromkeys(_CLEARED_BY.get(each, "the controller that set it") for each in finalizers))
        return (
            f"The pod runs nothing, and the finalizer {some(finalizers)} keeps it.",
            f"Get {owners} to finish with the pod. If that controller is gone, remove the finalizer by hand.",
        )
    secrets = [dig(each, "name") for each in dig(pod, "spec", "imagePullSecrets", default=())]
    if name and not node and view.whole(NODE) and len(set(secrets)) < len(secrets):
        return (
            "The pod's node is gone, and Kubernetes cannot clear up a pod that lists an imagePullSecret twice. The "
            "GPU Operator makes such pods before 23.9.2.",
            "Delete the pod with --force --grace-period=0. Upgrade the operator, or list each secret once.",
        )
    if seen := recognised(view.warning(pod, "FailedKillPod"), KILLING, node_facts(node) if node else {}):
        return seen.message, seen.next_step
    if runs:
        return (
            "A container outlives SIGKILL, as a process does that is blocked in the kernel: in the GPU's driver "
            "after a GPU fault, or on a dead network mount.",
            "Look for Xid and hung tasks in the node's dmesg, then drain and reboot the node. Deleting the pod by "
            "force leaves the process on the GPU.",
        )
    if "finalizers" in unshown(pod):
        return (
            "The pod runs nothing: a finalizer keeps it, or the kubelet cannot remove its network or volumes.",
            "Save the pod with -o yaml, which shows its finalizers.",
        )
    return (
        "The containers have ended, and the kubelet cannot remove the pod's network, volumes or claimed devices.",
        "Get the CNI, CSI or DRA plugin that the kubelet's log names running on the node.",
    )


def _stuck(view: View, pod: Obj, message: str) -> Finding:
    why, next_step = _why(view, pod)
    since = f"deletionTimestamp: {pod['metadata']['deletionTimestamp']}, node: {dig(pod, 'spec', 'nodeName')}"
    said = view.warning(pod, "FailedKillPod") or since
    return warning("pod-terminating", ref(pod), f"{message} {why}", next_step, quote(said))


def stuck_parts(view: View) -> Iterator[Finding]:
    """Report a part's pod that does not go, unless another has taken over."""
    for pod in view.once(_overdue):
        part, name = any_part(pod), dig(pod, "spec", "nodeName")
        if part and part.name == "CUDA validator":  # the validator makes a new one, under another name
            if may_use_gpus(pod):
                yield _stuck(view, pod, "The validator's test pod is stuck in Terminating, and holds a GPU.")
        elif part and part.per_node and name and (part.link != "nfd" or name in view.once(gpu_nodes)):
            message = f"The {part.name} pod is stuck in Terminating, and its DaemonSet starts no other until it goes."
            yield weighed(view, part, replace(_stuck(view, pod, message), nodes=(name,)))
        elif part and not part.per_node and not is_replaced(view, part, pod):
            message = f"The {part.name} pod is stuck in Terminating, and no other is ready, so {loss(part)}."
            yield weighed(view, part, _stuck(view, pod, message))


def stuck_workloads(view: View) -> Iterator[Finding]:
    for pod in view.once(_overdue):
        if may_use_gpus(pod) and not part_of(pod):
            yield with_defect(view, _stuck(view, pod, "The GPU pod is stuck in Terminating."), own_facts(pod))


RULES = (Rule("policy", stuck_parts), Rule("pod", stuck_workloads))
