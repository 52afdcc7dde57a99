"""After a GPU node with a newer Ubuntu joined, the driver is reinstalled on the old nodes and fails there."""

from tests.unit.saved_cluster import DRIVER, NFD
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/issues/328"
SUBJECT = "driver container"
CAUSE = (
    "The GPU nodes run both Ubuntu 18.04 and 20.04, and the one driver DaemonSet has one OS's image, which flips "
    "between the two and fails on the other's nodes. It ends when all GPU nodes run the same OS version."
)
FINDING = "driver-os-mismatch"
NAMES = ["runs ubuntu18.04", "one driver image"]
LOG = """Starting installation of NVIDIA driver version 470.82.01 for Linux kernel version 4.15.0-169-generic
Unloading NVIDIA driver kernel modules...
Checking NVIDIA driver packages...
Updating the package cache...
Resolving Linux kernel version...
Could not resolve Linux kernel version
Stopping NVIDIA persistence daemon...
Unloading NVIDIA driver kernel modules..."""


def build():
    cluster = kubernetes()
    version = f"{NFD}system-os_release.VERSION_ID"
    old = {"osImage": "Ubuntu 18.04.6 LTS", "kernelVersion": "4.15.0-169-generic"}
    new = {"osImage": "Ubuntu 20.04.4 LTS", "kernelVersion": "5.4.0-100-generic"}
    cluster.edit("Node", "gpu-0", {version: "18.04", f"{NFD}kernel-version.major": "4"}, status={"nodeInfo": old})
    cluster.edit("Node", "gpu-1", {version: "20.04"}, status={"nodeInfo": new})
    spec = {"containers": [{"name": "nvidia-driver-ctr", "image": "nvcr.io/nvidia/driver:470.82.01-ubuntu20.04"}]}
    cluster.edit("DaemonSet", "nvidia-driver-daemonset", metadata={"generation": 14}, spec={"template": {"spec": spec}})
    cluster.edit("Pod", DRIVER, spec=spec)
    cluster.edit("Pod", "nvidia-driver-daemonset-gpu-1", spec=spec)
    cluster.crash(DRIVER, "nvidia-driver-ctr", LOG)
    cluster.downstream()
    return cluster
