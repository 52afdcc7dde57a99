"""What NVIDIA's management library says when a container cannot use the driver."""

from ..row import DECISIVE, GENERIC, RETRY, VAGUE, Cause, printed_by
from .toolkit_validation import NO_SMI

NO_NVML = (
    r"failed to initialize NVML|could not load NVML|Incompatible (strategy|platform) detected"
    r"|Detected non-NVML platform|invalid device discovery strategy|ERROR_LIBRARY_NOT_FOUND|(Cannot"
    r"|unable to) init\w* NVML|couldn.t find libnvidia-ml|libnvidia-ml\.so(\.1)?: cannot open shared"
    r"|NVML (Shared Library Not Found|doesn't exist on this system)"
)

ROWS = (
    *printed_by(
        "NVML",
        Cause(
            "gpu-xid",
            r"(unable to get device link information|Unable to retrieve list of available devices).*GPU is lost",
            "One of the node's GPUs has fallen off the bus. The plugin asks every GPU for its links before it chooses, "
            "so pods are refused even though other GPUs are healthy and free.",
            "Cordon the node, which the scheduler still picks. Then drain and reboot it; if the GPU is lost again, "
            "replace it.",
            "unable to get device link information: error getting NVLink for devices (3, 0): GPU is lost",
            DECISIVE,
        ),
        Cause(
            "gpu-xid",
            r"XidCriticalError: Xid=(?P<xid>\d+).*unhealthy|GPU has fallen off the bus|GPU is lost"
            r"|Unable to determine the device handle for GPU",
            "A GPU has failed with an Xid error (Xid {xid}), and is no longer allocatable.",
            "Look the number up in NVIDIA's Xid catalogue. Drain and reboot the node; if the error returns, replace "
            "it.",
            "XidCriticalError: Xid=79 on Device=GPU-1; marking device as unhealthy.",
            DECISIVE,
        ),
        Cause(
            "mig-no-slices",
            r"No MIG devices found(?!\. Falling back)",  # an old plugin says that of GPUs with MIG off
            "The GPU has MIG mode on and no MIG devices, so CUDA sees no device.",
            "Create slices, by setting the node's nvidia.com/mig.config label, or turn MIG off with all-disabled.",
            "|  No MIG devices found  |",
            DECISIVE,
            against={"offers_slices": "yes"},  # the validator ran before they were made
            lasting=True,
        ),
        Cause(
            "gpu-not-initialised",
            r"GPU requires reset|ERROR_RESET_REQUIRED|ERROR_GPU_IS_LOST",
            "A GPU has failed, and needs a reset.",
            "Drain and reboot the node. If it fails again, replace it.",
            "error getting device: GPU requires reset",
            DECISIVE,
        ),
        Cause(
            "driver-version-mismatch",
            r"ERROR_FUNCTION_NOT_FOUND|NVML: Function Not Found|Argument version mismatch",
            "The program calls an NVML function that the node's driver (version {driver}) does not have in that form.",
            "Upgrade the older of the driver and the image ({image}).",
            "Failed to initialize NVML: Function Not Found",
        ),
        Cause(
            "gpu-inforom-corrupt",
            r"infoROM is corrupted",
            "A GPU's infoROM is corrupt, so nvidia-smi fails the driver's validation.",
            "Replace the GPU, or in a cloud the machine.",
            "WARNING: infoROM is corrupted at gpu 0000:0B:00.0",
            patience="medium",
        ),
        Cause(
            "gpu-access-lost",
            r"(Failed to initialize|Cannot init) NVML( library; err)?: (Unknown Error|ERROR_UNKNOWN)",
            "The container most likely lost its GPUs when systemd reloaded its cgroups, or the kubelet's CPU manager "
            "updated them: devices that NVIDIA's hook adds are unknown to the runtime. Otherwise it was never allowed "
            "to open them.",
            "Delete the pod. Enable CDI in the ClusterPolicy so that it does not happen again, or set the device "
            "plugin's PASS_DEVICE_SPECS. If a new pod fails at once, check that no-cgroups is false in the toolkit's "
            "config.toml, and that nvidia-smi works on the node.",
            "Failed to initialize NVML: Unknown Error",
            lasting=True,
        ),
        Cause(
            "nvml-unavailable",
            r"(initialize|init) NVML( library; err)?: (ERROR_)?"
            r"(?P<answer>Timeout|Insufficient Memory|MEMORY|IRQ_ISSUE)\b",
            "The container has NVIDIA's management library, and the driver fails to start it ({answer}), so the "
            "container's runtime is not at fault.",
            "Run nvidia-smi on the node, and look for NVRM in its dmesg. If it is only slow, run nvidia-persistenced. "
            "Otherwise drain and reboot the node.",
            "Failed to initialize NVML: Timeout",
        ),
        Cause(
            "nvml-unavailable",
            NO_NVML,
            "The container cannot load NVIDIA's management library, so the driver's files were not mounted into it.",
            f"Check that the driver is up and that the pod runs under the nvidia runtime. {RETRY}",
            "failed to initialize NVML: ERROR_LIBRARY_NOT_FOUND",
            VAGUE,
        ),
        Cause(
            "nvml-unavailable",
            NO_NVML,
            "The container gets no driver files, so CRI-O is not running NVIDIA's hook or runtime for it: the pod "
            "lacks the RuntimeClass, the toolkit's hook is in a folder that CRI-O's hooks_dir does not list, or its "
            "drop-in is not loaded.",
            "If CRI-O has the nvidia runtime, set runtimeClassName: nvidia on the pod. Otherwise configure it "
            "with `nvidia-ctk runtime configure --runtime=crio`, or, where the GPU Operator's toolkit installs a "
            "hook, add /run/containers/oci/hooks.d to hooks_dir in crio.conf. Then restart CRI-O.",
            "could not load NVML library",
            GENERIC,
            given={"runtime": "cri-o", "distribution": "^$"},
        ),
        Cause(
            "nvml-unavailable",
            NO_NVML,
            "The container gets no driver files, because {distribution}'s own containerd does not run it under "
            "NVIDIA's runtime, which is not the default there.",
            "Set runtimeClassName: nvidia on the pod, and create that RuntimeClass. With the GPU Operator, set "
            "CONTAINERD_CONFIG to {containerd_config} and CONTAINERD_SOCKET to {containerd_socket} in toolkit.env.",
            "could not load NVML library",
            GENERIC,
            given={"containerd_config": "/", "runtime_class": "^(none|)$"},
        ),
        Cause(
            "nvml-unavailable",
            r"driver modules are not yet loaded, invoking \S+ directly",
            "The container was created while the driver was not loaded, so it ran without NVIDIA's runtime and will "
            "never get the driver's files.",
            "Delete the pod, now that the driver is back.",
            "nvidia driver modules are not yet loaded, invoking /usr/local/bin/runc directly",
            given={"part": "exporter|device plugin|discovery", "driver_ready": "yes"},
            lasting=True,
        ),
        Cause(
            "nvml-unavailable",
            f"{NO_NVML}|{NO_SMI}",
            "The {part} runs on a node that shows no sign of a GPU, where there is no driver to load.",
            "Keep it to the GPU nodes with a nodeSelector or affinity. If this node has a GPU, it needs the driver "
            "and the nvidia runtime.",
            "could not load NVML library",
            GENERIC,
            given={"node_gpus": "none", "part": "device plugin|exporter|discovery"},
        ),
        Cause(
            "nvml-unavailable",
            NO_NVML,
            "The container cannot load NVIDIA's management library: the pod has no runtimeClassName, and most likely "
            "nvidia is not the node's default runtime, so no driver is mounted into it.",
            "Set runtimeClassName: nvidia on the pod, or make nvidia the default with `nvidia-ctk runtime configure "
            "--set-as-default` and restart the runtime. The node needs the driver and the container toolkit.",
            "could not load NVML library",
            GENERIC,
            given={"runtime_class": "none"},
        ),
        Cause(
            "nvml-unavailable",
            NO_NVML,
            "The plugin lists devices as volume mounts, for a runtime that honours NVIDIA_VISIBLE_DEVICES only in "
            "privileged containers, and it has no SYS_ADMIN, so it gets no driver files itself.",
            "Add the capability SYS_ADMIN to its securityContext, or upgrade to chart 0.16.2 or later, which adds it.",
            "could not load NVML",
            given={"unprivileged_mounts": "yes", "runtime_class": "nvidia"},
        ),
    ),
)
