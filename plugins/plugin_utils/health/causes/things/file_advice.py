"""Reasons and next steps that several files, folders and sockets share."""

from ..phrases import SPARE_HOST
from ..thing import Advice

HOST_PATH = (
    "Most likely the container is not root or not privileged, or SELinux denies it the host's files.",
    "Run it as root and privileged, or with the SELinux type spc_t.",
)
KUBELET_ROOT = (
    "Most likely this kubelet has another root folder, as under k0s and MicroK8s, or the pod does not mount it.",
    "Point the pod's hostPath at the folder under the kubelet's --root-dir.",
)
KUBELET_DOWN = (
    "Most likely the kubelet has restarted, or the socket is a stale one from another root folder.",
    "Delete the pod. If it fails again, point its hostPath at the folder under the kubelet's --root-dir.",
)
KUBELET: dict[str, Advice] = {"forbidden": HOST_PATH, "refused": KUBELET_DOWN, "silent": KUBELET_DOWN}
OTHER_RUNTIME = (
    "Most likely the node's runtime (it is {runtime}) is another one, or keeps its files elsewhere, as under k3s, "
    "RKE2, k0s and MicroK8s.",
    "Give the pod the socket and configuration file of the node's runtime: for the toolkit, in toolkit.env.",
)
IMMUTABLE = "The node's OS (it is {os}) most likely keeps that folder read-only."
MPS = (
    "Most likely the MPS control daemon is not running, or was restarted after this pod started.",
    "Get the node's MPS control daemon Ready, and then delete the pod.",
)
NRI = (
    "NRI is off by default before containerd 2.0.",
    "Turn NRI on in the runtime, or set cdi.nriPluginEnabled to false.",
)
NO_SYSTEMD = (
    "Most likely the node (it runs {os}) has no systemd or D-Bus, or the pod does not mount the host's.",
    f"Turn off what restarts host services: set the toolkit's RUNTIME_RESTART_MODE to signal, or {SPARE_HOST}",
)
DAEMON = (
    "Most likely that daemon is not running, or was restarted after the CDI specification or this pod was made.",
    "Start the daemon or restart the driver's pod, and then the toolkit's pod and this one.",
)
RESTORE = "Correct the setting or the ConfigMap's key, so that they name the same file."
