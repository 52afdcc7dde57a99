"""On a new AKS node made without AKS's driver, and with no GPU pod, the operator's driver says it is in use."""

from tests.unit.saved_cluster import DRIVER, GPU
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/Azure/AgentBaker/pull/8933"
SUBJECT = "driver on nodes"
CAUSE = (
    "The AKS node image has a driver baked in, whose module is loaded at boot and stays loaded after its files are "
    "removed, so the operator's driver container cannot unload it. The fix unloads it while the node is provisioned."
)
FINDING = "driver-in-use"
NAMES = ["most likely the host's own", "node image"]
LOG = """DRIVER_ARCH is x86_64
========== NVIDIA Software Installer ==========
Stopping NVIDIA persistence daemon...
Unloading NVIDIA driver kernel modules...
Could not unload NVIDIA driver kernel modules, driver is in use
Stopping NVIDIA persistence daemon...
Unloading NVIDIA driver kernel modules...
Could not unload NVIDIA driver kernel modules, driver is in use"""


def build():
    cluster = kubernetes()
    labels = {
        "node.kubernetes.io/instance-type": "Standard_NC24ads_A100_v4",
        "kubernetes.azure.com/agentpool": "gpu",
        "kubernetes.azure.com/accelerator": "nvidia",
        "kubernetes.azure.com/os-sku": "Ubuntu",
        **dict.fromkeys((f"{GPU}.product", f"{GPU}.count", f"{GPU}.replicas", f"{GPU}-driver-upgrade-state")),
    }
    cluster.edit("Node", "gpu-0", labels)
    for kind, suffix in (("Node", "gpu-1"), ("Pod", "-gpu-1"), ("Pod", "train")):
        cluster.drop(kind, suffix)
    cluster.crash(DRIVER, "nvidia-driver-ctr", LOG)
    cluster.downstream()
    return cluster
