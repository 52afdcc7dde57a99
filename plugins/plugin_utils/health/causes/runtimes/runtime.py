"""The container runtime cannot run NVIDIA's runtime and hooks, or has lost its own settings."""

from ..row import DECISIVE, GENERIC, Cause, printed_by

_NO_CNI = r"cni plugin not initialized|failed to find plugin \W+[\w-]+\W+ in path"

ROWS = printed_by(
    "containerd and CRI-O",
    Cause(
        "runtime-misconfigured",
        r"(?:fork/exec|exec:|stat) [^\w/]*(?P<path>[\w/.-]*nvidia-container-(runtime"
        r"|toolkit)[\w.-]*)\W+(stat \S+ )?(no such file|executable file not found)",
        "The container runtime is set to run {path}, which is not on the node: its image comes without NVIDIA's "
        "container toolkit, or the toolkit was removed or moved.",
        "Give the node an image for NVIDIA GPUs. Or install the NVIDIA container toolkit there, or correct the nvidia "
        "runtime's BinaryName in the runtime's configuration or remove the leftover entry, and restart the runtime.",
        "fork/exec /usr/bin/nvidia-container-runtime: no such file or directory",
    ),
    Cause(
        "runtime-misconfigured",
        r"cgroup mountpoint does not exist|runtime \W*io\.containerd\.runtime\.v1\.linux",
        "The nvidia runtime is configured with containerd's old v1 shim, which does not work with cgroup v2 or "
        "containerd 2.",
        "Set its runtime_type to io.containerd.runc.v2.",
        "cgroups: cgroup mountpoint does not exist: unknown",
    ),
    Cause(
        "toolkit-incompatible",
        r"error running (\w+ )?hook.*signal: segmentation fault|ldconfig\S* terminated with signal",
        "NVIDIA's legacy hook, or the ldconfig that it runs, crashes: the toolkit's build does not suit the node's "
        "OS ({os}).",
        "Use CDI in place of the legacy hook: generate a specification with `nvidia-ctk cdi generate`, and set the "
        "runtime's mode to cdi. Or use another toolkit version.",
        "error running hook: signal: segmentation fault (core dumped)",
    ),
    Cause(
        "runtime-misconfigured",
        r"(createContainer|prestart) hook.*(config\.json|OCI spec).*permission denied",
        "NVIDIA's hook cannot read the container's specification, most likely because the pod has its own user "
        "namespace. Otherwise the runtime is rootless, or SELinux denies it.",
        "Remove hostUsers: false from the pod. If it has none, look for the denial in the node's audit log.",
        "error running createContainer hook #0: failed to open OCI spec file: open config.json: permission denied",
    ),
    Cause(
        "runtime-misconfigured",
        r"(createContainer|prestart) hook(?!.*fork/exec).*(pivot_root|error mounting /proc|operation not permitted"
        r"|permission denied)"
        r"|(mount|detection|driver|initialization) error: (stat|open|change root|mount operation) failed: "
        r".*(operation not permitted|permission denied)",
        "NVIDIA's hook is denied what it needs, as in a pod with its own user namespace, a nested container, or "
        "under SELinux or AppArmor.",
        "Remove any hostUsers: false from the pod, and look for a denial in the node's audit log. Otherwise upgrade "
        "the toolkit, and use CDI.",
        "error running createContainer hook #0: error running pivot_root: operation not permitted",
        GENERIC,
    ),
    Cause(
        "runtime-misconfigured",
        r"expected cgroupsPath to be of format \W*slice:prefix:name",
        "The nvidia runtime and the kubelet use different cgroup drivers.",
        "Set SystemdCgroup in the nvidia runtime's options to match the kubelet's cgroupDriver.",
        'expected cgroupsPath to be of format "slice:prefix:name" for systemd cgroups',
    ),
    Cause(
        "runtime-hook-failed",
        r"error executing hook \S*nvidia-container-runtime-hook\S* \(exit code: \d+\)\W*$",
        "NVIDIA's container hook fails without a reason, as it does with the crun of OpenShift 4.18.22 and 4.18.23.",
        "On those versions, update to 4.18.24 or later. On others, read the container toolkit's log.",
        "error executing hook `/usr/local/nvidia/toolkit/nvidia-container-runtime-hook` (exit code: 1)",
        GENERIC,
    ),
    Cause(
        "runtime-misconfigured",
        r"container\.Runtime\.Name must be set",
        "The nvidia runtime in containerd's configuration has no runtime_type, which the toolkit leaves out when the "
        "base configuration has none.",
        "Upgrade the toolkit to 1.20.0, or set runtime_type to io.containerd.runc.v2 for runc and nvidia.",
        "failed to create containerd container: create container failed validation: container.Runtime.Name must be set",
    ),
    Cause(
        "runtime-misconfigured",
        r"failed to resolve runtime path(?!.*io\.containerd\.(?!run[ct]))"
        r"|runtime \W+(?!io\.containerd\.(?!run[ct]))\w[\w.-]*\W+ binary not installed",
        "The runtime_type of the pod's runtime names a shim that containerd ({runtime}) does not have.",
        "Set it to io.containerd.runc.v2, and name nvidia-container-runtime in the options' BinaryName.",
        'failed to resolve runtime path: runtime "io.containerd.runc.v1" binary not installed',
    ),
    Cause(
        "runtime-misconfigured",
        r"runtime \W+io\.containerd\.(?!run[ct])(?P<shim>[\w-]+)\.v\d\W+ binary not installed",
        "The pod's runtime needs containerd's {shim} shim, which is not on the node's PATH.",
        "Install that runtime on the node, or keep the pod to the nodes that have it. If the shim is NVIDIA's "
        "runtime, set runtime_type to io.containerd.runc.v2 and name it in BinaryName.",
        'failed to resolve runtime path: runtime "io.containerd.kata.v2" binary not installed',
    ),
    Cause(
        "runtime-misconfigured",
        r"nvidia-container-runtime[\w.-]* did not terminate succ?ess?fully: exit status",
        "NVIDIA's runtime exits before it starts the container: most often it cannot find the runc or crun that it "
        "wraps, as on distributions that keep their own off the PATH.",
        "Put that program's full path in `runtimes` in the toolkit's config.toml. If it is there, set `debug` and "
        "read that log.",
        "/usr/bin/nvidia-container-runtime did not terminate successfully: exit status 1: unknown",
        GENERIC,
    ),
    Cause(
        "runtime-misconfigured",
        r"nvidia-container-runtime[\w.-]* did not terminate succ?ess?fully: exit status 127",
        "NVIDIA's runtime cannot find a program or library. Most likely the toolkit's wrapper calls runc or crun "
        "while the driver is not loaded, and that program is not on the runtime's PATH.",
        "Link the distribution's runc or crun into /usr/bin, or upgrade the toolkit.",
        "nvidia-container-runtime did not terminate successfully: exit status 127",
    ),
    Cause(
        "runtime-misconfigured",
        r"exec: (?P<program>runc|crun): not found",
        "While the driver is not loaded, the toolkit's wrapper for NVIDIA's runtime falls back to {program}, which is "
        "not on the node's PATH. A node with CRI-O may have only crun.",
        "Upgrade the toolkit to 1.18.1 or later, whose wrapper calls the node's own runtime, or link that runtime to "
        "/usr/bin/{program}.",
        "/usr/local/nvidia/toolkit/nvidia-container-runtime: 5: exec: runc: not found",
        DECISIVE,
    ),
    Cause(
        "toolkit-incompatible",
        r"(OCI runtime|container) create failed:.{0,80}unknown version specified",
        "The node's crun is too old for the OCI specification that NVIDIA's runtime writes.",
        "Upgrade crun to 1.14.3 or later, or put the container runtime's own crun or runc first in `runtimes` in "
        "the toolkit's config.toml.",
        "container create failed: unknown version specified",
    ),
    Cause(
        "runtime-misconfigured",
        r"fork/exec [\w/.-]{0,200}nvidia[\w/.-]{0,200}: (permission denied|operation not permitted)",
        "The runtime may not run the toolkit's programs: their folder is mounted noexec, or SELinux or fapolicyd "
        "denies them.",
        "`findmnt -T` on that path shows noexec: then set toolkit.installDir to a folder that allows programs. "
        "Otherwise the audit log names the denial to lift.",
        "fork/exec /usr/local/nvidia/toolkit/nvidia-container-runtime: permission denied",
    ),
    Cause(
        "runtime-misconfigured",
        r"l?stat (?P<path>/dev/nvidia-caps/[\w-]+): no such file",
        "The MIG slice's device file {path} does not exist: the driver makes it only when nvidia-smi runs, and "
        "nothing has run that since the layout changed.",
        "Run nvidia-smi on the node or in its driver pod, and upgrade the MIG manager, whose later releases do so.",
        "failed to generate spec: lstat /dev/nvidia-caps/nvidia-cap66: no such file or directory",
    ),
    Cause(
        "gpu-device-unknown",
        r"generate spec: l?stat (?P<path>/dev/(nvidia|dri/)[\w-]*): no such file",
        "The container is to get {path}, which the node does not have: the device plugin's list is older than a "
        "reboot or driver reload, or nothing has made the file.",
        "Check that the driver is loaded, restart the device plugin, and create the pod again.",
        "failed to generate spec: lstat /dev/dri/card1: no such file or directory",
    ),
)

NETWORK = printed_by(
    "containerd",
    Cause(
        "pod-network-failed",
        _NO_CNI,
        "The container toolkit writes {toolkit_config}, which {distribution} takes as its whole template for "
        "containerd, so the CNI's settings are lost.",
        "Delete that file, or begin it with the base template, and restart {distribution}. Point CONTAINERD_CONFIG "
        "at {containerd_config}.",
        "network is not ready: cni plugin not initialized",
        DECISIVE,
        given={"toolkit_config": "tmpl", "distribution": "k3s|RKE2", "settled": "yes"},
    ),
    Cause(
        "pod-network-failed",
        _NO_CNI,
        "Container toolkit 1.18.0 overwrites the imports in containerd's configuration, so most likely the settings "
        "of the other imported files, such as the CNI's, are lost.",
        "Upgrade the toolkit to 1.18.1, restore the imports, and restart containerd. If none were lost, check the "
        "CNI's pod on the node.",
        "network is not ready: cni plugin not initialized",
        DECISIVE,
        given={"toolkit_version": r"^1\.18\.0", "runtime": "containerd", "settled": "yes"},
    ),
)
