"""A GPU Operator release that adds labels to its pods will not replace the one before it."""

from tests.unit.saved_cluster import CSV, NS, OLM
from tests.unit.thread_clusters import openshift

LINK = "https://github.com/redhat-marketplace/redhat-marketplace-operator/pull/388"
SUBJECT = "OLM"
CAUSE = (
    "The new CSV changes the selector of the operator's Deployment, which is immutable, and OLM updates the "
    "Deployment in place. The old Deployment has to be deleted, or the new one given another name."
)
FINDING = "csv-failed"
NAMES = ["selector or field that cannot be changed"]


def build():
    cluster = openshift()
    new = "gpu-operator-certified.v25.3.2"
    selector = {"matchLabels": {"app.kubernetes.io/component": "gpu-operator"}}
    cluster.edit("Deployment", "gpu-operator", spec={"selector": selector}, status={"availableReplicas": 1})
    said = (
        'install strategy failed: Deployment.apps "gpu-operator" is invalid: spec.selector: Invalid value: '
        'v1.LabelSelector{MatchLabels:map[string]string{"app.kubernetes.io/component":"gpu-operator", '
        '"app.kubernetes.io/instance":"gpu-operator", "app.kubernetes.io/name":"gpu-operator"}, '
        "MatchExpressions:[]v1.LabelSelectorRequirement(nil)}: field is immutable"
    )
    status = {"phase": "Failed", "reason": "InstallComponentFailed", "message": said}
    cluster.add(OLM, "ClusterServiceVersion", new, NS, spec={"replaces": CSV}, status=status)
    cluster.event("ClusterServiceVersion", new, NS, "InstallComponentFailed", said)
    cluster.edit("ClusterServiceVersion", CSV, status={"phase": "Replacing", "reason": "BeingReplaced"})
    cluster.edit("Subscription", "gpu", status={"state": "AtLatestKnown", "installedCSV": new, "currentCSV": new})
    return cluster
