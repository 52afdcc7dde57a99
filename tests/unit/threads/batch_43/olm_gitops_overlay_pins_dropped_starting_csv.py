"""A GitOps overlay that used to install NFD now installs nothing."""

from tests.unit.saved_cluster import NFD, OLM, Saved, conditions

LINK = "https://github.com/redhat-cop/gitops-catalog/pull/102"
SUBJECT = "OLM"
CAUSE = (
    "The Subscription pins a startingCSV that the stable channel no longer holds, so nothing resolves. "
    "Remove startingCSV, or set it to a version that the channel has."
)
FINDING = "subscription-unresolved"
NAMES = ["is not in the channel stable"]


def build():
    cluster = Saved(nodes=0)
    cluster.drop("Pod", "train")
    cluster.drop("NodeFeatureDiscovery")
    cluster.edit("Node", "cpu-0", {f"{NFD}cpu-model.vendor_id": None})
    cluster.node("gpu-0", {"node.kubernetes.io/instance-type": "g4dn.2xlarge"}, {})
    said = "No NFD labels found, polling for new nodes."
    cluster.edit("ClusterPolicy", "policy", status=conditions("Ready", "True", "NFDLabelsMissing", said))
    group = {"targetNamespaces": ["openshift-nfd"]}
    cluster.add("operators.coreos.com/v1", "OperatorGroup", "nfd", "openshift-nfd", spec=group)
    spec = {"name": "nfd", "channel": "stable", "startingCSV": "nfd.4.9.0-202111151318"}
    spec |= {"source": "redhat-operators", "sourceNamespace": "openshift-marketplace"}
    said = (
        "constraints not satisfiable: no operators found with name nfd.4.9.0-202111151318 in channel stable of "
        "package nfd in the catalog referenced by subscription nfd, subscription nfd exists"
    )
    status = conditions("ResolutionFailed", "True", "ConstraintsNotSatisfiable", said)
    cluster.add(OLM, "Subscription", "nfd", "openshift-nfd", spec=spec, status=status)
    return cluster
