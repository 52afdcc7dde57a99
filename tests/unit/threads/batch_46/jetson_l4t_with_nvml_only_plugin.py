"""Jetson boards in a k3s cluster run the device plugin, which stays up and offers nothing."""

from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/ChameleonCloud/chi-in-a-box/pull/270"
SUBJECT = "device plugin"
CAUSE = (
    "The node is a Jetson (Tegra, L4T 32.7) without NVML, and device plugin v0.12.2 finds GPUs only through NVML. "
    "Upgrading to a plugin with Tegra support (v0.14.1) made the GPU available."
)
FINDING = "nvml-unavailable"
NAMES = ["Jetson", "before 0.13.0"]


def build():
    cluster = no_operator()
    info = {"architecture": "arm64", "kernelVersion": "4.9.253-tegra", "osImage": "Ubuntu 18.04.6 LTS"}
    cluster.edit("Node", "gpu-0", {"kubernetes.io/arch": "arm64"}, status={"nodeInfo": info})
    name, labels = "nvidia-device-plugin-daemonset-p2v7n", {"name": "nvidia-device-plugin-ds"}
    pod = cluster.pod(name, "kube-system", "gpu-0", ["nvidia-device-plugin-ctr"], labels=labels)
    image = "nvcr.io/nvidia/k8s-device-plugin:v0.12.2"
    pod["spec"]["containers"][0] |= {"image": image, "args": ["--fail-on-init-error=false"]}
    log = (
        "2023/11/02 18:20:44 Starting Plugins.\n"
        "2023/11/02 18:20:44 Loading configuration.\n"
        "2023/11/02 18:20:44 Initializing NVML.\n"
        "2023/11/02 18:20:44 Failed to initialize NVML: could not load NVML library.\n"
        "2023/11/02 18:20:44 If this is a GPU node, did you set the docker default runtime to `nvidia`?\n"
        "2023/11/02 18:20:44 If this is not a GPU node, you should set up a toleration or nodeSelector to only "
        "deploy this plugin on GPU nodes"
    )
    cluster.log(name, "nvidia-device-plugin-ctr", log)
    cluster.pending("2 Insufficient nvidia.com/gpu")
    return cluster
