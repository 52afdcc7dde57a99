"""What sets the failing pods of a DaemonSet or workload apart from those that work."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from ...model.findings import Finding
from ...model.kinds import POD
from ...model.labels import MIG_CONFIG
from ...model.objects import Obj, dig, grouped, is_deleting, labels_of, namespace_of
from ...model.pods import container_statuses, containers_of, is_ready
from ...model.text import some
from ..parts import INSTANCE_TYPE, node_of, part_of
from ..view import View

_MOST = 3  # differences in a message
_SYSTEM = {
    "architecture": "architecture",
    "OS image": "osImage",
    "kernel": "kernelVersion",
    "container runtime": "containerRuntimeVersion",
}
_LABELS = {
    "GPU model": "nvidia.com/gpu.product",
    "driver": "nvidia.com/cuda.driver-version.full",
    "MIG layout": MIG_CONFIG,
    "MIG state": f"{MIG_CONFIG}.state",
    "device plugin configuration": "nvidia.com/device-plugin.config",
    "instance type": INSTANCE_TYPE,
}
_REVISIONS = ("controller-revision-hash", "pod-template-hash")
_OF_CONTAINER = ("command", "args", "resources", "securityContext", "livenessProbe", "startupProbe")
_OF_POD = ("runtimeClassName", "serviceAccountName", "hostNetwork", "hostPID", "hostIPC")
_Family = tuple[str, ...]


def _family(pod: Obj) -> _Family:
    """Return what pods that do the same job share, across revisions and across a driver's DaemonSets."""
    if part := part_of(pod):
        return namespace_of(pod), part.name, dig(pod, "spec", "containers", 0, "name", default="")
    owner = dig(pod, "metadata", "ownerReferences", 0, "name", default="")
    return (namespace_of(pod), owner.removesuffix(f"-{labels_of(pod).get('pod-template-hash')}")) if owner else ()


def _families(view: View) -> dict[_Family, list[Obj]]:
    return grouped((pod for pod in view.seen(POD) if node_of(pod) and not is_deleting(pod)), _family)


def _fails_in(pod: Obj, container: str) -> bool:
    """Return whether a container has failed, and is not just waiting its turn."""
    own = next((each for each in container_statuses(pod) if each["name"] == container), {})
    waiting = dig(own, "state", "waiting", "reason", default="")
    failed = own.get("restartCount") or dig(own, "state", "terminated", "exitCode") or waiting.endswith("Error")
    return bool(failed) and not own.get("ready")


def _of_node(view: View, pod: Obj) -> dict[str, Any]:
    node = view.nodes.get(node_of(pod))
    system = {name: dig(node, "status", "nodeInfo", key) for name, key in _SYSTEM.items()}
    return system | {name: dig(node, "metadata", "labels", key) for name, key in _LABELS.items()}


def _of_pod(pod: Obj, container: str) -> dict[str, Any]:
    own = next((each for each in containers_of(pod["spec"]) if each["name"] == container), {})
    revision = next(filter(None, map(labels_of(pod).get, _REVISIONS)), None)
    return {"image": own.get("image"), "revision": revision}


def _settings(pod: Obj, container: str) -> dict[str, Any]:
    own = next((each for each in containers_of(pod["spec"]) if each["name"] == container), {})
    return {
        **{key: own.get(key) for key in _OF_CONTAINER},
        **{key: pod["spec"].get(key) for key in _OF_POD},
        **{f"the variable {each['name']}": each for each in own.get("env") or ()},
        **{
            f"the volume {each.get('name')}": each
            for each in pod["spec"].get("volumes") or ()
            if "projected" not in each  # the service account's has a new name in each pod
        },
    }


def _apart(failing: list[Obj], working: list[Obj], traits: Callable[[Obj], Mapping[str, Any]]) -> dict[str, str]:
    """Return each trait that is known of all the pods, and in which no failing pod is like a working one."""
    sides, found = [list(map(traits, pods)) for pods in (failing, working)], {}
    for name in sides[0][0]:
        bad, good = ({each[name] for each in side} for side in sides)
        if all(bad | good) and not bad & good:
            found[name] = f"{name} ({some(sorted(map(str, bad)), 2)}, against {some(sorted(map(str, good)), 2)})"
    return found


def _compared(view: View, pods: list[Obj], container: str) -> tuple[str, str]:
    failing, working = [pod for pod in pods if _fails_in(pod, container)], list(filter(is_ready, pods))
    if not failing or not working:
        return "", ""
    of_pods = _apart(failing, working, lambda pod: _of_pod(pod, container))
    of_nodes = _apart(failing, working, lambda pod: _of_node(view, pod))
    said, steps = [], []
    if of_pods:
        changes = [of_pods["image"]] if "image" in of_pods else []
        if "revision" in of_pods:  # values are left out: they may be secrets
            new, old = _settings(failing[0], container), _settings(working[0], container)
            changes += (key for key in new | old if new.get(key) != old.get(key))
        said.append(f"The pods of another revision work, and these differ in {some(changes or ['their template'], 5)}.")
        steps.append("Go back to what the working pods have.")
    if of_nodes:
        listed = ", ".join(list(of_nodes.values())[:_MOST])
        said.append(f"The pod works on other nodes, and those where it fails differ in {listed}.")
        steps.append("Make the failing nodes like the others, or use a release that supports them.")
    elif not of_pods and part_of(failing[0]) and not set(map(node_of, failing)) & set(map(node_of, working)):
        steps.append("The same pod works on other nodes, so look first at what was done to this node.")
    return " ".join(said), " ".join(steps)


def contrasted(view: View, finding: Finding, pod: Obj, container: str, named: bool) -> Finding:
    """Return a finding with how its pod differs from those that work. A wait does not compare.

    If the finding has `named` a cause, its message stays as it is, so that it still merges with others of that cause.
    """
    if view.outlook.watching or not (family := _family(pod)):
        return finding
    pods = view.once(_families).get(family, [])
    said, step = view.cached((contrasted, family, container), lambda: _compared(view, pods, container))
    if named:
        return replace(finding, next_step=f"{finding.next_step} {said}".strip())
    return replace(
        finding, message=f"{finding.message} {said}".strip(), next_step=f"{finding.next_step} {step}".strip()
    )
