"""After a plugin upgrade its rollout never finishes: pods crash on some nodes while the GPU node works."""

from tests.unit.saved_cluster import GPU
from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/NVIDIA/deepops/pull/700"
SUBJECT = "device plugin"
CAUSE = (
    "The plugin's DaemonSet has no node selector, so it also runs on nodes without GPUs, where the new default "
    "failOnInitError=true makes it exit. Select only GPU nodes, or set failOnInitError to false."
)
FINDING = "nvml-unavailable"
NAMES = ["no sign of a GPU", "nodeSelector"]


def build():
    cluster = no_operator()
    cluster.edit("Node", "cpu-0", {"node-role.kubernetes.io/master": ""})
    cluster.offer({GPU: 1})
    labels, ctr = {"app.kubernetes.io/name": "nvidia-device-plugin"}, "nvidia-device-plugin-ctr"
    container = {"name": ctr, "image": "nvidia/k8s-device-plugin:v0.7.0", "args": ["--fail-on-init-error=true"]}
    spec = {"selector": {"matchLabels": labels}, "template": {"spec": {"containers": [container]}}}
    status = {"desiredNumberScheduled": 2, "numberReady": 1, "numberUnavailable": 1}
    cluster.add("apps/v1", "DaemonSet", "nvidia-device-plugin", "kube-system", labels, spec=spec, status=status)
    good, bad = "nvidia-device-plugin-6bd2q", "nvidia-device-plugin-wz8lf"
    cluster.pod(good, "kube-system", "gpu-0", [ctr], labels=labels)["spec"]["containers"] = [container]
    cluster.pod(bad, "kube-system", "cpu-0", [ctr], labels=labels)["spec"]["containers"] = [container]
    cluster.log(good, ctr, "2020/10/13 17:02:09 Registered device plugin for 'nvidia.com/gpu' with Kubelet")
    log = (
        "2020/10/13 17:08:31 Loading NVML\n"
        "2020/10/13 17:08:31 Failed to initialize NVML: could not load NVML library.\n"
        "2020/10/13 17:08:31 If this is a GPU node, did you set the docker default runtime to `nvidia`?\n"
        "2020/10/13 17:08:31 If this is not a GPU node, you should set up a toleration or nodeSelector to only "
        "deploy this plugin on GPU nodes"
    )
    cluster.crash(bad, ctr, log)
    return cluster
