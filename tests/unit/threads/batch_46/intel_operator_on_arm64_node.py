"""Intel's operator never starts after a Helm install on a cluster of mixed machines."""

from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/intel/helm-charts/issues/39"
SUBJECT = "Intel"
CAUSE = (
    "The chart gave the operator's Deployment no architecture nodeSelector, so its amd64-only image landed on an "
    "arm64 node and fails with exec format error. Pin it to kubernetes.io/arch=amd64."
)
FINDING = "image-incompatible"
NAMES = ["another CPU architecture", "arm64"]


def build():
    cluster, namespace = no_operator(), "inteldeviceplugins-system"
    cluster.edit("Node", "cpu-0", {"kubernetes.io/arch": "arm64"}, status={"nodeInfo": {"architecture": "arm64"}})
    labels = {"kubernetes.io/arch": "amd64", "intel.feature.node.kubernetes.io/gpu": "true"}
    cluster.edit("Node", "gpu-0", labels, status={"nodeInfo": {"architecture": "amd64"}})
    name, labels = "inteldeviceplugins-controller-manager", {"control-plane": "controller-manager"}
    manager = {"name": "manager", "image": "docker.io/intel/intel-deviceplugin-operator:0.27.1"}
    spec = {"replicas": 1, "template": {"spec": {"containers": [manager]}}}
    status = {"replicas": 1, "unavailableReplicas": 1}
    cluster.add("apps/v1", "Deployment", name, namespace, labels, spec=spec, status=status)
    pod = f"{name}-7c9d5-w2k8f"
    cluster.pod(pod, namespace, "cpu-0", ["manager"], labels=labels)["spec"]["containers"] = [manager]
    cluster.crash(pod, "manager", "exec /usr/local/bin/intel_deviceplugin_operator: exec format error")
    cluster.event("Pod", pod, namespace, "BackOff", "Back-off restarting failed container")
    return cluster
