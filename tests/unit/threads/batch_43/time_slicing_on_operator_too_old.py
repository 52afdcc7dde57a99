"""A time-slicing ConfigMap and node label are in place, but the node still offers one GPU and a second pod waits."""

from tests.unit.saved_cluster import GPU, NS, PLUGIN
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/k8s-device-plugin/issues/321"
SUBJECT = "device plugin"
CAUSE = (
    "The installed GPU Operator and its device plugin predate time-slicing (operator 1.11, plugin 0.12), so the "
    "sharing config is never read and the GPU is not replicated. Upgrade the operator and its CRD."
)
FINDING = "sharing-config-unused"
NAMES = ["predates time-slicing", "GPU Operator 1.11"]


def build():
    cluster = kubernetes()
    cluster.drop("Pod", "gpu-1")
    cluster.drop("Node", "gpu-1")
    labels = {f"{GPU}.product": "Quadro-P2000", f"{GPU}.count": "1", f"{GPU}.replicas": None}
    labels |= {"nvidia.com/device-plugin.config": "quadro-p2000", "node.kubernetes.io/instance-type": None}
    cluster.edit("Node", "gpu-0", labels)
    cluster.offer({GPU: 1})
    config = (
        "version: v1\nsharing:\n  timeSlicing:\n    renameByDefault: true\n    failRequestsGreaterThanOne: true\n"
        "    resources:\n    - name: nvidia.com/gpu\n      replicas: 4"
    )
    cluster.add("v1", "ConfigMap", "time-slicing-config", NS, data={"quadro-p2000": config})
    cluster.edit("ClusterPolicy", "policy", spec={"devicePlugin": {"version": "v0.11.0-ubi8"}})
    cluster.objects["Pod", PLUGIN]["spec"]["containers"][0]["image"] = "nvcr.io/nvidia/k8s-device-plugin:v0.11.0-ubi8"
    operator = cluster.objects["Pod", "gpu-operator-7d9f-x2x"]["spec"]["containers"][0]
    operator["image"] = "nvcr.io/nvidia/gpu-operator:v1.10.1"
    log = (
        "2022/07/11 15:14:20 Loading NVML\n2022/07/11 15:14:20 Starting FS watcher.\n"
        "2022/07/11 15:14:20 Retreiving plugins.\n2022/07/11 15:14:20 Starting GRPC server for 'nvidia.com/gpu'\n"
        "2022/07/11 15:14:20 Registered device plugin for 'nvidia.com/gpu' with Kubelet"
    )
    cluster.log(PLUGIN, "nvidia-device-plugin", log)
    cluster.gpu_pod("train", "gpu-0")
    cluster.pending("2 Insufficient nvidia.com/gpu")
    return cluster
