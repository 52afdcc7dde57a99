"""The GPU Operator's upgrade fails on every cluster that already has a ClusterPolicy."""

from tests.unit.saved_cluster import CSV, NS, OLM, conditions
from tests.unit.thread_clusters import openshift

LINK = "https://github.com/wildfly/wildfly-operator/issues/221"
SUBJECT = "OLM"
CAUSE = (
    "The new version's CRD makes a new status field required, which the existing custom resource lacks, so OLM's "
    "check of existing resources against the new schema fails the InstallPlan. The field has to be made optional."
)
FINDING = "install-plan-failed"
NAMES = ["requires status.selector", "makes that field optional"]


def build():
    cluster = openshift()
    new = "gpu-operator-certified.v25.3.1"
    said = (
        'error validating existing CRs against new CRD\'s schema for "clusterpolicies.nvidia.com": error validating '
        'nvidia.com/v1, Kind=ClusterPolicy "policy": updated validation is too restrictive: '
        "[].status.selector: Required value"
    )
    plan = {"approval": "Automatic", "approved": True, "clusterServiceVersionNames": [new]}
    status = {"phase": "Failed", "message": said, **conditions("Installed", "False", "InstallComponentFailed", said)}
    cluster.add(OLM, "InstallPlan", "install-7hq2m", NS, spec=plan, status=status)
    status = {
        "state": "UpgradePending",
        "currentCSV": new,
        "installPlanRef": {"name": "install-7hq2m", "namespace": NS},
    }
    status |= conditions("InstallPlanFailed", "True", "InstallComponentFailed", said)
    cluster.edit("Subscription", "gpu", status=status)
    cluster.edit("ClusterServiceVersion", CSV, status={"phase": "Replacing", "reason": "BeingReplaced"})
    status = {"phase": "Pending", "reason": "RequirementsNotMet"}
    status["message"] = "one or more requirements couldn't be found"
    cluster.add(OLM, "ClusterServiceVersion", new, NS, spec={"replaces": CSV}, status=status)
    return cluster
