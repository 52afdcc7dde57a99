"""The driver never finishes compiling on a small Graviton GPU node."""

from tests.unit.saved_cluster import DRIVER, GPU
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-operator/issues/570"
SUBJECT = "driver container"
CAUSE = (
    "The driver container compiles the modules with an unbounded make -j, which runs the 8 GB node out of memory, "
    "so the compiler is killed. Use a node with more memory, or the later option that limits the build's threads."
)
FINDING = "driver-build-failed"
NAMES = ["7.6 GiB", "--max-threads"]
LOG = """DRIVER_ARCH is aarch64
Proceeding with Linux kernel version 5.15.0-1041-aws
Installing Linux kernel headers...
Generating Linux kernel version string...
Compiling NVIDIA driver kernel modules...
cc: fatal error: Killed signal terminated program cc1
compilation terminated.
make[2]: *** [scripts/Makefile.build:297: /usr/src/nvidia-535.86.10/kernel/nvidia/nv-mmap.o] Error 1
Stopping NVIDIA persistence daemon...
Unloading NVIDIA driver kernel modules..."""


def build():
    cluster = kubernetes()
    labels = {"node.kubernetes.io/instance-type": "g5g.xlarge", "kubernetes.io/arch": "arm64"}
    size = {"cpu": "4", "memory": "7950000Ki"}
    status = {"capacity": size, "allocatable": size, "nodeInfo": {"kernelVersion": "5.15.0-1041-aws"}}
    cluster.edit("Node", "gpu-0", labels | {f"{GPU}.product": None, f"{GPU}.count": None}, status=status)
    cluster.crash(DRIVER, "nvidia-driver-ctr", LOG, exitCode=2)
    cluster.downstream()
    return cluster
