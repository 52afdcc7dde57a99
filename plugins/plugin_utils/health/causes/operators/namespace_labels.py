"""The GPU Operator labels its own namespace before it deploys anything, and stops if it may not."""

from ..row import DECISIVE, Cause, printed_by

_BY = r"(.*webhook \W{1,3}(?P<webhook>[\w.-]+)\W{1,3} denied|.*(denied|forbidden))"

ROWS = printed_by(
    "NVIDIA/gpu-operator",
    Cause(
        "reconcile-failed",
        r"unable to label namespace (?P<name>[\w-]+) with pod security levels.*(denied|forbidden)",
        "psa.enabled has the operator label the namespace {name} as privileged, and the cluster does not let it.",
        "Set pod-security.kubernetes.io/enforce=privileged there as an administrator, and turn psa.enabled off.",
        "unable to label namespace gpu-operator with pod security levels: admission webhook denied the request",
        DECISIVE,
    ),
    Cause(
        "reconcile-failed",
        rf"unable to label namespace (?P<name>[\w-]+) for the GPU Operator monitoring{_BY}",
        "The operator deploys nothing until it has labelled its namespace openshift.io/cluster-monitoring=true, and "
        "the cluster (by the webhook {webhook}) does not let it.",
        "Have the operator's service account exempted from that rule: on a managed cluster, ask the provider. The "
        "operator skips this step if the label has any value already, or in a namespace other than {name}.",
        "unable to label namespace nvidia-gpu-operator for the GPU Operator monitoring, err admission webhook denied",
        DECISIVE,
    ),
    Cause(
        "reconcile-failed",
        rf"failed to label namespace for admin access{_BY}",
        "The operator labels its namespace for DRA's admin access before it sets up a GPUCluster, and the cluster "
        "(by the webhook {webhook}) does not let it.",
        "Let the operator's service account patch its own namespace, or exempt it from that rule.",
        'failed to label namespace for admin access: admission webhook "guard" denied the request',
        DECISIVE,
    ),
)
