"""Causes in the logs of pods that run: those that a failing pod depends on, and the controllers."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from ...model.findings import Finding, warning
from ...model.kinds import NODE
from ...model.objects import Obj, dig, grouped, labels_of, name_of, namespace_of, ref
from ...model.pods import container_statuses, is_ready
from ...model.text import counted
from .. import causes
from ..causes import Sighting
from ..context.facts import facts_of
from ..gpu_operator.nvidia import VALIDATOR
from ..known_parts import Part
from ..parts import node_of, stack_pods
from ..rules import Rule
from ..view import View
from .containers import is_recent

_GO_LIMIT = "Keep any GOMEMLIMIT well below the limit."
_MOST_LOGS = 120  # of containers that show no fault themselves
_SAMPLE = 2  # pods of each part whose logs are read even if nothing is wrong
_LAST_LINES = 30  # a running program has got over what it logged before these
_FLAPPING = 3  # restarts
_LARGE = 50  # nodes


def _read(_: View) -> dict[tuple[str, str, str], str]:
    return {}


def running_log(view: View, key: tuple[str, str, str]) -> str:
    read = view.once(_read)
    if key not in read and len(read) >= _MOST_LOGS:
        view.unexamined.add(f"the logs of running pods after the first {_MOST_LOGS}")
        return ""
    if key not in read:
        read[key] = view.source.log(*key)
    return read[key]


def logs_read(view: View) -> int:
    """Return how many logs have been read, including those that showed no fault."""
    return sum(map(bool, (view.once(_read) | view.logs).values()))


def _containers(pod: Obj) -> list[Obj]:
    """Return a pod's containers, and the validation steps that have passed, which print what nvidia-smi shows."""
    passed = [each for each in container_statuses(pod) if each["name"] == "toolkit-validation" and each.get("ready")]
    return [*dig(pod, "spec", "containers", default=()), *(passed if name_of(pod).startswith(VALIDATOR) else ())]


def _keys(pod: Obj) -> list[tuple[str, str, str]]:
    return [(namespace_of(pod), name_of(pod), each["name"]) for each in _containers(pod)]


def has_read(view: View, pod: Obj) -> bool:
    return all(key in view.once(_read) or key in view.logs for key in _keys(pod))


def read_saved(view: View, pod: Obj) -> None:
    """Read a pod's logs past the limit, which saved files need less than an API server does."""
    view.once(_read).update((key, view.source.log(*key)) for key in _keys(pod))


def _recognised(view: View, pod: Obj, key: tuple[str, str, str], table: causes.Table, lately: bool) -> Sighting | None:
    log = running_log(view, key)
    text = "\n".join(log.splitlines()[-_LAST_LINES:]) if lately else log
    return causes.recognised(text, table, facts_of(view, pod, key[2])) if text else None


def logged(view: View, pod: Obj, table: causes.Table, lately: bool = False) -> Sighting | None:
    """Return the strongest cause in the logs of a pod's containers. A wait reads none of these."""
    found = []
    for key in () if view.outlook.watching else _keys(pod):
        if seen := view.cached((logged, key, id(table), lately), partial(_recognised, view, pod, key, table, lately)):
            view.logs[key] = running_log(view, key)  # which is how a snapshot comes to hold it
            found.append(seen)
    return causes.strongest(found)


def _by_node(view: View) -> dict[str, list[tuple[Part, Obj]]]:
    """Return each node's ready pods of the stack, and under "" the controllers'."""
    ready = ((part, pod) for part, pod in view.once(stack_pods) if is_ready(pod))
    return grouped(ready, lambda pair: node_of(pair[1]) if pair[0].per_node else "")


def running(view: View, node: str, *links: str) -> list[Obj]:
    """Return the ready pods at these links of the chain: a node's, or with no node the controllers'."""
    return [pod for part, pod in view.once(_by_node).get(node, ()) if part.link in links]


def deepened(
    view: View, finding: Finding, pods: Iterable[Obj], least: int = causes.GENERIC, table: causes.Table = causes.STACK
) -> Finding:
    """Return the cause that one of the running pods logs, in place of a finding that only names an effect."""
    seen = [(each, pod) for pod in pods if (each := logged(view, pod, table)) and each.cause.rank >= least]
    seen = [pair for pair in seen if pair[0].cause.severity != "info"]  # a note explains no failure
    if not seen:
        return finding
    best, pod = max(seen, key=lambda pair: pair[0].weight)
    cause = best.finding(ref(pod), nodes=finding.nodes)
    return replace(cause, severity=finding.severity, message=f"{finding.message} {cause.message}")


def explaining(view: View, finding: Finding, pods: Iterable[Obj]) -> Finding:
    """Return a finding with the cause that one of the running pods logs. Unlike `deepened`, it keeps its id."""
    seen = causes.strongest(logged(view, pod, causes.STACK) for pod in pods)
    return seen.explaining(finding) if seen and seen.cause.rank >= causes.GENERIC else finding


def memory_advice(view: View, part: Part) -> str:
    """Return the next step for a part that outgrows its memory limit, by what its memory grows with."""
    if part.name == "metrics exporter":
        return f"Raise the limit: a node with more GPUs needs more. {_GO_LIMIT}"
    nodes = 0 if part.per_node or view.outlook.watching else len(view.nodes)
    if nodes >= _LARGE:
        return f"Raise the limit: a cluster of {nodes} nodes most likely needs more."
    if nodes and view.whole(NODE):
        return (
            f"Raise the limit. The cluster has only {counted(nodes, 'node')}, so if it is killed again, suspect a leak "
            "in this release, or very many objects of a kind that it watches."
        )
    return "Raise the limit. If it is killed again, suspect a leak in this release."


def outgrown(view: View, pod: Obj, container: str, finding: Finding) -> Finding:
    """Return a finding about a memory limit with why the part outgrows it. A wait reads no log for that."""
    log = "" if view.outlook.watching else view.log(namespace_of(pod), name_of(pod), container)
    if view.outlook.watching or not (why := causes.recognised(log, causes.MEMORY, facts_of(view, pod, container))):
        return finding
    covered = "the limit" in why.next_step or "leaks" in why.message
    kept = _GO_LIMIT if _GO_LIMIT in finding.next_step else ""
    return replace(why, line=finding.evidence).explaining(replace(finding, next_step=kept) if covered else finding)


def _killed_for_memory(view: View, part: Part, pod: Obj) -> Finding | None:
    for status in container_statuses(pod):
        ended = dig(status, "lastState", "terminated", default={})
        if ended.get("reason") == "OOMKilled" and status.get("restartCount", 0) >= _FLAPPING and is_recent(view, ended):
            limit = facts_of(view, pod, status["name"])["memory_limit"] or "the node's"
            message = f"The {part.name} runs now, and keeps being killed for exceeding its memory limit ({limit})."
            said = f"OOMKilled, {counted(status['restartCount'], 'restart')}"
            found = warning("out-of-memory", ref(pod), message, memory_advice(view, part), said)
            affordable = view.may_spend(_killed_for_memory, ref(pod), _MOST_LOGS)
            return outgrown(view, pod, status["name"], found) if affordable else found
    return None


def complaint(view: View, part: Part, pod: Obj) -> Finding | None:
    """Return what a ready pod of the stack has logged lately. Unless it lasts, it is only a note."""
    seen = logged(view, pod, causes.STACK, lately=True)
    if not seen and not part.per_node:
        seen = logged(view, pod, causes.UNEXPLAINED, lately=True)
    if not seen or not (seen.cause.lasting or seen.cause.rank >= causes.GENERIC):
        return None
    found = seen.finding(ref(pod), nodes=(node_of(pod),) if part.per_node else ())
    message = f"The {part.name} is Ready, and has logged a fault. {found.message}"
    lasting = seen.cause.lasting and found.severity != "info"
    return replace(found, severity="warning" if lasting else "info", message=message)


def complaints(view: View) -> Iterator[Finding]:
    """Report the complaints of a sample of the stack's ready pods."""
    examined = {key[:2] for key in view.logs}
    ready = (pair for pair in view.once(stack_pods) if is_ready(pair[1]))
    for pairs in grouped(ready, lambda pair: (pair[0], labels_of(pair[1]).get("app"))).values():
        part = pairs[0][0]
        yield from filter(None, (_killed_for_memory(view, part, pod) for _, pod in pairs))
        for _, pod in pairs[:_SAMPLE]:
            if (namespace_of(pod), name_of(pod)) in examined or view.is_new(pod):
                continue  # an earlier rule has looked at it, or it is still starting
            yield from filter(None, [complaint(view, part, pod)])


RULES = (Rule("quota", complaints),)
