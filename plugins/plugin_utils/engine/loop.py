"""The loop: write whatever can be written now, check health, and watch."""

import time
from collections import Counter
from collections.abc import Collection, Sequence

from ..catalog import OWNERS
from ..clients.files import to_yaml
from ..core.component import Component
from ..core.platform import NODES
from ..core.states import pool_states
from ..core.world import World
from ..health import rules
from ..health.final import Stopwatch
from ..model.findings import Failure, Finding, error
from ..model.objects import digest, ref
from ..model.steps import Waiting
from ..model.text import printable, some
from ..report.text import by_reason
from . import drift
from .passes import Outcome, one_pass
from .progress import Progress
from .session import Session

_MOST_REWRITES = 20
# A terminal state from before the run may have been fixed by it, and controllers need a moment to see that.
_GRACE_SECONDS = {True: 60, False: 5}
_PAST = {"create": "created", "update": "updated", "delete": "deleted", "evict": "evicted"}


def fault_id(finding: Finding) -> str:
    return digest([finding.id, finding.object, finding.evidence])


def keep(session: Session, outcome: Outcome) -> None:
    """Put a pass into the journal and the task's result, and show its changes."""
    journal, lines = session.journal, []
    for component, findings in outcome.findings.items():
        journal.note(component, findings)
    journal.results.update(outcome.results)
    listed = {(entry["action"], entry["object"]) for entry in journal.changes}
    announced: set[tuple[str, str]] = set()  # `--check` has printed these with the plan
    if session.task.check:
        announced.update((effect["action"], effect["object"]) for effect in journal.results.get("effects", ()))
        session.changed = session.changed or bool(outcome.effects)
    for made in outcome.made:
        subject, verb = ref(made.write.obj), made.change.verb
        if session.task.check and (verb, subject) in listed:
            continue
        session.changed = True
        if (verb, subject) not in listed:
            listed.add((verb, subject))
            journal.changes.append({"action": verb, "object": subject, "component": made.component})
        shown = not made.write.routine or verb == "evict"
        if (shown or made.is_secret) and (verb, subject) not in announced:
            line = f"would {verb} {subject}" if session.task.check else f"{_PAST[verb]} {subject}"
            owner = OWNERS.get(made.component)
            is_elsewhere = owner and journal.roles and owner != session.role
            lines.append(f"{line} (role {owner})" if is_elsewhere else line)
        if shown:
            states = session.secrets.hide_change(made.change.before, made.change.after)
            before, after = (printable(to_yaml(obj)) if obj else "" for obj in states)
            session.diffs.append({"before_header": subject, "after_header": subject, "before": before, "after": after})
    session.say(*lines)


def converge(
    session: Session,
    components: Sequence[Component],
    wait: bool = True,
    watch_health: bool = True,
    until: Collection[str] = (),
) -> bool:
    """Run passes until every component is done; or, without `wait`, until nothing more can be written now.

    Return whether they are all done. With `until`, return as soon as the components of those names are.
    The timeout starts again with each change that the run has not made before, so each step of a roll gets it whole.
    """
    progress, stopwatch, last_step = Progress(session), Stopwatch(), 0.0
    rewrites: Counter[str] = Counter()
    taking_part = [*session.journal.started, *(each.name for each in components)]
    if until:  # the rest follows, so a roll must wait for proofs that have not begun
        taking_part += session.journal.wanted
    while True:
        began = time.monotonic()
        world = session.world(taking_part)
        progress.name_machines(world, components)
        outcome = one_pass(session, components, world)
        keep(session, outcome)
        if any(not made.write.routine and not rewrites[made.fingerprint] for made in outcome.made):
            last_step = progress.elapsed
        rewrites.update(made.fingerprint for made in outcome.made)
        if failures := outcome.errors or _fights(outcome, rewrites):
            raise _explained(session, world, [*failures, *outcome.at_end])
        busy = outcome.made or outcome.stale
        if not busy and not (wait and outcome.waiting):
            return _end(session, components, taking_part, outcome, wait, hands_on=bool(until))
        if until and all(map(outcome.has_finished, until)):
            return False
        if wait and outcome.waiting:
            found = [*(rules.findings(world.cluster, watched_only=True) if watch_health else ()), *outcome.retried]
            if final := _past_grace(session, stopwatch.failed_for_good(found, progress.elapsed), progress.elapsed):
                raise _explained(session, world, [*rules.merged(final), *outcome.at_end])
            retried = (each for each in found if each.severity == "error" and not each.terminal)
            progress.show(outcome.waiting, [*retried, *outcome.at_end])
        if progress.elapsed - last_step > world.spec.timeout:
            late = [*outcome.at_end, *outcome.retried, *_laggards(outcome.waiting, world.spec.timeout)]
            raise _explained(session, world, late, causes_first=True)
        session.stop_if_abandoned()
        if busy:
            session.refresh()
        else:
            time.sleep(min(1.0, max(0.05, time.monotonic() - began)))  # events come in bursts: let one gather
            session.pause(0.5)


def _end(
    session: Session,
    components: Sequence[Component],
    taking_part: Sequence[str],
    last: Outcome,
    wait: bool,
    hands_on: bool,
) -> bool:
    """Close a wait that has nothing left to do. If it `hands_on`, errors that can wait are left to the next one."""
    if last.at_end and hands_on:
        return False
    if wait:
        done = [each for each in components if each.name in last.findings]
        keep(session, drift.finish(session, done, taking_part))
    if last.at_end:
        session.reached_end = True
        raise Failure(*last.at_end)
    return wait


def _fights(outcome: Outcome, rewrites: Counter[str]) -> list[Finding]:
    message = "Something else undoes our change as soon as it is made."
    next_step = "Find the other manager in its managedFields. If that should have it, use gpuready_unmanaged."
    return [
        error("write-fight", ref(m.write.obj), message, next_step)
        for m in outcome.made
        if rewrites[m.fingerprint] > _MOST_REWRITES
    ]


def _past_grace(session: Session, final: list[Finding], elapsed: float) -> list[Finding]:
    patient = elapsed < _GRACE_SECONDS[bool(session.journal.changes)]
    return [each for each in final if not (patient and fault_id(each) in session.journal.known_faults)]


def _laggards(waiting: list[Waiting], timeout: int) -> list[Finding]:
    next_step = "Fix any cause above, or raise gpuready_timeout. The next run picks up from here."
    reasons = by_reason(waiting) or {"its objects kept changing": ["the run"]}
    return [
        error("timeout", some(objects, 50), f"After {timeout} s: {reason}.", next_step)
        for reason, objects in reasons.items()
    ]


def _explained(session: Session, world: World, failures: list[Finding], causes_first: bool = False) -> Failure:
    """Return the failure, with whatever else the health rules see and with the pools as they stand."""
    try:
        if NODES in world.platform.traits and "pools" not in session.journal.results:
            session.journal.results["pools"] = [state.to_report() for state in world.once(pool_states)]
        causes = rules.findings(world.cluster, overdue=causes_first)
    except Failure:
        causes = []
    return Failure(*causes, *failures) if causes_first else Failure(*failures, *causes)
