"""`adopt` on a cluster whose GPUs were enabled by hand."""

import pytest

from lab import by_hand
from lab.witness import Witness
from tests.harness import eventually
from tests.integration.openshift import MACHINE_API, policy

MAPI = "machine.openshift.io/v1beta1"
SET = "worker-gpu-g6e.2xlarge-us-east-2a"
MIG_SET = "worker-gpu-p4d.24xlarge-us-east-2a"


def adopting(name=SET, **settings):
    return {"gpuready_pools": {"old": {"adopt": [name], **settings}}}


def uids(cluster, api_version, kind, namespace):
    return {each["metadata"]["uid"] for each in cluster.items(api_version, kind, namespace)}


def what_runs(cluster):
    """The Machines, and the GPU Operator's pods that keep running."""
    operands = cluster.items("v1", "Pod", "nvidia-gpu-operator", field_selector="status.phase=Running")
    return uids(cluster, MAPI, "Machine", MACHINE_API), {pod["metadata"]["uid"] for pod in operands}


def machine_set(cluster, name=SET):
    return cluster.get(MAPI, "MachineSet", name, MACHINE_API)


def machines(cluster, name=SET):
    selector = f"machine.openshift.io/cluster-api-machineset={name}"
    return cluster.items(MAPI, "Machine", MACHINE_API, label_selector=selector)


def provider(obj):
    return obj["spec"].get("template", obj)["spec"]["providerSpec"]["value"]


def first_node(cluster, name=SET):
    return by_hand.nodes_of(cluster.lab, name)[0]["metadata"]["name"]


def test_an_adopted_set_is_left_running_and_then_managed_like_any_other(start_cluster):
    cluster = start_cluster("hand-made", instance_type="g6e.2xlarge", replicas=2, stray_driver=False)
    cluster.lab.api.patch(machine_set(cluster), {"spec": {"deletePolicy": "Oldest"}})
    pod = cluster.start_gpu_pod("train", first_node(cluster))
    before, bought = what_runs(cluster), provider(machine_set(cluster))

    twice = cluster.run({"gpuready_pools": {"old": {"instance_type": "g6e.2xlarge"}}}, check=True)
    assert f"adopt: [{SET}]" in twice.output
    plan = cluster.run(adopting(), check=True)
    assert "state: absent and teardown delete it" in plan.output
    assert (plan.failed, plan.writes, plan.report["effects"]) == (False, [], []), plan.output
    never_adopted = cluster.run(adopting(), "teardown", check=True)
    assert (never_adopted.failed, never_adopted.report["changes"]) == (False, []), never_adopted.output

    adopted = cluster.run(adopting() | {"gpuready_approved_plan": plan.report["plan"]}).verified()
    assert adopted.finding("node-in-use")["nodes"] == [first_node(cluster)]
    assert what_runs(cluster) == before
    assert provider(machine_set(cluster)) == bought
    assert cluster.run(adopting()).verified().writes == []

    rolled = adopting(replicas=1, instance_type="g6e.4xlarge") | {"gpuready_replace": "delete_first"}
    cluster.run(rolled).refused("disruption-refused", "default/train")
    cluster.lab.api.delete(pod)
    eventually(lambda: cluster.get("v1", "Pod", "train", "default") is None)
    cluster.run(rolled).verified()
    assert [provider(each)["instanceType"] for each in machines(cluster)] == ["g6e.4xlarge"]
    assert provider(machine_set(cluster)) == bought | {"instanceType": "g6e.4xlarge"}
    assert machine_set(cluster)["spec"]["deletePolicy"] == "Oldest"
    assert cluster.run(rolled).verified().writes == []

    assert not cluster.run(rolled, "park").failed
    assert machines(cluster) == []
    assert not cluster.run(adopting(state="absent")).failed
    assert machine_set(cluster) is None
    assert not cluster.run(adopting(state="absent")).failed


@pytest.mark.slow
def test_an_adopted_autoscaler_keeps_its_name_until_it_is_parked(start_cluster):
    cluster = start_cluster("hand-made", autoscale=[1, 3], stray_driver=False)

    def scalers():
        found = cluster.items("autoscaling.openshift.io/v1beta1", "MachineAutoscaler", MACHINE_API)
        return {each["metadata"]["name"]: (each["spec"]["minReplicas"], each["spec"]["maxReplicas"]) for each in found}

    cluster.run(adopting()).verified()
    assert scalers() == {"gpu-workers": (1, 3)}
    wider = adopting(autoscale={"min": 1, "max": 4})
    cluster.run(wider).verified()
    assert scalers() == {"gpu-workers": (1, 4)}

    cluster.lab.api.delete(cluster.get("v1", "ConfigMap", "gpuready-record", "gpuready"))
    assert not cluster.run({}, "park").failed
    assert (scalers(), machines(cluster)) == ({}, [])
    cluster.run({}, "unpark").verified()
    assert scalers() == {SET: (1, 4)}
    assert cluster.run(wider).verified().writes in ([], ["patch configmaps/gpuready-record"])

    gone = cluster.run(wider | {"gpuready_confirm": "lab"}, "teardown")
    assert not gone.failed, gone.output
    assert (scalers(), machine_set(cluster)) == ({}, None)
    assert policy(cluster)
    cluster.run(wider).refused("does not exist", "Take it out of adopt")


@pytest.mark.slow
def test_hand_made_layouts_stay_while_the_pool_agrees_and_reach_new_nodes(start_cluster):
    cluster = start_cluster(
        "hand-made", instance_type="p4d.24xlarge", mig={"3g.20gb": 2}, time_slicing=2, stray_driver=False
    )
    resource = next(iter(by_hand.gpus_of(by_hand.nodes_of(cluster.lab, MIG_SET)[0])))
    witness, before, spec = Witness(cluster.lab), what_runs(cluster), policy(cluster)["spec"]
    pod = cluster.start_gpu_pod("train", first_node(cluster, MIG_SET), resource)

    cluster.run(adopting(MIG_SET)).verified()
    described = adopting(MIG_SET, mig={"3g.20gb": 2}, time_slicing=False)  # their entry shares no slice
    cluster.run(described).verified()
    assert (what_runs(cluster), policy(cluster)["spec"], witness.harms()) == (before, spec, [])

    cluster.run(adopting(MIG_SET, replicas=2)).verified()
    first, second = map(by_hand.gpus_of, by_hand.nodes_of(cluster.lab, MIG_SET))
    assert first == second
    cluster.run(adopting(MIG_SET, mig={"1g.5gb": 7})).refused("disruption-refused", "default/train")

    witness.end(pod)
    eventually(lambda: cluster.get("v1", "Pod", "train", "default") is None)
    other = adopting(MIG_SET, mig={"1g.5gb": 7}, replicas=1) | {"gpuready_take_ownership": ["cluster_policy"]}
    cluster.run(other).verified()
    assert sum(by_hand.gpus_of(by_hand.nodes_of(cluster.lab, MIG_SET)[0]).values()) == 8 * 7
    assert cluster.run(other).verified().writes == []
