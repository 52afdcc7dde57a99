"""Renews a run's Lease in the background, during tasks and between them, and deletes it when the run ends.

Tasks and the keeper share files in the run's temporary folder, which Ansible removes at the end.
"""

import contextlib
import fcntl
import time
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ..clients.files import write_file
from ..clients.lease import LeaseClient
from ..model.objects import digest
from .background import Background

RENEW_SECONDS = 5
_POLL_SECONDS = 0.05
_RELEASE_SECONDS = 10  # the longest wait for a keeper to delete its Lease
_HELD, _ENDING, _WRITING = ".held", ".ending", ".writing"


def _folder(state_dir: Path, host: str) -> Path:
    return state_dir / f"{digest(host)}.leases"


@dataclass(frozen=True)
class Claim:
    """The file that says under which name a host's run holds one cluster's Lease."""

    path: Path

    @classmethod
    def of(cls, state_dir: Path, host: str, address: str, namespace: str) -> "Claim":
        return cls(_folder(state_dir, host) / f"{digest([address, namespace])}{_HELD}")

    def holder(self) -> str:
        try:
            return self.path.read_text(encoding="utf-8")
        except FileNotFoundError:
            return ""

    def save(self, holder: str) -> None:
        write_file(self.path, holder)

    def writing(self) -> IO[str]:
        """Return an open file. Until it is closed or this process dies, the keeper knows that a task may be writing."""
        lock = self.path.with_suffix(_WRITING).open("w")
        fcntl.flock(lock, fcntl.LOCK_SH)
        return lock

    def is_writing(self) -> bool:
        try:
            with self.path.with_suffix(_WRITING).open() as lock:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as problem:
            return isinstance(problem, BlockingIOError)
        return False


def keep(client: LeaseClient, claim: Claim, holder: str, background: Background) -> None:
    """Renew the Lease until the run ends, then delete it. If a request fails, the worst is that the Lease lapses."""
    with contextlib.suppress(Exception):
        client.read()  # connect now: the client's certificate files go with the run's folder
    renewed, held = time.monotonic(), True
    while claim.holder() == holder and not background.has_ended():
        if held and time.monotonic() - renewed >= RENEW_SECONDS:
            renewed = time.monotonic()
            with contextlib.suppress(Exception):
                held = client.renew(holder)
        background.sleep(_POLL_SECONDS)
    while claim.holder() == holder and claim.is_writing():  # a task has outlived its playbook, as in a call of helm
        background.sleep(_POLL_SECONDS)
    with contextlib.suppress(Exception):
        client.release(holder)
    if claim.holder() == holder:
        claim.path.unlink(missing_ok=True)
    claim.path.with_suffix(_ENDING).unlink(missing_ok=True)


def release(state_dir: Path, host: str) -> bool:
    """Have the keepers delete the host's Leases. Return whether all of them answered in time."""
    ending = []
    for path in list(_folder(state_dir, host).glob(f"*{_HELD}")):
        with contextlib.suppress(FileNotFoundError):  # the keeper saw the playbook end, and has finished
            ending.append(path.rename(path.with_suffix(_ENDING)))
    deadline = time.monotonic() + _RELEASE_SECONDS
    while any(path.exists() for path in ending):
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS / 2)
    return True
