"""Why Karpenter adds no node for a Pending pod. The finding keeps its id."""

from ..row import DECISIVE, GENERIC, Cause, printed_by

_POOL = r"(.*NodePool\W{1,5}name\W{1,4}(?P<pool>[\w.-]+))?"

ROWS = printed_by(
    "Karpenter",
    Cause(
        "pod-unschedulable",
        r"no instance type (satisfied|has enough|which met .* had the required) resources",
        "Karpenter adds no node, because the pod and the DaemonSets together ask for {excess}.",
        "Lower the pod's request, leaving room for the system's share too, or allow a larger size in the NodePool.",
        "no instance type has enough resources",
        DECISIVE,
        given={"excess": "of"},
    ),
    Cause(
        "pod-unschedulable",
        r"no instance type (satisfied|has enough"
        r"|which met .* had the required) resources.*?(?P<resource>nvidia\.com/[\w.-]+)",
        "Karpenter knows no instance type in its NodePools that has enough {resource} together with the CPU and "
        "memory of the pod and the DaemonSets. It counts whole GPUs only, and no MIG slices or shares.",
        "Allow a GPU instance family and a large enough size in the NodePool, and ask for nvidia.com/gpu, or declare "
        "the resource with a NodeOverlay.",
        'no instance type satisfied resources {"nvidia.com/gpu":"1"} and requirements',
    ),
    Cause(
        "pod-unschedulable",
        r"no instance type (has the required offering"
        r"|which met the scheduling requirements and had enough resources, had a required offering)",
        "Karpenter finds no offering of a fitting instance type in the NodePool's zones and capacity "
        "types: it is sold out, or not sold there.",
        "Allow more zones, GPU families or capacity types.",
        "no instance type has the required offering",
        DECISIVE,
    ),
    Cause(
        "pod-unschedulable",
        r"did not tolerate (?:taint \(taint=)?(?P<taint>[\w./-]+)",
        "Karpenter passes over a NodePool whose taint {taint} the pod does not tolerate.",
        "If that is the GPU pool, add the toleration.",
        "incompatible with nodepool gpu, did not tolerate nvidia.com/gpu=true:NoSchedule",
        GENERIC,
    ),
    Cause(
        "pod-unschedulable",
        r"incompatible requirements, key (?P<label>[\w./-]+), ",
        "Karpenter passes over a NodePool whose requirement on {label} contradicts the pod's selector.",
        "Allow that value in the GPU NodePool, or change the selector.",
        "incompatible requirements, key karpenter.sh/capacity-type, karpenter.sh/capacity-type In [spot] not in",
        GENERIC,
    ),
    Cause(
        "pod-unschedulable",
        r"all available instance types exceed limits for (nodepool|provisioner)",
        "Karpenter passes over a NodePool that has reached its limits, or would exceed them with one more node.",
        "If that is the GPU pool, raise its spec.limits.",
        "all available instance types exceed limits for nodepool gpu",
    ),
    Cause(
        "pod-unschedulable",
        r"label \W{1,3}(?P<label>[\w./-]+)\W{1,3} does not have known values",
        "Karpenter passes over a NodePool that does not declare the label {label}, which the pod selects.",
        "If that is the GPU pool, add the label to its template, or select on one that Karpenter knows.",
        'incompatible requirements, label "nvidia.com/gpu.product" does not have known values',
    ),
    Cause(
        "pod-unschedulable",
        r"no instance type (satisfied|has enough|which met .* had the required) resources"
        r".*ephemeral-storage\W+(?P<size>([2-9]\d|\d{3,})Gi)",
        "Karpenter knows no instance type that has the pod's GPUs, CPU and memory, and its {size} of ephemeral "
        "storage. It takes the storage from the disk in the NodeClass, which is small by default.",
        "If that disk is too small, enlarge it, or let the NodeClass use the instances' local disks. Otherwise ask "
        "for less memory or CPU, or allow a larger GPU type in the NodePool.",
        'no instance type satisfied resources {"ephemeral-storage":"100Gi","nvidia.com/gpu":"1"}',
        also=r"nvidia\.com/",
    ),
    Cause(
        "pod-unschedulable",
        r"no instance type (met (all|the scheduling) requirements"
        r"|which had enough resources and the required offering met the scheduling requirements)",
        "Karpenter passes over a NodePool whose requirements, together with the pod's selector, leave no instance "
        "type that fits.",
        "If that is the GPU pool, check that its families, sizes, generations and architecture include a GPU type.",
        "no instance type met all requirements",
        GENERIC,
    ),
    Cause(
        "pod-unschedulable",
        r"nodepool requirements filtered out all (compatible )?(available )?instance types(?!.*minValues)" + _POOL,
        "Karpenter passes over a NodePool ({pool}) whose own requirements match no instance type: the types that it "
        "allows are not sold in this region or its zones, or the requirements are misspelt or contradict each other.",
        "Allow a GPU type that is sold there. A new GPU family may need a later Karpenter.",
        "nodepool requirements filtered out all instance types",
        GENERIC,
    ),
    Cause(
        "pod-unschedulable",
        r"(ignoring nodepool, not ready|skipping, (no resolved|unable to resolve) instance types)" + _POOL,
        "Karpenter leaves out a NodePool ({pool}) that is not Ready, or for whose NodeClass it gets no instance types.",
        "Read the conditions of that NodePool and of its NodeClass, and check that its subnets and image are found.",
        "skipping, no resolved instance types found",
        GENERIC,
    ),
    Cause(
        "pod-unschedulable",
        r"minValues (requirement is not met|incompatibility)",
        "Karpenter passes over a NodePool whose minValues asks for more choices than the pod's needs leave.",
        "Lower minValues in the GPU NodePool.",
        "minValues requirement is not met for label(s)",
    ),
    Cause(
        "pod-unschedulable",
        r"node limits have been exhausted for nodepool",
        "Karpenter adds no node, because the NodePool has as many as its limits allow.",
        "Raise the NodePool's spec.limits.nodes.",
        "node limits have been exhausted for nodepool",
    ),
    Cause(
        "pod-unschedulable",
        r"no (dynamic )?nodepools found",
        "Karpenter has no NodePool to use. It leaves out one whose NodeClass is not Ready.",
        "Read the conditions of the NodePool and of its NodeClass.",
        "no nodepools found",
    ),
    Cause(
        "pod-unschedulable",
        r"Dynamic Resource Allocation requirements that are not yet supported",
        "This Karpenter adds no node for a pod that has a ResourceClaim.",
        "Ask for nvidia.com/gpu, or keep nodes running for such pods.",
        "pod has Dynamic Resource Allocation requirements that are not yet supported by Karpenter",
        DECISIVE,
    ),
    Cause(
        "pod-unschedulable",
        r"unsatisfiable topology constraint",
        "Karpenter passes over a NodePool in which no new node would meet the pod's affinity or topology spread.",
        "Make that rule preferred, or allow the GPU NodePool more zones.",
        "unsatisfiable topology constraint for pod anti-affinity, key=topology.kubernetes.io/zone",
        GENERIC,
    ),
    Cause(
        "pod-unschedulable",
        r"incompatible volume requirements",
        "Karpenter passes over a NodePool that does not allow the zone of the pod's volume.",
        "Allow that zone in the GPU NodePool, or make the volume again.",
        "incompatible volume requirements",
    ),
    Cause(
        "pod-unschedulable",
        r"compatible reserved offerings are available, but could not be reserved",
        "Karpenter holds the pod back, because other pods have been promised what is left of the capacity reservation.",
        "If that lasts, enlarge the reservation, or allow on-demand capacity in the NodePool.",
        "one or more instance types with compatible reserved offerings are available, but could not be reserved",
    ),
)
