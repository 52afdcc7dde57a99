"""One GPU pod cannot be created on a CRI-O node with CDI, while its neighbours run."""

from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/cloud-native-docs/pull/403"
SUBJECT = "container toolkit"
CAUSE = (
    "The pod sets hostUsers: false, so nvidia-cdi-hook runs as the remapped user and cannot read the OCI bundle's "
    "config.json. GPU pods in user namespaces are unsupported: leave hostUsers out or set it to true."
)
FINDING = "runtime-misconfigured"
NAMES = ["own user namespace"]


def build():
    cluster = kubernetes()
    cluster.edit("ClusterPolicy", "policy", spec={"cdi": {"enabled": True}})
    cluster.edit("Node", "gpu-0", status={"nodeInfo": {"containerRuntimeVersion": "cri-o://1.34.2"}})
    cluster.gpu_pod("serve", "gpu-0")
    cluster.gpu_pod("notebook", "gpu-0")
    cluster.edit("Pod", "notebook", spec={"hostUsers": False}, status={"phase": "Pending"})
    said = "container create failed: read status from sync socket: No such process"
    cluster.wait("notebook", "main", "CreateContainerError", said)
    cluster.event("Pod", "notebook", "team", "Failed", f"Error: {said}")
    return cluster
