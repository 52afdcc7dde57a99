"""A fresh install with the NVIDIADriver resource brings up every operand but the driver."""

from tests.unit.saved_cluster import GPU, OPERANDS, conditions
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/pull/2612"
SUBJECT = "NVIDIADriver"
CAUSE = (
    "A race in the operator's node labelling leaves GPU nodes without nvidia.com/gpu-operator.driver.owner, so the "
    "default NVIDIADriver matches no node and renders no driver DaemonSet. The fix reconciles that label again."
)
FINDING = "operand-missing"
NAMES = ["nvidia.com/gpu-operator.driver.owner=default", "lacks that label"]
WHOLE = True


def build():
    cluster = kubernetes()
    status = {"state": "notReady", **conditions("Error", "True", "OperandNotReady")}
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"useNvidiaDriverCRD": True}}, status=status)
    spec = {"default": True, "driverType": "gpu", "repository": "nvcr.io/nvidia", "image": "driver"}
    cluster.add("nvidia.com/v1alpha1", "NVIDIADriver", "default", spec=spec)
    cluster.drop("DaemonSet", "nvidia-driver-daemonset")
    cluster.drop("Pod", "train")
    retry = 'level=info msg="Attempting to validate a driver container installation"\n'
    retry += 'level=warning msg="failed to validate the driver, retrying after 5 seconds\\n"\n'
    for node in ("gpu-0", "gpu-1"):
        cluster.offer({}, node)
        cluster.edit("Node", node, {GPU + end: None for end in (".count", ".product", "-driver-upgrade-state")})
        cluster.drop("Pod", f"nvidia-driver-daemonset-{node}")
        for operand, (inits, containers) in list(OPERANDS.items())[1:]:
            pod = f"{operand}-{node}"
            cluster.edit("Pod", pod, status={"phase": "Pending"})
            log = retry if inits[0] == "driver-validation" else "waiting for nvidia container stack to be setup\n"
            cluster.state(pod, inits[0], {"running": {}}, log * 3)
            for container in inits[1:] + containers:
                cluster.wait(pod, container, "PodInitializing")
    by = '"controller":"nvidia-driver-controller"'
    log = f'{{"level":"info","msg":"Reconciling NVIDIADriver",{by}}}\n'
    log += f'{{"level":"info","msg":"No nodes matching the given node selector",{by},"CR":"default"}}\n'
    cluster.log("gpu-operator-7d9f-x2x", "gpu-operator", log * 2)
    return cluster
