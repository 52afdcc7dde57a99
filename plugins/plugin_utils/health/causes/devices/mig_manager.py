"""Faults in the MIG manager's files, host or release, which no choice of profiles would cure."""

from ..phrases import SPARE_HOST
from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

_ON_INSTANCE = r"(creating|getting|destroying) (GPU|Compute) instance"

ROWS = printed_by(
    "NVIDIA/mig-parted",
    Cause(
        "mig-failed",
        r"version \W(?P<glibc>GLIBC_[\d.]+)' not found",
        "With the driver on the host, the manager runs nvidia-mig-parted there, and that build needs {glibc}, which "
        "the host (it runs {os}) lacks.",
        "Use MIG manager 0.14.1 or later, or go back to 0.12.3.",
        "/usr/local/nvidia/mig-manager/nvidia-mig-parted: /lib64/libc.so.6: version `GLIBC_2.32' not found",
        DECISIVE,
        also="nvidia-mig-parted",
    ),
    Cause(
        "mig-failed",
        r"open /mig-parted-config/(?P<key>[\w.-]+): no such file",
        "The manager's ConfigMap ({mig_map}) has no key {key}.",
        "Put the layouts under that key, and delete the manager's pod.",
        "error parsing config file: read error: open /mig-parted-config/config.yaml: no such file or directory",
        DECISIVE,
    ),
    Cause(
        "mig-failed",
        r"(?P<why>missing required field(:? \W?[\w-]+\W?)( when 'mig-enabled' is true)?|unexpected field: [\w-]+"
        r"|MIG devices included when 'mig-enabled' is false|invalid (format|count|string input) for '[^'\n]{1,60}'"
        r"|missing 'version' field)",
        "One entry of the manager's ConfigMap is malformed, which fails every layout in it: {why}.",
        "Correct it. The file needs version: v1, and each entry devices, mig-enabled and, only if that is true, "
        "mig-devices with a count for each profile.",
        "error parsing config file: unmarshal error: MIG devices included when 'mig-enabled' is false",
        also="pars|unmarshal",
    ),
    Cause(
        "mig-failed",
        r"error parsing host's GPU clients file",
        "The manager cannot read the ConfigMap that migManager.gpuClientsConfig names.",
        "Give it a key clients.yaml, with version: v1 and a list of systemd-services.",
        "error parsing host's GPU clients file: unmarshal error",
        DECISIVE,
    ),
    Cause(
        "mig-failed",
        r"(timeout (stopping|starting)|failed to (stop|start)) service (?P<service>[\w@.-]*\w)",
        "The manager stops and restarts the host's {service} around a change, and systemd could not do so.",
        "Repair that service on the node, or take it out of migManager.gpuClientsConfig.",
        "failed to shutdown host GPU clients: timeout stopping service nvidia-dcgm.service",
        DECISIVE,
    ),
    Cause(
        "mig-failed",
        r"error opening bar0 MMIO resource",
        "With no driver loaded, mig-parted sets the mode through the GPU's PCI memory, which the kernel refuses, as "
        "under Secure Boot's lockdown.",
        "Get the driver loaded first, and then delete the manager's pod.",
        "error checking MIG capable: error opening bar0 MMIO resource: operation not permitted",
        DECISIVE,
    ),
    Cause(
        "mig-failed",
        r"error setting MIG mode.*Not.Supported",
        "The driver refuses MIG mode on this GPU (a {product}). A vGPU guest cannot set it, and a workstation GPU "
        "needs the compute display mode and a recent vBIOS.",
        "For a vGPU, set MIG up on the hypervisor. Otherwise switch the GPU with displaymodeselector, and reboot.",
        "error setting MIG mode: Not Supported",
    ),
    Cause(
        "mig-failed",
        rf"error (setting MIG mode|{_ON_INSTANCE}).*(Insufficient Permissions|NO_PERMISSION)",
        "The manager's container may not change MIG devices.",
        "Run it privileged and as root, with NVIDIA_MIG_CONFIG_DEVICES=all.",
        "error creating GPU instance for '1g.5gb': Insufficient Permissions",
        DECISIVE,
    ),
    Cause(
        "mig-failed",
        r"NVML version unsupported for performing MIG",
        "The node's driver (version {driver}) is too old for MIG.",
        "Upgrade the driver.",
        "NVML version unsupported for performing MIG operations",
    ),
    Cause(
        "mig-failed",
        r"dynamic generation failed and no default config available",
        "The manager builds its layouts from the profiles that the driver (version {driver}) lists, and it lists "
        "none. Older drivers do so only once MIG mode is on.",
        "Upgrade the driver, or name a ConfigMap of layouts in migManager.config.name.",
        "dynamic generation failed and no default config available: no MIG profiles discovered for MIG-capable GPUs",
    ),
    Cause(
        "mig-failed",
        r"Failed to reboot the node",
        "The change of MIG mode needs a reboot, and the manager could not start one through the host.",
        "Reboot the node yourself.",
        "Failed to reboot the node: exit status 127",
        DECISIVE,
    ),
    Cause(
        "mig-failed",
        r"failed to (handle CDI|get paths required for cdi|create control device nodes)",
        "The manager cannot write the CDI specification for the slices, since it does not find or cannot run the "
        "driver's files under its driver root.",
        "Correct hostPaths.driverInstallDir, or upgrade the MIG manager. Then delete its pod.",
        "failed to handle CDI: failed to run nvidia-smi: exit status 127",
        GENERIC,
    ),
    Cause(
        "mig-failed",
        r"Updating to MIG config: ",
        "The node runs {os}, which has no systemd, and MIG manager 0.14.0 waits for ever for systemd's D-Bus.",
        f"Use a release that skips systemd, and {SPARE_HOST}",
        "Updating to MIG config: all-1g.5gb",
        VAGUE,
        given={"os": "Talos", "image": "mig-manager:v0.14.0"},
    ),
    Cause(
        "mig-failed",
        r"could not be reset[\s\S]{0,200}?In use by another client",
        "The new MIG mode needs a GPU reset. No GPU pod was seen on the node, so something on the host holds the "
        "GPU: most often the nvidia_drm module, or else a service such as nvidia-persistenced.",
        "Unload nvidia_drm and stop those services, or reboot the node, as WITH_REBOOT in migManager.env does. "
        "Before 0.13, the manager may miss nvidia-persistenced's socket, and so cannot ask it to let go: upgrade it.",
        "GPUs could not be reset:\n GPU 0: In use by another client",
        DECISIVE,
        given={"holders": "^none$"},
    ),
    Cause(
        "mig-failed",
        r"could not be reset[\s\S]{0,200}?In use by another client",
        "The new MIG mode needs a GPU reset. No GPU pod was seen on the node, so most likely the driver container's "
        "nvidia-persistenced holds the GPU. The manager ({image}) asks it to let go through a socket under /var/run, "
        "which releases before 0.13 and some unreleased builds do not find.",
        "Use a released MIG manager of 0.13 or later. If it is one, stop what uses the GPU on the host, such as "
        "nvidia_drm, or reboot the node, as WITH_REBOOT in migManager.env does.",
        "GPUs could not be reset:\n GPU 0: In use by another client",
        DECISIVE,
        given={"holders": "^none$", "driver_container": "yes"},
        against={"image": r":v0\.(1[3-9]|[2-9]\d)\."},
    ),
    Cause(
        "mig-failed",
        r"error getting device handle: (ERROR_)?(Unknown|GPU.is.lost)",
        "One of the node's GPUs does not answer, as when it has fallen off the bus, and that fails any layout.",
        "Look for Xid in dmesg, and reboot the node. If it returns, replace that GPU.",
        "error getting device handle: Unknown Error",
    ),
    Cause(
        "mig-failed",
        rf"error {_ON_INSTANCE}.*: (ERROR_)?(Unknown|GPU.is.lost|GPU requires reset|RESET_REQUIRED)",
        "The driver fails as the manager works on a GPU's slices. That is no refusal of the layout: most likely the "
        "GPU needs a reset, or has fallen off the bus.",
        "Look for Xid in dmesg, and reboot the node. If it returns, replace that GPU.",
        "Error creating GPU instance for '1g.5gb': Unknown Error\nall orderings failed",
        DECISIVE,
    ),
    Cause(
        "mig-failed",
        r"failed to copy nvidia-mig-parted to host(: (?P<why>.+))?",
        "With the driver on the host, the manager copies mig-parted there, and it cannot (it says: {why}).",
        f"Make that folder writable, with room to spare. On a read-only host, {SPARE_HOST}",
        "failed to copy nvidia-mig-parted to host: text file busy",
    ),
    Cause(
        "mig-failed",
        r"error initializing NVML: .*version.mismatch",
        "The loaded kernel module and the driver's libraries are of different versions, as after an upgrade of the "
        "host's driver with no reboot.",
        "Reboot the node.",
        "error initializing NVML: ERROR_LIB_RM_VERSION_MISMATCH",
        DECISIVE,
        given={"mig_state": "failed"},
    ),
    Cause(
        "mig-failed",
        r"unable to create (DeviceID|Subsystem) from string \W(?P<value>[^'\n]{1,40})",
        "A device-filter in the manager's ConfigMap is {value}, which is no PCI id.",
        'Write the device and the vendor as one quoted hexadecimal number, such as "0x20B010DE".',
        "error parsing config file: unable to create DeviceID from string '20B0'",
        DECISIVE,
    ),
)

HOST = printed_by(
    "NVIDIA/mig-parted",
    Cause(
        "host-path-unusable",
        r"failed to (copy nvidia-mig-parted to host(?!.*(no space left|file busy))|initialize systemd manager)",
        "With a driver on the host, the MIG manager copies mig-parted there and stops the host's GPU services "
        "through systemd. This host (it runs {os}) is read-only or has no systemd.",
        f"To skip both, {SPARE_HOST}",
        "failed to copy nvidia-mig-parted to host: mkdir /host/usr/local/nvidia: read-only file system",
        DECISIVE,
    ),
)
