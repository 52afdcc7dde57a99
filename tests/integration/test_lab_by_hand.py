"""The hand-made cluster reaches the state that a real one would."""

import json

import pytest

from lab import by_hand, kubectl
from lab.objects import annotations_of, dig, labels_of, name_of, owner_of
from lab.standins.autoscaler_groups import MAX_SIZE, MIN_SIZE
from lab.standins.machine_api import MACHINE_SET, NAMESPACE
from lab.standins.nvidia import POLICY
from tests.integration.lab_by_hand import csvs, run_pod, until


def offers(lab, name):
    return [by_hand.gpus_of(node) for node in by_hand.nodes_of(lab, name)]


def managers(obj):
    return {(entry["manager"], entry["operation"]) for entry in obj["metadata"]["managedFields"]}


def test_the_hand_made_cluster_has_the_scripts_quirks_and_working_gpus(start_lab):
    lab = start_lab("hand-made", time_slicing=4, autoscale=[1, 3], gpu_quotas={"research": 2})
    name = "worker-gpu-g6e.2xlarge-us-east-2a"
    assert offers(lab, name) == [{"nvidia.com/gpu": 4}]
    assert run_pod(lab, "add")[0] == "Succeeded"

    machine_set = lab.api.get(*MACHINE_SET, name, NAMESPACE)
    disks = dig(machine_set, "spec", "template", "spec", "providerSpec", "value", "blockDevices")
    assert disks == [{"ebs": {"kmsKey": {}, "volumeSize": 120, "volumeType": "gp3"}}]
    assert ("kubectl-create", "Update") in managers(machine_set)
    assert {MIN_SIZE: "1", MAX_SIZE: "3", "machine.openshift.io/GPU": "1"}.items() <= annotations_of(
        machine_set
    ).items()
    (node,) = by_hand.nodes_of(lab, name)
    assert {"key": "nvidia.com/gpu", "value": "NVIDIA-L40S-SHARED", "effect": "NoSchedule"} in node["spec"]["taints"]

    assert "gpu-operator-certified.v25.3.4" in map(name_of, csvs(lab))  # automatic approval has left 25.3.0
    policy = lab.api.get(*POLICY, by_hand.POLICY_NAME)
    assert {("kubectl-client-side-apply", "Update"), ("kubectl-patch", "Update")} <= managers(policy)
    assert json.loads(annotations_of(policy)[kubectl.LAST_APPLIED])["spec"]["devicePlugin"]["config"]["name"] == ""
    daemon_sets = lab.api.items("apps/v1", "DaemonSet", by_hand.OPERATOR)
    (stray,) = [name_of(d) for d in daemon_sets if owner_of(d)["kind"] == "NVIDIADriver"]
    pods = until(lambda: [p for p in lab.kube.items("v1", "Pod") if owner_of(p).get("name") == stray])
    assert [pod["spec"].get("nodeName") for pod in pods] == [None]
    quota = lab.api.get("v1", "ResourceQuota", "gpu-quota", "research")
    assert quota["status"]["hard"] == {"requests.nvidia.com/gpu": "2"}


@pytest.mark.slow
def test_sets_are_shared_and_sliced_one_by_one(start_lab):
    lab = start_lab("openshift-aws")
    first = by_hand.set_up_by_hand(lab, spot=True, stray_driver=False)  # its pod would race for the new nodes
    second = by_hand.add_machine_set(lab, "g4dn.2xlarge", zone="us-east-2b", private=True)
    big = by_hand.add_machine_set(lab, "p4d.24xlarge")
    assert (first, second) == ("worker-gpu-g6e.2xlarge-us-east-2a-spot", "worker-gpu-g4dn.2xlarge-private-us-east-2b")
    assert labels_of(by_hand.nodes_of(lab, second)[0])["topology.kubernetes.io/zone"] == "us-east-2b"

    by_hand.add_time_slicing(lab, 2, machine_set=first, rename=True)
    assert by_hand.add_time_slicing(lab, 8, machine_set=second, by="product") == "Tesla-T4"
    by_hand.add_mig(lab, big)
    assert offers(lab, big) == [{"nvidia.com/gpu": 56}]
    assert offers(lab, first) == [{"nvidia.com/gpu.shared": 2}]
    assert offers(lab, second) == [{"nvidia.com/gpu": 8}]

    by_hand.add_mig(lab, big, "halves", devices={"3g.20gb": 1, "1g.5gb": 3})
    assert offers(lab, big) == [{"nvidia.com/mig-3g.20gb": 8, "nvidia.com/mig-1g.5gb": 24}]

    for name in (first, second):
        lab.api.patch(lab.api.get(*MACHINE_SET, name, NAMESPACE), {"spec": {"replicas": 2}})
    until(lambda: offers(lab, first) == [{"nvidia.com/gpu.shared": 2}] * 2)
    until(lambda: sorted(offer.get("nvidia.com/gpu", 0) for offer in offers(lab, second)) == [1, 8])
