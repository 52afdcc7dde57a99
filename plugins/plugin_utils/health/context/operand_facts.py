"""Facts about the gates through which a node's operands start, for the rows of causes/operators/validator.py."""

import re
from datetime import timedelta

from ...model.kinds import POD
from ...model.objects import Obj, dig, grouped, labels_of, name_of, ref
from ...model.pods import allocatable, container_statuses, is_ready, quantity
from ..edge.signs import INSTALLER, dependency_of
from ..gpu_operator.nvidia import DONE, REQUIRED, UPGRADE_STATE
from ..parts import gpu_nodes, mps_daemons, node_of, operands, part_of, policy_of
from ..selectors import is_lasting
from ..view import View
from .workload_facts import MESHES

DEPLOY = "nvidia.com/gpu.deploy."
_INSTALLS = re.compile(r"^mofed-|(gpu|grid|nvidia)-(driver-)?install")
_LOADER = "nvidia-driver-ctr"
_STALLED = timedelta(minutes=10)  # longer than a whole installation takes
_SWITCHES = {
    "driver_label": "driver",
    "toolkit_label": "container-toolkit",
    "plugin_label": "device-plugin",
    "validator_label": "operator-validator",
}


def is_installer(pod: Obj) -> bool:
    """Return whether a pod installs a GPU or OFED driver, and is not the GPU Operator's."""
    return bool(_INSTALLS.search(name_of(pod)) or dependency_of(pod) == INSTALLER) and not part_of(pod)


def installers(view: View) -> dict[str, list[Obj]]:
    return grouped(filter(is_installer, view.seen(POD)), node_of)


def _loader_facts(view: View, pod: Obj) -> dict[str, str]:
    """Return whether the driver's container has run for long without getting ready, and a CPU limit under one core."""
    status = next((each for each in container_statuses(pod) if each["name"] == _LOADER), {})
    own: Obj = next((each for each in dig(pod, "spec", "containers", default=()) if each["name"] == _LOADER), {})
    since, cpu = dig(status, "state", "running", "startedAt"), dig(own, "resources", "limits", "cpu")
    stalled = since and not (status.get("ready") or view.is_new(pod) or view.is_within(_STALLED, since))
    return {"stalled": "yes" if stalled else "", "slow_cpu": str(cpu) if cpu and 0 < quantity(cpu) < 1 else ""}


def neighbour_facts(view: View, pod: Obj) -> dict[str, str]:
    """Return a driver's installer beside a pod, a MOFED pod that is newer than it, its progress and mesh proxy."""

    def created(each: Obj) -> str:
        return str(dig(each, "metadata", "creationTimestamp", default=""))

    beside = view.once(installers).get(node_of(pod), ())
    ofed = [each for each in beside if "ofed" in name_of(each)]
    containers = (each["name"] for each in dig(pod, "spec", "containers", default=()))
    return _loader_facts(view, pod) | {
        "late_proxy": next((name for name in containers if name in MESHES), ""),
        "own_installer": next((ref(each) for each in beside if each not in ofed), ""),
        "newer_ofed": next((ref(each) for each in ofed if created(each) > created(pod)), ""),
    }


def _has_containerd(view: View) -> bool:
    """Return whether a GPU node runs containerd. The operator then sets the toolkit up for that on all of them."""
    systems = (dig(node, "status", "nodeInfo", default={}) for node in view.once(gpu_nodes).values())
    return any(each.get("containerRuntimeVersion", "").startswith("containerd") for each in systems)


def _is_changing(labels: dict[str, str]) -> bool:
    """Return whether a driver upgrade or a MIG change is under way. Both pause operands."""
    upgrading = labels.get(UPGRADE_STATE, DONE) not in ("", DONE, REQUIRED)
    return upgrading or labels.get("nvidia.com/mig.config.state") in ("pending", "rebooting")


def _settings(view: View) -> dict[str, str]:
    """Return the ClusterPolicy's settings that are harmless by themselves, and explain an operand's failure."""
    spec = dig(view.once(policy_of), "spec", default={})
    repository = str(dig(spec, "driver", "repository", default=""))
    return {
        "driver_toolkit": "off" if dig(spec, "operator", "use_ocp_driver_toolkit") is False else "",
        "vfio_manager": "off" if dig(spec, "vfioManager", "enabled") is False else "",
        "host_root": str(dig(spec, "hostPaths", "rootFS", default="")).rstrip("/"),
        "driver_mirror": "" if repository.startswith("nvcr.io") else repository,
    }


def _mps_daemon(view: View, node: str) -> str:
    """Return whether the node's MPS control daemon is "ready" or "down", or "none" if it is known to have none."""
    if daemons := mps_daemons(view, node):
        return "ready" if any(map(is_ready, daemons)) else "down"
    return "none" if view.whole(POD) or (view.sees_operands and view.once(policy_of)) else ""


def gate_facts(view: View, node: Obj) -> dict[str, str]:
    """Return the node's gpu.deploy labels, whether its validator has passed, and whether it has a GPU to spare."""
    labels, name, offered = labels_of(node), name_of(node), allocatable(node)
    pods = view.once(operands).get(name, ())
    taints = filter(is_lasting, dig(node, "spec", "taints", default=()))
    validators = (pod for part, pod in pods if part.name == "validator")
    full = offered and all(view.used.get(name, {}).get(resource, 0) >= count for resource, count in offered.items())
    sliced = any("/mig-" in each or "-MIG-" in labels.get("nvidia.com/gpu.product", "") for each in offered)
    return {fact: labels.get(DEPLOY + key, "") for fact, key in _SWITCHES.items()} | {
        **view.once(_settings),
        "evicting_taint": next((each["key"] for each in taints if each["effect"] == "NoExecute"), ""),
        "validated": "yes" if any(map(is_ready, validators)) else "",
        "mig_manager": "none" if view.sees_operands and not any(part.link == "mig" for part, _ in pods) else "",
        "mps_daemon": _mps_daemon(view, name),
        "mps_capable": labels.get("nvidia.com/mps.capable", "false"),
        "any_containerd": "yes" if view.once(_has_containerd) else "",
        "changing": "yes" if _is_changing(labels) else "",
        "offers_slices": "yes" if sliced else "",
        "free_gpus": "none" if full else "",
    }
