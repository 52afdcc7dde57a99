"""What the platforms share that replace an unhealthy node's machine."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, replace

from ...model.findings import Finding, warning
from ...model.objects import Obj, name_of, ref
from .. import consent
from ..ceiling import OverCost
from ..world import World
from . import failures
from .standing import Standing

CHANGE = "Replacing an unhealthy machine"
PLANNED = "it has failed its proof, unless it passes this time"
Obstacle = tuple[str, str]  # why a machine is not replaced in this run, and what to do
ONCE: Obstacle = "it is itself a replacement that this run bought", "If the fault is its hardware's, run again."


def is_wanted(world: World) -> bool:
    return world.spec.unhealthy == "replace" and not world.run.mode.writes_files


def obstacle(node: Standing) -> Obstacle | None:
    """Return what keeps any platform from replacing the node. A preview goes on, so that its plan is refused."""
    if node.world.run.memo.of(OverCost).found and not node.world.run.preview:
        return "the pools can cost more than gpuready_max_cost", "Make a pool smaller, or raise the ceiling."
    return running_pods(node)


def running_pods(node: Standing) -> Obstacle | None:
    if node.world.spec.disruption == "refuse" and (pods := consent.pods_on(node.world, [name_of(node.node)])):
        return f"that would hit {consent.named(pods)}", "Stop them, or set gpuready_disruption to wait or drain."
    return None


def not_replaced(node: Standing, why: Obstacle) -> Finding:
    name, (reason, next_step) = name_of(node.node), why
    return warning(
        "node-not-replaced", ref(node.node), f"Node {name} is not replaced: {reason}.", next_step, nodes=(name,)
    )


@dataclass
class _Replaced:
    findings: list[Obj] = field(default_factory=list)


def remember(node: Standing, machine: str) -> None:
    """Keep a node's faults for the report, which would else lose them with the node."""
    for fault in failures.findings(node):
        message = f"{fault.message} Its {machine} is replaced."
        kept = replace(fault, id="node-replaced", severity="warning", message=message, next_step="")
        node.world.run.memo.of(_Replaced).findings.append(asdict(kept))


def remembered(world: World) -> Iterator[Finding]:
    return map(Finding.from_json, world.run.memo.of(_Replaced).findings)
