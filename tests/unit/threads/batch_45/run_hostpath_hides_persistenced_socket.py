"""A GPU sharing server's DaemonSet pod never starts on a node where other GPU pods run."""

from tests.unit.saved_cluster import GPU
from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/CentaurusInfra/alnair/issues/119"
SUBJECT = "container toolkit"
CAUSE = (
    "The pod mounts the host's whole /run, so the NVIDIA hook finds the live nvidia-persistenced socket where it "
    "wants to create its own mount point and fails. The fix mounts only the needed subfolder of /run."
)
FINDING = "runtime-misconfigured"
NAMES = ["mounts the host's /run"]


def build():
    cluster = no_operator()
    cluster.offer({GPU: 2})
    cluster.edit("Node", "gpu-0", status={"nodeInfo": {"containerRuntimeVersion": "docker://20.10.12"}})
    cluster.gpu_pod("train", "gpu-0")
    name, container = "alnair-device-plugin-daemonset-k7w2d", "alnair-vgpu-server"
    spec = cluster.pod(name, "kube-system", "gpu-0", [container])["spec"]
    spec["volumes"] = [{"name": "run", "hostPath": {"path": "/run"}}]
    spec["containers"][0] |= {
        "image": "centaurusinfra/alnair-vgpu-server:latest",
        "volumeMounts": [{"name": "run", "mountPath": "/run"}],
    }
    said = (
        "failed to create shim: OCI runtime create failed: container_linux.go:380: starting container process "
        "caused: process_linux.go:545: container init caused: Running hook #0:: error running hook: exit status 1, "
        "stdout: , stderr: nvidia-container-cli: mount error: file creation failed: "
        "/var/lib/docker/overlay2/4012b48f/merged/run/nvidia-persistenced/socket: no such device or address: unknown"
    )
    cluster.crash(name, container, exitCode=128, reason="ContainerCannotRun", message=said)
    prefix = f'Error: failed to start container "{container}": Error response from daemon: '
    cluster.event("Pod", name, "kube-system", "Failed", prefix + said)
    return cluster
