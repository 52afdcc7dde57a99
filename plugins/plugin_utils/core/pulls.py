"""The error for an image that a managed pod, or of a listed workload, cannot pull."""

from collections.abc import Iterable

from ..health.containers import pull_failure, pull_patience
from ..model.findings import Finding, error
from ..model.objects import Obj


def pull_error(id: str, subject: str, pods: Iterable[Obj], next_step: str) -> Finding | None:
    """Return the error for an image that cannot be pulled. The kubelet retries, so it ends a wait only if it lasts."""
    failures = [failure for failure in map(pull_failure, pods) if failure]
    if not failures:
        return None
    said, _ = max(failures, key=lambda failure: failure[1])
    message = f"An image of {subject} cannot be pulled."
    return error(id, subject, message, next_step, said, patience=pull_patience(said))
