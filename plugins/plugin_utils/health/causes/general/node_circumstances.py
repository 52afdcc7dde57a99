"""What a node's labels and pods say of its fault, when no log shows a cause. The finding keeps its id."""

from ..row import DECISIVE, GENERIC, Cause, printed_by

_ANY = r"\A"

# For a node that offers no GPU, with the facts of gap_facts.
GAPS = printed_by(
    "the node's own labels and pods",
    Cause(
        "no-gpus-offered",
        _ANY,
        "Nothing installs a driver: the GKE node pool has no gpu-driver-version, and no installer's pod runs on the "
        "node.",
        "Set gpu-driver-version on the pool, or apply Google's nvidia-driver-installer DaemonSet for the node's image.",
        "",
        given={
            "distribution": "GKE",
            "gke_driver": "none|disabled",
            "driver_pod": "none",
            "operator_driver": "none|off",
        },
    ),
    Cause(
        "no-gpus-offered",
        _ANY,
        "The label gke-no-default-nvidia-gpu-device-plugin=true keeps GKE's device plugin and driver installer off "
        "it, and no other plugin runs there.",
        "Remove that label from the node pool, or install both a driver and a plugin of your own.",
        "",
        DECISIVE,
        given={"gke_plugin": "off", "plugin_pod": "none", "operator_driver": "none"},
    ),
    Cause(
        "no-gpus-offered",
        _ANY,
        "The ClusterPolicy has driver.enabled false, so the operands wait for a driver on the host.",
        "Install one there, or set driver.enabled to true. If nvidia-smi already works on the host, read the log of "
        "the init container that waits.",
        "",
        GENERIC,
        given={"operator_driver": "off", "plugin_pod": "waiting"},
    ),
    Cause(
        "no-gpus-offered",
        _ANY,
        "NFD labels the GPU {pci_label}, with its PCI class, and the GPU Operator has not taken the node up. Early "
        "releases know only pci-10de.present.",
        "Set NFD's deviceLabelFields to [vendor], or upgrade the operator.",
        "",
        given={"claimed": "no", "pci_label": "pci-03", "operator_driver": "^(on|off)$", "plugin_pod": "none"},
    ),
    Cause(
        "no-gpus-offered",
        _ANY,
        "The node runs under WSL 2, where the GPU is not a PCI device of NVIDIA's, so NFD does not label it.",
        "Label the node feature.node.kubernetes.io/pci-10de.present=true by hand, and use Windows' driver.",
        "",
        given={"kernel": "WSL2"},
    ),
    Cause(
        "no-gpus-offered",
        _ANY,
        "No device plugin runs on the node, so nothing tells the kubelet of its GPUs.",
        "Install the GPU Operator or NVIDIA's device plugin, and let it tolerate the node's taints.",
        "",
        GENERIC,
        given={"plugin_pod": "none", "operator_driver": "none"},
    ),
    Cause(
        "no-gpus-offered",
        _ANY,
        "The node has the MIG layout {mig}, which mixes profiles, and the MIG strategy is single.",
        "Set the strategy to mixed.",
        "",
        given={"mig": "balanced", "mig_strategy": "single"},
    ),
    Cause(
        "no-gpus-offered",
        _ANY,
        "The kubelet still counts {capacity} GPUs, and none as healthy: the plugin has withdrawn them, or did not "
        "register again after the kubelet restarted.",
        "Delete the node's device plugin pod. If they stay away, look for Xid in dmesg.",
        "",
        GENERIC,
        given={"capacity": "^[1-9]", "plugin_pod": "ready"},
    ),
    Cause(
        "no-gpus-offered",
        _ANY,
        "The node's GPU capacity is 0, so a plugin registered once, and this one runs. Most likely the kubelet has "
        "lost its connection, as when a second plugin or this one's predecessor ended, and it never reconnects.",
        "Delete the node's device plugin pod, so that it registers again.",
        "",
        GENERIC,
        given={"capacity": "^0$", "plugin_pod": "ready"},
        against={"mig": "^(?!all-disabled)."},
    ),
)

# For a node that is down.
DOWN = printed_by(
    "the node's own labels and pods",
    Cause(
        "node-unreachable",
        _ANY,
        "The node went down in a MIG change. With a driver on the host, the MIG manager stops the host's GPU "
        "clients, the kubelet among them, and may fail to start it again.",
        "Start the kubelet or reboot. Then leave kubelet.service out of migManager.gpuClientsConfig.",
        "",
        given={"mig_state": "pending|failed", "operator_driver": "off"},
    ),
    Cause(
        "node-unreachable",
        _ANY,
        "The MIG manager is rebooting it, to change the MIG mode.",
        "Wait for it to come back.",
        "",
        DECISIVE,
        given={"mig_state": "rebooting"},
    ),
    Cause(
        "node-unreachable",
        _ANY,
        "The node went down while its driver was being replaced, as when reloading the module hangs the kernel.",
        "Read its console log, and reboot it.",
        "",
        GENERIC,
        given={"upgrade": "pod-restart-required|validation-required"},
    ),
)
