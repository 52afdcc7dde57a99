"""Device plugin 0.18.0 exits at once with a CDI device list, on a node whose driver is mounted into the pod."""

from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/NVIDIA/k8s-device-plugin/pull/1505"
SUBJECT = "container toolkit"
CAUSE = (
    "With a CDI device list strategy, plugin v0.18.0 checks for NVML without looking under its mounted driver root, so "
    "a pod that the NVIDIA runtime has not injected libraries into is judged not NVML-based. The fix passes the "
    "driver root to that check."
)
FINDING = "nvml-unavailable"
NAMES = ["ignores the driver root", "Upgrade the plugin"]


def build():
    cluster = no_operator()
    cluster.edit("Node", "gpu-0", {"nvidia.com/gpu.present": "true"})
    name, container = "nvidia-device-plugin-t6c9v", "nvidia-device-plugin-ctr"
    spec = cluster.pod(name, "nvidia-device-plugin", "gpu-0", [container])["spec"]
    spec["volumes"] = [{"name": "driver-root", "hostPath": {"path": "/"}}]
    spec["containers"][0] |= {
        "image": "nvcr.io/nvidia/k8s-device-plugin:v0.18.0",
        "env": [{"name": "DEVICE_LIST_STRATEGY", "value": "cdi-cri"}, {"name": "NVIDIA_DRIVER_ROOT", "value": "/"}],
        "volumeMounts": [{"name": "driver-root", "mountPath": "/driver-root", "readOnly": True}],
    }
    cluster.crash(
        name,
        container,
        'I1110 10:02:11.301200       1 main.go:239] "Starting NVIDIA Device Plugin"\n'
        "I1110 10:02:11.301251       1 main.go:242] Starting FS watcher for /var/lib/kubelet/device-plugins\n"
        "I1110 10:02:11.301290       1 main.go:249] Starting OS watcher.\n"
        "I1110 10:02:11.301422       1 main.go:264] Starting Plugins.\n"
        "I1110 10:02:11.301440       1 main.go:321] Loading configuration.\n"
        "E1110 10:02:11.302013       1 main.go:177] error starting plugins: unable to validate flags: "
        "CDI --device-list-strategy options are only supported on NVML-based systems",
    )
    return cluster
