"""The status of Kueue's queues, and the finalizer that holds what is in use."""

from decimal import Decimal

from lab.api import Obj
from lab.cache import Cache
from lab.installed import conditions
from lab.objects import deleting, is_true, name_of, set_finalizer
from lab.standins.kueue.admission import Scheduler, admission_of, quotas
from lab.standins.kueue.kinds import IN_USE
from lab.standins.kueue.pods import amount, quantity


def stop_policy(queue: Obj | None) -> str:
    return queue["spec"].get("stopPolicy", "None") if queue else "None"


def local_queue_of(kube: Cache, workload: Obj) -> Obj | None:
    named = workload["spec"].get("queueName", ""), workload["metadata"]["namespace"]
    return kube.get(workload["apiVersion"], "LocalQueue", *named)


def waiting(kube: Cache, version: str) -> list[Obj]:
    """The Workloads that hold no quota and have not ended, in the order of their turn."""
    found = [w for w in kube.items(version, "Workload") if not admission_of(w) and not is_true(w, "Finished")]
    return sorted(found, key=lambda w: (-w["spec"].get("priority", 0), w["metadata"]["creationTimestamp"]))


def report(kube: Cache, scheduler: Scheduler, version: str) -> None:
    """Write the queues' status. That of a ClusterQueue which is being deleted stays as it was, Active included."""
    locals_ = [local_queue_of(kube, workload) for workload in waiting(kube, version)]
    pending = [local for local in locals_ if local and stop_policy(local) == "None"]
    running = list(filter(admission_of, kube.items(version, "Workload")))
    for name, queue in scheduler.queues.items():
        held = sum(admission_of(workload)["clusterQueue"] == name for workload in running)
        if not deleting(queue):
            count = sum(local["spec"]["clusterQueue"] == name for local in pending)
            usage = dict.fromkeys(("flavorsUsage", "flavorsReservation"), _usage(scheduler, queue))
            queue = kube.set_status(queue, _status(queue, scheduler.activity(queue), count, held) | usage)
        _hold(kube, queue, held > 0)
    for local in kube.items(version, "LocalQueue"):
        held = sum(local_queue_of(kube, workload) == local for workload in running)
        parent = kube.get(version, "ClusterQueue", local["spec"].get("clusterQueue", ""))
        kube.set_status(local, _status(local, _local_activity(local, parent), pending.count(local), held))
    flavors = {flavor for queue in scheduler.queues.values() for flavor, _ in quotas(queue)}
    topologies = {flavor.get("spec", {}).get("topologyName") for flavor in scheduler.flavors.values()}
    for objects, used in ((scheduler.flavors, flavors), (scheduler.topologies, topologies)):
        for name, obj in objects.items():
            _hold(kube, obj, name in used)


def _local_activity(local: Obj, parent: Obj | None) -> tuple[bool, str, str]:
    if stop_policy(local) != "None":
        return False, "Stopped", "LocalQueue is stopped"
    if parent and is_true(parent, "Active"):
        return True, "Ready", "Can submit new workloads to localQueue"
    reason = "ClusterQueueIsInactive" if parent else "ClusterQueueDoesNotExist"
    return False, reason, "Can't submit new workloads to clusterQueue"


def _usage(scheduler: Scheduler, queue: Obj) -> list[Obj]:
    usage: dict[str, list[Obj]] = {}
    for (flavor, resource), quota in quotas(queue).items():
        total = scheduler.usage[name_of(queue)][flavor, resource]
        borrowed = max(Decimal(0), total - amount(quota["nominalQuota"]))
        entry = {"name": resource, "total": quantity(total), "borrowed": quantity(borrowed)}
        usage.setdefault(flavor, []).append(entry)
    return [{"name": flavor, "resources": resources} for flavor, resources in usage.items()]


def _status(queue: Obj, active: tuple[bool, str, str], pending: int, held: int) -> Obj:
    generation = {"observedGeneration": queue["metadata"]["generation"]}
    return {
        "conditions": [condition | generation for condition in conditions(queue, Active=active)],
        "pendingWorkloads": pending,
        "reservingWorkloads": held,
        "admittedWorkloads": held,
    }


def _hold(kube: Cache, obj: Obj, in_use: bool) -> None:
    if not (deleting(obj) and in_use):
        set_finalizer(kube, obj, IN_USE, not deleting(obj))
