"""Each host's latest result, kept for the task that hands it on and for the page across all hosts."""

import fcntl
import json
from collections.abc import Sequence
from pathlib import Path

from ..clients.files import write_file
from ..model.objects import digest
from ..model.report import Summary
from ..report import fleet

PAGE = "fleet.html"


def _path(state_dir: Path, host: str) -> Path:
    return state_dir / f"{digest(host)}.result"


def keep(state_dir: Path, host: str, summary: Summary, folder: Path) -> None:
    write_file(_path(state_dir, host), json.dumps({"summary": summary, "folder": str(folder)}))


def kept(state_dir: Path, host: str) -> tuple[Summary, Path] | None:
    """Return the host's summary and the folder of its report; None if no task has run for it."""
    if not (path := _path(state_dir, host)).exists():
        return None
    saved = json.loads(path.read_text(encoding="utf-8"))
    return saved["summary"], Path(saved["folder"])


def write_page(state_dir: Path, hosts: Sequence[str], output_dir: Path) -> Path:
    """Write the fleet page. Every host rewrites it as it ends, and the lock makes the last one's page hold them all."""
    with (state_dir / "page.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        write_file(output_dir / PAGE, fleet.page({host: kept(state_dir, host) for host in hosts}, output_dir))
    return output_dir / PAGE
