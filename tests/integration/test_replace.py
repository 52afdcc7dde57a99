"""Changing the machines and nodes of a live pool."""

import threading
from contextlib import contextmanager

import pytest

from tests.harness import eventually
from tests.integration.day2_support import MACHINE_API, is_running, machines, names, openshift, pools, succeeded

AUTOSCALER = "autoscaling.openshift.io/v1beta1", "MachineAutoscaler"
A, B = "us-east-2a", "us-east-2b"


def bought(cluster, pool="infer"):
    providers = (machine["spec"]["providerSpec"]["value"] for machine in machines(cluster, pool))
    return sorted(
        (each["instanceType"], each["placement"]["availabilityZone"], each["blockDevices"][0]["ebs"]["volumeSize"])
        for each in providers
    )


@contextmanager
def sizes_seen(cluster):
    """Every number of Machines that the pool has meanwhile, and of nodes that offer a GPU."""
    seen, stop = {"machines": set(), "working": set()}, threading.Event()

    def look():
        while not stop.wait(0.1):
            nodes = cluster.lab.api.items("v1", "Node")
            seen["machines"].add(len(machines(cluster, "infer")))
            seen["working"].add(sum(n["status"]["allocatable"].get("nvidia.com/gpu", "0") != "0" for n in nodes))

    watcher = threading.Thread(target=look)
    watcher.start()
    try:
        yield seen
    finally:
        stop.set()
        watcher.join()


@pytest.mark.slow
def test_stale_machines_are_reported_and_then_rolled_one_by_one(start_cluster):
    cluster = openshift(start_cluster)
    cluster.run(pools(infer={"replicas": 2, "zones": [A]})).verified()
    pod = cluster.start_gpu_pod("train", names(cluster.nodes("infer"))[0])
    changed = pools(infer={"instance_type": "g5.2xlarge", "labels": {"tier": "gold"}})

    assert "instance type" in cluster.run(changed, check=True).finding("machines-stale")["message"]
    assert "instance type" in succeeded(cluster.run(changed)).finding("machines-stale")["message"]
    assert bought(cluster) == [("g6e.2xlarge", A, 120)] * 2
    for node in cluster.nodes("infer"):  # an edit reaches an old node, which keeps the name of its own GPU
        labels = node["metadata"]["labels"]
        assert (labels["tier"], labels["cluster-api/accelerator"]) == ("gold", "NVIDIA-L40S-SHARED")

    surge = {**changed, "gpuready_replace": "surge"}
    cluster.run(surge).refused("default/train")
    surge["gpuready_disruption"] = "drain"
    cluster.run({**surge, "gpuready_max_gpus": 2}).refused("3 GPUs", "delete_first")
    assert is_running(cluster, pod)
    with sizes_seen(cluster) as seen:
        rolled = cluster.run({**surge, "gpuready_max_gpus": 3, "gpuready_fail_on": "drift"}).verified()
    assert (max(seen["machines"]), min(seen["working"])) == (3, 2)
    assert bought(cluster) == [("g5.2xlarge", A, 120)] * 2
    assert "machines-stale" not in rolled.ids("warning")

    moved = {**pools(infer={"instance_type": "g5.2xlarge", "zones": [B], "disk_gb": 200}), "gpuready_max_gpus": 2}
    with sizes_seen(cluster) as seen:
        cluster.run({**moved, "gpuready_replace": "delete_first"}).verified()
    assert (max(seen["machines"]), min(seen["working"])) == (2, 1)
    assert bought(cluster) == [("g5.2xlarge", B, 200)] * 2
    sets = names(cluster.items("machine.openshift.io/v1beta1", "MachineSet", label_selector="gpuready/pool"))
    assert sets == [f"lab-x7k2p-gpu-infer-{B}"]
    assert cluster.run({**moved, "gpuready_replace": "surge"}).verified().writes == []


@pytest.mark.slow
def test_an_autoscaled_pool_keeps_its_size_and_a_broken_replacement_stops_the_roll(start_cluster):
    cluster = openshift(start_cluster)
    cluster.run(pools(infer={"autoscale": {"min": 1, "max": 3}})).verified()
    (old,) = names(machines(cluster, "infer"))
    bigger = {**pools(infer={"disk_gb": 300}), "gpuready_replace": "surge"}

    cluster.lab.faults.add("broken-gpu")
    failed = cluster.run(bigger)
    assert failed.ids()[0] == "proof-failed", failed.output
    assert old in names(machines(cluster, "infer"))
    for machine in machines(cluster, "infer"):
        instance = machine["spec"]["providerID"].rpartition("/")[2]
        assert f"{machine['metadata']['name']} g6e.2xlarge {instance}" in failed.finding("still-billing")["message"]

    cluster.lab.faults.clear()
    cluster.run(bigger).verified()
    assert bought(cluster) == [("g6e.2xlarge", A, 300)]
    assert [each["spec"]["maxReplicas"] for each in cluster.items(*AUTOSCALER)] == [3]
    assert cluster.run(bigger).verified().writes == []


@pytest.mark.slow
def test_label_and_taint_edits_reach_live_nodes(start_cluster):
    cluster = openshift(start_cluster)
    api = cluster.lab.api
    first = {"replicas": 3, "spot": True, "labels": {"old": "1", "tier": "a"}, "taints": ["old=1:PreferNoSchedule"]}
    cluster.run(pools(infer=first)).verified()
    busy, *_, unseen = cluster.nodes("infer")
    api.patch(unseen, {"metadata": {"annotations": {"gpuready/owned": None}}})  # as if the autoscaler had just added it
    api.patch(busy, {"metadata": {"labels": {"theirs": "1"}}})
    pod = cluster.start_gpu_pod("train", busy["metadata"]["name"])

    cluster.run(pools(infer={"taints": ["gone=1:NoExecute"]})).refused("default/train")
    cluster.run(pools(infer={"labels": {"tier": "b"}, "taints": ["new=1:PreferNoSchedule"]})).verified()
    for node in cluster.nodes("infer"):
        labels = node["metadata"]["labels"]
        assert (labels["tier"], "old" in labels) == ("b", False)
        assert "machine.openshift.io/interruptible-instance" in labels
        assert sorted(taint["key"] for taint in node["spec"]["taints"]) == ["new", "nvidia.com/gpu"]
    assert cluster.get("v1", "Node", busy["metadata"]["name"])["metadata"]["labels"]["theirs"] == "1"
    assert is_running(cluster, pod)


@pytest.mark.slow
def test_idle_nodes_leave_first_and_a_busy_one_is_waited_for(start_cluster):
    cluster = openshift(start_cluster)
    api = cluster.lab.api
    cluster.run(pools(infer={"replicas": 3, "spot": True})).verified()
    busy = cluster.nodes("infer")[0]
    api.patch(busy, {"metadata": {"labels": {"theirs": "1"}}})
    pod = cluster.start_gpu_pod("train", busy["metadata"]["name"])

    one = pools(infer={"replicas": 1})
    cluster.run(one).verified()
    (node,) = cluster.nodes("infer")
    assert (node["metadata"]["uid"], node["metadata"]["labels"]["theirs"]) == (busy["metadata"]["uid"], "1")
    assert is_running(cluster, pod)

    threading.Timer(2, api.delete, [pod]).start()
    waited = succeeded(cluster.run({**pools(infer={"replicas": 0}), "gpuready_disruption": "wait"}))
    assert (machines(cluster, "infer"), [write for write in waited.writes if "pods/train" in write]) == ([], [])


@pytest.mark.slow
def test_hand_edits_are_shown_as_drift_and_put_back(start_cluster):
    cluster = openshift(start_cluster)
    api = cluster.lab.api
    one = pools(infer={"replicas": 1, "labels": {"tier": "b"}})
    cluster.run(one).verified()

    (machine,) = machines(cluster, "infer")
    machine_set = api.get("machine.openshift.io/v1beta1", "MachineSet", f"lab-x7k2p-gpu-infer-{A}", MACHINE_API)
    edit = {"spec": {"metadata": {"labels": {"tier": "by-hand"}}}}
    api.patch(machine_set, {"spec": {"template": edit}}, manager="kubectl-edit")
    api.patch(machine, edit, manager="kubectl-edit")
    api.patch(api.items("nvidia.com/v1", "ClusterPolicy")[0], {"spec": {"gfd": {"enabled": False}}}, manager="kubectl")
    eventually(lambda: cluster.nodes("infer")[0]["metadata"]["labels"]["tier"] == "by-hand")
    shown = cluster.run({**one, "gpuready_fail_on": ["drift"]}, check=True).refused("fail-on-drift")
    drifted = sorted(each["object"].split()[0] for each in shown.report["findings"] if each["id"] == "drift")
    assert drifted == ["ClusterPolicy", "Machine", "MachineSet", "Node"]
    (diff,) = (each for each in shown.diffs if each["before_header"].startswith("Node "))
    assert "tier: by-hand" in diff["before"] and "tier: b\n" in diff["after"]
    assert "drift" in cluster.run(one).verified().ids("warning")
    assert cluster.run({**one, "gpuready_fail_on": ["drift"]}, check=True).verified().diffs == []
