"""On OpenShift 4.6, before the Driver Toolkit, the driver pod fails at its first package."""

from tests.unit.saved_cluster import CSV, DRIVER, NFD
from tests.unit.thread_clusters import openshift

LINK = "https://github.com/NVIDIA/gpu-operator/issues/338"
SUBJECT = "driver container"
CAUSE = (
    "The cluster-wide RHEL entitlement is not properly deployed, so the entitled driver build cannot find "
    "elfutils-libelf-devel. Apply a valid entitlement certificate through the entitlement MachineConfigs."
)
FINDING = "driver-entitlement"
NAMES = ["no RHEL entitlement", "cluster-wide entitlement"]
LOG = """Checking NVIDIA driver packages...
Updating the package cache...
+ echo 'Installing elfutils...'
Installing elfutils...
+ dnf install -q -y elfutils-libelf.x86_64 elfutils-libelf-devel.x86_64
Error: Unable to find a match: elfutils-libelf-devel.x86_64
+ _shutdown
+ _unload_driver
Stopping NVIDIA persistence daemon..."""


def build():
    cluster = openshift()
    for kind, suffix in (("Node", "gpu-1"), ("Machine", "gpu-1"), ("Pod", "-gpu-1"), ("Pod", "train")):
        cluster.drop(kind, suffix)
    cluster.edit("ClusterVersion", "version", status={"desired": {"version": "4.6.48"}})
    old = "gpu-operator-certified.v1.8.2"
    cluster.edit("ClusterServiceVersion", CSV, metadata={"name": old})
    cluster.edit("Subscription", "gpu", status={"installedCSV": old})
    release = f"{NFD}system-os_release"
    cluster.edit("Node", "gpu-0", {f"{release}.OSTREE_VERSION": None, f"{release}.ID": "rhcos"})
    pod = cluster.objects["Pod", DRIVER]
    pod["spec"]["containers"].pop()
    pod["status"]["containerStatuses"].pop()
    cluster.crash(DRIVER, "nvidia-driver-ctr", LOG)
    cluster.downstream()
    return cluster
