"""machine-api's drain controller. A drain that fails leaves no condition, only a Normal Event."""

from collections import Counter

from lab.api import Obj
from lab.objects import (
    annotations_of,
    condition,
    deleting,
    dig,
    evict,
    is_over,
    is_true,
    name_of,
    owner_of,
    pods_by_node,
    stamped,
)
from lab.standin import Controller
from lab.standins.machine_api import GROUP, MANAGER
from lab.standins.machine_api_events import Recorder


def _why_left(pod: Obj) -> str:
    name, namespace = name_of(pod), pod["metadata"]["namespace"]
    if deleting(pod):
        return f'error when waiting for pod "{name}" in namespace "{namespace}" to terminate: context deadline exceeded'
    return f'error when evicting pods/"{name}" -n "{namespace}": global timeout reached: 20s'


class Drainer:
    """Runs in the Machine controller's process, and on its clock."""

    def __init__(self, host: Controller) -> None:
        self._host = host
        self._kube = host.kube
        self._events = Recorder(host.kube, "machine-drain-controller")
        self._attempts: Counter[str] = Counter()
        self._announced: set[tuple[str, str, int]] = set()

    def drain(self, machine: Obj) -> None:
        if dig(machine, "status", "phase") != "Deleting" or is_true(machine, "Drained"):
            return
        name = dig(machine, "status", "nodeRef", "name")
        if not name or f"{GROUP}/exclude-node-draining" in annotations_of(machine):
            self._events.normal(machine, "DrainSkipped", "Node drain skipped")
            self._finish(machine, "Node drain skipped")
            return
        if dig(machine, "spec", "lifecycleHooks", "preDrain"):
            self._announce(machine, "DrainBlocked", "Drain blocked by pre-drain hook")
            return
        self._announce(machine, "DrainProceeds", "Node drain proceeds")
        if node := self._kube.get("v1", "Node", name):
            if left := self._evict(node):
                self._wait(machine, left)
                return
            self._events.normal(machine, "Deleted", f'Node "{name}" drained')
        self._events.normal(machine, "DrainSucceeded", "Node drain succeeded")
        self._finish(machine, "Drain finished successfully")

    def _announce(self, machine: Obj, reason: str, message: str) -> None:
        """Record an Event once for each attempt."""
        uid = machine["metadata"]["uid"]
        if (uid, reason, self._attempts[uid]) not in self._announced:
            self._events.normal(machine, reason, message)
            self._announced.add((uid, reason, self._attempts[uid]))

    def _evict(self, node: Obj) -> list[Obj]:
        """Cordon a node, evict its pods and return those still to wait for. No pod stops on a node that is down."""
        self._kube.patch(node, {"spec": {"unschedulable": True}}, manager=MANAGER)
        left = []
        for pod in pods_by_node(self._kube)[name_of(node)]:
            if owner_of(pod).get("kind") == "DaemonSet" and not is_over(pod):
                continue
            evicted = deleting(pod) or evict(self._kube, pod)
            if not evicted or is_true(node, "Ready"):
                left.append(pod)
        return left

    def _wait(self, machine: Obj, left: list[Obj]) -> None:
        uid = machine["metadata"]["uid"]
        self._host.wake_in(0.5)
        if self._host.elapsed("drain-timeout", uid, self._attempts[uid]):
            reasons = ", ".join(map(_why_left, left))
            problem = reasons if len(left) == 1 else f"[{reasons}]"
            self._events.normal(machine, "DrainRequeued", f"Node drain requeued: {problem}")
            self._attempts[uid] += 1

    def _finish(self, machine: Obj, message: str) -> None:
        old = machine["status"].get("conditions", [])
        conditions = sorted([*old, condition("Drained", True, message=message)], key=lambda each: each["type"])
        self._kube.set_status(machine, {"conditions": stamped(old, conditions)}, MANAGER)
