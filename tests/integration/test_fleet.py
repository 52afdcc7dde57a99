"""Several clusters in one run, through the real `ansible-playbook`."""

import json
import re
from pathlib import Path

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.report import fleet

from tests.harness import ROOT
from tests.integration.openshift import NO_AWS, pool
from tests.unit.test_report_overview import figures

SITE = ROOT / "site.yml"


def verdicts(cluster):
    """Each row of the page, in its order."""
    page = (cluster.folder / "out/fleet.html").read_text()
    return re.findall(r'<tr><td>(?:<a [^>]*>)?([\w-]+).*?class="verdict [\w-]+">([\w ]+)<', page)


def published(run):
    """The hosts and verdicts in the statistics that Ansible prints at the end."""
    stats = json.loads(run.output.partition("CUSTOM STATS")[2].partition("RUN:")[2])
    return {host: result["verdict"] for host, result in stats["gpuready_result"].items()}


@pytest.mark.slow
def test_only_a_canary_stops_the_rest(start_cluster):
    cluster = start_cluster("gdc-sandbox")
    good, bad = {"gpuready_platform": "gdc_sandbox"}, {**pool(), "gpuready_connection": {"context": "none-such"}}

    def run(canaries, others, *arguments):
        groups = {"gpu_clusters": {"hosts": others, "children": {"gpu_canaries": {"hosts": canaries}}}}
        (cluster.folder / "hosts.json").write_text(json.dumps(groups))
        stats = {"ANSIBLE_SHOW_CUSTOM_STATS": "1", "ANSIBLE_CALLBACK_RESULT_FORMAT": "json"}
        done = cluster.ansible("-i", "hosts.json", SITE, *arguments, env=stats)
        assert done.failed
        return done

    stopped = run({"canary": bad}, {"good": good})
    assert stopped.writes == [] and "good: " not in stopped.output
    assert verdicts(cluster) == [("canary", "failed"), ("good", "not run")]

    checked = run({"canary": bad}, {"good": good}, "--check")
    assert published(checked) == {"canary": "failed", "good": "unverified"}

    limited = run({"canary": bad}, {"bad": bad, "good": good}, "--limit", "!canary")
    assert published(limited) == {"bad": "failed", "good": "verified"}
    assert verdicts(cluster) == [("bad", "failed"), ("good", "verified")]


def test_the_page_keeps_text_as_text_and_needs_nothing_else():
    nasty = '<script>alert("x")</script>'
    finding = dict.fromkeys(("severity", "object", "message", "next_step"), nasty)
    pools = [{"name": nasty, "nodes": 1, "expected": {nasty: 2}, "allocatable": {nasty: 1}}]
    summary = {"verdict": "failed", "platform": nasty, "cluster": nasty, "changes": 1, "check_mode": False}
    results = {nasty: ({**summary, "pools": pools, "findings": [finding]}, Path("/out/javascript:a b%22")), "<b>": None}
    page = fleet.page(results, Path("/out"))
    assert "<script" not in page and "<td><b>" not in page and page.count("&lt;script&gt;") == 10
    assert re.findall(r'(?:href|src)="([^"]*)"', page) == ["./javascript%3Aa%20b%2522/report.html"]


@pytest.mark.slow
def test_the_example_fleet_goes_on_past_a_failure_and_keeps_its_clusters_apart(start_cluster):
    cluster = start_cluster("fleet", faults=["metal:broken-gpu"])
    arguments = ("-i", ROOT / "inventories/fleet", SITE, "-e", "gpuready_timeout=240")
    run = cluster.ansible(*arguments, env=NO_AWS)
    assert run.failed
    assert verdicts(cluster) == [("metal", "failed"), ("staging", "verified"), ("sandbox", "verified")], run.output
    assert figures((cluster.folder / "out/fleet.html").read_text())[:3] == ["7", "unknown", "at least 3"]
    assert run.output.index("staging: verified") < min(run.output.index(f"{host}: ") for host in ("metal", "sandbox"))

    reports = {path.parent.name: path.read_text() for path in cluster.folder.glob("out/*/report.json")}
    found = {host: json.loads(text) for host, text in reports.items()}
    platforms = {host: report["platform"] for host, report in found.items()}
    assert platforms == {"staging": "openshift", "metal": "kubernetes", "sandbox": "gdc_sandbox"}
    for host, text in reports.items():
        assert [other for other, report in found.items() if f'"{report["api"]}"' in text] == [host]
    members = next(each for each in cluster.lab.standins if each.NAME == "members").labs
    for lab in (cluster.lab, *members.values()):  # another cluster's token would be refused
        assert 401 not in {entry["responseStatus"]["code"] for entry in lab.plane.audit()}

    cluster.lab.faults.clear()
    assert not cluster.ansible(*arguments, env=NO_AWS).failed
    assert {verdict for _, verdict in verdicts(cluster)} == {"verified"}
