"""What outlives its use: deleted queues, pod groups whose pods are gone, and the Workloads of deleted jobs."""

from collections.abc import Iterator

from ...model.findings import Finding, error, warning
from ...model.objects import Obj, condition, dig, grouped, is_deleting, labels_of, name_of, namespace_of, ref
from ...model.pods import gpu_requests, is_finished
from ...model.text import some
from ..context.releases import release_in
from ..rules import Rule
from ..view import View
from .absent_workloads import held_for_kueue
from .admissions import WORKLOAD, kueue_objects, pod_specs
from .controller import from_controller
from .defects import running_release, with_defect
from .queue_holders import holders_by_queue
from .standing import is_long

_PREBUILT = "kueue.x-k8s.io/prebuilt-workload-name"


def undeleted(view: View, queue: Obj) -> Finding | None:
    """Return why a ClusterQueue that was deleted a while ago is still there. Before 0.18.5 its status may not say."""
    if not view.is_long_deleted(queue):
        return None
    if holders := view.once(holders_by_queue).get(name_of(queue)):
        why = f"while workloads hold its quota: {some(f'{namespace_of(each)}/{name_of(each)}' for each in holders)}"
        step = "Let them end, or evict them with the stopPolicy HoldAndDrain."
    elif view.whole(WORKLOAD) and not dig(queue, "status", "reservingWorkloads"):
        why, step = "though no workload holds its quota", "Restart Kueue, or remove the queue's finalizer."
    else:
        why = "while Kueue counts workloads in it"
        step = "Evict them with the stopPolicy HoldAndDrain. If there are none, restart Kueue."
    message = f"The ClusterQueue was deleted, so it admits nothing. Kueue's finalizer keeps it, {why}."
    since = queue["metadata"]["deletionTimestamp"]
    finding = warning("queue-inactive", ref(queue), message, step, f"deletionTimestamp: {since}")
    return with_defect(view, from_controller(view, queue, finding), {})


def incomplete_groups(view: View) -> Iterator[Finding]:
    for workload in kueue_objects(view, WORKLOAD):
        over = condition(workload, "Finished") or condition(workload, "Evicted") or is_deleting(workload)
        waits = condition(workload, "Admitted") and is_long(view, workload, "WaitingForReplacementPods")
        if waits and not over and any(map(gpu_requests, pod_specs(workload))):
            message = (
                "The pod group holds its whole quota while it waits for pods in place of those that failed or were "
                "deleted. Kueue creates none itself."
            )
            step = "Create them with the same pod-group-name, or delete the Workload to end the group."
            yield warning("workload-waiting", ref(workload), message, step, "WaitingForReplacementPods: True")


def _by_stem(view: View) -> dict[tuple[str, str], list[Obj]]:
    """Return the Workloads by namespace and by name without its hash, which is their job's kind and name."""
    return grouped(kueue_objects(view, WORKLOAD), lambda each: (namespace_of(each), name_of(each).rpartition("-")[0]))


def _predates(workload: Obj, held: Obj) -> bool:
    """Return whether a Workload is older than a job, and does not belong to it."""
    made, born = (dig(each, "metadata", "creationTimestamp", default="") for each in (workload, held))
    owners = {each.get("uid") for each in dig(workload, "metadata", "ownerReferences", default=())}
    return "" < str(made) < str(born) and held["metadata"].get("uid") not in owners


def namesake(view: View, held: Obj) -> Obj | None:
    """Return an earlier job's Workload that has the name which this job's needs. From 0.7 the names differ."""
    same = view.once(_by_stem).get((namespace_of(held), f"{held['kind'].lower()}-{name_of(held)}"), ())
    if not same or _PREBUILT in labels_of(held) or release_in(view.once(running_release)) >= (0, 7):
        return None
    return same[0] if all(_predates(each, held) for each in same) else None


def taken_names(view: View) -> Iterator[Finding]:
    for held in held_for_kueue(view):
        if not (view.is_new(held) or is_deleting(held) or is_finished(held)) and (old := namesake(view, held)):
            message = (
                f"The {held['kind']} has no Workload of its own, most likely because an earlier one of its name left "
                f"the {ref(old)} behind. Kueue before 0.7 needs that very name, so it cannot create another."
            )
            step = (
                "Delete that Workload, and remove its finalizer if it stays. Delete jobs with cascading: orphan "
                "propagation, the API's default for a Job, leaves their Workloads."
            )
            since = f"{ref(old)}: creationTimestamp: {old['metadata']['creationTimestamp']}"
            yield error("workload-missing", ref(held), message, step, since)


RULES = (Rule("quota", incomplete_groups), Rule("quota", taken_names))
