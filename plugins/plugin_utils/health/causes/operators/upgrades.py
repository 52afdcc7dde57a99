"""What the GPU Operator's upgrade controller says, in a node's events or its log. The finding keeps its id."""

from ..row import GENERIC, Cause, printed_by

_IN_POLICY = "under the upgrade policy's drain or podDeletion (gpuPodDeletion in the Helm chart)"

ROWS = printed_by(
    "NVIDIA/k8s-operator-libs",
    Cause(
        "driver-upgrade-stalled",
        r"driver DaemonSet should not have Unscheduled pods|Driver DaemonSet has Unscheduled pods",
        "The controller moves no node while a driver DaemonSet has another number of pods than it wants, as when one "
        "is refused or is left on a node that has since been tainted.",
        "Compare the DaemonSet's desired count with its pods, and repair or remove the node that differs.",
        "driver DaemonSet should not have Unscheduled pods",
        GENERIC,
    ),
    Cause(
        "driver-upgrade-stalled",
        r"would violate the pod's disruption budget",
        "A PodDisruptionBudget forbids evicting a pod from the node.",
        "Relax that budget, or scale its workload so that one pod may go.",
        "Cannot evict pod as it would violate the pod's disruption budget.",
    ),
    Cause(
        "driver-upgrade-stalled",
        r"cannot delete Pods with local storage",
        "The controller may not evict pods with an emptyDir volume.",
        f"Stop them, or set deleteEmptyDir {_IN_POLICY}.",
        "Failed to drain the node, cannot delete Pods with local storage (use --delete-emptydir-data to override)",
    ),
    Cause(
        "driver-upgrade-stalled",
        r"cannot delete (cannot delete )?Pods (that )?(declare no controller|not managed by)",
        "The controller may not evict pods that have no controller.",
        f"Stop them, or set force {_IN_POLICY}.",
        "Failed to drain the node, cannot delete Pods that declare no controller (use --force to override)",
    ),
    Cause(
        "driver-upgrade-stalled",
        r"error when (?:evicting pods/|waiting for pod )\W{0,3}(?P<pod>[\w.-]+).*(global timeout|deadline exceeded)",
        "The pod {pod} was not gone within the upgrade policy's timeout: a PodDisruptionBudget protects it, or it is "
        "slow to end.",
        f"Relax its budget, or raise timeoutSeconds above its grace period, {_IN_POLICY}.",
        'error when evicting pods/"train" -n "team": global timeout reached: 5m0s',
        GENERIC,
    ),
    Cause(
        "driver-upgrade-stalled",
        r"unable to get node : resource name may not be empty",
        "A driver pod has no node, as when its node is not Ready, and this release then upgrades no node at all.",
        "Repair or remove that node, or upgrade to GPU Operator 24.3 or later, which skips it.",
        '"error":"unable to get node : resource name may not be empty"',
    ),
    Cause(
        "driver-upgrade-stalled",
        r"Failed to (?P<step>cordon the node|restart driver pod|update node state label)(?: to [\w-]+)?,? (?P<why>.+)",
        "The controller could not {step}: {why}.",
        "Let the operator's account make that change, in the webhook, policy or role that refuses it.",
        'Failed to cordon the node, admission webhook "guard" denied the request',
        GENERIC,
        also="denied|forbidden",
    ),
)
