"""Nodes and adopted objects are left as they were found, and copies of our objects are left alone."""

import pytest

from lab.standins.olm import subscribe
from tests.harness import eventually
from tests.integration.day2_support import openshift, succeeded
from tests.integration.openshift import MACHINE_API, edit, new, policy, pool

CONFIRMED = {"gpuready_confirm": "lab"}
GPU_NAMESPACE = "nvidia-gpu-operator"
ACCELERATOR = {"cluster-api/accelerator": "NVIDIA-L40S-PRIVATE"}
TEAM = {"key": "team", "value": "a", "effect": "NoSchedule"}
REPAIR = {"key": "repair", "effect": "NoSchedule"}
PARTS = ("daemonsets", "dcgm", "dcgmExporter", "devicePlugin", "gfd", "nodeStatusExporter", "operator", "toolkit")


def now(cluster, obj):
    return cluster.lab.api.get(
        obj["apiVersion"], obj["kind"], *(obj["metadata"].get(key) for key in ("name", "namespace"))
    )


def content(obj):
    return obj["metadata"].get("labels"), obj["metadata"].get("annotations"), obj.get("spec"), obj.get("data")


@pytest.mark.slow
def test_a_selected_node_stays_selected_through_maintenance_and_gets_its_own_back(start_cluster):
    metal = {"name": "metal", "gpu": "L40S", "labels": {**ACCELERATOR, "team": "a", "site": "x"}, "taints": [TEAM]}
    cluster = openshift(start_cluster, nodes=[metal], faults=["broken-gpu"])
    inventory = pool(node_selector=ACCELERATOR, labels={"team": "b", "site": "x"}, taints=["team=b:NoSchedule"])
    assert cluster.run(inventory).ids() == ["proof-failed"]
    (node,) = cluster.nodes("infer")
    assert {**ACCELERATOR, "team": "b"}.items() <= node["metadata"]["labels"].items()

    tolerations = policy(cluster)["spec"]["daemonsets"]["tolerations"]
    edit(cluster, node, {"spec": {"taints": [*node["spec"]["taints"], REPAIR]}})
    checked = succeeded(cluster.run(inventory, check=True))
    assert ("drift" in checked.ids("warning"), checked.diffs) == (False, [])

    cluster.lab.faults.clear()
    cluster.run(pool(labels={}, taints=[], node_selector=ACCELERATOR)).verified()
    assert policy(cluster)["spec"]["daemonsets"]["tolerations"] == tolerations
    assert now(cluster, node)["spec"]["taints"] == [TEAM, REPAIR]
    assert metal["labels"].items() <= now(cluster, node)["metadata"]["labels"].items()


def test_adopted_objects_get_their_values_back(start_cluster):
    cluster = openshift(start_cluster)
    api, automatic = cluster.lab.api, {"channel": "stable", "installPlanApproval": "Automatic"}
    kube = cluster.lab.kube
    subscribe(kube, "nfd", "openshift-nfd", "redhat-operators", **automatic)
    subscription = subscribe(kube, "gpu-operator-certified", GPU_NAMESPACE, "certified-operators", **automatic)
    eventually(lambda: all(api.items("apps/v1", "Deployment", where) for where in ("openshift-nfd", GPU_NAMESPACE)))
    spec = {part: {} for part in PARTS}
    spec["driver"] = {"version": "580.82.07", "repository": "nvcr.io/nvidia", "image": "driver"}
    workers = {"workerConfig": {"configData": "sources: {pci: {deviceLabelFields: [vendor]}}"}}
    limits = {"resourceLimits": {"gpus": [{"type": "NVIDIA-L40S-SHARED", "min": 0, "max": 1}]}}
    theirs = [
        subscription,
        api.create(new("nvidia.com/v1", "ClusterPolicy", "theirs", spec=spec), "oc"),
        api.create(new("nfd.openshift.io/v1", "NodeFeatureDiscovery", "theirs", "openshift-nfd", spec=workers), "oc"),
        api.create(new("autoscaling.openshift.io/v1", "ClusterAutoscaler", "default", spec=limits), "oc"),
    ]
    before = [content(now(cluster, obj)) for obj in theirs]

    def changed():
        return [obj["kind"] for obj, was in zip(theirs, before, strict=True) if content(now(cluster, obj)) != was]

    inventory = {
        **pool(autoscale={"min": 0, "max": 3}, taints=["team=a:NoExecute"], labels={"node-role.kubernetes.io/app": ""}),
        "gpuready_operator": {"version": "26.7.0"},
        "gpuready_driver": {"version": "580.105.08"},
        "gpuready_nfd": {"config": {"core": {"sleepInterval": "30s"}}},
        "gpuready_take_ownership": ["operator", "cluster_policy", "nfd"],
    }
    succeeded(cluster.run(inventory))
    assert changed() == ["Subscription", "ClusterPolicy", "NodeFeatureDiscovery", "ClusterAutoscaler"]
    assert succeeded(cluster.run(inventory)).writes == []

    fewer = {**inventory, "gpuready_operator": {"version": "default"}, "gpuready_nfd": {"config": {}}}
    succeeded(cluster.run({**fewer, "gpuready_driver": {"version": "default"}}))
    assert changed() == ["ClusterPolicy", "NodeFeatureDiscovery", "ClusterAutoscaler"]
    assert now(cluster, theirs[2])["spec"]["workerConfig"] == workers["workerConfig"]
    driver = policy(cluster)["spec"]["driver"]
    assert (driver["version"], driver["repository"], driver.get("image")) == ("", "", None)
    assert succeeded(cluster.run({**fewer, "gpuready_driver": {"version": "default"}})).writes == []

    succeeded(cluster.run(inventory))
    assert now(cluster, subscription)["spec"]["installPlanApproval"] == "Manual"
    gone = succeeded(cluster.run(CONFIRMED, "teardown"))
    assert (changed(), {"not-restored", "earlier-value-unknown"} & set(gone.ids("warning"))) == ([], set())


@pytest.mark.slow
def test_copies_of_our_objects_stay_and_an_adopted_namespace_loses_our_label(start_cluster):
    cluster = openshift(start_cluster)
    api = cluster.lab.api
    exempt = {"metadata": {"name": "openshift-nfd", "annotations": {"openshift.io/node-selector": ""}}}
    theirs = api.create(new("v1", "Namespace", "openshift-nfd") | exempt, "oc")
    inventory = {
        **pool(autoscale={"min": 0, "max": 2}),
        "gpuready_teams": {"ml": {"quota": {"infer": 1}, "queue": True}},
        "gpuready_monitoring": True,
    }
    succeeded(cluster.run(inventory))
    assert "openshift.io/cluster-monitoring" in now(cluster, theirs)["metadata"]["labels"]
    kinds = [("autoscaling.openshift.io/v1beta1", "MachineAutoscaler"), ("monitoring.coreos.com/v1", "PrometheusRule")]
    kinds += [("v1", "ResourceQuota"), ("v1", "ConfigMap"), ("v1", "Namespace")]
    kinds += [("kueue.x-k8s.io/v1beta2", kind) for kind in ("ResourceFlavor", "ClusterQueue", "LocalQueue")]
    copies = []
    for kind in kinds:
        original = cluster.items(*kind, label_selector="app.kubernetes.io/managed-by=gpuready")[0]
        metadata = {
            key: value for key, value in original["metadata"].items() if key in ("namespace", "labels", "managedFields")
        }
        body = {key: value for key, value in original.items() if key in ("spec", "data")}
        named = {**metadata, "name": original["metadata"]["name"] + "-copy"}
        copies.append(api.create({**new(*kind, ""), **body, "metadata": named}, "kubectl-create"))

    fewer = {**pool(replicas=0), "gpuready_teams": {"ml": {"state": "absent"}}, "gpuready_monitoring": False}
    for run in (cluster.run(fewer), cluster.run(CONFIRMED, "teardown")):
        assert [write for write in succeeded(run).writes if write.endswith("-copy")] == []
    assert [content(now(cluster, obj)) for obj in (theirs, *copies)] == list(map(content, (theirs, *copies)))
    assert [each["metadata"]["name"] for each in api.items(*kinds[0], MACHINE_API)] == [copies[0]["metadata"]["name"]]
    assert "-copy" in "".join(each["object"] for each in run.report["findings"] if each["id"] == "left-in-place")
