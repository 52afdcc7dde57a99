"""`report.json`, which is rewritten after every task so that it survives any failure."""

import json
from collections.abc import Iterable
from pathlib import Path

from ..model.findings import Finding
from ..model.objects import Obj
from .effects import totals
from .html import page

FORMAT = 1


def finding_entry(finding: Finding) -> Obj:
    keys = ("id", "severity", "object", "message", "evidence", "next_step")
    return {**{key: getattr(finding, key) for key in keys}, "nodes": list(finding.nodes)}


def document(verdict: str, findings: Iterable[Finding], **parts: object) -> Obj:
    empty: Obj = {"pools": [], "effects": []}
    return {"format": FORMAT, "verdict": verdict, **empty, **parts, "findings": list(map(finding_entry, findings))}


def files(report: Obj) -> dict[Path, str]:
    return {Path("report.json"): json.dumps(report, indent=2) + "\n", Path("report.html"): page(report)}


def summary(report: Obj) -> Obj:
    """Return what `set_stats` hands to the next node of a workflow."""
    pools = [{key: pool[key] for key in ("name", "nodes", "expected", "allocatable")} for pool in report["pools"]]
    findings = [finding for finding in report["findings"] if finding["severity"] != "info"][:20]
    kept = {key: report[key] for key in ("verdict", "platform", "cluster", "plan")}
    counts = {"changes": len(report["changes"]), "effects": totals(report["effects"])}
    return {**kept, **counts, "pools": pools, "findings": findings}
