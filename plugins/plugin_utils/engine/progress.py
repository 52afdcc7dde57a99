"""What a wait prints: each stage's new reasons to wait, lasting causes, and machines as they come and go."""

import contextlib
import time
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..catalog import STAGES
from ..core.component import Component
from ..core.world import World
from ..health import rules
from ..model.findings import Failure, Finding
from ..model.roles import Stage
from ..model.steps import Waiting
from ..model.text import some
from ..report.text import finding_lines, waiting_lines
from .session import Session

_QUIET_SECONDS = 2  # between two progress reports
_UNCONFIRMED_SECONDS = 5  # one kind's watch can lag behind another's, which looks like a failure for a moment


class Progress:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._began = time.monotonic()
        # A teardown waits for each thing that it deletes, most often for a moment, which is not worth a line.
        self._when = self._began - (0 if session.journal.mode.only_shrinks else _QUIET_SECONDS)
        self._shown: set[Waiting] = set()
        self._first_seen: dict[tuple[str, str], float] = {}
        self._named: set[tuple[str, str]] = set()

    @property
    def elapsed(self) -> float:
        return time.monotonic() - self._began

    def show(self, waiting: Iterable[Waiting], retried: Sequence[Finding]) -> None:
        """Print what is new since the last report. `retried` are the failures that do not end the wait yet."""
        now = self.elapsed
        confirmed = [
            each
            for each in retried
            if now - self._first_seen.setdefault((each.id, each.object), now) >= _UNCONFIRMED_SECONDS
        ]
        for finding in rules.merged(each for each in confirmed if (each.id, each.object) not in self._named):
            self._session.say(*finding_lines(replace(finding, severity="warning")))
        self._named.update((each.id, each.object) for each in confirmed)
        as_waits = {Waiting.on(each) for each in retried}
        self._show_waits(each for each in waiting if each not in as_waits)

    def _show_waits(self, waiting: Iterable[Waiting]) -> None:
        first: dict[str, Waiting] = {}
        for each in waiting:
            first.setdefault(each.object, each)
        new = [each for each in first.values() if each not in self._shown]
        if not new or time.monotonic() - self._when < _QUIET_SECONDS:
            return
        minutes, seconds = divmod(int(self.elapsed), 60)
        by_stage: dict[Stage | None, list[Waiting]] = {stage: [] for stage in (*Stage, None)}
        for each in new:
            by_stage[None if self._session.journal.mode.only_shrinks else each.stage].append(each)
        for stage, waits in by_stage.items():
            if waits:
                heading = f"waiting for {stage.name.lower()} (usually {stage.value})" if stage else "waiting:"
                self._session.say(f"[{minutes}:{seconds:02}] {heading}", *(f"    {x}" for x in waiting_lines(waits)))
        self._shown, self._when = set(first.values()), time.monotonic()

    def name_machines(self, world: World, components: Iterable[Component]) -> None:
        """Print the machines that have started or stopped costing money since the run last looked."""
        if world.spec.unhealthy != "replace" and not any(STAGES.get(c.name) is Stage.MACHINES for c in components):
            return
        known = self._session.journal.machines
        with contextlib.suppress(Failure):  # the components report what cannot be read
            for pool in world.spec.all_pools:
                now = world.platform.billing(world, pool)
                before, known[pool.name] = known.get(pool.name, now), now
                for verb, names in (("bought", {*now} - {*before}), ("deleted", {*before} - {*now})):
                    if names:
                        self._session.say(f"pool {pool.name}: {verb} {some(sorted(names), 50)}")
