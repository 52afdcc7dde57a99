"""GPU MachineSets, rendered from a saved worker set."""

import json

import pytest
import yaml
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine import task as engine
from ansible_collections.gpuready.cluster.plugins.plugin_utils.engine.session import Task
from ansible_collections.gpuready.cluster.plugins.plugin_utils.hardware.aws import INSTANCE_TYPES
from ansible_collections.gpuready.cluster.plugins.plugin_utils.operations.render import render

from lab.standins.ec2 import _catalogue

DISK = {"encrypted": True, "kmsKey": {"arn": "arn:aws:kms:key"}, "volumeSize": 100, "volumeType": "gp3"}
RESERVATION = "cr-0123456789abcdef0"


def worker_set(zone, name="worker", arch="amd64", node_labels=None, **provider):
    provider = {
        "kind": "AWSMachineProviderConfig",
        "ami": {"id": f"ami-{arch}"},
        "instanceType": "m6i.xlarge",
        "placement": {"availabilityZone": zone, "region": "us-east-2"},
        "subnet": {"id": f"subnet-{name}-{zone}"},
        "securityGroups": [{"id": "sg-1"}],
        "blockDevices": [{"deviceName": "/dev/xvdb", "ebs": {"volumeSize": 7}}, {"ebs": DISK}],
        **provider,
    }
    prefix = "machine.openshift.io/cluster-api"
    labels = {f"{prefix}-cluster": "prod-x1", f"{prefix}-machine-role": "worker"}
    template = {
        "metadata": {"labels": labels},
        "spec": {"metadata": {"labels": node_labels or {}}, "providerSpec": {"value": provider}},
    }
    annotations = {
        "capacity.cluster-autoscaler.kubernetes.io/labels": f"kubernetes.io/arch={arch}",
        "machine.openshift.io/GPU": "0",
    }
    metadata = {"name": f"prod-x1-{name}-{zone}", "namespace": "openshift-machine-api", "annotations": annotations}
    return {
        "apiVersion": "machine.openshift.io/v1beta1",
        "kind": "MachineSet",
        "metadata": metadata,
        "spec": {"replicas": 3, "template": template},
    }


@pytest.fixture
def rendered(tmp_path):
    def run(workers=None, version="4.20.1", name="p", **pool):
        config = {"apiVersion": "config.openshift.io/v1"}
        status = {"infrastructureName": "prod-x1", "platformStatus": {"type": "AWS"}}
        objects = [
            {**config, "kind": "Infrastructure", "metadata": {"name": "cluster"}, "status": status},
            {
                **config,
                "kind": "ClusterVersion",
                "metadata": {"name": "version"},
                "status": {"desired": {"version": version}},
            },
            *(workers or [worker_set("us-east-2a"), worker_set("us-east-2b")]),
        ]
        (tmp_path / "saved").mkdir(exist_ok=True)
        (tmp_path / "saved/all.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": objects}))
        variables = {"gpuready_snapshot": "saved", "gpuready_pools": {name: {"instance_type": "g6e.2xlarge", **pool}}}
        said = []
        result = engine.run(Task("h", variables, tmp_path, tmp_path, say=said.append), "render", render)
        if result.get("failed"):
            return "\n".join(said)
        return [yaml.safe_load(path.read_text()) for path in sorted(tmp_path.glob("out/h/manifests/machines/*"))]

    return run


def node_of(machine_set):
    return machine_set["spec"]["template"]["spec"]


def provider_of(machine_set):
    return node_of(machine_set)["providerSpec"]["value"]


@pytest.mark.parametrize(
    ("types", "name"),
    [
        ("g4dn.2xlarge g4dn.12xlarge", "Tesla-T4"),
        ("g5.2xlarge g5.12xlarge g5.48xlarge", "NVIDIA-A10G"),
        ("p4d.24xlarge", "NVIDIA-A100"),
        ("p5.48xlarge", "NVIDIA-H100"),
        ("g6.2xlarge g6.12xlarge g6.48xlarge", "NVIDIA-L4"),
        ("g6e.2xlarge g6e.12xlarge g6e.48xlarge", "NVIDIA-L40S"),
    ],
)
@pytest.mark.parametrize("access", ["shared", "private"])
def test_accelerator_names(rendered, types, name, access):
    for instance_type in types.split():
        (made,) = rendered(instance_type=instance_type, access=access)
        accelerator = f"{name}-{access.upper()}"
        assert provider_of(made)["instanceType"] == instance_type
        assert node_of(made)["metadata"]["labels"]["cluster-api/accelerator"] == accelerator
        assert node_of(made)["taints"] == [{"key": "nvidia.com/gpu", "value": accelerator, "effect": "NoSchedule"}]


def test_the_table_agrees_with_ec2s_own_catalogue():
    catalogue = _catalogue("instance_types.json")
    shared = INSTANCE_TYPES.keys() & catalogue.keys()
    assert {name.partition(".")[0] for name in INSTANCE_TYPES.keys() - shared} == {"p3", "dl1"}  # retired since
    for name in shared:
        ours, theirs = INSTANCE_TYPES[name], catalogue[name]
        assert (ours.vcpus, 0 if ours.fractional else ours.count) == (
            theirs["VCpuInfo"]["DefaultVCpus"],
            theirs["GpuInfo"]["Gpus"][0]["Count"],
        ), name


def test_each_zone_is_cloned_from_its_own_workers(rendered):
    made = rendered(zones="us-east-2b, us-east-2a", replicas=3, disk_gb=500)
    assert [each["spec"]["replicas"] for each in made] == [2, 1]
    assert [provider_of(each)["subnet"]["id"] for each in made] == [
        "subnet-worker-us-east-2a",
        "subnet-worker-us-east-2b",
    ]
    assert provider_of(made[0])["securityGroups"] == [{"id": "sg-1"}]
    assert provider_of(made[0])["blockDevices"] == [
        {"ebs": {**DISK, "volumeSize": 500}},
        {"deviceName": "/dev/xvdb", "ebs": {"volumeSize": 7}},
    ]
    assert [key for key in made[0]["metadata"]["annotations"] if not key.startswith("argocd.")] == ["gpuready/base"]


def test_the_base_is_an_ordinary_set_and_its_purchase_options_stay_behind(rendered):
    edge = worker_set("us-east-2a", "a-edge", node_labels={"node-role.kubernetes.io/edge": ""})
    gpu = worker_set("us-east-2a", "a-gpu", instanceType="g5.xlarge")
    (made,) = rendered([edge, gpu, worker_set("us-east-2a", spotMarketOptions={}, placementGroupName="theirs")])
    assert provider_of(made)["subnet"]["id"] == "subnet-worker-us-east-2a"
    assert not {"spotMarketOptions", "placementGroupName"} & set(provider_of(made))
    assert provider_of(made)["blockDevices"][0]["ebs"]["volumeSize"] == 120


def test_purchase_options(rendered):
    assert provider_of(rendered(spot=True)[0])["spotMarketOptions"] == {}
    aws = {
        "capacity_block": True,
        "efa": True,
        "placement_group": "pg",
        "provider_spec": {"placement": {"tenancy": "dedicated"}},
    }
    (made,) = rendered(reservation=RESERVATION, aws=aws, labels={"on": True}, taints="a=b:NoExecute", gpu_taint=False)
    assert {
        "capacityReservationId": RESERVATION,
        "marketType": "CapacityBlock",
        "networkInterfaceType": "EFA",
        "placementGroupName": "pg",
        "placement": {"availabilityZone": "us-east-2a", "region": "us-east-2", "tenancy": "dedicated"},
    }.items() <= provider_of(made).items()
    assert node_of(made)["metadata"]["labels"]["on"] == "true"
    assert node_of(made)["taints"] == [{"key": "a", "value": "b", "effect": "NoExecute"}]


def test_arm_and_fractional_types_work_given_what_they_need(rendered):
    (made,) = rendered([worker_set("us-east-2a"), worker_set("us-east-2b", "arm", "arm64")], instance_type="g5g.xlarge")
    assert provider_of(made)["ami"] == {"id": "ami-arm64"}
    assert len(rendered(instance_type="g6f.large", driver={"version": "580.82.07-grid"})) == 1


def test_a_long_name_still_fits_a_label(rendered):
    long = "us-east-2-wl1-a-very-long-zone-name"
    made = rendered([worker_set(f"{long}-1"), worker_set(f"{long}-2")], name="p" * 40, zones=[f"{long}-1", f"{long}-2"])
    names = {each["metadata"]["name"] for each in made}
    assert len(names) == 2 and max(map(len, names)) <= 63


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"reservation": "cr-123"}, "17 hex digits"),
        ({"reservation": RESERVATION, "spot": True}, "cannot use a reservation"),
        ({"reservation": RESERVATION, "version": "4.17.3"}, "needs OpenShift 4.18"),
        ({"aws": {"capacity_block": True}}, "through its reservation"),
        ({"replicas": 2, "autoscale": {"max": 2}}, "both replicas and autoscale"),
        ({"autoscale": {"min": 3, "max": 2}}, "no smaller than min"),
        ({"labels": {"cluster-api/accelerator": "x"}}, "follows from accelerator"),
    ],
)
def test_what_cannot_work_is_refused(rendered, settings, said):
    assert said in rendered(**settings)
