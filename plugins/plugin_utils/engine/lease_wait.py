"""Taking the Lease: at once if it is free, and else once its holder has finished or has stopped renewing it."""

import time
from collections.abc import Callable

from ..clients.lease import DURATION_SECONDS, LeaseClient, holder_of
from ..model.findings import Failure, error
from ..model.labels import is_ours
from ..model.objects import Obj, dig

_POLL_SECONDS = 0.5
_OUTAGE_SECONDS = 10  # a read that takes longer may have met an outage, in which the holder could not renew either
_REMINDER_SECONDS = 30
_LONGEST_HOLDER = 300


def described(lease: Obj) -> str:
    """Return who holds a Lease, and since when by the API server's clock."""
    return f"{holder_of(lease)[:_LONGEST_HOLDER]}, since {lease['metadata']['creationTimestamp']}"


class Observer:
    """Tells a dead holder by how long the Lease has stood unchanged on this machine's clock. No times are compared."""

    def __init__(self) -> None:
        self.has_seen_renewal = False
        self._version = ""
        self._since = self._looked = 0.0

    def has_lapsed(self, lease: Obj, now: float) -> bool:
        version = lease["metadata"]["resourceVersion"]
        if version != self._version or now - self._looked > _OUTAGE_SECONDS:
            self.has_seen_renewal |= self._version not in ("", version)
            self._version, self._since = version, now
        self._looked = now
        duration = dig(lease, "spec", "leaseDurationSeconds", default=DURATION_SECONDS)
        return not holder_of(lease) or now - self._since >= duration


def take(
    client: LeaseClient, holder: str, timeout: float, say: Callable[[str], None], abandoned: Callable[[], bool]
) -> bool:
    """Take the Lease, and return whether another run had it first. Raises Failure if that run outlasts `timeout`.

    A short timeout is stretched until the holder shows that it is alive, or a dead run's Lease would never be taken.
    """
    observer, began, reminder, contested = Observer(), time.monotonic(), 0.0, False
    while True:
        lease = client.read()
        if (lease is None and client.create(holder)) or holder_of(lease) == holder:  # a retried create finds its own
            return contested
        if lease is None:
            continue
        if not is_ours(lease):
            message = f"{client.subject} exists, and gpuready did not make it."
            raise Failure(error("name-taken", client.subject, message, "Rename or delete it."))
        contested, waited = True, time.monotonic() - began
        if observer.has_lapsed(lease, time.monotonic()):
            client.delete(lease)
        elif waited >= reminder:
            say(f"waiting for another run to finish: {described(lease)}")
            reminder = waited + _REMINDER_SECONDS
        if waited > timeout + (0 if observer.has_seen_renewal else 2 * DURATION_SECONDS):
            message = f"Another run is changing this cluster: {described(lease)}."
            next_step = "Run again when it has finished, or raise gpuready_timeout to wait longer."
            raise Failure(error("lease-held", client.subject, message, next_step))
        if abandoned():
            message = "ansible-playbook ended while this task waited for another run."
            raise Failure(error("abandoned", "ansible-playbook", message, "Run it again."))
        time.sleep(_POLL_SECONDS)
