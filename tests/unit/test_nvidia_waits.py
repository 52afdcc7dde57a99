"""What a run waits for on the way to working NVIDIA GPUs, and what ends that wait."""

import json

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.core.world import Run
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.verify.nodes import Verify
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import rules
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health.devices import mig
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health.evidence.pulls import (
    pull_failure,
    pull_patience,
)
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health.gpu_operator.nvidia import UPGRADE_STATE
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health.operands.stack import is_awaited
from ansible_collections.gpuready.cluster.plugins.plugin_utils.model.steps import Apply
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operators.nfd.olm import NfdInstance
from ansible_collections.gpuready.cluster.plugins.plugin_utils.vendors.nvidia.readiness import readiness

from tests.unit.nvidia_support import found, pooled, snapshot_of, waits, world_of
from tests.unit.saved_cluster import DRIVER, GPU, MIG_MANAGER, NFD, NS, conditions

IMAGE = "nvcr.io/nvidia/nvidia-driver-ctr:1"
VERIFYING = Run("run", components=frozenset({"verify", "record"}))
ABSENT = "reading manifest 1 in {0}/x: manifest unknown"
SILENT = "pinging container registry {0}: dial tcp 192.0.2.1:443: i/o timeout"


def with_nfd_progressing(cluster):
    cluster.edit("NodeFeatureDiscovery", "nfd", status=conditions("Progressing", "True"))
    cluster.add("apps/v1", "Deployment", "nfd-master", "openshift-nfd", status={"availableReplicas": 1})
    cluster.add("apps/v1", "DaemonSet", "nfd-worker", "openshift-nfd", status={"numberReady": 2})
    return cluster


def unscan(cluster, node):
    labels = cluster.objects["Node", node]["metadata"]["labels"]
    cluster.edit("Node", node, {label: None for label in labels if label.startswith(NFD)})


def test_nfd_is_awaited_on_the_pools_nodes_alone():
    cluster = with_nfd_progressing(pooled())
    unscan(cluster, "gpu-1")
    assert waits(NfdInstance().steps(world_of(cluster))) == []
    unscan(cluster, "gpu-0")
    assert waits(NfdInstance().steps(world_of(cluster))) == [("Node gpu-0", "NFD has not scanned it yet")]
    cluster.edit("Deployment", "nfd-master", status={"availableReplicas": 0})
    assert "nfd-master" in waits(NfdInstance().steps(world_of(cluster)))[0][1]


def test_a_gpu_node_outside_the_pools_does_not_hold_up_the_cluster_policy():
    cluster = pooled()
    cluster.downstream("gpu-1")
    world = world_of(cluster)
    assert waits(readiness(world, cluster.objects["ClusterPolicy", "policy"])) == []
    cluster.state(DRIVER, "nvidia-driver-ctr", {"running": {}})
    ((subject, reason),) = waits(readiness(world_of(cluster), cluster.objects["ClusterPolicy", "policy"]))
    assert subject == "Node gpu-0" and "driver pod is not ready" in reason


def test_a_ready_from_before_a_write_is_not_believed():
    def written(time):
        return {"managedFields": [{"manager": "any", "time": f"2026-01-01T00:00:{time}Z"}]}

    def waiting():
        return waits(readiness(world_of(cluster, run=run), cluster.objects["ClusterPolicy", "policy"]))

    cluster, run = pooled(members=("gpu-0", "gpu-1")), Run("run")
    counts = {"observedGeneration": 1, "desiredNumberScheduled": 2, "updatedNumberScheduled": 2}
    cluster.add("apps/v1", "DaemonSet", "plugin", NS, spec={"updateStrategy": {"type": "RollingUpdate"}}, status=counts)
    cluster.edit("DaemonSet", "plugin", metadata={"ownerReferences": [{"kind": "ClusterPolicy"}], **written(10)})
    assert waiting() == []
    cluster.edit("ClusterPolicy", "policy", metadata={"generation": 2, **written(20)})
    assert waiting() == [("ClusterPolicy policy", "the GPU Operator has not reacted to its change yet")]
    cluster.edit("DaemonSet", "plugin", metadata=written(21), status={"updatedNumberScheduled": 1})
    assert waiting() == [(f"DaemonSet {NS}/plugin", "it is being rolled out")]
    cluster.edit("DaemonSet", "plugin", status=counts)
    assert waiting() == []


def test_a_policy_that_the_operator_keeps_refusing_ends_the_wait():
    cluster = pooled()
    cluster.edit("ClusterPolicy", "policy", status=conditions("Error", "True", "ReconcileFailed", "bad image"))
    refused = found(readiness(world_of(cluster), cluster.objects["ClusterPolicy", "policy"]))["reconcile-failed"]
    assert (refused.patience, "bad image" in refused.evidence) == ("medium", True)


def test_a_crashing_nfd_worker_ends_the_wait_only_on_a_pools_node():
    cluster = with_nfd_progressing(pooled())
    for node in ("gpu-0", "gpu-1"):
        unscan(cluster, node)
        cluster.edit("Pod", f"nfd-worker-{node}", {"app": "nfd-worker"})
    cluster.crash("nfd-worker-gpu-1", "nfd-worker", "flag provided but not defined: -port")
    assert found(NfdInstance().steps(world_of(cluster))).keys() == {"adopted"}
    cluster.crash("nfd-worker-gpu-0", "nfd-worker", "flag provided but not defined: -port")
    for component in (NfdInstance(), Verify()):
        crash = found(component.steps(world_of(cluster, run=VERIFYING)))["nfd-image-mismatch"]
        assert (crash.nodes, crash.patience) == (("gpu-0",), "medium")


def verifying(cluster):
    return list(Verify().steps(world_of(cluster, run=VERIFYING)))


def status_of(cluster):
    return verifying(cluster)[-1].entries["pools"][0]["node_states"][0]["status"]


def proof_pods(cluster):
    return [step.obj for step in verifying(cluster) if isinstance(step, Apply) and step.obj["kind"] == "Pod"]


def prove(cluster):
    """Let the node's proof pass, and store what Verify makes of that."""
    (pod,) = proof_pods(cluster)
    pod["spec"]["nodeName"] = "gpu-0"
    cluster.objects["Pod", "proof"] = {**pod, "status": {"phase": "Succeeded"}}
    runs = "".join(f"gpuready begin cuda {index}\nTest PASSED\ngpuready end 0\n" for index in range(8))
    cluster.logs["gpuready", pod["metadata"]["name"], "proof"] = f"{runs}gpuready finished\n"
    (patch,) = (step.patch for step in verifying(cluster) if hasattr(step, "patch"))
    cluster.edit("Node", "gpu-0", **patch)
    cluster.drop("Pod", "proof")
    return cluster


@pytest.mark.parametrize(
    ("kind", "name", "change"),
    [
        ("Node", "gpu-0", {"status": {"nodeInfo": {"kernelVersion": "5.14.0-2"}}}),
        ("Pod", DRIVER, {"labels": {"controller-revision-hash": "b"}}),
    ],
)
def test_a_proof_is_for_one_kernel_and_one_revision_of_the_driver_pod(kind, name, change):
    cluster = prove(pooled())
    assert (status_of(cluster), proof_pods(cluster)) == ("proven", [])
    cluster.edit(kind, name, **change)
    assert (status_of(cluster), len(proof_pods(cluster))) == ("unproven", 1)


def test_a_proof_that_names_only_the_image_counts_until_a_gpu_is_free():
    cluster = pooled()
    stored = {"driver": IMAGE, "layout": "", "resources": {GPU: 8}, "run": "earlier", "seen": ""}
    cluster.edit("Node", "gpu-0", metadata={"annotations": {"gpuready/proof": json.dumps(stored)}})
    cluster.gpu_pod("job", "gpu-0", count=8)
    assert (status_of(cluster), proof_pods(cluster)) == ("proven", [])
    cluster.drop("Pod", "job")
    assert status_of(prove(cluster)) == "proven"


def test_a_node_that_opts_out_of_driver_upgrades_is_ready_with_a_warning():
    cluster = prove(pooled())
    pin = {"repository": "r", "image": "i", "version": "595", "upgradePolicy": {"autoUpgrade": True}}
    cluster.edit("ClusterPolicy", "policy", spec={"driver": pin})
    cluster.edit("Node", "gpu-0", {f"{GPU}-driver-upgrade-state": "upgrade-required"})
    assert status_of(cluster) == "not ready"
    cluster.edit("Node", "gpu-0", {f"{GPU}-driver-upgrade.skip": "true"})
    kept = found(verifying(cluster))["driver-upgrade-manual"]
    assert (status_of(cluster), waits(verifying(cluster)), kept.unproven) == ("proven", [], False)


def test_an_mps_node_with_any_gpu_pod_is_in_use():
    cluster = pooled()
    cluster.gpu_pod("job", "gpu-0")
    assert len(proof_pods(cluster)) == 1
    cluster.edit("Node", "gpu-0", {f"{GPU}.sharing-strategy": "mps"})
    assert (status_of(cluster), proof_pods(cluster)) == ("in use", [])


def test_a_node_whose_product_label_is_too_long_to_be_set_is_not_awaited_for_it():
    cluster = pooled()
    cluster.edit("Node", "gpu-0", {f"{GPU}.product": None})
    world = world_of(cluster, {"p": {"node_selector": {"gpuready/pool": "p"}, "gpu": {"model": "L4", "count": 8}}})
    assert world.live(world.spec.pools[0]).vendor.lag(world.live(world.spec.pools[0]), world.nodes["gpu-0"]) is None


@pytest.mark.parametrize(
    ("mirrors", "source", "patience"),
    [
        ([], ABSENT, "short"),
        ([ABSENT, ABSENT], ABSENT, "short"),
        ([], "dial tcp: lookup {0}: no such host", "medium"),
        ([ABSENT], SILENT, "long"),
        ([SILENT, ABSENT], ABSENT, "long"),
    ],
)
def test_a_proof_image_that_cannot_be_pulled_ends_the_wait_soonest_when_every_source_refused(mirrors, source, patience):
    tried = "\n".join(f"[mirror.example/x:1: {each.format('mirror.example')}]" for each in mirrors)
    said = (f"(Mirrors also failed: {tried}): " if mirrors else "") + f"nvcr.io/x:1: {source.format('nvcr.io')}"
    cluster = pooled()
    (pod,) = proof_pods(cluster)
    state = {"waiting": {"reason": "ErrImagePull", "message": said}}
    cluster.objects["Pod", "proof"] = {**pod, "status": {"containerStatuses": [{"name": "proof", "state": state}]}}
    assert pull_patience(pull_failure(cluster.objects["Pod", "proof"])) == patience
    assert found(verifying(cluster))["proof-image-pull"].patience == patience


@pytest.mark.parametrize(("cause", "terminal"), [('level=fatal msg="In use by another client"', True), ("", False)])
def test_the_check_that_precedes_every_mig_change_is_not_its_failure(cause, terminal):
    cluster = pooled()
    cluster.edit("Node", "gpu-0", {"nvidia.com/mig.config": "a", "nvidia.com/mig.config.state": "failed"})
    check = 'level=fatal msg="Assertion failure: selected configuration not currently applied"'
    cluster.log(MIG_MANAGER, mig.MANAGER, f'level=info msg="Updating to MIG config: a"\n{check}\n{check}\n{cause}')
    (finding,) = mig.failed_layouts(snapshot_of(cluster))
    assert (finding.terminal, finding.evidence) == (terminal, cause or "nvidia.com/mig.config.state=failed")


@pytest.mark.parametrize(("key", "reported"), [("nvidia.com/gpu-driver-upgrade", False), ("team", True)])
def test_only_a_lasting_taint_counts_as_one_that_the_operands_should_tolerate(key, reported):
    cluster = pooled()
    cluster.edit("Node", "gpu-0", spec={"taints": [{"key": key, "effect": "NoSchedule"}]})
    assert ("taint-not-tolerated" in [each.id for each in rules.findings(world_of(cluster).cluster)]) == reported


def test_an_empty_upgrade_state_does_not_make_a_run_wait_for_a_node_that_somebody_cordoned():
    cluster = pooled()
    cluster.edit("Node", "gpu-0", {UPGRADE_STATE: ""}, spec={"unschedulable": True})
    assert not is_awaited(cluster.objects["Node", "gpu-0"])
    cluster.edit("Node", "gpu-0", {UPGRADE_STATE: "pod-restart-required"})
    assert is_awaited(cluster.objects["Node", "gpu-0"])


def test_a_node_far_below_its_pools_median_fails_although_no_floor_is_known():
    names = ("gpu-0", "gpu-1", "gpu-2")
    cluster = pooled(3, names)
    stored = json.loads(prove(pooled()).objects["Node", "gpu-0"]["metadata"]["annotations"]["gpuready/proof"])
    for name, bandwidth in zip(names, (100, 85, 60), strict=True):
        test = {"name": "all-reduce", "level": "full", "time": stored["time"], "run": "run", "bandwidth": bandwidth}
        cluster.edit(
            "Node", name, metadata={"annotations": {"gpuready/proof": json.dumps({**stored, "tests": [test]})}}
        )
    (slow,) = (step for step in verifying(cluster) if hasattr(step, "patch"))
    cluster.edit("Node", slow.obj["metadata"]["name"], **slow.patch)
    (failure,) = (step.finding for step in verifying(cluster) if hasattr(step, "finding"))
    assert (failure.id, failure.nodes) == ("all-reduce-slow", ("gpu-2",)) and "is 85.0" in failure.evidence
