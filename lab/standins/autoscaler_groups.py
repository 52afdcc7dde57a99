"""How the cluster autoscaler sees a MachineSet and a node, and whether it thinks that a pod fits one."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from decimal import Decimal

from lab.api import Obj
from lab.objects import annotations_of, dig, is_over, labels_of, name_of, owner_of
from lab.standins.kueue.pods import Amounts, accepts, amount, requests, untolerated
from lab.standins.machine_api import CAPACITY, GROUP

GPU = "nvidia.com/gpu"
MIN_SIZE, MAX_SIZE = (f"{GROUP}/cluster-api-autoscaler-node-group-{end}-size" for end in ("min", "max"))
_HOSTNAME = "kubernetes.io/hostname"
# What a template made from annotations takes from a node of its group, where there is one.
_FROM_A_NODE = ("kubernetes.io/arch", "node.kubernetes.io/instance-type", "topology.kubernetes.io/region")


@dataclass
class Slot:
    """A node that exists or might, and the requests placed on it."""

    labels: dict[str, str]
    taints: list[Obj]
    allocatable: Amounts
    used: Amounts = field(default_factory=dict)

    def copy(self) -> "Slot":
        return replace(self, used=dict(self.used))

    def place(self, pod: Obj) -> None:
        for name, count in requests(pod["spec"]).items():
            self.used[name] = self.used.get(name, Decimal(0)) + count

    def refusals(self, pod: Obj) -> list[str]:
        """The scheduler's reasons against placing a pod here; none if it fits."""
        if taint := untolerated(self.taints, pod["spec"].get("tolerations", [])):
            return [f"node(s) had untolerated taint {{{taint['key']}: {taint.get('value', '')}}}"]
        if not accepts(pod["spec"], self.labels):
            return ["node(s) didn't match Pod's node affinity/selector"]
        return [
            f"Insufficient {name}"
            for name, count in requests(pod["spec"]).items()
            if count and count + self.used.get(name, 0) > self.allocatable.get(name, 0)
        ]


def slot_of(node: Obj, pods: Iterable[Obj]) -> Slot:
    allocatable = {name: amount(value) for name, value in dig(node, "status", "allocatable", default={}).items()}
    slot = Slot(labels_of(node), node["spec"].get("taints", []), allocatable)
    for pod in pods:
        if not is_over(pod):
            slot.place(pod)
    return slot


def template_from_node(node: Obj, pods: Iterable[Obj]) -> Slot:
    """A new node like this one, with only its DaemonSet pods and without the taints of its conditions."""
    slot = slot_of(node, (pod for pod in pods if owner_of(pod).get("kind") == "DaemonSet"))
    taints = [taint for taint in slot.taints if not taint["key"].startswith("node.kubernetes.io/")]
    return replace(slot, labels={**slot.labels, _HOSTNAME: "template"}, taints=taints)


@dataclass
class NodeGroup:
    machine_set: Obj
    nodes: list[Obj]

    @property
    def name(self) -> str:
        return name_of(self.machine_set)

    @property
    def size(self) -> int:
        return self.machine_set["spec"]["replicas"]

    @property
    def max_size(self) -> int:
        return int(annotations_of(self.machine_set).get(MAX_SIZE, 0))

    def template_from_annotations(self) -> Slot | None:
        """The only GPU resource that it can have is nvidia.com/gpu: the `gpu-type` annotation is not read."""
        held = annotations_of(self.machine_set)
        megabytes = held.get(f"{GROUP}/memoryMb")
        capacity = {
            "cpu": held.get(f"{CAPACITY}/cpu") or held.get(f"{GROUP}/vCPU"),
            "memory": held.get(f"{CAPACITY}/memory") or (megabytes and f"{megabytes}Mi"),
            "ephemeral-storage": held.get(f"{CAPACITY}/ephemeral-disk"),
            GPU: held.get(f"{CAPACITY}/gpu-count") or held.get(f"{GROUP}/GPU"),
        }
        if not (capacity["cpu"] and capacity["memory"]):
            return None
        machine = dig(self.machine_set, "spec", "template", "spec")
        labels = {"kubernetes.io/arch": "amd64", "kubernetes.io/os": "linux", _HOSTNAME: "template"}
        labels |= dig(machine, "metadata", "labels", default={})
        labels |= dict(pair.split("=", 1) for pair in held.get(f"{CAPACITY}/labels", "").split(",") if "=" in pair)
        for node in self.nodes[:1]:
            labels |= {key: value for key, value in labels_of(node).items() if key in _FROM_A_NODE}
        allocatable = {name: amount(value) for name, value in capacity.items() if value}
        return Slot(labels, machine.get("taints") or [], allocatable)
