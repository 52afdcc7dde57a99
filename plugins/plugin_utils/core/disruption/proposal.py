"""A write that is about to be made, as the fields that it would change, and the guards that judge it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from ...model.backend import Change
from ...model.compat import override
from ...model.objects import Obj, dig, ref
from ...model.steps import Step
from ...model.text import some
from .. import consent
from ..platform import NODES
from ..world import World

T = TypeVar("T")
Path = tuple[str, ...]
_UNSET: tuple[object, ...] = (None, "", [], {})  # the console writes empty values for fields that are not set
_SHOWN = ("version", "strategy", "channel", "installPlanApproval")  # any other text could be a secret


@dataclass(frozen=True)
class Difference:
    path: Path
    before: Any
    after: Any

    @override
    def __str__(self) -> str:
        name = ".".join(self.path)
        if self.path[-1] in _SHOWN or isinstance(self.before, bool) or isinstance(self.after, bool):
            before, after = ("its default" if each in _UNSET else each for each in (self.before, self.after))
            return f"{name} from {before} to {after}"
        return name

    def row_in(self, table: Mapping[str, T]) -> T | None:
        """Return the entry for this field, or else for the nearest field that contains it."""
        names = (".".join(self.path[:length]) for length in range(len(self.path), 0, -1))
        return next((table[name] for name in names if name in table), None)


def differences(before: Any, after: Any, path: Path = ()) -> Iterator[Difference]:
    """Yield each field whose value differs. A list is one value."""
    sides = [None if each in _UNSET else each for each in (before, after)]
    if all(each is None or isinstance(each, dict) for each in sides):
        for key in sorted({*(sides[0] or ()), *(sides[1] or ())}):
            yield from differences(dig(before, key), dig(after, key), (*path, key))
    elif sides[0] != sides[1]:
        yield Difference(path, *sides)


def changing(found: Iterable[Difference]) -> str:
    return f"Changing {some(map(str, found))}"


@dataclass(frozen=True)
class Proposal:
    world: World
    owner: str  # in whose name a node is cordoned for this write
    obj: Obj  # as the component gave it
    change: Change

    @cached_property
    def differences(self) -> list[Difference]:
        """What changes in the object's spec."""
        return list(differences(dig(self.change.before, "spec"), dig(self.change.after, "spec")))

    @property
    def all_nodes(self) -> list[str]:
        return list(self.world.nodes) if NODES in self.world.platform.traits else []

    def risks(self, nodes: Iterable[str], change: str) -> list[Step]:
        """Return what must precede a change that may hit the nodes' GPU pods. With `drain` it goes ahead."""
        world, nodes, subject = self.world, list(nodes), ref(self.obj)
        return consent.clearance(world, nodes, subject, change) or consent.at_risk(world, nodes, subject, change)

    def stops(self, nodes: Iterable[str], change: str) -> list[Step]:
        """Return what must precede a change that takes the GPUs from the nodes' pods. `drain` evicts them first."""
        if self.world.spec.disruption != "drain":
            return consent.clearance(self.world, nodes, ref(self.obj), change)
        if self.world.run.preview:
            return list(consent.evictions(self.world, nodes, change))
        return consent.vacate(self.world, self.owner, nodes, ref(self.obj), change)


@dataclass(frozen=True)
class Guard:
    """Judges the writes to one kind of object."""

    kind: str
    judge: Callable[[Proposal], list[Step]]  # what must happen first; empty when the write may be made
    only: Callable[[Obj], bool] | None = None  # the objects that it is for, ahead of the kind's general guard


def all_but(harmless: Mapping[str, str]) -> Callable[[Proposal], list[Step]]:
    """Return a judge that lets a new object and the `harmless` fields through. All else is disruptive on every node."""

    def judge(proposal: Proposal) -> list[Step]:
        if proposal.change.verb == "delete":
            return proposal.risks(proposal.all_nodes, "Deleting it")
        unlisted = [each for each in proposal.differences if not each.row_in(harmless)]
        if proposal.change.verb == "create" or not unlisted:
            return []
        return proposal.risks(proposal.all_nodes, changing(unlisted))

    return judge
