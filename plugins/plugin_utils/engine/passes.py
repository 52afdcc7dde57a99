"""One pass: ask each component for its steps, and carry them out or dry-run them."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeVar

from ..catalog import GATE, STAGES
from ..core.component import Component
from ..core.disruption import gate
from ..core.record import Recorder
from ..core.world import World
from ..model.backend import Change, NotYet, Stale
from ..model.findings import Failure, Finding, skipped
from ..model.objects import Obj, dig, digest, is_deleting, merged, name_of, namespace_of, ref
from ..model.releases import SECRET
from ..model.report import Results
from ..model.steps import Apply, Effect, FailsAtEnd, Patch, Result, Step, Waiting, Write, holds_back
from .session import Session

T = TypeVar("T")


@dataclass(frozen=True)
class Made:
    """A write that changed something, or in a preview would."""

    component: str
    write: Write
    change: Change

    @property
    def is_secret(self) -> bool:
        """Whether it writes a Secret, which is named in the output and the plan, and never shown or hashed."""
        return self.write.kind == SECRET

    @property
    def fingerprint(self) -> str:
        write = self.write
        body = write.obj if isinstance(write, Apply) else write.patch if isinstance(write, Patch) else None
        return digest([self.change.verb, ref(write.obj), body])


@dataclass
class Outcome:
    made: list[Made] = field(default_factory=list)
    waiting: list[Waiting] = field(default_factory=list)
    findings: dict[str, list[Finding]] = field(default_factory=dict)
    retried: list[Finding] = field(default_factory=list)  # errors that end the wait only once they have lasted
    results: Results = field(default_factory=Results)
    effects: list[Effect] = field(default_factory=list)
    unsettled: set[str] = field(default_factory=set)  # the components that wrote or wait
    at_end: list[Finding] = field(default_factory=list)  # errors that wait for the end of the run
    failing: set[str] = field(default_factory=set)  # the components whose errors of that kind hold others back
    stale: bool = False

    def has_finished(self, component: str) -> bool:
        """Return whether the component had its turn, and had nothing to write or wait for."""
        return component in self.findings and component not in self.unsettled

    @property
    def errors(self) -> list[Finding]:
        return [finding for found in self.findings.values() for finding in found if finding.severity == "error"]


def with_record(session: Session, components: Sequence[Component]) -> list[Component]:
    """The record goes first wherever anything that it describes is written."""
    if not any(each.records for each in components):
        return list(components)
    in_run = (each for each in session.components() if each.name in session.journal.wanted or each in components)
    return [Recorder(variable for each in in_run for variable in each.records), *components]


def until_failure(work: Callable[[], Iterable[T]]) -> list[T | Finding]:
    """Return what `work` yields and, if it fails on the way, the findings of that failure."""
    found: list[T | Finding] = []
    try:
        for each in work():
            found.append(each)
    except Failure as failure:
        found += failure.findings
    return found


def _read_ahead(components: Sequence[Component], world: World) -> None:
    for component in components:
        with contextlib.suppress(Failure):  # its steps report that
            component.read_ahead(world)


def one_pass(session: Session, components: Sequence[Component], world: World) -> Outcome:
    outcome = Outcome()
    if not world.run.preview:
        _read_ahead(components, world)
    for component in components:
        if not world.run.preview and (outcome.errors or (outcome.unsettled | outcome.failing) & set(component.after)):
            continue
        _ComponentPass(session, world, component.name, outcome).run(until_failure(partial(component.steps, world)))
        if outcome.made and outcome.made[-1].component == component.name and not world.run.preview:
            world = world.afresh()
    return outcome


@dataclass
class _ComponentPass:
    """Takes one component's steps in order, and adds what came of them to the pass's outcome."""

    session: Session
    world: World
    name: str
    outcome: Outcome
    writing: bool = True  # false once a write has failed or is held back, since later ones may depend on it
    held: bool = False  # the gate has held a write back

    def run(self, steps: Iterable[Step]) -> None:
        self.outcome.findings[self.name] = []
        self._take(steps)
        if self.writing and not self.held:
            self._take(gate.uncordon(self.world, self.name))

    def _take(self, steps: Iterable[Step]) -> None:
        for step in steps:
            if isinstance(step, Finding):
                self._note(step)
            elif isinstance(step, FailsAtEnd):
                self.outcome.at_end.append(step.finding)
                self.outcome.failing.update([self.name] if step.holds_back else [])
            elif isinstance(step, Result):
                self.outcome.results.update(step.entries)
            elif isinstance(step, Effect):
                self.outcome.effects.append(step)
            elif isinstance(step, Waiting):
                self._wait(step)
            elif self.writing:
                self._carry_out(step)

    def _wait(self, waiting: Waiting) -> None:
        self.outcome.waiting.append(replace(waiting, stage=waiting.stage or STAGES.get(self.name)))
        self.outcome.unsettled.add(self.name)

    def _note(self, finding: Finding) -> None:
        found, preview = self.outcome.findings[self.name], self.world.run.preview
        if finding.patience and finding.severity == "error":
            self.outcome.retried.append(finding)
            self._wait(Waiting.on(finding))
            if preview:
                found.append(replace(finding, severity="warning"))
        else:
            found.append(finding)
            self.writing = self.writing and (finding.severity != "error" or preview)

    def _carry_out(self, write: Write) -> None:
        self.session.stop_if_abandoned()
        try:
            change = self._through_gate(write)
        except NotYet as reason:
            change = self._postponed(write, str(reason))
        except Stale:
            self.outcome.stale, self.writing = True, False
            self.outcome.unsettled.add(self.name)
            return
        except Failure as failure:
            self.outcome.findings[self.name] += failure.findings
            self.writing = self.world.run.preview
            return
        if change:
            self.outcome.made.append(Made(self.name, write, change))
            self.outcome.unsettled.add(self.name)

    def _through_gate(self, write: Write) -> Change | None:
        """Make a write unless the gate holds it back. A preview also shows a write that must wait."""
        preview = self.world.run.preview
        if GATE.guard_for(write) is None:
            return _write(self.session, write, preview)
        change = _write(self.session, write, True) if preview else _forecast(self.session, write)
        if change is None:
            return None
        first = GATE.review(self.world, self.name, write, change)
        self._take(step for step in first if not self._is_refused_already(step))
        if any(map(holds_back, first)):
            self.held, self.writing = True, self.writing and preview
            return change if preview else None
        return change if preview else _write(self.session, write, False)

    def _is_refused_already(self, step: Step) -> bool:
        """Whether a preview has named these busy nodes for this component before."""
        if not (self.world.run.preview and isinstance(step, Finding) and step.id == "disruption-refused"):
            return False
        named = {node for each in self.outcome.findings[self.name] if each.id == step.id for node in each.nodes}
        return named >= set(step.nodes)

    def _postponed(self, write: Write, reason: str) -> Change | None:
        """Wait for what a write needs. A preview shows an object that cannot be dry-run yet as one to be created."""
        self._wait(Waiting(ref(write.obj), reason))
        if not (self.world.run.preview and isinstance(write, Apply)):
            return None
        live = _live(self.session, write)
        if live and not is_deleting(live):
            self._note(skipped(f"dry run of {ref(live)}", reason))
            return None
        change = Change("create", None, write.obj)
        self._take(GATE.review(self.world, self.name, write, change))
        return change


def _forecast(session: Session, write: Write) -> Change | None:
    """Return what a write would change. The server says so for an apply, as it fills in defaults and drops fields."""
    if isinstance(write, Apply):
        return _write(session, write, True)
    if isinstance(write, Patch):
        after = merged(write.obj, write.patch)
        return Change("update", write.obj, after) if after != write.obj else None
    return None if is_deleting(write.obj) else Change("delete", write.obj, None)


def _live(session: Session, write: Write) -> Obj | None:
    return session.backend(write.kind.api).snapshot.get(write.kind, name_of(write.obj), namespace_of(write.obj))


def _write(session: Session, write: Write, preview: bool) -> Change | None:
    """An apply that changed nothing is not tried again until it, or its object, is different."""
    backend = session.backend(write.kind.api)
    if not isinstance(write, Apply):
        return backend.write(write, preview)
    version = dig(_live(session, write), "metadata", "resourceVersion")
    state = digest([write.obj, write.force, version])
    if version and session.journal.settled.get(ref(write.obj)) == state:
        return None
    change = backend.write(write, preview)
    if change is None:
        session.journal.settled[ref(write.obj)] = state
    return change


def preview(
    session: Session, components: Sequence[Component], taking_part: Sequence[str], is_preflight: bool = False
) -> Outcome:
    """A pass that writes nothing."""
    for _ in range(4):
        world = session.world(taking_part, preview=True)
        outcome = one_pass(session, components, replace(world, run=replace(world.run, is_preflight=is_preflight)))
        if not outcome.stale:
            break
    return outcome
