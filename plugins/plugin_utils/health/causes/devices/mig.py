"""Why the MIG manager could not apply a layout. The finding keeps the id mig-failed."""

from ..phrases import SPARE_HOST
from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

_ABSENT = r"selected mig-config not present"
_IN_USE = r"in use by (another|one or more)|ERROR_IN_USE|currently (being used|in use) by"
_REBOOT = "Reboot the node, or set WITH_REBOOT in migManager.env (under site.yml, the pool's mig_reboot)."

ROWS = printed_by(
    "NVIDIA/mig-parted",
    Cause(
        "mig-failed",
        _ABSENT,
        "The node's mig.config label names no entry of the manager's ConfigMap ({mig_map}).",
        "Correct the label or add the entry, in the ConfigMap that migManager.config.name names. Or set the pool's "
        "mig.",
        "Error selecting MIG config: selected mig-config not present: custom",
        DECISIVE,
    ),
    Cause(
        "mig-failed",
        _ABSENT,
        "The manager reads the operator's default ConfigMap, which has no such entry. The operator resets that "
        "ConfigMap, so an entry that is added to it is lost.",
        "Put the layout in a ConfigMap of your own, and name that in migManager.config.name. If a standard layout was "
        "meant, correct the node's mig.config label.",
        "selected mig-config not present: custom",
        DECISIVE,
        given={"mig_map": "^default-mig-parted-config"},
    ),
    Cause(
        "mig-failed",
        r"pending (enable|disable)|apply MIG config with MIG mode disabled|error resetting (all )?GPU"
        r"|Resetting GPU\S* .*not supported|GPU Reset couldn't run"
        r"|did not take effect after rebooting|reboot (is )?required",
        "Changing the MIG mode needs a GPU reset, which cannot be done here, as in a virtual machine with passthrough.",
        _REBOOT,
        "GPU 0 is in pending enable state",
    ),
    Cause(
        "mig-failed",
        _IN_USE,
        "A process still holds the GPU: a workload, or a client on the host such as nvidia-persistenced, DCGM or a "
        "monitoring agent.",
        "Stop what holds the GPUs (under site.yml, set gpuready_disruption to wait or drain, and rerun). List host "
        "services in migManager.gpuClientsConfig.",
        "error destroying Compute instance: In use by another client",
        DECISIVE,
    ),
    Cause(
        "mig-failed",
        r"no MIG-capable devices found",
        "The manager builds its layouts from the GPUs' profiles, and finds none. If the GPU (the node has {product}) "
        "has MIG, most likely the driver cannot list profiles while MIG mode is off, as those of branch 535 cannot.",
        "Name a ConfigMap of layouts in migManager.config.name, or upgrade the GPU Operator or the driver.",
        "failed to discover MIG profiles: no MIG-capable devices found on the system",
    ),
    Cause(
        "mig-failed",
        r"non MIG-capable GPU",
        "The layout turns MIG on for a GPU that has no MIG (the node has {product}).",
        "Limit the entry with devices or device-filter, or share this GPU by time-slicing.",
        "cannot set MIG mode on non MIG-capable GPU",
    ),
    Cause(
        "mig-failed",
        r"unsupported MIG Device specified (?P<asked>[\w.+]+), expected (?P<computed>[\w.+]+)",
        "From this GPU's memory, mig-parted names the profile {computed}, and so rejects {asked}.",
        "If the two differ by a gigabyte, that is its rounding: upgrade the MIG manager, or write {computed} in a "
        "ConfigMap of your own. Otherwise use this model's profiles.",
        "Unsupported MIG Device specified 7g.80gb, expected 7g.79gb instead",
        DECISIVE,
    ),
    Cause(
        "mig-failed",
        r"orderings|MIG profile \S+ not found on this GPU|unsupported MIG Device specified|invalid (MIG )?profile"
        r"|error (creating|getting) GPU instance|Insufficient Resources",
        "These GPUs (the node has {product}) cannot have that layout: a profile is of another model or memory size, "
        "or the slices do not fit together.",
        "Use profiles of this model. Check them with the mig_profiles filter, or `nvidia-smi mig -lgip`.",
        "error attempting multiple config orderings: all orderings failed",
    ),
    Cause(
        "mig-failed",
        r"orderings|not found on this GPU|invalid (MIG )?profile",
        "A {product} has no profile {foreign_profiles}.",
        "Use this model's profiles: {profiles}.",
        "all orderings failed",
        given={"foreign_profiles": "g\\."},
    ),
    Cause(
        "mig-failed",
        r"profile info for \S+ (ERROR_)?NOT.SUPPORTED",
        "The profile is one of this model's, and mig-parted asks the GPU for it by a wrong id, as releases do that "
        "take it from the node's first GPU, or that are older than the GPU or driver.",
        "Upgrade the MIG manager. Until then, give all of the node's GPUs the layout.",
        "Error getting GPU instance profile info for '1g.6gb': ERROR_NOT_SUPPORTED",
        DECISIVE,
        given={"foreign_profiles": "none"},
    ),
    Cause(
        "mig-failed",
        r"not all GPUs match the specified config",
        "No entry of the layout covers some of the GPUs, as when its device-filter lacks this model ({product}).",
        "Add the GPU's PCI id to device-filter in a ConfigMap of your own, or upgrade the operator.",
        "Assertion failure: not all GPUs match the specified config",
        GENERIC,
    ),
    Cause(
        "mig-failed",
        r"error (parsing|unmarshal\w*) .*config|unmarshal error|unknown version: ",
        "The MIG manager cannot parse its configuration file.",
        "Fix the ConfigMap: config.yaml needs version: v1, and a list of devices for each name under mig-configs.",
        "error parsing config file: unmarshal error: error converting YAML to JSON",
    ),
    Cause(
        "mig-failed",
        r"pods? did not shutdown|failed to wait for pods to be deleted",
        "The GPU stack's own pods did not stop for the change.",
        "Delete the pods that are still Terminating on the node, and set the label again.",
        "device-plugin pod did not shutdown",
    ),
    Cause(
        "mig-failed",
        r"failed to (initialize systemd manager|stop host systemd services|shutdown host GPU clients)"
        r"|Failed to connect to bus",
        "The manager cannot stop the host's GPU clients through systemd, which it does when the driver is on the host "
        "(the node runs {os}).",
        f"Correct the services in migManager.gpuClientsConfig. On a host with no systemd, {SPARE_HOST}",
        "failed to shutdown host GPU clients",
    ),
    Cause(
        "mig-failed",
        r"Waiting for (the )?(?P<pod>[\w-]+) to shut ?down\W*\Z",
        "The manager is waiting for the {pod} pod to stop.",
        "Delete that pod. One that the operator did not deploy must select the node's gpu.deploy label.",
        "Waiting for dcgm-exporter to shutdown",
        GENERIC,
    ),
    Cause(
        "mig-failed",
        r"daemon set pod\S* with nodeSelector key (?P<label>[\w./-]+) to (shutdown|terminate)\W*\Z",
        "The manager is waiting for the pods of other DaemonSets, which select the label {label}, to stop.",
        "Find the node's pods with that key in their nodeSelector, and delete those that stay.",
        "Waiting for 1 daemon set pod(s) with nodeSelector key nvidia.com/gpu.deploy.client to terminate",
        GENERIC,
    ),
    Cause(
        "mig-failed",
        r"nvidia module not loaded|error initializing NVML",
        "The manager has no driver libraries: its container was created while the driver was not loaded, and it does "
        "not try again.",
        "Once the node's driver is ready, delete the MIG manager's pod.",
        "nvidia module not loaded",
        GENERIC,
    ),
    Cause(
        "mig-failed",
        _IN_USE,
        "The manager does not evict workloads, and these pods still hold the node's GPUs: {holders}.",
        "Stop them, then set another layout and this one again (under site.yml, set gpuready_disruption to wait or "
        "drain, and rerun).",
        "In use by another client",
        DECISIVE,
        given={"holders": "/"},
    ),
    Cause(
        "mig-failed",
        r"cannot configure as a subset of any valid configuration",
        "The layout asks for more slices than one GPU (a {product}) has room for. Its counts are for each GPU.",
        "Lower the counts. Check them with the mig_profiles filter, or `nvidia-smi mig -lgip`.",
        "invalid MigConfig: cannot configure as a subset of any valid configuration",
    ),
    Cause(
        "mig-failed",
        r"\A",
        "A {product} has no profile {foreign_profiles}.",
        "Use this model's profiles: {profiles}.",
        "",
        GENERIC,
        given={"foreign_profiles": "g\\."},
    ),
    Cause(
        "mig-failed",
        r"At least one mode change pending",
        "The change of MIG mode stays pending until the GPU is reset, which has not happened, as in a virtual machine.",
        _REBOOT,
        "At least one mode change pending",
        VAGUE,
        given={"mig_state": "failed"},
    ),
)
