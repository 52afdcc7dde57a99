"""The gate: a write is made only if it is known to be harmless, or `gpuready_disruption` allows what it may hit."""

from collections.abc import Iterator
from dataclasses import dataclass

from ...model.backend import Change
from ...model.kinds import NODE
from ...model.labels import CORDONED, WORKLOAD
from ...model.objects import annotations_of, labels_of
from ...model.steps import Patch, Step, Write
from .. import consent
from ..world import World
from .kinds import UNGUARDED
from .proposal import Guard, Proposal


def _unknown_kind(proposal: Proposal) -> list[Step]:
    return proposal.risks(proposal.all_nodes, f"Writing a {proposal.obj['kind']}")


def _owner(component: str) -> str:
    return f"{component} change"


@dataclass(frozen=True)
class Gate:
    guards: tuple[Guard, ...]

    def guard_for(self, write: Write) -> Guard | None:
        """Return the guard that must judge a write, or None if no write of that sort needs one."""
        if isinstance(write, Patch) and write.vetted:
            return None
        guards = [each for each in self.guards if each.kind == write.kind.name]
        special = [each for each in guards if each.only and each.only(write.obj)]
        if fitting := special or [each for each in guards if not each.only]:
            return fitting[0]
        if write.kind.name in UNGUARDED or WORKLOAD in labels_of(write.obj):  # a workload's edit is meant to restart it
            return None
        return Guard(write.kind.name, _unknown_kind)

    def review(self, world: World, component: str, write: Write, change: Change) -> list[Step]:
        """Return the refusal, wait, evictions or node holds that must precede a write, given its dry run's result."""
        guard = self.guard_for(write)
        return guard.judge(Proposal(world, _owner(component), write.obj, change)) if guard else []


def _cordon_owners(world: World) -> set[str | None]:
    return {annotations_of(node).get(CORDONED) for node in world.nodes.values()}


def uncordon(world: World, component: str) -> Iterator[Step]:
    """Uncordon the nodes that were drained for a component's write, once none of its writes is held back."""
    if world.cluster.has_listed(NODE) and _owner(component) in world.once(_cordon_owners):
        yield from consent.release(world, _owner(component))
