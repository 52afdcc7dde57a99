"""What a diagnosis examined, what it did not, and how much its silence is therefore worth."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from ..health.doubts import doubts
from ..health.edge.signs import gpu_wish
from ..health.evidence.clues import logs_read
from ..health.operands.terminating import is_overdue
from ..health.parts import gpu_nodes, node_of, operands, stack_pods
from ..health.view import View
from ..health.workloads.claims import may_use_gpus
from ..model.findings import Finding
from ..model.kinds import CLUSTER_POLICY, EVENT, JOB, NODE, POD, Kind
from ..model.objects import Obj, condition, dig, grouped, is_deleting, name_of, namespace_of
from ..model.pods import container_statuses
from ..model.report import Coverage
from ..model.snapshot import Query
from ..model.text import counted, some
from .text import folded

_FIRST = (NODE.plural, POD.plural, EVENT.plural, CLUSTER_POLICY.plural)
_OPENSHIFT = ("openshift.io", "operators.coreos.com")
_NO_PROOF = "Diagnosis runs no workload: the verify playbook does."
_NO_CAUSE = "No check found a fault. If a pod is not just queued or starting, see `kubectl describe pod`."


@dataclass(frozen=True)
class Source:
    """Where the diagnosis looked."""

    saved: bool
    openshift: bool
    unread_files: Sequence[str] = ()
    unread_record: bool = False
    unexamined: Sequence[str] = ()  # what the files speak of, and do not hold
    listed: Collection[tuple[str, str]] = ()  # the group and name of each kind that the files have a list of
    shortened_logs: Sequence[str] = ()


def _complete_jobs(view: View) -> set[tuple[str, str]]:
    return {(namespace_of(job), name_of(job)) for job in view.seen(JOB) if condition(job, "Complete")}


def _was_retried(view: View, pod: Obj) -> bool:
    """Return whether a pod is an earlier try of a Job that has since completed."""
    owner = dig(pod, "metadata", "ownerReferences", 0, default={})
    return owner.get("kind") == JOB.name and (namespace_of(pod), owner.get("name")) in view.once(_complete_jobs)


def _does_not_run(view: View, pod: Obj) -> bool:
    """Return whether a pod rules out a clean bill. The rules excuse new and long-failed pods, and this does not."""
    phase = dig(pod, "status", "phase")
    if phase == "Succeeded" or (phase == "Failed" and _was_retried(view, pod)):
        return False
    if is_deleting(pod):
        return is_overdue(view, pod)
    waiting = any(dig(status, "state", "waiting") is not None for status in container_statuses(pod))
    return phase in ("Pending", "Failed", "Unknown") or waiting or bool(condition(pod, "Ready", "False"))


def _stuck_pods(view: View) -> list[str]:
    """Return the pods that do not run, among those that use GPUs and those that GPUs depend on."""
    pods = [pod for pod in view.seen(POD) if _does_not_run(view, pod) and (may_use_gpus(pod) or gpu_wish(pod))]
    pods += (
        pod for part, pod in view.once(stack_pods) if part.needed and part.link != "nfd" and _does_not_run(view, pod)
    )
    return list(dict.fromkeys(f"{namespace_of(pod)}/{name_of(pod)}" for pod in pods))


def _unread_kinds(view: View, source: Source) -> list[str]:
    """Return the kinds that a check asked for in vain, leaving out those that this platform does not have."""

    def applies(kind: Kind) -> bool:
        return kind.api == NODE.api and (source.openshift or not source.saved or not kind.group.endswith(_OPENSHIFT))

    listings = view.source.listings
    read = {query.kind.plural for query, listing in listings.items() if not listing.gap and query == Query(query.kind)}
    unread = {query.kind.plural for query, listing in listings.items() if listing.gap and applies(query.kind)} - read
    return [*(kind for kind in _FIRST if kind in unread), *sorted(unread.difference(_FIRST))]


def _kind_gaps(view: View, source: Source, kinds: Sequence[str]) -> Iterator[str]:
    """Yield the unread kinds, by why they are unread. An empty list may be that of only one namespace."""
    empty = {
        query.kind.plural for query in view.source.listings if (query.kind.group, query.kind.name) in source.listed
    }
    absent = "not in the files that were read" if source.unread_files else "not in the files"
    if lacking := [kind for kind in kinds if kind not in empty]:
        yield f"{some(lacking, 12)} ({absent if source.saved else 'forbidden or unavailable'})"
    if listed := [kind for kind in kinds if kind in empty]:
        yield f"{some(listed, 12)} (the files' lists are empty)"


def _named(names: Sequence[str], noun: str) -> str:
    return f"{counted(len(names), noun)} ({some(names, 3)})"


def _examined(view: View) -> Iterator[str]:
    yield f"{counted(len(view.nodes), 'node')} ({len(view.once(gpu_nodes))} with GPUs)"
    pods = view.seen(POD)
    where = "" if view.whole(POD) or not pods else f" in {some(sorted(set(map(namespace_of, pods))), 3)}"
    yield f"{counted(len(pods), 'pod')}{where} ({len(view.gpu_pods)} asking for GPUs)"
    yield counted(logs_read(view), "log")
    others = {kind.plural for (kind, *_), found in view.found.items() if found and kind not in (NODE, POD)}
    if others:
        yield f"{counted(len(others), 'other kind')} of object"


def _holes(view: View, source: Source, findings: Sequence[Finding]) -> Iterator[str]:
    """Yield what was not examined, other than whole kinds, and could hide a broken link."""
    failed = view.source.failed_logs()
    for why, names in islice(grouped(failed, lambda name: failed[name]).items(), 3):
        yield f"{_named(names, 'log')}, since {why}"
    empty = (f"{pod}/{container}" for (_, pod, container), text in view.logs.items() if not text)
    if absent := [name for name in empty if name not in failed]:
        yield f"{_named(absent, 'log')}, {'absent' if source.saved else 'unreadable'} or empty"
    if source.unread_files:
        yield _named(source.unread_files, "skipped file")
    yield from source.unexamined
    bare = [name for name in view.once(gpu_nodes) if name not in view.once(operands)]
    if bare and view.knows(POD) and not view.sees_operands:
        yield f"the GPU stack's pods on {_named(bare, 'node')}"
    if view.nodes and not view.whole(NODE):
        hosts = {node_of(pod) for pod, _ in view.gpu_pods} | set(view.once(operands))
        if unseen := sorted(hosts - {"", *view.nodes}):
            yield f"{_named(unseen, 'node')} that pods run on"
    if cut := dict.fromkeys(each.object for each in findings if each.id in ("check-failed", "check-skipped")):
        yield f"what was skipped or cut short ({some(cut)})"
    yield from sorted(view.unexamined)


def _conclusion(view: View, findings: Sequence[Finding], blind: bool, partial: bool, unsure: str) -> str:
    """Sum up in counts alone, since this is printed without masking."""
    seen = counted(len(view.once(gpu_nodes)), "GPU node")
    if view.nodes and not view.once(gpu_nodes):
        seen = f"{counted(len(view.nodes), 'node')} (none shows a GPU)"
    if view.knows(POD) or view.gpu_pods:
        seen += f" and {counted(len(view.gpu_pods), 'GPU pod')}"
    counts = Counter(finding.severity for finding in folded(findings))
    wrong = [counted(count, severity) for severity, count in counts.items() if severity != "info"]
    if stuck := view.once(_stuck_pods):
        wrong.append(f"{counted(len(stuck), 'pod')} Pending or failing")
    if wrong:
        unexplained = f" {_NO_CAUSE}" if not counts.keys() - {"info"} else ""
        return f"Found {', '.join(wrong)}, in {seen}.{unexplained}"
    if not view.once(gpu_nodes):
        return f"Inconclusive: no GPU node was seen, so the GPUs were not checked. No fault shows in {seen}."
    if unsure:
        return f"Inconclusive: no error or warning in {seen}, but {unsure} may show a fault: see Not examined."
    if blind:
        return f"Inconclusive: no fault shows in {seen}, but what was not examined could hide one."
    return f"No broken link, in {seen}{', as far as the files show' if partial else ''}. {_NO_PROOF}"


def coverage(view: View, source: Source, findings: Sequence[Finding]) -> Coverage:
    examined, holes = list(_examined(view)), list(_holes(view, source, findings))
    kinds = _unread_kinds(view, source)
    # Files seldom hold every kind, and while the nodes and pods are well the other kinds only explain.
    blind = bool(holes) or any(not source.saved or kind in (NODE.plural, POD.plural) for kind in kinds)
    quiet = all(each.severity == "info" for each in findings) and not view.once(_stuck_pods)
    unsure = grouped(doubts(view, findings) if quiet and view.once(gpu_nodes) else (), lambda doubt: doubt[0])
    named = (f"what lies behind {_named([what for _, what in own], noun)}" for noun, own in unsure.items())
    gaps = [*named, *_kind_gaps(view, source, kinds), *holes]
    counts = " and ".join(counted(len(own), noun) for noun, own in unsure.items())
    if source.shortened_logs:
        gaps.append(f"all but the end of {_named(source.shortened_logs, 'long log')}")
    if source.unread_record:
        gaps.append("gpuready's record")
    if source.saved and not (view.whole(NODE) and view.whole(POD)):
        gaps.append("any object that the files leave out")
    return {
        "conclusion": _conclusion(view, findings, blind, bool(gaps), counts),
        "stuck_pods": view.once(_stuck_pods)[:100],
        "examined": examined,
        "not_examined": gaps,
    }
