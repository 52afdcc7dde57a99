"""One pass: ask each component for its steps, and carry them out or dry-run them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..components.base import Component
from ..components.record import Recorder
from ..components.world import World
from ..model.backend import Change, NotYet, Stale
from ..model.findings import Failure, Finding, error, skipped
from ..model.objects import Obj, dig, digest, is_deleting, name_of, namespace_of, ref
from ..model.steps import Apply, Effect, Patch, Result, Step, Waiting, Write
from .session import Session, all_components


@dataclass(frozen=True)
class Made:
    """A write that changed something, or in a preview would."""

    component: str
    write: Write
    change: Change

    @property
    def fingerprint(self) -> str:
        write = self.write
        return digest(
            [
                self.change.verb,
                ref(write.obj),
                write.obj if isinstance(write, Apply) else write.patch if isinstance(write, Patch) else None,
            ]
        )


@dataclass
class Outcome:
    made: list[Made] = field(default_factory=list)
    waiting: list[Waiting] = field(default_factory=list)
    findings: dict[str, list[Finding]] = field(default_factory=dict)
    retried: list[Finding] = field(default_factory=list)  # errors that end the wait only once they have lasted
    results: dict[str, object] = field(default_factory=dict)
    effects: list[Effect] = field(default_factory=list)
    unsettled: set[str] = field(default_factory=set)  # the components that wrote or wait
    stale: bool = False

    @property
    def errors(self) -> list[Finding]:
        return [finding for found in self.findings.values() for finding in found if finding.severity == "error"]


def with_record(session: Session, components: Sequence[Component]) -> list[Component]:
    """The record goes first wherever anything that it describes is written."""
    if not any(each.records for each in components):
        return list(components)
    in_run = (each for each in all_components() if each.name in session.journal.wanted or each in components)
    return [Recorder(variable for each in in_run for variable in each.records), *components]


def steps_of(component: Component, world: World) -> list[Step]:
    steps: list[Step] = []
    try:
        for step in component.steps(world):
            steps.append(step)
    except Failure as failure:
        steps += failure.findings
    return steps


def one_pass(session: Session, components: Sequence[Component], world: World) -> Outcome:
    outcome = Outcome()
    for component in components:
        if not world.run.preview and (outcome.errors or outcome.unsettled & set(component.after)):
            continue
        found = outcome.findings[component.name] = []
        writing = True
        for step in steps_of(component, world):
            if isinstance(step, Finding) and step.patience and step.severity == "error":
                outcome.retried.append(step)
                outcome.waiting.append(Waiting(step.object, step.message.rstrip(".")))
                outcome.unsettled.add(component.name)
                if world.run.preview:
                    found.append(replace(step, severity="warning"))
            elif isinstance(step, Finding):
                found.append(step)
                writing = writing and (step.severity != "error" or world.run.preview)
            elif isinstance(step, Result):
                outcome.results[step.key] = step.value
            elif isinstance(step, Effect):
                outcome.effects.append(step)
            elif isinstance(step, Waiting):
                outcome.waiting.append(step)
                outcome.unsettled.add(component.name)
            elif writing:
                writing = _carry_out(session, component.name, step, world.run.preview, outcome)
        if outcome.made and outcome.made[-1].component == component.name and not world.run.preview:
            world = world.afresh()
    return outcome


def _carry_out(session: Session, component: str, write: Write, preview: bool, outcome: Outcome) -> bool:
    """Whether the component's later writes may follow."""
    if session.task.abandoned():
        raise Failure(
            error("abandoned", "ansible-playbook", "It has ended, so nothing more is written.", "Run it again.")
        )
    try:
        change = _write(session, write, preview)
    except NotYet as reason:
        outcome.waiting.append(Waiting(ref(write.obj), str(reason)))
        outcome.unsettled.add(component)
        change = None
        if preview and isinstance(write, Apply):
            live = _live(session, write)
            if live and not is_deleting(live):
                outcome.findings[component].append(skipped(f"dry run of {ref(live)}", str(reason)))
            else:
                change = Change("create", None, write.obj)
    except Stale:
        outcome.stale = True
        outcome.unsettled.add(component)
        return False
    except Failure as failure:
        outcome.findings[component] += failure.findings
        return preview
    if change:
        outcome.made.append(Made(component, write, change))
        outcome.unsettled.add(component)
    return True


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


def preview(session: Session, components: Sequence[Component], taking_part: Sequence[str]) -> Outcome:
    """A pass that writes nothing."""
    for _ in range(4):
        outcome = one_pass(session, components, session.world(taking_part, preview=True))
        if not outcome.stale:
            break
    return outcome
