"""A GPU health add-on's collector stays in ContainerCreating on CRI-O nodes whose GPU workloads run."""

from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/NVSentinel/issues/442"
SUBJECT = "container toolkit"
CAUSE = (
    "The collector's chart hard-codes runtimeClassName: nvidia, but CRI-O is set up with the NVIDIA hook and has no "
    "runtime handler of that name. The fix lets the runtime class be left unset."
)
FINDING = "runtime-not-configured"
NAMES = ["never makes", "Remove runtimeClassName"]


def build():
    cluster = kubernetes()
    for node in ("gpu-0", "gpu-1"):
        cluster.edit("Node", node, status={"nodeInfo": {"containerRuntimeVersion": "cri-o://1.31.0"}})
    cluster.add("node.k8s.io/v1", "RuntimeClass", "nvidia", handler="nvidia")
    name = "metadata-collector-9xq4t"
    pod = cluster.pod(name, "nvsentinel", "gpu-0", ["metadata-collector"])
    pod["spec"] |= {"runtimeClassName": "nvidia", "nodeSelector": {"nvidia.com/gpu.present": "true"}}
    pod["spec"]["containers"][0]["image"] = "ghcr.io/nvidia/nvsentinel/metadata-collector:v0.4.0"
    pod["status"]["phase"] = "Pending"
    cluster.wait(name, "metadata-collector", "ContainerCreating")
    cluster.event(
        "Pod",
        name,
        "nvsentinel",
        "FailedCreatePodSandBox",
        "Failed to create pod sandbox: rpc error: code = Unknown desc = failed to find runtime handler nvidia "
        "from runtime list map[crun:0xc00047e300 runc:0xc00047ef00]",
    )
    return cluster
