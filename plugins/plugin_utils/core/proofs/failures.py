"""A failed node's findings, and which of a pool's failed nodes may be taken out of service."""

from dataclasses import dataclass

from ...model.findings import Failure, Finding, error
from ...model.objects import Obj, dig, grouped, name_of, ref
from ...model.report import NodeStatus
from ...model.text import counted, some
from ..world import LivePool
from .results import BASIC, Fault, reaches
from .standing import Standing, standing


def instance_of(node: Obj) -> str:
    """Return the cloud's id of a node's machine, or nothing."""
    return dig(node, "spec", "providerID", default="").rpartition("/")[2]


def _finding(node: Standing, alike: list[Fault]) -> Finding:
    """Return one finding for the same fault on one or more of a node's devices, with what a support ticket needs."""
    first, name = alike[0], name_of(node.node)
    uuids = [fault.device for fault in alike if fault.device]
    subject = uuids[0] if len(uuids) == 1 else f"Each of {counted(len(uuids), 'GPU')} ({some(uuids)})"
    serials = dict.fromkeys(d.serial for d in node.mark.devices if d.serial and any(f.concerns(d) for f in alike))
    facts = {"instance": instance_of(node.node), "GPU serial": ", ".join(serials)}
    evidence = "; ".join(
        [*filter(None, [first.evidence]), *(f"{key} {value}" for key, value in facts.items() if value)]
    )
    next_step = first.next_step
    if first.hardware and first.level != BASIC and not reaches(node.world.spec.verify.level, first.level):
        next_step += f" Only a pass with gpuready_verify.level {first.level} clears this."
    message = f"{subject} of node {name} {first.problem}." if uuids else f"Node {name} {first.problem}."
    return error(first.id, ref(node.node), message, next_step, evidence, nodes=(name,))


def findings(node: Standing) -> list[Finding]:
    return [_finding(node, alike) for alike in grouped(node.faults, lambda fault: (fault.id, fault.problem)).values()]


def has_failed(node: Standing) -> bool:
    """Return whether a node has a fault that this run will not test again. A preview goes by what is known now."""
    return node.status[0] == NodeStatus.FAILED and (node.world.run.preview or not node.is_pending)


def stop_if_failed(live: LivePool, node: Obj) -> None:
    """End the run if a rollout would wait in vain for this node's proof."""
    run, found = live.world.run, standing(live, node)
    if run.preview or "verify" not in run.components:
        return
    if has_failed(found):
        raise Failure(*findings(found))
    if found.rounds and found.mark.doubt:
        message = f"Node {name_of(node)} is not proven, so the rollout stops: {found.mark.doubt}."
        next_step = "Remove the reason, or go on without proofs by setting gpuready_verify.nodes to none."
        raise Failure(error("node-unproven", ref(node), message, next_step, nodes=(name_of(node),)))


@dataclass(frozen=True)
class PoolFailures:
    failed: list[Standing]
    undecided: int  # nodes that have yet to come up, or to be tested
    size: int

    @classmethod
    def of(cls, live: LivePool) -> "PoolFailures":
        nodes = [standing(live, node) for node in live.nodes]
        size, preview = max(live.size, len(nodes)), live.world.run.preview
        failed = list(filter(has_failed, nodes))
        waited = (node for node in nodes if failed and not has_failed(node))
        late = sum(node.status[0] == NodeStatus.NOT_READY or (not preview and node.is_pending) for node in waited)
        return cls(failed, size - len(nodes) + late, size)

    def _is_most(self, count: int) -> bool:
        return count > 1 and count > self.size / 2

    @property
    def is_widespread(self) -> bool:
        """Return whether so many nodes fail that the cause is probably not their hardware."""
        return self._is_most(len(self.failed))

    @property
    def unhealthy(self) -> list[Standing]:
        """Return the nodes with a fault of the hardware, once the failure can no longer turn out to be widespread."""
        if self._is_most(len(self.failed) + self.undecided):
            return []
        return [node for node in self.failed if any(fault.hardware for fault in node.faults)]
