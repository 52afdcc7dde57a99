"""One page across all clusters, with the worst first. It needs no script, font or network."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from ..model.objects import Obj
from ..model.report import Summary
from ..model.text import counted
from . import overview
from .effects import headline
from .templating import compiled
from .text import offered
from .usage import combined

_PAGE = compiled("fleet.html.j2")
_ORDER = ("failed", "not run", "unverified", "verified")
_OPEN = 3  # findings of a cluster, beyond which they are folded away
_NOT_RUN = "The run has not reached it. A canary that fails stops the run."


def _changes(summary: Summary) -> str:
    changes = counted(summary["changes"], "change")
    if not summary["check_mode"]:
        return changes
    return "; ".join(filter(None, (f"{changes} to make", headline(summary["effects"]))))


def _row(host: str, result: tuple[Summary, Path] | None, output_dir: Path) -> Obj:
    if result is None:
        figures = overview.figures(combined(()), ["not run"])
        nothing: Obj = {"link": "", "pools": [], "findings": [], "folded": []}
        return {"host": host, "verdict": "not run", "figures": figures, "lines": [_NOT_RUN], **nothing}
    summary, folder = result
    figures = overview.of_cluster(summary, summary.get("usage"))
    known = (each for each in overview.versions([summary.get("versions")]) if each[1] != overview.UNKNOWN)
    facts = [summary["platform"], summary["cluster"], *map(" ".join, known), _changes(summary)]
    notes = [f"{figure.label}: {', '.join(figure.notes)}" for figure in figures[:-1] if figure.notes]
    findings = [{**each, "look": "error" if each["severity"] == "error" else "warning"} for each in summary["findings"]]
    return {
        "host": host,
        "verdict": summary["verdict"],
        "link": quote(os.path.relpath(folder / "report.html", output_dir)),
        "figures": figures,
        "lines": [" · ".join(filter(None, line)) for line in (facts, notes) if line],
        "pools": [{**pool, "resources": offered(pool)} for pool in summary["pools"]],
        "findings": findings[:_OPEN],
        "folded": findings[_OPEN:],
    }


def _overview(summaries: Sequence[Summary], clusters: int) -> overview.Overview:
    usages = [usage for summary in summaries if (usage := summary.get("usage"))]
    usage, missing = combined(usages), clusters - len(usages)
    figures = overview.figures(usage, [f"not known for {counted(missing, 'cluster')}"] if missing else [])
    return overview.Overview(
        time=overview.shown_time(max((summary.get("time", "") for summary in summaries), default="")),
        figures=figures,
        versions=overview.versions([summary.get("versions") for summary in summaries]),
        footnotes=overview.footnotes(usage, summaries),
    )


def page(results: Mapping[str, tuple[Summary, Path] | None], output_dir: Path) -> str:
    """Return the fleet page. `results` gives each host's summary and the folder of its own report."""
    rows = [_row(host, result, output_dir) for host, result in results.items()]
    rows.sort(key=lambda row: _ORDER.index(row["verdict"]))
    return _PAGE.render(
        overview=_overview([result[0] for result in results.values() if result], len(results)),
        rows=rows,
        totals=Counter(row["verdict"] for row in rows).items(),
    )
