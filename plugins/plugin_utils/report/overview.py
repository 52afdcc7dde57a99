"""What both pages open with: the time, the GPUs, their cost and the versions. Unknown is never shown as zero."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from ..model.objects import dig
from ..model.prices import usd
from ..model.report import Report, Summary, Versions
from ..model.text import clock_time, counted, some, version_key
from ..model.usage import Usage
from .usage import combined, is_estimate

UNKNOWN = "unknown"
_SENTENCE = re.compile(r"\S.*?(?:\.(?= )|$)")
_VERSIONS = {"cluster": "Cluster", "operator": "GPU operator", "driver": "Driver"}


@dataclass(frozen=True)
class Figure:
    label: str
    value: str
    qualifier: str = ""  # goes before the value, as in "at least"
    unit: str = ""
    notes: list[str] = field(default_factory=list)

    @property
    def look(self) -> str:
        return UNKNOWN if self.value == UNKNOWN else "known"

    @property
    def text(self) -> str:
        return " ".join(filter(None, (self.qualifier, self.value, self.unit)))


@dataclass(frozen=True)
class Overview:
    time: str
    figures: list[Figure]
    versions: list[tuple[str, str]]
    footnotes: list[str]


def shown_time(stamp: str | None) -> str:
    return clock_time(datetime.fromisoformat(stamp)) if stamp else f"time {UNKNOWN}"


def _count(label: str, count: int, is_partial: bool, notes: Iterable[str]) -> Figure:
    if is_partial and not count:
        return Figure(label, UNKNOWN, notes=list(notes))
    return Figure(label, f"{count:,}", "at least" if is_partial else "", notes=list(notes))


def _money(label: str, amount: float | None, is_partial: bool, estimate: bool, notes: Iterable[str]) -> Figure:
    if amount is None or (is_partial and not amount):
        return Figure(label, UNKNOWN, notes=list(notes))
    estimate = estimate and amount > 0
    qualifier = "at least" if is_partial else "about" if estimate else ""
    return Figure(label, usd(amount), qualifier, "USD", [*_when(estimate, "an estimate"), *notes])


def _when(condition: object, note: str) -> list[str]:
    return [note] if condition else []


def figures(usage: Usage, gaps: Sequence[str] = ()) -> list[Figure]:
    """Return the GPUs, those in use and idle, and the two costs. `gaps` says what `usage` leaves out."""
    uncounted = usage["uncounted_nodes"]
    gaps = [*gaps, *_when(uncounted, f"not counted on {counted(uncounted, 'node')}")]
    unpriced = _when(usage["unpriced"], f"no price for {counted(len(usage['unpriced']), 'pool')}")
    unread = _when(usage["unknown"], f"not read for {counted(usage['unknown'], 'GPU')}")
    unsure = usage["most_in_use"] - usage["in_use"]
    fewer = _when(unsure, f"as few as {usage['idle'] - unsure} in that case")
    spread = _when(unsure, f"up to {usage['most_in_use']} if pods are spread out")
    not_offered = _when(usage["not_offered"], f"{usage['not_offered']} not offered to pods")
    lacks_clusters = len(gaps) > bool(uncounted)
    return [
        _count("GPUs", usage["gpus"], bool(gaps), gaps),
        _count("In use", usage["in_use"], bool(gaps or unread), [*unread, *spread]),
        _count("Idle", usage["idle"], bool(gaps or unread), [*fewer, *not_offered]),
        _money("Cost an hour", usage["cost"], lacks_clusters or bool(unpriced), usage["estimate"], unpriced),
        _money(
            "Idle cost an hour", usage["idle_cost"], lacks_clusters or bool(unpriced or unread), usage["estimate"], ()
        ),
    ]


def _cost_without_pools(result: Report | Summary) -> float | None:
    """Return what the machines cost now, from the plan. A run that failed halfway is at neither of its ends."""
    if not (cost := result.get("cost")):
        return None
    if result.get("check_mode"):
        return cost["before"]
    if result["verdict"] != "failed":
        return cost["after"]
    return None if result.get("changes") else cost["before"]


def _to_come(result: Report | Summary, now: str) -> Iterator[str]:
    if not (cost := result.get("cost")):
        return
    after, most = usd(cost["after"]), usd(cost["most"])
    if result.get("check_mode") and after != now:
        yield f"{after} after this plan"
    if most not in (now, after, UNKNOWN):
        yield f"{most} at most"


def of_cluster(result: Report | Summary, usage: Usage | None) -> list[Figure]:
    if usage is None:
        gpus, in_use, idle, _, idle_cost = figures(combined(()), ["not read in this run"])
        cost = _money("Cost an hour", _cost_without_pools(result), False, is_estimate(result), ())
    else:
        gpus, in_use, idle, cost, idle_cost = figures(usage)
    cost.notes.extend(_to_come(result, cost.value))
    return [gpus, in_use, idle, cost, idle_cost]


def versions(clusters: Sequence[Versions | None]) -> list[tuple[str, str]]:
    """Return each part's version or, where clusters differ, all of them, with the oldest first."""
    shown = []
    for key, label in _VERSIONS.items():
        found = Counter(str(dig(each, key) or UNKNOWN) for each in clusters)
        ordered = sorted(found, key=lambda version: (version == UNKNOWN, version_key(version)))
        listed = (
            f"{version} ({found[version]} clusters)" if 1 < found[version] < len(clusters) else version
            for version in ordered
        )
        shown.append((label, some(listed, 5) if found else UNKNOWN))
    return shown


def footnotes(usage: Usage | None, results: Sequence[Report | Summary]) -> list[str]:
    notes = []
    if usage and usage["in_use"] + usage["idle"]:
        notes.append("A physical GPU is in use while a pod holds it, or a slice or share of it, whatever its load.")
    if usage and usage["most_in_use"] > usage["in_use"]:
        notes.append("Kubernetes does not say which GPU a slice or share is on, so they count as packed together.")
    if any(result.get("check_mode") for result in results):
        notes.append("In check mode pods are not read, and the versions are those of the plan.")
    sources = (result["prices"]["note"] for result in results if "prices" in result)
    return [*notes, *dict.fromkeys(sentence for note in sources for sentence in _SENTENCE.findall(note))]
