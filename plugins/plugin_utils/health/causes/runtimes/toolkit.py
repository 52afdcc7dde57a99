"""The container toolkit cannot install itself, or set the runtime up."""

from ..row import DECISIVE, GENERIC, VAGUE, Cause, printed_by

_SEALED = "Talos|Bottlerocket|Container-Optimized|NixOS"

ROWS = (
    *printed_by(
        "NVIDIA/nvidia-container-toolkit",
        Cause(
            "toolkit-incompatible",
            r"unsupported config version:? (?P<version>\d+)",
            "The container toolkit is too old for version {version} of containerd's configuration (the node has "
            "{runtime}).",
            "Upgrade the toolkit, or the GPU Operator that brings it.",
            "unable to load config: unsupported config version: 3",
            DECISIVE,
        ),
        Cause(
            "runtime-misconfigured",
            r"failed to run command.*(config dump|status config).*exit status 127",
            "The toolkit runs the host's container runtime to read its configuration, and that command is not on the "
            "host's PATH, as with k3s and RKE2.",
            "Upgrade the toolkit past 1.17.0. From 1.18, set RUNTIME_CONFIG_SOURCE=file in toolkit.env.",
            "failed to run command chroot [/host containerd config dump]: exit status 127",
        ),
        Cause(
            "runtime-misconfigured",
            r"unable to load (containerd |crio |docker )?config: (?!.*(sharing|finalize))"
            r"|failed to run command.*(config dump|status config)",
            "The container toolkit cannot read the container runtime's configuration (the node has {runtime}).",
            "Point CONTAINERD_CONFIG at the real file, and make it valid. Where the runtime is not on the host's "
            "PATH, set RUNTIME_CONFIG_SOURCE=file in toolkit.env.",
            "unable to setup runtime: unable to load config: (3, 1): parsing error",
            GENERIC,
            given={"part": "container toolkit"},
        ),
        Cause(
            "toolkit-crash",
            r"instance of the NVIDIA toolkit Container is already running",
            "Another container toolkit runs on the node, and holds its lock: most likely a second installation's, and "
            "otherwise the last pod's, which has not ended.",
            "List the node's toolkit pods. With two, remove the second installation's DaemonSet. With one, end the "
            "old process or reboot.",
            "This normally means an instance of the NVIDIA toolkit Container is already running, aborting",
        ),
        Cause(
            "runtime-misconfigured",
            r"failed to find valid nri socket|unable to start NRI plugin server",
            "The toolkit's NRI plugin is on, and cannot register. Most likely the container runtime ({runtime}) has "
            "NRI off.",
            "Enable NRI in the runtime, or turn cdi.nriPluginEnabled off.",
            "failed to find valid nri socket at /var/run/nri/nri.sock",
        ),
        Cause(
            "runtime-misconfigured",
            r"(error locating|failed to locate|pattern) \W*(?P<file>lib(cuda|nvidia-ml)\.so[\w.*-]*)",
            "The driver's {file} is not under the driver root that this container was given.",
            "If the node has its driver, set the driver root to where that is: / for a host driver, "
            "/run/nvidia/driver for the driver container, /home/kubernetes/bin/nvidia on GKE. It is "
            "hostPaths.driverInstallDir, or the chart's nvidiaDriverRoot. Otherwise install the driver first.",
            "failed to create discoverer for driver files: failed to locate libcuda.so.550.54",
        ),
        Cause(
            "runtime-misconfigured",
            r"error restarting (?P<service>\w+) using systemd",
            "The toolkit restarts {service} through the host's systemd, and that fails: the host has no such unit, "
            "or the runtime does not start with the new configuration.",
            "Read `journalctl -u {service}`. Where the runtime has no unit of its own, set RUNTIME_RESTART_MODE to "
            "signal in toolkit.env.",
            "error restarting crio using systemd: exit status 1",
            DECISIVE,
            given={"part": "container toolkit"},
        ),
        Cause(
            "host-path-unusable",
            r"read-only file system",
            "The node runs {os}, whose system is read-only, so the container toolkit cannot install itself or edit "
            "the runtime's configuration.",
            "Use the system's own NVIDIA image or extension, and set toolkit.enabled to false. On GKE, set "
            "toolkit.installDir to /home/kubernetes/bin/nvidia.",
            "could not create required directories: read-only file system",
            DECISIVE,
            given={"part": "container toolkit", "os": _SEALED},
        ),
        Cause(
            "runtime-misconfigured",
            r"config file is a directory|(config\.toml|daemon\.json)[\w.]*: is a directory",
            "The path of the runtime's configuration is a folder on the node, as is left by mounting a file that did "
            "not exist.",
            "Remove that folder, and set CONTAINERD_CONFIG in toolkit.env to the file itself.",
            "unable to load config: config file is a directory",
        ),
        Cause(
            "runtime-misconfigured",
            r"unable to load (containerd )?config:.*\(\d+, \d+\): ",
            "toolkit.env points at {toolkit_config}, a Go template, which the toolkit cannot parse as TOML.",
            "Point CONTAINERD_CONFIG at the generated config.toml, or set RUNTIME_CONFIG_SOURCE to file= and that "
            "path.",
            "unable to load config: (1, 1): parsing error: keys cannot contain { character",
            given={"toolkit_config": "tmpl"},
        ),
        Cause(
            "runtime-misconfigured",
            r"no NVIDIA device nodes found|failed to create control device nodes",
            "The toolkit finds no /dev/nvidia* under the driver's root, and cannot make them: the module is not "
            "loaded, or the devices are under another root than the libraries, as on GKE.",
            "Check nvidia-smi on the node. For a driver in a folder of its own, name that in "
            "hostPaths.driverInstallDir, with GPU Operator 24.6 or later. The devices then come from the host's /dev, "
            "unless that folder has a dev of its own.",
            "error generating CDI specification: no NVIDIA device nodes found",
        ),
        Cause(
            "driver-version-mismatch",
            r"unexpected version detected: (?P<one>[\d.]+) != (?P<other>[\d.]*\d)",
            "The node has driver libraries of two versions, {one} and {other}, so the toolkit cannot describe it.",
            "Remove the files of the version that is not loaded, and reboot.",
            "unexpected version detected: 550.54.15 != 535.183.01",
        ),
        Cause(
            "gpu-access-denied",
            r"pod (?P<pod>\S+) is requesting one or more management CDI devices, but it is not in one of the allowed",
            "The NRI plugin gives {pod} no GPU, because its namespace may not ask for management devices.",
            "Add the namespace to NRI_MANAGEMENT_CDI_DEVICE_NAMESPACES in toolkit.env.",
            "pod team/agent is requesting one or more management CDI devices, but it is not in one of the allowed",
        ),
    ),
    *printed_by(
        "the kubelet",
        Cause(
            "toolkit-crash",
            r"Pod sandbox changed|Successfully signaled containerd",
            "The toolkit restarts containerd each time that it starts, and from containerd 1.6.9 (the node has "
            "{runtime}) that makes the kubelet create pods' sandboxes again, the toolkit's among them, so it loops.",
            "Upgrade the GPU Operator to 22.9.1 or later. If other pods restart too, check that SystemdCgroup in "
            "containerd's configuration matches the kubelet's cgroup driver.",
            "Pod sandbox changed, it will be killed and re-created.",
            GENERIC,
            given={
                "part": "container toolkit",
                "exit": "^0$",
                "runtime": "containerd",
                "toolkit_version": "^1\\.11\\.|^1\\.10\\.|^1\\.\\d\\.",
            },
        ),
        Cause(
            "container-crash",
            r"Pod sandbox changed",
            "The container does not fail: it is stopped because the pod's sandbox keeps being created again, most "
            "often since containerd and the kubelet use different cgroup drivers, or containerd keeps restarting.",
            "Make SystemdCgroup of each runtime in containerd's configuration match the kubelet's cgroupDriver, and "
            "read containerd's log.",
            "Pod sandbox changed, it will be killed and re-created.",
            VAGUE,
            given={"exit": "^(0|143|137|255)$", "settled": "yes"},
        ),
    ),
    *printed_by(
        "containerd",
        Cause(
            "runtime-misconfigured",
            r"drop-in config version \d+ higher than root config version",
            "The toolkit's drop-in has a newer version than containerd's main configuration.",
            "Migrate the main file with `containerd config migrate`, or upgrade the toolkit.",
            "drop-in config version 3 higher than root config version 2",
            DECISIVE,
        ),
    ),
)
