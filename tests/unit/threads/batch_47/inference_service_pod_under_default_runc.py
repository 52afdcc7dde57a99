"""An inference pod is given a GPU and then finds no CUDA device, while the operator's own pods are well."""

from tests.unit.saved_cluster import DISCOVERY, EXPORTER, PLUGIN, TOOLKIT, VALIDATOR
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/defilantech/LLMKube/issues/375"
SUBJECT = "GPU pod"
CAUSE = (
    "The NVIDIA runtime is not containerd's default and the pod has no runtimeClassName, so it runs under runc with "
    "no GPU devices or driver. The fix lets the service set runtimeClassName: nvidia."
)
FINDING = "cuda-no-driver"
NAMES = ["no runtimeClassName"]


def build():
    cluster = kubernetes()
    cluster.add("node.k8s.io/v1", "RuntimeClass", "nvidia", handler="nvidia")
    env = [{"name": "CONTAINERD_SET_AS_DEFAULT", "value": "false"}]
    cluster.edit("ClusterPolicy", "policy", spec={"operator": {"runtimeClass": "nvidia"}, "toolkit": {"env": env}})
    cluster.objects["Pod", TOOLKIT]["spec"]["containers"][0]["env"] = env
    for operand in (PLUGIN, DISCOVERY, EXPORTER, VALIDATOR):
        cluster.edit("Pod", operand, spec={"runtimeClassName": "nvidia"})
    cluster.edit("Pod", "train", spec={"runtimeClassName": "nvidia"})
    name = "chat-model-6c7d9f8b54-t2nqx"
    cluster.gpu_pod(name, "gpu-0")["spec"]["containers"][0]["image"] = "ghcr.io/ggml-org/llama.cpp:server-cuda"
    cluster.crash(name, "main", "CUDA error: no CUDA-capable device is detected")
    cluster.event("Pod", name, "team", "BackOff", f"Back-off restarting failed container main in pod {name}_team")
    return cluster
