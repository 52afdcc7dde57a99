"""k8s-driver-manager, the driver pod's init container, which clears the node and unloads the old driver."""

from lab.objects import annotations_of, deleting, evict, is_true, labels_of, set_labels
from lab.programs import Process, State, exited, gpu_pods, running
from lab.standins.nvidia_operands import CONFIG_DIGEST, DEPLOY
from lab.standins.nvidia_upgrade import ENABLED
from lab.standins.nvidia_upgrade_node import STATE, removable, wants_gpu

FAULTS = {"upgrade-stalls": "in an upgrade, the old driver's modules cannot be unloaded"}

LOADED = "nvidia-modules"  # in `Process.boot`: the configuration digest of the driver that was loaded last
CLIENTS = (
    "nvidia-operator-validator",
    "nvidia-device-plugin-daemonset",
    "nvidia-device-plugin-mps-control-daemon",
    "gpu-feature-discovery",
    "nvidia-dcgm",
    "nvidia-dcgm-exporter",
)
_MANAGER = "k8s-driver-manager"
_STOPPING = "Shutting down all GPU clients in Kubernetes by disabling their component-specific nodeSelector labels"
_IN_USE = (
    "Unloading NVIDIA driver kernel modules...",
    "Could not unload NVIDIA driver kernel modules, driver is in use",
    "Failed to uninstall nvidia driver components",
)


def restart(process: Process, apps: tuple[str, ...]) -> None:
    """Stop the operator's pods on this node, which their DaemonSets then start again."""
    for pod in process.neighbours:
        if labels_of(pod).get("app") in apps and is_true(pod, "Initialized") and not deleting(pod):
            process.kube.delete(pod)


def run(process: Process) -> State | None:
    if process.name != _MANAGER or "pod-template-generation" not in labels_of(process.pod):
        return None
    if process.hardware.driver:
        set_labels(process.kube, process.node, {f"{DEPLOY}driver": "pre-installed"}, _MANAGER)
        return running("NVIDIA GPU driver is already pre-installed on the node, disabling the containerized driver")
    # Without the upgrade controller it evicts by itself, and then lifts the cordon, whoever put that on.
    evicts = ENABLED not in annotations_of(process.node) and process.env.get("ENABLE_GPU_POD_EVICTION") != "false"
    same = CONFIG_DIGEST in process.env and process.boot.get(LOADED) == process.env[CONFIG_DIGEST]
    state = _unload(process, evicts) if LOADED in process.boot and not same else None
    if evicts and not same:
        evicting = state is not None and state.exit_code is None
        process.kube.patch(process.node, {"spec": {"unschedulable": evicting or None}}, manager=_MANAGER)
    if state is None:
        restart(process, (*CLIENTS, "nvidia-container-toolkit-daemonset", "nvidia-mig-manager"))
    return state or exited(0, _STOPPING)


def _unload(process: Process, evicts: bool) -> State | None:
    """None once the old driver is gone."""
    if evicts and (pods := list(filter(wants_gpu, process.neighbours))):
        rules = {
            "force": process.env.get("DRAIN_USE_FORCE") == "true",
            "deleteEmptyDir": process.env.get("DRAIN_DELETE_EMPTYDIR_DATA") == "true",
        }
        if not all(removable(pod, rules) for pod in pods):
            problem = "cannot proceed until all GPU pods are drained from the node"
            return exited(1, _STOPPING, "Failed to drain node of GPU pods", problem)
        for pod in pods:
            if not deleting(pod) and not evict(process.kube, pod):
                process.kubelet.wake_in(0.5)
        return running(_STOPPING, "Evicting GPU pods...")
    upgrading = labels_of(process.node).get(STATE) in ("pod-restart-required", "upgrade-failed")
    if gpu_pods(process.neighbours) or (upgrading and process.fault("upgrade-stalls")):
        return exited(1, *_IN_USE)
    del process.boot[LOADED]
    return None
