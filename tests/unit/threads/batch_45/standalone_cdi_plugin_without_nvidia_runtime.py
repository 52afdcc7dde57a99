"""The plugin is installed on its own in the hope of using CDI alone, and it cannot load NVML."""

from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/NVIDIA/k8s-device-plugin/issues/418"
SUBJECT = "device plugin"
CAUSE = (
    "The plugin's own pod does not run under the NVIDIA container runtime, so it gets no driver libraries; even in "
    "CDI mode it needs them to list GPUs. Configure the nvidia runtime and start the plugin with its RuntimeClass."
)
FINDING = "nvml-unavailable"
NAMES = ["lacks the RuntimeClass"]


def build():
    cluster = no_operator()
    name = "nvidia-device-plugin-8zt6m"
    cluster.edit("Node", "gpu-0", status={"nodeInfo": {"containerRuntimeVersion": "cri-o://1.27.0"}})
    labels = {"app.kubernetes.io/name": "nvidia-device-plugin"}
    pod = cluster.pod(name, "kube-system", "gpu-0", ["nvidia-device-plugin-ctr"], labels=labels)
    env = [{"name": "DEVICE_LIST_STRATEGY", "value": "cdi-annotations"}]
    pod["spec"]["containers"][0] |= {"image": "nvcr.io/nvidia/k8s-device-plugin:v0.14.0", "env": env}
    log = (
        "I0620 10:41:07.758101 1 main.go:256] Retreiving plugins.\n"
        "W0620 10:41:07.758870 1 factory.go:31] No valid resources detected, creating a null CDI handler\n"
        "I0620 10:41:07.758922 1 factory.go:107] Detected non-NVML platform: could not load NVML library: "
        "libnvidia-ml.so.1: cannot open shared object file: No such file or directory\n"
        "I0620 10:41:07.758977 1 factory.go:107] Detected non-Tegra platform: /sys/devices/soc0/family file not found\n"
        "E0620 10:41:07.758986 1 factory.go:115] Incompatible platform detected\n"
        "E0620 10:41:07.758992 1 factory.go:116] If this is a GPU node, did you configure the NVIDIA Container Toolkit?"
    )
    cluster.crash(name, "nvidia-device-plugin-ctr", log)
    return cluster
