"""MPS sharing is turned on for a node with SELinux enforcing, and the node offers no GPUs."""

from tests.unit.saved_cluster import GPU, NS, PLUGIN, conditions
from tests.unit.thread_clusters import openshift

LINK = "https://github.com/NVIDIA/k8s-device-plugin/pull/847"
SUBJECT = "device plugin"
CAUSE = (
    "The MPS control daemon cannot put its SELinux label on the pipe directory (lsetxattr: invalid argument), a bug "
    "in how it applied the label, so MPS never starts and the plugin waits for it. Fixed in a later plugin release."
)
FINDING = "mps-daemon-down"
NAMES = ["cannot label its pipe folder"]


def build():
    cluster = openshift()
    mps = "nvidia-device-plugin-mps-control-daemon-k7w2d"
    cluster.edit("Node", "gpu-0", {"nvidia.com/mps.capable": "true", f"{GPU}.sharing-strategy": "mps"})
    labels = {"app": "nvidia-device-plugin-mps-control-daemon"}
    cluster.pod(mps, NS, "gpu-0", ["mps-control-daemon-ctr"], ["mps-control-daemon-mounts"], labels)
    log = (
        "I0725 09:14:02.118230 53 main.go:197] Retrieving MPS daemons.\n"
        'I0725 09:14:02.201877 53 daemon.go:94] "Staring MPS daemon" resource="nvidia.com/gpu"\n'
        "E0725 09:14:02.202310 53 main.go:213] Failed to start MPS daemon: error setting SELinux context: "
        "lsetxattr /mps/nvidia.com/gpu/pipe: invalid argument\n"
        "I0725 09:14:02.202334 53 main.go:132] Failed to start one or more MPS deamons. Retrying in 30s..."
    )
    cluster.state(mps, "mps-control-daemon-ctr", {"running": {}}, log, restartCount=3)
    log = (
        "I0725 09:14:10.479370 39 main.go:279] Retrieving plugins.\n"
        "E0725 09:14:10.558122 39 main.go:301] Failed to start plugin: error waiting for MPS daemon: "
        "error checking MPS daemon health: failed to send command to MPS daemon: exit status 1\n"
        "I0725 09:14:10.558152 39 main.go:208] Failed to start one or more plugins. Retrying in 30s..."
    )
    cluster.log(PLUGIN, "nvidia-device-plugin", log)
    cluster.offer({GPU: 0})
    status = {"state": "notReady", **conditions("Error", "True", "OperandNotReady")}
    cluster.edit("ClusterPolicy", "policy", status=status)
    return cluster
