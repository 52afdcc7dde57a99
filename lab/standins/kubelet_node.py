"""What befalls a whole node: it goes down, comes back or reboots, and the node lifecycle controller reacts."""

import uuid
from dataclasses import replace

from lab.api import Obj
from lab.cache import Cache
from lab.hardware import hardware_of, ready_condition
from lab.objects import condition, deleting, dig, digest, is_over, is_true, now, owner_of, stamped
from lab.programs import boot_of
from lab.standin import Controller

_UNREACHABLE = "node.kubernetes.io/unreachable"
_MANAGER = "kube-controller-manager"


def stop_node(kube: Cache, name: str) -> None:
    """Take a node down until `start_node`: its kubelet stops reporting, so its conditions become Unknown."""
    why = {"status": "Unknown", "reason": "NodeStatusUnknown", "message": "Kubelet stopped posting node status."}
    conditions = [{"type": kind, **why} for kind in ("Ready", "MemoryPressure", "DiskPressure", "PIDPressure")]
    kube.set_status(_node(kube, name), {"conditions": stamped([], conditions)}, _MANAGER)


def start_node(kube: Cache, name: str) -> None:
    """Bring a node back, with its containers as they were."""
    kube.set_status(_node(kube, name), {"conditions": stamped([], [ready_condition(True)])}, "kubelet")


def boot_kernel(kube: Cache, name: str, kernel: str, os_release: str = "") -> None:
    """Drain a node and reboot it into another kernel. Its DaemonSet pods stay, and their containers start again.

    `os_release` is a new RHCOS build. As in an OpenShift upgrade, the Driver Toolkit gets a tag for it first.
    """
    info = {"kernelVersion": kernel, "bootID": str(uuid.uuid4())}
    for pod in kube.items("v1", "Pod"):
        if pod["spec"].get("nodeName") == name and owner_of(pod).get("kind") != "DaemonSet" and not is_over(pod):
            kube.delete(pod)
    node = _node(kube, name)
    if os_release:
        _tag_toolkit(kube, os_release)
        info["osImage"] = f"Red Hat Enterprise Linux CoreOS {os_release}"
        hardware = replace(hardware_of(node), os_release=os_release)
        kube.patch(node, {"metadata": {"annotations": hardware.annotation()}})
    kube.set_status(node, {"nodeInfo": info}, "kubelet")


def reboot(controller: Controller, node: Obj) -> Obj:
    """Take a node down for the delay `reboot`, and then bring it up in a new boot."""
    name = node["metadata"]["name"]
    if not is_down(node):
        stop_node(controller.kube, name)
    if controller.elapsed("reboot", node["metadata"]["uid"], boot_of(node)):
        status = {"nodeInfo": {"bootID": str(uuid.uuid4())}, "conditions": stamped([], [ready_condition(True)])}
        controller.kube.set_status(node, status, "kubelet")
    return _node(controller.kube, name)


def _tag_toolkit(kube: Cache, build: str) -> None:
    stream = kube.get("image.openshift.io/v1", "ImageStream", "driver-toolkit", "openshift")
    if stream is None or any(tag["name"] == build for tag in stream["spec"]["tags"]):
        return
    image = f"quay.io/openshift-release-dev/ocp-v4.0-art-dev@sha256:{digest(build)}"
    spec = {"tags": [*stream["spec"]["tags"], {"name": build, "from": {"kind": "DockerImage", "name": image}}]}
    status = {"tags": [*stream["status"]["tags"], {"tag": build, "items": [{"dockerImageReference": image}]}]}
    kube.patch(stream, {"spec": spec, "status": status}, manager="cluster-version-operator")


def _node(kube: Cache, name: str) -> Obj:
    node = kube.get("v1", "Node", name) or kube.api.get("v1", "Node", name)
    if node is None:
        raise ValueError(f"there is no node {name}")
    return node


def is_down(node: Obj) -> bool:
    return any(c["type"] == "Ready" and c["status"] == "Unknown" for c in dig(node, "status", "conditions", default=[]))


def taint(kube: Cache, node: Obj) -> Obj:
    """Give a node the taints that follow from its readiness and its cordon."""
    down = is_down(node)
    rules = {
        ("node.kubernetes.io/not-ready", "NoSchedule"): not down and not is_true(node, "Ready"),
        ("node.kubernetes.io/unschedulable", "NoSchedule"): node["spec"].get("unschedulable", False),
        (_UNREACHABLE, "NoSchedule"): down,
        (_UNREACHABLE, "NoExecute"): down,
    }
    held, wanted = node["spec"].get("taints", []), [rule for rule, on in rules.items() if on]
    if {(t["key"], t["effect"]) for t in held} & rules.keys() == set(wanted):
        return node
    taints = [t for t in held if (t["key"], t["effect"]) not in rules]
    taints += [{"key": key, "effect": effect, "timeAdded": now()} for key, effect in wanted]
    version = {"resourceVersion": node["metadata"]["resourceVersion"]}
    return kube.patch(node, {"metadata": version, "spec": {"taints": taints or None}}, manager=_MANAGER)


def abandon(controller: Controller, pod: Obj) -> None:
    """Mark a pod of a node that is down as not ready, and delete it when its toleration runs out.

    Its containers keep their last reported state, and no kubelet ever finishes the deletion.
    """
    if is_over(pod) or deleting(pod):
        return
    if is_true(pod, "Ready"):
        others = [c for c in pod["status"]["conditions"] if c["type"] != "Ready"]
        controller.kube.set_status(pod, {"conditions": [*others, *stamped([], [condition("Ready", False)])]}, _MANAGER)
    stays = any(
        t.get("key", _UNREACHABLE) == _UNREACHABLE and t.get("effect") != "NoSchedule" and "tolerationSeconds" not in t
        for t in pod["spec"].get("tolerations", [])
    )
    if not stays and controller.elapsed("taint-eviction", pod["metadata"]["uid"]):
        controller.kube.delete(pod)
