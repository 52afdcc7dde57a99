"""A MIG manager built from the main branch cannot turn MIG on for an A100 node that runs no workload."""

from tests.unit.saved_cluster import DRIVER, MIG_MANAGER
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/mig-parted/issues/429"
SUBJECT = "MIG manager and MIG"
CAUSE = (
    "The GPU reset for the MIG mode change is refused because another client, the driver's nvidia-persistenced, "
    "still holds the GPU: this unreleased image lost the /var/run link by which nvidia-smi reaches the daemon. "
    "Use a released or fixed MIG manager image."
)
FINDING = "mig-failed"
NAMES = ["most likely the driver container's nvidia-persistenced", "released MIG manager"]


def build():
    cluster = kubernetes()
    image = {"repository": "ghcr.io/nvidia", "image": "k8s-mig-manager", "version": "19fe9af0"}
    cluster.edit("ClusterPolicy", "policy", spec={"migManager": {"enabled": True, **image}})
    cluster.objects["Pod", MIG_MANAGER]["spec"]["containers"][0]["image"] = "ghcr.io/nvidia/k8s-mig-manager:19fe9af0"
    cluster.edit("Node", "gpu-0", {"nvidia.com/mig.config": "all-1g.10gb", "nvidia.com/mig.config.state": "failed"})
    cluster.log(DRIVER, "nvidia-driver-ctr", "Starting NVIDIA persistence daemon...\nDone, now waiting for signal")
    at = 'time="2026-07-09T03:02:11Z" level='
    cluster.log(
        MIG_MANAGER,
        "nvidia-mig-manager",
        f'{at}info msg="Waiting for dcgm to shutdown"\n'
        f'{at}debug msg="    Updating MIG mode: Enabled"\n'
        f'{at}debug msg="    Mode change pending: true"\n'
        f'{at}debug msg="Resetting all GPUs..."\n'
        f'{at}error msg="\\nThe following GPUs could not be reset:\\n'
        '  GPU 00000000:01:00.0: In use by another client\\n"\n'
        f'{at}fatal msg="Error applying MIG configuration with hooks: error resetting all GPUs: exit status 255"\n'
        f"{at}info msg=\"Changing the 'nvidia.com/mig.config.state' node label to 'failed'\\n\"",
    )
    return cluster
