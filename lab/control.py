"""Changing the faults of a lab that runs in another process, through files in that lab's folder.

The caller writes `ID.request`. The lab answers in `ID.answer`, which is empty unless the lab refuses.
"""

import time
import uuid
from collections.abc import Callable
from pathlib import Path

from lab.core import Lab
from lab.standin import StandIn

_PATIENCE = 300  # seconds; the lab may still be starting


class Control(StandIn):
    """Takes a request in one pass and answers in the next, so every stand-in has run with the change by then."""

    NAME = "control"

    def __init__(self, lab: Lab, folder: Path) -> None:
        super().__init__(lab)
        self._folder = folder
        self._answers: dict[Path, str] = {}

    def reconcile(self) -> None:
        while self._answers:
            write_whole(*self._answers.popitem())
        for request in self._folder.glob("*.request"):
            try:
                action, _, fault = request.read_text(errors="replace").partition(" ")
                request.unlink()
            except FileNotFoundError:  # the caller gave up
                continue
            self._answers[request.with_suffix(".answer")] = self._change(action, fault)

    def _change(self, action: str, fault: str) -> str:
        if fault not in self.lab.known_faults:
            return f"unknown fault {fault}; this lab has: {', '.join(sorted(self.lab.known_faults))}"
        if action == "inject":
            self.lab.faults.add(fault)
        else:
            self.lab.faults.discard(fault)
        return ""


def write_whole(path: Path, text: str) -> None:
    """Write a file that no reader sees half written."""
    draft = path.with_name(f"{path.name}.new")
    draft.write_text(text, errors="replace")
    draft.replace(path)


def forget_requests(folder: Path) -> None:
    """Drop what was asked of an earlier lab in this folder."""
    for path in [*folder.glob("*.request"), *folder.glob("*.answer")]:
        path.unlink(missing_ok=True)


def ask(folder: Path, action: str, fault: str, is_up: Callable[[], bool]) -> str:
    """Have the lab `inject` or `clear` a fault, and wait. Gives what went wrong, or nothing."""
    request = folder / f"{uuid.uuid4().hex}.request"
    answer, deadline = request.with_suffix(".answer"), time.monotonic() + _PATIENCE
    try:
        write_whole(request, f"{action} {fault}")
        while not answer.exists():
            if not is_up():
                return f"the lab in {folder} stopped before it answered"
            if time.monotonic() > deadline:
                return f"the lab in {folder} did not answer in {_PATIENCE} seconds"
            time.sleep(0.05)
        return answer.read_text()
    finally:
        request.unlink(missing_ok=True)
        answer.unlink(missing_ok=True)
