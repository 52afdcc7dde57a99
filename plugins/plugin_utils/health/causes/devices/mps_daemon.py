"""Why an MPS control daemon, the device plugin's or that of a DRA claim, is absent, refused or cannot start."""

from ..row import DECISIVE, Cause, printed_by

_UNANSWERED = r"error waiting for MPS daemon|error checking MPS daemon health"
_REGISTERED = "Registered device plugin"

ROWS = printed_by(
    "NVIDIA/k8s-device-plugin",
    Cause(
        "image-incompatible",
        r"error finding 'mount' executable",
        "MPS cannot start: its control daemon needs the program mount for its shared memory, and this build of the "
        "image ({image}) lacks it.",
        "Use a released image of the device plugin, which has that program.",
        "error finding 'mount' executable: exec: \"mount\": executable file not found in $PATH",
    ),
    Cause(
        "mps-daemon-down",
        _UNANSWERED,
        "The plugin is set to share by MPS, and GPU Operator {release} deploys no MPS control daemon: that came with "
        "24.3, and a newer plugin image does not bring it.",
        "Upgrade the operator. Or turn its devicePlugin off, and install the plugin's own Helm chart.",
        "error waiting for MPS daemon",
        DECISIVE,
        unless=_REGISTERED,
        given={"release": r"^23\.|^22\.|^1\."},
        against={"mps_daemon": "ready|down"},
    ),
    Cause(
        "mps-daemon-down",
        _UNANSWERED,
        "The plugin is set to share by MPS, and the node has no MPS control daemon, whose DaemonSet selects "
        "nvidia.com/mps.capable=true. GPU feature discovery has not set that label.",
        "Run GPU feature discovery on the node with the plugin's configuration (the chart's gfd.enabled), or set the "
        "label by hand.",
        "error waiting for MPS daemon",
        unless=_REGISTERED,
        given={"mps_daemon": "none", "mps_capable": "false"},
    ),
    Cause(
        "mps-daemon-down",
        _UNANSWERED,
        "The plugin is set to share by MPS, and the node has no pod of the MPS control daemon, though it has the "
        "label for one. Its DaemonSet is missing, or skips the node.",
        "Install the plugin with its Helm chart or the GPU Operator, which add that DaemonSet. If it exists, compare "
        "its selector and tolerations with the node.",
        "error waiting for MPS daemon",
        unless=_REGISTERED,
        given={"mps_daemon": "none", "mps_capable": "true"},
    ),
    Cause(
        "mps-daemon-down",
        _UNANSWERED,
        "The node's MPS control daemon is Ready, and does not answer the plugin. Most likely it still has an earlier "
        "configuration, or another MPS root.",
        "Give both the same configuration and mps.root, and delete the daemon's pod.",
        "error waiting for MPS daemon",
        unless=_REGISTERED,
        given={"mps_daemon": "ready"},
    ),
) + printed_by(
    "NVIDIA's DRA driver",
    Cause(
        "mps-daemon-down",
        r"chroot: (failed to run command|can't execute) \W{1,3}(/bin/)?(ba)?sh\W",
        "The claim's MPS control daemon runs a shell by chroot in the driver root, which has none: as on GKE, that "
        "folder holds only the driver's files.",
        "Upgrade the DRA driver to 0.4.0 or later, which follows 25.12 and needs no shell there. Until then, share by "
        "time-slicing.",
        "chroot: failed to run command 'sh': No such file or directory",
        DECISIVE,
        given={"part": "MPS control daemon"},
    ),
    Cause(
        "mps-daemon-down",
        r"nvidia-cuda-mps-control: (command )?not found",
        "The MPS control daemon does not find nvidia-cuda-mps-control under the driver root.",
        "Correct the DRA driver's nvidiaDriverRoot, or install the driver's compute utilities on the node.",
        "sh: 1: nvidia-cuda-mps-control: not found",
        DECISIVE,
        given={"part": "MPS control daemon"},
    ),
)

REFUSED = printed_by(
    "OpenShift's admission",
    Cause(
        "pod-security-refused",
        r"pods \W{1,3}mps-control-daemon-.*unable to validate against any security context constraint",
        "No SecurityContextConstraints admits the claim's MPS control daemon, which is privileged and has hostPID and "
        "host paths. Up to 0.4.1, the DRA driver runs it under the namespace's default service account.",
        "Upgrade to a DRA driver that gives it the kubelet plugin's account. Until then, run `oc adm policy "
        "add-scc-to-user privileged -z default` in the driver's namespace.",
        'pods "mps-control-daemon-f6-" is forbidden: unable to validate against any security context constraint',
        DECISIVE,
    ),
)
