"""NVIDIA's device plugin cannot start, or cannot register with the kubelet."""

from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

_IN_EVERY_NVML = r"nvml(ErrorString|Init|Init_v2|Shutdown)\b"
_NO_SYMBOL = rf"(undefined symbol|symbol lookup error).*?(?!{_IN_EVERY_NVML})(?P<symbol>nvml\w+)"

ROWS = printed_by(
    "NVIDIA/k8s-device-plugin",
    Cause(
        "mig-strategy-mismatch",
        r"same migEnabled value|more than one MIG device type",
        "The MIG strategy is single, and the node's GPUs do not all have the same MIG profile.",
        "Give every GPU of the node one and the same profile, or set the MIG strategy (under site.yml, "
        "gpuready_mig_strategy) to mixed.",
        "all devices on the node must be configured with the same migEnabled value",
        patience="medium",
    ),
    Cause(
        "mig-no-slices",
        r"has no MIG devices configured|device with migEnabled=true was not configured correctly"
        r"|at least one MIG device is enabled but empty|device \d+ has an invalid MIG configuration",
        "A GPU has MIG mode on and no MIG devices, so it offers nothing. Slices made by hand do not survive a reboot.",
        "Give every GPU in MIG mode slices, or turn its MIG off. Where the MIG manager runs, set the node's "
        "nvidia.com/mig.config label to a layout, or to all-disabled. By hand, each GPU instance also needs a compute "
        "instance: `nvidia-smi mig -cgi PROFILE -C`.",
        "invalid MIG configuration: device 0 has no MIG devices configured",
    ),
    Cause(
        "gpu-access-denied",
        r"(error getting|failed to get) (MIG|device|parent|placement|memory|GPU instance).*Insufficient Permissions",
        "The container may not read the MIG devices, which takes more privileges than whole GPUs do.",
        "Run it privileged or with CAP_SYS_ADMIN, and set NVIDIA_MIG_MONITOR_DEVICES=all. The chart does so when "
        "migStrategy is set. If both are there, container toolkit 1.18 and 1.19 leave the MIG monitor device out: "
        "run it privileged, or request a CDI specification made with `nvidia-ctk cdi generate --mode=management`.",
        "error getting MIG profile: error getting parent memory info: Insufficient Permissions",
        DECISIVE,
    ),
    Cause(
        "plugin-gpu-unsupported",
        r"(?<!Ignoring )(error|failed to) get\w* (device )?memory[\w ]*: Not Supported"
        r"|nvml get memory error ret=Not Supported",
        "This release of the plugin cannot handle a GPU with unified memory, such as the GB10, which reports no "
        "memory size.",
        "Upgrade the device plugin (NVIDIA's to 0.17.4 or later), or the operator or chart that brings it.",
        "error building Device: error getting device memory: Not Supported",
    ),
    Cause(
        "nvml-unavailable",
        r"CDI --device-list-strategy options are only supported on NVML",
        "The device plugin is set to use CDI, and cannot find the driver's libraries under its driver root.",
        "Set nvidiaDriverRoot to where the driver is, or run the plugin under the nvidia RuntimeClass. Before "
        "0.18.1, this check ignores the driver root.",
        "CDI --device-list-strategy options are only supported on NVML-based systems",
    ),
    Cause(
        "nvml-unavailable",
        r"CDI --device-list-strategy options are only supported on NVML",
        "The device plugin is set to use CDI, and before 0.18.1 its check for the driver's libraries ignores the "
        "driver root, so it passes only under NVIDIA's runtime.",
        "Upgrade the plugin to 0.18.1 or later, or run it under the nvidia RuntimeClass.",
        "CDI --device-list-strategy options are only supported on NVML-based systems",
        given={"image": r"plugin:v0\.18\.0|plugin:v0\.1[5-7]\."},
        against={"kernel": "tegra"},
    ),
    Cause(
        "plugin-gpu-unsupported",
        r"error (visiting|getting) .*MIG.*(Invalid Argument|Not Found|unknown profile)"
        r"|does not match any resource patterns|invalid MIG profile|cannot parse (MIG )?profile",
        "This release of the plugin ({image}) does not know the GPU's MIG profiles, or its resource patterns "
        "do not cover them.",
        "Upgrade the plugin, or the GPU Operator, and remove any custom resource patterns.",
        "MIG profile '1g.24gb+gfx' does not match any resource patterns",
        against={"part": "MIG manager"},
    ),
    Cause(
        "mig-strategy-mismatch",
        r"mig-strategy=\S+ is only supported with NVML",
        "A MIG strategy is set, and the plugin cannot load NVML to follow it.",
        "Run the plugin under the nvidia runtime, and check that the node has a driver.",
        'mig-strategy="single" is only supported with NVML',
        GENERIC,
    ),
    Cause(
        "plugin-gpu-unsupported",
        r"(?<!non-)Tegra platform|/sys/devices/soc0|nvgpu",
        "The node is a Jetson, whose integrated GPU has no full NVML. The GPU Operator and GPU feature discovery do "
        "not support it.",
        "Run a current device plugin alone, under the nvidia runtime in CSV mode.",
        "Detected Tegra platform: /etc/nv_tegra_release found",
        VAGUE,
        given={"kernel": "tegra"},
    ),
    Cause(
        "plugin-unregistered",
        r"ResourceExhausted.*larger than max",
        "The plugin's device list is larger than the kubelet accepts, because there are too many replicas.",
        "Lower the number of replicas.",
        "code = ResourceExhausted desc = grpc: received message larger than max",
        given={"part": "device plugin"},
    ),
    Cause(
        "plugin-no-devices",
        r"No devices found\. Waiting indefinitely",
        "The device plugin finds no GPU to offer (MIG layout {mig}).",
        "If MIG is on, create slices and set the MIG strategy. Otherwise check that nvidia-smi lists the GPUs, and "
        "that the plugin runs under the nvidia runtime.",
        "No devices found. Waiting indefinitely.",
        VAGUE,
    ),
    Cause(
        "nvml-unavailable",
        rf"undefined symbol: {_IN_EVERY_NVML}",
        "The program calls a function that every driver's NVML has, so it has not loaded that library: most likely "
        "its container was given no driver files.",
        "Run it under the nvidia runtime, on a node whose driver works.",
        "symbol lookup error: nvidia-device-plugin: undefined symbol: nvmlErrorString",
        GENERIC,
    ),
    Cause(
        "plugin-gpu-unsupported",
        _NO_SYMBOL,
        "The node's driver (version {driver}) is too old for this image ({image}), which calls {symbol}.",
        "Upgrade the driver, or use an earlier release of the image.",
        "symbol lookup error: nvidia-device-plugin: undefined symbol: nvmlDeviceGetGpuFabricInfo",
    ),
    Cause(
        "plugin-gpu-unsupported",
        _NO_SYMBOL,
        "The node's driver (version {driver}) lacks {symbol}, which this image ({image}) needs. If it is a build of "
        "your own, and logs nothing before that, it was most likely linked without lazy binding, and so needs even the "
        "NVML functions that it never calls.",
        "Rebuild it with -Wl,-z,lazy among the linker's flags. If it is a copy of NVIDIA's image, the driver is too "
        "old: upgrade that, or use an earlier release of the image.",
        "nvidia-device-plugin: symbol lookup error: nvidia-device-plugin: undefined symbol: nvmlDeviceGetBusType",
        given={"part": "device plugin|discovery|exporter|MIG manager|DRA driver"},
        against={"image": r"^(nvcr\.io/|(docker\.io/)?nvidia/)"},
    ),
    Cause(
        "gpu-marked-unhealthy",
        r"is too old to support health?checking.*unhealthy|Could not determine device placement.*unhealthy"
        r"|Marking device \S+ as unhealthy: (?!GPU is lost|GPU requires reset)(?P<why>.*)",
        "The device plugin marks GPUs unhealthy because it cannot watch them for errors (it says: {why}), as on a "
        "vGPU, WSL or an old model.",
        "If nvidia-smi works on the node and dmesg has no Xid, set DP_DISABLE_HEALTHCHECKS=all on the plugin, or "
        "upgrade it.",
        "Marking device GPU-1 as unhealthy: Not Supported",
    ),
    Cause(
        "plugin-unregistered",
        r"Received SIGHUP, restarting",
        "The plugin was signalled by its config manager, and has not registered since, as when the signal races the "
        "plugin's start.",
        "Delete the plugin's pod, and upgrade the plugin.",
        "Received SIGHUP, restarting.",
        VAGUE,
        unless=r"Registered device plugin|Loading configuration|Starting Plugins",
        given={"part": "device plugin", "settled": "yes"},
    ),
    Cause(
        "plugin-gpu-unsupported",
        r"nvsandboxutils\._Cfunc_|nvSandboxUtils(Init|Shutdown)\(",
        "The plugin crashes in the driver's libnvidia-sandboxutils as it writes its CDI specification, a fault of "
        "drivers before 570 (this is {driver}).",
        "Upgrade the driver. Or use plugin 0.18.2 or later with CDI_FEATURE_FLAGS=disable-nvsandboxutils, which "
        "0.18.1 accepts and ignores.",
        "SIGSEGV: segmentation violation\ninternal/nvsandboxutils._Cfunc_nvSandboxUtilsShutdown()",
        given={"part": "device plugin"},
    ),
    Cause(
        "gpu-not-initialised",
        r"P2PLinks between 2 GPUs should be bidirectional",
        "Two GPUs disagree about the NVLinks between them, most likely because a link or bridge is down on one side. "
        "The plugin panics on that whenever a pod asks for several GPUs.",
        "Compare the GPUs in `nvidia-smi nvlink --status`, and reboot the node. If they still differ, reseat the "
        "bridge or replace the GPU.",
        "panic: Internal error in bestEffort GPU allocator: all P2PLinks between 2 GPUs should be bidirectional",
        DECISIVE,
    ),
    Cause(
        "gpu-xid",
        r"XidCriticalError: Xid=(?P<xid>\d+) on Device=GPU-[\w-]+::\d+.*unhealthy",
        "A shared GPU has failed with Xid {xid}. Up to 0.20.0, the plugin withdraws only one of its replicas, so "
        "pods are still placed on the others, and fail there.",
        "Cordon the node, and look the number up in NVIDIA's Xid catalogue. Then drain and reboot it.",
        "XidCriticalError: Xid=79 on Device=GPU-1::3; marking device as unhealthy.",
        DECISIVE,
        given={"part": "device plugin"},
    ),
)
