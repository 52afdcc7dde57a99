"""Decide when a failure ends a wait: only if its controller never retries it, or if it has lasted long enough."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..model.findings import Finding, Patience

SECONDS: dict[Patience, float] = {
    "short": 20,  # a retry gives the same answer until somebody changes something, as with an image that does not exist
    "medium": 90,  # the state often passes by itself within a minute, as with an operator that crashes at start-up
    "long": 300,  # the state lasts for minutes on a healthy cluster, as with a catalog whose pod is being replaced
}


@dataclass
class _Sighting:
    last: float
    seconds: float = 0.0
    present: bool = True


class Stopwatch:
    """Times the states that one wait sees.

    Time from before the wait does not count, because the user may just have fixed the cause. A state that comes and
    goes, like a crash loop, adds up. One that stays away for longer than its patience starts again from zero.
    """

    def __init__(self) -> None:
        self._sightings: dict[tuple[str, str], _Sighting] = {}

    def failed_for_good(self, findings: Iterable[Finding], now: float) -> list[Finding]:
        """Return the findings that end the wait. Call it on every pass, with all that the watched rules found."""
        final, seen = [], set()
        for finding in findings:
            seen.add(key := (finding.id, finding.object))
            if finding.terminal or (finding.patience and self._has_lasted(key, SECONDS[finding.patience], now)):
                final.append(finding)
        for key in self._sightings.keys() - seen:
            self._sightings[key].present = False
        return final

    def _has_lasted(self, key: tuple[str, str], patience: float, now: float) -> bool:
        sighting = self._sightings.setdefault(key, _Sighting(now))
        if sighting.present:
            sighting.seconds += now - sighting.last
        elif now - sighting.last > patience:
            sighting.seconds = 0.0
        sighting.last, sighting.present = now, True
        return sighting.seconds >= patience
