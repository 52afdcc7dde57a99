"""After a switch to the mixed MIG strategy, KAI leaves a pod that asks for one small slice pending."""

from tests.unit.saved_cluster import GPU, conditions
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/kai-scheduler/KAI-Scheduler/issues/1876"
SUBJECT = "MIG manager and MIG"
CAUSE = (
    "A KAI scheduler bug: it loses extended resources that only some nodes have, and so says that no node has the "
    "MIG resource although a node offers it free. The scheduler's merged fix removes this refusal."
)
FINDING = "pod-unschedulable"
NAMES = ["a GPU node has room", "Upgrade KAI"]
SLICE = "nvidia.com/mig-1g.5gb"


def build():
    cluster = kubernetes()
    cluster.edit("ClusterPolicy", "policy", spec={"mig": {"strategy": "mixed"}})
    labels = {"nvidia.com/mig.strategy": "mixed", "nvidia.com/mig.config.state": "success", f"{GPU}.count": "2"}
    cluster.edit("Node", "gpu-0", labels | {"nvidia.com/mig.config": "all-1g.5gb", f"{SLICE}.count": "14"})
    cluster.offer({GPU: 0, SLICE: 14})
    scheduler = cluster.pod("kai-scheduler-default-6c7d9-w4m", "kai-scheduler", "cpu-0", ["scheduler"])
    scheduler["spec"]["containers"][0]["image"] = "ghcr.io/kai-scheduler/kai-scheduler/scheduler:v0.15.1"
    said = (
        "Scheduling conditions were not met for pod team/decode-worker:\n"
        "MaxNodePoolResources: The pod team/decode-worker requires GPU: 1, CPU: 2 (cores), memory: 6.442 (GB), "
        f"pods: 1, mig {SLICE}: 1. No node in the default node-pool has {SLICE} resources."
    )
    cluster.pending("", SLICE, name="decode-worker", schedulerName="kai-scheduler")
    cluster.edit("Pod", "decode-worker", status=conditions("PodScheduled", "False", "Unschedulable", said))
    cluster.event("Pod", "decode-worker", "team", "Unschedulable", said)
    return cluster
