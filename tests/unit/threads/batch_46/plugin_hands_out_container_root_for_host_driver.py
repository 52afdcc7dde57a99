"""With the driver on RHEL hosts, GPUs are advertised but the plugin's validation pod cannot be created."""

from tests.unit.saved_cluster import GPU, NFD, NS, VALIDATOR
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/issues/377"
SUBJECT = "container toolkit"
CAUSE = (
    "The driver is installed on the host, but the device plugin still used the driver container's root, so it hands "
    "out device paths under /run/nvidia/driver that do not exist. Restarting the plugin's pods, which then take the "
    "host root, fixed it."
)
FINDING = "runtime-misconfigured"
NAMES = ["wrong driver root", "Restart the device plugin"]


def build():
    cluster = kubernetes()
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"enabled": False}}, status={"state": "notReady"})
    cluster.drop("DaemonSet", "nvidia-driver-daemonset")
    for node in ("gpu-0", "gpu-1"):
        cluster.drop("Pod", f"nvidia-driver-daemonset-{node}")
        info = {"kubeletVersion": "v1.23.7", "containerRuntimeVersion": "containerd://1.6.4"}
        cluster.edit("Node", node, {f"{NFD}system-os_release.ID": "rhel"}, status={"nodeInfo": info})
    inits = ["driver-validation", "toolkit-validation", "cuda-validation", "plugin-validation"]
    cluster.pod(VALIDATOR, NS, "gpu-0", ["nvidia-operator-validator"], inits, {"app": "nvidia-operator-validator"})
    cluster.state(VALIDATOR, "plugin-validation", {"running": {}})
    cluster.edit("Pod", VALIDATOR, status={"phase": "Pending"})
    name = "nvidia-device-plugin-validator-2zq6p"
    pod = cluster.pod(name, NS, "gpu-0", ["nvidia-device-plugin-validator"], ["plugin-validation"])
    pod["spec"]["initContainers"][0]["resources"] = {"limits": {GPU: "1"}}
    pod["status"]["phase"] = "Pending"
    said = (
        'failed to generate container "007d48a1" spec: failed to generate spec: '
        "lstat /run/nvidia/driver/dev/nvidiactl: no such file or directory"
    )
    cluster.wait(name, "plugin-validation", "CreateContainerError", said)
    cluster.wait(name, "nvidia-device-plugin-validator", "PodInitializing")
    cluster.event("Pod", name, NS, "Failed", f"Error: {said}")
    return cluster
