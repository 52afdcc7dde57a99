"""On a node set aside for vGPU virtual machines, the vGPU manager never gets past its init container."""

from tests.unit.saved_cluster import GPU, NS, conditions
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/pull/1791"
SUBJECT = "GPU Operator sandbox workloads"
CAUSE = (
    "The rewritten k8s-driver-manager relabels the node with an update call, and the nvidia-vgpu-manager service "
    "account's ClusterRole lacks the update verb on nodes. Fixed in k8s-driver-manager, which now does without it."
)
FINDING = "rbac-denied"
NAMES = ["nvidia-vgpu-manager update nodes", "upgrade"]


def build():
    cluster = kubernetes()
    spec = {"sandboxWorkloads": {"enabled": True}, "vgpuManager": {"enabled": True}}
    status = {"state": "notReady", **conditions("Error", "True", "OperandNotReady")}
    cluster.edit("ClusterPolicy", "policy", spec=spec, status=status)
    cluster.bare()
    labels = {f"{GPU}.present": "true", f"{GPU}.workload.config": "vm-vgpu", f"{GPU}.deploy.vgpu-manager": "true"}
    cluster.edit("Node", "gpu-0", labels)
    cluster.pod("nfd-worker-gpu-0", NS, "gpu-0", ["nfd-worker"])
    name = "nvidia-vgpu-manager-daemonset-k4w7d"
    app = {"app": "nvidia-vgpu-manager-daemonset"}
    cluster.pod(name, NS, "gpu-0", ["nvidia-vgpu-manager-ctr"], ["k8s-driver-manager"], app)
    cluster.edit("Pod", name, spec={"serviceAccountName": "nvidia-vgpu-manager"}, status={"phase": "Pending"})
    cluster.wait(name, "nvidia-vgpu-manager-ctr", "PodInitializing")
    at = "time=2025-10-15T17:01:19Z level="
    log = (
        f"{at}info msg=Starting driver uninstallation process\n"
        f"{at}info msg=Fetching current component labels\n"
        f"{at}info msg=Shutting down all GPU clients on the current node by disabling their component-specific "
        "nodeSelector labels\n"
        f"{at}fatal msg=failed to evict GPU operator components: failed to update labels of node gpu-0: "
        f'nodes "gpu-0" is forbidden: User "system:serviceaccount:{NS}:nvidia-vgpu-manager" cannot update resource '
        '"nodes" in API group "" at the cluster scope'
    )
    cluster.crash(name, "k8s-driver-manager", log)
    return cluster
