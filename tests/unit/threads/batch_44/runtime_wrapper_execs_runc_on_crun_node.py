"""On a CRI-O node whose driver is not loaded yet, pods of the nvidia runtime class get no sandbox."""

from tests.unit.saved_cluster import DRIVER, NS, PLUGIN, TOOLKIT
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/nvidia-container-toolkit/pull/1365"
SUBJECT = "container toolkit"
CAUSE = (
    "While the driver's modules are not loaded, the toolkit's runtime wrapper script falls back to a hard-coded runc, "
    "and newer CRI-O nodes have only crun. Toolkit 1.18.0 makes the wrapper use the runtime that the node has."
)
FINDING = "runtime-misconfigured"
NAMES = ["falls back to runc", "only crun"]


def build():
    cluster = kubernetes()
    cluster.edit("Node", "gpu-0", status={"nodeInfo": {"containerRuntimeVersion": "cri-o://1.33.4"}})
    cluster.add("node.k8s.io/v1", "RuntimeClass", "nvidia", handler="nvidia")
    cluster.edit("ClusterPolicy", "policy", spec={"cdi": {"enabled": True}}, status={"state": "notReady"})
    cluster.state(DRIVER, "nvidia-driver-ctr", {"running": {}})
    cluster.state(TOOLKIT, "driver-validation", {"running": {}})
    cluster.wait(TOOLKIT, "nvidia-container-toolkit-ctr", "PodInitializing")
    cluster.edit("Pod", TOOLKIT, status={"phase": "Pending"})
    cluster.edit("Pod", PLUGIN, spec={"runtimeClassName": "nvidia"}, status={"phase": "Pending"})
    cluster.wait(PLUGIN, "toolkit-validation", "PodInitializing")
    cluster.wait(PLUGIN, "nvidia-device-plugin", "PodInitializing")
    cluster.event(
        "Pod",
        PLUGIN,
        NS,
        "FailedCreatePodSandBox",
        "Failed to create pod sandbox: rpc error: code = Unknown desc = container create failed: "
        "nvidia driver modules are not yet loaded, invoking runc directly\n"
        "/usr/local/nvidia/toolkit/nvidia-container-runtime: 5: exec: runc: not found\n",
    )
    cluster.offer({})
    return cluster
