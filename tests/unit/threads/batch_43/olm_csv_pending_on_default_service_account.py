"""An upgrade of NFD hangs at Pending while the old operator goes on working."""

from tests.unit.saved_cluster import OLM
from tests.unit.thread_clusters import openshift

LINK = "https://github.com/operator-framework/operator-lifecycle-manager/issues/2028"
SUBJECT = "OLM"
CAUSE = (
    "The operator runs as the namespace's default ServiceAccount, and an OLM bug demands that the new CSV own it, so "
    "that requirement stays PresentNotSatisfied and the CSV Pending. A patch to OLM's ownership check fixed it."
)
FINDING = "csv-requirements"
NAMES = ["own the service account default", "a defect"]


def build():
    cluster = openshift()
    cluster.edit("ClusterVersion", "version", status={"desired": {"version": "4.6.18"}})
    home, old, new = "openshift-nfd", "nfd.v1.0.1", "nfd.v1.0.2"
    cluster.add("operators.coreos.com/v1", "OperatorGroup", "nfd", home)
    spec = {"name": "nfd", "channel": "alpha", "source": "community-operators"}
    spec["sourceNamespace"] = "openshift-marketplace"
    status = {"state": "AtLatestKnown", "installedCSV": new, "currentCSV": new}
    cluster.add(OLM, "Subscription", "nfd", home, spec=spec, status=status)
    cluster.add(OLM, "ClusterServiceVersion", old, home, status={"phase": "Replacing", "reason": "BeingReplaced"})
    crd = {"group": "apiextensions.k8s.io", "kind": "CustomResourceDefinition", "status": "Present"}
    crd["name"] = "nodefeaturediscoveries.nfd.openshift.io"
    crd["message"] = "CRD is present and Established condition is true"
    account = {"group": "", "kind": "ServiceAccount", "name": "default", "status": "PresentNotSatisfied"}
    account["message"] = "Service account is not owned by this ClusterServiceVersion"
    status = {"phase": "Pending", "reason": "RequirementsNotMet", "requirementStatus": [crd, account]}
    status["message"] = "one or more requirements couldn't be found"
    cluster.add(OLM, "ClusterServiceVersion", new, home, spec={"replaces": old}, status=status)
    return cluster
