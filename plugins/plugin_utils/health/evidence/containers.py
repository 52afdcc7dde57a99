"""Work out why a pod does not run, from its status, events and logs."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal

from ...model.findings import Patience
from ...model.objects import Obj, condition, dig, name_of, namespace_of
from ...model.pods import container_statuses, is_finished
from .. import causes
from ..causes import PULL, Facts, Sighting, Table, decisive_line, quote, recognised, strongest
from ..context.facts import facts_of
from ..parts import node_of
from ..view import View
from .exits import container_named, exit_facts, seconds_run
from .panics import traced
from .pulls import PULL_FAILED, missing_images, pull_patience

_WORD = re.compile(r"[\w.-]+")
_CANNOT_START = ("CreateContainerError", "CreateContainerConfigError", "RunContainerError")
_BARRED = ("ErrImageNeverPull", "ImageInspectError", "PostStartHookError")  # a wait does not end for these
_STARTING = timedelta(minutes=1)  # a wait reads no events of a pod that is newer
_RECENT = timedelta(days=1)
_NOT_SET_UP = ("FailedCreatePodSandBox", "FailedMount", "FailedAttachVolume", "NetworkNotReady")  # events' reasons
_FAILURES = ("Failed", "Unhealthy", "FailedPostStartHook")
RESTART_EVENTS = ("Killing", "SandboxChanged")  # these are of the type Normal
_LOOPING = 3  # restarts after which a container that is running again, and not ready, counts as crashing


@dataclass(frozen=True)
class Trouble:
    kind: Literal["pull", "memory", "crash", "start", "unscheduled"]
    said: str
    container: str = ""
    cause: Sighting | None = None
    patience: Patience = "long"  # the kubelet retries all of these
    running: bool = False  # the container has not crashed, and may get over it
    reading: Sighting | None = None  # with no known cause, what its last words or its exit status say
    ran: float = 0  # seconds

    @property
    def is_understood(self) -> bool:
        """Return whether the reading amounts to a likely cause."""
        return bool(self.reading and self.reading.cause.rank >= causes.GENERIC)


def log_of(view: View, pod: Obj, container: str) -> str:
    return view.log(namespace_of(pod), name_of(pod), container)


def _crash(status: Obj) -> Obj | None:
    """Return the last terminated state of a crashing container, or None if it is not crashing."""
    if dig(status, "state", "terminated", "exitCode"):
        return status["state"]["terminated"]
    looping = "running" in (status.get("state") or ()) and status.get("restartCount", 0) >= _LOOPING
    if dig(status, "state", "waiting", "reason") == "CrashLoopBackOff" or (looping and not status.get("ready")):
        return dig(status, "lastState", "terminated", default={})
    return None


def is_recent(view: View, ended: Obj) -> bool:
    """Return whether a container's terminated state is recent enough to matter, or has no time."""
    with suppress(TypeError, ValueError):
        return view.outlook.now - datetime.fromisoformat(ended.get("finishedAt", "")) < _RECENT
    return True


def has_ended_long_ago(view: View, pod: Obj) -> bool:
    """Return whether a pod is finished and its last change is old. Not every container that ends is given a time."""
    if not is_finished(pod):
        return False
    times = [dig(status, "state", "terminated", "finishedAt") for status in container_statuses(pod)]
    if not (times and all(times)):
        times += (each.get("lastTransitionTime") for each in dig(pod, "status", "conditions", default=()))
        times.append(dig(pod, "status", "startTime"))
    return any(times) and not any(view.is_within(_RECENT, each) for each in times)


def _was_rebooted(view: View, pod: Obj, status: Obj) -> bool:
    """Return whether a container runs again after a reboot, which counts as a restart, or waits its turn to.

    containerd gives its last state the reason Unknown, and CRI-O may keep none.
    """
    if dig(status, "state", "terminated", "reason", default="").endswith("Unknown"):
        return view.is_just_back(pod)
    reason = dig(status, "lastState", "terminated", "reason", default="Unknown")
    return "running" in (status.get("state") or ()) and reason.endswith("Unknown") and view.is_just_back(pod)


def _told(view: View, pod: Obj, *reasons: str) -> str:
    """Return the messages of a pod's events, the newest last."""
    return "\n".join(each.get("message") or "" for each in reversed(view.events(pod, *reasons)))


def _explained(
    kind: Literal["crash", "start"], text: str, container: str, cause: Sighting | None, facts: Facts
) -> Trouble:
    """Return a trouble with its known cause, and with what its text says beyond that."""
    reading = causes.last_word(text, facts) if not cause or cause.cause.rank == causes.VAGUE else None
    if not cause:
        return Trouble(kind, (reading and reading.line) or decisive_line(text), container, reading=reading)
    cause = causes.sharpened(cause, facts)
    if reading and reading.cause.rank >= causes.GENERIC and reading.line not in ("", cause.line) and not cause.reworded:
        words = f"{cause.message} {reading.message}", f"{reading.next_step} {cause.next_step}"
        cause = replace(cause, line=reading.line, reworded=words)
    return Trouble(kind, cause.line, container, cause, cause.cause.patience)


def _is_starting(view: View, pod: Obj) -> bool:
    created = dig(pod, "metadata", "creationTimestamp")
    return bool(created) and view.outlook.now - datetime.fromisoformat(created) < _STARTING


def _unpulled(view: View, pod: Obj, container: str, state: str) -> Trouble:
    # While it backs off, an older kubelet keeps the registry's answer in an event alone.
    events = view.events(pod, "Failed") if "ErrImage" not in state else ()
    said = next((each["message"] for each in events if "Failed to pull" in each.get("message", "")), state)
    if said.startswith("ImagePullBackOff") and said.endswith('"'):  # no answer, but another pod may have kept one
        said = view.once(missing_images).get(image_of(pod, container), said)
    secrets = "" if view.outlook.watching else _told(view, pod, "FailedToRetrieveImagePullSecret")
    facts = facts_of(view, pod, container)
    cause, line = recognised(f"{secrets}\n{said}", PULL, facts), quote(said, len(said))
    if cause and "registry_works" in cause.cause.given:  # the tag is most likely missing, and its name may show why
        why = recognised("manifest unknown", PULL, facts)
        if why and why.cause.given:
            cause = replace(why, reworded=(f"{cause.message} That would fit its name. {why.message}", why.next_step))
    return Trouble("pull", line, container, replace(cause, line=line) if cause else None, pull_patience(said))


def _of_container(view: View, pod: Obj, status: Obj, table: Table) -> Trouble | None:
    name, waiting = status["name"], dig(status, "state", "waiting", default={})
    state = f"{waiting.get('reason')}: {waiting.get('message', '')}".removesuffix(": ")
    if waiting.get("reason") in PULL_FAILED:
        return _unpulled(view, pod, name, state)
    ended = None if _was_rebooted(view, pod, status) else _crash(status)
    barred = waiting.get("reason") in _BARRED and not view.outlook.watching
    if ended is None and waiting.get("reason") not in _CANNOT_START and not barred:
        return None
    summary = f"{ended.get('reason', 'Error')}, exit code {ended.get('exitCode')}" if ended else state
    if dig(ended, "reason") == "OOMKilled":
        return Trouble("memory", summary, name, patience="medium")
    last = dig(status, "lastState", "terminated", "message", default="")
    text = f"{last}\n{state}" if ended is None else f"{log_of(view, pod, name)}\n{ended.get('message', '')}"
    text = text.strip() or summary
    events = "" if view.outlook.watching else _told(view, pod, *_FAILURES, *RESTART_EVENTS)
    probe = re.search(r"(Startup|Liveness) probe failed", events)
    facts = facts_of(view, pod, name) | {"probe": probe[1].lower() if probe else ""}
    facts |= exit_facts(pod, name, ended) if ended and not view.outlook.watching else {}
    # Weighing could hand a wait a row of less patience, and the log of a container that runs again has no ending.
    unweighed = view.outlook.watching or ended is None or "running" in (status.get("state") or ())
    logged = (recognised if unweighed else causes.weighed)(text, table, facts)
    cause = strongest([logged, recognised(events, table, facts) if events else None])
    if ended is None:
        return _explained("start", text, name, cause, facts | {"exit": ""})
    found = _explained("crash", "" if text == summary else text, name, cause, facts | exit_facts(pod, name, ended))
    if found.reading and not view.outlook.watching:
        found = replace(found, reading=traced(view, pod, name, text, found.reading))
    return replace(found, said=found.said or summary, ran=seconds_run(ended) or 0)


def _not_set_up(view: View, pod: Obj, table: Table) -> Trouble | None:
    """Return why the kubelet cannot make a pod's sandbox or mounts. Its events outlive their cause."""
    statuses = container_statuses(pod)
    if view.outlook.watching:
        started = any("waiting" not in (status.get("state") or ("waiting",)) for status in statuses)
        stuck = dig(pod, "status", "phase") == "Pending" and not started and not _is_starting(view, pod)
    else:
        stuck = not held_at(pod) and (not statuses or not all(status.get("ready") for status in statuses))
    if not stuck or not (said := _told(view, pod, *_NOT_SET_UP)):
        return None
    facts = facts_of(view, pod)
    return _explained("start", said, "", recognised(said, table, facts), facts)


def _retrying(view: View, pod: Obj, table: Table) -> Trouble | None:
    """Return a known cause from the log or probes of a container that is not ready, and retries without crashing."""
    probes = "" if view.is_new(pod) else _told(view, pod, "Unhealthy")  # they fail all through a driver's build
    for index, name in enumerate(held_at(pod)):
        texts, facts = (log_of(view, pod, name), "" if index else probes), facts_of(view, pod, name)
        if cause := strongest(recognised(text, table, facts) for text in texts):
            return replace(_explained("crash", "", name, cause, facts), running=True)
    return None


def merging(view: View, pod: Obj, container: str, seen: Sighting) -> Sighting:
    """Return a sighting in the words of the first that differed only in numbers and names, so that the two merge."""
    names = (name_of(pod), node_of(pod))
    outline = _WORD.sub(lambda word: "#" if word[0] in names or re.search(r"\d", word[0]) else word[0], seen.message)
    key = (merging, namespace_of(pod), image_of(pod, container), outline)
    return replace(seen, reworded=(view.cached(key, lambda: seen.message), seen.next_step))


def trouble(view: View, pod: Obj, table: Table) -> Trouble | None:
    """Return what stops a pod, or None if it runs or is only waiting."""
    found = _strongest(view, pod, table)
    if found and found.reading:
        return replace(found, reading=merging(view, pod, found.container, found.reading))
    if found and found.cause and found.cause.reworded:
        return replace(found, cause=merging(view, pod, found.container, found.cause))
    return found


def _strongest(view: View, pod: Obj, table: Table) -> Trouble | None:
    """Return the trouble of the container with the strongest cause. A wait reads only the first that fails."""
    if not dig(pod, "spec", "nodeName") and (unscheduled := condition(pod, "PodScheduled", "False")):
        return Trouble("unscheduled", quote(unscheduled.get("message") or unscheduled.get("reason", "")))
    failing = filter(None, (_of_container(view, pod, status, table) for status in container_statuses(pod)))
    first = next(failing, None)
    if first is None:
        return _not_set_up(view, pod, table) or (None if view.outlook.watching else _retrying(view, pod, table))
    if view.outlook.watching or first.kind != "crash":
        return first
    found = [first, *failing, *filter(None, [_retrying(view, pod, table)])]
    return max(found, key=lambda each: (each.cause.cause.rank if each.cause else -1, each.is_understood))


def image_of(pod: Obj, container: str) -> str:
    return container_named(pod, container).get("image", "")


def held_at(pod: Obj) -> list[str]:
    """Return the names of the containers that are running but not ready."""
    statuses = container_statuses(pod)
    return [each["name"] for each in statuses if not each.get("ready") and "running" in (each.get("state") or ())]
