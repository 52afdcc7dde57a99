"""Quotas that limit nothing, and queues that admit nothing."""

from collections.abc import Iterator
from dataclasses import replace

from ..model.findings import Finding, error, info, warning
from ..model.kinds import RESOURCE_QUOTA, Kind
from ..model.labels import is_gpu_resource
from ..model.objects import Obj, condition, dig, namespace_of, ref
from ..model.pods import allocatable, gpu_requests
from .causes import Cause, explained, quote
from .parts import gpu_nodes
from .rules import Rule
from .view import View

CLUSTER_QUEUE = Kind("kueue.x-k8s.io/v1beta2", "ClusterQueue", "clusterqueues", False)
LOCAL_QUEUE = Kind("kueue.x-k8s.io/v1beta2", "LocalQueue", "localqueues")
WORKLOAD = Kind("kueue.x-k8s.io/v1beta2", "Workload", "workloads")

_INADMISSIBLE = (
    Cause(
        "queue-resource-uncovered",
        r"resource \S+ unavailable in ClusterQueue",
        "The workload asks for a resource that its ClusterQueue does not cover, so it is never admitted.",
        "Add that resource to the queue's coveredResources. A GPU queue needs cpu and memory too.",
    ),
    Cause(
        "queue-missing",
        r"(Local|Cluster)Queue \S+ (doesn't exist|not found|is terminating or missing)",
        "The workload was sent to a queue that does not exist.",
        "Correct the job's kueue.x-k8s.io/queue-name label, or create the queue.",
    ),
    Cause(
        "queue-inactive",
        r"Queue \S+ is (inactive|stopped)",
        "The workload's queue is inactive, so it admits nothing.",
        "Read the Active condition of the ClusterQueue.",
    ),
    Cause(
        "queue-namespace-excluded",
        r"namespace doesn't match ClusterQueue selector",
        "The ClusterQueue does not admit the workload's namespace.",
        "Correct the queue's namespaceSelector: left out it admits no namespace, and {} admits all.",
    ),
    Cause(
        "queue-full",
        r"insufficient unused quota",
        "The workload is waiting, because its queue's quota is in use.",
        "Wait, raise the quota, or let the queue borrow from a cohort.",
        severity="warning",
    ),
    # Kueue gives a reason for each flavor. These two come first, because another flavor's lack of quota is expected.
    Cause(
        "queue-topology",
        r"topology \S+ (doesn't allow|allows) to fit",
        "No single block of nodes has room for all of the workload's pods.",
        "Wait, or prefer the topology level in place of requiring it.",
        severity="warning",
    ),
    Cause(
        "queue-topology-mismatch",
        r"(supports only|does not support) TopologyAwareScheduling|not contain the requested level|no topology domains",
        "The job and its queue's flavors disagree on topology, or no Ready node has the topology's labels.",
        "Give every flavor of the queue a topology, or none. Ask only for a level that the flavors and nodes have.",
    ),
    Cause(
        "queue-too-small",
        r"insufficient quota for (?!\S+ in flavor gpuready,)",  # our own flavor of that name has no GPUs
        "The workload asks for more than its queue could ever give.",
        "Ask for less, or raise the queue's nominalQuota or borrowingLimit.",
    ),
    Cause(
        "queue-flavor-mismatch",
        r"untolerated taint|doesn't match node affinity",
        "No ResourceFlavor of the queue matches the workload's tolerations and node selector.",
        "Tolerate the flavor's nodeTaints, and select nothing that contradicts its nodeLabels.",
    ),
    Cause(
        "workload-waiting", r"", "Kueue has not admitted the workload.", "Act on what Kueue says.", severity="warning"
    ),
)


def kueue_objects(view: View, kind: Kind) -> list[Obj]:
    """Return Kueue's objects of a kind, falling back to v1beta1, which is all that Kueue serves before 0.15."""
    found = view.seen(kind)
    return found if view.serves(kind) else view.seen(replace(kind, api_version="kueue.x-k8s.io/v1beta1"))


def toothless_quotas(view: View) -> Iterator[Finding]:
    offered = {name for node in view.once(gpu_nodes).values() for name in allocatable(node)}
    quotas = [(quota, dig(quota, "spec", "hard", default={})) for quota in view.seen(RESOURCE_QUOTA)]
    limited = {(namespace_of(quota), key) for quota, hard in quotas for key in hard}
    for quota, hard in quotas:
        for key, count in hard.items():
            name = key.removeprefix("limits.").removeprefix("requests.")
            if is_gpu_resource(name) and (namespace_of(quota), f"requests.{name}") not in limited:
                message = f"The key {key} limits nothing: only requests.{name} is counted."
                yield warning("quota-key-ignored", ref(quota), message, "Rename the key.", f"{key}: {count}")
            elif f"{name}.shared" in offered and (namespace_of(quota), f"requests.{name}.shared") not in limited:
                message = (
                    f"The ResourceQuota limits {name}, and not {name}.shared, under which nodes offer shared GPUs."
                )
                next_step = f"Add the key requests.{name}.shared."
                yield warning("quota-misses-shared", ref(quota), message, next_step, f"{key}: {count}")


def _held_workloads(view: View) -> Iterator[Finding]:
    workloads = kueue_objects(view, WORKLOAD)
    for workload in workloads:
        specs = [dig(each, "template", "spec", default={}) for each in dig(workload, "spec", "podSets", default=())]
        done = condition(workload, "Finished") or condition(workload, "Admitted")
        if done or dig(workload, "spec", "active") is False or (specs and not any(map(gpu_requests, specs))):
            continue
        checks = [c for c in dig(workload, "status", "admissionChecks", default=()) if c.get("state") != "Ready"]
        if pending := condition(workload, "QuotaReserved", "False"):
            yield explained(ref(workload), pending.get("message", ""), _INADMISSIBLE)
        elif checks:
            said = quote(f"{checks[0].get('name')} is {checks[0].get('state')}: {checks[0].get('message', '')}")
            message = "The workload has its quota, and waits for an admission check."
            next_step = "For queued provisioning, read the conditions of its ProvisioningRequest."
            yield warning("admission-check-pending", ref(workload), message, next_step, said)
        elif said := view.warning(workload, "Pending"):
            yield explained(ref(workload), said, _INADMISSIBLE)
    if not workloads:
        for (kind, namespace, name), events in view.warnings.items():
            if kind == "Workload" and "unavailable in" in events[0].get("message", "") and not view.whole(WORKLOAD):
                yield explained(f"Workload {namespace}/{name}", events[0]["message"], _INADMISSIBLE)


def stuck_queues(view: View) -> Iterator[Finding]:
    held = list(_held_workloads(view))
    inactive, stranded = False, any(each.id == "queue-resource-uncovered" for each in held)
    for queue in kueue_objects(view, CLUSTER_QUEUE):
        groups = dig(queue, "spec", "resourceGroups", default=())
        covered = [name for group in groups for name in group.get("coveredResources") or ()]
        if groups and not any(map(is_gpu_resource, covered)):
            continue
        if stopped := condition(queue, "Active", "False"):
            inactive = True
            message = "The ClusterQueue is inactive, so it admits nothing."
            next_step = (
                "Create the flavor, topology or check that the evidence names. If the queue was stopped, clear "
                "stopPolicy."
            )
            finding = error("queue-inactive", ref(queue), message, next_step, stopped.get("message", ""))
            yield replace(finding, severity="warning") if stopped.get("reason") == "Stopped" else finding
        elif covered and not {"cpu", "memory"} <= set(covered) and not stranded:
            message = (
                "The ClusterQueue does not cover both cpu and memory, so a job that requests them is never admitted."
            )
            next_step = "Cover them, unless Kueue's excludeResourcePrefixes hides them."
            yield info("queue-gpus-only", ref(queue), message, next_step, f"coveredResources: {covered}")
    yield from (each for each in held if not (inactive and each.id == "queue-inactive"))


RULES = (Rule("quota", toothless_quotas), Rule("quota", stuck_queues))
