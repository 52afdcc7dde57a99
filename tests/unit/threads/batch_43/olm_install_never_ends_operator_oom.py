"""On a cluster with hundreds of namespaces, the GPU Operator's install never ends."""

from tests.unit.saved_cluster import CSV, NFD, NS, Saved

LINK = "https://github.com/rhobs/observability-operator/issues/954"
SUBJECT = "OLM"
CAUSE = (
    "The operator's pod is OOM-killed at the memory limit that its CSV sets, too low for a large cluster, so the CSV "
    "never succeeds. Doubling the limit cures it; a later release needs less."
)
FINDING = "out-of-memory"
NAMES = ["memory limit of 1Gi"]


def build():
    cluster = Saved(nodes=0)
    cluster.drop("Pod", "train")
    cluster.drop("ClusterPolicy")
    cluster.node("gpu-0", {f"{NFD}pci-10de.present": "true"}, {})
    pod = "gpu-operator-7d9f-x2x"
    resources = {"limits": {"cpu": "500m", "memory": "1Gi"}, "requests": {"cpu": "200m", "memory": "200Mi"}}
    cluster.objects["Pod", pod]["spec"]["containers"][0]["resources"] = resources
    log = (
        '{"level":"info","logger":"setup","msg":"starting manager"}\n'
        '{"level":"info","msg":"starting server","name":"health probe","addr":"[::]:8081"}\n'
        '{"level":"info","msg":"Starting EventSource","controller":"clusterpolicy-controller"}'
    )
    cluster.crash(pod, "gpu-operator", log, exitCode=137, reason="OOMKilled")
    cluster.event("Pod", pod, NS, "BackOff", f"Back-off restarting failed container gpu-operator in pod {pod}")
    cluster.edit("Deployment", "gpu-operator", status={"unavailableReplicas": 1})
    status = {"phase": "Failed", "reason": "InstallCheckFailed", "message": "install timeout"}
    cluster.edit("ClusterServiceVersion", CSV, status=status)
    return cluster
