"""Why the pods with which the GPU Operator's validator tests CUDA and the device plugin do not finish."""

from ..row import GENERIC, Cause, printed_by

_GONE = r"failed to get pod nvidia-(cuda|device-plugin)-validator\S* err:? pods \S+ not found"
_GONE_SAMPLE = 'failed to get pod nvidia-cuda-validator-x7k2p, err pods "nvidia-cuda-validator-x7k2p" not found'

ROWS = printed_by(
    "NVIDIA/gpu-operator's validator",
    Cause(
        "validation-stuck",
        r"pod nvidia-device-plugin-validator\S* is curr?ently in (Pending|Failed)"
        r"|gave up waiting for pod nvidia-device-plugin-validator",
        "The validator's test pod needs a free GPU, and workloads hold all of the node's.",
        "Set WITH_WORKLOAD to false in validator.plugin.env, or free one GPU.",
        "pod nvidia-device-plugin-validator-x7k2p is curently in Failed phase",
        unless="have run successfully",
        given={"free_gpus": "none"},
    ),
    Cause(
        "pods-not-created",
        r"failed to create (?P<step>cuda|plugin) validation pod \S*,? err:? (?P<why>[^\n]+)",
        "The API server refuses the pod with which the validator tests {step}: {why}.",
        "Exempt the operator's namespace from that rule, or set WITH_WORKLOAD to false in validator.{step}.env.",
        'failed to create cuda validation pod , err pods "a" is forbidden: failed quota: must specify limits.cpu',
        GENERIC,
    ),
    Cause(
        "taint-not-tolerated",
        _GONE,
        "The validator's test pod is deleted before it finishes, most likely for the node's NoExecute taint "
        "{evicting_taint}. Before GPU Operator 1.11.1 that pod does not inherit daemonsets.tolerations.",
        "Upgrade the operator, or give the taint the effect NoSchedule, which does not affect that pod.",
        _GONE_SAMPLE,
        given={"evicting_taint": "."},
        against={"release": r"^(1\.11\.[1-9]|[2-9]\d\.)"},
    ),
    Cause(
        "validation-stuck",
        _GONE,
        "Something deletes the validator's test pod before the validator has seen it succeed.",
        "Look in the namespace's events for what does, such as a cleaner of finished pods, a descheduler or a second "
        "validator on the node, and exempt the pod from it.",
        _GONE_SAMPLE,
        GENERIC,
    ),
    Cause(
        "validation-stuck",
        r"unable to retrieve the operator validator daemonset.*not found",
        "The validator copies its test pod's tolerations from the DaemonSet nvidia-operator-validator, which is not in "
        "its namespace: this pod has outlived it, or was deployed under another name.",
        "Have the operator make that DaemonSet again, by restarting it, and delete this pod.",
        'unable to retrieve the operator validator daemonset: daemonsets.apps "nvidia-operator-validator" not found',
    ),
)
