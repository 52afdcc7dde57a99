"""The driver stops installing on OpenShift's RHEL 8.9 workers after their packages were updated."""

from tests.unit.saved_cluster import DRIVER, NFD
from tests.unit.thread_clusters import openshift

LINK = "https://github.com/NVIDIA/gpu-operator/issues/680"
SUBJECT = "driver container"
CAUSE = (
    "The host's RHEL subscription (entitlement) does not reach the driver container, so dnf cannot find "
    "elfutils-libelf-devel: a CRI-O 1.25.5-10 regression stopped mounting it. CRI-O 1.25.5-13.1 fixes that."
)
FINDING = "driver-entitlement"
NAMES = ["CRI-O 1.25.5-10", "1.25.5-13.1"]
LOG = """Starting installation of NVIDIA driver version 550.54.14 for Linux kernel version 4.18.0-513.18.1.el8_9.x86_64
Updating the package cache...
Installing elfutils...
+ dnf install -q -y elfutils-libelf.x86_64 elfutils-libelf-devel.x86_64
Error: Unable to find a match: elfutils-libelf-devel.x86_64
FATAL: failed to install elfutils packages. RHEL entitlement may be improperly deployed.
Stopping NVIDIA persistence daemon...
Unloading NVIDIA driver kernel modules..."""


def build():
    cluster = openshift()
    cluster.edit("ClusterVersion", "version", status={"desired": {"version": "4.12.51"}})
    release = {"OSTREE_VERSION": None, "ID": "rhel", "VERSION_ID": "8.9"}
    info = {
        "osImage": "Red Hat Enterprise Linux 8.9 (Ootpa)",
        "kernelVersion": "4.18.0-513.18.1.el8_9.x86_64",
        "containerRuntimeVersion": "cri-o://1.25.5-10.rhaos4.12.git8724c4d.el8",
    }
    for node in ("gpu-0", "gpu-1"):
        labels = {f"{NFD}system-os_release.{key}": value for key, value in release.items()}
        cluster.edit("Node", node, labels, status={"nodeInfo": info})
        pod = cluster.objects["Pod", DRIVER.replace("gpu-0", node)]
        del pod["spec"]["containers"][1:], pod["status"]["containerStatuses"][1:]
        cluster.crash(pod["metadata"]["name"], "nvidia-driver-ctr", LOG)
        cluster.downstream(node)
    cluster.drop("Pod", "train")
    return cluster
