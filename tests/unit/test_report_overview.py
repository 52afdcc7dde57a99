"""The figures that report.html and fleet.html open with."""

import json
import re
from pathlib import Path

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.states import pool_states
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import POD
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.report import NodeStatus
from ansible_collections.gpuready.cluster.plugins.plugin_utils.report import document, fleet, gpus, html
from ansible_collections.gpuready.cluster.plugins.plugin_utils.report.pools import NodeState, PoolState

from tests.unit.machine_api import infer, machine_of, node_of, planned_sets, world_of
from tests.unit.saved_cluster import GPU
from tests.unit.test_report_html import HOSTILE, Page, shown_in_a_browser

BIG, SMALL = "nvidia.com/mig-3g.20gb", "nvidia.com/mig-1g.5gb"


def node(used, count=8, shares=1, mig=None, offered=True):
    layouts = gpus.declared([mig] * count, lambda profile: f"nvidia.com/mig-{profile}" if profile else GPU)
    expected = {d["resource"]: d["count"] * count * shares for group in layouts for d in group["devices"]}
    return NodeState("node", NodeStatus.PROVEN, expected, expected if offered else {}, gpus=layouts, used=used)


def pool(*nodes, cost=16.0, name="train"):
    return {**PoolState(name, len(nodes), {}, list(nodes)).to_report(), "cost": cost}


def report(*pools, **more):
    return {
        **dict.fromkeys(("platform", "cluster", "plan"), "x"),
        "changes": [],
        "effects": [],
        "findings": [],
        "verdict": "verified",
        "check_mode": False,
        "pools": list(pools),
        "time": "2026-07-20T09:30:00Z",
        "cost": dict.fromkeys(("before", "after", "most")),
        "prices": {"estimate": False, "unknown": [], "note": ""},
        "versions": {"cluster": "4.20.1", "operator": "25.10.1", "driver": None},
        **more,
    }


def fleet_page(*reports):
    results = {f"c{n}": each and (document.summary(each), Path("/out/c")) for n, each in enumerate(reports)}
    return fleet.page(results, Path("/out"))


def words(markup):
    return " ".join(Page(markup).text.split())


def figures(page):
    """Return the five figures as they read, without their notes."""
    block = re.search(r'<dl class="figures">(.*?)</dl>', page, re.S)[1]
    return [words(value) for value in re.findall(r"</dt>\s*<dd>(.*?)</dd>", block, re.S)]


@pytest.mark.parametrize(
    ("given", "in_use", "idle", "idle_cost", "most"),
    [
        (node({GPU: 3}), "3", "5", "10.00 USD", None),
        (node({}), "0", "8", "16.00 USD", None),
        (node({GPU: 8}), "8", "0", "0.00 USD", None),
        (node({GPU: 5}, shares=4), "2", "6", "12.00 USD", "5"),
        (node({BIG: 1, SMALL: 5}, mig={"3g.20gb": 1, "1g.5gb": 2}), "3", "5", "10.00 USD", "6"),
        (node({SMALL: 15}, shares=2, mig={"1g.5gb": 7}), "2", "6", "12.00 USD", "8"),
        (node(None), "unknown", "unknown", "unknown", None),
        (node({BIG: 1}), "unknown", "unknown", "unknown", None),
    ],
)
def test_gpus_are_counted_as_hardware(given, in_use, idle, idle_cost, most):
    for page in (html.page(report(pool(given))), fleet_page(report(pool(given)))):
        assert figures(page) == ["8", in_use, idle, "16.00 USD", idle_cost]
        assert next(iter(re.findall(r"up to (\d+) if pods", page)), None) == most
        assert re.findall(r"as few as (\d+)", page)[:1] == ([str(8 - int(most))] if most else [])


def test_gpus_that_no_pod_could_get_are_idle_and_named():
    page = html.page(report(pool(node({}, offered=False), node({GPU: 8}))))
    assert figures(page) == ["16", "8", "8", "16.00 USD", "8.00 USD"] and "8 not offered to pods" in page


def test_a_node_with_no_layout_is_counted_from_its_resources_or_not_at_all():
    project = NodeState("project", NodeStatus.PROVEN, {GPU: 2}, {GPU: 2})
    assert figures(html.page(report(pool(project))))[:3] == ["2", "unknown", "unknown"]
    page = html.page(report(pool(node({GPU: 1}), NodeState("new", NodeStatus.NOT_READY, {}, {}, used={}))))
    assert figures(page)[:3] == ["at least 8", "at least 1", "at least 7"] and "not counted on 1 node" in page


def test_a_gpu_stays_in_use_while_its_device_plugin_is_down():
    (ours,) = planned_sets(world_of([], infer()))
    down = node_of(machine_of(ours))
    down["status"]["allocatable"] = {GPU: "0"}
    down["metadata"]["annotations"] = {"gpuready/proof": json.dumps({"resources": {GPU: 1}})}
    spec = {"nodeName": down["metadata"]["name"], "containers": [{"resources": {"limits": {GPU: "1"}}}]}
    job = POD.new("job", "team", spec=spec, status={"phase": "Running"})
    (state,) = pool_states(world_of([ours, machine_of(ours), down, job], infer()))
    assert figures(html.page(report(state.to_report())))[:3] == ["1", "1", "0"]


def test_machines_without_nodes_are_all_idle_cost():
    assert figures(html.page(report(pool())))[3:] == ["16.00 USD", "16.00 USD"]


@pytest.mark.parametrize(
    ("other", "costs"),
    [(None, ["unknown"] * 2), (0.0, ["unknown"] * 2), (1200.0, ["at least 1,200.00 USD", "at least 600.00 USD"])],
)
def test_an_unknown_price_is_never_zero(other, costs):
    pools = pool(node({}), cost=None), pool(node({GPU: 4}), cost=other, name="other")
    assert figures(html.page(report(*pools)))[3:] == costs


def test_an_estimate_is_marked_and_its_source_is_said_once():
    prices = {"estimate": True, "unknown": [], "note": f"From a table of v1.2. List prices. {HOSTILE}"}
    estimated = report(pool(node({GPU: 4})), prices=prices)
    assert figures(html.page(estimated))[3:] == ["about 16.00 USD", "about 8.00 USD"]
    page = fleet_page(estimated, estimated)
    assert figures(page)[3] == "about 32.00 USD" and words(page).count(prices["note"]) == 1 and "<script" not in page


def test_a_plan_shows_the_cost_now_and_to_come():
    cost = {"before": 16.0, "after": 32.0, "most": 64.0}
    page = html.page(report(pool(node(None)), cost=cost, check_mode=True))
    assert "Cost an hour 16.00 USD 32.00 after this plan 64.00 at most" in words(page)


@pytest.mark.parametrize(
    ("run", "cost"),
    [
        ({}, "2.00 USD"),
        ({"check_mode": True}, "1.00 USD"),
        ({"verdict": "failed"}, "1.00 USD"),
        ({"verdict": "failed", "changes": [{"action": "create", "object": "MachineSet"}]}, "unknown"),
    ],
)
def test_a_run_that_saw_no_pool_does_not_claim_that_there_are_no_gpus(run, cost):
    page = html.page(report(cost={"before": 1.0, "after": 2.0, "most": 2.0}, **run))
    assert figures(page) == ["unknown", "unknown", "unknown", cost, "unknown"]


def test_a_fleet_adds_up_what_is_known_and_says_what_is_not():
    newer = {"time": "2026-07-20T09:45:10Z", "versions": {"cluster": "4.9.0", "operator": "25.10.1", "driver": "580"}}
    clusters = report(pool(node({GPU: 2}))), report(pool(node({GPU: 1}, count=2), cost=4.0), **newer)
    page = fleet_page(*clusters)
    assert figures(page) == ["10", "3", "7", "20.00 USD", "14.00 USD"]
    assert "2026-07-20 09:45 UTC" in page
    assert "Cluster 4.9.0, 4.20.1 GPU operator 25.10.1 Driver 580, unknown" in words(page)
    page = fleet_page(*clusters, report(verdict="failed"), None)
    assert figures(page) == [f"at least {figure}" for figure in ("10", "3", "7", "20.00 USD", "14.00 USD")]
    assert "not known for 2 clusters" in page


def test_a_report_of_the_first_release_is_still_drawn():
    old = {key: value for key, value in report().items() if key not in ("time", "cost", "prices", "versions")}
    old["pools"] = [PoolState("train", 1, {}, [node({GPU: 3})]).to_report()]
    page = html.page(old)
    assert figures(page) == ["8", "3", "5", "unknown", "unknown"] and "time unknown" in page


def test_both_pages_have_one_style_sheet():
    pages = html.page(report()), fleet_page(report())
    assert len({re.search("<style>(.+)</style>", page, re.S)[1] for page in pages}) == 1


@pytest.mark.slow
def test_neither_page_is_wider_than_a_phone(tmp_path):
    long = report(pool(node({BIG: 1}, mig={"3g.20gb": 1, "1g.5gb": 2}), cost=123456.0, name="x" * 63), cluster="y" * 99)
    for page in (html.page(long), fleet_page(long, None)):
        assert "overflow 0" in shown_in_a_browser(page, tmp_path, width=360)
