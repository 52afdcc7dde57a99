"""An image tagger on a Tesla P40 fails at its first inference with the stock image."""

from tests.unit.saved_cluster import GPU
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/rwlove/home-ops/issues/11853"
SUBJECT = "GPU pod"
CAUSE = (
    "The image's PyTorch (a cu128 build) has no kernels for the node's Pascal GPU, a Tesla P40 (sm_61). An image "
    "with a cu126 build, which still has them, works."
)
FINDING = "cuda-arch-unsupported"
NAMES = ["Most likely its build is too new", "(a Tesla-P40)"]


def build():
    cluster = kubernetes()
    labels = {"product": "Tesla-P40-SHARED", "family": "pascal", "compute.major": "6", "compute.minor": "1"}
    labels |= {"count": "1", "replicas": "8", "sharing-strategy": "time-slicing"}
    labels = {f"{GPU}.{key}": value for key, value in labels.items()}
    cluster.edit("Node", "gpu-0", {**labels, "node.kubernetes.io/instance-type": None})
    cluster.drop("Pod", "nvidia-mig-manager-gpu-0")
    cluster.edit("Node", "gpu-0", {f"{GPU}.deploy.mig-manager": None})
    name = "immich-pet-tagger-7f6b5c9d48-m8kzs"
    pod = cluster.gpu_pod(name, "gpu-0")
    pod["spec"]["runtimeClassName"] = "nvidia"
    pod["spec"]["containers"][0]["image"] = "ghcr.io/example/immich-pet-tagger:latest"
    log = (
        "Traceback (most recent call last):\n"
        "    return self._call_impl(*args, **kwargs)\n"
        "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
        "CUDA kernel errors might be asynchronously reported at some other API call, so the stacktrace below might "
        "be incorrect."
    )
    cluster.crash(name, "main", log)
    return cluster
