"""Intel's device plugin, its operator and its DRA driver."""

from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

ROWS = printed_by(
    "intel/intel-device-plugins-for-kubernetes",
    Cause(
        "intel-driver-missing",
        r"Can't read sysfs folder|open /sys/class/drm: no such file",
        "The node has no DRM devices: it has no Intel GPU, or no i915 or xe driver is bound to it.",
        "If it should have a GPU, pass that through, and install a kernel and firmware that support it (the node has "
        "{kernel}). Ubuntu's cloud images need linux-modules-extra, and Talos needs the i915 system extension.",
        "Failed to scan: Can't read sysfs folder: open /sys/class/drm: no such file or directory",
    ),
    Cause(
        "intel-plugin-invalid",
        r"Pending POD annotations from scheduler not yet visible",
        "The plugin's resource manager is on, and GPU Aware Scheduling did not place the pod.",
        "Install that scheduler extender, or turn resourceManager off.",
        'Pending POD annotations from scheduler not yet visible for pod "train"',
        GENERIC,
        given={"part": "device plugin"},
    ),
    Cause(
        "host-path-unusable",
        r"CDI spec write failed",
        "The plugin cannot write its CDI specification.",
        "Mount the host's /var/run/cdi into it, as the manifests of its own release do.",
        "CDI spec write failed: read-only",
    ),
    Cause(
        "intel-plugin-invalid",
        r"failed to validate (allow|deny)-ids|AllowIDs and DenyIDs cannot be used together|Invalid PCI Device ID"
        r"|PreferredAllocationPolicy is valid only when|number of containers sharing the same GPU must"
        r"|invalid value for (preferredAllocationPolicy|monitoring-mode)",
        "The Intel GPU plugin refuses its settings.",
        "Give either allowIDs or denyIDs, as 0x1234. sharedDevNum is at least 1, and above 1 for an allocation policy, "
        "which is balanced, packed or none. monitoringMode is single or split. If it refuses its own defaults, use a "
        "released image.",
        "failed to validate allow-ids",
    ),
    Cause(
        "host-path-unusable",
        r"Can't read sysfs folder.*permission denied",
        "The plugin may not read /sys/class/drm, so it finds no GPU. Most likely SELinux denies it.",
        "Run it with the SELinux type container_device_plugin_t, and update the host's container-selinux.",
        "Can't read sysfs folder: open /sys/class/drm: permission denied",
        DECISIVE,
    ),
    Cause(
        "intel-plugin-invalid",
        r"flag provided but not defined: -resource-manager",
        "Intel's plugin has had no resource manager since 0.34, and is still started with that flag.",
        "Remove resourceManager and the flag. For shares, use sharedDevNum or Intel's DRA driver.",
        "flag provided but not defined: -resource-manager",
        DECISIVE,
        patience="medium",
    ),
    Cause(
        "intel-plugin-invalid",
        r"flag provided but not defined: (?P<flag>-(allow-ids|deny-ids|bypath))",
        "The plugin's image ({image}) is older than its operator or manifest, and does not know {flag}.",
        "Set the GpuDevicePlugin's image to the operator's release, 0.34.1 or later.",
        "flag provided but not defined: -bypath",
        DECISIVE,
        patience="medium",
    ),
    Cause(
        "intel-plugin-invalid",
        r"flag provided but not defined: -monitoring-mode",
        "The plugin's image ({image}) is older than its operator or manifest, and does not know -monitoring-mode.",
        "Set the GpuDevicePlugin's image to the operator's release, 0.36.0 or later.",
        "flag provided but not defined: -monitoring-mode",
        DECISIVE,
        patience="medium",
    ),
    Cause(
        "intel-plugin-invalid",
        r"is too low\. Should be at least \W{1,2}(?P<least>[\d.]*\d)|incorrect image name.*Make sure you use"
        r"|either valid SHA digest or semver tag",
        "Intel's operator refuses the plugin's image: it must keep Intel's name, with a digest or a version tag "
        "no older than the operator's ({least}).",
        "Set the GpuDevicePlugin's image and initImage to the operator's release.",
        'version "0.26.0" is too low. Should be at least "0.28.0"',
    ),
    Cause(
        "intel-plugin-invalid",
        r"resourceManager is valid only when|fractional resources with shared-dev-num 1",
        "The plugin's resource manager is on, and GPUs are not shared.",
        "Set sharedDevNum above 1, or turn resourceManager off.",
        "Trying to use fractional resources with shared-dev-num 1 is pointless",
    ),
    Cause(
        "intel-driver-missing",
        r"GPU scan update: [1-9]\d*->0 '(?P<module>i915|xe)' resources",
        "The node's GPUs have gone from the {module} driver while the plugin ran: it was unloaded, or the GPU "
        "failed or was bound to vfio-pci.",
        "Read dmesg, and load {module} again or reboot the node.",
        "GPU scan update: 1->0 'i915' resources found",
        unless=r"GPU scan update: \d+->[1-9]",
    ),
    Cause(
        "plugin-no-devices",
        r"Skipping device \S+ \((?P<device>\w+)\), (not in allowlist|in denylist)",
        "The plugin's allowIDs or denyIDs leave out the GPU {device}.",
        "Change that list, if the GPU is wanted.",
        "Skipping device card0 (0x56c0), not in allowlist: 0x56c1",
        VAGUE,
    ),
    Cause(
        "plugin-no-devices",
        r"Failed to get Intel indices from Level-Zero",
        "Under WSL the plugin finds GPUs through its Level Zero sidecar, which does not answer.",
        "Deploy the plugin's wsl overlay, and install Intel's driver in Windows.",
        "Failed to get Intel indices from Level-Zero",
        GENERIC,
        unless=r"GPU scan update: \d+->[1-9]",
    ),
    Cause(
        "intel-plugin-invalid",
        r"Failed to read kubelet cert.*no such file",
        "The plugin's resource manager is on, and its pod does not mount the kubelet's certificate, as "
        "when that was turned on in an existing GpuDevicePlugin.",
        "Delete the GpuDevicePlugin and create it again, so that its DaemonSet gets the mounts.",
        "Failed to read kubelet cert: open /var/lib/kubelet/pki/kubelet.crt: no such file or directory",
    ),
    Cause(
        "intel-plugin-invalid",
        r"xpumd-client: failed to connect to xpumd within",
        "Intel's DRA driver is set to monitor the GPUs' health, and exits because XPU Manager's daemon, xpumd, does "
        "not answer on the node.",
        "Install xpumd, or set the chart's kubeletPlugin.healthMonitoring.enabled to false.",
        "panic: xpumd-client: failed to connect to xpumd within expected time, exiting",
        DECISIVE,
    ),
    Cause(
        "intel-plugin-invalid",
        r"failed to get prepared claims.*(unmarshal|pars)",
        "Intel's DRA driver cannot parse the file in which it records prepared claims, as when another release wrote "
        "it.",
        "Once no pod on the node holds a claim, delete that file from the driver's folder under the kubelet's "
        "plugins folder, and then the driver's pod.",
        "failed to get prepared claims: failed to unmarshal prepared claims file as unversioned",
    ),
    Cause(
        "host-path-unusable",
        r"mkdir \W{0,2}(?P<path>/dev/dri/by-path/[\w:.-]*\w)\W{0,3} file exists",
        "The runtime cannot mount {path}, a link that Intel's plugin adds for the GPU. Most likely it points to a "
        "device that is gone, such as the boot framebuffer.",
        "Remove the dangling link on the node and restart the plugin. Or set its bypathMode to none, which needs "
        "0.34.1 or later.",
        "mkdir /dev/dri/by-path/pci-0000:00:02.0-platform-simple-framebuffer.0-card: file exists",
        DECISIVE,
    ),
    Cause(
        "cdi-unresolvable",
        r"unresolvable CDI devices (?P<device>(intel\.cdi\.k8s\.io|intel\.com)/gpu)=",
        "The container runtime does not find the CDI specification of the kind {device}, which Intel's plugin or DRA "
        "driver writes, by default to /var/run/cdi.",
        "Make the host folder that it mounts for CDI one of the runtime's cdi_spec_dirs, which Talos and others "
        "change, and restart its pod.",
        "unresolvable CDI devices intel.cdi.k8s.io/gpu=card0",
        DECISIVE,
        also="CDI",
        given={"part": "^$"},
    ),
    Cause(
        "intel-plugin-invalid",
        r"cannot use both Level-Zero sidecar and xpumd|temperature limits do not work with xpumd",
        "The plugin takes GPU health from xpumd, and is also given -health-management or a temperature limit, which "
        "belong to its Level Zero sidecar.",
        "Remove those flags, or remove -xpumd-endpoint.",
        "Argument check failed: cannot use both Level-Zero sidecar and xpumd for health management.",
    ),
    Cause(
        "intel-plugin-invalid",
        r"(?P<what>monitoring|health management) is not supported within WSL",
        "The plugin runs with -wsl, under which it has no {what}.",
        "Remove -enable-monitoring, -health-management and -xpumd-endpoint from its arguments.",
        "Argument check failed: monitoring is not supported within WSL.",
    ),
)
