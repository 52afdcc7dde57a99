"""A RHEL 9.2 node with a Tesla P4 reboots each time that the driver pod starts."""

from tests.unit.saved_cluster import DRIVER, GPU, NFD
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/k8s-driver-manager/issues/37"
SUBJECT = "driver manager"
CAUSE = (
    "nouveau is loaded on the host, and the node's kernel crashes when the driver manager unloads it. "
    "Blacklisting nouveau on the host fixed it."
)
FINDING = "driver-nouveau"
NAMES = ["kernel crashes", "Blacklist nouveau"]
LOG = """Waiting for the device-plugin to shutdown
Waiting for gpu-feature-discovery to shutdown
Waiting for dcgm-exporter to shutdown
Waiting for dcgm to shutdown
Auto eviction of GPU pods on node gpu-0 is disabled by the upgrade policy
Auto drain of the node gpu-0 is disabled by the upgrade policy
Rescheduling all GPU clients on the current node by enabling their component-specific nodeSelector labels
node/gpu-0 labeled
Unloading nouveau driver..."""


def build():
    cluster = kubernetes()
    labels = {f"{NFD}system-os_release.ID": "rhel", f"{NFD}system-os_release.VERSION_ID": "9.2"}
    labels |= dict.fromkeys(("node.kubernetes.io/instance-type", f"{GPU}.product", f"{GPU}.count"))
    cluster.edit("Node", "gpu-0", labels, status={"nodeInfo": {"kernelVersion": "5.14.0-284.11.1.el9_2.x86_64"}})
    cluster.crash(DRIVER, "k8s-driver-manager", LOG, exitCode=255, reason="Unknown")
    cluster.wait(DRIVER, "nvidia-driver-ctr", "PodInitializing")
    cluster.edit("Pod", DRIVER, status={"phase": "Pending"})
    said = "Node gpu-0 has been rebooted, boot id: 5d1c7e0a-92b4-4f63-8a17-c03e6b59d2f8"
    cluster.event("Node", "gpu-0", "default", "Rebooted", said)
    cluster.downstream()
    return cluster
