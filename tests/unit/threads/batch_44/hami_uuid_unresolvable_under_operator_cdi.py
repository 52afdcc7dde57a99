"""On k3s with HAMi, shared-GPU pods fail to start under a recent GPU Operator."""

from tests.unit.saved_cluster import GPU
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/Project-HAMi/HAMi/issues/1106"
SUBJECT = "container toolkit"
CAUSE = (
    "GPU Operator 25.10 turns CDI on, so the runtime looks up the GPU UUID that HAMi's plugin passes by environment "
    "variable as a management.nvidia.com/gpu CDI device, which does not exist. Turning the operator's CDI off fixed it."
)
FINDING = "cdi-unresolvable"
NAMES = ["HAMi", "cdi.enabled to false"]


def build():
    cluster = kubernetes()
    cluster.edit("ClusterPolicy", "policy", spec={"cdi": {"enabled": True}, "devicePlugin": {"enabled": False}})
    operator = [{"name": "gpu-operator", "image": "nvcr.io/nvidia/gpu-operator:v25.10.0"}]
    cluster.edit("Pod", "gpu-operator-7d9f-x2x", spec={"containers": operator})
    cluster.drop("DaemonSet", "nvidia-device-plugin-daemonset")
    cluster.drop("Pod", "train")
    for node in ("gpu-0", "gpu-1"):
        cluster.drop("Pod", f"nvidia-device-plugin-daemonset-{node}")
        labels = {"gpu": "on", f"{GPU}.product": "Tesla-V100-SXM3-32GB", "node.kubernetes.io/instance-type": "k3s"}
        cluster.edit("Node", node, labels, status={"nodeInfo": {"kubeletVersion": "v1.31.4+k3s1"}})
        plugin = cluster.pod(f"hami-device-plugin-{node}", "kube-system", node, ["device-plugin"])
        plugin["spec"]["containers"][0]["image"] = "projecthami/hami:v2.7.1"
        cluster.offer({GPU: 80}, node)
    cluster.gpu_pod("shared", "gpu-0")["spec"] |= {"schedulerName": "hami-scheduler", "runtimeClassName": "nvidia"}
    said = (
        "failed to create containerd task: failed to create shim task: OCI runtime create failed: could not apply "
        "required modification to OCI specification: error modifying OCI spec: failed to inject CDI devices: "
        "unresolvable CDI devices management.nvidia.com/gpu=GPU-59ab1128-0000-4000-8000-000000000000: unknown"
    )
    cluster.crash("shared", "main", exitCode=128, reason="StartError", message=said)
    cluster.event("Pod", "shared", "team", "Failed", f"Error: {said}")
    return cluster
