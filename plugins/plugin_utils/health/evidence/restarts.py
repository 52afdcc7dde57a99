"""Containers that run now, and have crashed again and again."""

from contextlib import suppress
from datetime import datetime, timedelta

from ...model.objects import Obj, condition, dig
from ...model.pods import container_statuses
from ..causes import Table
from ..view import SETTLING, View
from .containers import Trouble, is_recent, trouble

_OFTEN = 3  # restarts
_STEADY = timedelta(hours=1)  # a run this long is no turn of a crash loop
_LEEWAY = timedelta(minutes=2)  # by which the runs of one loop may differ


def restarts(pod: Obj) -> int:
    return sum(each.get("restartCount", 0) for each in container_statuses(pod))


def _has_crashed(view: View, status: Obj) -> bool:
    ended = dig(status, "lastState", "terminated", default={})
    rebooted = dig(ended, "reason", default="Unknown").endswith("Unknown")
    running = "running" in (status.get("state") or ())
    last = {"finishedAt": ended.get("finishedAt") or dig(status, "state", "running", "startedAt")}
    return running and status.get("restartCount", 0) >= _OFTEN and not rebooted and is_recent(view, last)


def keeps_crashing(view: View, pod: Obj) -> bool:
    return any(_has_crashed(view, each) for each in dig(pod, "status", "containerStatuses", default=()))


def _time_between(start: str, end: str) -> timedelta | None:
    with suppress(TypeError, ValueError):
        return datetime.fromisoformat(end) - datetime.fromisoformat(start)
    return None


def _unsettled(view: View, pod: Obj) -> list[Obj]:
    """Return the statuses of containers that crash often, unless the last crash ended a steady run or a start-up."""
    node = view.nodes.get(dig(pod, "spec", "nodeName")) or {}
    starts = (dig(pod, "metadata", "creationTimestamp"), dig(condition(node, "Ready"), "lastTransitionTime"))
    found = []
    for status in (each for each in dig(pod, "status", "containerStatuses", default=()) if _has_crashed(view, each)):
        ended = status["lastState"]["terminated"]
        end = ended.get("finishedAt") or dig(status, "state", "running", "startedAt")
        since_starts = (_time_between(each, end) for each in starts)
        at_start = any(span is not None and span < SETTLING for span in since_starts)
        steady = (_time_between(ended.get("startedAt"), end) or timedelta()) >= _STEADY
        if not (at_start or steady) and (not end or view.is_within(_STEADY, end)):
            found.append(status)
    return found


def has_settled(view: View, pod: Obj) -> bool:
    """Return whether a pod of the stack shows no crash loop. Such pods gather restarts at every reboot and upgrade."""
    return not _unsettled(view, pod)


def _is_between_crashes(view: View, status: Obj) -> bool:
    ended, since = status["lastState"]["terminated"], dig(status, "state", "running", "startedAt")
    ran = _time_between(ended.get("startedAt"), ended.get("finishedAt"))
    outlasts = since and ran is not None and not view.is_within(3 * ran + _LEEWAY, since)  # as after a repair
    return bool(ended.get("exitCode")) and view.is_within(SETTLING, ended.get("startedAt")) and not outlasts


def is_looping(view: View, pod: Obj) -> bool:
    """Return whether a pod that runs is surely between two crashes: its last run was short, and has just failed."""
    return any(_is_between_crashes(view, status) for status in _unsettled(view, pod))


def between_crashes(view: View, pod: Obj, table: Table) -> Trouble | None:
    """Return what would be said of a Ready pod while its container backs off, if it has lately been crashing."""
    statuses = dig(pod, "status", "containerStatuses", default=())
    crashed = next((each for each in statuses if _has_crashed(view, each)), None)
    if not crashed or view.outlook.watching:
        return None
    waiting = {**crashed, "ready": False, "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    return trouble(view, {**pod, "status": {**pod["status"], "containerStatuses": [waiting]}}, table)
