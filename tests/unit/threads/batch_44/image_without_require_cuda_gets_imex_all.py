"""One training image cannot be started on OpenShift GPU nodes since the toolkit was updated; other images run."""

from tests.unit.saved_cluster import TOOLKIT
from tests.unit.thread_clusters import openshift

LINK = "https://github.com/opendatahub-io/distributed-workloads/pull/271"
SUBJECT = "container toolkit"
CAUSE = (
    "The image sets CUDA_VERSION but no NVIDIA_REQUIRE_CUDA, so container toolkit 1.17 takes it for a legacy image "
    "and asks for IMEX channel 'all', which nvidia-container-cli rejects. The fix adds the variable to the image."
)
FINDING = "toolkit-incompatible"
NAMES = ["no NVIDIA_REQUIRE_CUDA"]


def build():
    cluster = openshift()
    toolkit = cluster.objects["Pod", TOOLKIT]["spec"]["containers"][0]
    toolkit["image"] = "nvcr.io/nvidia/k8s/container-toolkit:v1.17.0-ubi8"
    pod = cluster.gpu_pod("finetune-master-0", "gpu-0")
    pod["spec"]["containers"][0]["image"] = "registry.example.com/training:py311-cuda121"
    pod["status"]["phase"] = "Pending"
    said = (
        'container create failed: time="2024-11-12T14:03:56Z" level=error msg="runc create failed: unable to start '
        "container process: error during container init: error running hook #0: error running hook: exit status 1, "
        "stdout: , stderr: nvidia-container-cli.real: error parsing IMEX info: "
        'unsupported IMEX channel value: all\\n"'
    )
    cluster.wait("finetune-master-0", "main", "CreateContainerError", said)
    cluster.event("Pod", "finetune-master-0", "team", "Failed", f"Error: {said}")
    return cluster
