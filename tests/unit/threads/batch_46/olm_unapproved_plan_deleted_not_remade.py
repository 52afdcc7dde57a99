"""The GPU Operator's Subscription says UpgradePending, and there is nothing to approve."""

from tests.unit.saved_cluster import NS, OLM
from tests.unit.thread_clusters import openshift

LINK = "https://github.com/operator-framework/operator-lifecycle-manager/pull/1894"
SUBJECT = "OLM"
CAUSE = (
    "The upgrade's InstallPlan was deleted while it waited for approval, and this OLM does not make another, so the "
    "Subscription refers to a missing plan for ever. The fixed OLM recreates the plan."
)
FINDING = "install-plan-failed"
NAMES = ["InstallPlan was deleted"]
WHOLE = True


def build():
    cluster = openshift()
    cluster.empty.append((OLM, "InstallPlan"))
    cluster.edit("ClusterVersion", "version", status={"desired": {"version": "4.5.19"}})
    found = [
        {"type": "CatalogSourcesUnhealthy", "status": "False", "reason": "AllCatalogSourcesHealthy"},
        {"type": "InstallPlanMissing", "status": "True", "reason": "ReferencedInstallPlanNotFound"},
    ]
    status = {"state": "UpgradePending", "currentCSV": "gpu-operator-certified.v25.3.1", "conditions": found}
    status["installPlanRef"] = {"kind": "InstallPlan", "name": "install-c4xw9", "namespace": NS}
    cluster.edit("Subscription", "gpu", spec={"installPlanApproval": "Manual"}, status=status)
    return cluster
