"""The node-by-node rollout that changes of MIG layout, of sharing and of the driver all use.

A node's turn is: cordon it, free it of GPU pods, change it, wait until it works, and uncordon it. Each kind of change
notes its stage on the node, so any run can carry on from any other.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, TypeVar

from ..model.findings import Finding
from ..model.labels import CORDONED
from ..model.objects import Obj, annotations_of, dig, name_of, ref
from ..model.steps import Step
from ..model.text import some
from . import consent
from .world import World


@dataclass
class Turn(ABC):
    """One node's part in a rollout."""

    owner: ClassVar[str]  # the component in whose name the node is cordoned
    change: ClassVar[str]  # the change, as the subject of a message

    world: World
    node: Obj

    @property
    def name(self) -> str:
        return name_of(self.node)

    @property
    def is_busy(self) -> bool:
        return bool(self.world.gpu_pods.get(self.name))

    @property
    def is_cordoned(self) -> bool:
        return bool(dig(self.node, "spec", "unschedulable"))

    @property
    def owns_cordon(self) -> bool:
        """Return whether this rollout cordoned the node. Anybody else's cordon is theirs to remove."""
        return annotations_of(self.node).get(CORDONED) == self.owner

    @property
    @abstractmethod
    def queues(self) -> bool:
        """Return whether the node must wait for other nodes' turns to end, because its own takes GPUs away."""

    @property
    def holds_up_others(self) -> bool:
        """Return whether the next node must wait while this one has its turn."""
        return True

    @abstractmethod
    def begin(self) -> list[Step]:
        """Return the first steps of the turn."""

    @abstractmethod
    def advance(self) -> list[Step]:
        """Return the next steps of a turn that has begun."""

    @abstractmethod
    def end(self) -> list[Step]:
        """Return the steps that end the turn and uncordon the node."""

    def drain(self) -> list[Step]:
        """Return the steps that free the node of GPU pods, as `gpuready_disruption` says. Empty once it is free."""
        steps = consent.vacate(self.world, self.owner, [self.name], ref(self.node), self.change)
        refused = any(isinstance(step, Finding) for step in steps)  # a pod arrived just before the cordon
        return self.end() if refused else steps


T = TypeVar("T", bound=Turn)


def starting(begun: Sequence[T], waiting: Sequence[T], paused: bool = False) -> list[T]:
    """Return the waiting turns that begin now: all that need not queue, and the first other if no node is out."""
    at_once = [turn for turn in waiting if not turn.queues]
    if paused or any(turn.holds_up_others for turn in (*begun, *at_once)):
        return at_once
    return [*at_once, *[turn for turn in waiting if turn.queues][:1]]


def naming_cordons(refusal: Iterable[Step], turns: Iterable[Turn]) -> Iterator[Step]:
    """Add to a refusal the nodes that were left in their turn. A refused run writes nothing, so they stay cordoned."""
    cordoned = [turn.name for turn in turns if turn.owns_cordon]
    for step in refusal:
        if cordoned and isinstance(step, Finding):
            yield replace(step, message=f"{step.message} Until it is finished, {some(cordoned)} stays cordoned.")
        else:
            yield step
