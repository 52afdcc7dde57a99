"""On a Docker node, a GPU pod that names the nvidia runtime class stays in ContainerCreating."""

from tests.unit.saved_cluster import GPU
from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/Mirantis/cri-dockerd/pull/350"
SUBJECT = "container toolkit"
CAUSE = (
    "The node runs Docker through cri-dockerd, which up to v0.3.11 refuses any RuntimeClass handler but docker, so "
    "runtimeClassName: nvidia cannot work. A later cri-dockerd passes the handler on to Docker."
)
FINDING = "runtime-not-configured"
NAMES = ["does not pass a RuntimeClass on"]


def build():
    cluster = no_operator()
    socket = {"kubeadm.alpha.kubernetes.io/cri-socket": "unix:///var/run/cri-dockerd.sock"}
    info = {"containerRuntimeVersion": "docker://25.0.3"}
    cluster.edit("Node", "gpu-0", metadata={"annotations": socket}, status={"nodeInfo": info})
    cluster.pod("nvidia-device-plugin-daemonset-r8m2k", "kube-system", "gpu-0", ["nvidia-device-plugin-ctr"])
    cluster.offer({GPU: 1})
    cluster.add("node.k8s.io/v1", "RuntimeClass", "nvidia", handler="nvidia")
    cluster.gpu_pod("gpu-test", "gpu-0")
    cluster.edit("Pod", "gpu-test", spec={"runtimeClassName": "nvidia"}, status={"phase": "Pending"})
    cluster.wait("gpu-test", "main", "ContainerCreating")
    said = 'Failed to create pod sandbox: rpc error: code = Unknown desc = RuntimeHandler "nvidia" not supported'
    cluster.event("Pod", "gpu-test", "team", "FailedCreatePodSandBox", said)
    return cluster
