"""What particular releases of NVIDIA's device plugin and GPU feature discovery do, or newly need."""

from ..row import DECISIVE, GENERIC, Cause, printed_by

_DISCOVERY = "GPU feature discovery"

ROWS = printed_by(
    "NVIDIA/k8s-device-plugin",
    Cause(
        "mig-no-slices",
        r"device 0 has an invalid MIG configuration",
        "A GPU has MIG mode on and no MIG devices. Before 0.16.0 the plugin then offers none of the node's GPUs, even "
        "under the mixed strategy, and calls it device 0 whichever it is.",
        "Find that GPU with nvidia-smi, and create its slices, as with the node's nvidia.com/mig.config label, or turn "
        "its MIG mode off. To leave it empty under the mixed strategy, upgrade the plugin.",
        "invalid MIG configuration: device 0 has an invalid MIG configuration",
        given={"image": r"k8s-device-plugin:v0\.15\.|k8s-device-plugin:v0\.1[34]\."},
        against={"mig_manager": "none"},
    ),
    Cause(
        "plugin-gpu-unsupported",
        r"the ResourceName \W{1,2}(?P<name>nvidia\.com/mig-[\w.]+\+[\w.]+)\W{1,2} is invalid",
        "The kubelet refuses the resource {name}, since a name may have no +. Before 0.13.0 the plugin leaves that "
        "in a MIG profile's name.",
        "Upgrade the plugin, which then writes a dot, or use a layout without that profile.",
        'Could not register device plugin: the ResourceName "nvidia.com/mig-1g.10gb+me" is invalid',
        DECISIVE,
    ),
    Cause(
        "runtime-misconfigured",
        r"unable to create cdi spec file.*empty device edits",
        "One of the plugin's CDI specifications has no device. Most likely gdsEnabled or mofedEnabled is on, and the "
        "node has no nvidia-fs or InfiniBand devices, which stops releases before 0.18.0.",
        "Turn that setting (GDS_ENABLED or MOFED_ENABLED) off for these nodes, or upgrade the plugin.",
        "unable to create cdi spec file: failed to save CDI spec: invalid device, empty device edits",
        DECISIVE,
    ),
    Cause(
        "host-path-unusable",
        r"volume \W{1,2}driver-root\W.*type check failed: (?P<path>\S+) is not a directory",
        "The chart's nvidiaDriverRoot is {path}, which this node does not have. From 0.17.4 the chart requires that "
        "folder to exist.",
        "Set nvidiaDriverRoot to / for a driver on the host. If a driver container makes the folder, get that running.",
        'MountVolume.SetUp failed for volume "driver-root" : hostPath type check failed: /opt/x is not a directory',
        DECISIVE,
        given={"image": "k8s-device-plugin", "part": f"device plugin|{_DISCOVERY}"},
        against={"distribution": "GKE"},
    ),
    Cause(
        "nvml-unavailable",
        r"failed to create resource manager: unsupported strategy auto",
        "GPU feature discovery finds no driver in its container: it does not run under the nvidia runtime, or the "
        "node has no driver. From 0.17.1 it exits over that, where it used to run on and set no labels.",
        "Under the device plugin's chart, set runtimeClassName to nvidia. Keep it to nodes whose driver works.",
        "failed to create resource manager: unsupported strategy auto",
        GENERIC,
    ),
    Cause(
        "rbac-denied",
        r"NodeFeature object.*is forbidden: User \W{1,2}(?P<account>[\w:.-]+)\W{1,2} cannot (?P<verb>\w+) res",
        "GPU feature discovery writes its labels to a NodeFeature, as it does by default from 0.19, and {account} "
        "may not {verb} nodefeatures. A manifest of an earlier release may lack that verb, or the whole role.",
        "Let that account get, update and create nodefeatures in the pod's NAMESPACE, or set USE_NODE_FEATURE_API to "
        "false.",
        'failed to get NodeFeature object: "a" is forbidden: User "system:serviceaccount:a:b" cannot get resource',
        DECISIVE,
        given={"part": _DISCOVERY},
    ),
    Cause(
        "gpu-access-denied",
        r"unable to get vGPU devices.*(permission denied|Entire PCI configuration is not read)",
        "GPU feature discovery may not read the GPU's PCI configuration, where it looks for a vGPU. Releases before "
        "0.16.0 exit over that.",
        "Run it privileged, or upgrade it: it then goes without the vGPU labels.",
        "unable to get vGPU devices: Entire PCI configuration is not read for device 0000:00:1e.0",
        DECISIVE,
        given={"part": _DISCOVERY, "exit": "^[1-9]"},
        against={"image": r":v0\.(1[6-9]|[2-9]\d)\."},
    ),
)
