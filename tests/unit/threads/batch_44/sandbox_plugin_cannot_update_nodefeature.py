"""The sandbox device plugin's feature discovery worked at first, and fails since it was restarted."""

from tests.unit.saved_cluster import GPU, NS
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/pull/2108"
SUBJECT = "GPU Operator sandbox workloads"
CAUSE = (
    "The sandbox device plugin's Role may create NodeFeature objects but not update them, so the feature discovery "
    "that it launches fails once the node's NodeFeature already exists. The fix adds the update verb to the Role."
)
FINDING = "rbac-denied"
NAMES = ["nvidia-sandbox-device-plugin may not update nodefeatures"]


def build():
    cluster = kubernetes()
    cluster.edit("ClusterPolicy", "policy", spec={"sandboxWorkloads": {"enabled": True}})
    cluster.bare()
    labels = {f"{GPU}.present": "true", f"{GPU}.workload.config": "vm-passthrough"}
    cluster.edit("Node", "gpu-0", labels | {f"{GPU}.deploy.sandbox-device-plugin": "true"})
    cluster.offer({"nvidia.com/pgpu": 8})
    cluster.pod("nfd-worker-gpu-0", NS, "gpu-0", ["nfd-worker"])
    app = "nvidia-sandbox-device-plugin-daemonset"
    cluster.pod(f"{app}-r6m2q", NS, "gpu-0", ["nvidia-sandbox-device-plugin-ctr"], labels={"app": app})
    feature, account = "nvidia-features-for-gpu-0", "nvidia-sandbox-device-plugin"
    cluster.add("nfd.k8s-sigs.io/v1alpha1", "NodeFeature", feature, NS, spec={"labels": {}})
    rule = {
        "apiGroups": ["nfd.k8s-sigs.io"],
        "resources": ["nodefeatures"],
        "verbs": ["create", "get", "list", "watch"],
    }
    cluster.add("rbac.authorization.k8s.io/v1", "Role", account, NS, rules=[rule])
    cluster.pod("gfd-gpu-0", NS, "gpu-0", ["gpu-feature-discovery"])["spec"]["serviceAccountName"] = account
    log = (
        "I0210 20:21:14.512044       1 main.go:163] Starting OS watcher.\n"
        "I0210 20:21:14.512390       1 main.go:168] Loading configuration.\n"
        f'E0210 20:21:14.746771       1 main.go:127] failed to update NodeFeature object "{feature}": '
        f'nodefeatures.nfd.k8s-sigs.io "{feature}" is forbidden: User "system:serviceaccount:{NS}:{account}" '
        f'cannot update resource "nodefeatures" in API group "nfd.k8s-sigs.io" in the namespace "{NS}"'
    )
    cluster.crash("gfd-gpu-0", "gpu-feature-discovery", log)
    return cluster
