"""Why a part of the stack outgrows its memory limit. The finding keeps its id."""

from ..phrases import FEWER_JOBS
from ..row import GENERIC, VAGUE, Cause, printed_by

ROWS = (
    *printed_by(
        "kubernetes-sigs/node-feature-discovery",
        Cause(
            "out-of-memory",
            r"attempting to acquire leader lease",
            "Before NFD 0.16.8 and 0.17.3, a master that is not the leader leaks memory with each NodeFeature update.",
            "Upgrade NFD, or run one replica of the master.",
            "attempting to acquire leader lease nfd/nfd-master.nfd.kubernetes.io...",
            GENERIC,
            unless="successfully acquired lease",
            given={"part": "NFD master", "image": r":v0\.15\.|:v0\.(14\.|16\.[0-7]\b|17\.[0-2]\b)"},
        ),
        Cause(
            "out-of-memory",
            r"reloading configuration",
            "Before NFD 0.14.5 and 0.15.3, the master leaks a cache of all NodeFeatures each time that it reloads its "
            "configuration.",
            "Upgrade NFD.",
            '"reloading configuration"',
            GENERIC,
            given={"part": "NFD master", "image": r":v0\.15\.0|:v0\.(14\.[0-4]|15\.[12])\b"},
        ),
        Cause(
            "out-of-memory",
            r"nodes \W{1,3}[\w.-]+\W{1,3} not found",
            "The master holds the NodeFeature objects of nodes that are gone, which only nfd-gc, of NFD 0.14 and "
            "later, deletes.",
            "Delete those NodeFeatures, and run nfd-gc.",
            'failed to update node "a": nodes "a" not found',
            given={"part": "NFD master"},
        ),
        Cause(
            "out-of-memory",
            r"\A",
            "The master keeps every node's NodeFeature in memory, so its need grows with the cluster.",
            "Check that nfd-gc runs, and turn off the sources that nothing uses.",
            "",
            VAGUE,
            given={"part": "NFD master"},
        ),
        Cause(
            "out-of-memory",
            r"\A",
            "The topology updater's need grows with the node's cores, and the chart's limit is too low for a large "
            "node.",
            "Raise the limit to 256Mi or more.",
            "",
            VAGUE,
            given={"part": "NFD topology updater"},
        ),
        Cause(
            "out-of-memory",
            r"\A",
            "Before NFD 0.17 the collector keeps whole Node and NodeFeature objects in memory, so its need grows "
            "with the cluster.",
            "Upgrade NFD, whose collector then reads only their metadata.",
            "",
            VAGUE,
            given={"part": "NFD collector"},
            against={"image": r":v0\.(1[7-9]|[2-9]\d)\."},
        ),
    ),
    *printed_by(
        "intel/intel-device-plugins-for-kubernetes",
        Cause(
            "out-of-memory",
            r"\A",
            "The operator caches objects of the whole cluster, so its need grows with the cluster, and its default "
            "limit is low.",
            "Raise the limit: under OLM in the Subscription's spec.config.resources, and otherwise in the Helm "
            "release's values or the Deployment.",
            "",
            VAGUE,
            given={"part": "Intel operator"},
        ),
        Cause(
            "out-of-memory",
            r"\A",
            "That limit is the default of Intel's manifests and operator from 0.31. Earlier releases set none.",
            "Set the limit in the plugin's DaemonSet: a GpuDevicePlugin has no field for it, and the operator leaves "
            "that edit alone.",
            "",
            VAGUE,
            given={"image": "intel-gpu-plugin", "memory_limit": "^90Mi$"},
        ),
    ),
    *printed_by(
        "NVIDIA/gpu-operator",
        Cause(
            "out-of-memory",
            r"\A",
            "The operator caches the cluster's objects as it starts, so its need grows with the cluster.",
            "Raise the limit: under OLM in the Subscription's spec.config.resources, and with Helm in "
            "operator.resources.",
            "",
            VAGUE,
            given={"part": "GPU Operator"},
        ),
        Cause(
            "out-of-memory",
            r"\A",
            "DCGM's need grows with the node's GPUs and the profiling fields that it watches, and the Go runtime's "
            "with the node's cores.",
            "Raise the limit to 1Gi or more, collect fewer fields, or on a node with many cores set GOMAXPROCS to 2.",
            "",
            VAGUE,
            given={"part": "metrics exporter", "image": "dcgm"},
        ),
        Cause(
            "out-of-memory",
            r"\A",
            "The driver is compiled in that container, with all its compilers started at once.",
            "Raise the limit, and check the namespace's LimitRange. With no limit, use a node with more memory "
            f"(this has {{node_memory}}). {FEWER_JOBS}",
            "",
            VAGUE,
            given={"part": "^driver"},
        ),
    ),
)
