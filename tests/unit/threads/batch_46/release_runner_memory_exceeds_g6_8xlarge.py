"""A one-GPU build job waits for hours, and Karpenter starts no node for it."""

from tests.unit.saved_cluster import GPU, conditions
from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/pytorch/ci-infra/pull/1080"
SUBJECT = "GPU pod"
CAUSE = (
    "The pod's memory request (113Gi, plus sidecar and DaemonSet overhead) is more than the only instance type of "
    "its node pool, g6.8xlarge, can give, so no node is ever made. Lowering the request to 104Gi fixed it."
)
FINDING = "pod-resource-not-offered"
NAMES = ["123 GiB of memory", "g6.8xlarge"]


def build():
    cluster = no_operator()
    cluster.drop("Node", "gpu-0")
    sizes = [{"key": "node.kubernetes.io/instance-type", "operator": "In", "values": ["g6.8xlarge"]}]
    template = {"metadata": {"labels": {"runner-class": "release"}}, "spec": {"requirements": sizes}}
    ready = conditions("Ready", "True")
    cluster.add("karpenter.sh/v1", "NodePool", "g6-8xlarge-release", spec={"template": template}, status=ready)
    name, said = "l4-runner-workflow", "1 node(s) didn't match Pod's node affinity/selector"
    cluster.pending(said, name=name, nodeSelector={"runner-class": "release"})
    asked = {"cpu": "29", "memory": "113Gi", "ephemeral-storage": "150Gi", GPU: "1"}
    cluster.objects["Pod", name]["spec"]["containers"][0]["resources"] = {"requests": asked, "limits": asked}
    message = (
        "Failed to schedule pod, no instance type has enough resources, requirements=karpenter.sh/nodepool In "
        "[g6-8xlarge-release], node.kubernetes.io/instance-type In [g6.8xlarge], "
        'resources={"cpu":"30355m","ephemeral-storage":"150Gi","memory":"125790Mi","nvidia.com/gpu":"1"}'
    )
    cluster.event("Pod", name, "team", "FailedScheduling", message)
    cluster.edit("Event", f"{name}.1", source={"component": "karpenter"})
    return cluster
