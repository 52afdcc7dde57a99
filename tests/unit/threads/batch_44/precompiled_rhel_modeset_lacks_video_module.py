"""A precompiled driver on RHEL 9.6 loads two of its modules and fails on the third."""

from tests.unit.saved_cluster import DRIVER, NFD
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/NVIDIA/gpu-driver-container/pull/589"
SUBJECT = "precompiled drivers"
CAUSE = (
    "On RHEL 9.3 and later nvidia_modeset needs symbols from the kernel's video module, which the precompiled "
    "driver image did not load. The fixed image runs modprobe video before it loads the NVIDIA modules."
)
FINDING = "driver-dependency"
NAMES = ["video module"]
LOG = """DRIVER_ARCH is x86_64
RHEL VERSION successfully resolved from kernel: 9.6
Unloading NVIDIA driver kernel modules...
Loading NVIDIA driver kernel modules...
+ modprobe nvidia
+ modprobe nvidia-uvm
+ modprobe nvidia-modeset
modprobe: ERROR: could not insert 'nvidia_modeset': Unknown symbol in module, or unknown parameter (see dmesg)
Stopping NVIDIA persistence daemon...
Unloading NVIDIA driver kernel modules...
Unmounting NVIDIA driver rootfs..."""


def build():
    cluster = kubernetes()
    for kind, suffix in (("Node", "gpu-1"), ("Pod", "-gpu-1"), ("Pod", "train")):
        cluster.drop(kind, suffix)
    cluster.edit("Node", "gpu-0", {f"{NFD}system-os_release.ID": "rhel", f"{NFD}system-os_release.VERSION_ID": "9.6"})
    cluster.edit("ClusterPolicy", "policy", spec={"driver": {"usePrecompiled": True}})
    cluster.crash(DRIVER, "nvidia-driver-ctr", LOG)
    cluster.downstream()
    return cluster
