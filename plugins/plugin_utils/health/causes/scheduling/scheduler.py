"""What a scheduler says of a Pending pod, besides a lack of GPUs. The finding keeps its id."""

from ..row import GENERIC, Cause, printed_by

ROWS = printed_by(
    "the scheduler",
    Cause(
        "pod-unschedulable",
        r"didn't (match|satisfy) (existing )?pods? (anti-)?affinity|didn't match pod topology spread",
        "The pod's affinity, anti-affinity or topology spread rules out the nodes that have its GPUs.",
        "Make that rule preferred and not required, or add nodes.",
        "2 node(s) didn't match pod anti-affinity rules",
    ),
    Cause(
        "pod-unschedulable",
        r"had (?:untolerated )?taint \W*(?P<taint>(?!node-role|node\.(kubernetes|cloudprovider)|ToBeDel)\w[\w./-]*)",
        "The pod does not tolerate the taint {taint}.",
        "If the nodes that it should run on have that taint, add the toleration.",
        "1 node(s) had untolerated taint {gpu: true}",
        GENERIC,
    ),
    Cause(
        "pod-unschedulable",
        r"Insufficient (?P<resource>cpu|memory)",
        "The nodes have too little {resource} left for the pod's request.",
        "Lower the request, or make room.",
        "1 Insufficient cpu",
        GENERIC,
    ),
    Cause(
        "pod-unschedulable",
        r"had (?:untolerated )?taint \W*(?P<taint>node\.(kubernetes(?!\.io/unschedulable)|cloudprovider)"
        r"[\w./-]+|ToBeDeletedBy\w+)",
        "Nodes are unwell, starting or being removed, and have the taint {taint}.",
        "Check those nodes' conditions. Do not tolerate that taint: it goes once the node is well, and its cloud "
        "controller has set it up.",
        "1 node(s) had untolerated taint {node.kubernetes.io/disk-pressure: }",
        GENERIC,
    ),
    Cause(
        "pod-unschedulable",
        r"Post \W{0,2}(?P<url>https?://[\w.:/-]{1,150}/(filter|predicates?|bind))\b",
        "The scheduler cannot call its extender at {url}, as GPU sharing add-ons install one.",
        "Get the extender's pod running, or take it out of the scheduler's configuration.",
        'Post "https://127.0.0.1:443/filter": connection refused',
    ),
    Cause(
        "pod-unschedulable",
        r"kueue\.x-k8s\.io/admission",
        "Kueue gates the pod, because it manages pods with no queue in this namespace.",
        "Leave the namespace out in Kueue's managedJobsNamespaceSelector.",
        "kueue.x-k8s.io/admission",
    ),
    Cause(
        "pod-unschedulable",
        r"were unschedulable|taint \W*node\.kubernetes\.io/unschedulable",
        "Nodes are cordoned, as a driver upgrade does. With a single node, that keeps out the operator that would "
        "uncordon it.",
        "If no driver upgrade is still at work on them, uncordon one.",
        "1 node(s) were unschedulable",
        GENERIC,
    ),
    Cause(
        "pod-unschedulable",
        r"didn't have free ports",
        "Another pod has its host port on each GPU node.",
        "Drop hostPort or hostNetwork, or choose another port.",
        "1 node(s) didn't have free ports",
    ),
    Cause(
        "pod-unschedulable",
        r"Too many pods",
        "The GPU nodes run as many pods as their kubelets allow.",
        "Raise maxPods, or move other pods away.",
        "1 Too many pods",
    ),
    Cause(
        "pod-unschedulable",
        r"Insufficient (?P<resource>hugepages-\w+|(?!nvidia\.com|gpu\.intel)[\w.-]+/[\w.-]*\w)",
        "The GPU nodes have too little {resource}, which the pod also asks for.",
        "Set up that resource or its device plugin on them, or ask for less.",
        "1 Insufficient rdma/ib",
    ),
    Cause(
        "pod-unschedulable",
        r"tasks in gang unschedulable|pod ?group is not ready|cannot find enough sibling pods"
        r"|Resources were found for \d+ pods while",
        "The pod's gang starts only as a whole, and not all of its members exist or fit.",
        "Free GPUs for all of them, or lower the group's minMember.",
        "2/4 tasks in gang unschedulable: pod group is not ready",
    ),
    Cause(
        "pod-unschedulable",
        r"queue resource quota insufficient|Non-preemptible workload is over quota"
        r"|quota has reached the allowable limit",
        "The batch scheduler's queue has no GPU quota left for the pod.",
        "Raise the queue's quota, or wait for its other jobs.",
        "queue resource quota insufficient",
    ),
    Cause(
        "pod-unschedulable",
        r"No node in the (?P<pool>\S+) node-pool has (?P<resource>nvidia\.com/\S+) resources",
        "KAI says that no node of its pool {pool} has {resource}. Most likely that is a bug: before 0.16.5, KAI can "
        "lose a resource that only some nodes have.",
        "Upgrade KAI to 0.16.5 or later. If it is that new, check that the node belongs to that pool.",
        "No node in the default node-pool has nvidia.com/mig-1g.5gb resources.",
        given={"room": "yes"},
    ),
    Cause(
        "pod-unschedulable",
        r"No node in the (?P<pool>\S+) node-pool has (?P<resource>\S+) resources",
        "KAI sees no node with {resource} in its pool {pool}.",
        "Add such a node to that pool, or put the pod in another. If one is there, upgrade KAI: before 0.16.5 it can "
        "lose an extended resource that only some nodes have.",
        "No node in the default node-pool has rdma/ib resources.",
    ),
    Cause(
        "pod-unschedulable",
        r"Max (?P<resource>\S+) resources available in a single node in the (?P<pool>\S+) node-pool is topped at",
        "The pod asks for more {resource} than any one node of KAI's pool {pool} has.",
        "Ask for less, or use a pool with larger nodes.",
        "Max CPU resources available in a single node in the default node-pool is topped at 8 cores",
    ),
    Cause(
        "pod-unschedulable",
        r"enough resources: GPU memory|CardInsufficientMemory|Insufficient GPU Memory in one device",
        "No single GPU has as much unreserved memory as the pod's share asks for.",
        "Ask for a smaller share, or wait for the other pods on those GPUs.",
        "1 node(s) didn't have enough resources: GPU memory",
    ),
    Cause(
        "pod-unschedulable",
        r"device class (?P<name>\S+) does not exist",
        "The pod's claim names the DeviceClass {name}, which does not exist.",
        "Install the DRA driver with its GPU resources turned on, or correct deviceClassName.",
        "request gpu: device class gpu.nvidia.com does not exist",
    ),
    Cause(
        "pod-unschedulable",
        r"resourceclaim(template)?(\.[\w.]+)? \W{1,3}(?P<name>[\w.-]+)\W{1,3} not found"
        r"|ResourceClaim not created yet",
        "The pod's ResourceClaim or its template ({name}) does not exist in the pod's namespace.",
        "Create it there.",
        'could not find ResourceClaim: resourceclaim "gpu" not found',
    ),
    Cause(
        "pod-unschedulable",
        r"cannot align ((\w+ )?container|pod)",
        "No NUMA node has the pod's GPUs, CPUs and memory free together, as the nodes' topology policy demands.",
        "Ask for no more than one NUMA node has, or relax the Topology Manager's policy.",
        "1 cannot align init container",
    ),
    Cause(
        "pod-unschedulable",
        r"exceed max volume count",
        "The GPU nodes have as many volumes attached as their type allows.",
        "Use fewer volumes, or move other pods away.",
        "1 node(s) exceed max volume count",
    ),
    Cause(
        "pod-unschedulable",
        r"cannot allocate all claims",
        "No free device matches the pod's ResourceClaim.",
        "Check that the DRA driver publishes ResourceSlices, and the claim's class and selectors.",
        "1 cannot allocate all claims",
    ),
)
