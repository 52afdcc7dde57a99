"""What a run waits for on the way to working NVIDIA GPUs, and what ends that wait."""

from ansible_collections.gpuready.cluster.plugins.plugin_utils.components.nfd import NfdInstance
from ansible_collections.gpuready.cluster.plugins.plugin_utils.components.nvidia import policy

from tests.unit.nvidia_support import pooled, waits, world_of
from tests.unit.saved_cluster import DRIVER, NFD, conditions


def with_nfd_progressing(cluster):
    cluster.edit("NodeFeatureDiscovery", "nfd", status=conditions("Progressing", "True"))
    cluster.add("apps/v1", "Deployment", "nfd-master", "openshift-nfd", status={"availableReplicas": 1})
    cluster.add("apps/v1", "DaemonSet", "nfd-worker", "openshift-nfd", status={"numberReady": 2})
    return cluster


def unscan(cluster, node):
    labels = cluster.objects["Node", node]["metadata"]["labels"]
    cluster.edit("Node", node, {label: None for label in labels if label.startswith(NFD)})


def test_nfd_is_awaited_on_the_pools_nodes_alone():
    cluster = with_nfd_progressing(pooled())
    unscan(cluster, "gpu-1")
    assert waits(NfdInstance().steps(world_of(cluster))) == []
    unscan(cluster, "gpu-0")
    assert waits(NfdInstance().steps(world_of(cluster))) == [("Node gpu-0", "NFD has not scanned it yet")]
    cluster.edit("Deployment", "nfd-master", status={"availableReplicas": 0})
    assert "nfd-master" in waits(NfdInstance().steps(world_of(cluster)))[0][1]


def test_a_gpu_node_outside_the_pools_does_not_hold_up_the_cluster_policy():
    cluster = pooled()
    cluster.downstream("gpu-1")
    world = world_of(cluster)
    assert waits(policy.readiness(world, cluster.objects["ClusterPolicy", "policy"])) == []
    cluster.state(DRIVER, "nvidia-driver-ctr", {"running": {}})
    ((subject, reason),) = waits(policy.readiness(world_of(cluster), cluster.objects["ClusterPolicy", "policy"]))
    assert subject == "Node gpu-0" and "driver pod is not ready" in reason
