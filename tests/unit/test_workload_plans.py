"""Workloads against a cluster's objects: selectors, readiness, pruning, and what an earlier release deployed."""

import json
from dataclasses import asdict

import pytest
from ansible.errors import AnsibleFilterError
from ansible_collections.gpuready.cluster.plugins.filter.gpu_workload import gpu_workload
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.workloads import index, plan, rollout
from ansible_collections.gpuready.cluster.plugins.plugin_utils.features.workloads.deploy import Workloads
from ansible_collections.gpuready.cluster.plugins.plugin_utils.spec.workloads import all_workloads

from tests.gdc_support import pod
from tests.unit.nvidia_support import found, pooled, waits, world_of
from tests.unit.saved_cluster import NFD, conditions
from tests.workload_objects import asking, custom, ray, runtime, service, train_job

L4 = {"instance_type": "g6.2xlarge"}
GKE_L4 = {"cloud.google.com/gke-accelerator": "nvidia-l4"}
ZONE, TYPE = "topology.kubernetes.io/zone", "node.kubernetes.io/instance-type"


def requiring(*terms):
    expressions = [[{"key": key, "operator": how, "values": values} for key, how, *values in term] for term in terms]
    required = {"nodeSelectorTerms": [{"matchExpressions": each} for each in expressions]}
    return {"affinity": {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}}}


@pytest.mark.parametrize(
    ("pool", "spec", "named"),
    [
        (L4, {"nodeSelector": GKE_L4}, "nodeSelector cloud.google.com/gke-accelerator: nvidia-l4"),
        (L4, {"nodeSelector": {"karpenter.sh/nodepool": "gpu"}}, "karpenter.sh/nodepool"),
        (L4, {"nodeSelector": {"nvidia.com/gpu.product": "Tesla-T4-SHARED"}}, "gpu.product"),
        (L4, {"nodeSelector": {"kubernetes.io/arch": "arm64"}}, "arch"),
        (L4 | {"labels": {"a": "b"}}, {"nodeSelector": {"a": "c"}}, "a: c"),
        (L4 | {"zones": ["us-east-2a"]}, {"nodeSelector": {ZONE: "us-east-2b"}}, "us-east-2b"),
        (L4, requiring([(TYPE, "In", "p5.48xlarge")], [("gpuready/pool", "NotIn", "p")]), "In p5.48xlarge, nodeAff"),
        (L4, requiring([(TYPE, "In", "p5.48xlarge")], [("disk", "Exists")]), None),
        (L4, requiring([("cloud.google.com/gke-spot", "DoesNotExist"), ("nvidia.com/gpu.memory", "Gt", "9")]), None),
        (L4, {"nodeSelector": {"nvidia.com/gpu.product": "NVIDIA-L4", f"{NFD}pci-10de.present": "true"}}, None),
        (L4 | {"labels": GKE_L4}, {"nodeSelector": GKE_L4}, None),
        (L4 | {"fallback": {"instance_types": ["g6.4xlarge"]}}, {"nodeSelector": {TYPE: "g6.4xlarge"}}, None),
        ({"node_selector": "a=b"}, {"nodeSelector": GKE_L4}, None),
    ],
)
def test_a_selector_is_judged_from_the_pools_description(pool, spec, named):
    if named:
        with pytest.raises(AnsibleFilterError, match=f"no node of the pool p can meet its .*{named}"):
            gpu_workload(pod(**spec), pools={"p": pool})
    else:
        assert gpu_workload(pod(**spec), pools={"p": pool})["spec"]["nodeSelector"]["gpuready/pool"] == "p"


def test_on_gke_its_own_label_is_judged_by_the_gpu():
    arguments = {"pools": {"p": {"instance_type": "g2-standard-8"}}, "platform": "gke"}
    assert gpu_workload(pod(nodeSelector=GKE_L4), **arguments)["spec"]["nodeSelector"].items() > GKE_L4.items()
    with pytest.raises(AnsibleFilterError, match="nvidia-tesla-t4"):
        gpu_workload(pod(nodeSelector={"cloud.google.com/gke-accelerator": "nvidia-tesla-t4"}), **arguments)


def test_a_runtimes_selector_counts_for_its_service():
    with pytest.raises(AnsibleFilterError, match=r"InferenceService x: .*gke-accelerator"):
        gpu_workload([runtime(0, nodeSelector=GKE_L4), service(asking(1))], pools={"p": L4})


def with_workload(cluster, definition, **keys):
    return world_of(cluster, workloads={"w": {"definition": definition, **keys}})


@pytest.mark.parametrize(
    ("spec", "is_refused"),
    [
        ({"nodeSelector": {"disk": "ssd"}}, False),
        ({"nodeSelector": {"disk": "hdd"}}, True),
        ({"nodeSelector": {"disk": "ssd", "rack": "2"}}, True),
        ({"nodeSelector": {"row": "1"}}, True),
        ({"nodeSelector": {f"{NFD}rdma.available": "true", "nvidia.com/mig.config.state": "success"}}, False),
        ({"nodeName": "gpu-1"}, False),
        ({"nodeName": "cpu-0"}, True),
        (requiring([("rack", "Gt", "1")]), False),
        (requiring([("rack", "Gt", "2")]), True),
    ],
)
def test_a_selector_is_judged_from_the_pools_nodes(spec, is_refused):
    cluster = pooled(members=("gpu-0", "gpu-1"))
    cluster.edit("Node", "gpu-0", {"disk": "ssd"})
    cluster.edit("Node", "gpu-1", {"rack": "2"})
    faults = plan.plan(with_workload(cluster, pod(**spec))).faults
    assert ["no node of the pool p" in each.message for each in faults] == [True] * is_refused


def test_services_that_outgrow_their_pool_are_refused():
    world = world_of(pooled(), {"p": L4}, workloads={"w": {"definition": service(asking(1), minReplicas=2)}})
    assert "need 2 nvidia.com/gpu" in found(Workloads().check(world))["workloads-too-large"].message


def test_a_train_job_uses_the_field_that_the_clusters_crd_has():
    cluster = pooled()
    schema = {"openAPIV3Schema": {"properties": {"spec": {"properties": {"podTemplateOverrides": {}}}}}}
    crd = ("apiextensions.k8s.io/v1", "CustomResourceDefinition", "trainjobs.trainer.kubeflow.org")
    cluster.add(*crd, spec={"versions": [{"schema": schema}]})
    ((_, job),) = plan.plan(with_workload(cluster, train_job(1))).present[0].objects
    assert job["spec"].keys() == {"runtimeRef", "trainer", "podTemplateOverrides"}


@pytest.mark.parametrize(
    ("obj", "status", "reasons"),
    [
        (service({}), conditions("Ready", "False", message="no replicas"), ["it is not ready: no replicas"]),
        (service({}), conditions("Ready", "True"), []),
        (custom("LLMInferenceService", {}), {}, ["it is not ready"]),
        (ray(1), conditions("ReplicaFailure", "True", message="quota"), ["its pods are not all ready (quota)"]),
        (ray(1), {"state": "ready"}, []),
        (train_job(1), {}, []),
    ],
)
def test_what_is_waited_for(obj, status, reasons):
    steps = rollout.progress(world_of(pooled()), {**obj, "status": status})
    assert [reason for _, reason in waits(steps)] == reasons


def test_a_service_with_no_runtime_fails_once_that_has_lasted():
    status = {"modelStatus": {"transitionStatus": "InvalidSpec", "lastFailureInfo": {"message": "No runtime found"}}}
    fault = found(rollout.progress(world_of(pooled()), {**service({}), "status": status}))["workload-refused"]
    assert (fault.evidence, fault.patience) == ("No runtime found", "medium")


def test_what_an_earlier_release_deployed_stays_until_it_is_edited():
    cluster, given = pooled(), [runtime(0), service(asking(1))]
    world = with_workload(cluster, given)
    earlier = plan._Rewriter(world, all_workloads(world.spec)[0], plan.Rules.GENERIC).planned(given)
    assert "nodeSelector" not in earlier.objects[0][1]["spec"]["predictor"]
    entry = json.dumps(asdict(index.Entry.of(earlier, [])))
    cluster.add("v1", "ConfigMap", index.NAME, "gpuready", data={"w": entry})
    for _, obj in earlier.objects:
        cluster.add(obj["apiVersion"], obj["kind"], "x", "default", spec=obj["spec"])

    (kept,) = plan.plan(with_workload(cluster, given)).present
    assert (kept.objects, len(kept.outdated)) == (earlier.objects, 2)
    (edited,) = plan.plan(with_workload(cluster, given, gpus=1, container="kserve-container", namespace="b")).present
    assert (edited.outdated, "nodeSelector" in edited.objects[1][1]["spec"]["predictor"]) == ((), True)


def predictor_of(world):
    (planned,) = (each for each in plan.plan(world).present if each.workload.name == "w")
    return planned.objects[0][1]["spec"]["predictor"]


def test_a_runtime_in_another_workload_gives_its_count():
    listed = {"r": {"definition": runtime(4)}, "w": {"definition": service({})}}
    world = world_of(pooled(), {"p": {"instance_type": "g6.12xlarge"}}, workloads=listed)
    assert predictor_of(world)["model"]["resources"]["limits"] == {"nvidia.com/gpu": 4}


def test_a_runtime_in_the_cluster_keeps_its_tolerations_and_may_not_ask_for_another_resource():
    cluster, theirs = pooled(), runtime(1, tolerations=[{"key": "own"}])
    cluster.add(theirs["apiVersion"], theirs["kind"], "x", "default", spec=theirs["spec"])
    listed = {"w": {"definition": service(asking(1))}}
    assert predictor_of(world_of(cluster, {"p": L4}, workloads=listed))["tolerations"][0] == {"key": "own"}
    renamed = {"p": L4 | {"time_slicing": {"replicas": 2, "rename": True}}}
    (fault,) = plan.plan(world_of(cluster, renamed, workloads=listed)).faults
    assert "ServingRuntime x adds a request for nvidia.com/gpu" in fault.message


def test_a_deployed_workload_is_not_refused_until_it_is_edited():
    cluster, given = pooled(), [runtime(1), service({"resources": {"limits": {"amd.com/gpu": 1}}})]
    world = with_workload(cluster, given)
    assert plan.plan(world).faults
    earlier = plan._Rewriter(world, all_workloads(world.spec)[0], plan.Rules.GENERIC).planned(given)
    cluster.add("v1", "ConfigMap", index.NAME, "gpuready", data={"w": json.dumps(asdict(index.Entry.of(earlier, [])))})
    for _, obj in earlier.objects:
        cluster.add(obj["apiVersion"], obj["kind"], "x", "default", spec=obj["spec"])
    assert plan.plan(with_workload(cluster, given)).present[0].objects == earlier.objects


@pytest.mark.parametrize(
    ("kind", "observed", "count"), [("InferenceService", 2, 1), ("RayService", 1, 1), ("RayService", 2, 0)]
)
def test_a_ready_from_before_an_edit_does_not_end_the_wait(kind, observed, count):
    live = service({}) if kind == "InferenceService" else custom(kind, {"rayClusterConfig": ray(1)["spec"]})
    live["metadata"] |= {"namespace": "default", "generation": 2}
    live["status"] = {**conditions("Ready", "True"), "observedGeneration": observed}
    cluster = pooled()
    cluster.add("v1", "Pod", "new", "default", spec={"containers": []}, status={"phase": "Pending"})
    cluster.objects["Pod", "new"]["metadata"] |= {
        "labels": {"serving.kserve.io/inferenceservice": "x", "pod-template-hash": "b"},
        "annotations": {plan.OWNER: f"{kind} default/x", plan.TEMPLATE: "earlier"},
    }
    assert len(waits(rollout.progress(world_of(cluster), live))) == count


@pytest.mark.parametrize("product", ["NVIDIA-A100-SXM4-40GB", "NVIDIA-A100-PCIE-40GB", "NVIDIA-A100-SXM4-40GB-SHARED"])
def test_a_product_must_be_spelt_as_on_the_node(product):
    key, own = "nvidia.com/gpu.product", "NVIDIA-A100-SXM4-40GB"
    cluster = pooled(members=("gpu-0",))
    cluster.edit("Node", "gpu-0", {key: own})
    faults = plan.plan(with_workload(cluster, pod(nodeSelector={key: product}))).faults
    assert [product in each.message for each in faults] == [True] * (product != own)
