"""One page across all clusters, with the worst first. It needs no script, font or network."""

import os
from collections import Counter
from collections.abc import Mapping
from html import escape
from pathlib import Path
from urllib.parse import quote

from ..model.objects import Obj
from ..model.text import counted
from .effects import headline
from .text import resources

_ORDER = ("failed", "not run", "unverified", "verified")
_COLUMNS = ("Cluster", "Verdict", "Platform", "Pools", "Changes", "Findings")
_HEAD = """<!doctype html>
<html lang="en"><head><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>GPU fleet</title><style>
:root { color-scheme: light dark; font: 15px/1.45 system-ui, sans-serif }
body { max-width: 80rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; vertical-align: top; padding: .6rem .7rem; border-bottom: 1px solid #8884 }
td:last-child { overflow-wrap: anywhere; width: 40% }
td p { margin: 0 0 .4rem } small { display: block; opacity: .75 }
.verdict { color: #fff; background: #667; padding: .1rem .6rem; border-radius: 1rem; white-space: nowrap }
.failed { background: #b3261e } .unverified { background: #8a5a00 } .verified { background: #1a7037 }
</style></head><body><h1>GPU fleet</h1>
"""


def _verdict(result: tuple[Obj, Path] | None) -> str:
    return result[0]["verdict"] if result else "not run"


def _badge(verdict: str, text: str) -> str:
    return f'<span class="verdict {verdict.replace(" ", "-")}">{escape(text)}</span>'


def _item(lead: str, text: str, detail: str) -> str:
    return f"<p><b>{escape(lead)}</b> {escape(text)}<small>{escape(detail)}</small></p>"


def _pool(pool: Obj) -> str:
    short = f" (expected {resources(pool['expected'])})" if pool["allocatable"] != pool["expected"] else ""
    return _item(pool["name"], counted(pool["nodes"], "node"), resources(pool["allocatable"]) + short)


def _cells(host: str, result: tuple[Obj, Path] | None, output_dir: Path) -> list[str]:
    badge = _badge(_verdict(result), _verdict(result))
    if result is None:
        return [escape(host), badge, "", "", "", "The run has not reached it. A canary that fails stops the run."]
    summary, folder = result
    link = quote(os.path.relpath(folder / "report.html", output_dir))
    return [
        f'<a href="./{link}">{escape(host)}</a><small>{escape(summary["cluster"])}</small>',
        badge,
        escape(summary["platform"]),
        "".join(map(_pool, summary["pools"])),
        f"{summary['changes']} to make<small>{headline(summary['effects'])}</small>"
        if summary["check_mode"]
        else str(summary["changes"]),
        "".join(_item(f"{f['severity']}: {f['object']}", f["message"], f["next_step"]) for f in summary["findings"]),
    ]


def page(results: Mapping[str, tuple[Obj, Path] | None], output_dir: Path) -> str:
    """Return the fleet page. `results` gives each host's summary and the folder of its own report."""
    counts = Counter(map(_verdict, results.values()))
    totals = " ".join(_badge(verdict, f"{counts[verdict]} {verdict}") for verdict in _ORDER if counts[verdict])
    rows = (
        "<tr>" + "".join(f"<td>{cell}</td>" for cell in _cells(host, results[host], output_dir)) + "</tr>\n"
        for host in sorted(results, key=lambda host: _ORDER.index(_verdict(results[host])))
    )
    heads = "".join(f"<th>{column}</th>" for column in _COLUMNS)
    return (
        f"{_HEAD}<p>{counted(len(results), 'cluster')}: {totals}</p>\n"
        f"<table><thead><tr>{heads}</tr></thead><tbody>\n{''.join(rows)}</tbody></table></body></html>\n"
    )
