"""What a change to each field of the ClusterPolicy does to running GPU pods.

The source is NVIDIA/gpu-operator v26.7.0: controllers/object_controls.go, whose functions are named below, and
deployments/gpu-operator/templates. A field that has no row may do anything.
"""

from enum import Enum, auto

from ...core.disruption.proposal import Difference
from .entries import MIG_MAP, PLUGIN_MAP


class Reach(Enum):
    NONE = auto()
    FAILED_MIG = auto()  # a MIG manager that has failed tries again, and may reboot its node
    PENDING_UPGRADES = auto()  # the operator acts on nodes whose driver is outdated
    DRIVER = auto()  # the driver restarts, which can go node by node
    ALL_DAEMON_SETS = auto()  # the driver restarts, and the MPS daemon does so on all nodes at once
    DRIVER_AT_ONCE = auto()  # all driver pods may be replaced together
    NO_DRIVER = auto()  # the driver is removed
    OPERANDS = auto()  # the container toolkit, device plugin or MIG manager restarts or goes, on all nodes at once
    UNKNOWN = auto()


HARMLESS = {
    "dcgm": "TransformDCGM and TransformDCGMExporter alone read it. Both pods only watch the GPUs.",
    "dcgmExporter": "Only the exporter's DaemonSet, Service, RoleBinding and ServiceMonitor are made from it.",
    "nodeStatusExporter": "TransformNodeStatusExporter alone reads it. Its pod only reports the validator's files.",
    "daemonsets.rollingUpdate": "applyUpdateStrategyConfig writes it outside the pod template, so no pod restarts.",
}
# Values of the chart that are not in the ClusterPolicy.
HARMLESS_VALUES = {
    f"operator.{key}": "templates/operator.yaml alone reads it. The operator restarts, and no operand does."
    for key in ("resources", "tolerations", "nodeSelector", "affinity", "priorityClassName", "logging")
}
_OPERANDS = ("toolkit", "devicePlugin", "gfd", "mig", "migManager", "validator", "cdi")
_REACH = {
    **dict.fromkeys(HARMLESS, Reach.NONE),
    **dict.fromkeys(("driver", "gds", "gdrcopy"), Reach.DRIVER),
    "driver.upgradePolicy": Reach.PENDING_UPGRADES,
    **dict.fromkeys(("driver.enabled", "driver.useNvidiaDriverCRD", "driver.usePrecompiled"), Reach.DRIVER_AT_ONCE),
    "daemonsets": Reach.ALL_DAEMON_SETS,
    **dict.fromkeys(_OPERANDS, Reach.OPERANDS),
}


def _only_reboot_differs(difference: Difference) -> bool:
    before, after = (
        [each for each in env or () if not isinstance(each, dict) or each.get("name") != "WITH_REBOOT"]
        for env in (difference.before, difference.after)
    )
    return before == after


def reach(difference: Difference) -> Reach:
    """Return what a change does. A few values are known to do less than their field can."""
    match ".".join(difference.path), difference.before, difference.after:
        # Ours repeats every entry of the file that it replaces, and the manager leaves a layout alone that matches.
        case "migManager.config.name", _, name if name == MIG_MAP:
            return Reach.NONE
        # With no default, the operator gives no node a layout (controllers/state_manager.go).
        case "migManager.config.default", _, None:
            return Reach.NONE
        # With no configuration before, no node runs MPS, and running pods outlive a restart of the device plugin.
        case "devicePlugin.config.name", None, name if name == PLUGIN_MAP:
            return Reach.NONE
        case "migManager.env", list() | None, list() | None if _only_reboot_differs(difference):
            return Reach.FAILED_MIG
        case "driver.enabled", _, False:
            return Reach.NO_DRIVER
    return difference.row_in(_REACH) or Reach.UNKNOWN
