"""The container runtime cannot resolve a CDI device, or its specification is stale."""

from ..row import DECISIVE, Cause, printed_by

# The kind runtime.nvidia.com has no file: it is made for each container.
_UNRESOLVABLE = r"unresolvable CDI devices (?!runtime\.nvidia)(?=[\w.-]*nvidia)"
_DRIVER_FILE = r"/[\w/.-]*(nvidia|libcuda|libnv|tegra|wsl|\.so)[\w/.-]*"
_NO_SOURCE = (
    rf"failed to fulfil mount request: open (?P<path>{_DRIVER_FILE}): no such file"
    r"|error mounting \W+(?P<path2>/[\w/.-]*(nvidia|libcuda)[\w/.-]*)\W.*no such file"
    r"|(?<!cp: )(?<!mv: )cannot stat \W(?P<path3>/[\w/.-]*(nvidia|libcuda|libnv)[\w/.-]*)\W+No such file"
)

ROWS = printed_by(
    "containerd and CRI-O",
    Cause(
        "runtime-misconfigured",
        r"hook\b.*(?:fork/exec|exec:?) \W*(?P<path>/[\w/.-]*nvidia-(ctk|cdi-hook))\W+no such file",
        "The CDI specification's hooks call {path}, and the node (it runs {os}) has that program elsewhere, or not "
        "at all.",
        "Set NVIDIA_CDI_HOOK_PATH (NVIDIA_CTK_PATH in older releases) on the device plugin to the host's real path, "
        "such as /usr/local/bin on Talos, or generate the specification again.",
        "error running createContainer hook #0: fork/exec /usr/bin/nvidia-ctk: no such file or directory",
    ),
    Cause(
        "runtime-misconfigured",
        _NO_SOURCE,
        "The container is to get the host's {path}, which does not exist: the CDI specification is from an earlier "
        "driver or was made for the wrong driver root, or the service that makes the file is not running.",
        "If the node has that file under another root, correct hostPaths.driverInstallDir or the plugin's "
        "nvidiaDriverRoot. Generate the specification again, by restarting the toolkit and device plugin pods or with "
        "`nvidia-ctk cdi generate`, and remove an older one from /etc/cdi. For a socket, start nvidia-persistenced "
        "or the fabric manager; they do not start if the host's driver was upgraded without a reboot.",
        "failed to fulfil mount request: open /run/nvidia-persistenced/socket: no such file or directory",
    ),
    Cause(
        "container-not-started",
        r"failed to fulfil mount request: open (?P<path>/[\w/.-]+): no such file",
        "The container is to get the host's {path}, which this node does not have.",
        "Find the volume, device plugin or CDI specification that names it, and correct the path or create it on the "
        "node.",
        "failed to fulfil mount request: open /data/models: no such file or directory",
    ),
    Cause(
        "runtime-misconfigured",
        r"(mount request: open|error mounting|(?<!cp: )cannot stat) \W{0,3}(?P<path>/run/nvidia/driver/[\w/.-]+)"
        r"\W.*no such file",
        "The container is to get {path}, under the driver container's root, and the ClusterPolicy leaves the driver "
        "to the host. So the CDI specification was most likely made for the wrong driver root.",
        "Set the driver root to where the host's driver is, in hostPaths.driverInstallDir or the plugin's "
        "nvidiaDriverRoot. Then remove the old specification from /var/run/cdi and /etc/cdi, and restart the toolkit "
        "and device plugin pods.",
        "failed to fulfil mount request: open /run/nvidia/driver/usr/bin/nvidia-smi: no such file or directory",
        given={"operator_driver": "off"},
    ),
    Cause(
        "cdi-unresolvable",
        r"unresolvable CDI devices (?P<device>[\w.-]+/[\w.-]+)?",
        "The container runtime has no CDI specification for the devices that the pod was given (of the kind {device}).",
        "Check that the toolkit pod, the device plugin or `nvidia-ctk cdi generate` has written a current one to "
        "/var/run/cdi, and that the runtime reads that folder: containerd's setting is cdi_spec_dirs, with enable_cdi "
        "before 2.0.",
        "unresolvable CDI devices management.nvidia.com/gpu=all",
    ),
    Cause(
        "cdi-unresolvable",
        r"unresolvable CDI devices (?P<device>management\.nvidia\.com/gpu=(?!all)[\w:-]*\w)",
        "The pod names the GPU {device} through NVIDIA_VISIBLE_DEVICES, and the specification for such pods has only "
        "the device `all`.",
        "Ask for nvidia.com/gpu instead, or set the variable to all, or generate a specification that lists each GPU.",
        "unresolvable CDI devices management.nvidia.com/gpu=0: unknown",
        DECISIVE,
        given={"visible_devices": "NVIDIA"},
    ),
    Cause(
        "cdi-unresolvable",
        r"unresolvable CDI devices (?P<device>[\w.-]+/[\w.-]+)=(GPU|MIG)-",
        "The pod was given a GPU by its UUID, and no CDI specification of the kind {device} lists it: the "
        "specification is missing, names GPUs by index only, or is older than a MIG change or reboot.",
        "Restart the device plugin, or generate it with `nvidia-ctk cdi generate --device-name-strategy=uuid`. The "
        "plugin's deviceListStrategy and deviceIDStrategy must agree with the runtime's mode.",
        "unresolvable CDI devices nvidia.com/gpu=GPU-1c9f",
        also="CDI",
    ),
    Cause(
        "cdi-unresolvable",
        r"failed to (stat CDI host device|inject devices.*stat) \W*(?P<path>/dev/(?!dri/)[\w/-]+)",
        "The CDI specification lists {path}, which does not exist on the node: the specification is stale, or the "
        "device node was never made.",
        "Make the device nodes with `nvidia-ctk system create-device-nodes` or by running nvidia-smi, and generate "
        "the specification again by restarting the toolkit and device plugin pods. The plugin's nvidiaDriverRoot must "
        "be where the driver is.",
        'failed to stat CDI host device "/dev/nvidia-uvm": no such file or directory',
    ),
    Cause(
        "cdi-unresolvable",
        r"failed to (stat CDI host device|inject devices.*stat) \W*(?P<path>/dev/dri/[\w/-]+)",
        "The CDI specification lists {path}, which does not exist on the node. Most likely the cards were numbered "
        "differently after a reboot. Otherwise the GPU's DRM module, such as nvidia-drm, is not loaded.",
        "Compare it with /dev/dri on the node. Generate the specification again by restarting the pod that writes it, "
        "and remove an older one from /etc/cdi.",
        'failed to stat CDI host device "/dev/dri/card1": no such file or directory',
    ),
    Cause(
        "cdi-unresolvable",
        _UNRESOLVABLE,
        "The toolkit (version {toolkit_version}) writes CDI specifications of schema 0.7.0, which this runtime "
        "({runtime}) cannot read, so it knows no GPU.",
        "Upgrade to containerd 1.7.16 or CRI-O 1.30, or set the toolkit's CDI feature flag "
        "no-additional-gids-for-device-nodes.",
        "unresolvable CDI devices nvidia.com/gpu=all",
        DECISIVE,
        given={
            "toolkit_version": r"^1\.19|^1\.[2-9]\d",
            "runtime": r"cri-o://1\.2|containerd://1\.([0-6]\.|7\.(\d|1[0-5])\b)",
        },
    ),
    Cause(
        "cdi-unresolvable",
        _UNRESOLVABLE,
        "The pod is given CDI devices, and the ClusterPolicy has toolkit.enabled false, so only the host can write "
        "their specification, and it has not.",
        "Run `nvidia-ctk cdi generate` on the host for the kind in the evidence, or set toolkit.enabled to true, or "
        "cdi.enabled to false.",
        "unresolvable CDI devices management.nvidia.com/gpu=all",
        given={"operator_toolkit": "off"},
    ),
    Cause(
        "cdi-unresolvable",
        _UNRESOLVABLE,
        "Talos's containerd does not find the CDI specification: it is written to a folder that is not in its "
        "cdi_spec_dirs, or not at all, since /etc/cdi is read-only.",
        "Add /var/run/cdi to cdi_spec_dirs in /etc/cri/conf.d/20-customization.part, or turn CDI off.",
        "unresolvable CDI devices nvidia.com/gpu=all",
        DECISIVE,
        given={"os": "Talos"},
    ),
    Cause(
        "cdi-unresolvable",
        r"unresolvable CDI devices management\.nvidia\.com/gpu=(GPU|MIG)-",
        "The pod's runtime (its RuntimeClass is {runtime_class}) looks the device plugin's UUID up in the management "
        "CDI specification, which has only the device `all`.",
        "Use the RuntimeClass nvidia, or set the plugin's DEVICE_LIST_STRATEGY to cdi-annotations or cdi-cri.",
        "unresolvable CDI devices management.nvidia.com/gpu=GPU-1",
        DECISIVE,
        against={"visible_devices": "NVIDIA"},
    ),
    Cause(
        "cdi-unresolvable",
        r"unresolvable CDI devices management\.nvidia\.com/gpu=(GPU|MIG)-",
        "The device plugin passes a bare UUID, and no CDI name (devicePlugin.env sets {list_strategy}), and "
        "the nvidia runtime, in CDI mode, looks it up in the management specification, which has only the device "
        "`all`.",
        "Remove the plugin's DEVICE_LIST_STRATEGY, or set it to cdi-annotations or cdi-cri.",
        "unresolvable CDI devices management.nvidia.com/gpu=GPU-1",
        DECISIVE,
        given={"runtime_class": "^nvidia$", "list_strategy": "envvar|volume-mounts"},
        against={"visible_devices": "NVIDIA"},
    ),
    Cause(
        "cdi-unresolvable",
        r"unresolvable CDI devices management\.nvidia\.com/gpu=(GPU|MIG)-",
        "The pod has the RuntimeClass nvidia, whose runtime, in CDI mode, looks the GPU's UUID up in the management "
        "specification, which has only the device `all`. With CDI, a pod that asks for a GPU needs no RuntimeClass.",
        "Remove runtimeClassName, and stop any webhook from adding it: KAI's does, unless its "
        "--gpu-pod-runtime-class-name is empty. If the device plugin's own configuration sets deviceListStrategy, "
        "make that cdi-annotations or cdi-cri. With a plugin that cannot use CDI, keep the class and set cdi.enabled "
        "to false.",
        "unresolvable CDI devices management.nvidia.com/gpu=GPU-1",
        DECISIVE,
        given={"runtime_class": "^nvidia$"},
        against={"visible_devices": "NVIDIA"},
    ),
    Cause(
        "cdi-unresolvable",
        r"unresolvable CDI devices management\.nvidia\.com/gpu=(GPU|MIG)-",
        "HAMi's device plugin passes the GPU's UUID in NVIDIA_VISIBLE_DEVICES. With CDI on, as it is from GPU "
        "Operator 25.10, NVIDIA's runtime looks that up in the management specification, which has only the device "
        "`all`.",
        "Set cdi.enabled to false in the ClusterPolicy. Keep the pod's RuntimeClass, without which nothing reads that "
        "variable.",
        "unresolvable CDI devices management.nvidia.com/gpu=GPU-1",
        DECISIVE,
        given={"scheduler": "hami", "gpus": "nvidia"},
    ),
)
