"""Under one NVIDIADriver, one of two RHEL 9 nodes gets no driver pod."""

from tests.unit.saved_cluster import DRIVER, GPU, NFD, NS
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/pull/2708"
SUBJECT = "driver container"
CAUSE = (
    "The NVIDIADriver controller makes one DaemonSet for all of RHEL 9, but its nodeSelector still names one minor "
    "VERSION_ID, so nodes on another minor version get no driver pod. The fix selects on VERSION_ID.major."
)
FINDING = "daemonset-skips-node"
NAMES = ["single minor version", "VERSION_ID.major"]
WHOLE = True
OS = f"{NFD}system-os_release"
NAME = "nvidia-gpu-driver-rhel9-6b8f7c9d54"


def build():
    cluster = kubernetes()
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"useNvidiaDriverCRD": True}})
    spec = {"driverType": "gpu", "repository": "nvcr.io/nvidia", "image": "driver", "version": "595.71.05"}
    cluster.add("nvidia.com/v1alpha1", "NVIDIADriver", "default", spec=spec, status={"state": "ready", "namespace": NS})
    rhel = {f"{OS}.ID": "rhel", f"{OS}.VERSION_ID.major": "9"}
    cluster.edit("Node", "gpu-0", rhel | {f"{OS}.VERSION_ID": "9.8", f"{GPU}-driver-upgrade-state": None})
    cluster.edit("Node", "gpu-1", rhel | {f"{OS}.VERSION_ID": "9.6"})
    selector = {f"{GPU}.present": "true", f"{OS}.ID": "rhel", f"{OS}.VERSION_ID": "9.6"}
    pod = {"containers": [{"name": "nvidia-driver-ctr", "image": "nvcr.io/nvidia/driver:595.71.05-rhel9"}]}
    template = {"template": {"spec": {"nodeSelector": selector, **pod}}}
    status = {"desiredNumberScheduled": 1, "numberReady": 1}
    cluster.edit("DaemonSet", "nvidia-driver-daemonset", metadata={"name": NAME}, spec=template, status=status)
    owner = {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": NAME, "controller": True}
    metadata = {"name": f"{NAME}-r5k2d", "ownerReferences": [owner]}
    cluster.edit("Pod", "nvidia-driver-daemonset-gpu-1", metadata=metadata, spec=pod)
    cluster.drop("Pod", DRIVER)
    log = 'level=info msg="Attempting to validate a pre-installed driver on the host"\n'
    log += 'level=info msg="Attempting to validate a driver container installation"\n'
    log += 'level=warning msg="failed to validate the driver, retrying after 5 seconds\\n"'
    cluster.state("nvidia-container-toolkit-daemonset-gpu-0", "driver-validation", {"running": {}}, log)
    cluster.downstream()
    return cluster
