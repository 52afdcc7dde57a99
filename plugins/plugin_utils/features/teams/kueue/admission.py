"""What Kueue says of a proof's job that it has not admitted."""

import re
from datetime import UTC, datetime

from ....core.world import World
from ....health import final
from ....model.findings import Finding, error
from ....model.objects import Obj, condition, dig, labels_of, ref
from .asked import api
from .manifests import GROUP

# Kueue gives a reason for each flavor that it tried, so one that others' jobs explain outweighs the rest.
_BUSY = re.compile(r"insufficient unused quota|(doesn't allow|allows) to fit|Pending the preemption|to be in PodsReady")
_NEVER = (
    (
        r"unavailable in ClusterQueue|match ClusterQueue selector",
        "The queue must select the namespace, and cover CPU, memory and the GPUs. site.yml restores its own queues.",
    ),
    (
        r"supports only TopologyAwareScheduling",
        "Give every flavor of the queue a topology, or none. site.yml restores its own queues.",
    ),
    (
        r"no topology domains",
        "Check that the pool's nodes are Ready, and have the label of every level of the flavor's Topology.",
    ),
    (
        r"insufficient quota for|untolerated taint|doesn't match node affinity",
        "Give the queue a flavor with quota that suits the pool's nodes. To borrow, another team must have a share.",
    ),
    (r"LimitRange", "Let the namespace's LimitRange allow the job's requests and limits."),
)


def _workloads(world: World) -> dict[str | None, Obj]:
    """Return Kueue's Workloads, keyed by their jobs' UIDs."""
    return {labels_of(each).get(f"{GROUP}/job-uid"): each for each in world.cluster.find(world.once(api).workloads)}


def workload_of(world: World, job: Obj) -> Obj | None:
    return world.once(_workloads).get(job["metadata"]["uid"])


def reason(world: World, job: Obj) -> str:
    """Return Kueue's reason for holding a Job or JobSet; empty while it has given none."""
    return dig(condition(workload_of(world, job) or {}, "QuotaReserved", "False"), "message", default="")


def is_busy(said: str) -> bool:
    return bool(_BUSY.search(said))


def is_new(obj: Obj) -> bool:
    """Return whether Kueue may not have got round to an object yet, so that its state is not worth a warning."""
    age = datetime.now(UTC) - datetime.fromisoformat(obj["metadata"]["creationTimestamp"])
    return age.total_seconds() < final.SECONDS["short"]


def refusal(world: World, queue: str, job: Obj) -> Finding | None:
    """Return the error for a suspended job that waiting will not help. Kueue tries it again after every change."""
    if workload_of(world, job) is None and not is_new(job):
        message = f"Kueue has made no Workload for {ref(job)}."
        next_step = f"Check that Kueue's controller runs, and that it manages {job['kind']}s and that namespace."
        return error("queue-job-ignored", queue, message, next_step, patience="long")
    said = reason(world, job)
    next_step = next((advice for sign, advice in _NEVER if re.search(sign, said)), "")
    if not next_step or is_busy(said):
        return None
    message = f"{queue} cannot admit a job that asks for CPU, memory and GPUs."
    return error("queue-admits-nothing", queue, message, next_step, said, patience="short")
