"""On GKE, an unprivileged pod that asks for all GPUs by environment variable finds no nvidia-smi."""

from tests.unit.saved_cluster import NFD, TOOLKIT
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/aicr/issues/1354"
SUBJECT = "container toolkit"
CAUSE = (
    "The toolkit is set with ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED=false, so it ignores "
    "NVIDIA_VISIBLE_DEVICES=all on an unprivileged pod with no GPU request and injects nothing. The fix removes "
    "that toolkit setting."
)
FINDING = "cuda-no-driver"
NAMES = ["ENVVAR_WHEN_UNPRIVILEGED=false"]


def build():
    cluster = kubernetes()
    env = [
        {"name": "ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED", "value": "false"},
        {"name": "ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS", "value": "true"},
    ]
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"enabled": False}, "toolkit": {"env": env}})
    cluster.objects["Pod", TOOLKIT]["spec"]["containers"][0]["env"] = env
    cluster.drop("DaemonSet", "nvidia-driver-daemonset")
    for node in ("gpu-0", "gpu-1"):
        cluster.drop("Pod", f"nvidia-driver-daemonset-{node}")
        labels = {"cloud.google.com/gke-accelerator": "nvidia-h100-mega-80gb", f"{NFD}system-os_release.ID": "cos"}
        labels |= {"node.kubernetes.io/instance-type": "a3-megagpu-8g"}
        cluster.edit("Node", node, labels | {"nvidia.com/gpu.product": "NVIDIA-H100-80GB-HBM3"})
    cluster.add("node.k8s.io/v1", "RuntimeClass", "nvidia", handler="nvidia")
    spec = cluster.pod("snapshot-agent", "team", "gpu-0", ["agent"])["spec"]
    spec["runtimeClassName"] = "nvidia"
    spec["containers"][0] |= {
        "command": ["sh", "-c", "nvidia-smi"],
        "env": [{"name": "NVIDIA_VISIBLE_DEVICES", "value": "all"}],
        "securityContext": {"privileged": False},
    }
    cluster.crash("snapshot-agent", "agent", "sh: 1: nvidia-smi: not found", exitCode=127)
    return cluster
