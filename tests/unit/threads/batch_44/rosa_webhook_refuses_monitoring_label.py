"""On managed OpenShift the operator runs, yet it deploys nothing on the GPU nodes."""

from tests.unit.saved_cluster import NS, conditions
from tests.unit.thread_clusters import openshift

LINK = "https://github.com/openshift/managed-cluster-validating-webhooks/pull/404"
SUBJECT = "GPU Operator on OpenShift"
CAUSE = (
    "Managed OpenShift's namespace-validation webhook refuses the operator's patch that labels its own namespace "
    "openshift.io/cluster-monitoring=true, so the ClusterPolicy controller never initializes. The fix exempts the "
    "operator's service account in the webhook."
)
FINDING = "reconcile-failed"
NAMES = ["openshift.io/cluster-monitoring=true", "namespace-validation", "exempted"]


def build():
    cluster = openshift()
    cluster.add("v1", "Namespace", NS, labels={"kubernetes.io/metadata.name": NS})
    cluster.drop("DaemonSet")
    for node in ("gpu-0", "gpu-1"):
        cluster.bare(node)
        cluster.pod(f"nfd-worker-{node}", "openshift-nfd", node, ["nfd-worker"])
    cluster.drop("Pod", "train")
    error = (
        f"failed to initialize ClusterPolicy controller: unable to label namespace {NS} for the GPU Operator "
        'monitoring, err admission webhook "namespace-validation.managed.openshift.io" denied the request: Denied. '
        "Err Managed OpenShift customers may only remove the following protected labels from Namespaces: "
        "([openshift.io/cluster-monitoring])"
    )
    status = {"state": None, **conditions("Error", "True", "ReconcileFailed", error)}
    cluster.edit("ClusterPolicy", "policy", status=status)
    info = '{"level":"info","logger":"controllers.ClusterPolicy","msg":'
    log = (
        f'{info}"Enabling OpenShift monitoring"}}\n'
        f'{info}"Monitoring can be disabled by setting the namespace label openshift.io/cluster-monitoring=false"}}\n'
        '{"level":"error","msg":"Reconciler error","controller":"clusterpolicy-controller","error":"'
    )
    cluster.log("gpu-operator-7d9f-x2x", "gpu-operator", log + error.replace('"', '\\"') + '"}')
    return cluster
