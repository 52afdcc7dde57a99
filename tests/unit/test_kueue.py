"""What the queues assume of Kueue, with no server."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.catalog import CLOUDS, VENDORS
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue import admission
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.asked import Asked, AsksForQueues
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.manifests import Api, Topology
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.openshift import (
    KUEUE,
    KueueInstance,
)
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.teams.kueue.queues import Queues, inactivity
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.kinds import CRD, JOB, NAMESPACE, POD

from tests.unit.test_shares import GPU, L4, PLATFORMS, applied, world_of


class Racked(type(PLATFORMS["openshift"]), AsksForQueues):
    def queueing(self, world):
        return Asked(topologies=dict.fromkeys("abc", Topology("racks", ("rack",))))


def topologies_by_team(pools_by_team, objects=()):
    teams = {team: {"quota": dict.fromkeys(pools, 1), "queue": True} for team, pools in pools_by_team.items()}
    world = world_of(dict.fromkeys("abcd", L4), teams, objects, platform=Racked(VENDORS, CLOUDS))
    flavors = {each["metadata"]["name"]: each["spec"] for each in applied(Queues(), world, "ResourceFlavor")}
    return {
        queue["metadata"]["name"].removeprefix("gpuready-"): {
            flavors[each["name"]].get("topologyName") for each in queue["spec"]["resourceGroups"][0]["flavors"]
        }
        for queue in applied(Queues(), world, "ClusterQueue")
    }


def test_a_queues_flavors_all_have_a_topology_or_none_and_lenders_agree():
    teams = {"mixed": "ad", "near": "ab", "far": "b", "apart": "c"}
    assert topologies_by_team(teams) == {"mixed": {None}, "near": {None}, "far": {None}, "apart": {"racks"}}


def test_a_kueue_without_the_topology_api_gets_none():
    old = CRD.new("clusterqueues.kueue.x-k8s.io", spec={"versions": [{"name": "v1beta1", "served": True}]})
    assert topologies_by_team({"red": "a"}, [old]) == {"red": {None}}


NO_GPU = f"insufficient quota for {GPU} in flavor gpuready, current podset request (1) > maximum capacity (0)"


@pytest.mark.parametrize(
    ("said", "outcome"),
    [
        (f"{NO_GPU}, insufficient unused quota for {GPU} in flavor gpuready-a, 1 more needed", "busy"),
        ('topology "racks" doesn\'t allow to fit any of 1 pod(s)', "busy"),
        ("waiting for all admitted workloads to be in PodsReady condition", "busy"),
        (f'Flavor "a" supports only TopologyAwareScheduling, {NO_GPU}', "refused"),
        ("no topology domains at level: rack", "refused"),
        (NO_GPU, "refused"),
        ("resource cpu unavailable in ClusterQueue", "refused"),
        ("Workload no longer fits after processing another workload", "waiting"),
    ],
)
def test_what_kueue_says_of_a_held_job(said, outcome):
    job = JOB.new("proof", "red")
    job["metadata"]["uid"] = "1"
    status = {"conditions": [{"type": "QuotaReserved", "status": "False", "message": said}]}
    world = world_of({"a": L4}, {}, [Api().workloads.new("w", "red", {"kueue.x-k8s.io/job-uid": "1"}, status=status)])
    refusal = admission.refusal(world, "ClusterQueue q", job)
    assert (admission.is_busy(said), bool(refusal)) == (outcome == "busy", outcome == "refused")
    assert refusal is None or (refusal.patience, refusal.evidence) == ("short", said)


def test_a_queue_that_is_being_deleted_is_not_active_whatever_its_status_says():
    queue = Api().cluster_queues.new("q", status={"conditions": [{"type": "Active", "status": "True"}]})
    queue["metadata"]["generation"] = 1
    assert not inactivity(queue)
    queue["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    assert "being deleted" in inactivity(queue)


@pytest.mark.parametrize(
    ("policy", "disruption", "ids"),
    [
        ("QueueName", "refuse", []),
        ("None", "refuse", ["disruption-refused"]),
        ("None", "drain", ["kueue-holds-unlabelled"]),
    ],
)
def test_opting_a_namespace_in_needs_consent_where_kueue_would_suspend_its_jobs(policy, disruption, ids):
    theirs = KUEUE.new("cluster", spec={"config": {"workloadManagement": {"labelPolicy": policy}}})
    pod = POD.new("train", "red", spec={"nodeName": "n", "containers": [{"resources": {"limits": {GPU: "1"}}}]})
    teams, objects = {"red": {"quota": {"a": 1}, "queue": True}}, [theirs, NAMESPACE.new("red"), pod]
    found = KueueInstance().check(world_of({"a": L4}, teams, objects, disruption=disruption))
    assert [finding.id for finding in found] == ids
