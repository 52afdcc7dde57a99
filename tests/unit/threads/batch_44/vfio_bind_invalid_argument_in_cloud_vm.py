"""On a cloud H100 machine set up for Kata passthrough, the VFIO manager keeps crashing."""

from tests.unit.saved_cluster import GPU, NFD, NS, conditions
from tests.unit.thread_clusters import kubernetes

LINK = "https://github.com/kata-containers/kata-containers/issues/10753"
SUBJECT = "GPU Operator sandbox workloads"
CAUSE = (
    "The node, a cloud virtual machine, has no IOMMU enabled, so the GPU cannot be bound to vfio-pci. Passthrough "
    "needs the IOMMU on the kernel command line, and in a virtual machine nested virtualization too."
)
FINDING = "vm-gpu-unavailable"
NAMES = ["no IOMMU", "nested virtualization"]


def build():
    cluster = kubernetes()
    spec = {"sandboxWorkloads": {"enabled": True}, "kataManager": {"enabled": True}, "vfioManager": {"enabled": True}}
    status = {"state": "notReady", **conditions("Error", "True", "OperandNotReady")}
    cluster.edit("ClusterPolicy", "policy", spec=spec, status=status)
    cluster.bare()
    labels = {"node.kubernetes.io/instance-type": "h100-380", f"{NFD}cpu-cpuid.HYPERVISOR": "true"}
    labels |= {f"{GPU}.present": "true", f"{GPU}.workload.config": "vm-passthrough"}
    cluster.edit("Node", "gpu-0", labels | {f"{GPU}.deploy.vfio-manager": "true"})
    cluster.pod("nfd-worker-gpu-0", NS, "gpu-0", ["nfd-worker"])
    manager = "nvidia-vfio-manager-9tq5x"
    cluster.pod(manager, NS, "gpu-0", ["nvidia-vfio-manager"], ["k8s-driver-manager"], {"name": "nvidia-vfio-manager"})
    log = "binding device 0000:00:06.0\n/bin/vfio-manage.sh: line 113: echo: write error: Invalid argument"
    cluster.crash(manager, "nvidia-vfio-manager", log)
    app = "nvidia-sandbox-validator"
    cluster.pod(f"{app}-c2vlp", NS, "gpu-0", [app], ["vfio-pci-validation"], {"app": app})
    cluster.edit("Pod", f"{app}-c2vlp", status={"phase": "Pending"})
    cluster.wait(f"{app}-c2vlp", app, "PodInitializing")
    cluster.crash(f"{app}-c2vlp", "vfio-pci-validation", 'level=info msg="GPU workload configuration: vm-passthrough"')
    return cluster
