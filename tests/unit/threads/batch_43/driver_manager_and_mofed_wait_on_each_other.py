"""With GPUDirect RDMA on, the GPU driver pod and the MOFED pod both restarted and neither comes back."""

from tests.unit.saved_cluster import DRIVER
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/k8s-driver-manager/pull/7"
SUBJECT = "driver manager"
CAUSE = (
    "A deadlock: the driver manager waits for MOFED before it unloads the GPU modules, and the still loaded "
    "nvidia_peermem keeps MOFED from being installed. The fix unloads the GPU modules first, then waits for MOFED."
)
FINDING = "driver-dependency"
NAMES = ["nvidia_peermem", "deadlock"]
WAITS = """GPUDirectRDMA is enabled, validating MOFED driver installation
Mellanox device found at 0000:3b:00.0
stat: cannot statx '/run/mellanox/drivers/.driver-ready': No such file or directory
Waiting for MOFED to be installed...
stat: cannot statx '/run/mellanox/drivers/.driver-ready': No such file or directory
Waiting for MOFED to be installed..."""
MOFED = """Executing command: /etc/init.d/openibd restart
Unloading HCA driver:[FAILED]
rmmod: ERROR: Module ib_uverbs is in use by: nvidia_peermem"""


def build():
    cluster = kubernetes()
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"rdma": {"enabled": True, "useHostMofed": False}}})
    cluster.edit("Node", "gpu-0", {"feature.node.kubernetes.io/pci-15b3.present": "true"})
    cluster.state(DRIVER, "k8s-driver-manager", {"running": {}}, WAITS)
    cluster.state(DRIVER, "nvidia-driver-ctr", {"waiting": {"reason": "PodInitializing"}})
    cluster.edit("Pod", DRIVER, status={"phase": "Pending"})
    cluster.pod("mofed-ubuntu22.04-ds-k4w8n", "nvidia-network-operator", "gpu-0", ["mofed-container"])
    cluster.crash("mofed-ubuntu22.04-ds-k4w8n", "mofed-container", MOFED)
    cluster.downstream()
    return cluster
