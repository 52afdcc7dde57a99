"""How clouds and installers show the group of machines that a node is of."""

from .objects import Obj, annotations_of, labels_of

POOL_LABELS = (
    "cloud.google.com/gke-nodepool",
    "baremetal.cluster.gke.io/node-pool",
    "hypershift.openshift.io/nodePool",
    "eks.amazonaws.com/nodegroup",
    "karpenter.sh/nodepool",
    "kubernetes.azure.com/agentpool",
)


def node_pool_of(node: Obj) -> str:
    """Return the name of a node's node pool or MachineSet; empty if it shows none."""
    machine = str(annotations_of(node).get("machine.openshift.io/machine", "")).rpartition("/")[2]
    return next(filter(None, map(labels_of(node).get, POOL_LABELS)), "") or machine.rpartition("-")[0]
