"""One page across all clusters, with the worst first. It needs no script, font or network."""

import os
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import quote

from ..model.objects import Obj
from ..model.report import Summary
from .effects import headline
from .templating import compiled
from .text import offered

_PAGE = compiled("fleet.html.j2")
_ORDER = ("failed", "not run", "unverified", "verified")


def _row(host: str, result: tuple[Summary, Path] | None, output_dir: Path) -> Obj:
    if result is None:
        return {"host": host, "verdict": "not run", "link": ""}
    summary, folder = result
    return {
        **summary,
        "host": host,
        "link": quote(os.path.relpath(folder / "report.html", output_dir)),
        "pools": [{**pool, "resources": offered(pool)} for pool in summary["pools"]],
        "headline": headline(summary["effects"]) if summary["check_mode"] else "",
    }


def page(results: Mapping[str, tuple[Summary, Path] | None], output_dir: Path) -> str:
    """Return the fleet page. `results` gives each host's summary and the folder of its own report."""
    rows = [_row(host, result, output_dir) for host, result in results.items()]
    rows.sort(key=lambda row: _ORDER.index(row["verdict"]))
    return _PAGE.render(rows=rows, totals=Counter(row["verdict"] for row in rows).items())
