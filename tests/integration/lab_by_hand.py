"""The manual steps that enable GPUs, written out, so that the lab is tested without the collection."""

import copy
import time

from lab.objects import dig, labels_of, name_of, new
from lab.standins.machine_api import MACHINE, MACHINE_SET, NAMESPACE
from lab.standins.nfd import INSTANCE
from lab.standins.nvidia import POLICY
from lab.standins.olm import subscribe

OPERATOR = "nvidia-gpu-operator"
SAMPLE = "nvcr.io/nvidia/k8s/cuda-sample:vectoradd-cuda12.5.0-ubi8"


def until(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return result


def machine_set(lab, name, instance_type, replicas=1, labels=None, **provider):
    spec = copy.deepcopy(lab.api.get(*MACHINE_SET, "lab-x7k2p-worker-us-east-2a", NAMESPACE)["spec"])
    for selector in (spec["selector"]["matchLabels"], spec["template"]["metadata"]["labels"]):
        selector["machine.openshift.io/cluster-api-machineset"] = name
    machine = spec["template"]["spec"]
    machine["providerSpec"]["value"].update(instanceType=instance_type, **provider)
    machine["metadata"] = {"labels": {"pool": name, **(labels or {})}}
    machine["taints"] = [{"key": "nvidia.com/gpu", "value": name, "effect": "NoSchedule"}]
    return lab.api.create(new(*MACHINE_SET, name, NAMESPACE, spec={**spec, "replicas": replicas}))


def machines(lab, name):
    return [machine for machine in lab.kube.items(*MACHINE) if name_of(machine).startswith(f"{name}-")]


def subscribe_both(lab, **gpu_operator):
    subscribe(lab.kube, "nfd", "openshift-nfd", "redhat-operators")
    return subscribe(lab.kube, "gpu-operator-certified", OPERATOR, "certified-operators", **gpu_operator)


def configure(lab, **policy):
    until(lambda: sum(dig(c, "status", "phase") == "Succeeded" for c in csvs(lab)) == 2)
    lab.api.create(new(*INSTANCE, "nfd-instance", "openshift-nfd", spec={}))
    keys = ("daemonsets", "dcgm", "dcgmExporter", "devicePlugin", "gfd", "nodeStatusExporter", "operator", "toolkit")
    spec = {key: {} for key in keys} | {"driver": {"upgradePolicy": {"autoUpgrade": True, "podDeletion": {}}}}
    spec |= copy.deepcopy(policy)
    spec["driver"].get("upgradePolicy", {}).setdefault("drain", {})  # operators before 26.7 need one
    return lab.api.create(new(*POLICY, "gpu-cluster-policy", spec=spec))


def csvs(lab):
    return lab.kube.items("operators.coreos.com/v1alpha1", "ClusterServiceVersion")


def nodes(lab, pool):
    return [node for node in lab.kube.items("v1", "Node") if labels_of(node).get("pool") == pool]


def gpus(lab, pool):
    """What each node of a pool advertises."""
    found = [node["status"]["allocatable"] for node in nodes(lab, pool)]
    return [{k: int(v) for k, v in one.items() if k.startswith("nvidia.com/") and v != "0"} for one in found]


def log(lab, pod, container=""):
    return lab.api.open("GET", f"{lab.api.path_of(pod)}/log?container={container}").data.decode()


def run_pod(lab, name, resource="nvidia.com/gpu", **container):
    """Run a pod to its end, and return its phase and log."""
    container = {"name": "main", "image": SAMPLE, "resources": {"limits": {resource: 1}}, **container}
    spec = {"restartPolicy": "Never", "tolerations": [{"operator": "Exists"}], "containers": [container]}
    pod = lab.kube.create(new("v1", "Pod", name, OPERATOR, spec=spec))
    ended = until(lambda: {lab.kube.get("v1", "Pod", name, OPERATOR)["status"]["phase"]} & {"Succeeded", "Failed"})
    return ended.pop(), log(lab, pod)
