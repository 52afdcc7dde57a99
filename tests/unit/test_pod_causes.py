"""Causes of a user's GPU pod that lie in its selector, its claim, its neighbours or its choice of device."""

import pytest
from ansible_collections.gpuready.cluster.plugins.plugin_utils.health import causes, selectors

from tests.unit.saved_cluster import GPU, diagnosed
from tests.unit.thread_clusters import no_operator

I915 = "gpu.intel.com/i915"


def said(cluster, tmp_path):
    findings = diagnosed(cluster.save(tmp_path / "saved", form="json")).report["findings"]
    return " ".join(f"{each['message']} {each['next_step']}" for each in findings if "team/" in each["object"])


def term(key, operator, *values):
    return {"key": key, "operator": operator, "values": list(values)}


def test_a_selector_is_printed_as_kubernetes_does():
    terms = [term("b", "In", "x", "y"), term("c", "NotIn", "z"), term("d", "Exists"), term("e", "DoesNotExist")]
    selector = {"matchLabels": {"a": "1"}, "matchExpressions": [*terms, term("f", "Gt", "2"), term("g", "Lt", "3")]}
    assert selectors.printed(selector) == "a=1,b in (x,y),c notin (z),d,!e,f>2,g<3"


@pytest.mark.parametrize(
    ("labels", "words"),
    [
        (None, "selector, zone in (a,b) or metadata.name in (gone)."),
        ({"tier": "a"}, "in (gone), together with tier=a."),
        ({"tier": "b"}, "its selector. The pod selects tier=b, and the label's value is a."),
    ],
)
def test_the_selector_that_fails_is_printed(tmp_path, labels, words):
    cluster = no_operator()
    cluster.offer({GPU: 1})
    cluster.edit("Node", "gpu-0", {"tier": "a"})
    terms = [
        {"matchExpressions": [term("zone", "In", "a", "b")]},
        {"matchFields": [term("metadata.name", "In", "gone")]},
    ]
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    cluster.pending("2 node(s) didn't match Pod's node affinity/selector", nodeSelector=labels, affinity=affinity)
    assert words in said(cluster, tmp_path)


@pytest.mark.parametrize(
    ("pod", "container", "wasted"),
    [
        ("chat-redis-0", "main", True),
        ("chat-postgresql-7d9f8c6b5-x2x4k", "main", True),
        ("chat-0", "queue-proxy", True),
        ("redis-embedder-0", "main", False),
        ("nginx-vllm-0", "main", False),
    ],
)
def test_a_helper_that_holds_a_gpu_is_named(tmp_path, pod, container, wasted):
    cluster = no_operator()
    cluster.offer({GPU: 1})
    cluster.gpu_pod(pod, "gpu-0")["spec"]["containers"][0]["name"] = container
    cluster.pending(f"2 Insufficient {GPU}")
    assert ("need none" in said(cluster, tmp_path)) == wasted


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({}, "not set to share"),
        ({"args": ["-shared-dev-num=2"]}, "lets 2 containers"),
        ({"command": ["plugin", "-shared-dev-num=2"]}, "team/a. Wait for a pod"),
    ],
)
def test_intels_share_count_is_the_plugins_own(tmp_path, settings, words):
    cluster = no_operator()
    cluster.offer({I915: 2})
    cluster.pod("intel-gpu-plugin-x", "kube-system", "gpu-0", ["intel-gpu-plugin"])["spec"]["containers"][0] |= settings
    cluster.gpu_pod("a", "gpu-0", I915, 2)
    cluster.pending(f"2 Insufficient {I915}", I915)
    assert words in said(cluster, tmp_path)


@pytest.mark.parametrize(
    ("installed", "change", "words"),
    [
        (True, {"spec": {"schedulerName": "volcano"}}, "names another scheduler"),
        (True, {"labels": {"hami.io/webhook": "ignore"}}, "because it has the label"),
        (True, {}, "the webhook was down"),
        (False, {}, "cannot divide a GPU"),
    ],
)
def test_a_pod_that_went_around_hamis_scheduler(tmp_path, installed, change, words):
    cluster = no_operator()
    if installed:
        cluster.pod("hami-scheduler-x", "kube-system", "cpu-0", ["kube-scheduler"])
    cluster.pending(f"2 Insufficient {GPU}cores", f"{GPU}cores")
    cluster.edit("Pod", "waiting", **change)
    assert words in said(cluster, tmp_path)


@pytest.mark.parametrize(("claim", "reported"), [("accelerator", True), ("xpu-rdma", True), ("sriov-nic", False)])
def test_a_claim_counts_unless_it_is_named_after_another_device(tmp_path, claim, reported):
    cluster = no_operator()
    cluster.pending("2 cannot allocate all claims", resourceClaims=[{"name": claim}])
    cluster.objects["Pod", "waiting"]["spec"]["containers"][0]["resources"] = {}
    text = said(cluster, tmp_path)
    assert ("No free device matches" in text) == reported and "NVIDIA" not in text


@pytest.mark.parametrize(
    ("log", "facts", "expected"),
    [
        ("Use pytorch device_name: cpu", {}, "cuda-no-driver"),
        ("UserWarning: FP16 is not supported on CPU; using FP32 instead", {}, "cuda-no-driver"),
        ("Neither CUDA nor MPS are available - defaulting to CPU.", {}, "cuda-no-driver"),
        ("Using device: cpu", {"library_path": "has"}, "cuda-no-device"),
        ("Using device: cpu", {"distribution": ""}, "cuda-no-device"),
        ("Using device: cpu", {"gpus": "none"}, None),
        ("Device set to use cuda:0\nDevice set to use cpu", {}, None),
    ],
)
def test_a_program_that_chooses_the_cpu(log, facts, expected):
    found = causes.recognised(
        log, causes.LASTING, {"gpus": f"1 {GPU}", "working": "yes", "distribution": "GKE"} | facts
    )
    assert (found and found.cause.id) == expected


@pytest.mark.parametrize(
    ("settings", "facts", "idle"),
    [
        ("tensor_parallel_size=1, data_parallel_size=1", {}, True),
        ("tp_size=1, dp_size=1", {}, True),
        ("tensor_parallel_size=1, pipeline_parallel_size=2", {}, False),
        ("tp_size=1, dp_size=2", {}, False),
        ("tensor_parallel_size=16", {}, False),
        ("tensor_parallel_size=1", {"several": ""}, False),
        ("tensor_parallel_size=1", {"fraction": "yes"}, False),
    ],
)
@pytest.mark.parametrize("error", ["CUDA out of memory", "No available memory for the cache blocks"])
def test_a_model_on_one_of_several_gpus(settings, facts, idle, error):
    found = causes.recognised(f"{settings}\n{error}", causes.WORKLOAD, {"several": "yes"} | facts)
    assert ("parallelism is off" in found.message) == idle
