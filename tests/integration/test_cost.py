"""Plans and reports with prices from the lab's AWS, and without them."""

import re

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.report import html

from lab.standins.ec2 import Ec2
from lab.standins.ec2_endpoint import NONSENSE, AwsEndpoint
from tests.harness import ROOT, example
from tests.integration.day2_support import NO_AWS, machines, names, pools, succeeded
from tests.integration.gke_site import Project

A, B = "us-east-2a", "us-east-2b"
PAGE = (ROOT / "docs/cost.md").read_text()
BOTH_MARKETS = pools(infer={}, batch={"spot": True})


def summary_of(run):
    """Return the summary's lines, without the host's name."""
    lines = [line.removeprefix("lab: ") for line in run.output.splitlines()]
    (start,) = (index for index, line in enumerate(lines) if line.startswith("Summary of plan"))
    end = next(index for index in range(start + 1, len(lines)) if not lines[index].startswith("  "))
    return lines[start:end]


def test_a_pools_life_with_prices(start_cluster):
    cluster = start_cluster("openshift-aws")
    prices, aws = cluster.lab.standin(Ec2).prices, cluster.lab.standin(AwsEndpoint)
    prices.set_on_demand("g6e.2xlarge", 3.5)
    prices.set_spot("g6e.2xlarge", B, 0.75)
    wanted = {**pools(infer={}, batch={"spot": True, "zones": [B]}), "gpuready_max_cost": 4.4}

    checked = succeeded(cluster.run(wanted, check=True))
    assert checked.report["cost"] == {"before": 0, "after": 4.25, "most": 4.25}
    assert aws.price_requests() == 2 and not checked.report["prices"]["estimate"]
    assert checked.output.splitlines()[-2] == f"lab: {summary_of(checked)[-1]}"

    prices.set_on_demand("g6e.2xlarge", 3.7)
    cluster.run(wanted).refused("too-costly", "4.45 USD an hour")
    prices.set_on_demand("g6e.2xlarge", 3.6)
    run = cluster.run({**wanted, "gpuready_approved_plan": checked.report["plan"]}).verified()
    assert run.output.index("Summary of plan") < run.output.index("created ") and aws.price_requests() == 6
    assert run.report["cost"] == {"before": 0, "after": 4.35, "most": 4.35}
    assert {pool["name"]: pool["cost"] for pool in run.report["pools"]} == {"batch": 0.75, "infer": 3.6}
    assert run.report["versions"] == checked.report["versions"] and all(run.report["versions"].values())
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:]{8}Z", run.report["time"])

    prices.set_on_demand("g6e.2xlarge", 9)
    for again in (cluster.run(wanted).verified(), succeeded(cluster.run({}, "diagnose"))):
        assert (again.writes, aws.price_requests()) == ([], 6) and "Summary of plan" not in again.output
        assert again.report["cost"]["after"] == 2 * 2.24208 and again.report["prices"]["estimate"]
        assert again.report["versions"] == run.report["versions"]

    parked = succeeded(cluster.run({"gpuready_max_cost": 0.01}, "park"))
    assert "Parking saves 9.75 USD an hour" in parked.output
    assert parked.report["cost"] == {"before": 9.75, "after": 0, "most": 0}
    cluster.run({"gpuready_max_cost": 5}, "unpark").refused("too-costly")


def test_the_plan_appears_with_estimates_whatever_aws_does(start_cluster):
    cluster = start_cluster("openshift-aws")
    plan = succeeded(cluster.run(BOTH_MARKETS, check=True)).report["plan"]
    reasons = {
        "pricing-slow": "AWS did not answer within 5 seconds",
        "pricing-denied": "AWS answered pricing:GetProducts with AccessDenied",
        "pricing-nonsense": "No current price",
    }
    for fault, reason in reasons.items():
        cluster.lab.faults.add(fault)
        run = succeeded(cluster.run(BOTH_MARKETS, check=True))
        cluster.lab.faults.discard(fault)
        assert (run.report["plan"], run.report["cost"]["after"]) == (plan, 2 * 2.24208)
        assert reason in run.output and "Prices are estimates" in run.output


@pytest.mark.slow
def test_no_kind_of_nonsense_becomes_a_price(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.lab.faults.add("pricing-nonsense")
    for kind in NONSENSE:
        cluster.lab.standin(AwsEndpoint).nonsense = (kind,)
        run = succeeded(cluster.run(BOTH_MARKETS, roles=["preflight"], check=True))
        assert (run.report["cost"]["after"], run.report["prices"]["estimate"]) == (2 * 2.24208, True), kind


def test_the_manuals_example(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.lab.standin(Ec2).prices.set_spot("g5.xlarge", A, 0.45)
    variables = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.S)[1])
    run = succeeded(cluster.run(variables, check=True))
    shown = re.search(r"```text\n(.*?)```", PAGE, re.S)[1]
    assert summary_of(run) == shown.replace("78b057195410", run.report["plan"]).splitlines()

    unlisted = {"gpuready_pools": {"train": {"instance_type": "p5e.48xlarge"}}, "gpuready_max_cost": 500}
    cluster.run(unlisted, env=NO_AWS).refused("price-unknown", "gpuready_pools.train.price")
    cluster.run(unlisted, "render", env=NO_AWS).refused("price-unknown")


@pytest.mark.slow
def test_a_pool_that_falls_back_is_counted_at_the_dearest_and_billed_as_it_landed(start_cluster):
    cluster = start_cluster("openshift-aws", sold_out=["spot", "g6e.2xlarge"])
    cluster.lab.standin(Ec2).prices.set_on_demand("g6e.4xlarge", 3.25)
    wanted = pools(infer={"spot": True, "price": 1, "fallback": {"instance_types": ["g6e.4xlarge"], "on_demand": True}})
    cluster.run({**wanted, "gpuready_max_cost": 3}).refused("too-costly", "3.25 USD an hour")

    run = cluster.run({**wanted, "gpuready_max_cost": 3.25}).verified()
    assert len(machines(cluster, "infer")) == 1
    assert run.report["cost"] == {"before": 0, "after": 3.25, "most": 3.25}
    asked = cluster.lab.standin(AwsEndpoint).price_requests()
    again = cluster.run({**wanted, "gpuready_max_cost": 3.25}).verified()
    assert (again.writes, again.report["cost"]["after"]) == ([], 3.00424)
    assert cluster.lab.standin(AwsEndpoint).price_requests() == asked


@pytest.mark.slow
def test_gke_has_only_the_pools_own_price(start_cluster):
    project = Project(start_cluster)
    wanted = {**project.a3(), "gpuready_max_cost": 200}
    project.run(wanted).refused("price-unknown", "gpuready_pools.a3-high.price")
    wanted["gpuready_pools"]["a3-high"]["price"] = 88
    checked = succeeded(project.run(wanted, check=True))
    assert checked.report["cost"] == {"before": 0, "after": 176, "most": 176}
    assert re.search(r"pool a3-high: 2 \S+ a3-highgpu-8g in us-central1-\w, 176.00 USD", checked.output)
    assert re.search(r"pool system: .* not in the totals", checked.output)


@pytest.mark.slow
def test_a_sandbox_has_no_cost_that_could_be_known_or_capped(start_cluster):
    run = succeeded(start_cluster("gdc-sandbox").run({**example("gdc-sandbox"), "gpuready_max_cost": 1}, check=True))
    assert set(run.report["cost"].values()) == {None} and "gpuready_max_cost: Skipped" in run.output


@pytest.mark.slow
def test_a_bad_node_is_not_replaced_above_the_ceiling(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.run(pools(infer={"replicas": 3, "price": 2})).verified()
    before = names(machines(cluster, "infer"))
    cluster.lab.faults.add("one-bad-gpu")
    capped = {"gpuready_unhealthy": "replace", "gpuready_max_cost": 5}
    run = cluster.run(capped, "verify")
    assert "over-cost" in run.ids("warning") and "gpuready_max_cost" in run.finding("node-not-replaced")["message"]
    cluster.run(capped, "verify").refused("too-costly", "6.00 USD")
    assert names(machines(cluster, "infer")) == before
    cluster.run({**capped, "gpuready_max_cost": 6}, "verify").verified()


@pytest.mark.slow
def test_a_price_lapses_with_its_type_and_parking_reports_every_pool(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.run(pools(dev={"instance_type": "g4dn.xlarge", "price": 0.35}, infer={})).verified()
    dearer = pools(dev={"instance_type": "g5.xlarge"}, infer={})
    refused = cluster.run({**dearer, "gpuready_max_cost": 3})
    refused.refused("too-costly")
    assert "price-lapsed" in refused.ids("warning")
    run = succeeded(cluster.run(dearer))
    assert run.output.index("[price-lapsed]") < run.output.index("Summary of plan")
    assert "price-lapsed" not in succeeded(cluster.run(dearer, check=True)).ids("warning")

    failed = cluster.run({"gpuready_pool": "dev,typo"}, "park")
    assert [each["object"] for each in failed.report["findings"] if each["id"] == "still-billing"] == ["pool dev"]
    parked = succeeded(cluster.run({"gpuready_pool": "dev"}, "park"))
    assert {pool["name"]: pool["nodes"] for pool in parked.report["pools"]} == {"dev": 0, "infer": 1}
    page = html.page(parked.report)
    assert "Parking gives machines back" in page and "not read" not in page
