"""In a kind cluster, the first container that the NVIDIA runtime starts fails in its hook."""

from tests.unit.saved_cluster import NS, PLUGIN, VALIDATOR
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/nvidia-container-toolkit/issues/198"
SUBJECT = "container toolkit"
CAUSE = (
    "The kind node is itself a GPU container, in which a tmpfs masks /proc/driver/nvidia, so the nested toolkit cannot "
    "see /proc/driver/nvidia/capabilities. Unmounting /proc/driver/nvidia inside the kind node fixed it."
)
FINDING = "runtime-misconfigured"
NAMES = ["kind container", "umount -R /proc/driver/nvidia"]


def build():
    cluster = kubernetes()
    for kind, suffix in (("Node", "gpu-1"), ("Pod", "gpu-1"), ("Pod", "train"), ("Pod", "driver-daemonset-gpu-0")):
        cluster.drop(kind, suffix)
    cluster.drop("DaemonSet", "nvidia-driver-daemonset")
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"enabled": False}}, status={"state": "notReady"})
    labels = {"node.kubernetes.io/instance-type": None}
    cluster.edit("Node", "gpu-0", labels, spec={"providerID": "kind://docker/kind/gpu-0"})
    inits = ["driver-validation", "toolkit-validation"]
    cluster.pod(VALIDATOR, NS, "gpu-0", ["nvidia-operator-validator"], inits, {"app": "nvidia-operator-validator"})
    said = (
        "failed to create containerd task: failed to create shim task: OCI runtime create failed: runc create failed: "
        "unable to start container process: error during container init: error running hook #0: error running hook: "
        "exit status 1, stdout: , stderr: nvidia-container-cli.real: mount error: stat failed: "
        "/proc/driver/nvidia/capabilities: no such file or directory: unknown"
    )
    cluster.crash(VALIDATOR, "toolkit-validation", exitCode=128, reason="StartError", message=said)
    cluster.event("Pod", VALIDATOR, NS, "Failed", f"Error: {said}")
    cluster.state(PLUGIN, "toolkit-validation", {"running": {}})
    cluster.edit("Pod", VALIDATOR, status={"phase": "Pending"})
    cluster.edit("Pod", PLUGIN, status={"phase": "Pending"})
    cluster.offer({})
    return cluster
