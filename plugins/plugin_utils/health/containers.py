"""Work out why a pod does not run, from its status, events and logs."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from ..model.findings import Patience
from ..model.objects import Obj, condition, dig, name_of, namespace_of
from ..model.pods import container_statuses, containers_of
from .causes import Cause, decisive_line, quote, recognised
from .view import View

_NO_SUCH_IMAGE = re.compile(r"manifest unknown|not found|name unknown|InvalidImageName|invalid reference", re.I)
_MISCONFIGURED = re.compile(r"unauthorized|denied|forbidden|no such host|x509:", re.I)
_NEXT_SOURCE = re.compile(r"\]\s*\[|\]\): ")  # CRI-O: "(Mirrors also failed: [one] [another]): the source's answer"
_PULL_FAILED = ("ErrImagePull", "ImagePullBackOff", "InvalidImageName")
_CANNOT_START = ("CreateContainerError", "CreateContainerConfigError", "RunContainerError")
_STARTING = timedelta(minutes=1)  # a wait reads no events of a pod that is newer
_LOOPING = 3  # restarts after which a container that is running again, and not ready, counts as crashing


@dataclass(frozen=True)
class Trouble:
    kind: Literal["pull", "memory", "crash", "start", "unscheduled"]
    said: str
    container: str = ""
    cause: Cause | None = None
    patience: Patience = "long"  # the kubelet retries all of these


def pull_patience(said: str) -> Patience:
    """Return how long a failed pull must last. One source that was merely unreachable may still have the image."""
    answers = _NEXT_SOURCE.split(said)
    if all(map(_NO_SUCH_IMAGE.search, answers)):
        return "short"
    return "medium" if all(_NO_SUCH_IMAGE.search(each) or _MISCONFIGURED.search(each) for each in answers) else "long"


def pull_failure(pod: Obj) -> str | None:
    """Return the kubelet's message about an image that it cannot pull."""
    for status in container_statuses(pod):
        waiting = dig(status, "state", "waiting", default={})
        if waiting.get("reason") in _PULL_FAILED:
            return f"{waiting['reason']}: {waiting.get('message', '')}"
    return None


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


def _explained(kind: Literal["crash", "start"], text: str, container: str, causes: Sequence[Cause]) -> Trouble:
    cause, said = recognised(text, causes) or (None, decisive_line(text))
    return Trouble(kind, said, container, cause, cause.patience if cause else "long")


def _is_starting(view: View, pod: Obj) -> bool:
    created = dig(pod, "metadata", "creationTimestamp")
    return bool(created) and view.outlook.now - datetime.fromisoformat(created) < _STARTING


def trouble(view: View, pod: Obj, causes: Sequence[Cause]) -> Trouble | None:
    """Return what stops a pod, or None if it runs or is only waiting."""
    if not dig(pod, "spec", "nodeName") and (unscheduled := condition(pod, "PodScheduled", "False")):
        return Trouble("unscheduled", quote(unscheduled.get("message") or unscheduled.get("reason", "")))
    statuses = container_statuses(pod)
    for status in statuses:
        name, waiting = status["name"], dig(status, "state", "waiting", default={})
        state = f"{waiting.get('reason')}: {waiting.get('message', '')}".removesuffix(": ")
        if waiting.get("reason") in _PULL_FAILED:
            # While it backs off, an older kubelet keeps the registry's answer in an event alone.
            events = view.events(pod, "Failed") if "ErrImage" not in state else ()
            said = next((each["message"] for each in events if "Failed to pull" in each.get("message", "")), state)
            return Trouble("pull", quote(said, len(said)), name, patience=pull_patience(said))
        if waiting.get("reason") in _CANNOT_START:
            return _explained("start", state, name, causes)
        if (ended := _crash(status)) is not None:
            summary = f"{ended.get('reason', 'Error')}, exit code {ended.get('exitCode')}" if ended else state
            if ended.get("reason") == "OOMKilled":
                return Trouble("memory", summary, name, patience="medium")
            text = f"{log_of(view, pod, name)}\n{ended.get('message', '')}".strip()
            return _explained("crash", text or summary, name, causes)
    started = any("waiting" not in (status.get("state") or ("waiting",)) for status in statuses)
    pending = dig(pod, "status", "phase") == "Pending"
    new = view.outlook.watching and _is_starting(view, pod)
    if pending and not started and not new and (said := view.warning(pod, "FailedCreatePodSandBox", "FailedMount")):
        return _explained("start", said, "", causes)
    return None


def image_of(pod: Obj, container: str) -> str:
    containers = containers_of(dig(pod, "spec", default={}))
    return next((each.get("image", "") for each in containers if each["name"] == container), "")


def held_at(pod: Obj) -> list[str]:
    """Return the names of the containers that are running but not ready."""
    statuses = container_statuses(pod)
    return [each["name"] for each in statuses if not each.get("ready") and "running" in (each.get("state") or ())]
