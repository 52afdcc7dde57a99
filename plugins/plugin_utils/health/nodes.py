"""GPU nodes that are unhealthy, or whose GPUs are not all allocatable."""

from collections.abc import Iterator
from dataclasses import replace

from ..hardware.xids import action
from ..model.findings import Finding, error, info, warning
from ..model.kinds import CLUSTER_POLICY, GPU_CLUSTER, NODE, POD
from ..model.labels import CORDONED, GPU, HEALTH, NFD_PREFIX, is_gpu_resource
from ..model.objects import Obj, annotations_of, condition, dig, is_deleting, labels_of, name_of, ref
from ..model.pods import allocatable, is_ready, pod_progress, quantity
from . import causes, mig, xids
from .containers import held_at, log_of
from .holds import is_in_turn
from .nfd import is_scanned, shows_nvidia
from .nvidia import DONE, REQUIRED, UPGRADE_STATE
from .parts import INSTANCE_TYPE, gpu_nodes, has_nvidia, operands, pci_label, policy_of
from .policy import OPTED_OUT
from .rules import Rule
from .view import View

_PRESSURES = ("DiskPressure", "MemoryPressure", "PIDPressure")
_MIXED_MIG_REGRESSION = ("570.124.06", "570.133.20", "570.148.08", "570.158.01")
# The operator's pods that a node cannot do without: the part, and its key in the ClusterPolicy and in gpu.deploy.
_ESSENTIAL = (
    ("driver", "driver", "driver"),
    ("container toolkit", "toolkit", "container-toolkit"),
    ("device plugin", "devicePlugin", "device-plugin"),
)


def _said(found: Obj) -> str:
    return causes.quote(f"{found.get('reason') or found.get('type')}: {found.get('message', '')}")


def unwell_nodes(view: View) -> Iterator[Finding]:
    for name, node in view.once(gpu_nodes).items():
        if is_deleting(node):
            continue
        if silent := condition(node, "Ready", "Unknown"):
            message = "The node's kubelet has stopped reporting."
            next_step = "Check that the machine is running and can reach the API server."
            yield error("node-unreachable", ref(node), message, next_step, _said(silent), nodes=(name,))
        elif unready := condition(node, "Ready", "False"):
            message = "The node is not Ready."
            next_step = "Fix the cause that the kubelet gives. No GPU pod runs on the node until then."
            finding = error("node-not-ready", ref(node), message, next_step, _said(unready), nodes=(name,))
            yield view.lagging(finding, node)
        elif pressed := next(filter(None, (condition(node, kind) for kind in _PRESSURES)), None):
            message = f"The node is under {pressed['type']}, so the kubelet evicts pods and admits few."
            next_step = (
                "Free that resource on the node. GPU images are large: for a full disk, raise the pool's disk_gb."
            )
            yield error("node-pressure", ref(node), message, next_step, _said(pressed), nodes=(name,))
        elif HEALTH in labels_of(node):
            message = "The node failed its proof, and is quarantined."
            next_step = "Repair or replace it, and run the verify playbook, which says what failed."
            yield warning("node-quarantined", ref(node), message, next_step, nodes=(name,))
        elif dig(node, "spec", "unschedulable") and not is_upgrading(node) and not is_in_turn(node):
            message = "The node is cordoned, so its GPUs take no new pods."
            next_step = "Uncordon the node when its maintenance is over."
            if CORDONED in annotations_of(node):
                next_step = "gpuready cordoned it for a change that is unfinished. Run the playbook again."
            yield info("node-cordoned", ref(node), message, next_step, nodes=(name,))


def is_upgrading(node: Obj) -> bool:
    return labels_of(node).get(UPGRADE_STATE, "") not in ("", DONE, REQUIRED)


def labelled_devices(node: Obj) -> dict[str, tuple[int, int]]:
    """Return GPU feature discovery's counts: for each resource, the devices and the replicas of each."""
    labels, found = labels_of(node), {}
    for label, count in labels.items():
        resource = label.removesuffix(".count")
        if label != resource and (resource == GPU or resource.startswith("nvidia.com/mig-")) and count.isdigit():
            shares = labels.get(f"{resource}.replicas", "")
            found[resource] = int(count), max(1, int(shares) if shares.isdigit() else 1)
    if any(name.startswith("nvidia.com/mig-") for name in (*found, *allocatable(node))):
        found.pop(GPU, None)  # with MIG, releases differ on whether this counts the sliced GPUs
    return found


def shortfall(node: Obj) -> str:
    """Return evidence that fewer GPUs are allocatable than the node has, or an empty string."""
    offered, capacity = allocatable(node), dig(node, "status", "capacity", default={})
    if not dig(node, "status", "allocatable"):
        return ""
    for name in filter(is_gpu_resource, capacity):
        if quantity(capacity[name]) > offered.get(name, 0):
            return f"{name}: capacity {capacity[name]}, allocatable {offered.get(name, 0)}"
    for name, (count, shares) in labelled_devices(node).items():
        if 0 < (has := offered.get(name, 0) + offered.get(f"{name}.shared", 0)) < count * shares:
            return f"{name}.count={count}, {name}.replicas={shares}, allocatable {has}"
    return ""


def failed_gpus(view: View) -> Iterator[Finding]:
    """Report failed GPUs from the device plugin's log. The plugin withdraws such a GPU but stays Ready."""
    for name, node in view.once(gpu_nodes).items():
        changing = is_upgrading(node) or labels_of(node).get(mig.STATE, "success") != "success"
        if changing or (allocatable(node) and not shortfall(node)):
            continue
        for part, pod in view.once(operands).get(name, ()):
            container = dig(pod, "spec", "containers", 0, "name")
            serving = part.name == "device plugin" and container and is_ready(pod)
            if serving and (found := causes.recognised(log_of(view, pod, container), causes.RUNTIME)):
                finding, logged = found[0].finding(ref(pod), found[1], nodes=(name,)), xids.withdrawals(found[1])
                yield replace(finding, next_step=action(logged[0].code)) if logged else finding
                break


def risky_drivers(view: View) -> Iterator[Finding]:
    for name, node in view.once(gpu_nodes).items():
        offered, version = allocatable(node), labels_of(node).get("nvidia.com/cuda.driver-version.full")
        if version in _MIXED_MIG_REGRESSION and GPU in offered and any("/mig-" in each for each in offered):
            message = "With this driver, pods can stay Pending on a node that has both MIG slices and whole GPUs."
            next_step = "Set gpuready_driver.version to another release; NVIDIA names 570.86.15."
            yield warning("driver-mixed-mig-bug", ref(node), message, next_step, f"driver {version}", nodes=(name,))


def _unlabelled(node: Obj) -> Finding:
    labels = labels_of(node)
    if label := pci_label(node):
        message = "The node's PCI labels have a shape that the GPU Operator ignores."
        return error("nfd-label-shape", ref(node), message, "Set NFD's deviceLabelFields to [vendor].", label)
    said = f"{INSTANCE_TYPE}={labels[INSTANCE_TYPE]}" if INSTANCE_TYPE in labels else ""
    if is_scanned(node):
        pci = [label for label in labels if label.startswith(f"{NFD_PREFIX}pci-")]
        message = "NFD has scanned this GPU node, and given it no label that the GPU Operator knows."
        next_step = 'Check that deviceClassWhitelist has "03", and that deviceLabelFields is [vendor].'
        return error("nfd-no-gpu-label", ref(node), message, next_step, ", ".join(pci[:5]) or said)
    next_step = "Check that NFD is installed and has an instance, and that its worker tolerates the node's taints."
    return error("nfd-not-scanned", ref(node), "NFD has not labelled this GPU node at all.", next_step, said)


def _first_gap(view: View, node: Obj) -> Finding | None:
    """Return the first thing that is missing on a node with no allocatable GPUs."""
    labels, policy, pods = labels_of(node), view.once(policy_of), view.once(operands).get(name_of(node), [])
    if policy and not shows_nvidia(node) and labels.get("nvidia.com/gpu.present") != "true":
        return _unlabelled(node)
    if not policy and not pods and view.whole(CLUSTER_POLICY) and view.whole(POD):
        message = "Nothing runs a driver or device plugin for the node's GPUs: there is no ClusterPolicy."
        return error("cluster-policy-missing", ref(node), message, "Run site.yml, which installs the GPU stack.")
    for essential, key, label in _ESSENTIAL:
        own = [pod for part, pod in pods if part.name == essential]
        if waiting := next((pod for pod in own if not is_ready(pod) and pod.get("status")), None):
            return _not_ready(view, essential, waiting)
        deployed = labels.get(f"nvidia.com/gpu.deploy.{label}", "true")
        if not own and policy and dig(policy, "spec", key, "enabled", default=True):
            if deployed.startswith("paused"):
                message = f"The {essential} was paused for a change that never finished."
                said = f"nvidia.com/gpu.deploy.{label}={deployed}"
                return error("operand-paused", ref(node), message, "Set the label back to true.", said)
            if deployed == "true" and view.whole(POD):
                next_step = "Read the GPU Operator's log, and compare the DaemonSet's node selector with the node."
                return error("operand-missing", ref(node), f"The node has no {essential} pod.", next_step)
    if not policy and not pods and not shows_nvidia(node) and pci_label(node):
        return _unlabelled(node)
    if not dig(node, "status", "allocatable"):
        return None
    next_step = "Read the logs of the node's driver and device plugin pods."
    said = f"allocatable {GPU}: {dig(node, 'status', 'allocatable', GPU, default='absent')}"
    return error("no-gpus-offered", ref(node), "The node has GPUs, but none is allocatable.", next_step, said)


def _not_ready(view: View, name: str, pod: Obj) -> Finding:
    said = next((causes.decisive_line(log_of(view, pod, container)) for container in held_at(pod)), "")
    message = f"The {name} pod does not become ready ({pod_progress(pod)})."
    return error("operand-not-ready", ref(pod), message, "Read that container's log, and the node's dmesg.", said)


def _by_design(view: View, node: Obj) -> bool:
    """Return whether a node's GPUs are meant to be exposed some other way, or not at all."""
    labels = labels_of(node)
    return (
        "false" in (labels.get(OPTED_OUT), labels.get("nvidia.com/gpu.deploy.device-plugin"))
        or labels.get("nvidia.com/gpu.workload.config", "container") != "container"
        or not dig(view.once(policy_of), "spec", "devicePlugin", "enabled", default=True)
        or bool(view.seen(GPU_CLUSTER))
    )


def missing_gpus(view: View) -> Iterator[Finding]:
    for name, node in view.once(gpu_nodes).items():
        pods, state = view.once(operands).get(name, []), labels_of(node).get(mig.STATE)
        finding = None
        if is_deleting(node) or is_upgrading(node) or _by_design(view, node) or condition(node, "Ready", "False"):
            continue
        if state in ("pending", "rebooting"):
            message = "The MIG manager is changing the layout of the node's GPUs."
            next_step = "If this lasts, read the MIG manager's log: GPU pods or a reboot may be holding it up."
            finding = warning("mig-pending", ref(node), message, next_step, f"{mig.STATE}={state}")
        elif not allocatable(node) and has_nvidia(node):
            finding = _first_gap(view, node)
        elif said := shortfall(node):
            next_step = "Look for Xid in the device plugin's log and the node's dmesg."
            finding = error("gpus-missing", ref(node), "Fewer GPUs are allocatable than the node has.", next_step, said)
        elif waiting := [(part, pod) for part, pod in pods if part.needed and condition(pod, "Ready", "False")]:
            finding = _not_ready(view, waiting[0][0].name, waiting[0][1])
        if finding:
            yield view.lagging(replace(finding, nodes=(name,)), node, view.once(policy_of), *(pod for _, pod in pods))


def idle_policy(view: View) -> Iterator[Finding]:
    """Report the ClusterPolicy's own status when no GPU node is known. The policy says `ready` even with no GPUs."""
    policy = view.once(policy_of)
    if policy is None or view.once(gpu_nodes):
        return
    ready, failed = condition(policy, "Ready") or {}, condition(policy, "Error") or {}
    if ready.get("reason") == "NFDLabelsMissing":
        next_step = "Check that NFD is installed and has an instance."
        message = "The ClusterPolicy says ready, but NFD has labelled no node, so no GPU is set up."
        yield view.lagging(error("nfd-not-scanned", ref(policy), message, next_step, _said(ready)), policy)
    elif ready.get("reason") == "NoGPUNodes":
        message = "The ClusterPolicy says ready, but knows of no GPU node."
        next_step = (
            "This is expected if the pools are scaled to zero. Otherwise check that the machines exist, and "
            "NFD's PCI labels."
        )
        yield info("no-gpu-nodes", ref(policy), message, next_step, _said(ready))
    elif dig(policy, "status", "state") == "notReady" and not view.once(operands) and not view.whole(NODE):
        message = "The ClusterPolicy is not ready."
        next_step = "Add the nodes, and the operator's pods and logs, to the snapshot to learn why."
        said = _said(failed) if failed else "state: notReady"
        yield view.lagging(error("cluster-policy-not-ready", ref(policy), message, next_step, said), policy)


RULES = (
    Rule("node", unwell_nodes),
    Rule("driver", risky_drivers),
    Rule("plugin", failed_gpus),
    Rule("allocatable", missing_gpus, symptom=True),
    Rule("allocatable", idle_policy, symptom=True),
)
