"""Operators."""

from tests.unit.cases.steps import GOING, add, bare, case, condition, crash, drop, patch
from tests.unit.saved_cluster import (
    CSV,
    NS,
    OLM,
    conditions,
)


def uninstalled(c, _):
    c.drop("ClusterServiceVersion")
    c.edit("Subscription", "gpu", status={"installedCSV": None})
    c.bare()


def subscription(type, reason=""):
    return uninstalled, condition("Subscription", "gpu", type, "True", reason)


def csv(reason, phase="Failed"):
    return lambda c, said: c.edit(
        "ClusterServiceVersion", CSV, status={"phase": phase, "reason": reason, "message": said}
    )


def plan(phase):
    def step(c, said):
        status = {"phase": phase, **conditions("Installed", "False", message=said)}
        c.add(OLM, "InstallPlan", "install-1", NS, spec={"clusterServiceVersionNames": [said]}, status=status)
        c.edit("Subscription", "gpu", status={"installPlanRef": {"name": "install-1"}})

    return step


def refused(c, said):
    c.drop("Pod", "x2x")
    c.edit("Deployment", "gpu-operator", status={"replicas": 0})
    c.event("ReplicaSet", "gpu-operator-7d9f", NS, "FailedCreate", f"Error creating: {said}")
    c.bare()


OPERATOR = "gpu-operator-7d9f-x2x"
case("orphan-csv", f"{CSV} exists and is not referenced by a subscription", *subscription("ResolutionFailed"))
case(
    "subscription-unresolved",
    "no operators found in channel v1",
    *subscription("ResolutionFailed", "ConstraintsNotSatisfiable"),
)
case("catalog-unreachable", "error using catalogsource", *subscription("ResolutionFailed", "ErrorPreventedResolution"))
case("bundle-unpack-failed", "Job was active longer than specified deadline", *subscription("BundleUnpackFailed"))
case("install-plan-failed", "risk of data loss updating clusterpolicies", uninstalled, plan("Failed"))
case("install-plan-unapproved", CSV, uninstalled, plan("RequiresApproval"))
case("upgrade-available", "gpu-operator-certified.v25.10.1", plan("RequiresApproval"))
case(
    "operator-version-moved",
    "v24.9.2",
    patch("Subscription", "gpu", spec={"startingCSV": "gpu-operator-certified.v24.9.2"}),
)
case(
    "too-many-operator-groups",
    "gpu, second",
    uninstalled,
    add("operators.coreos.com/v1", "OperatorGroup", "second", NS),
)
case("operator-group-missing", "no OperatorGroup", uninstalled, drop("OperatorGroup"))
case("operator-group-unsuitable", "AllNamespaces InstallModeType not supported", csv("UnsupportedOperatorGroup"))
case("csv-requirements", "RequirementsNotMet", csv("RequirementsNotMet", "Pending"))
case("csv-failed", "field is immutable", csv("InstallComponentFailed"))
case(
    "operator-crash", "error: problem running manager", crash(OPERATOR, "gpu-operator"), csv("InstallCheckFailed"), bare
)
case(
    "out-of-memory", "OOMKilled", lambda c, _: c.crash(OPERATOR, "gpu-operator", reason="OOMKilled", exitCode=137), bare
)
case(
    "stack-pod-unschedulable",
    "3 node(s) had untolerated taint",
    patch("Pod", OPERATOR, spec={"nodeName": None}),
    condition("Pod", OPERATOR, "PodScheduled", "False"),
)
case(
    "priority-quota-missing",
    "insufficient quota to match these scopes: [{PriorityClass In [system-node-critical]}]",
    refused,
)
case("pod-security-refused", 'violates PodSecurity "baseline:latest": privileged', refused)
case("webhook-unreachable", 'failed calling webhook "mpod.kb.io": connection refused', refused)
case("pods-not-created", 'serviceaccount "gpu-operator" not found', refused)
case(
    "finalizer-orphaned",
    "nfd-finalizer",
    patch("NodeFeatureDiscovery", "nfd", metadata={**GOING, "finalizers": ["nfd-finalizer"]}),
)
case(
    "namespace-terminating",
    "Some content in the namespace has finalizers remaining",
    add("v1", "Namespace", NS),
    condition("Namespace", NS, "NamespaceFinalizersRemaining", "True"),
)
case("csv-missing", CSV, lambda c, _: c.edit("Subscription", "gpu", status={"installedCSV": f"{CSV}-1"}), bare)
