"""After a k3s node reboots, it offers only its physical GPUs where it offered HAMi's shares before."""

from tests.unit.saved_cluster import GPU
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/Project-HAMi/HAMi/issues/829"
SUBJECT = "GPU Operator ClusterPolicy"
CAUSE = (
    "The GPU Operator's device plugin was left running beside HAMi's, and both register nvidia.com/gpu; whichever "
    "registers last after a reboot wins. Turn the operator's plugin off, or give HAMi another resource name."
)
FINDING = "plugins-overlap"
NAMES = ["hami-device-plugin", "devicePlugin.enabled"]


def build():
    cluster = kubernetes()
    cluster.edit("ClusterPolicy", "policy", spec={"devicePlugin": {"enabled": True}})
    labels = {"app.kubernetes.io/component": "hami-device-plugin", "app.kubernetes.io/name": "hami"}
    for node in ("gpu-0", "gpu-1"):
        cluster.edit("Node", node, {"gpu": "on"}, status={"nodeInfo": {"kubeletVersion": "v1.30.6+k3s1"}})
        name = f"hami-device-plugin-{node}"
        pod = cluster.pod(name, "kube-system", node, ["device-plugin", "vgpu-monitor"], labels=labels)
        for container in pod["spec"]["containers"]:
            container["image"] = "projecthami/hami:v2.3.13"
        command = ["nvidia-device-plugin", f"--resource-name={GPU}", "--device-split-count=10"]
        pod["spec"]["containers"][0]["command"] = command
    template = {"metadata": {"labels": labels}, "spec": {"nodeSelector": {"gpu": "on"}}}
    template["spec"] |= {"containers": pod["spec"]["containers"], "tolerations": [{"key": GPU, "operator": "Exists"}]}
    status = {"desiredNumberScheduled": 2, "numberReady": 2}
    cluster.add(
        "apps/v1", "DaemonSet", "hami-device-plugin", "kube-system", labels, spec={"template": template}, status=status
    )
    cluster.pod("hami-scheduler-6b8d-p4j", "kube-system", "cpu-0", ["kube-scheduler", "vgpu-scheduler-extender"])
    cluster.offer({GPU: 80}, "gpu-1")
    cluster.event("Node", "gpu-0", "default", "Rebooted", "Node gpu-0 has been rebooted, boot id: 3f6c1d52")
    return cluster
