"""The GPU Operator is installed on Fedora CoreOS 43 nodes, and its driver pod cannot start."""

from tests.unit.saved_cluster import DRIVER, NFD, NS
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/issues/2664"
SUBJECT = "driver container"
CAUSE = (
    "The operator derives the tag 580.126.20-fedora43 from the node's OS, and NVIDIA neither publishes nor plans "
    "driver images for Fedora. It takes an image of one's own, a driver on the host, or a supported OS."
)
FINDING = "driver-image-pull"
NAMES = ["no driver image for Fedora"]
IMAGE = "nvcr.io/nvidia/driver:580.126.20-fedora43"


def build():
    cluster = kubernetes()
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"version": "580.126.20"}})
    release = f"{NFD}system-os_release"
    labels = {f"{release}.ID": "fedora", f"{release}.VERSION_ID": "43", f"{release}.OSTREE_VERSION": "43.20260413.3.2"}
    labels |= {"node.kubernetes.io/instance-type": None, f"{NFD}kernel-version.major": "6"}
    for node in ("gpu-0", "gpu-1"):
        pod = DRIVER.replace("gpu-0", node)
        cluster.edit("Node", node, labels, status={"nodeInfo": {"osImage": "Fedora CoreOS 43.20260413.3.2"}})
        cluster.edit("Pod", pod, spec={"containers": [{"name": "nvidia-driver-ctr", "image": IMAGE}]})
        cluster.edit("Pod", pod, status={"phase": "Pending"})
        cluster.wait(pod, "nvidia-driver-ctr", "ImagePullBackOff", f'Back-off pulling image "{IMAGE}"')
        cluster.downstream(node)
    said = f'failed to pull and unpack image "{IMAGE}": failed to resolve reference "{IMAGE}": {IMAGE}: not found'
    said = f'Failed to pull image "{IMAGE}": rpc error: code = NotFound desc = {said}'
    cluster.event("Pod", DRIVER, NS, "Failed", said)
    cluster.drop("Pod", "train")
    return cluster
