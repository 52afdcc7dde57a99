"""The upgrade playbook under OLM."""

import pytest

from lab.standins.olm import subscribe
from tests.harness import eventually
from tests.integration.day2_support import NO_AWS, OLM, is_running, names, openshift, pools, succeeded
from tests.integration.export_support import export

NAMESPACE = "nvidia-gpu-operator"
STATE = "nvidia.com/gpu-driver-upgrade-state"


def at(version, **more):
    return {**pools(infer={"replicas": 2}), "gpuready_operator_version": version, **more}


def installed(cluster):
    found = cluster.lab.api.items(OLM, "ClusterServiceVersion", NAMESPACE)
    return [csv["spec"]["version"] for csv in found if "olm.copiedFrom" not in csv["metadata"].get("labels", {})]


def approved(cluster):
    plans = sorted(cluster.lab.api.items(OLM, "InstallPlan", NAMESPACE), key=lambda plan: plan["spec"]["generation"])
    return [p["spec"]["clusterServiceVersionNames"][0].partition(".v")[2] for p in plans if p["spec"]["approved"]]


def driver_pods(cluster):
    return cluster.items("v1", "Pod", NAMESPACE, label_selector="app.kubernetes.io/component=nvidia-driver")


@pytest.mark.slow
def test_hop_by_hop_to_the_wanted_version_and_no_further(start_cluster):
    cluster = openshift(start_cluster, version="4.18", leaps=False)
    cluster.run(at("25.3.0", gpuready_operator_channel="stable")).verified()
    pod = cluster.start_gpu_pod("train", names(cluster.nodes("infer"))[0])  # no controller: the operator gives up on it

    assert "upgrade-wanted" in succeeded(cluster.run(at("25.10.1"))).ids("warning")
    cluster.run(at("25.10.1"), "upgrade").refused("driver rollout", "default/train")
    cluster.run(at("25.11.0"), "upgrade").refused("version-missing")
    drain = at("25.10.1", gpuready_disruption="drain")
    planned = succeeded(cluster.run(drain, "upgrade", check=True))
    assert (planned.writes, "from 25.3.0 to 25.10.1" in planned.output) == ([], True)
    assert (installed(cluster), is_running(cluster, pod)) == (["25.3.0"], True)

    cluster.run(drain, "upgrade").verified()
    assert (installed(cluster), approved(cluster)) == (["25.10.1"], ["25.3.0", "25.3.4", "25.10.1"])
    for labels in (node["metadata"]["labels"] for node in cluster.nodes("infer")):
        assert (labels[STATE], labels["nvidia.com/cuda.driver-version.full"]) == ("upgrade-done", "580.105.08")
    assert cluster.run(drain, "upgrade").verified().writes == []
    cluster.run(at("25.3.4"), "upgrade").refused("downgrade-refused")


@pytest.mark.slow
def test_a_leap_past_the_wanted_version_is_never_approved_and_a_pinned_driver_is_followed_too(start_cluster):
    cluster = openshift(start_cluster, version="4.18")
    pinned = {"gpuready_driver": "570.124.06", "gpuready_operator_channel": "stable"}
    cluster.run(at("25.3.4", **pinned)).verified()
    eventually(lambda: len(cluster.lab.api.items(OLM, "InstallPlan", NAMESPACE)) == 2)  # the leap to 26.7.0
    before = names(driver_pods(cluster))
    (policy,) = cluster.items("nvidia.com/v1", "ClusterPolicy")

    done = cluster.run(at("25.10.1"), "upgrade").verified()
    assert (installed(cluster), approved(cluster)) == (["25.10.1"], ["25.10.1"])
    assert cluster.items("nvidia.com/v1", "ClusterPolicy")[0]["metadata"]["uid"] == policy["metadata"]["uid"]
    assert len(after := names(driver_pods(cluster))) == 2 and not set(before) & set(after)
    assert [node["metadata"]["labels"][STATE] for node in cluster.nodes("infer")] == ["upgrade-done"] * 2
    assert sum(write.startswith("patch pods/") for write in done.writes) == 2  # proven again, on the same driver


def test_an_adopted_operator_moves_only_as_asked_and_a_stalled_rollout_needs_consent(start_cluster):
    cluster = openshift(start_cluster, version="4.18")
    api, package = cluster.lab.api, "gpu-operator-certified"
    spec = {"channel": "stable", "installPlanApproval": "Manual", "startingCSV": f"{package}.v25.10.1"}
    subscribe(cluster.lab.kube, package, NAMESPACE, "certified-operators", **spec)
    api.patch(api.get("v1", "Namespace", NAMESPACE), {"metadata": {"annotations": {"openshift.io/node-selector": ""}}})
    inventory = pools(infer={})
    cluster.run(inventory).verified()
    offer = eventually(lambda: [p for p in api.items(OLM, "InstallPlan", NAMESPACE) if not p["spec"]["approved"]])[0]
    assert cluster.run(inventory, "upgrade").verified().writes == []
    cluster.run({**inventory, "gpuready_operator_version": "26.3.3"}, "upgrade").refused("upgrade-overshoots", "26.7.0")

    (node,) = names(cluster.nodes("infer"))
    pod = cluster.start_gpu_pod("train", node)
    api.patch(offer, {"spec": {"approved": True}})
    eventually(lambda: cluster.nodes("infer")[0]["metadata"]["labels"][STATE] == "upgrade-failed")
    held = cluster.run(inventory, "upgrade").refused("default/train").finding("driver-upgrade-held")
    assert (held["nodes"], "podDeletion" in held["evidence"], is_running(cluster, pod)) == ([node], True, True)
    cluster.run({**inventory, "gpuready_disruption": "drain"}, "upgrade").verified()
    assert not cluster.nodes("infer")[0]["spec"].get("unschedulable")


@pytest.mark.slow
def test_a_failed_rollout_that_brings_no_new_image_is_resumed(start_cluster):
    cluster = start_cluster("hand-made", replicas=2)
    cluster.lab.env.update(NO_AWS)
    api, (inventory, _) = cluster.lab.api, export(cluster)
    api.delete(cluster.get("nvidia.com/v1alpha1", "NVIDIADriver", "gpu-driver"))  # as the export advises
    nodes = names(cluster.items("v1", "Node", label_selector=STATE))
    pods = [cluster.start_gpu_pod(f"train-{index}", node) for index, node in enumerate(nodes)]
    tolerations = [{"key": key, "operator": "Exists"} for key in ("nvidia.com/gpu", "dedicated")]
    api.patch(
        cluster.items("nvidia.com/v1", "ClusterPolicy")[0], {"spec": {"daemonsets": {"tolerations": tolerations}}}
    )
    (failed,) = names(eventually(lambda: cluster.items("v1", "Node", label_selector=f"{STATE}=upgrade-failed")))
    for pod in pods:
        api.delete(pod)
    eventually(lambda: not api.items("v1", "Pod", "default"))

    planned = succeeded(cluster.run(inventory, "upgrade", check=True)).report["effects"]
    assert [each["object"] for each in planned if each["action"] == "restart"].count(f"Node {failed}") == 1
    cluster.run(inventory, "upgrade").verified()
    after = cluster.items("v1", "Node", label_selector=f"{STATE}=upgrade-done")
    assert names(after) == nodes and not any(node["spec"].get("unschedulable") for node in after)
