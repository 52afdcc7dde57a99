"""With the driver installed on an Ubuntu host, driver validation passes and toolkit validation does not."""

from tests.unit.saved_cluster import DISCOVERY, EXPORTER, NFD, NS, PLUGIN, VALIDATOR
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/nvidia-container-toolkit/issues/553"
SUBJECT = "container toolkit"
CAUSE = (
    "The toolkit's config points at the host's /sbin/ldconfig, which on Ubuntu is not the real binary, so the "
    "container's linker cache is not updated and the injected libnvidia-ml.so is not found. Pointing it at "
    "ldconfig.real fixed it."
)
FINDING = "nvml-unavailable"
NAMES = ["library cache", "ldconfig.real"]


def build():
    cluster = kubernetes()
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"enabled": False}}, status={"state": "notReady"})
    cluster.drop("DaemonSet", "nvidia-driver-daemonset")
    cluster.drop("Pod", "nvidia-driver-daemonset-gpu-0")
    cluster.drop("Pod", "nvidia-driver-daemonset-gpu-1")
    cluster.edit("Node", "gpu-0", {f"{NFD}system-os_release.VERSION_ID": "22.04"})
    inits = ["driver-validation", "toolkit-validation"]
    cluster.pod(VALIDATOR, NS, "gpu-0", ["nvidia-operator-validator"], inits, {"app": "nvidia-operator-validator"})
    cluster.crash(
        VALIDATOR,
        "toolkit-validation",
        'time="2024-06-20T01:20:55Z" level=info msg="version: 762213f2"\n'
        "NVIDIA-SMI couldn't find libnvidia-ml.so library in your system. Please make sure that the NVIDIA Display "
        "Driver is properly installed and present in your system.\n"
        "Please also try adding directory that contains libnvidia-ml.so to your system PATH.\ntoolkit is not ready\n"
        'time="2024-06-20T01:20:55Z" level=info msg="Error: error validating toolkit installation: exit status 12"',
    )
    cluster.edit("Pod", VALIDATOR, status={"phase": "Pending"})
    for pod in (PLUGIN, DISCOVERY, EXPORTER):
        cluster.state(pod, "toolkit-validation", {"running": {}})
        cluster.edit("Pod", pod, status={"phase": "Pending"})
    cluster.offer({})
    return cluster
