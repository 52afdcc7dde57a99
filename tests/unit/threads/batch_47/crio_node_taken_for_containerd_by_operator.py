"""After an operator upgrade on CRI-O nodes, the toolkit pod keeps restarting."""

from tests.unit.saved_cluster import TOOLKIT
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/issues/290"
SUBJECT = "container toolkit"
CAUSE = (
    "GPU Operator 1.9.0 does not recognise the nodes' cri-o:// runtime string and falls back to containerd, so the "
    "toolkit configures and signals a containerd that the CRI-O nodes do not have. Fixed in 1.9.1."
)
FINDING = "toolkit-crash"
NAMES = ["falls back to containerd", "upgrade the operator"]


def build():
    cluster = kubernetes()
    for node in ("cpu-0", "gpu-0", "gpu-1"):
        cluster.edit("Node", node, status={"nodeInfo": {"containerRuntimeVersion": "cri-o://1.21.4"}})
    cluster.edit("ClusterPolicy", "policy", spec={"operator": {"defaultRuntime": "crio"}})
    operator = [{"name": "gpu-operator", "image": "nvcr.io/nvidia/gpu-operator:v1.9.0"}]
    cluster.edit("Pod", "gpu-operator-7d9f-x2x", spec={"containers": operator})
    cluster.log(
        "gpu-operator-7d9f-x2x",
        "gpu-operator",
        "Unable to get runtime info for node gpu-0: runtime not recognized: cri-o://1.21.4\n"
        "Unable to get runtime info from the cluster, defaulting to containerd\nUsing container runtime: containerd",
    )
    cluster.objects["Pod", TOOLKIT]["spec"]["containers"][0]["env"] = [{"name": "RUNTIME", "value": "containerd"}]
    dial = "unable to dial: dial unix /runtime/sock-dir/containerd.sock: connect: no such file or directory"
    cluster.crash(
        TOOLKIT,
        "nvidia-container-toolkit-ctr",
        f'level=warning msg="Error signaling containerd, attempt 5/6: {dial}"\n'
        'level=warning msg="Max retries reached 6/6, aborting"\n'
        f'level=fatal msg="Error: unable to restart containerd: unable to signal containerd: {dial}"',
    )
    cluster.downstream()
    return cluster
