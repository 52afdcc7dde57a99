"""After a platform update, hardly any pod starts on the GPU pool of an on-premises AKS cluster."""

from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/Azure/aksArc/issues/272"
SUBJECT = "container toolkit"
CAUSE = (
    "The updated node image lacks the nvidia-container-toolkit-base package, so /usr/bin/nvidia-container-runtime, "
    "which containerd is configured to run every pod with, is missing. Installing that package fixes it."
)
FINDING = "runtime-misconfigured"
NAMES = ["without NVIDIA's container toolkit"]


def build():
    cluster = no_operator()
    info = {"osImage": "CBL-Mariner/Linux", "containerRuntimeVersion": "containerd://1.6.6"}
    cluster.edit("Node", "gpu-0", status={"nodeInfo": info})
    said = (
        "Failed to create pod sandbox: rpc error: code = Unknown desc = failed to create containerd task: failed to "
        "create shim task: OCI runtime create failed: unable to retrieve OCI runtime error (open "
        "/run/containerd/io.containerd.runtime.v2.task/k8s.io/5d1c7e90/log.json: no such file or directory): "
        "fork/exec /usr/bin/nvidia-container-runtime: no such file or directory: unknown"
    )
    stuck = {"nvidia-device-plugin-daemonset-w5j8h": "nvidia-device-plugin-ctr", "kube-proxy-d2f6n": "kube-proxy"}
    for name, container in stuck.items():
        cluster.pod(name, "kube-system", "gpu-0", [container])["status"]["phase"] = "Pending"
        cluster.wait(name, container, "ContainerCreating")
        cluster.event("Pod", name, "kube-system", "FailedCreatePodSandBox", said)
    cluster.pod("kube-proxy-p9s3x", "kube-system", "cpu-0", ["kube-proxy"])
    cluster.pending("2 Insufficient nvidia.com/gpu")
    return cluster
