"""Why the GPU Operator does not act on its ClusterPolicy, or does not call it ready, where no pod fails."""

import re
from collections.abc import Iterator
from dataclasses import replace

from ...model.findings import Finding, Reason, info
from ...model.kinds import DEPLOYMENT, GPU_CLUSTER, NVIDIA_DRIVER, POD
from ...model.labels import NFD_PREFIX
from ...model.objects import Obj, condition, dig, is_deleting, labels_of, matches, name_of, ref
from ...model.pods import allocatable, is_ready
from ...model.text import some
from ..causes import quote
from ..devices.nodes import is_upgrading
from ..labelling.off_pci import off_pci
from ..operands.daemons import daemon_sets
from ..parts import gpu_nodes, operands, part_of, policy_of, stack_pods
from ..rules import Rule
from ..view import View
from .driver_owners import why_unowned
from .operator_state import unreplaced
from .policy import OPTED_OUT, refusal

_PRESENT = "nvidia.com/gpu.present"
_STATES = re.compile(r"states not ready: \[([\w -]+)\]")


def _is_uninstalled(view: View) -> bool:
    if not view.whole(POD):
        return False
    parts = (*map(part_of, view.seen(DEPLOYMENT)), *(part for part, _ in view.once(stack_pods)))
    return not any(part and part.name == "GPU Operator" for part in parts)


def _is_running(view: View) -> bool:
    return any(part.name == "GPU Operator" and is_ready(pod) for part, pod in view.once(stack_pods))


def _why_idle(view: View) -> Reason | None:
    """Return why nothing acts on the ClusterPolicy."""
    if not (policy := view.once(policy_of)):
        return None
    if is_deleting(policy):
        finalizers = some(dig(policy, "metadata", "finalizers", default=()))
        return (
            f"The ClusterPolicy is being deleted, and its operands go with it. Its finalizers are: {finalizers}.",
            "Let the deletion finish, by removing what still holds it up, and then create the ClusterPolicy again.",
        )
    if dig(policy, "status", "state") == "ignored":
        return (
            "The operator ignores the only ClusterPolicy: it most likely still follows a deleted one of another name.",
            "Restart the operator's pod.",
        )
    if view.once(_is_uninstalled):
        return (
            "No GPU Operator is installed, so nothing acts on the ClusterPolicy, which an uninstall can leave behind.",
            "Install the operator again, or delete the ClusterPolicy.",
        )
    return None


def _why_missing(view: View, node: Obj, part: str) -> Reason | None:
    policy = view.once(policy_of)
    if labels_of(node).get(_PRESENT) != "true":
        return (
            f"The operator has not labelled the node {_PRESENT}=true, its first step for a GPU node, so it is not "
            "reconciling: most likely it waits for its leader lease, or stops on an earlier error.",
            "Restart the operator's pod, and read the first error in its log.",
        )
    if part == "driver" and dig(policy, "spec", "driver", "useNvidiaDriverCRD") and not view.seen(NVIDIA_DRIVER):
        return (
            "The ClusterPolicy has driver.useNvidiaDriverCRD, so only an NVIDIADriver gives a node a driver, and none "
            "was seen.",
            "Create an NVIDIADriver that selects the node, or turn that setting off.",
        )
    drivers = view.seen(NVIDIA_DRIVER) if part == "driver" else []
    if drivers and dig(policy, "spec", "driver", "useNvidiaDriverCRD") and (unowned := why_unowned(view, node)):
        return unowned
    if drivers and not any(each.get("status") or view.is_new(each) for each in drivers):
        return (
            "No NVIDIADriver has a status, so the operator has most likely not reconciled any.",
            "Restart the operator's pod, and read the first error in its log.",
        )
    own = (each for each in drivers if matches(labels_of(node), dig(each, "spec", "nodeSelector", default={})))
    waiting = next((each for each in own if dig(each, "status", "state") == "notReady"), None)
    if waiting and not view.is_new(waiting) and daemon_sets(view, "validator") and not daemon_sets(view, "driver"):
        return _why_no_daemon_set(waiting, node)
    return None


def _why_no_daemon_set(driver: Obj, node: Obj) -> Reason:
    lead = f"The NVIDIADriver {name_of(driver)} selects it, is notReady and has no DaemonSet."
    needed = ["system-os_release.ID", "system-os_release.VERSION_ID"]
    needed += ["kernel-version.full"] if dig(driver, "spec", "usePrecompiled") else []
    if absent := [label for label in needed if NFD_PREFIX + label not in labels_of(node)]:
        return (
            f"{lead} The operator makes none for a node that lacks NFD's label {some(absent)}.",
            "Get NFD to publish that label: it needs its system and kernel sources.",
        )
    return (
        f"{lead} Most likely the operator has deleted it as stale, as it does with one that is due on no node.",
        "Compare its tolerations and nodeAffinity with the node. If they fit, restart the operator's pod.",
    )


def with_reason(view: View, finding: Finding, node: Obj, part: str) -> Finding:
    """Return the finding that a node has no pod of an operand, with what keeps the operator from making one."""
    why = view.once(_why_idle) or _why_missing(view, node, part)
    return replace(finding, message=f"{finding.message} {why[0]}", next_step=why[1]) if why else finding


def unattended(view: View, finding: Finding, node: Obj) -> Finding | None:
    """Return a finding about a node with no operands, with why the operator has not begun, even from partial files."""
    policy = view.once(policy_of)
    if view.once(operands).get(name_of(node)):
        return None
    why = view.once(_why_idle)
    if not why and dig(policy, "metadata", "creationTimestamp") and not dig(policy, "status"):
        why = (
            "The ClusterPolicy has no status, so the operator has never reconciled it: most likely the operator does "
            "not run, or waits for its leader lease.",
            "Start or restart the operator's pod, and read the first error in its log.",
        )
    elif not policy and _PRESENT not in labels_of(node) and view.once(_is_running):
        why = (
            "The GPU Operator runs and has not touched the node. No ClusterPolicy was seen, and without one it "
            "deploys nothing.",
            "Create a ClusterPolicy. If there is one, add it to the files.",
        )
    return replace(finding, message=f"{finding.message} {why[0]}", next_step=why[1]) if why else None


def _why_unready(view: View, policy: Obj, states: list[str]) -> Reason:
    if "state-dcgm-exporter" in states and dig(policy, "spec", "dcgmExporter", "serviceMonitor", "enabled"):
        return (
            "The exporter's ServiceMonitor is on, and older releases most likely wait for its CRD.",
            "Install the Prometheus operator's CRDs, or turn dcgmExporter.serviceMonitor off.",
        )
    if dig(policy, "spec", "daemonsets", "updateStrategy") == "OnDelete":
        return (
            "daemonsets.updateStrategy is OnDelete, so the pods keep their earlier settings until they are deleted.",
            "Delete that operand's pods, or use RollingUpdate.",
        )
    if "state-driver" in states and dig(policy, "spec", "sandboxWorkloads", "enabled"):
        return (
            "Most likely a driver pod is older than its DaemonSet's settings. With sandboxWorkloads.enabled, the "
            "operator upgrades no driver, whatever driver.upgradePolicy says.",
            "Drain each node and delete its driver pod.",
        )
    if "state-driver" in states:
        return (
            "Most likely a driver pod is older than its DaemonSet's settings, and nothing has replaced it.",
            "Turn driver.upgradePolicy.autoUpgrade on, or drain each node and delete its driver pod.",
        )
    if not view.sees_operands:
        return "The files may lack the pod that is not.", "Add all the pods of the operator's namespace to the files."
    return (
        "Either a DaemonSet counts a pod that is gone, or the operator has not reconciled since.",
        "Compare the desired and available counts of that operand's DaemonSet, and restart the operator.",
    )


def _unready_policy(view: View) -> Iterator[Finding]:
    """Note a ClusterPolicy that is not ready while its operands are. That holds up `helm --wait` and GitOps tools."""
    policy = view.once(policy_of)
    said = dig(condition(policy, "Error"), "message", default="") if policy else ""
    states = found[1].split() if (found := _STATES.search(said)) else []
    if not said and dig(policy, "status", "state") == "notReady":  # older releases set no condition
        states = ["state-driver"] if any(map(unreplaced, daemon_sets(view, "driver"))) else []
    if not policy or not states or view.is_new(policy):
        return
    pods, nodes = view.once(operands), view.once(gpu_nodes).values()
    served = all(name_of(node) in pods and is_ready(node) and not is_upgrading(node) for node in nodes)
    if nodes and served and all(is_ready(pod) for _, pod in view.once(stack_pods)):
        why, next_step = _why_unready(view, policy, states)
        which = "all its pods" if view.sees_operands else "the pods that were read"
        message = f"The ClusterPolicy is not ready at {some(states)}, although {which} are Ready. {why}"
        yield info("cluster-policy-not-ready", ref(policy), message, next_step, quote(said))


def unready_policy(view: View) -> Iterator[Finding]:
    """Note an unready ClusterPolicy where all its operands were read."""
    if view.sees_operands:
        yield from _unready_policy(view)


def unready_policy_in_partial_files(view: View) -> Iterator[Finding]:
    """Note an unready ClusterPolicy as a last resort, since an operand that was not read may be the reason."""
    if not view.sees_operands:
        yield from _unready_policy(view)


def idle_operator(view: View) -> Iterator[Finding]:
    """Note that nothing acts on a ClusterPolicy whose GPUs work. A node that lacks them has a finding of its own."""
    policy, nodes = view.once(policy_of), view.once(gpu_nodes).values()
    if policy and nodes and all(map(allocatable, nodes)) and (why := view.once(_why_idle)):
        message = f"The GPUs work, and nothing maintains their stack. {why[0]}"
        yield info("operator-stopped", ref(policy), message, why[1])


def refused_clusters(view: View) -> Iterator[Finding]:
    """Report a GPUCluster that cannot be reconciled. policy.py reports one that exists beside a ClusterPolicy."""
    for cluster in () if view.once(policy_of) else view.seen(GPU_CLUSTER):
        if finding := refusal(cluster):
            yield view.lagging(finding, cluster)


def misspelt_opt_outs(view: View) -> Iterator[Finding]:
    for name, node in view.once(gpu_nodes).items() if view.once(policy_of) else ():
        if (value := labels_of(node).get(OPTED_OUT, "")) != "false" and value.lower() in ("false", "no", "off", "0"):
            message = f"The label {OPTED_OUT}={value} has no effect: the operator knows only false, in lower case."
            yield info("node-opted-out", ref(node), message, "Set it to false, or remove it.", nodes=(name,))


def unsupported_nodes(view: View) -> Iterator[Finding]:
    """Note nodes whose GPU is no PCI device of NVIDIA's, where the operator has found no GPU at all."""
    for name, node in view.nodes.items() if view.once(policy_of) and not view.once(gpu_nodes) else ():
        if reason := off_pci(node):
            yield info("no-gpu-nodes", ref(node), *reason, node["status"]["nodeInfo"]["kernelVersion"], nodes=(name,))


RULES = (
    *(Rule("policy", check) for check in (idle_operator, refused_clusters, misspelt_opt_outs, unsupported_nodes)),
    Rule("allocatable", unready_policy, symptom=True),
    Rule("allocatable", unready_policy_in_partial_files, reach="net"),
)
