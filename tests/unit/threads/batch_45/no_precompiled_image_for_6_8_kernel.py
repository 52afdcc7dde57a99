"""With precompiled drivers on, an Ubuntu 22.04 node with the 6.8 kernel cannot pull its driver."""

from tests.unit.saved_cluster import DRIVER, NFD, NS
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/issues/1203"
SUBJECT = "precompiled drivers"
CAUSE = (
    "usePrecompiled makes the image tag name the node's kernel, and for Ubuntu 22.04 precompiled images were "
    "published only for 5.15, not 6.8. Turn usePrecompiled off or use a covered kernel; 6.8 images came later."
)
FINDING = "driver-image-pull"
NAMES = ["precompiled", "6.8.0-51-generic"]
KERNEL = "6.8.0-51-generic"
IMAGE = f"nvcr.io/nvidia/driver:550-{KERNEL}-ubuntu22.04"


def build():
    cluster = kubernetes()
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"usePrecompiled": True, "version": "550"}})
    labels = {f"{NFD}kernel-version.full": KERNEL, f"{NFD}kernel-version.major": "6"}
    info = {"kernelVersion": KERNEL, "osImage": "Ubuntu 22.04.5 LTS"}
    cluster.edit("Node", "gpu-0", labels | {f"{NFD}system-os_release.VERSION_ID": "22.04"}, status={"nodeInfo": info})
    containers = [{"name": "nvidia-driver-ctr", "image": IMAGE}]
    cluster.edit("Pod", DRIVER, {"nvidia.com/precompiled": "true"}, spec={"containers": containers})
    cluster.edit("Pod", DRIVER, status={"phase": "Pending"})
    cluster.wait(DRIVER, "nvidia-driver-ctr", "ImagePullBackOff", f'Back-off pulling image "{IMAGE}"')
    said = (
        f'Failed to pull image "{IMAGE}": rpc error: code = NotFound desc = failed to pull and unpack image '
        f'"{IMAGE}": failed to resolve reference "{IMAGE}": {IMAGE}: not found'
    )
    cluster.event("Pod", DRIVER, NS, "Failed", said)
    cluster.downstream()
    return cluster
