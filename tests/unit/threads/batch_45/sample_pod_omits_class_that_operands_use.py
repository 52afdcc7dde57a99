"""Every operand is healthy, yet the sample CUDA pod is scheduled and then fails."""

from tests.unit.saved_cluster import DISCOVERY, EXPORTER, PLUGIN, VALIDATOR
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/pull/1017"
SUBJECT = "container toolkit"
CAUSE = (
    "nvidia is not the node's default runtime and the GPU pod has no runtimeClassName, so it runs under runc without "
    "the driver's libraries. Setting runtimeClassName: nvidia on the pod fixed it."
)
FINDING = "cuda-no-driver"
NAMES = ["Set runtimeClassName: nvidia"]


def build():
    cluster = kubernetes()
    cluster.add("node.k8s.io/v1", "RuntimeClass", "nvidia", handler="nvidia")
    for operand in (PLUGIN, DISCOVERY, EXPORTER, VALIDATOR):
        cluster.edit("Pod", operand, spec={"runtimeClassName": "nvidia"})
    cluster.drop("Pod", "train")
    pod = cluster.gpu_pod("cuda-vectoradd", "gpu-0")
    pod["spec"]["restartPolicy"] = "OnFailure"
    pod["spec"]["containers"][0]["image"] = "nvcr.io/nvidia/k8s/cuda-sample:vectoradd-cuda11.7.1-ubuntu20.04"
    cluster.crash(
        "cuda-vectoradd",
        "main",
        "Failed to allocate device vector A (error code CUDA driver version is insufficient for CUDA runtime "
        "version)!\n[Vector addition of 50000 elements]",
    )
    return cluster
