"""The errors for pods that a run waits for: an image that cannot be pulled, and a container that keeps crashing."""

from collections.abc import Iterable

from ..health.evidence.pulls import pull_failure, pull_patience
from ..model.findings import Finding, error
from ..model.objects import Obj, dig, ref
from ..model.pods import container_statuses


def pull_error(id: str, subject: str, pods: Iterable[Obj], next_step: str) -> Finding | None:
    """Return the error for an image that cannot be pulled. The kubelet retries, so it ends a wait only if it lasts."""
    failures = [failure for failure in map(pull_failure, pods) if failure]
    if not failures:
        return None
    said = max(failures, key=lambda failure: pull_patience(failure) == "short")
    message = f"An image of {subject} cannot be pulled."
    return error(id, subject, message, next_step, said, patience=pull_patience(said))


def _last_crash(status: Obj) -> Obj | None:
    """Return how a looping container last ended. Until its next back-off is reported, it shows as terminated."""
    if dig(status, "state", "waiting", "reason") == "CrashLoopBackOff":
        return dig(status, "lastState", "terminated", default={})
    ended = dig(status, "state", "terminated", default={})
    return ended if ended.get("exitCode") and status.get("restartCount") else None


def crash_error(id: str, subject: str, pods: Iterable[Obj]) -> Finding | None:
    """Return the error for the first container in a crash loop. The kubelet restarts it, so the loop must last."""
    for pod in pods:
        for status in container_statuses(pod):
            if (ended := _last_crash(status)) is not None:
                message = f"Container {status['name']} of {subject} keeps crashing."
                said = f"{ended.get('reason', 'Error')}, exit code {ended['exitCode']}" if ended else "CrashLoopBackOff"
                return error(id, subject, message, f"Read the log of {ref(pod)}.", said, patience="long")
    return None
