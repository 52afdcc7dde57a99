"""A record that was deleted is rebuilt from the cluster, on each platform."""

import json

import pytest

from tests.gdc_support import HOME
from tests.harness import eventually, example
from tests.integration.day2_support import machines, names, openshift, succeeded
from tests.integration.gdc_zone import A100, Zone
from tests.integration.gke_site import Project
from tests.integration.helm_support import example_on, mirrored

RECORD = "v1", "ConfigMap", "gpuready-record"
MARKED = {"labels": {"team": "ml"}, "taints": ["dedicated=ml:NoSchedule"]}
OVERRIDES = {"driver": {"env": [{"name": "A", "value": "1"}]}, "dcgmExporter": {"enabled": False}}


def lose_record(cluster, home="gpuready"):
    """Delete the record, and return the settings that it held."""
    settings = recorded(cluster, home)
    cluster.lab.api.delete(cluster.lab.api.get(*RECORD, home))
    return settings


def recorded(cluster, home="gpuready"):
    return json.loads(cluster.lab.api.get(*RECORD, home)["data"]["settings"])


def only_rebuilt(run):
    """Check that a run warned, and changed nothing but the record. Return the warning's message."""
    assert {change["component"] for change in succeeded(run).report["changes"]} == {"record"}, run.output
    assert not {"machines-stale", "pool-stale"} & set(run.ids("warning")), run.output
    return run.finding("record-lost")["message"]


@pytest.mark.slow
def test_openshift_keeps_its_machines_and_driver_and_can_be_parked(start_cluster):
    cluster = openshift(start_cluster)
    infer = {"instance_type": "g6.2xlarge", "replicas": 2, "time_slicing": {"replicas": 4}, "disk_gb": 200, **MARKED}
    variables = {
        "gpuready_pools": {"infer": infer},
        "gpuready_driver": "580.105.08",
        "gpuready_cluster_policy": OVERRIDES,
        "gpuready_teams": {"serving": {"quota": {"infer": 4}}},
    }
    assert "record-lost" not in cluster.run(variables).verified().ids("warning")
    bought, before = names(machines(cluster, "infer")), lose_record(cluster)

    only_rebuilt(cluster.run({"gpuready_pools": {"infer": {"instance_type": "g6.2xlarge"}}}).verified())
    assert (names(machines(cluster, "infer")), recorded(cluster)) == (bought, before)

    cluster.lab.api.delete(cluster.lab.api.get("v1", "Namespace", "gpuready"))
    eventually(lambda: not cluster.lab.api.get(*RECORD, "gpuready"))  # a dead API keeps the namespace Terminating
    assert {"record-lost", "record-unwritten"} <= set(succeeded(cluster.run({}, "park")).ids("warning"))
    assert machines(cluster, "infer") == []
    eventually(lambda: "DiscoveryFailed" in str(cluster.lab.api.get("v1", "Namespace", "gpuready")["status"]))
    cluster.run(variables, "unpark").refused("namespace-terminating")


@pytest.mark.slow
def test_openshift_with_mig_queues_and_a_driver_for_each_pool_to_its_teardown(start_cluster):
    cluster = openshift(start_cluster, dead_api=False)
    variables = example("lived-in") | {"gpuready_max_gpus": None}
    pools = variables["gpuready_pools"]
    pools["train"] |= {"driver": "580.105.08", "access": "private"}
    pools["infer"] |= {"autoscale": {"min": 1, "max": 3}}
    pools["sliced"] = {"instance_type": "p4d.24xlarge", "mig": [{"devices": [0, 1], "layout": {"3g.20gb": 2}}]}
    cluster.run(variables).verified()
    before = lose_record(cluster)

    cluster.run({"gpuready_teams": {"serving": {}}}).refused("Team serving has a GPU quota")
    assert "quota of team serving" in only_rebuilt(cluster.run({}))
    assert recorded(cluster)["teams"] == {"research": before["teams"]["research"]}
    assert recorded(cluster)["pools"]["sliced"]["mig"] == before["pools"]["sliced"]["mig"]

    succeeded(cluster.run({"gpuready_pool": "train"}, "park"))
    lose_record(cluster)
    only_rebuilt(cluster.run({"gpuready_pools": {"train": {"replicas": 2}}}, roles=["machineset"]))
    cluster.lab.api.delete(cluster.lab.api.get("v1", "Namespace", "gpuready"))
    eventually(lambda: not cluster.lab.api.get("v1", "Namespace", "gpuready"))
    cluster.run({"gpuready_pools": {"train": {"replicas": 2}}}, "unpark").verified()
    assert len(machines(cluster, "train")) == 2

    lose_record(cluster)
    succeeded(cluster.run({"gpuready_confirm": "lab"}, "teardown"))
    assert [machines(cluster, name) for name in pools] == [[], [], []]
    assert "record-lost" not in succeeded(cluster.run(variables, check=True)).ids("warning")


@pytest.mark.slow
def test_kubernetes_keeps_its_nodes_layouts_and_helm_values(start_cluster):
    cluster = start_cluster("kubernetes")
    variables = example_on(cluster, "kubernetes") | {
        "gpuready_driver": "580.105.08",
        "gpuready_cluster_policy": OVERRIDES,
        "gpuready_operator": {"values": {"operator": {"upgradeCRD": False}}},
        "gpuready_nfd": {"config": {"core": {"sleepInterval": "30s"}}},
    }
    variables["gpuready_pools"]["infer"] |= {**MARKED, "gpu_taint": True}
    cluster.run(variables).verified()
    before = lose_record(cluster)

    assert "node_selector of infer, train" in only_rebuilt(cluster.run(mirrored(cluster, {})).verified())
    kept = ("driver", "cluster_policy", "operator", "nfd", "teams")
    assert {name: recorded(cluster)[name] for name in kept} == {name: before[name] for name in kept}

    lose_record(cluster)
    succeeded(cluster.run({"gpuready_confirm": "lab"}, "teardown"))
    assert cluster.nodes("infer") == cluster.nodes("train") == []


@pytest.mark.slow
def test_intel_pools_keep_their_plugins(start_cluster):
    cluster = start_cluster("intel")
    cluster.run(example_on(cluster, "intel")).verified()
    before = lose_record(cluster)
    only_rebuilt(cluster.run(mirrored(cluster, {})))
    assert [pool["intel"] for pool in recorded(cluster)["pools"].values()] == [
        pool["intel"] for pool in before["pools"].values()
    ]


@pytest.mark.slow
def test_gke_keeps_its_cluster_and_node_pools(start_cluster):
    project = Project(start_cluster)
    full = project.a3(system_pool={"min": 3}, network={"nat_addresses": 7}) | {"gpuready_max_gpus": None}
    full["gpuready_pools"] = {
        "infer": {"instance_type": "g2-standard-8", "replicas": 2, "time_slicing": 4, "disk_gb": 200, **MARKED},
        "elastic": {"instance_type": "g2-standard-8", "autoscale": {"min": 0, "max": 3}, "spot": True},
    }
    bare = {"gpuready_gke": {"name": full["gpuready_gke"]["name"]}}
    succeeded(project.run(full))

    lose_record(project.cluster)
    only_rebuilt(project.run(bare))
    lose_record(project.cluster)
    succeeded(project.run(bare, "park"))
    assert project.cluster.nodes("infer") == []
    succeeded(project.run(bare, "unpark"))
    assert len(project.cluster.nodes("infer")) == 2


@pytest.mark.slow
def test_gdc_keeps_its_node_pools(start_cluster):
    zone = Zone(start_cluster)
    pool = {**A100, "replicas": 2, "mig": "mixed-3"}
    zone.run({"infer": pool}).verified()
    zone.run({"infer": {**pool, **MARKED}}).verified()
    home = HOME if zone.cluster.lab.api.get(*RECORD, HOME) else "gpuready"

    lose_record(zone.cluster, home)
    only_rebuilt(zone.run({}).verified())
    lose_record(zone.cluster, home)
    succeeded(zone.run({}, "park"))
    assert zone.entries()["infer"]["nodeCount"] == 0
    lose_record(zone.cluster, home)
    succeeded(zone.run({}, "teardown", confirm="lab"))
    assert "infer" not in zone.entries()
