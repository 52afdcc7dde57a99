"""How each pool and node stands."""

from dataclasses import dataclass, field

from ..hardware.gpus import known_gpu
from ..model.pods import total
from ..model.report import LayoutEntry, NodeEntry, NodeStatus, PoolEntry, ProofEntry


@dataclass(frozen=True)
class NodeState:
    name: str
    status: NodeStatus
    expected: dict[str, int]
    allocatable: dict[str, int]
    detail: str = ""  # what it waits for, or why it cannot be proven
    gpus: list[LayoutEntry] = field(default_factory=list)
    used: dict[str, int] | None = None  # what pods hold; None where they were not read
    instance: str = ""  # the cloud's id of its machine
    proof: ProofEntry | None = None

    def to_report(self) -> NodeEntry:
        return {
            "name": self.name,
            "status": self.status.value,
            "expected": self.expected,
            "allocatable": self.allocatable,
            "detail": self.detail,
            "gpus": self.gpus,
            "used": self.used,
            "instance": self.instance,
            "proof": self.proof,
        }


@dataclass(frozen=True)
class PoolState:
    name: str
    size: int  # the nodes that it should have now
    each: dict[str, int]  # what a node that has not come yet will offer
    nodes: list[NodeState] = field(default_factory=list)
    instance_type: str = ""
    gpu: str = ""
    note: str = ""  # why it is unverified although nothing is awaited
    is_time_limited: bool = False  # the cloud takes its machines back at `reserved_until`
    reserved_until: str | None = None

    @property
    def verified(self) -> bool:
        """Return whether every expected node is proven. An empty pool never is."""
        all_proven = all(node.status == NodeStatus.PROVEN for node in self.nodes)
        return not self.note and len(self.nodes) == self.size > 0 and all_proven

    def to_report(self) -> PoolEntry:
        missing = max(0, self.size - len(self.nodes))
        known = all(node.used is not None for node in self.nodes)
        free = (
            {name: max(0, count - (node.used or {}).get(name, 0)) for name, count in node.allocatable.items()}
            for node in self.nodes
        )
        model = known_gpu(self.gpu)
        entry: PoolEntry = {
            "name": self.name,
            "nodes": len(self.nodes),
            "expected": total([*(node.expected for node in self.nodes), *[self.each] * missing]),
            "allocatable": total(node.allocatable for node in self.nodes),
            "used": total(node.used or {} for node in self.nodes) if known else None,
            "free": total(free) if known else None,
            "compute_slices": max((profile.compute for profile in model.profiles), default=0) if model else 0,
            "expected_nodes": self.size,
            "instance_type": self.instance_type,
            "gpu": self.gpu,
            "verified": self.verified,
            "note": self.note,
            "node_states": [node.to_report() for node in self.nodes],
        }
        if self.is_time_limited:
            entry["reserved_until"] = self.reserved_until
        return entry
