"""`report.json`, which is rewritten after every task so that it survives any failure."""

import json
from pathlib import Path

from ..model.findings import Finding
from ..model.report import FindingEntry, PoolEntry, PoolSummary, Report, Summary
from . import usage
from .effects import totals
from .html import page

FORMAT = 1


def finding_entry(finding: Finding) -> FindingEntry:
    return {
        "id": finding.id,
        "severity": finding.severity,
        "object": finding.object,
        "message": finding.message,
        "evidence": finding.evidence,
        "next_step": finding.next_step,
        "nodes": list(finding.nodes),
    }


def files(report: Report) -> dict[Path, str]:
    return {Path("report.json"): json.dumps(report, indent=2) + "\n", Path("report.html"): page(report)}


def _pool_summary(pool: PoolEntry) -> PoolSummary:
    return {
        "name": pool["name"],
        "nodes": pool["nodes"],
        "expected": pool["expected"],
        "allocatable": pool["allocatable"],
        "used": pool["used"],
        "gpus": sum(layout["count"] for node in pool["node_states"] for layout in node["gpus"]),
        "cost": pool.get("cost"),
    }


def summary(report: Report) -> Summary:
    """Return what `set_stats` hands to the next node of a workflow."""
    return {
        "verdict": report["verdict"],
        "platform": report["platform"],
        "cluster": report["cluster"],
        "plan": report["plan"],
        "changes": len(report["changes"]),
        "effects": totals(report["effects"]),
        "pools": list(map(_pool_summary, report["pools"])),
        "usage": usage.of_report(report),
        "findings": [finding for finding in report["findings"] if finding["severity"] != "info"][:20],
        "check_mode": report["check_mode"],
        "time": report["time"],
        "cost": report["cost"],
        "prices": report["prices"],
        "versions": report["versions"],
    }
