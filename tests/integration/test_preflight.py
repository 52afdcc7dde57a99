"""Refusing before the first write."""

import re
import sys

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.hardware.aws import INSTANCE_TYPES

from lab.standins.ec2 import Ec2
from tests.harness import ROOT
from tests.integration.openshift import NO_AWS, OLM, gpu_sets, new, pool


def test_every_fault_is_listed_at_once(start_cluster):
    cluster = start_cluster("openshift-aws", quotas={"L-417A185B": 100})
    pools = {
        "typo": {"instance_type": "g5.2xlarge", "replicsa": 2, "labels": {"team": "a b"}},
        "unknown": {"instance_type": "g6e.2xlarg"},
        "cpu": {"instance_type": "m6i.xlarge"},
        "far": {"instance_type": "g5.2xlarge", "zones": "us-west-2a"},
        "arm": {"instance_type": "g5g.2xlarge"},
        "part": {"instance_type": "g6f.xlarge"},
        "big": {"instance_type": "p4d.24xlarge", "replicas": 2},
    }
    run = cluster.run({"gpuready_pools": pools, "gpuready_max_gpus": 8, "gpuready_operator": {"channel": "fast"}})
    run.refused(
        "gpuready_pools.typo.replicsa",
        "Did you mean replicas?",
        "'a b' is not a valid value for team",
        "g6e.2xlarg is not a known GPU instance type",
        "Did you mean g6e.2xlarge?",
        "m6i.xlarge has no GPU",
        "us-west-2a has no worker MachineSet",
        "needs arm64 workers",
        "GRID driver",
        "This run needs 192 more vCPUs; 0 of the 100 allowed",
        "the ceiling is 8",
        "has no channel fast",
    )
    assert run.verdict == "failed"


def test_no_pools_and_no_kubeconfig_through_ansible(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.ansible(ROOT / "site.yml").refused("No pool is described", "g6e.2xlarge")
    survey = ("-e", "gpuready_pool_instance_type=g6e.2xlarge gpuready_timout=5")
    missing = cluster.ansible(ROOT / "site.yml", *survey, env={"KUBECONFIG": "/nowhere/config"})
    missing.refused("/nowhere/config does not exist", "Did you mean gpuready_timeout?")


def test_zones_follow_what_aws_offers(start_cluster):
    cluster = start_cluster("openshift-aws", region="us-east-1")
    worker = cluster.items("machine.openshift.io/v1beta1", "MachineSet")[0]
    spec = worker["spec"]
    spec["replicas"] = 0
    spec["template"]["spec"]["providerSpec"]["value"]["placement"]["availabilityZone"] = "us-east-1f"
    for labels in (spec["selector"]["matchLabels"], spec["template"]["metadata"]["labels"]):
        labels["machine.openshift.io/cluster-api-machineset"] = "far"
    cluster.lab.api.create(new(worker["apiVersion"], "MachineSet", "far", worker["metadata"]["namespace"], spec=spec))

    cluster.run(pool(zones=["us-east-1f"])).refused(
        "AWS does not offer g6e.2xlarge in us-east-1f", "Choose from us-east-1a"
    )

    for env in (NO_AWS, {"AWS_ENDPOINT_URL": "http://127.0.0.1:1"}):
        blind = cluster.run(pool(zones=["us-east-1f"]), roles=["preflight"], env=env)
        assert not blind.failed
        skipped = [finding["object"] for finding in blind.report["findings"] if finding["id"] == "check-skipped"]
        assert skipped == ["offering of g6e.2xlarge", "vCPU quota L-DB2E81BA"]
        assert "Skipped" in blind.output


def test_without_boto3_the_aws_checks_are_skipped(start_cluster, monkeypatch):
    cluster = start_cluster("openshift-aws")
    monkeypatch.setitem(sys.modules, "boto3", None)
    run = cluster.run(pool(), roles=["preflight"])
    assert not run.failed
    assert run.finding("check-skipped")["message"] == "Skipped: boto3 is not installed."


@pytest.mark.slow
def test_a_type_that_only_ec2_knows(start_cluster, monkeypatch):
    monkeypatch.delitem(INSTANCE_TYPES, "g5.12xlarge")
    cluster = start_cluster("openshift-aws")
    variables = pool(instance_type="g5.12xlarge")
    cluster.run(variables, env=NO_AWS).refused("give AWS credentials or describe it")
    assert cluster.run(variables).verified().report["pools"][0]["allocatable"] == {"nvidia.com/gpu": 4}
    assert cluster.nodes("infer")[0]["metadata"]["labels"]["cluster-api/accelerator"] == "NVIDIA-A10G-SHARED"
    assert cluster.run(variables, env=NO_AWS).verified().writes == []


@pytest.mark.parametrize(
    ("kind", "advice"),
    [
        ("rosa", "rosa create machinepool"),
        ("single-node", "single-node cluster"),
        ("bare-metal", "does not run on AWS"),
    ],
)
def test_a_machine_pool_is_refused_where_machine_sets_are_not_the_way(start_cluster, kind, advice):
    start_cluster("openshift-aws", kind=kind).run(pool(), env=NO_AWS).refused(advice, "node_selector")


def test_a_hosted_control_plane_that_is_not_rosa_gets_its_own_advice(start_cluster):
    cluster = start_cluster("openshift-aws", kind="hosted")
    infrastructure = cluster.lab.api.get("config.openshift.io/v1", "Infrastructure", "cluster")
    cluster.lab.api.patch(infrastructure, {"status": {"platformStatus": {"aws": {"resourceTags": None}}}}, "status")
    cluster.run(pool(), env=NO_AWS).refused("Add a NodePool", "node_selector")


@pytest.mark.parametrize(
    "kind", ["bare-metal", *(pytest.param(kind, marks=pytest.mark.slow) for kind in ("rosa", "hosted", "single-node"))]
)
@pytest.mark.slow
def test_a_selector_pool_takes_the_selected_nodes_that_have_gpus(start_cluster, kind):
    own_taint = {"key": "dedicated", "value": "ml", "effect": "NoSchedule"}
    nodes = [{"name": "gpu-0", "gpu": "L40S", "count": 2, "taints": [own_taint]}, {"name": "cpu-0"}]
    cluster = start_cluster("openshift-aws", kind=kind, nodes=nodes)
    variables = pool(node_selector={"node-role.kubernetes.io/worker": ""}, labels={"team": "ml"})
    gpus = {"bare-metal": 10, "single-node": 3}.get(kind, 2)

    assert cluster.run(variables).verified().report["pools"][0]["allocatable"] == {"nvidia.com/gpu": gpus}
    assert cluster.get("v1", "Node", "gpu-0")["spec"]["taints"] == [own_taint]
    assert "team" not in cluster.get("v1", "Node", "cpu-0")["metadata"]["labels"]
    assert cluster.run(variables).verified().writes == []

    assert not cluster.run({"gpuready_pools": {"infer": {"state": "absent"}}}).failed
    labels = cluster.get("v1", "Node", "gpu-0")["metadata"]["labels"]
    assert not {"team", "gpuready/pool", "cluster-api/accelerator"} & set(labels)


def test_missing_permissions_are_listed(start_cluster):
    cluster = start_cluster("openshift-aws")
    rbac = "rbac.authorization.k8s.io"
    rules = [{"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}]
    cluster.lab.api.create(new(f"{rbac}/v1", "ClusterRole", "reader", rules=rules))
    binding = {"roleRef": {"apiGroup": rbac, "kind": "ClusterRole", "name": "reader"}}
    cluster.lab.api.create(
        new(f"{rbac}/v1", "ClusterRoleBinding", "reader", subjects=[{"kind": "User", "name": "developer"}], **binding)
    )
    run = cluster.run(pool(), env={**NO_AWS, "KUBECONFIG": str(cluster.lab.plane.kubeconfig("developer"))})
    run.refused(
        "user developer",
        "machinesets.machine.openshift.io in openshift-machine-api",
        "subscriptions",
        "clusterpolicies",
    )


@pytest.mark.slow
def test_catalog_package_and_version_are_checked(start_cluster):
    cluster = start_cluster("openshift-aws", mirrors={"certified-operators": "cs-certified"})

    def run(**operator):
        return cluster.run({**pool(), "gpuready_operator": operator}, env=NO_AWS)

    run().refused("no catalog certified-operators", "Set it to cs-certified")
    run(source="redhat-operators").refused("has no package gpu-operator-certified")
    run(source="cs-certified", version="26.1.0").refused("has no version 26.1.0", "26.7.0")
    run(source="cs-certified", version="25.3.0").refused("supports OpenShift 4.12 to 4.18, and this is 4.20")
    run(source="cs-certified", version="26.3.3", approval="Automatic").refused("moves past the pinned version")
    run(source="cs-certified").verified()
    assert (
        cluster.get(OLM, "Subscription", "gpu-operator-certified", "nvidia-gpu-operator")["spec"]["source"]
        == "cs-certified"
    )


@pytest.mark.slow
def test_a_role_alone_checks_its_own_part_first(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.run(pool(zones="us-west-2a"), roles=["machineset"], env=NO_AWS).refused("us-west-2a")
    cluster.run(pool(), roles=["cluster_policy"], env=NO_AWS).refused("Run the gpu_operator role first")
    cluster.run(pool(), "verify", env=NO_AWS).refused("Run site.yml first")

    assert not cluster.run({}, roles=["nfd"]).failed
    (instance,) = cluster.items("nfd.openshift.io/v1", "NodeFeatureDiscovery")
    assert {"type": "Available", "status": "True"}.items() <= instance["status"]["conditions"][0].items()
    assert gpu_sets(cluster) == []
    assert cluster.get("v1", "Namespace", "nvidia-gpu-operator") is None


def test_the_manuals_examples_pass_a_check_run(start_cluster):
    mirrors = {"certified-operators": "cs-certified", "redhat-operators": "cs-redhat"}
    cluster = start_cluster("openshift-aws", name="prod-east-x7k2p", mirrors=mirrors)
    page = (ROOT / "docs/openshift.md").read_text()
    machines, selector, operators = map(yaml.safe_load, re.findall(r"```yaml\n(.*?)```", page, re.S))
    for pools, sets in ((machines, 3), (selector, 0)):
        run = cluster.run({**pools, **operators}, check=True, env=NO_AWS)
        assert (run.failed, run.writes) == (False, []), run.output
        assert run.output.count("would create MachineSet") == sets


@pytest.mark.slow
def test_what_another_account_or_a_proxy_says_refuses_nothing(start_cluster):
    cluster = start_cluster("openshift-aws")
    for fault, words in (
        ("aws-other-account", "may be another account's"),
        ("aws-proxy-page", "Check the proxy"),
        ("aws-proxy-login", "Check the proxy"),
    ):
        cluster.lab.faults.add(fault)
        run = cluster.run(pool(), roles=["preflight"])
        assert not run.failed and words in run.finding("check-skipped")["message"], run.output
        cluster.lab.faults.clear()


@pytest.mark.slow
def test_reservations_and_the_p5_spot_quota(start_cluster):
    cluster = start_cluster("openshift-aws", quotas={"L-C4BD4855": 0})
    reservation = "cr-0123456789abcdef0"
    cluster.lab.standin(Ec2).reserve(reservation, "g6e.2xlarge", "us-east-2a", count=1)
    assert not cluster.run(pool(reservation=reservation), roles=["preflight"]).failed
    for fault, words in (("expired", "is expired"), ("scheduled", "is scheduled"), ("full", "room for 0 more")):
        cluster.lab.faults.add(f"reservation-{fault}")
        cluster.run(pool(reservation=reservation), roles=["preflight"]).refused(reservation, words)
        cluster.lab.faults.clear()

    spot = pool(instance_type="p5.48xlarge", spot=True)
    cluster.run(spot, roles=["preflight"]).refused("L-C4BD4855")
    cluster.lab.faults.add("p5-spot-quota-unlisted")
    unlisted = cluster.run(spot, roles=["preflight"])
    assert (unlisted.failed, unlisted.finding("check-skipped")["object"]) == (False, "vCPU quota L-C4BD4855")


@pytest.mark.slow
def test_a_default_node_selector_is_named_with_the_label_to_add(start_cluster):
    app = "node-role.kubernetes.io/app"
    cluster = start_cluster("openshift-aws", node_selector=f"{app}=", worker_role="compute", infra=True, edge=True)
    warned = cluster.run(pool(), roles=["preflight"], env=NO_AWS)
    assert not warned.failed and f'Add {{{app}: ""}}' in warned.finding("pool-unreachable")["next_step"]

    cluster.lab.api.create(new("v1", "Namespace", "nvidia-gpu-operator"))
    cluster.run(pool(), env=NO_AWS).refused("Pods of namespace nvidia-gpu-operator cannot run on pool infer")
    assert cluster.run(pool(labels={app: ""}), env=NO_AWS).verified().ids("warning") == []
