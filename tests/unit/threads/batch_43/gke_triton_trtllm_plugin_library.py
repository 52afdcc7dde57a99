"""Triton gets its GPU on GKE but exits while loading a TensorRT-LLM model."""

from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/triton-inference-server/tensorrtllm_backend/issues/545"
SUBJECT = "GKE"
CAUSE = (
    "The Triton 24.05 TensorRT-LLM image cannot resolve its own libnvinfer_plugin_tensorrt_llm.so.9: a library "
    "search fault in the container, not the node. A symlink plus an LD_LIBRARY_PATH with the TensorRT-LLM and GKE "
    "driver folders fixed it, as did running ldconfig."
)
FINDING = "pod-failing"
NAMES = ["off the library search path", "LD_LIBRARY_PATH"]


def build():
    cluster = no_operator()
    labels = {"cloud.google.com/gke-accelerator": "nvidia-l4", "cloud.google.com/gke-nodepool": "gpu"}
    cluster.node("gpu-0", labels, {"nvidia.com/gpu": 1})
    name = "nvidia-gpu-device-plugin"
    plugin = cluster.pod(f"{name}-small-cos-8vq2d", "kube-system", "gpu-0", [name], labels={"k8s-app": name})
    plugin["spec"]["containers"][0]["image"] = f"gke.gcr.io/{name}"
    triton = cluster.gpu_pod("triton-0", "gpu-0")
    triton["spec"]["containers"][0]["image"] = "nvcr.io/nvidia/tritonserver:24.05-trtllm-python-py3"
    cluster.crash(
        "triton-0",
        "main",
        "I0724 01:12:03.511204 1 model_lifecycle.cc:472] loading: tensorrt_llm:1\n"
        "E0724 01:12:03.702981 1 model_lifecycle.cc:641] failed to load 'tensorrt_llm' version 1: Not found: "
        "unable to load shared library: libnvinfer_plugin_tensorrt_llm.so.9: cannot open shared object file: "
        "No such file or directory\n"
        "error: creating server: Internal - failed to load all models",
    )
    cluster.event("Pod", "triton-0", "team", "BackOff", "Back-off restarting failed container main")
    return cluster
