"""`gpuready_prune` with adopted MachineSets, with Helm, on GKE and on GDC."""

import pytest

from tests.gdc_support import HOME
from tests.integration.day2_support import MACHINE_API, NO_AWS, pools
from tests.integration.gdc_zone import A100, Zone
from tests.integration.gke_site import Project, unchanged
from tests.integration.helm_support import mirrored, start_as_documented
from tests.integration.test_prune import PRUNE, SETS, policy, record, subjects

pytestmark = pytest.mark.slow
SET = "worker-gpu-g6e.2xlarge-us-east-2a"


def test_an_adopting_pool_must_state_its_settings_and_its_set_can_drift(start_cluster):
    cluster = start_cluster("hand-made", instance_type="g6e.2xlarge", replicas=1, stray_driver=False)
    cluster.lab.env.update(NO_AWS)
    cluster.run({"gpuready_pools": {"old": {"adopt": [SET]}}, **PRUNE}).refused("instance_type")
    adopting = {**pools(old={"adopt": [SET], "labels": {"tier": "a"}}), **PRUNE}
    assert not [each for each in cluster.run(adopting).verified().writes if each.startswith("delete machine")]
    assert cluster.run(adopting).verified().writes == []

    edited = {**pools(old={"labels": {"tier": "a", "rack": "1"}}), **PRUNE}
    planned = cluster.run(edited, check=True)
    assert (planned.failed, subjects(planned, "drift"), planned.report["effects"]) == (False, [], []), planned.output
    assert "adopt" in planned.finding("setting-kept")["message"]
    by_hand = {"spec": {"template": {"spec": {"metadata": {"labels": {"tier": "by-hand"}}}}}}
    cluster.lab.api.patch(cluster.get(*SETS, SET, MACHINE_API), by_hand, manager="kubectl-edit")
    assert subjects(cluster.run(edited, check=True), "drift") == [f"MachineSet {MACHINE_API}/{SET}"]


def test_with_helm_values_and_a_pools_own_driver_are_reset(start_cluster):
    cluster = start_as_documented(start_cluster, "kubernetes")
    l4 = {"node_selector": {"pool": "l4"}}
    plain = mirrored(cluster, {"gpuready_pools": {"infer": l4}})
    cluster.run(plain).verified()
    fresh = policy(cluster), record(cluster)
    more = {
        "gpuready_pools": {
            "infer": {**l4, "driver": "580.105.08", "taints": ["own=a:PreferNoSchedule"]},
            "other": {"node_selector": {"kubernetes.io/hostname": "a100-0"}},
        },
        # The chart passes the first of these on, and drops the second.
        "gpuready_cluster_policy": {"dcgm": {"enabled": True}, "devicePlugin": {"mps": {"root": "/run/mps"}}},
        "gpuready_operator": {"values": {"nodeStatusExporter": {"enabled": True}}},
    }
    cluster.run(plain | more).verified()
    assert policy(cluster) != fresh[0]

    cluster.run(plain | PRUNE).verified()
    assert (policy(cluster), record(cluster)) == fresh
    assert cluster.items("nvidia.com/v1alpha1", "NVIDIADriver") == []
    assert not cluster.nodes("infer")[0]["spec"].get("taints") and cluster.nodes("other") == []
    assert not cluster.run(plain | PRUNE).verified().changed


def test_on_gke_a_node_pool_goes_and_the_clusters_own_settings_stay(start_cluster):
    project = Project(start_cluster)
    l4, env = {"instance_type": "g2-standard-8"}, project.lab.env
    gke = {"project": env["GCP_PROJECT"]}
    chosen = {"authorized_cidrs": env["AUTHORIZED_CIDR"], "network": {"nat_addresses": 7}}
    project.run({"gpuready_gke": gke | chosen, "gpuready_pools": {"a": l4, "b": l4}}).verified()

    pruning = {"gpuready_gke": gke, "gpuready_pools": {"a": l4}, **PRUNE}
    done = project.run(pruning).verified()
    assert [each.rpartition("clusters.")[2] for each in done.writes if " " not in each] == ["nodePools.delete"]
    assert "authorized_cidrs, network.nat_addresses" in done.finding("setting-kept")["message"]
    assert sorted(project.google.pools.all) == ["a", "system"]
    unchanged(project.run(pruning))


def test_on_gdc_a_team_loses_its_quota_and_keeps_its_namespace(start_cluster):
    zone = Zone(start_cluster, bound=[HOME])
    zone.run({"a": A100, "b": A100}, teams={"serving": {"quota": {"a": 1}}}).verified()
    bound, entries = zone.bound(), zone.entries()

    done = zone.run({"a": A100}, prune=True).verified()
    assert (len(zone.entries()), zone.bound()) == (len(entries) - 1, bound)
    assert "state: absent" in done.finding("project-kept")["next_step"]
    assert zone.cluster.items("v1", "ResourceQuota", "serving") == []
    assert not zone.run({"a": A100}, prune=True).verified().changed
