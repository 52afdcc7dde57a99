"""On a CRI-O cluster, a launcher adds the nvidia RuntimeClass to its GPU pod, which never gets a sandbox."""

from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/skypilot-org/skypilot/pull/9830"
SUBJECT = "GPU pod"
CAUSE = (
    "The pod names the RuntimeClass nvidia, which exists, but CRI-O on the nodes has no such handler because the "
    "toolkit is installed as an OCI hook. Leave runtimeClassName off the pod; the hook supplies the GPUs."
)
FINDING = "runtime-not-configured"
NAMES = ["OCI hook", "Remove runtimeClassName"]


def build():
    cluster = kubernetes()
    cluster.add("node.k8s.io/v1", "RuntimeClass", "nvidia", handler="nvidia")
    cluster.edit("Node", "gpu-0", status={"nodeInfo": {"containerRuntimeVersion": "cri-o://1.33.1"}})
    cluster.edit("Node", "gpu-1", status={"nodeInfo": {"containerRuntimeVersion": "cri-o://1.33.1"}})
    name = "sky-4f2a-head"
    cluster.gpu_pod(name, "gpu-0")
    cluster.wait(name, "main", "ContainerCreating")
    cluster.edit("Pod", name, {"parent": "skypilot"}, spec={"runtimeClassName": "nvidia"}, status={"phase": "Pending"})
    message = (
        "Failed to create pod sandbox: rpc error: code = Unknown desc = "
        "failed to find runtime handler nvidia from runtime list map[runc:0xc0004a6000]"
    )
    cluster.event("Pod", name, "team", "FailedCreatePodSandBox", message)
    return cluster
