"""On Kubernetes 1.25 the operator labels the GPU nodes and then deploys nothing."""

from tests.unit.saved_cluster import GPU, NS
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/issues/458"
SUBJECT = "GPU Operator controller"
CAUSE = (
    "An old operator release creates its RuntimeClass through node.k8s.io/v1beta1, which Kubernetes 1.25 no longer "
    "serves, so reconciling stops before any operand. Installing the current chart fixed it."
)
FINDING = "crd-missing"
NAMES = ["node.k8s.io/v1beta1", "Upgrade the GPU Operator"]


def build():
    cluster = kubernetes()
    cluster.drop("DaemonSet")
    cluster.drop("Pod", "train")
    for node in ("gpu-0", "gpu-1"):
        cluster.bare(node)
        cluster.edit("Node", node, {f"{GPU}.present": "true", f"{GPU}.deploy.driver": "true"})
        cluster.pod(f"nfd-worker-{node}", NS, node, ["nfd-worker"])
    for node in ("cpu-0", "gpu-0", "gpu-1"):
        cluster.edit("Node", node, status={"nodeInfo": {"kubeletVersion": "v1.25.4"}})
    cluster.edit("ClusterPolicy", "policy", status={"state": "notReady", "conditions": None})
    log = (
        'INFO\tcontrollers.ClusterPolicy\tChecking GPU state labels on the node\t{"NodeName": "gpu-0"}\n'
        'INFO\tcontrollers.ClusterPolicy\tNumber of nodes with GPU label\t{"NodeCount": 2}\n'
        "INFO\tcontrollers.ClusterPolicy\tUsing container runtime: containerd\n"
        'ERROR\tcontroller.clusterpolicy-controller\tReconciler error\t{"name": "policy", "namespace": "", '
        '"error": "no matches for kind \\"RuntimeClass\\" in version \\"node.k8s.io/v1beta1\\""}'
    )
    cluster.log("gpu-operator-7d9f-x2x", "gpu-operator", log)
    return cluster
