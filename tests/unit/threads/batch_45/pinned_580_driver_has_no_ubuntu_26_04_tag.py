"""A worker on Ubuntu 26.04 joins a cluster whose driver version is pinned, and never offers a GPU."""

from tests.unit.saved_cluster import DRIVER, NFD, NS
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/aicr/issues/2192"
SUBJECT = "driver container"
CAUSE = (
    "No image of the pinned driver 580.173.02 exists for Ubuntu 26.04, whose images start at branch 595, so the tag "
    "that the operator derives cannot be pulled. Use 595 or later, or keep the workers on Ubuntu 24.04."
)
FINDING = "driver-image-pull"
NAMES = ["no image of this driver version", "Ubuntu 26.04"]
IMAGE = "nvcr.io/nvidia/driver:580.173.02-ubuntu26.04"


def build():
    cluster = kubernetes()
    cluster.drop("Node", "gpu-1")
    cluster.drop("Pod", "-gpu-1")
    cluster.drop("Pod", "train")
    driver = {"repository": "nvcr.io/nvidia", "image": "driver", "version": "580.173.02"}
    cluster.edit("ClusterPolicy", "policy", spec={"driver": driver})
    labels = {f"{NFD}system-os_release.VERSION_ID": "26.04", f"{NFD}kernel-version.major": "7"}
    info = {"osImage": "Ubuntu 26.04 LTS", "kernelVersion": "7.0.0-1008-aws"}
    cluster.edit("Node", "gpu-0", labels, status={"nodeInfo": info})
    spec = {"containers": [{"name": "nvidia-driver-ctr", "image": IMAGE}]}
    cluster.edit("DaemonSet", "nvidia-driver-daemonset", spec={"template": {"spec": spec}})
    cluster.edit("Pod", DRIVER, spec=spec, status={"phase": "Pending"})
    said = (
        f'rpc error: code = NotFound desc = failed to pull and unpack image "{IMAGE}": '
        f'failed to resolve reference "{IMAGE}": {IMAGE}: not found'
    )
    cluster.wait(DRIVER, "nvidia-driver-ctr", "ErrImagePull", said)
    cluster.event("Pod", DRIVER, NS, "Failed", f'Failed to pull image "{IMAGE}": {said}')
    cluster.downstream()
    return cluster
