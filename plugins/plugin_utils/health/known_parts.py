"""The parts of a GPU stack, with the names and images that they go by."""

from dataclasses import dataclass

GKE_INSTALLER = "nvidia-driver-installer"  # a container of GKE's device plugin
MPS_DAEMON = "MPS control daemon"
_DRA = r"(.*-)?(nvidia-dra-driver(-gpu|-k8s-dra-driver)?|dra-driver-nvidia-gpu)"


@dataclass(frozen=True)
class Part:
    name: str
    link: str
    pattern: str  # for the start of its pods' and controllers' names
    per_node: bool = True
    needed: bool = True  # GPUs do not work without it
    awaited: bool = True  # a run waits for it, so its failure may end the wait
    confined: bool = False  # it serves one workload, so its failure explains nothing else on its node


# A node's parts are in the order in which they come up. The first row that matches wins.
PARTS = (
    # The Jobs of k3s's and RKE2's Helm controller are named after their chart, and need no GPU themselves.
    Part(
        "Helm install job",
        "operator",
        r"helm-install-(.*-)?(nvidia-(gpu-)?device-plugin|intel-gpu-plugin|gpu-feature-discovery)",
        per_node=False,
        awaited=False,
    ),
    Part(
        "Helm install job",
        "operator",
        r"helm-install-(.*-)?dcgm-exporter",
        per_node=False,
        needed=False,
        awaited=False,
    ),
    Part("NFD worker", "nfd", r"(.*-)?(nfd|node-feature-discovery)-worker"),
    Part("NFD master", "nfd", r"(.*-)?(nfd|node-feature-discovery)-master", per_node=False),
    Part("NFD collector", "nfd", r"(.*-)?(nfd|node-feature-discovery)-(gc|prune)", per_node=False, needed=False),
    Part(
        "NFD topology updater",
        "nfd",
        r"(.*-)?(nfd|node-feature-discovery)-topology-updater",
        needed=False,
        awaited=False,
    ),
    Part(
        "NFD operator",
        "operator",
        r"(nfd|(.*-)?nfd-operator)-controller-manager|nfd-operator(-[0-9b-df-hj-np-tv-z]+-\w{5})?$",
        per_node=False,
    ),
    Part(
        "Helm hook for CRDs",
        "operator",
        r"gpu-operator-(upgrade|cleanup)-crd",
        per_node=False,
        needed=False,
        awaited=False,
    ),
    Part("GPU Operator", "operator", r"(nvidia-)?gpu-operator", per_node=False),
    Part("Intel operator", "operator", r"intel-?deviceplugins-controller-manager", per_node=False),
    Part("driver", "driver", r"nvidia-(driver-daemonset|gpu-driver|driver-installer|vgpu-manager)"),
    Part("container toolkit", "toolkit", r"nvidia-container-toolkit"),
    Part(MPS_DAEMON, "plugin", r"(.*-)?nvidia-device-plugin-mps-control(-daemon)?"),
    Part("device plugin", "plugin", r"(.*-)?(nvidia-(gpu-)?device-plugin(?!-validat|-gpu-feature)|intel-gpu-plugin)"),
    Part("GPU feature discovery", "plugin", r"(.*-)?gpu-feature-discovery"),
    Part("DRA driver", "plugin", rf"{_DRA}-kubelet-plugin", awaited=False),
    Part("DRA driver", "plugin", r"(.*-)?intel-gpu-resource-driver-kubelet-plugin", awaited=False),
    # The DRA driver makes one for each claim that shares by MPS.
    Part("claim's MPS control daemon", "plugin", r"mps-control-daemon", awaited=False, confined=True),
    Part("DRA controller", "operator", rf"{_DRA}-controller", per_node=False, needed=False, awaited=False),
    Part(
        "virtual machine operand",
        "plugin",
        r"nvidia-((kata-)?sandbox-[a-z]+|(vfio|vgpu-device|kata|cc)-manager)",
        awaited=False,
    ),
    Part("MIG manager", "mig", r"nvidia-mig-manager"),
    Part("CUDA validator", "allocatable", r"nvidia-(cuda-validator|device-plugin-validat(or|ion))"),
    Part("validator", "allocatable", r"nvidia-operator-validator"),
    Part("DRA validator", "allocatable", r"nvidia-dra-validator", needed=False, awaited=False),
    Part("NCCL installer", "allocatable", r"nccl-(tcpxo?|rdma)-installer"),
    Part("NCCL plugin installer", "allocatable", r"nccl-fastsocket(-manual)?-installer", needed=False, awaited=False),
    Part("metrics exporter", "allocatable", r"nvidia-(dcgm|node-status-exporter)", needed=False),
    Part("metrics exporter", "allocatable", r"(.*-)?dcgm-exporter", needed=False, awaited=False),
    Part("Kueue controller", "quota", r"(.*-)?kueue-controller-manager|openshift-kueue-operator", per_node=False),
    Part("JobSet controller", "quota", r"jobset-controller", per_node=False),
)
# What the stack relies on without being part of it, by NAMESPACE/NAME. No wait looks at these.
SUPPORTERS = (
    Part("Machine API controller", "machine", r"openshift-machine-api/machine-api-controllers", per_node=False),
    Part("machine approver", "machine", r"openshift-cluster-[\w-]+/machine-approver(?!-capi)", per_node=False),
    Part("OLM controller", "operator", r"(olm|[\w-]*lifecycle-manager)/(catalog|olm)-operator", per_node=False),
    Part(
        "network operator",
        "operator",
        r"([\w-]+/nvidia-|(nvidia-[\w-]+|network-operator)/)network-operator(-controller-manager)?"
        r"(-[0-9b-df-hj-np-tv-z]+-\w+)?$",
        per_node=False,
    ),
    Part("OFED driver", "policy", r"[\w-]+/mofed-.*-ds"),
)
# Pods under other names, as from a chart with its own release name, go by the end of their image's name.
IMAGES = {
    "k8s-device-plugin": "nvidia-device-plugin",
    "nvidia-gpu-device-plugin": "nvidia-device-plugin",
    "gpu-feature-discovery": "gpu-feature-discovery",
    "intel-gpu-plugin": "intel-gpu-plugin",
    "intel-deviceplugin-operator": "inteldeviceplugins-controller-manager",
    "dcgm-exporter": "dcgm-exporter",
    "k8s-mig-manager": "nvidia-mig-manager",
}
