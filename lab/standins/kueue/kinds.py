"""Kueue's CRDs."""

from lab.crds import Crd

GROUP = "kueue.x-k8s.io"
IN_USE = f"{GROUP}/resource-in-use"  # a finalizer
OLD = "kueue-v1beta1"  # a fault
_NEVER = {"type": "string", "default": "Never"}
_CLUSTER_QUEUE = {
    "properties": {
        "queueingStrategy": {"type": "string", "default": "BestEffortFIFO", "enum": ["BestEffortFIFO", "StrictFIFO"]},
        "stopPolicy": {"type": "string", "default": "None", "enum": ["None", "Hold", "HoldAndDrain"]},
        "preemption": {
            "type": "object",
            "default": {},
            "x-kubernetes-preserve-unknown-fields": True,
            "properties": {"withinClusterQueue": _NEVER, "reclaimWithinCohort": _NEVER},
        },
    }
}


def kueue_crds(old: bool) -> list[Crd]:
    """Those of 0.17.1, or those of a release that serves v1beta1 alone."""
    versions = ("v1beta1",) if old else ("v1beta2", "v1beta1")
    return [
        Crd(GROUP, "AdmissionCheck", "admissionchecks", "Cluster", versions),
        Crd(GROUP, "ClusterQueue", "clusterqueues", "Cluster", versions, spec=_CLUSTER_QUEUE),
        Crd(GROUP, "Cohort", "cohorts", "Cluster", versions),
        Crd(GROUP, "LocalQueue", "localqueues", "Namespaced", versions),
        Crd(GROUP, "ProvisioningRequestConfig", "provisioningrequestconfigs", "Cluster", versions, status=False),
        Crd(GROUP, "ResourceFlavor", "resourceflavors", "Cluster", versions, status=False),
        Crd(GROUP, "Topology", "topologies", "Cluster", versions, status=False),
        Crd(GROUP, "Workload", "workloads", "Namespaced", versions),
        Crd(GROUP, "WorkloadPriorityClass", "workloadpriorityclasses", "Cluster", versions, status=False),
    ]
