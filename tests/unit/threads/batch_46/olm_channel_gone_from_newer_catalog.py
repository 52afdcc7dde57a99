"""Manifests that worked on the last OpenShift release install no GPU Operator on the next."""

from tests.unit.saved_cluster import NFD, Saved

LINK = "https://github.com/openshift-kni/telco-reference/pull/138"
SUBJECT = "OLM"
CAUSE = (
    "The Subscription names a versioned channel that the newer OpenShift release's catalog no longer has. "
    "Change the Subscription to a channel that the catalog offers."
)
FINDING = "subscription-unresolved"
NAMES = ["no channel v24.6"]


def build():
    cluster = Saved(nodes=0)
    for kind in ("Pod", "Deployment", "ClusterServiceVersion", "ClusterPolicy"):
        cluster.drop(kind)
    cluster.node("gpu-0", {f"{NFD}pci-10de.present": "true"}, {})
    cluster.edit("ClusterVersion", "version", status={"desired": {"version": "4.19.0"}})
    said = (
        "constraints not satisfiable: no operators found in channel v24.6 of package gpu-operator-certified in the "
        "catalog referenced by subscription gpu, subscription gpu exists"
    )
    found = [
        {"type": "CatalogSourcesUnhealthy", "status": "False", "reason": "AllCatalogSourcesHealthy"},
        {"type": "ResolutionFailed", "status": "True", "reason": "ConstraintsNotSatisfiable", "message": said},
    ]
    cluster.edit("Subscription", "gpu", spec={"channel": "v24.6"}, status={"installedCSV": None, "conditions": found})
    return cluster
