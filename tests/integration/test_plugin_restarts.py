"""A run that restarts a device plugin ends only once the new one hands out GPUs."""

import pytest

from lab.objects import is_true
from tests.harness import eventually
from tests.integration.helm_support import mirrored, start_as_documented
from tests.integration.openshift import NO_AWS, pool

pytestmark = pytest.mark.slow

# The Node goes on showing the old plugin's GPUs, and the new pod is Ready well before the kubelet has heard from it.
SLOW_KUBELET = {"node-status": 600, "plugin-register": 5}


def plugin_pods(cluster, app):
    pods = cluster.items("v1", "Pod")
    return {pod["metadata"]["uid"]: pod for pod in pods if pod["metadata"].get("labels", {}).get("app") == app}


def is_admitted(cluster, name, node, resource):
    container = {"name": "main", "image": "registry.example.com/job:1", "resources": {"limits": {resource: "1"}}}
    spec = {"nodeName": node, "containers": [container]}
    cluster.lab.api.create(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "default"}, "spec": spec}
    )
    eventually(lambda: cluster.get("v1", "Pod", name, "default")["status"]["phase"] != "Pending")
    return is_true(cluster.get("v1", "Pod", name, "default"), "Ready")


def test_intels_plugin(start_cluster):
    def arc(**intel):
        pools = {"arc": {"node_selector": {"kubernetes.io/hostname": "arc-0"}, "vendor": "intel", "intel": intel}}
        return mirrored(cluster, {"gpuready_pools": pools})

    cluster = start_as_documented(start_cluster, "intel")
    cluster.run(arc(shared=2, policy="balanced")).verified()
    cluster.lab.delays |= {"intel-operator-reconcile": 4, **SLOW_KUBELET}
    for name, monitoring in (("policy", False), ("monitoring", True)):
        old = plugin_pods(cluster, "intel-gpu-plugin")
        cluster.run(arc(shared=2, policy="packed", monitoring=monitoring)).verified()
        assert not old.keys() & plugin_pods(cluster, "intel-gpu-plugin").keys(), name
        assert is_admitted(cluster, name, "arc-0", "gpu.intel.com/i915"), name
    assert cluster.run(arc(shared=2, policy="packed", monitoring=True)).verified().writes == []


def test_nvidias_plugin_beside_a_gpu_node_outside_the_pools(start_cluster):
    cluster = start_cluster("openshift-aws", nodes=[{"name": "theirs", "gpu": "L4"}])
    cluster.run(pool(), env=NO_AWS).verified()
    (node,) = (each["metadata"]["name"] for each in cluster.nodes("infer"))
    eventually(lambda: cluster.items("nvidia.com/v1", "ClusterPolicy")[0]["status"]["state"] == "ready")
    old = plugin_pods(cluster, "nvidia-device-plugin-daemonset")
    cluster.lab.delays |= SLOW_KUBELET

    edited = pool() | {"gpuready_cluster_policy": {"devicePlugin": {"env": [{"name": "A", "value": "b"}]}}}
    cluster.run(edited, env=NO_AWS).verified()
    now = plugin_pods(cluster, "nvidia-device-plugin-daemonset")
    assert [uid in old for uid, pod in now.items() if pod["spec"]["nodeName"] == node] == [False]
    assert is_admitted(cluster, "job", node, "nvidia.com/gpu")
    assert cluster.run(edited, env=NO_AWS).verified().writes == []
