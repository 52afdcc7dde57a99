"""NFD's Subscription stops resolving when the catalog gains new builds."""

from tests.unit.saved_cluster import OLM
from tests.unit.thread_clusters import openshift

LINK = "https://github.com/openshift/kubernetes-nmstate/pull/290"
SUBJECT = "OLM"
CAUSE = (
    "The catalog's upgrade graph for the channel is broken: the bundles were published with a wrong olm.skipRange, "
    "so OLM finds no single channel head. The publisher has to ship corrected bundles; the Subscription is right."
)
FINDING = "subscription-unresolved"
NAMES = ["upgrade graph", "The publisher has to correct"]


def build():
    cluster = openshift()
    home, csv = "openshift-nfd", "nfd.4.11.0-202207072008"
    cluster.add("operators.coreos.com/v1", "OperatorGroup", "nfd", home, spec={"targetNamespaces": [home]})
    cluster.add(OLM, "ClusterServiceVersion", csv, home, status={"phase": "Succeeded"})
    said = 'no channel heads (entries not replaced by another entry) found in channel "stable" of package "nfd"'
    found = [
        {"type": "CatalogSourcesUnhealthy", "status": "False", "reason": "AllCatalogSourcesHealthy"},
        {"type": "ResolutionFailed", "status": "True", "reason": "ErrorPreventedResolution", "message": said},
    ]
    spec = {"name": "nfd", "channel": "stable", "source": "redhat-operators"}
    spec["sourceNamespace"] = "openshift-marketplace"
    status = {"state": "AtLatestKnown", "installedCSV": csv, "currentCSV": csv, "conditions": found}
    cluster.add(OLM, "Subscription", "nfd", home, spec=spec, status=status)
    return cluster
