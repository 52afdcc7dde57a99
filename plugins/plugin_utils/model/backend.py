"""The one read, diff, write and delete interface, for Kubernetes and for anything else that holds state."""

import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from .objects import Obj
from .snapshot import Snapshot
from .steps import Need, Write


@dataclass(frozen=True)
class Change:
    verb: Literal["create", "update", "delete", "evict"]
    before: Obj | None
    after: Obj | None
    contested: bool = False  # somebody else had set a field that this changes


class NotYet(Exception):
    """The write cannot be made until something else is there, such as its CRD or a webhook. The text says what."""


class Stale(Exception):
    """The object changed after it was read. The plan must be made again."""


class Backend:
    """One API. The base class only reads."""

    address = ""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        # Called just before each real write, and may raise. A backend with an `http` leaves the calls to that.
        self.before_write: Callable[[], None] = lambda: None

    def write(self, write: Write, dry_run: bool) -> Change | None:
        """Make the write, unless it would change nothing. Raises NotYet, Stale or Failure."""
        raise NotImplementedError

    def denied(self, needs: Iterable[Need]) -> list[Need]:
        """Return the permissions that the caller lacks."""
        return []

    def user(self) -> str:
        return ""

    def watch(self, changed: threading.Event) -> None:
        """Set `changed` whenever something that was read changes. Called before each wait."""

    def refresh(self) -> None:
        """Bring the Snapshot up to date. Called after each wait, which lasts a second at most."""

    def close(self) -> None:
        """Stop watching."""
