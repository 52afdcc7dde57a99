"""ClusterPolicies and NVIDIADrivers that the operator cannot reconcile."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...model.findings import Finding, Severity, error, info, warning
from ...model.kinds import CLUSTER_POLICY, DAEMON_SET, GPU_CLUSTER, NVIDIA_DRIVER
from ...model.objects import Obj, condition, dig, labels_of, matches, name_of, ref
from ...model.pods import GPU_TOLERATION, allocatable, is_ready, tolerates
from ...model.text import some
from ..causes import STACK, quote, refined
from ..context.facts import node_facts
from ..devices.nodes import is_starting_up
from ..evidence.pulls import pull_failure
from ..labelling.nfd import shows_nvidia
from ..operands.stack import first_failures
from ..parts import gpu_nodes, policy_of, stack_pods
from ..rules import Rule
from ..selectors import is_lasting, near_miss
from ..view import View
from .nvidia import driver_image

OPTED_OUT = "nvidia.com/gpu.deploy.operands"
_CONFLICT = re.compile(r"ConflictingNodeSelector|conflicting NVIDIADriver NodeSelectors|NVIDIADrivers match the same")


def partial_pin(policy: Obj) -> Finding | None:
    driver = dig(policy, "spec", "driver", default={})
    if not driver.get("version") or (driver.get("repository") and driver.get("image")):
        return None
    message = (
        "The ClusterPolicy pins driver.version without a repository and image, which makes a malformed image path."
    )
    next_step = "Set its driver.repository and driver.image too (under site.yml, gpuready_driver sets all three)."
    return error("driver-pin-incomplete", ref(policy), message, next_step, f"version: {driver['version']}")


def refusal(obj: Obj) -> Finding | None:
    """Return a finding for an Error condition, unless it only says that operands are not ready."""
    failed = condition(obj, "Error")
    if not failed or failed.get("reason") in ("OperandNotReady", "DriverNotReady", "Reconciled"):
        return None
    said = quote(f"{failed.get('reason')}: {failed.get('message', '')}")
    if _CONFLICT.search(said) and "cannot use" not in said:  # a selector that is not allowed has the same reason
        message = "Two NVIDIADrivers select the same node, so neither is rolled out."
        return error("driver-selector-conflict", ref(obj), message, "Make their nodeSelectors disjoint.", said)
    message = f"The GPU Operator cannot carry out the {obj['kind']}."
    finding = error("reconcile-failed", ref(obj), message, "", said)
    found = refined(finding, STACK, text=failed.get("message", ""))
    if found is finding:
        return replace(finding, message=f"{message} It says: {said}", next_step="Correct what the operator names.")
    return found


def _has_pulled(view: View, policy: Obj) -> bool:
    """Return whether the driver's image path is sound: that version runs, or a pod fails for another reason."""
    pods = [pod for part, pod in view.once(stack_pods) if part.link == "driver"]
    crashed = any(not is_ready(pod) and pod.get("status") and not pull_failure(pod) for pod in pods)
    pinned = f"{policy['spec']['driver']['version']}."
    loaded = (node_facts(node)["driver"] for node in view.once(gpu_nodes).values())
    return (
        crashed
        or any(pinned.startswith(f"{each}.") for each in loaded if each)
        or any(
            re.match(rf"\w.*\w:{re.escape(str(policy['spec']['driver']['version']))}", driver_image(pod))
            for pod in pods
        )
    )


def _fails_otherwise(view: View) -> bool:
    """Return whether every driver pod runs, and another operand fails for a known cause."""
    pods = [pod for part, pod in view.once(stack_pods) if part.link == "driver"]
    known = (each for _, each in view.once(first_failures) if each.id != "container-crash")
    return bool(pods) and all(map(is_ready, pods)) and any(known)


def harmless_pin(view: View) -> Iterator[Finding]:
    """Report an incomplete pin that has broken no driver pod yet. It comes late, since it explains no other fault."""
    policy = view.once(policy_of)
    if not policy or not dig(policy, "spec", "driver", "enabled", default=True):
        return
    if (pin := partial_pin(policy)) and not _has_pulled(view, policy) and _fails_otherwise(view):
        yield pin


def bad_policies(view: View) -> Iterator[Finding]:
    if (policy := view.once(policy_of)) is None:
        return
    for other in view.seen(CLUSTER_POLICY):
        if other is not policy:
            message = f"The operator follows {name_of(policy)} alone, so nothing in this one has any effect."
            said = f"state: {dig(other, 'status', 'state', default='none')}"
            yield warning("cluster-policy-ignored", ref(other), message, "Move its settings over and delete it.", said)
    if rival := next(iter(view.seen(GPU_CLUSTER)), None):
        message = f"The ClusterPolicy cannot exist beside {ref(rival)}, so the operator has stopped reconciling it."
        said = dig(condition(policy, "Error"), "message", default="")
        yield error("gpu-cluster-conflict", ref(policy), message, "Delete one of the two.", said)
    elif (
        dig(policy, "spec", "driver", "enabled", default=True)
        and (pin := partial_pin(policy))
        and not _has_pulled(view, policy)
        and not _fails_otherwise(view)
    ):
        yield replace(pin, nodes=tuple(name for name, node in view.once(gpu_nodes).items() if not allocatable(node)))
    elif finding := refusal(policy):
        yield finding


def unused_driver(driver: Obj) -> Finding:
    message = (
        "The ClusterPolicy runs a driver of its own. Before GPU Operator 26.3 this NVIDIADriver competes with it, "
        "which stalls upgrades and new nodes; later releases ignore it."
    )
    next_step = "Delete the NVIDIADriver, or set driver.useNvidiaDriverCRD (with Helm, driver.nvidiaDriverCRD.enabled)."
    return warning("nvidia-driver-unused", ref(driver), message, next_step, "useNvidiaDriverCRD: false")


def _conflict(view: View, driver: Obj, finding: Finding) -> Finding:
    """Return the finding with the NVIDIADrivers that share a node with this one, or say that none does any more."""

    def selected(each: Obj) -> set[str]:
        selector = dig(each, "spec", "nodeSelector", default={})
        return {name for name, node in view.once(gpu_nodes).items() if matches(labels_of(node), selector)}

    own = selected(driver)
    if rivals := [name_of(each) for each in view.seen(NVIDIA_DRIVER) if each is not driver and selected(each) & own]:
        return replace(finding, message=f"{finding.message} This one shares nodes with {some(rivals)}.")
    if not own:
        return finding
    message = (
        "The NVIDIADriver is marked as in conflict, and no other that was read selects its nodes: the operator has "
        "not looked again since the conflict ended."
    )
    return replace(
        finding, message=message, next_step="Edit or annotate it, or restart the operator, so that it is reconciled."
    )


def bad_drivers(view: View) -> Iterator[Finding]:
    policy = view.once(policy_of)
    for driver in view.seen(NVIDIA_DRIVER):
        if policy and not dig(policy, "spec", "driver", "useNvidiaDriverCRD") and not view.seen(GPU_CLUSTER):
            found = unused_driver(driver)
            idle = "The ClusterPolicy does not use NVIDIADrivers, so from GPU Operator 26.3 this one is ignored."
            own = dig(policy, "spec", "driver", "enabled", default=True)
            yield found if own else replace(found, message=idle)
        elif finding := refusal(driver):
            yield _conflict(view, driver, finding) if finding.id == "driver-selector-conflict" else finding


def skipped_nodes(view: View) -> Iterator[Finding]:
    """Report nodes that the operands skip, by a label or a taint. Nothing is Pending then, so nothing else shows it."""
    if (policy := view.once(policy_of)) is None:
        return
    plugin = view.one(DAEMON_SET, "nvidia-device-plugin-daemonset", dig(policy, "status", "namespace", default="-"))
    per_part = dig(policy, "spec", "devicePlugin", "tolerations")  # where early releases keep them
    from_policy = dig(policy, "spec", "daemonsets", "tolerations") or per_part or [GPU_TOLERATION]
    tolerations = dig(plugin, "spec", "template", "spec", "tolerations") or from_policy
    for name, node in view.once(gpu_nodes).items():
        if labels_of(node).get(OPTED_OUT) == "false":
            message = "The node is opted out of the GPU Operator."
            next_step = "Remove the label, if its GPUs are wanted."
            yield info("node-opted-out", ref(node), message, next_step, f"{OPTED_OUT}=false", nodes=(name,))
            continue
        for taint in filter(is_lasting, dig(node, "spec", "taints", default=()) if shows_nvidia(node) else ()):
            if not tolerates(tolerations, taint) and not is_starting_up(view, node, taint):
                said = f"{taint['key']}:{taint['effect']}"
                message = f"The operands do not tolerate the taint {said}, so they skip the node."
                message += near_miss({"tolerations": tolerations}, [taint])
                next_step = (
                    "Add the taint to the ClusterPolicy's daemonsets.tolerations beside nvidia.com/gpu (under "
                    "site.yml, list it in the pool's taints)."
                )
                if dig(policy, "spec", "driver", "useNvidiaDriverCRD"):
                    next_step += " An NVIDIADriver needs it in its own spec.tolerations."
                # Operands that were there before the taint run on, until they are next replaced.
                severity: Severity = "warning" if allocatable(node) else "error"
                yield Finding("taint-not-tolerated", severity, ref(policy), message, next_step, said, (name,))


RULES = (
    Rule("policy", bad_policies),
    Rule("policy", bad_drivers),
    Rule("policy", skipped_nodes),
    Rule("allocatable", harmless_pin),
)
