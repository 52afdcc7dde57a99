"""What is written to the ClusterPolicy and NVIDIADrivers, and what is refused before any write."""

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.shares import grants
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Apply
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.nfd.olm import NfdInstance
from ansible_collections.gpuready.cluster.plugins.plugin_utils.vendors.nvidia.operator import OPERATOR
from ansible_collections.gpuready.cluster.plugins.plugin_utils.vendors.nvidia.policy import Policy

from tests.unit.nvidia_support import SELECTED, found, pooled, world_of
from tests.unit.saved_cluster import GPU, NFD, Saved

OURS = {"app.kubernetes.io/managed-by": "gpuready"}
FOR_GPUS = {"key": GPU, "operator": "Exists", "effect": "NoSchedule"}
FOR_TEAM = {"key": "team", "operator": "Equal", "value": "a", "effect": "NoSchedule"}
A100 = {"instance_type": "p4d.24xlarge", "mig": "1g.5gb"}
PINNED = {"p": {**SELECTED["p"], "driver": "580.82.07"}}


def ours(cluster=None, operator="26.7.0", **spec):
    """An idle cluster whose ClusterPolicy we made."""
    cluster = cluster or pooled()
    cluster.drop("Pod", "train")
    cluster.edit(
        "ClusterPolicy", "policy", OURS, spec={"daemonsets": {"tolerations": [FOR_GPUS]}, "mig": {"strategy": "mixed"}}
    )
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"upgradePolicy": {"autoUpgrade": True}}})
    cluster.edit("ClusterPolicy", "policy", spec=spec)
    cluster.edit("Deployment", "gpu-operator", {"olm.owner": f"gpu-operator-certified.v{operator}"})
    return cluster


def applied(world, kind="ClusterPolicy"):
    (only,) = (step.obj for step in Policy().steps(world) if isinstance(step, Apply) and step.obj["kind"] == kind)
    return only["spec"]


def checked(world, version, installed=False):
    return {id: each.severity for id, each in found(OPERATOR.check_version(world, version, installed)).items()}


@pytest.mark.parametrize(
    ("version", "broken"), [("4.18.21", False), ("4.18.22", True), ("4.18.23", True), ("4.18.24", False)]
)
def test_the_openshift_releases_that_break_every_operator_are_refused(version, broken):
    cluster = pooled()
    cluster.edit("ClusterVersion", "version", status={"desired": {"version": version}})
    assert checked(world_of(cluster), "26.3.3") == ({"openshift-unsupported": "error"} if broken else {})
    emptied = world_of(cluster, {"p": {"instance_type": "g6.xlarge", "replicas": 0}})
    assert "error" not in checked(emptied, "26.3.3", installed=True).values()


NO_CUDA_CHECK = {"validator": {"cuda": {"env": [{"name": "WITH_WORKLOAD", "value": "false"}]}}}


@pytest.mark.parametrize(
    ("pool", "version", "variables", "refused"),
    [
        ({"instance_type": "p3.2xlarge"}, "26.7.0", {}, True),
        ({"instance_type": "p3.2xlarge"}, "26.3.3", {}, False),
        ({"instance_type": "p3.2xlarge"}, "26.3.3", {"driver": "595.91.07"}, True),
        ({"instance_type": "p3.2xlarge"}, "26.7.0", {"driver": "580.126.20"}, True),
        ({"instance_type": "p3.2xlarge"}, "26.7.0", {"driver": "580.126.20", "cluster_policy": NO_CUDA_CHECK}, False),
        ({"instance_type": "g4dn.xlarge"}, "26.7.0", {}, False),
        ({"node_selector": {"a": "b"}, "gpu": {"model": "V100", "count": 1}}, "26.7.0", {}, True),
    ],
)
def test_a_v100_is_refused_with_an_operator_or_driver_that_dropped_it(pool, version, variables, refused):
    assert ("gpu-unsupported" in checked(world_of(Saved(), {"p": pool}, **variables), version)) == refused


@pytest.mark.parametrize("node", ["gpu-0", "gpu-1"])
@pytest.mark.parametrize(
    "label",
    [
        {f"{GPU}.product": "Tesla-P100-PCIE-16GB"},
        {f"{GPU}.product": None, "node.kubernetes.io/instance-type": "p3.8xlarge"},
    ],
)
def test_an_upgrade_that_would_break_a_node_inside_or_outside_the_pools_is_refused(node, label):
    cluster = pooled()
    cluster.edit("Node", node, label)
    refusal = found(OPERATOR.check_version(world_of(cluster), "26.7.0", installed=False))["gpu-unsupported"]
    assert (refusal.severity, "26.3.3" in refusal.next_step) == ("error", True)


@pytest.mark.parametrize(("operator", "severity"), [("25.3.4", "error"), ("26.3.3", "warning")])
def test_a_stray_nvidia_driver_is_named_in_preflight(operator, severity):
    cluster = ours(operator=operator)
    cluster.add("nvidia.com/v1alpha1", "NVIDIADriver", "stray", spec={})
    assert found(Policy().check(world_of(cluster)))["nvidia-driver-unused"].severity == "warning"
    cluster.offer({})  # a node whose driver has yet to start
    assert found(Policy().check(world_of(cluster)))["nvidia-driver-unused"].severity == severity


def test_the_inventorys_tolerations_are_merged_with_the_pools():
    world = world_of(ours(), cluster_policy={"daemonsets": {"tolerations": [FOR_TEAM]}})
    assert applied(world)["daemonsets"]["tolerations"] == [FOR_TEAM, FOR_GPUS]


@pytest.mark.parametrize(
    ("listed", "pool"), [([FOR_GPUS, FOR_TEAM], {}), ([{"operator": "Exists"}], {}), ([FOR_TEAM], {"gpu_taint": False})]
)
def test_a_list_of_tolerations_that_is_enough_stays_as_it_was_written(listed, pool):
    cluster = ours(daemonsets={"tolerations": listed})
    cluster.edit("Node", "gpu-0", spec={"taints": None})
    cluster.gpu_pod("job", "gpu-0")
    world = world_of(cluster, {"p": {**SELECTED["p"], **pool}}, cluster_policy={"daemonsets": {"tolerations": listed}})
    assert applied(world)["daemonsets"]["tolerations"] == listed


def test_the_consoles_empty_strings_are_unset():
    blanks = {"driver": {"version": "", "repository": "", "image": "", "kernelModuleConfig": {"name": ""}}}
    assert applied(world_of(ours(), driver="580.82.07", cluster_policy=blanks))["driver"]["version"] == "580.82.07"


@pytest.mark.parametrize(
    ("operator", "carried"), [("26.3.3", None), ("26.7.0", {"autoUpgrade": False, "maxUnavailable": 2})]
)
def test_an_nvidia_driver_gets_the_upgrade_policy_where_it_has_its_own(operator, carried):
    cluster = ours(
        pooled(members=("gpu-0", "gpu-1")),
        operator,
        driver={"upgradePolicy": {"autoUpgrade": None, "maxUnavailable": 2}},
    )
    assert applied(world_of(cluster, PINNED), "NVIDIADriver").get("upgradePolicy") == carried


@pytest.mark.parametrize(
    ("pools", "labels", "reboots"),
    [
        ({"a": A100}, {}, True),
        ({"a": {**A100, "mig_reboot": False}}, {}, False),
        ({"a": {"instance_type": "p5.4xlarge", "mig": "1g.10gb"}}, {}, False),
        ({"a": A100, "p": {**SELECTED["p"], "mig": "1g.5gb"}}, {}, False),
        ({"a": A100}, {"nvidia.com/mig.capable": "true"}, False),  # a node that we did not buy
    ],
)
def test_the_mig_manager_may_reboot_by_default_only_a100s_that_we_bought(pools, labels, reboots):
    cluster = ours()
    cluster.edit("Node", "gpu-1", labels)
    env = applied(world_of(cluster, pools))["migManager"].get("env")
    assert env == ([{"name": "WITH_REBOOT", "value": "true"}] if reboots else None)


@pytest.mark.parametrize(
    ("platform", "sharing", "shares", "warned"),
    [
        ("openshift", "mps", 1, True),
        ("openshift", "mps", 0, False),
        ("openshift", "time_slicing", 1, False),
        ("kubernetes", "mps", 1, False),
    ],
)
def test_two_teams_on_one_mps_pool_are_warned(platform, sharing, shares, warned):
    teams = {"a": {"quota": {"p": 1}}, "b": {"quota": {"p": shares}}}
    world = world_of(pooled(), {"p": {**SELECTED["p"], sharing: 4}}, platform=platform, teams=teams)
    assert [each.id for grant in grants(world) for each in grant.findings] == (
        ["mps-shared-by-teams"] if warned else []
    )


@pytest.mark.parametrize(
    ("config", "hidden"),
    [
        ({"sources": {"pci": {"deviceLabelFields": ["vendor", "misspelt"]}}}, False),
        ({"sources": {"pci": {"deviceClassWhitelist": []}}}, True),
        ({"core": {"labelSources": ["all", "-pci"]}}, True),
        ({"core": {"labelSources": ["all"], "sources": ["cpu"]}}, True),
        ({"core": {"labelSources": ["all", "-usb"]}}, False),
        ({"core": {"labelWhiteList": "^cpu-"}}, True),
        ({"core": {"labelWhiteList": "^(cpu|pci)-"}}, False),
        ({"core": {"noPublish": True}}, True),
    ],
)
def test_nfd_settings_that_keep_the_gpu_label_from_nodes_are_refused(config, hidden):
    cluster = pooled()
    for node in ("gpu-0", "gpu-1"):
        cluster.edit("Node", node, {f"{NFD}pci-10de.present": None})
    cluster.edit("NodeFeatureDiscovery", "nfd", spec={"workerConfig": {"configData": yaml.dump(config)}})
    assert ("nfd-label-shape" in found(NfdInstance().steps(world_of(cluster)))) == hidden
