"""On a real API server: a plan's machines, a copied MachineSet, the GPU ceiling, and a park that timed out."""

import copy

import pytest

from tests.harness import eventually
from tests.integration.day2_support import MACHINE_API, is_running, machines, names, openshift, pools, succeeded

MACHINE_SET = ("machine.openshift.io/v1beta1", "MachineSet")
WAIT = {"gpuready_disruption": "wait", "gpuready_timeout": 1}


def buy(cluster, variables, **options):
    """Run the machines' role alone, which saves installing the operators."""
    return cluster.run(variables, roles=["preflight", "machineset"], **options)


def node_of(machine):
    return machine["status"]["nodeRef"]["name"]


def is_cordoned(cluster, node):
    return bool(cluster.lab.api.get("v1", "Node", node)["spec"].get("unschedulable"))


def planned(run, action):
    return [(each["object"], each["count"]) for each in run.report["effects"] if each["action"] == action]


def with_busy_machine(start_cluster):
    cluster = openshift(start_cluster)
    cluster.run(pools(infer={})).verified()
    (machine,) = machines(cluster, "infer")
    return cluster, machine, cluster.start_gpu_pod("train", node_of(machine))


def test_a_roll_does_what_its_check_showed_and_a_rename_waits_for_room(start_cluster):
    cluster, old, pod = with_busy_machine(start_cluster)
    renamed = {**pools(infer={"state": "absent"}, serve={}), "gpuready_max_gpus": 1}
    waited = buy(cluster, {**renamed, **WAIT})
    assert "timeout" in waited.ids() and "1 more GPU under gpuready_max_gpus (1)" in waited.output
    assert is_running(cluster, pod) and machines(cluster, "serve") == []

    back = pools(infer={"disk_gb": 200}, serve={"state": "absent"})
    overridden = pools(serve={"state": "absent"}, infer={"aws": {"provider_spec": {"instanceType": "g6e.48xlarge"}}})
    buy(cluster, {**overridden, "gpuready_max_gpus": 1}).refused("8 GPUs")

    roll = {**back, "gpuready_replace": "delete_first", "gpuready_disruption": "drain", "gpuready_max_gpus": 1}
    check = succeeded(buy(cluster, roll, check=True))
    assert planned(check, "buy") == [("pool infer", 1)]
    assert planned(check, "delete") == [(f"Machine {MACHINE_API}/{old['metadata']['name']}", 1)]
    assert planned(check, "evict") == [("Pod default/train", 1)]
    succeeded(buy(cluster, {**roll, "gpuready_approved_plan": check.report["plan"]}))
    (new,) = names(machines(cluster, "infer"))
    assert new != old["metadata"]["name"] and not is_running(cluster, pod)


@pytest.mark.slow
def test_site_and_unpark_go_on_after_a_shrink_and_a_park_have_timed_out(start_cluster):
    cluster, machine, pod = with_busy_machine(start_cluster)
    assert "timeout" in buy(cluster, {**pools(infer={"replicas": 0}), **WAIT}).ids()
    assert "timeout" in cluster.run(WAIT, "park").ids()
    assert is_cordoned(cluster, node_of(machine))

    restored = succeeded(cluster.run(pools(infer={"replicas": 1})))
    assert "default/train" in restored.finding("shrink-unfinished")["message"]
    cluster.run({}, "unpark").verified()
    assert not is_cordoned(cluster, node_of(machine))
    assert is_running(cluster, pod) and names(machines(cluster, "infer")) == names([machine])


def test_a_copy_of_our_machine_set_outlives_park_and_teardown(start_cluster):
    cluster = openshift(start_cluster)
    api = cluster.lab.api
    succeeded(buy(cluster, pools(infer={})))
    (ours,) = cluster.items(*MACHINE_SET, label_selector="gpuready/pool")
    (own_machine,) = machines(cluster, "infer")
    metadata = {"name": "zz-copy", "namespace": MACHINE_API, "labels": ours["metadata"]["labels"]}
    api.create({**{key: copy.deepcopy(ours[key]) for key in ("apiVersion", "kind", "spec")}, "metadata": metadata})

    def copied():
        found = (each for each in machines(cluster, "infer") if names([each]) != names([own_machine]))
        return [each for each in found if each.get("status", {}).get("phase") == "Running"]

    (theirs,) = eventually(copied)
    parked = succeeded(cluster.run({}, "park"))
    assert "zz-copy" in parked.finding("machineset-copied")["object"]
    assert names(machines(cluster, "infer")) == names([theirs])

    succeeded(cluster.run({"gpuready_confirm": "lab"}, "teardown"))
    assert names(cluster.items(*MACHINE_SET, label_selector="gpuready/pool")) == ["zz-copy"]
    assert names(copied()) == names([theirs])
