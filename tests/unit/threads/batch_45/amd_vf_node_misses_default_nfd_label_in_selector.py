"""A VM with an AMD virtual function gets no device plugin after the selector was overridden for such nodes."""

from tests.unit.saved_cluster import NFD
from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/azimuth-cloud/capi-helm-charts/pull/810"
SUBJECT = "Node Feature Discovery"
CAUSE = (
    "NFD labels a node with an AMD virtual function amd-vgpu and not amd-gpu, but the DeviceConfig's selector still "
    "demands the default amd-gpu=true, which a null override did not remove. No node matches, so no device plugin "
    "runs; the merged fix makes the selector and the node's labels agree."
)
FINDING = "pod-unschedulable"
NAMES = ["amd-gpu=true", "that label is missing"]
HOME, IMAGE = "kube-amd-gpu", "registry.k8s.io/nfd/node-feature-discovery:v0.16.1"


def build():
    cluster = no_operator()
    cluster.edit("Node", "gpu-0", {f"{NFD}amd-vgpu": "true", f"{NFD}kernel-version.major": "6"})
    cluster.edit("Node", "cpu-0", {f"{NFD}kernel-version.major": "6"})
    worker = cluster.pod("amd-gpu-operator-node-feature-discovery-worker-r5d", HOME, "gpu-0", ["worker"])
    worker["spec"]["containers"][0]["image"] = IMAGE
    manager = cluster.pod("amd-gpu-operator-controller-manager-69c-h2l", HOME, "cpu-0", ["manager"])
    manager["spec"]["containers"][0]["image"] = "docker.io/rocm/gpu-operator:latest"
    selector = {f"{NFD}amd-gpu": "true", f"{NFD}amd-vgpu": "true"}
    spec = {"driver": {"enable": False}, "selector": selector}
    cluster.add("amd.com/v1alpha1", "DeviceConfig", "default", HOME, spec=spec)
    plugin = {"name": "device-plugin", "image": "rocm/k8s-device-plugin:latest"}
    template = {"template": {"spec": {"nodeSelector": selector, "containers": [plugin]}}}
    status = {"desiredNumberScheduled": 0, "numberReady": 0}
    cluster.add("apps/v1", "DaemonSet", "default-device-plugin", HOME, spec=template, status=status)
    cluster.pending("2 Insufficient amd.com/gpu", "amd.com/gpu", tolerations=[])
    return cluster
