"""Ready means proven."""

import json

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import final

from lab.standins.kubelet_node import boot_kernel
from tests.harness import eventually
from tests.integration.openshift import NO_AWS, edit, gpu_sets, policy, pool


def proof_pods(run):
    return [write for write in run.writes if write.startswith("patch pods/")]


def test_a_broken_gpu_fails_although_the_stack_looks_ready(start_cluster):
    cluster = start_cluster("openshift-aws", faults=["broken-gpu"])
    run = cluster.run(pool(), env=NO_AWS)
    (node,) = cluster.nodes("infer")
    assert (run.verdict, run.ids()[0]) == ("failed", "proof-failed")
    assert "error code" in run.finding("proof-failed")["evidence"]
    assert run.finding("proof-failed")["nodes"] == [node["metadata"]["name"]]
    assert node["status"]["allocatable"]["nvidia.com/gpu"] == "1"

    cluster.lab.faults.clear()
    cluster.run({}, "verify").verified()
    assert cluster.items("v1", "Pod", "gpuready") == []
    mark = json.loads(cluster.nodes("infer")[0]["metadata"]["annotations"]["gpuready/proof"])
    assert mark["resources"] == {"nvidia.com/gpu": 1} and mark["driver"].startswith("nvcr.io/nvidia/driver")

    cluster.lab.faults.add("broken-gpu")
    again = cluster.run({}, "verify")
    assert again.ids() == ["proof-failed"] and "1 failed" in again.output and "1 proven" not in again.output
    assert cluster.run({}, roles=["verify"]).ids()[0] == "proof-failed"  # the failure voided the earlier proof


@pytest.mark.slow
def test_only_new_nodes_are_proven_and_a_busy_one_is_in_use(start_cluster):
    cluster = start_cluster("openshift-aws")
    unproven = cluster.run({**pool(), "gpuready_verify": {"nodes": "none"}}, env=NO_AWS)
    assert (unproven.failed, unproven.verdict, proof_pods(unproven)) == (False, "unverified", [])

    pod = cluster.start_gpu_pod("train", cluster.nodes("infer")[0]["metadata"]["name"])
    busy = cluster.run(pool(replicas=2), env=NO_AWS)
    assert (busy.failed, busy.verdict, len(proof_pods(busy))) == (False, "unverified", 1)
    assert sorted(node["status"] for node in busy.report["pools"][0]["node_states"]) == ["in use", "proven"]

    cluster.lab.api.delete(pod, gracePeriodSeconds=0)
    sample = "nvcr.io/nvidia/k8s/cuda-sample:vectoradd-cuda12.5.0-ubi8"
    assert len(proof_pods(cluster.run({"gpuready_verify_image": sample}, roles=["verify"]).verified())) == 1
    assert len(proof_pods(cluster.run({}, "verify").verified())) == 2


@pytest.mark.slow
def test_a_hand_edit_is_drift_and_the_next_run_reverts_it(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.run(pool(), env=NO_AWS).verified()
    edit(cluster, gpu_sets(cluster)[0], {"spec": {"template": {"spec": {"taints": None}}}})
    edit(cluster, policy(cluster), {"spec": {"nodeStatusExporter": {"enabled": False}, "hostPaths": {"rootFS": "/"}}})

    seen = cluster.run(pool(), check=True, env=NO_AWS)
    assert seen.writes == []
    drifted = [finding["object"].split()[0] for finding in seen.report["findings"] if finding["id"] == "drift"]
    assert drifted == ["MachineSet", "ClusterPolicy"]

    cluster.run(pool(), env=NO_AWS).verified()
    assert gpu_sets(cluster)[0]["spec"]["template"]["spec"]["taints"][0]["key"] == "nvidia.com/gpu"
    assert policy(cluster)["spec"]["nodeStatusExporter"]["enabled"] is True
    assert policy(cluster)["spec"]["hostPaths"]["rootFS"] == "/"  # not a field that we mean

    misplaced = {
        "gpuready_cluster_policy": {"dcgm": {"enabled": True}},
        "gpuready_pool_aws_provider_spec": {"ami": None},
    }
    cluster.run({**pool(), **misplaced}, env=NO_AWS).refused("The API server refused the write", "ami")


@pytest.mark.slow
def test_new_nfd_settings_reach_the_running_workers(start_cluster):
    cluster = start_cluster("openshift-aws", nodes=[{"name": "a", "gpu": "L4", "labels": {"in": "p"}}])
    selected = pool(node_selector={"in": "p"})
    cluster.run(selected, env=NO_AWS).verified()
    config = {"gpuready_nfd": {"config": {"sources": {"pci": {"deviceLabelFields": ["class", "vendor"]}}}}}
    assert not cluster.run({**selected, **config}, roles=["nfd"], env=NO_AWS).failed
    eventually(
        lambda: "feature.node.kubernetes.io/pci-0302_10de.present" in cluster.nodes("infer")[0]["metadata"]["labels"]
    )
    assert cluster.run({**selected, **config}, env=NO_AWS).verified().writes == []


@pytest.mark.slow
def test_a_crash_loop_ends_the_wait_on_a_pools_node_and_a_new_kernel_is_proven_again(start_cluster, monkeypatch):
    monkeypatch.setitem(final.SECONDS, "long", 2)
    nodes = [{"name": "a", "gpu": "L4", "labels": {"in": "p"}}]
    cluster, selected = (
        start_cluster("openshift-aws", faults=["toolkit-crash"], nodes=nodes),
        pool(node_selector={"in": "p"}),
    )
    failed = cluster.run(selected, env=NO_AWS)
    assert (failed.ids(), failed.finding("toolkit-crash")["nodes"]) == (["toolkit-crash"], ["a"])

    monkeypatch.undo()
    cluster.lab.faults.clear()
    cluster.run(selected, env=NO_AWS).verified()
    boot_kernel(cluster.lab.kube, "a", "5.14.0-999.el9.x86_64")
    eventually(lambda: cluster.nodes("infer")[0]["status"]["nodeInfo"]["kernelVersion"] == "5.14.0-999.el9.x86_64")
    assert len(proof_pods(cluster.run(selected, env=NO_AWS).verified())) == 1


def test_preflight_lists_no_operand_where_every_node_holds_a_proof(start_cluster):
    cluster = start_cluster("openshift-aws")
    cluster.run(pool(), env=NO_AWS).verified()
    before = len(cluster.lab.plane.audit())
    assert not cluster.run(pool(), roles=["preflight"], env=NO_AWS).failed
    asked = [each["requestURI"] for each in cluster.lab.plane.audit()[before:]]
    assert any("/nodes" in uri for uri in asked) and not [uri for uri in asked if "nvidia-gpu-operator/pods" in uri]
