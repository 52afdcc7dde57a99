"""The loop: write whatever can be written now, check health, and watch."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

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
from ..report.text import by_reason, finding_lines, waiting_lines
from . import drift
from .passes import Outcome, one_pass
from .session import Session

_MOST_REWRITES = 20
_QUIET_SECONDS = 2  # between two progress reports
_HEARTBEAT_SECONDS = 30  # the longest silence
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
            lines.append(f"would {verb} {subject}" if session.task.check else f"{_PAST[verb]} {subject}")
        if shown:
            states = session.secrets.hide_change(made.change.before, made.change.after)
            before, after = (printable(to_yaml(obj)) if obj else "" for obj in states)
            session.diffs.append({"before_header": subject, "after_header": subject, "before": before, "after": after})
    session.say(*lines)


class _Progress:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._began = time.monotonic()
        self._shown: list[str] = []
        self._when = self._began - _QUIET_SECONDS
        self._named: set[tuple[str, str]] = set()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def name(self, retried: list[Finding]) -> None:
        """Show each cause that does not end the wait yet, once, as soon as it is seen."""
        for finding in rules.merged(each for each in retried if (each.id, each.object) not in self._named):
            self._session.say(*finding_lines(replace(finding, severity="warning")))
        self._named.update((each.id, each.object) for each in retried)

    def show(self, waiting: list[Waiting]) -> None:
        lines, since = waiting_lines(waiting), time.monotonic() - self._when
        if since >= (_QUIET_SECONDS if lines != self._shown else _HEARTBEAT_SECONDS):
            minutes, seconds = divmod(int(self.elapsed), 60)
            self._session.say(f"[{minutes}:{seconds:02}] waiting for", *(f"    {line}" for line in lines))
            self._shown, self._when = lines, time.monotonic()


def converge(session: Session, components: Sequence[Component], wait: bool = True, watch_health: bool = True) -> None:
    """Run passes until every component is done; or, without `wait`, until nothing more can be written now.

    The timeout starts again with each change that the run has not made before, so each step of a roll gets it whole.
    """
    progress, stopwatch, last_step = _Progress(session), Stopwatch(), 0.0
    rewrites: Counter[str] = Counter()
    taking_part = [*session.journal.started, *(each.name for each in components)]
    while True:
        began = time.monotonic()
        world = session.world(taking_part)
        outcome = one_pass(session, components, world)
        keep(session, outcome)
        if any(not made.write.routine and not rewrites[made.fingerprint] for made in outcome.made):
            last_step = progress.elapsed
        rewrites.update(made.fingerprint for made in outcome.made)
        if failures := outcome.errors or _fights(outcome, rewrites):
            raise _explained(session, world, failures)
        busy = outcome.made or outcome.stale
        if not busy and not (wait and outcome.waiting):
            if wait:
                keep(session, drift.finish(session, components, taking_part))
            return
        if wait and outcome.waiting:
            found = [*(rules.findings(world.cluster, watched_only=True) if watch_health else ()), *outcome.retried]
            if final := _past_grace(session, stopwatch.failed_for_good(found, progress.elapsed), progress.elapsed):
                raise _explained(session, world, rules.merged(final))
            progress.name([each for each in found if each.severity == "error" and not each.terminal])
            progress.show(outcome.waiting)
        if progress.elapsed - last_step > world.spec.timeout:
            late = [*outcome.retried, *_laggards(outcome.waiting, world.spec.timeout)]
            raise _explained(session, world, late, causes_first=True)
        if session.task.abandoned():
            raise Failure(
                error("abandoned", "ansible-playbook", "ansible-playbook has ended, so the run stops.", "Run it again.")
            )
        if busy:
            session.refresh()
        else:
            time.sleep(min(1.0, max(0.05, time.monotonic() - began)))  # events come in bursts: let one gather
            session.pause(0.5)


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
