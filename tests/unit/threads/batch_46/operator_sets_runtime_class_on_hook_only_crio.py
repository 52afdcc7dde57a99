"""With a new operator build on OpenShift, driver and toolkit run but the device plugin never leaves Init."""

from tests.unit.saved_cluster import NS, PLUGIN
from tests.unit.thread_clusters import openshift

LINK = "https://github.com/NVIDIA/gpu-operator/issues/175"
SUBJECT = "container toolkit"
CAUSE = (
    "The operator put runtimeClassName: nvidia on its operands although on CRI-O the toolkit only installs a hook and "
    "no nvidia runtime handler exists. The fix stops the operator using the RuntimeClass on CRI-O."
)
FINDING = "runtime-not-configured"
NAMES = ["only an OCI hook", "sets no runtimeClassName"]


def build():
    cluster = openshift()
    cluster.edit("Node", "gpu-0", status={"nodeInfo": {"containerRuntimeVersion": "cri-o://1.20.2"}})
    cluster.add("node.k8s.io/v1", "RuntimeClass", "nvidia", handler="nvidia")
    cluster.edit("ClusterPolicy", "policy", spec={"operator": {"defaultRuntime": "crio"}}, status={"state": "notReady"})
    template = {"spec": {"runtimeClassName": "nvidia"}}
    cluster.edit("DaemonSet", "nvidia-device-plugin-daemonset", spec={"template": template})
    cluster.edit("Pod", PLUGIN, spec={"runtimeClassName": "nvidia"}, status={"phase": "Pending"})
    cluster.wait(PLUGIN, "toolkit-validation", "PodInitializing")
    cluster.wait(PLUGIN, "nvidia-device-plugin", "PodInitializing")
    cluster.event(
        "Pod",
        PLUGIN,
        NS,
        "FailedCreatePodSandBox",
        "Failed to create pod sandbox: rpc error: code = Unknown desc = failed to find runtime handler nvidia "
        "from runtime list map[runc:0xc00044e460]",
    )
    cluster.offer({})
    return cluster
