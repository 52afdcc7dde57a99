"""Why the GPU Operator's validation steps do not pass. Every start logs these waits, so the facts decide."""

from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

_NO_DRIVER_SAMPLE = "failed to validate the driver, retrying after 5 seconds"
_NO_DRIVER = (
    r"failed to validate the driver|running command chroot with args \[/run/nvidia/driver|\.driver-ctr-ready"
    r"|failed to run command 'nvidia-smi'|failed to locate (driver libraries|nvidia-smi)"
)
_NO_MARK = r"waiting for nvidia container (stack|toolkit) to be setup"
_SMI_RAN = r"NVIDIA-SMI (has|\d)|No devices were found"
_AT_DRIVER = {"container": "driver-validation", "settled": "yes"}
_AT_TOOLKIT = {"container": "toolkit-validation", "settled": "yes"}

ROWS = printed_by(
    "NVIDIA/gpu-operator's validator",
    Cause(
        "dev-char-symlinks",
        r"error creating symlink creator|Failed to create symlinks under /dev/char",
        "The validator cannot make the links under /dev/char for the driver's device nodes.",
        "Set DISABLE_DEV_CHAR_SYMLINK_CREATION to true in validator.driver.env, or upgrade the operator. Check too "
        "that the nvidia module is loaded.",
        "error creating symlink creator: failed to create NVIDIA device nodes",
    ),
    Cause(
        "driver-host-missing",
        _NO_DRIVER,
        "Talos's extensions put the driver under /usr/local, where the validator does not find it, or its modules "
        "are not loaded.",
        "Set hostPaths.driverInstallDir to /usr/local, with a current Talos and GPU Operator, and list the nvidia "
        "modules in machine.kernel.modules.",
        _NO_DRIVER_SAMPLE,
        GENERIC,
        given={"os": "Talos", "operator_driver": "off"},
    ),
    Cause(
        "driver-host-missing",
        _NO_DRIVER,
        "Container-Optimized OS keeps its driver in /home/kubernetes/bin/nvidia, where the validator is not told to "
        "look.",
        "Set hostPaths.driverInstallDir and toolkit.installDir to that folder, and check that the driver is installed.",
        _NO_DRIVER_SAMPLE,
        GENERIC,
        given={"os": "Container-Optimized", "operator_driver": "off"},
        against={"driver_dir": "/"},
    ),
    Cause(
        "cuda-no-device",
        r"no CUDA-capable device is detected",
        "The node's MIG layout is all-enabled, which turns MIG mode on and creates no MIG device, so CUDA finds none.",
        "Choose a layout with slices, or all-disabled.",
        "Failed to allocate device vector A (error code no CUDA-capable device is detected)!",
        given={"mig": "^all-enabled$", "part": "validator"},
    ),
    Cause(
        "driver-host-missing",
        _NO_DRIVER,
        "The driver's pod is Ready, and the validator looks for its files in {driver_dir}, while the driver "
        "container always mounts them at /run/nvidia/driver.",
        "Remove hostPaths.driverInstallDir: it is only for a driver that something else installs.",
        _NO_DRIVER_SAMPLE,
        given={"driver_dir": "/", "driver_ready": "yes", "operator_driver": "on", "settled": "yes"},
    ),
    Cause(
        "driver-host-missing",
        _NO_DRIVER,
        "The node's label nvidia.com/gpu.deploy.driver is {driver_label}, so it gets no driver pod, and the "
        "validator finds no driver on the host. The label stays when a host's driver is removed.",
        "Set the label to true, or repair the host's driver.",
        "failed to validate the driver, retrying after 5 seconds",
        GENERIC,
        given={**_AT_DRIVER, "driver_label": "false|pre-installed", "operator_driver": "on"},
    ),
    Cause(
        "validation-stuck",
        r"\.driver-ctr-ready",
        "The driver pod is Ready, and the file that says so, /run/nvidia/validations/.driver-ctr-ready, is missing. "
        "Only the pod's startup probe writes it, and an earlier driver pod removes it as it stops.",
        "Stop the node's GPU pods and delete its driver pod. If that does not help, check that the validator's image "
        "is of the operator's release.",
        "running command bash with args [-c stat /run/nvidia/validations/.driver-ctr-ready]\ncommand failed",
        GENERIC,
        also="command failed|No such file",
        unless=rf"running command chroot|validate a driver container|failed to validate|{_SMI_RAN}",
        given={**_AT_DRIVER, "driver_ready": "yes"},
    ),
    Cause(
        "validation-stuck",
        r"failed to run command 'nvidia-smi'|failed to locate (driver libraries|nvidia-smi)",
        "The driver pod is Ready, and the validator does not see its files: it looks in another folder than "
        "/run/nvidia/driver, or the driver's mount there does not reach other pods.",
        "Take hostPaths.driverInstallDir back to its default, and delete this pod. Where the kubelet runs in a "
        "container or a snap, make /run a shared mount.",
        "failed to locate nvidia-smi: not found",
        GENERIC,
        unless=_SMI_RAN,
        given={**_AT_DRIVER, "driver_ready": "yes", "operator_driver": "on"},
    ),
    Cause(
        "driver-dependency",
        r"lsmod \| grep (?:-E '\^)?(?P<module>nvidia_fs|gdrdrv|nvidia_peermem)",
        "The validator waits for the module {module}, because the ClusterPolicy turns its feature on, and nothing "
        "has loaded it.",
        "Turn the feature off (gds.enabled, gdrcopy.enabled or driver.rdma.enabled), or load the module. With a "
        "driver on the host, the operator does not load it for you.",
        "running command sh with args [-c lsmod | grep nvidia_fs]\ncommand failed, retrying after 5 seconds",
        GENERIC,
        also="command failed",
        unless=r"^(nvidia_fs|gdrdrv|nvidia_peermem) +\d",
        given={"container": "validation", "settled": "yes"},
    ),
    Cause(
        "validation-stuck",
        _NO_MARK,
        "The node's validator has passed, and its file /run/nvidia/validations/toolkit-ready is gone, so the {part} "
        "waits for ever. A validator pod removes those files as it stops, even if another has written them.",
        "Delete the node's nvidia-operator-validator pod, so that it writes them again.",
        "waiting for nvidia container stack to be setup",
        GENERIC,
        given={**_AT_TOOLKIT, "validated": "yes"},
    ),
    Cause(
        "validation-stuck",
        _NO_MARK,
        "The {part} waits for a file that only the validator writes, and the node's label "
        "nvidia.com/gpu.deploy.operator-validator is {validator_label}, which keeps the validator away.",
        "Set the label to true.",
        "waiting for nvidia container stack to be setup",
        GENERIC,
        given={**_AT_TOOLKIT, "validator_label": "false"},
    ),
    Cause(
        "runtime-not-configured",
        r"nvidia-smi\W+ ?(executable file not found|command not found)|no runtime for \W{1,3}nvidia",
        "The node's label nvidia.com/gpu.deploy.container-toolkit is false, so nothing has added NVIDIA's runtime to "
        "its container runtime.",
        "Set the label to true, or install and configure the container toolkit on the host.",
        'no runtime for "nvidia" is configured',
        DECISIVE,
        given={"toolkit_label": "false", "operator_toolkit": "on"},
    ),
    Cause(
        "validation-stuck",
        r"GPU resources are not (yet )?discovered by the node",
        "The validator waits for the node to offer GPUs, and the label nvidia.com/gpu.deploy.device-plugin=false "
        "keeps the device plugin off it.",
        "Set the label to true. To do without the plugin, set devicePlugin.enabled to false instead.",
        "GPU resources are not discovered by the node",
        given={"plugin_label": "false", "settled": "yes"},
    ),
    Cause(
        "image-incompatible",
        r"invalid -c <component-name> flag value|invalid component specified for validation",
        "The validator's image ({image}) lacks a step that this operator runs, so it is of another release.",
        "Remove validator.image and validator.version from the values, where `helm upgrade --reuse-values` keeps them.",
        "invalid -c <component-name> flag value: gdrcopy",
        DECISIVE,
    ),
    Cause(
        "driver-host-missing",
        _NO_DRIVER,
        "The node's driver is left to the {own_installer}, and the validator does not find it: it needs nvidia-smi "
        "in the host's /usr/bin, or the driver under /run/nvidia/driver with the file "
        "/run/nvidia/validations/.driver-ctr-ready.",
        "Check that this installer has finished. Have it provide those, or set hostPaths.driverInstallDir to its "
        "folder.",
        "failed to validate the driver",
        given={"container": "driver-validation", "settled": "yes", "own_installer": "Pod", "installer": "none"},
    ),
    Cause(
        "driver-host-missing",
        r"failed to validate the driver|running command chroot with args \[/run/nvidia/driver"
        r"|failed to run command 'nvidia-smi'|failed to locate (driver libraries|nvidia-smi)",
        "The ClusterPolicy has driver.enabled false, and the validator finds no driver on the host where it looks.",
        "Install the driver on the host, or set driver.enabled to true. If it is installed elsewhere, as on GKE "
        "(/home/kubernetes/bin/nvidia) or Talos, set hostPaths.driverInstallDir. If nvidia-smi works on the host, "
        "upgrade to GPU Operator 26.7: older validators miss one that is a symlink, or in /usr/sbin or /opt/bin.",
        "failed to validate the driver, retrying after 5 seconds",
        GENERIC,
        given={"operator_driver": "off"},
    ),
    Cause(
        "driver-dependency",
        r"error validating (?P<what>nvidia-fs|gdrcopy|nvidia-peermem) driver installation",
        "The {what} module is turned on in the ClusterPolicy, and is not loaded.",
        "Fix its container in the driver pod, or turn the feature off.",
        "error validating nvidia-fs driver installation",
        VAGUE,
    ),
    Cause(
        "driver-host-missing",
        _NO_DRIVER,
        "The validator looks for the host's driver under {host_root}, which the ClusterPolicy gives as the host's "
        "root, and finds none there.",
        "Remove hostPaths.rootFS, unless the host's system really is under that folder.",
        _NO_DRIVER_SAMPLE,
        given={**_AT_DRIVER, "host_root": "/", "operator_driver": "off"},
    ),
)

PULL = printed_by(
    "NVIDIA/gpu-operator's Helm chart",
    Cause(
        "image-pull",
        r"gpu-operator-validator:v(25\.10|2[6-9]\.\d+)\.",
        "Since 25.10 the validator is part of the gpu-operator image, and earlier values still name its own.",
        "Set validator.image to gpu-operator and validator.repository to the operator's, or upgrade without "
        "--reuse-values.",
        'Failed to pull image "nvcr.io/nvidia/cloud-native/gpu-operator-validator:v25.10.0"',
        DECISIVE,
    ),
)
