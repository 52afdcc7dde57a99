"""The largest GPU notebook profile never gets a node, though the smaller ones do."""

from tests.unit.saved_cluster import GPU
from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/2i2c-org/infrastructure/pull/2549"
SUBJECT = "GPU pod"
CAUSE = (
    "The notebook's memory request (224G) is more than the autoscaler reckons a new g4dn.16xlarge GPU node can give, "
    "so no scale-up happens. With the request lowered to 200G a node came up."
)
FINDING = "pod-selector-mismatch"
NAMES = ["too little memory", "Only if no node group"]


def build():
    cluster = no_operator()
    kind = "node.kubernetes.io/instance-type"
    cluster.edit("Node", "cpu-0", {kind: "m5.xlarge"})
    cluster.edit("Node", "gpu-0", {kind: "g4dn.4xlarge"})
    cluster.offer({GPU: 1})
    cluster.gpu_pod("jupyter-a", "gpu-0")
    said = "2 node(s) didn't match Pod's node affinity/selector"
    cluster.pending(said, name="jupyter-b", nodeSelector={kind: "g4dn.16xlarge"})
    resources = cluster.objects["Pod", "jupyter-b"]["spec"]["containers"][0]["resources"]
    resources["requests"] = {"memory": "240518168576", GPU: "1"}
    message = "pod didn't trigger scale-up: 1 Insufficient memory, 7 node(s) didn't match Pod's node affinity/selector"
    cluster.event("Pod", "jupyter-b", "team", "NotTriggerScaleUp", message)
    cluster.edit("Event", "jupyter-b.1", type="Normal", source={"component": "cluster-autoscaler"})
    return cluster
