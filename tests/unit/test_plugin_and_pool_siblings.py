"""Variations on threads about device plugins, MIG and node pools, each with a neighbour that has another cause."""

import pytest

from tests.unit.saved_cluster import GPU, MIG_MANAGER, NFD, NS, PLUGIN, conditions, diagnosed
from tests.unit.test_thread_neighbours import thread
from tests.unit.thread_clusters import kubernetes


def said(cluster, tmp_path):
    found = diagnosed(cluster.save(tmp_path / "saved", form="json")).report["findings"]
    return "\n".join(f"{each['severity']}: {each['message']} {each['next_step']}" for each in found)


def use_image(cluster, pod, image):
    cluster.objects["Pod", pod]["spec"]["containers"][0]["image"] = image


@pytest.mark.parametrize(
    ("types", "asked", "words"),
    [
        ("g6.8xlarge", '"cpu":"32"', "32 of cpu"),
        ("g6.8xlarge g6.12xlarge", f'"{GPU}":"8"', "g6.12xlarge, has at most 4"),
        ("g5.xlarge g6e.xlarge", '"memory":"31Gi"', "g6e.xlarge, has at most 30 GiB"),
        ("g6.8xlarge", '"memory":"60Gi"', "If that disk is too small"),
        ("g6.8xlarge g9.huge", '"memory":"600Gi"', "If that disk is too small"),
        ("g6.8xlarge", '"memory":"x"', "If that disk is too small"),
    ],
)
def test_karpenters_refusal_is_compared_with_the_machine_types(tmp_path, types, asked, words):
    cluster = thread("release_runner_memory_exceeds_g6_8xlarge")["build"]()
    message = (
        f"no instance type has enough resources, requirements=node.kubernetes.io/instance-type In [{types}], "
        f'resources={{{asked},"ephemeral-storage":"150Gi","{GPU}":"1"}}'
    )
    cluster.edit("Event", "l4-runner-workflow.1", message=message)
    assert words in said(cluster, tmp_path)


@pytest.mark.parametrize("pool", ["gpu", "g6e-2xlarge", "m5-large"])
@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("ignoring nodepool, not ready", "that is not Ready"),
        ("skipping, no resolved instance types found", "gets no instance types"),
        ("", "not sold in this region"),
    ],
)
def test_only_a_gpu_pool_that_karpenter_skips_explains_a_pod(tmp_path, pool, line, words):
    cluster = thread("a100_pool_type_not_sold_in_region")["build"]()
    cluster.log("karpenter-5d8c7b9f6-hx4rk", "controller", f'{{"message":"{line}","NodePool":{{"name":"{pool}"}}}}')
    if not line:
        message = "NodePool requirements filtered out all compatible available instance types"
        cluster.event("NodePool", pool, "default", "NoCompatibleInstanceTypes", message)
    assert (words in said(cluster, tmp_path)) == (pool != "m5-large")


@pytest.mark.parametrize(
    ("slices", "message", "words"),
    [
        (0, "No node in the default node-pool has nvidia.com/mig-1g.5gb resources.", "no node offers"),
        (7, "No node in the default node-pool has rdma/ib resources.", "KAI sees no node with rdma/ib"),
        (7, "Max CPU resources available in a single node in the a node-pool is topped at 8 cores.", "more CPU than"),
    ],
)
def test_kai_is_doubted_only_where_a_node_contradicts_it(tmp_path, slices, message, words):
    cluster = thread("kai_denies_mig_resource_that_one_node_offers")["build"]()
    cluster.offer({"nvidia.com/mig-1g.5gb": slices})
    cluster.edit("Pod", "decode-worker", status=conditions("PodScheduled", "False", "Unschedulable", message))
    text = said(cluster, tmp_path)
    assert words in text and "that is a bug" not in text


@pytest.mark.parametrize(
    ("way", "release", "old"),
    [
        ("timeSlicing", "0.11.0", True),
        ("timeSlicing", "0.12.0", False),
        ("mps", "0.14.5", True),
        ("mps", "0.15.0", False),
    ],
)
def test_a_plugin_that_predates_a_way_of_sharing_is_named(tmp_path, way, release, old):
    cluster = kubernetes()
    config = f"version: v1\nsharing:\n  {way}:\n    resources:\n    - name: {GPU}\n      replicas: 4"
    cluster.add("v1", "ConfigMap", "shares", NS, data={"any": config})
    cluster.edit("ClusterPolicy", "policy", spec={"devicePlugin": {"config": {"name": "shares", "default": "any"}}})
    use_image(cluster, PLUGIN, f"nvcr.io/nvidia/k8s-device-plugin:v{release}")
    assert (f"device plugin {release} predates" in said(cluster, tmp_path)) == old


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"labels": {f"{NFD}amd-gpu": "true"}}, "info: The pod wants a GPU"),
        ({"status": {"allocatable": {"amd.com/gpu": "1"}}}, "info: The pod wants a GPU"),
        (
            {"labels": {f"{NFD}amd-gpu": "true"}, "spec": {"taints": [{"key": "own", "effect": "NoSchedule"}]}},
            "does not tolerate the taint own",
        ),
    ],
)
def test_another_vendors_plugin_is_blamed_only_if_it_skips_the_nodes(tmp_path, change, words):
    cluster = thread("amd_vf_node_misses_default_nfd_label_in_selector")["build"]()
    cluster.edit("Node", "gpu-0", **change)
    assert words in said(cluster, tmp_path)


def test_a_manager_that_finds_the_socket_is_not_blamed_for_a_refused_reset(tmp_path):
    cluster = thread("mig_manager_main_image_reset_blocked_by_persistenced")["build"]()
    use_image(cluster, MIG_MANAGER, "nvcr.io/nvidia/cloud-native/k8s-mig-manager:v0.14.0")
    assert "something on the host holds the GPU" in said(cluster, tmp_path)


def test_each_leaking_master_is_told_of_the_leak_and_not_to_raise_its_limit(tmp_path):
    text = said(thread("nfd_standby_masters_leak_until_oomkilled")["build"](), tmp_path)
    assert text.count("not the leader leaks") == 2 and "Raise the limit" not in text
