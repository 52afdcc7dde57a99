"""The CUDA validation pod fails on a cluster hardened to pass device lists by volume mounts."""

from tests.unit.saved_cluster import NS, VALIDATOR
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/issues/372"
SUBJECT = "container toolkit"
CAUSE = (
    "The toolkit is told not to accept NVIDIA_VISIBLE_DEVICES from unprivileged containers, and v1.11.0's CUDA "
    "validation pod is unprivileged and requests no GPU, so it gets no driver. v1.11.1 runs that pod privileged."
)
FINDING = "cuda-no-driver"
NAMES = ["unprivileged and asks for no GPU"]


def build():
    cluster = kubernetes()
    toolkit = [
        {"name": "ACCEPT_NVIDIA_VISIBLE_DEVICES_ENVVAR_WHEN_UNPRIVILEGED", "value": "false"},
        {"name": "ACCEPT_NVIDIA_VISIBLE_DEVICES_AS_VOLUME_MOUNTS", "value": "true"},
    ]
    plugin = [{"name": "DEVICE_LIST_STRATEGY", "value": "volume-mounts"}]
    spec = {"toolkit": {"env": toolkit}, "devicePlugin": {"env": plugin}, "validator": {"version": "v1.11.0"}}
    cluster.edit("ClusterPolicy", "policy", spec=spec, status={"state": "notReady"})
    name = "nvidia-cuda-validator-5hx8m"
    pod = cluster.pod(name, NS, "gpu-0", ["nvidia-cuda-validator"], ["cuda-validation"])
    pod["metadata"]["labels"] = {"app": "nvidia-cuda-validator"}
    pod["spec"]["initContainers"][0] |= {"args": ["vectorAdd"], "securityContext": {"allowPrivilegeEscalation": False}}
    pod["status"]["phase"] = "Pending"
    cluster.crash(
        name,
        "cuda-validation",
        "[Vector addition of 50000 elements]\nFailed to allocate device vector A "
        "(error code CUDA driver version is insufficient for CUDA runtime version)!",
    )
    cluster.wait(name, "nvidia-cuda-validator", "PodInitializing")
    cluster.state(VALIDATOR, "cuda-validation", {"running": {}})
    cluster.wait(VALIDATOR, "nvidia-operator-validator", "PodInitializing")
    cluster.edit("Pod", VALIDATOR, status={"phase": "Pending"})
    return cluster
