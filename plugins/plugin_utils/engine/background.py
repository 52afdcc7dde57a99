"""Where a job runs that must go on between a run's tasks."""

import contextlib
import multiprocessing
import os
import signal
import threading
import time
import warnings
from collections.abc import Callable
from pathlib import Path

from ..model.compat import override

_STUCK_SECONDS = 300


class Background:
    """A thread, for a caller that runs all of its tasks in one process."""

    def start(self, job: Callable[[], None]) -> None:
        threading.Thread(target=job, daemon=True).start()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def has_ended(self) -> bool:
        """Return whether the process that starts the tasks has gone."""
        return False


class Playbook(Background):
    """A process of its own, because each task of `ansible-playbook` is a process that ends with the task."""

    def __init__(self, pid: int) -> None:
        self._pid = pid

    @override
    def start(self, job: Callable[[], None]) -> None:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # about threads: see `sleep`
            if os.fork():
                return
        try:
            _detach()
            self.sleep(0)
            job()
        finally:
            os._exit(0)

    @override
    def sleep(self, seconds: float) -> None:
        """Sleep, and put off the alarm that ends a job stuck on a lock that another thread held at the fork."""
        signal.alarm(_STUCK_SECONDS)
        time.sleep(seconds)

    @override
    def has_ended(self) -> bool:
        try:
            os.kill(self._pid, 0)
        except OSError:
            return True
        with contextlib.suppress(OSError):  # a killed process keeps its id until its parent asks after it
            return Path(f"/proc/{self._pid}/stat").read_bytes().rpartition(b")")[2].split()[0] == b"Z"
        return False


def of_this_process() -> Background | None:
    """Return the playbook that this process is a task of, if it is one."""
    parent = multiprocessing.parent_process()
    return Playbook(parent.pid) if parent and parent.pid else None


def _detach() -> None:
    """Let go of the task's signals, pipes, locks and sockets.

    Descriptors are pointed at /dev/null, not closed, so that no new file gets a number that an old object still holds.
    A connection pool takes such a socket for dropped, and connects again.
    """
    os.setsid()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in [int(entry.name) for entry in Path("/dev/fd").iterdir()]:
        if descriptor != nothing:
            os.dup2(nothing, descriptor, inheritable=descriptor <= 2)
