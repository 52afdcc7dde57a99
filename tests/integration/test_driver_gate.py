"""A change that restarts the driver goes to one node at a time."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.standins.kubelet_node import start_node, stop_node
from tests.harness import eventually
from tests.integration.day2_support import is_running, names, openshift, succeeded
from tests.integration.helm_support import example_on

OLD, NEW = "580.82.07", "580.105.08"
SKIP = "nvidia.com/gpu-driver-upgrade.skip"
STATE = "nvidia.com/gpu-driver-upgrade-state"
HOLD = "gpuready/driver-hold"


def inventory(driver, disruption="refuse", **more):
    pools = {"p": {"node_selector": {"in": "p"}}}
    return {"gpuready_pools": pools, "gpuready_driver": driver, "gpuready_disruption": disruption, **more}


def proven_cluster(start_cluster, count, **more):
    nodes = [{"name": name, "gpu": "L4", "count": 1, "labels": {"in": "p"}} for name in "abcd"[:count]]
    cluster = openshift(start_cluster, nodes=nodes)
    cluster.run({**inventory(OLD), **more}).verified()
    return cluster


def node(cluster, name):
    return cluster.lab.api.get("v1", "Node", name)


def stage(cluster, name):
    return json.loads(node(cluster, name)["metadata"]["annotations"].get(HOLD, "{}")).get("stage")


def drivers(cluster, namespace="nvidia-gpu-operator"):
    """Each node's driver pod: its version, and its UID."""
    pods = cluster.items("v1", "Pod", namespace, label_selector="app.kubernetes.io/component=nvidia-driver")
    return {
        pod["spec"]["nodeName"]: (
            pod["spec"]["containers"][0]["image"].split(":")[1].split("-")[0],
            pod["metadata"]["uid"],
        )
        for pod in pods
        if "nodeName" in pod["spec"]
    }


def versions(cluster, namespace="nvidia-gpu-operator"):
    return {name: version for name, (version, _) in drivers(cluster, namespace).items()}


def leftovers(cluster):
    """What is on any node of the skip label, our note and a cordon."""
    found = {}
    for each in cluster.nodes("p"):
        keys = {*each["metadata"]["labels"], *each["metadata"]["annotations"], *each["spec"]}
        if left := keys & {SKIP, HOLD, "gpuready/cordoned", "unschedulable"}:
            found[each["metadata"]["name"]] = left
    return found


def test_wait_goes_on_with_the_idle_node_and_spares_a_pod_that_starts_meanwhile(start_cluster):
    cluster = proven_cluster(start_cluster, 2)
    pod = cluster.start_gpu_pod("train", "a")
    cluster.run(inventory(NEW)).refused("disruption-refused", "default/train")
    planned = succeeded(cluster.run(inventory(NEW, "wait"), check=True))
    plan = planned.finding("driver-upgrade-planned")
    assert (planned.writes, plan["nodes"], "waits for 1 running" in plan["message"]) == ([], ["a", "b"], True)

    with ThreadPoolExecutor() as executor:
        run = executor.submit(cluster.run, inventory(NEW, "wait"))
        eventually(lambda: run.done() or stage(cluster, "a") == "draining")
        assert (versions(cluster), is_running(cluster, pod)) == ({"a": OLD, "b": NEW}, True)
        assert NEW in node(cluster, "b")["metadata"]["annotations"]["gpuready/proof"]
        assert not node(cluster, "b")["spec"].get("unschedulable")
        cluster.lab.api.delete(pod, gracePeriodSeconds=0)
        done = run.result().verified()
    assert (versions(cluster), leftovers(cluster)) == ({"a": NEW, "b": NEW}, {})
    assert [write for write in done.writes if "train" in write] == []
    assert cluster.run(inventory(NEW)).verified().writes == []


def test_a_bad_driver_costs_one_node_and_going_back_restarts_no_other(start_cluster):
    cluster = proven_cluster(start_cluster, 3)
    before = drivers(cluster)
    cluster.lab.faults.add("broken-gpu")
    failed = cluster.run(inventory(NEW))
    assert failed.ids()[0] == "proof-failed" and OLD in failed.finding("driver-upgrade-unfinished")["next_step"]
    assert versions(cluster) == {"a": NEW, "b": OLD, "c": OLD}
    assert [name for name, left in leftovers(cluster).items() if "unschedulable" in left] == ["a"]

    cluster.lab.faults.clear()
    pod = cluster.start_gpu_pod("train", "b")
    cluster.run(inventory(OLD)).verified()
    after = drivers(cluster)
    assert (after["a"][0], after["b"], after["c"]) == (OLD, before["b"], before["c"])
    assert (leftovers(cluster), is_running(cluster, pod)) == ({}, True)
    assert {each["metadata"]["labels"][STATE] for each in cluster.nodes("p")} == {"upgrade-done"}


def test_a_killed_run_leaves_the_rest_held_and_a_late_pod_is_evicted_only_with_consent(start_cluster):
    cluster = proven_cluster(start_cluster, 2)
    killed = cluster.run(inventory(NEW), abandoned=lambda: stage(cluster, "a") == "upgrading")
    assert killed.ids()[0] == "abandoned"
    eventually(lambda: node(cluster, "a")["metadata"]["labels"][STATE] == "upgrade-done")
    assert (versions(cluster), stage(cluster, "b")) == ({"a": NEW, "b": OLD}, "held")

    pod = cluster.start_gpu_pod("train", "b")
    cluster.run(inventory(NEW)).refused("Finishing the driver upgrade", "default/train", "a stays cordoned")
    assert is_running(cluster, pod)
    cluster.run(inventory(NEW, "wait"), abandoned=lambda: stage(cluster, "b") == "draining")
    cluster.run(inventory(NEW)).refused("default/train", "b stays cordoned")
    cluster.run(inventory(NEW, "drain")).verified()
    assert (versions(cluster), leftovers(cluster), is_running(cluster, pod)) == ({"a": NEW, "b": NEW}, {}, False)


def test_under_refuse_a_pod_that_starts_mid_run_stops_the_upgrade_and_teardown_removes_the_holds(start_cluster):
    cluster = proven_cluster(start_cluster, 2)
    with ThreadPoolExecutor() as executor:
        run = executor.submit(cluster.run, inventory(NEW))
        eventually(lambda: run.done() or stage(cluster, "b") == "held")
        pod = cluster.start_gpu_pod("train", "b")
        stopped = run.result()
    assert (stopped.ids(), stopped.finding("disruption-refused")["nodes"]) == (["disruption-refused"], ["b"])
    assert (versions(cluster), is_running(cluster, pod)) == ({"a": NEW, "b": OLD}, True)

    cluster.lab.api.delete(pod, gracePeriodSeconds=0)
    succeeded(cluster.run({"gpuready_confirm": "lab"}, "teardown"))
    for name in "ab":
        metadata = node(cluster, name)["metadata"]
        assert SKIP not in metadata["labels"] and HOLD not in metadata["annotations"]


@pytest.mark.slow
def test_nodes_that_are_down_cordoned_or_skipped_stall_nothing_and_keep_what_the_user_set(start_cluster):
    cluster = proven_cluster(start_cluster, 4)
    api = cluster.lab.api
    api.patch(node(cluster, "b"), {"spec": {"unschedulable": True}})
    api.patch(node(cluster, "c"), {"metadata": {"labels": {SKIP: "true"}}})
    pod = cluster.start_gpu_pod("train", "c")
    stop_node(cluster.lab.kube, "a")

    run = succeeded(cluster.run(inventory(NEW)))
    assert (run.verdict, versions(cluster)) == ("unverified", {"a": OLD, "b": NEW, "c": OLD, "d": NEW})
    assert [run.finding(f"driver-upgrade-{id}")["nodes"] for id in ("deferred", "manual")] == [["a"], ["c"]]
    assert leftovers(cluster) == {"a": {SKIP, HOLD}, "b": {"unschedulable"}, "c": {SKIP}}

    start_node(cluster.lab.kube, "a")
    api.patch(node(cluster, "b"), {"spec": {"unschedulable": None}})
    eventually(lambda: not node(cluster, "a")["spec"].get("taints", [{}])[-1].get("key", "").endswith("unreachable"))
    done = cluster.run(inventory(NEW)).verified()
    assert (versions(cluster)["a"], leftovers(cluster), is_running(cluster, pod)) == (NEW, {"c": {SKIP}}, True)
    assert done.finding("driver-upgrade-manual")["nodes"] == ["c"]


@pytest.mark.slow
def test_a_pools_own_driver_goes_node_by_node_and_has_the_policys_upgrade_settings(start_cluster):
    def pinned(version):
        return {**inventory(OLD), "gpuready_pools": {"p": {"node_selector": {"in": "p"}, "driver": version}}}

    cluster = proven_cluster(start_cluster, 2)
    pod = cluster.start_gpu_pod("train", "a")
    cluster.run(pinned(OLD)).refused("useNvidiaDriverCRD", "default/train")
    cluster.lab.api.delete(pod, gracePeriodSeconds=0)
    cluster.run(pinned(OLD)).verified()
    (driver,) = cluster.items("nvidia.com/v1alpha1", "NVIDIADriver")
    assert driver["spec"]["upgradePolicy"]["drain"]["enable"] is False

    cluster.lab.faults.add("broken-gpu")
    assert cluster.run(pinned(NEW)).ids()[0] == "proof-failed"
    assert versions(cluster) == {"a": NEW, "b": OLD}
    cluster.lab.faults.clear()
    cluster.run(pinned(NEW)).verified()
    assert (versions(cluster), leftovers(cluster), names(cluster.nodes("p"))) == ({"a": NEW, "b": NEW}, {}, ["a", "b"])


@pytest.mark.slow
def test_an_operator_upgrade_through_olm_costs_one_node_and_a_pin_goes_back(start_cluster):
    cluster = proven_cluster(start_cluster, 2, gpuready_driver="default", gpuready_operator_version="26.3.3")
    before = drivers(cluster)
    upgraded = inventory("default", gpuready_operator_version="26.7.0")
    cluster.lab.faults.add("broken-gpu")
    failed = cluster.run(upgraded, "upgrade")
    assert failed.ids()[0] == "proof-failed", failed.output
    assert "580.126.20" in failed.finding("driver-upgrade-unfinished")["next_step"]
    assert [drivers(cluster)[name] == before[name] for name in "ab"] == [False, True]

    cluster.lab.faults.clear()
    cluster.run({**upgraded, "gpuready_driver": "580.126.20"}, "upgrade").verified()
    assert (versions(cluster), leftovers(cluster)) == ({"a": "580.126.20", "b": "580.126.20"}, {})


@pytest.mark.slow
def test_a_chart_upgrade_waits_for_one_node_at_a_time_and_is_refused_for_a_v100(start_cluster):
    cluster = start_cluster("kubernetes")
    variables = {**example_on(cluster, "kubernetes"), "gpuready_teams": {}, "gpuready_disruption": "wait"}
    pools = {name: {"node_selector": {"pool": name}} for name in ("a100", "l4")}
    cluster.run({**variables, "gpuready_pools": pools, "gpuready_operator_version": "26.3.3"}).verified()
    variables |= {"gpuready_pools": pools, "gpuready_operator_version": "26.7.0"}
    old_gpus = {"l4": {**pools["l4"], "gpu": {"model": "V100", "count": 1}}}
    cluster.run({**variables, "gpuready_pools": old_gpus}, "upgrade").refused("gpu-unsupported", "26.3.3")

    busy = names(cluster.nodes("a100"))[0]
    pod = cluster.start_gpu_pod("train", busy)
    with ThreadPoolExecutor() as executor:
        run = executor.submit(cluster.run, variables, "upgrade")
        eventually(lambda: run.done() or stage(cluster, busy) == "draining", 240)
        seen = versions(cluster, "gpu-operator")
        cluster.lab.api.delete(pod, gracePeriodSeconds=0)
        run.result().verified()
    assert (seen.pop(busy), set(seen.values())) == ("580.126.20", {"595.91.07"})
    assert set(versions(cluster, "gpu-operator").values()) == {"595.91.07"}


@pytest.mark.slow
def test_with_auto_upgrade_off_a_node_keeps_its_driver_and_runs_end_unverified(start_cluster):
    cluster = proven_cluster(start_cluster, 1)
    manual = inventory(NEW, gpuready_cluster_policy={"driver": {"upgradePolicy": {"autoUpgrade": False}}})
    for _ in range(2):
        run = succeeded(cluster.run(manual))
        assert (run.verdict, run.finding("driver-upgrade-manual")["nodes"]) == ("unverified", ["a"])
    assert versions(cluster) == {"a": OLD}
