"""Intel's operator, installed from its chart, keeps restarting."""

from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/intel/helm-charts/issues/34"
SUBJECT = "Intel"
CAUSE = (
    "The chart hard-coded a 50Mi memory limit for the operator's manager container, which is too little, so it is "
    "OOMKilled over and over. The limit was raised."
)
FINDING = "out-of-memory"
NAMES = ["memory limit of 50Mi"]


def build():
    cluster = no_operator()
    cluster.edit("Node", "gpu-0", {"intel.feature.node.kubernetes.io/gpu": "true"})
    where, pod = "inteldeviceplugins-system", "inteldeviceplugins-controller-manager-59b46-hx7tp"
    made = cluster.pod(pod, where, "cpu-0", ["manager"], labels={"control-plane": "controller-manager"})
    made["spec"]["containers"][0] |= {
        "image": "docker.io/intel/intel-deviceplugin-operator:0.26.0",
        "resources": {"limits": {"cpu": "100m", "memory": "50Mi"}, "requests": {"cpu": "100m", "memory": "20Mi"}},
    }
    cluster.crash(pod, "manager", exitCode=137, reason="OOMKilled")
    cluster.event("Pod", pod, where, "BackOff", "Back-off restarting failed container")
    cluster.add(
        "apps/v1",
        "Deployment",
        "inteldeviceplugins-controller-manager",
        where,
        spec={"replicas": 1, "template": {"spec": {"containers": made["spec"]["containers"]}}},
        status={"replicas": 1, "unavailableReplicas": 1},
    )
    return cluster
