"""On a node with a taint of its own, the operands run and the validator never finishes."""

from tests.unit.saved_cluster import GPU, NS, OPERANDS, VALIDATOR
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/issues/360"
SUBJECT = "GPU Operator validator"
CAUSE = (
    "The node's dedicated NoExecute taint is tolerated through daemonsets.tolerations, but the workload pods that the "
    "validator creates tolerate only nvidia.com/gpu, so they are thrown off the node. Since 1.11.1 they inherit the "
    "validator DaemonSet's tolerations."
)
FINDING = "taint-not-tolerated"
NAMES = ["NoExecute taint dedicated", "1.11.1"]


def build():
    cluster = kubernetes()
    taint = {"key": "dedicated", "value": "customValue100", "effect": "NoExecute"}
    usual = {"key": GPU, "operator": "Exists", "effect": "NoSchedule"}
    both = [usual, {**taint, "operator": "Equal"}]
    cluster.edit("Node", "gpu-0", {f"{GPU}.deploy.driver": "false"}, spec={"taints": [taint]})
    cluster.edit("ClusterPolicy", "policy", spec={"daemonsets": {"tolerations": both}})
    cluster.edit("ClusterPolicy", "policy", status={"state": "notReady", "conditions": None})
    for operand in OPERANDS:
        cluster.edit("DaemonSet", operand, spec={"template": {"spec": {"tolerations": both}}})
        cluster.edit("Pod", f"{operand}-gpu-0", spec={"tolerations": both})
    cluster.drop("Pod", "nvidia-driver-daemonset-gpu-0")
    cluster.edit("DaemonSet", "nvidia-driver-daemonset", status={"desiredNumberScheduled": 1})
    app, name = "nvidia-cuda-validator", "nvidia-cuda-validator-n7d4k"
    pod = cluster.pod(name, NS, "gpu-0", [app], ["cuda-validation"], {"app": app})
    pod["spec"]["tolerations"] = [usual]
    pod["metadata"]["deletionTimestamp"] = "2025-01-01T00:00:30Z"
    pod["status"] = {"phase": "Pending"}
    cluster.event("Pod", name, NS, "TaintManagerEviction", f"Marking for deletion Pod {NS}/{name}")
    cluster.edit("Event", f"{name}.1", type="Normal")
    log = (
        'level=info msg="pod nvidia-cuda-validator-b2xrf is curently in Pending phase"\n'
        * 2
        + 'level=info msg="Error: error validating cuda workload: failed to get pod nvidia-cuda-validator-b2xrf, '
        'err pods \\"nvidia-cuda-validator-b2xrf\\" not found"'
    )
    cluster.crash(VALIDATOR, "cuda-validation", log)
    cluster.wait(VALIDATOR, "nvidia-operator-validator", "PodInitializing")
    return cluster
