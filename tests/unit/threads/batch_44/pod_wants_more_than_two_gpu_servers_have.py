"""Six bare-metal workers have two idle GPUs each, and a training pod stays Pending."""

from tests.unit.saved_cluster import GPU
from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/NVIDIA/k8s-device-plugin/issues/147"
SUBJECT = "GPU pod"
CAUSE = (
    "The pod asks for more GPUs than any one node has (two), and a pod cannot take GPUs from several nodes. "
    "Split the job into pods of at most two GPUs."
)
FINDING = "pod-too-large"
NAMES = ["cannot span nodes"]


def build():
    cluster = no_operator()
    for index in range(6):
        cluster.node(f"gpu-{index}", {}, {GPU: 2})
        name, labels = f"nvidia-device-plugin-daemonset-x{index}k4d", {"name": "nvidia-device-plugin-ds"}
        cluster.pod(name, "kube-system", f"gpu-{index}", ["nvidia-device-plugin-ctr"], labels=labels)
    cluster.pending("7 Insufficient nvidia.com/gpu", count=6, name="trainer")
    return cluster
