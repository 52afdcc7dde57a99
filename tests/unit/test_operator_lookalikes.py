"""Failures of the GPU Operator and Kueue with one detail changed, which changes the cause or rules it out."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import causes

from tests.unit.saved_cluster import GPU, NS, diagnosed
from tests.unit.threads.batch_43 import default_nvidiadriver_nodes_lack_owner_label as unowned
from tests.unit.threads.batch_43 import gke_triton_trtllm_plugin_library as triton
from tests.unit.threads.batch_43 import operator_plugin_overrides_hami_after_k3s_reboot as rivals
from tests.unit.threads.batch_44 import sandbox_plugin_cannot_update_nodefeature as discovery
from tests.unit.threads.batch_44 import vfio_bind_invalid_argument_in_cloud_vm as vfio
from tests.unit.threads.batch_45 import cuda_validator_pod_lacks_noexecute_toleration as evicted
from tests.unit.threads.batch_46 import kueue_orphaned_workload_same_name as orphan

OWNER = "nvidia.com/gpu-operator.driver.owner"
LEFT = "job-ml-job-ff6d8"
LOST = "\nleader election lost"
THROTTLED = "Waited for {} due to client-side throttling, not priority and fairness, request: GET:https://a/apis/b{}"


@pytest.fixture
def said(tmp_path):
    def words(cluster):
        findings = diagnosed(cluster.save(tmp_path / "saved", form="json")).report["findings"]
        return " ".join(f"{each['message']} {each['next_step']}" for each in findings)

    return words


def of_release(cluster, release):
    cluster.edit("ClusterPolicy", "policy", {"app.kubernetes.io/version": release})


@pytest.mark.parametrize(("owner", "words"), [("gone", "has gone there"), ("default", "No NVIDIADriver has a status")])
def test_a_nodes_owner_label_is_compared_with_its_driver(said, owner, words):
    cluster = unowned.build()
    cluster.edit("Node", "gpu-0", {OWNER: owner})
    assert words in said(cluster)


@pytest.mark.parametrize(
    ("spec", "words"),
    [({"default": True}, "Keep one default"), ({"nodeSelector": {f"{GPU}.present": "true"}}, f"{OWNER}=second")],
)
def test_a_second_driver_changes_who_owns_a_node(said, spec, words):
    cluster = unowned.build()
    cluster.add("nvidia.com/v1alpha1", "NVIDIADriver", "second", spec=spec)
    assert words in said(cluster)


def test_an_earlier_operator_needs_no_owner_label(said):
    cluster = unowned.build()
    of_release(cluster, "v26.3.1")
    assert OWNER not in said(cluster)


@pytest.mark.parametrize(("release", "blamed"), [("v1.11.0", True), ("v1.11.1", False), ("v25.3.0", False)])
def test_a_taint_is_blamed_only_where_the_test_pod_inherits_no_toleration(said, release, blamed):
    cluster = evicted.build()
    of_release(cluster, release)
    words = said(cluster)
    assert ("NoExecute" in words, "Something deletes" in words, "Terminating" in words) == (blamed, not blamed, False)


def test_a_test_pod_that_does_not_go_matters_if_it_holds_a_gpu(said):
    cluster = evicted.build()
    cluster.objects["Pod", "nvidia-cuda-validator-n7d4k"]["spec"]["containers"][0]["resources"] = {"limits": {GPU: "1"}}
    assert "holds a GPU" in said(cluster)


def test_a_manager_comes_before_the_validator_that_waits_for_it(said):
    cluster = vfio.build()
    cluster.edit("Node", "gpu-0", {"feature.node.kubernetes.io/cpu-cpuid.HYPERVISOR": None})
    words = said(cluster)
    assert "IOMMU is off" in words and "nested" not in words


def test_feature_discovery_is_known_in_the_plugins_image(said):
    cluster = discovery.build()
    cluster.objects["Pod", "gfd-gpu-0"]["spec"]["containers"][0]["image"] = "nvcr.io/nvidia/k8s-device-plugin:v0.18.2"
    assert "may not update nodefeatures" in said(cluster)


@pytest.mark.parametrize("kubelet", ["v1.30.6+k3s1", "v1.30.6-gke.1"])
def test_gkes_label_is_advised_only_on_gke(said, kubelet):
    cluster = rivals.build()
    cluster.edit("Node", "gpu-0", status={"nodeInfo": {"kubeletVersion": kubelet}})
    assert ("gke-no-default" in said(cluster)) == ("gke" in kubelet)


@pytest.mark.parametrize(("selected", "ready", "clashes"), [("on", 2, True), ("elsewhere", 2, False), ("on", 1, False)])
def test_a_rival_plugin_is_known_by_its_daemon_set_alone(said, selected, ready, clashes):
    cluster = rivals.build()
    for node in ("gpu-0", "gpu-1"):
        cluster.drop("Pod", f"hami-device-plugin-{node}")
    spec = {"template": {"spec": {"nodeSelector": {"gpu": selected}}}}
    cluster.edit("DaemonSet", "hami-device-plugin", spec=spec, status={"numberReady": ready})
    assert ("Two NVIDIA device plugins" in said(cluster)) == clashes


def test_an_unknown_image_may_lack_a_library_or_hide_it(said):
    cluster = triton.build()
    cluster.objects["Pod", "triton-0"]["spec"]["containers"][0]["image"] = "example.com/server:1"
    assert "another version or none, or keeps it off" in said(cluster)


@pytest.mark.parametrize(
    ("kind", "name", "change", "blamed"),
    [
        ("Workload", LEFT, {"metadata": {"ownerReferences": [{"kind": "Job", "name": "ml-job", "uid": "old"}]}}, True),
        ("Workload", LEFT, {"metadata": {"ownerReferences": [{"kind": "Job", "name": "ml-job", "uid": "new"}]}}, False),
        ("Workload", LEFT, {"metadata": {"creationTimestamp": "2025-01-01T02:10:00Z"}}, False),
        ("Job", "ml-job", {"labels": {"kueue.x-k8s.io/prebuilt-workload-name": LEFT}}, False),
        (
            "Pod",
            "kueue-controller-manager-6b8c-q4n",
            {"spec": {"containers": [{"name": "manager", "image": "registry.k8s.io/kueue/kueue:v0.7.0"}]}},
            False,
        ),
    ],
)
def test_only_an_earlier_jobs_workload_takes_the_name(said, kind, name, change, blamed):
    cluster = orphan.build()
    cluster.edit("Job", "ml-job", metadata={"uid": "new"})
    cluster.edit(kind, name, **change)
    words = said(cluster)
    assert ("needs that very name" in words) == blamed
    assert not (blamed and "has not released" in words)


@pytest.mark.parametrize(
    ("log", "words"),
    [
        (THROTTLED.format("1m3.2s", ""), "as much as 1m3s"),
        ('"Waited before sending request" delay="7.1s" reason="client-side throttling"', "as much as 7s"),
        (THROTTLED.format("1.05s", ""), "slow or out of reach"),
        (THROTTLED.format("11.2s", "?timeout=32s"), "slow or out of reach"),
        (THROTTLED.format("11.2s", "") + "\nconnection refused", "slow or out of reach"),
        ("error retrieving resource lock a/b: etcdserver: leader changed", "etcdserver: leader changed"),
    ],
)
def test_why_a_lease_was_lost(log, words):
    assert words in causes.recognised(log + LOST, causes.STACK).message


def test_throttling_alone_is_no_fault():
    assert causes.recognised(THROTTLED.format("11.2s", ""), causes.STACK) is None


def test_a_namespace_that_rbac_keeps_from_being_labelled_blames_no_webhook():
    log = f'unable to label namespace {NS} for the GPU Operator monitoring, err namespaces "{NS}" is forbidden'
    assert "the cluster does not let it" in causes.recognised(log, causes.STACK).message
