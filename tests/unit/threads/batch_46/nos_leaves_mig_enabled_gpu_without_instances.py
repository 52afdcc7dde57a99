"""After nos is installed for dynamic MIG partitioning, the device plugin crashes on the 80 GB A100 node."""

from tests.unit.saved_cluster import GPU, MIG_MANAGER, PLUGIN
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/nebuly-ai/nos/issues/21"
SUBJECT = "MIG manager and MIG"
CAUSE = (
    "The GPU has MIG mode on but no MIG devices, because nos creates them only when a pod asks, and the device plugin "
    "refuses such a GPU. It recovers once a MIG device exists; the fixed partitioner creates one at the start."
)
FINDING = "mig-no-slices"
NAMES = ["left to nos"]


def build():
    cluster = kubernetes()
    cluster.edit("ClusterPolicy", "policy", spec={"mig": {"strategy": "mixed"}, "migManager": {"enabled": False}})
    cluster.drop("DaemonSet", "nvidia-mig-manager")
    cluster.drop("Pod", MIG_MANAGER)
    cluster.drop("Pod", "nvidia-mig-manager-gpu-1")
    labels = {"nos.nebuly.com/gpu-partitioning": "mig", "nvidia.com/mig.strategy": "mixed", f"{GPU}.count": "1"}
    cluster.edit("Node", "gpu-0", labels | {f"{GPU}.product": "NVIDIA-A100-80GB-PCIe"})
    cluster.pod("nos-mig-agent-x4c8n", "nebuly-nos", "gpu-0", ["nos-mig-agent"])
    cluster.pod("nos-gpu-partitioner-6f9b-q7d", "nebuly-nos", "cpu-0", ["nos"])
    cluster.crash(
        PLUGIN,
        "nvidia-device-plugin",
        "2023/03/28 15:49:23 Starting FS watcher.\n"
        "2023/03/28 15:49:24 Starting Plugins.\n"
        "2023/03/28 15:49:24 Updating config with default resource matching patterns.\n"
        'Running with config:\n  "flags": {\n    "migStrategy": "mixed",\n    "failOnInitError": true,\n'
        "2023/03/28 15:49:24 Retreiving plugins.\n"
        "2023/03/28 15:49:24 Error: error starting plugins: error getting plugins: unable to load resource managers "
        "to manage plugin devices: error building device map: error building device map from config.resources: "
        "invalid MIG configuration: At least one device with migEnabled=true was not configured correctly: "
        "error visiting device: device 0 has an invalid MIG configuration",
    )
    cluster.downstream()
    return cluster
