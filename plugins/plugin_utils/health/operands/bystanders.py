"""Pods that ask for no GPU, and that NVIDIA's runtime keeps from starting."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...model.findings import Finding, error
from ...model.kinds import POD
from ...model.objects import Obj, dig, is_deleting, ref
from ...model.pods import allocatable, container_statuses, gpu_requests, is_finished, is_ready, unshown
from .. import causes
from ..edge.signs import gpu_wish
from ..parts import expects_gpus, gpu_nodes, operands, part_of, policy_of
from ..rules import Rule
from ..view import View

_NVIDIAS = re.compile(
    r"nvidia-(container-(cli|runtime|toolkit)\b(?!-daemonset)|cdi-hook|ctk)|CDI devices [\w.-]*nvidia\.com/"
    r"|no runtime for \W{1,2}nvidia|nvidia driver modules are not yet loaded"
)
_WRAPPER = re.compile(r"exec: (runc|crun): not found|decode container status|terminate succ?ess?fully: exit status 127")
_OPERATORS = re.compile(r"/usr/local/nvidia/toolkit/|nvidia-container-[\w-]+\.real")  # as its toolkit pod installs it


def runtime_error(view: View, pod: Obj) -> str:
    """Return the error in which NVIDIA's runtime or hook fails to start a pod, if there is one."""
    if is_ready(pod) or is_finished(pod):
        return ""
    said = []
    for status in container_statuses(pod):
        ended = dig(status, "state", "terminated") or dig(status, "lastState", "terminated", default={})
        if "running" not in (status.get("state") or ()):
            said += [dig(status, "state", "waiting", "message", default=""), ended.get("message") or ""]
    if dig(pod, "status", "phase") == "Pending":
        said.append(view.warning(pod, "FailedCreatePodSandBox"))
    return next(filter(_NVIDIAS.search, said), "")


def as_bystander(view: View, pod: Obj, finding: Finding) -> Finding:
    """Return the finding about a pod that asks for no GPU, with why NVIDIA's runtime handles it at all."""
    if expects_gpus(pod["spec"]) or gpu_wish(pod) or "runtimeClassName" in unshown(pod) or not runtime_error(view, pod):
        return finding
    return replace(
        finding,
        message=f"{finding.message} The pod asks for no GPU: it is hit because the node runs every pod through "
        "NVIDIA's runtime or hook, which gives GPUs to any image that sets NVIDIA_VISIBLE_DEVICES.",
        next_step=f"{finding.next_step} If the pod needs no driver, set that variable to void in it, or make runc the "
        "default runtime and give GPU pods a RuntimeClass.",
    )


def leftover_runtimes(view: View) -> Iterator[Finding]:
    """Report GPU nodes whose runtime still calls the toolkit of a GPU Operator that is gone."""
    if not view.sees_operands or view.once(policy_of):
        return
    idle = {name for name, node in view.once(gpu_nodes).items() if not any(allocatable(node).values())}
    idle -= view.once(operands).keys()
    for pod in view.seen(POD) if idle else ():
        node = dig(pod, "spec", "nodeName")
        if node not in idle or is_deleting(pod) or part_of(pod) or gpu_requests(pod["spec"]):
            continue
        if named := _OPERATORS.search(said := runtime_error(view, pod)):
            message = (
                "The GPU Operator is gone, and has left nvidia as the default runtime of the node's container "
                "runtime. Without the operator's driver and toolkit, that fails pods that ask for no GPU."
            )
            next_step = (
                "Make runc the default runtime again, remove the nvidia entries from the runtime's configuration, "
                "and restart it. Or install the operator again."
            )
            evidence = causes.quote(said, named.start())
            yield error("runtime-misconfigured", ref(pod), message, next_step, evidence, nodes=(node,))


def broken_wrappers(view: View) -> Iterator[Finding]:
    """Report a runtime wrapper that fails pods for as long as the driver is not loaded.

    The finding names no node, so that it stands beside the driver's own, which hides the node's other faults.
    """
    for pods in view.once(operands).values():
        if not any(part.link == "driver" and not is_ready(pod) and not view.is_new(pod) for part, pod in pods):
            continue
        for pod in (pod for part, pod in pods if part.link != "driver" and not view.is_new(pod)):
            said = runtime_error(view, pod)
            if _WRAPPER.search(said) and (seen := causes.recognised(said, causes.RUNTIME)):
                yield replace(seen.finding(ref(pod)), severity="warning")
                break


RULES = (Rule("toolkit", leftover_runtimes), Rule("toolkit", broken_wrappers))
