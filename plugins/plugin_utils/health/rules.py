"""Running the rules. The same ones serve preflight, the early exit from a wait, verification and diagnosis."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace

from .. import health
from ..model.findings import Failure, Finding, Unknown, skipped, warning
from ..model.kinds import CLUSTER
from ..model.registry import gathered
from ..model.snapshot import Snapshot
from ..model.text import some
from .view import Outlook, View

CHAIN = (
    "machine",
    "node",
    "operator",
    "nfd",
    "policy",
    "driver",
    "toolkit",
    "plugin",
    "mig",
    "allocatable",
    "quota",
    "pod",
)
_SHARED = ("operator", "nfd", "policy")  # one fault here can stop every node
_USERS = ("quota", "pod")  # faults here stop somebody's workload, and never a run of ours
_VAGUE = "pod-failing"  # it gives way to any rule that knows more of the same pod
_RANK = ("error", "warning", "info")


@dataclass(frozen=True)
class Rule:
    link: str  # where in CHAIN its findings lie
    check: Callable[[View], Iterable[Finding]]
    watched: bool = False  # it can find a state that ends a wait, so it runs on every pass of a wait
    symptom: bool = False  # it sees that something is missing and not why, so it yields to any cause that is found
    api: str = CLUSTER  # another is read only by diagnosis, on a platform that has a trait of that name


def all_rules() -> list[Rule]:
    return sorted(gathered(health, "RULES"), key=lambda rule: (CHAIN.index(rule.link), rule.symptom))


def findings(snapshot: Snapshot, watched_only: bool = False, overdue: bool = False) -> list[Finding]:
    """What stands between the cluster and working GPUs, root causes first."""
    views = {CLUSTER: View(snapshot, Outlook(watching=watched_only, overdue=overdue))}
    if watched_only:
        return list(_walk(views, [rule for rule in all_rules() if rule.watched]))
    return merged(_walk(views, [rule for rule in all_rules() if rule.link not in _USERS]))


def diagnosis(views: Mapping[str, View]) -> list[Finding]:
    """The whole chain, down to users' queues and pods. `views` is by API."""
    found = list(_walk(views, all_rules()))
    explained = {finding.object for finding in found if finding.id != _VAGUE}
    return merged(finding for finding in found if finding.id != _VAGUE or finding.object not in explained)


def merged(found: Iterable[Finding]) -> list[Finding]:
    """Each cause once, with all its objects and nodes, and errors first."""
    by_cause: dict[tuple[str, str], list[Finding]] = {}
    for finding in found:
        by_cause.setdefault((finding.id, finding.message), []).append(finding)
    causes = []
    for alike in by_cause.values():
        nodes = tuple(sorted({node for each in alike for node in each.nodes}))
        objects = some(dict.fromkeys(each.object for each in alike), 1 if nodes else 8)
        worst = min(alike, key=lambda each: (_RANK.index(each.severity), not each.terminal))
        causes.append(replace(worst, object=objects, nodes=nodes))
    return sorted(causes, key=lambda finding: _RANK.index(finding.severity))


def _walk(views: Mapping[str, View], rules: Iterable[Rule]) -> Iterator[Finding]:
    """Follow the chain. Once a node has a broken link, nothing further is said of that node."""
    broken: set[str] = set()
    stopped = False  # something that every node depends on is broken
    short = False  # the cluster has fewer GPUs than it should
    for rule in (rule for rule in rules if rule.api in views):
        view, found = views[rule.api], []
        for finding in _checked(view, rule):
            nodes = tuple(node for node in finding.nodes if node not in broken)
            if rule.symptom and rule.link in _USERS and short:
                next_step = f"Mend the errors above first: it may need those nodes. Otherwise: {finding.next_step}"
                found.append(replace(finding, severity="info", next_step=next_step))
            elif (nodes or not finding.nodes) and not (rule.symptom and stopped):
                found.append(replace(finding, nodes=nodes))
        yield from found
        for finding in found if rule.link not in _USERS else ():
            decisive = finding.can_end_wait if view.outlook.watching else finding.severity == "error"
            broken.update(finding.nodes if decisive or rule.symptom else ())
            stopped = stopped or (decisive and not finding.nodes and rule.link in _SHARED)
            short = short or decisive


@contextmanager
def contained(what: str, found: list[Finding]) -> Iterator[None]:
    """What needs something unknown stops there. One odd object must not cost the rest of a diagnosis."""
    try:
        yield
    except Unknown:
        pass
    except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError) as problem:
        message = f"The {what} was cut short by an object that does not have its kind's usual shape."
        next_step = "If the object is as the cluster gave it, please report this."
        found.append(warning("check-failed", what, message, next_step, repr(problem)))


def _checked(view: View, rule: Rule) -> list[Finding]:
    found: list[Finding] = []
    try:
        with contained(f"{rule.link} check", found):
            for finding in rule.check(view):
                found.append(finding)
    except Failure as failure:
        if rule.api == CLUSTER:
            raise
        found.append(skipped(rule.api, str(failure)))
    return found
