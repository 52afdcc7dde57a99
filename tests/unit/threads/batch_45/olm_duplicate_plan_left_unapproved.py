"""Automation approved the GPU Operator's upgrade the moment its plan appeared, yet the upgrade is pending."""

from tests.unit.saved_cluster import NS, OLM, conditions
from tests.unit.thread_clusters import openshift

LINK = "https://github.com/red-hat-storage/odf-operator/pull/724"
SUBJECT = "OLM"
CAUSE = (
    "The first InstallPlan was approved while OLM was still writing it, so OLM made a duplicate; the Subscription "
    "points at the duplicate, which nobody approved. Approve that one, and approve only plans in RequiresApproval."
)
FINDING = "upgrade-available"
NAMES = ["made a second one", "install-p8dls"]


def build():
    cluster = openshift()
    new = "gpu-operator-certified.v25.3.4"
    plan = {"approval": "Manual", "clusterServiceVersionNames": [new]}
    cluster.add(OLM, "InstallPlan", "install-2vbn6", NS, spec={**plan, "approved": True, "generation": 2})
    spec = {**plan, "approved": False, "generation": 3}
    cluster.add(OLM, "InstallPlan", "install-p8dls", NS, spec=spec, status={"phase": "RequiresApproval"})
    status = {"state": "UpgradePending", "currentCSV": new, "installPlanGeneration": 3}
    status["installPlanRef"] = {"kind": "InstallPlan", "name": "install-p8dls", "namespace": NS}
    status |= conditions("InstallPlanPending", "True", "RequiresApproval")
    cluster.edit("Subscription", "gpu", spec={"installPlanApproval": "Manual"}, status=status)
    return cluster
