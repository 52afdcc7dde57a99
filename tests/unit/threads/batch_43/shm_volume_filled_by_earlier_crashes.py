"""A vLLM pod that has a roomy /dev/shm volume and ran well now fails in NCCL at every restart."""

from tests.unit.saved_cluster import GPU
from tests.unit.thread_clusters import no_operator

LINK = "https://github.com/llm-d/llm-d/issues/352"
SUBJECT = "GPU pod"
CAUSE = (
    "The pod's /dev/shm is full, so NCCL cannot make its shared-memory segments: the emptyDir outlives container "
    "restarts and keeps the files of each crash. The fix empties /dev/shm before vLLM starts."
)
FINDING = "pod-shared-memory"
NAMES = ["earlier crash", "clear /dev/shm"]


def build():
    cluster = no_operator()
    cluster.edit("Node", "gpu-0", {"cloud.google.com/gke-accelerator": "nvidia-b200"})
    cluster.offer({GPU: 8})
    name = "wide-ep-llm-d-decode-0"
    spec = cluster.gpu_pod(name, "gpu-0", count=8)["spec"]
    spec["volumes"] = [{"name": "dshm", "emptyDir": {"medium": "Memory", "sizeLimit": "2Gi"}}]
    spec["containers"][0]["volumeMounts"] = [{"name": "dshm", "mountPath": "/dev/shm"}]
    error = "ERROR 10-13 09:06:25 [v1/executor/multiproc_executor.py:597]"
    log = (
        f"{name}:912:912 [3] misc/shmutils.cc:88 NCCL WARN Error: failed to extend /dev/shm/nccl-Qe71Lb to "
        "33554436 bytes, error: No space left on device (28)\n"
        f"{name}:912:912 [3] misc/shmutils.cc:132 NCCL WARN Error while creating shared memory segment "
        "/dev/shm/nccl-Qe71Lb (size 33554432), error: No space left on device (28)\n"
        f"{error} WorkerProc failed to start.\n"
        f"{error} Traceback (most recent call last):\n"
        f"{error}     self.worker.init_device()\n"
        f"{error} RuntimeError: NCCL error: unhandled system error (run with NCCL_DEBUG=INFO for details)"
    )
    cluster.crash(name, "main", log)
    cluster.objects["Pod", name]["status"]["containerStatuses"][0]["restartCount"] = 23
    return cluster
