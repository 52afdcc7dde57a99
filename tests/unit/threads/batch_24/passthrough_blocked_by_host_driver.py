"""Passthrough is switched on for an Ubuntu host, and its sandbox validator crash-loops."""

from tests.unit.saved_cluster import GPU, NS
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/cozystack/cozystack/issues/2763"
SUBJECT = "GPU Operator"
CAUSE = (
    "The host has an apt-installed NVIDIA driver, so the vfio-manager's k8s-driver-manager stops at "
    "'pre-installed' and the GPUs stay bound to nvidia instead of vfio-pci. Remove and blacklist the "
    "host driver on passthrough nodes."
)
FINDING = "vm-gpu-unavailable"
NAMES = ["host's NVIDIA driver", "blacklist"]


def build():
    cluster = kubernetes()
    cluster.bare()
    cluster.edit(
        "Node",
        "gpu-0",
        {
            f"{GPU}.present": "true",
            f"{GPU}.workload.config": "vm-passthrough",
            f"{GPU}.deploy.driver": "pre-installed",
            f"{GPU}.deploy.vfio-manager": "true",
        },
    )
    cluster.edit("ClusterPolicy", "policy", spec={"sandboxWorkloads": {"enabled": True}}, status={"state": "notReady"})
    vfio = "nvidia-vfio-manager-5w9zp"
    cluster.pod(vfio, NS, "gpu-0", ["nvidia-vfio-manager"], ["k8s-driver-manager"], {"app": "nvidia-vfio-manager"})
    cluster.crash(
        vfio,
        "k8s-driver-manager",
        (
            "Host driver detected: 580.82.07\nNVIDIA GPU driver is already pre-installed on the node, disabling "
            "the containerized driver\nLabeling node gpu-0 with nvidia.com/gpu.deploy.driver=pre-installed\n"
            "driver is pre-installed on host"
        ),
    )
    check = "nvidia-sandbox-validator-k4m2q"
    cluster.pod(
        check, NS, "gpu-0", ["nvidia-sandbox-validator"], ["vfio-pci-validation"], {"app": "nvidia-sandbox-validator"}
    )
    cluster.crash(
        check,
        "vfio-pci-validation",
        (
            "GPU workload configuration: vm-passthrough\nError: error validating vfio-pci driver installation: "
            "device not bound to 'vfio-pci'; device: 0000:18:00.0 driver: 'nvidia'"
        ),
    )
    return cluster
