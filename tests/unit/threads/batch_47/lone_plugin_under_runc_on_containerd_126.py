"""A device plugin deployed on its own on containerd cannot load NVML, and the node offers no GPUs."""

from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/NVIDIA/k8s-device-plugin/issues/604"
SUBJECT = "container toolkit"
CAUSE = (
    "The NVIDIA runtime is not containerd's default and the plugin's pod names no runtime class, so it runs under runc "
    "with no driver libraries. Make nvidia the default runtime, or give the pod a RuntimeClass for it."
)
FINDING = "nvml-unavailable"
NAMES = ["no runtimeClassName", "default runtime"]


def build():
    cluster = no_operator()
    info = {"kubeletVersion": "v1.26.0", "containerRuntimeVersion": "containerd://1.6.28"}
    cluster.edit("Node", "gpu-0", status={"nodeInfo": info})
    name, container = "nvidia-device-plugin-daemonset-b4n7r", "nvidia-device-plugin-ctr"
    pod = cluster.pod(name, "kube-system", "gpu-0", [container], labels={"name": "nvidia-device-plugin-ds"})
    pod["spec"]["containers"][0] |= {
        "image": "nvcr.io/nvidia/k8s-device-plugin:v0.14.5",
        "env": [{"name": "FAIL_ON_INIT_ERROR", "value": "false"}],
    }
    cluster.log(
        name,
        container,
        "Starting FS watcher.\nStarting OS watcher.\nStarting Plugins.\nLoading configuration.\n"
        "could not load NVML library: libnvidia-ml.so.1: cannot open shared object file: No such file or directory\n"
        "E0318 09:59:50.207221       1 factory.go:77] Failed to initialize NVML: ERROR_UNKNOWN.\n"
        "E0318 09:59:50.207221       1 factory.go:78] If this is a GPU node, did you set the docker default runtime "
        "to `nvidia`?",
    )
    cluster.pending("2 Insufficient nvidia.com/gpu")
    return cluster
