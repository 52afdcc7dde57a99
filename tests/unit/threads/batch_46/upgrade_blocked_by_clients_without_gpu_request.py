"""A driver upgrade fails on a cordoned node where no pod asks for a GPU any more."""

from tests.unit.saved_cluster import DRIVER, GPU
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/issues/2570"
SUBJECT = "driver upgrades"
CAUSE = (
    "Pods that use the nvidia runtime class with no GPU request, and a standalone dcgm-exporter, hold the module open "
    "and are not evicted, so the old driver cannot be unloaded. Stop them, or have them select gpu.deploy.client."
)
FINDING = "driver-in-use"
NAMES = ["without asking for one", "monitoring/dcgm-exporter-t7v5c", "gpu.deploy.client"]
LOG = """level=info msg="Starting driver uninstallation process"
level=info msg="Auto eviction of GPU pods on node gpu-0 is disabled by the upgrade policy"
level=info msg="Unloading NVIDIA driver kernel modules"
level=warning msg="Failed to unload kernel module nvidia: resource temporarily unavailable"
level=info msg="Could not unload NVIDIA driver kernel modules, driver is in use"
level=info msg="Auto drain of the node is disabled by the upgrade policy"
level=error msg="Failed to uninstall nvidia driver components"
level=info msg="Performing cleanup on failure\""""


def build():
    cluster = kubernetes()
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"upgradePolicy": {"autoUpgrade": True}}})
    cluster.edit("Node", "gpu-0", {f"{GPU}-driver-upgrade-state": "upgrade-failed"}, spec={"unschedulable": True})
    worker = cluster.pod("inference-6c9d7-p2m4q", "team", "gpu-0", ["main"])
    worker["spec"]["runtimeClassName"] = "nvidia"
    worker["spec"]["containers"][0]["env"] = [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}]
    exporter = cluster.pod("dcgm-exporter-t7v5c", "monitoring", "gpu-0", ["exporter"])
    exporter["spec"]["runtimeClassName"] = "nvidia"
    exporter["metadata"]["ownerReferences"] = [{"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "dcgm-exporter"}]
    cluster.crash(DRIVER, "k8s-driver-manager", LOG)
    cluster.wait(DRIVER, "nvidia-driver-ctr", "PodInitializing")
    cluster.edit("Pod", DRIVER, status={"phase": "Pending"})
    cluster.downstream()
    return cluster
