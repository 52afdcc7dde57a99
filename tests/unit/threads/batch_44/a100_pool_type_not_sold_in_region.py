"""A new A100 node pool reports Ready, makes no node, and its pods stay Pending."""

from tests.unit.saved_cluster import conditions
from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/pytorch/ci-infra/pull/542"
SUBJECT = "GPU pod"
CAUSE = (
    "The Karpenter NodePool allows only p4de.24xlarge, which AWS does not offer in the cluster's region, so its "
    "requirements match no instance type and no GPU node is made. Changing it to p4d.24xlarge fixed it."
)
FINDING = "pod-resource-not-offered"
NAMES = ["p4de-24xlarge", "not sold in this region"]


def build():
    cluster = no_operator()
    cluster.drop("Node", "gpu-0")
    cluster.edit("Node", "cpu-0", {"topology.kubernetes.io/region": "us-east-2"})
    kind = "node.kubernetes.io/instance-type"
    requirements = [
        {"key": kind, "operator": "In", "values": ["p4de.24xlarge"]},
        {"key": "karpenter.sh/capacity-type", "operator": "In", "values": ["on-demand"]},
    ]
    status = {"resources": {"nodes": "0"}, **conditions("Ready", "True")}
    spec = {"template": {"spec": {"requirements": requirements}}}
    cluster.add("karpenter.sh/v1", "NodePool", "p4de-24xlarge", spec=spec, status=status)
    name, labels = "karpenter-5d8c7b9f6-hx4rk", {"app.kubernetes.io/name": "karpenter"}
    cluster.pod(name, "karpenter", "cpu-0", ["controller"], labels=labels)
    line = (
        '{"level":"INFO","logger":"controller","message":"skipping, nodepool requirements filtered out all instance '
        'types","controller":"provisioner","NodePool":{"name":"p4de-24xlarge"}}\n'
    )
    cluster.log(name, "controller", (line * 3).strip())
    said = "1 node(s) didn't match Pod's node affinity/selector"
    cluster.pending(said, name="a100-placeholder-workflow", nodeSelector={kind: "p4de.24xlarge"})
    return cluster
