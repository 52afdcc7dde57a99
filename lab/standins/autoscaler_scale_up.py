"""The cluster autoscaler's scale-up. It acts only for a pending pod, so it never brings a set within its bounds."""

from collections import Counter
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from lab.api import Obj
from lab.objects import deleting, dig, is_true, labels_of, name_of, owner_of, pods_by_node
from lab.standin import Controller
from lab.standins.autoscaler_groups import GPU, NodeGroup, Slot, slot_of, template_from_node
from lab.standins.machine_api import MACHINE, MACHINE_SET, NAMESPACE
from lab.standins.machine_api_events import Recorder

if TYPE_CHECKING:
    from lab.core import Lab

API = "autoscaling.openshift.io"
ACCELERATOR = "cluster-api/accelerator"


def _is_ready(node: Obj) -> bool:
    """A node with the accelerator label is ready only while it has nvidia.com/gpu, whatever else it has."""
    gpus = dig(node, "status", "allocatable", GPU, default="0")
    starting = any(taint["key"] == "node.kubernetes.io/not-ready" for taint in node["spec"].get("taints", []))
    return is_true(node, "Ready") and not starting and (ACCELERATOR not in labels_of(node) or gpus != "0")


def _too_many(unready: int, total: int) -> bool:
    return unready > 3 and unready > 0.45 * total


def _is_unschedulable(pod: Obj) -> bool:
    reasons = [each.get("reason") for each in dig(pod, "status", "conditions", default=[])]
    return "Unschedulable" in reasons and not deleting(pod) and owner_of(pod).get("kind") != "DaemonSet"


def _place(pod: Obj, slots: list[Slot]) -> bool:
    """Put a pod on the first slot that it fits. False if there is none."""
    slot = next((slot for slot in slots if not slot.refusals(pod)), None)
    if slot:
        slot.place(pod)
    return slot is not None


def _counted(slot: Slot, group: NodeGroup | None) -> Counter[str]:
    """What a node counts for against the limits. Its GPUs count under its accelerator label."""
    counts = Counter({name: int(slot.allocatable.get(name, 0)) for name in ("cpu", "memory")})
    if ACCELERATOR in slot.labels:
        declared = (group.template_from_annotations() if group else None) or slot
        counts[slot.labels[ACCELERATOR]] = int(slot.allocatable.get(GPU, 0)) or int(declared.allocatable.get(GPU, 0))
    return counts


@dataclass
class _Option:
    group: NodeGroup
    template: Slot
    room: int  # how many nodes may be added
    skipped: str  # why none may

    def nodes_for(self, pods: list[Obj]) -> int:
        slots: list[Slot] = []
        for pod in pods:
            if not _place(pod, slots):
                slots.append(self.template.copy())
                slots[-1].place(pod)
        return min(len(slots), self.room)

    def refusals(self, pod: Obj) -> list[str]:
        return [self.skipped] if self.skipped else self.template.refusals(pod)


class ClusterAutoscaler(Controller):
    NAME = "autoscaler"
    DELAYS: ClassVar = {"autoscaler-scan": 2.0, "autoscaler-node-stable": 0.5, "autoscaler-node-startup": 60.0}

    def __init__(self, lab: "Lab") -> None:
        super().__init__(lab)
        self._events = Recorder(self.kube, "cluster-autoscaler")
        self._learned: dict[str, Slot] = {}  # templates from real nodes, which outlive those nodes
        self._waited: set[str] = set()  # the pods that were pending at the last scan

    def reconcile(self) -> None:
        settings = self.kube.get(f"{API}/v1", "ClusterAutoscaler", "default")
        if settings is None:
            self._learned.clear()
        elif self.elapsed("autoscaler-scan"):
            del self._since["autoscaler-scan",]
            self.wake_in(0)
            self._scan(settings.get("spec", {}))

    def _scan(self, spec: Obj) -> None:
        nodes, pods, groups = self.kube.items("v1", "Node"), pods_by_node(self.kube), self._groups()
        self._learned = {group.name: self._learned[group.name] for group in groups if group.name in self._learned}
        known = [(group, slot) for group in groups if (slot := self._template(group, pods))]
        pending = [pod for pod in pods[""] if _is_unschedulable(pod)]
        pending = [pod for pod in pending if pod["spec"].get("priority", 0) >= spec.get("podPriorityThreshold", -10)]
        waited, self._waited = self._waited, {pod["metadata"]["uid"] for pod in pending}
        if _too_many(sum(map(self._is_unready, nodes)), len(nodes)) or not waited & self._waited:
            return
        usable = [node for node in nodes if _is_ready(node) and not node["spec"].get("unschedulable")]
        slots = [slot_of(node, pods[name_of(node)]) for node in usable]
        for group, template in known:
            started = sum(_is_ready(node) or self._is_unready(node) for node in group.nodes)
            slots += [template.copy() for _ in range(group.size - started)]
        upcoming = len(slots) - len(usable)
        if pending := [pod for pod in pending if not _place(pod, slots)]:
            limits = spec.get("resourceLimits", {})
            ready = [node for node in nodes if _is_ready(node)]
            left = self._left(limits, known, ready)
            room = limits["maxNodesTotal"] - len(ready) - upcoming if limits.get("maxNodesTotal") else None
            self._scale_up(pending, [self._option(group, template, left) for group, template in known], room)

    def _groups(self) -> list[NodeGroup]:
        groups = {each["metadata"]["uid"]: NodeGroup(each, []) for each in self.kube.items(*MACHINE_SET, NAMESPACE)}
        for machine in self.kube.items(*MACHINE, NAMESPACE):
            node = self.kube.get("v1", "Node", dig(machine, "status", "nodeRef", "name", default=""))
            if node and not deleting(machine) and (group := groups.get(owner_of(machine).get("uid"))):
                group.nodes.append(node)
        return [group for group in groups.values() if group.max_size]

    def _is_unready(self, node: Obj) -> bool:
        """A young node that is not ready counts as still starting."""
        return self.elapsed("autoscaler-node-startup", node["metadata"]["uid"]) and not _is_ready(node)

    def _template(self, group: NodeGroup, pods: dict[str, list[Obj]]) -> Slot | None:
        for node in group.nodes:
            stable = self.elapsed("autoscaler-node-stable", node["metadata"]["uid"])
            if stable and _is_ready(node) and not node["spec"].get("unschedulable"):
                self._learned[group.name] = template_from_node(node, pods[name_of(node)])
                break
        return self._learned.get(group.name) or group.template_from_annotations()

    def _left(self, limits: Obj, known: list[tuple[NodeGroup, Slot]], nodes: list[Obj]) -> dict[str, int]:
        """What each limit leaves. A group counts by its size and template, and any other node only while ready."""
        used: Counter[str] = Counter()
        for group, template in known:
            used.update({name: count * group.size for name, count in _counted(template, group).items()})
        grouped = {name_of(node) for group, _ in known for node in group.nodes}
        for node in nodes:
            if name_of(node) not in grouped:
                used.update(_counted(slot_of(node, ()), None))
        most = {"cpu": dig(limits, "cores", "max"), "memory": dig(limits, "memory", "max", default=0) * 2**30}
        most |= {limit["type"]: limit["max"] for limit in limits.get("gpus") or []}
        return {name: count - used[name] for name, count in most.items() if count}

    def _option(self, group: NodeGroup, template: Slot, left: dict[str, int]) -> _Option:
        each = _counted(template, group)
        allowed = {name: left[name] // count for name, count in each.items() if count and name in left}
        reached = ", ".join(sorted(name for name, nodes in allowed.items() if nodes < 1))
        rules = [
            (_too_many(sum(map(self._is_unready, group.nodes)), len(group.nodes)), "not ready for scale-up"),
            (group.size >= group.max_size, "max node group size reached"),
            (reached, f"max cluster {reached} limit reached"),
        ]
        skipped = next((reason for applies, reason in rules if applies), "")
        return _Option(group, template, min([group.max_size - group.size, *allowed.values()]), skipped)

    def _scale_up(self, pending: list[Obj], options: list[_Option], room: int | None) -> None:
        """Grow one group, the one that adds the fewest CPUs for each pod, or else tell each pod why none grows."""
        if room is not None and room < 1:
            for pod in pending:
                self._refuse(pod, "max total nodes in cluster reached")
            return
        fitting = [(option, [pod for pod in pending if not option.refusals(pod)]) for option in options]
        plans = [(option, pods, option.nodes_for(pods)) for option, pods in fitting if pods]
        if plans:
            option, pods, count = min(
                plans, key=lambda plan: plan[0].template.allocatable["cpu"] * plan[2] / len(plan[1])
            )
            self._grow(option.group, min(count, room or count), pods)
            return
        for pod in pending:
            reasons = Counter(reason for option in options for reason in option.refusals(pod))
            self._refuse(pod, ", ".join(f"{count} {reason}" for reason, count in sorted(reasons.items())))

    def _refuse(self, pod: Obj, reasons: str) -> None:
        self._events.normal(pod, "NotTriggerScaleUp", f"pod didn't trigger scale-up: {reasons}")

    def _grow(self, group: NodeGroup, count: int, pods: list[Obj]) -> None:
        version = {"resourceVersion": group.machine_set["metadata"]["resourceVersion"]}
        patch = {"metadata": version, "spec": {"replicas": group.size + count}}
        self.kube.patch(group.machine_set, patch, manager="cluster-autoscaler")
        change = f"MachineSet/{NAMESPACE}/{group.name} {group.size}->{group.size + count} (max: {group.max_size})"
        for pod in pods:
            self._events.normal(pod, "TriggeredScaleUp", f"pod triggered scale-up: [{{{change}}}]")
