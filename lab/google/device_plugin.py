"""GKE's own device plugin, which refuses a container that asks for several units of a shared GPU.

The rule is `ValidateRequest` in GoogleCloudPlatform/container-engine-accelerators. The scheduler knows nothing of it,
so such a pod is bound to a node, and fails there.
"""

from lab.api import Obj
from lab.google.catalog import ACCELERATORS
from lab.hardware import hardware_of
from lab.objects import is_over, labels_of
from lab.programs import devices_of
from lab.standin import Controller

SHARING = "cloud.google.com/gke-gpu-sharing-strategy"


def refusal(pod: Obj, node: Obj) -> str:
    """Return why the plugin would not allocate this pod's GPUs, or an empty string. A MIG slice counts as a GPU."""
    labels = labels_of(node)
    containers = [*pod["spec"].get("initContainers", []), *pod["spec"]["containers"]]
    if SHARING not in labels or all(devices_of(container).get("nvidia.com/gpu", 0) < 2 for container in containers):
        return ""
    if labels[SHARING] == "time-sharing":
        return "invalid request for sharing GPU (time-sharing), at most 1 nvidia.com/gpu can be requested on GPU nodes"
    sizes = ACCELERATORS[labels["cloud.google.com/gke-accelerator"]]
    if len(hardware_of(node).gpus) * sizes.get(labels.get("cloud.google.com/gke-gpu-partition-size", ""), 1) > 1:
        return "invalid request for sharing GPU (MPS), at most 1 nvidia.com/gpu can be requested on multi-GPU nodes"
    return ""


class GkeDevicePlugin(Controller):
    NAME = "gke-device-plugin"

    def reconcile(self) -> None:
        self.each((pod for pod in self.kube.items("v1", "Pod") if not is_over(pod)), self._allocate)

    def _allocate(self, pod: Obj) -> None:
        node = self.kube.get("v1", "Node", pod["spec"].get("nodeName", ""))
        if node and (why := refusal(pod, node)):
            cause = f"Allocate failed due to rpc error: code = Unknown desc = {why}, which is unexpected"
            status = {"phase": "Failed", "reason": "UnexpectedAdmissionError", "message": f"Pod was rejected: {cause}"}
            self.kube.set_status(pod, status | {"containerStatuses": None}, "kubelet")
