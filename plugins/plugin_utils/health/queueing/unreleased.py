"""Jobs and pods that Kueue still holds, though their Workloads wait for nothing."""

from collections.abc import Iterator

from ...model.findings import Finding, warning
from ...model.kinds import JOB
from ...model.objects import Obj, condition, dig, grouped, is_deleting, name_of, namespace_of, ref
from ...model.pods import gpu_requests, is_finished
from ...model.text import some
from .. import causes
from ..evidence.containers import is_recent
from ..rules import Rule
from ..view import SETTLING, View
from .absent_workloads import suspended_jobs
from .admissions import WORKLOAD, kueue_objects, pod_specs
from .defects import by_controller, own_facts, with_defect
from .leftovers import namesake
from .standing import admitted_facts, is_long

_Key = tuple[str, str, str]  # a kind, a namespace and a name
_TOPOLOGY_GATE = "kueue.x-k8s.io/topology"
# By the reason of a Workload's Finished condition.
_GIVEN_UP = {
    "FailedToStart": (
        "it could not write the admission into the job",
        "Remove the selector, label or annotation that contradicts the flavor or an admission check, and submit the "
        "job again.",
    ),
    "OwnerNotFound": ("it found no owner for it", "Submit the job again."),
    "OutOfSync": (
        "the job's pods no longer match it, as when a webhook changes them",
        "Make the Workload and the job agree, or exempt the job from that webhook, and submit it again.",
    ),
}


def _key(obj: Obj) -> _Key:
    return obj["kind"], namespace_of(obj), name_of(obj)


def _owners(obj: Obj) -> list[_Key]:
    owners = obj["metadata"].get("ownerReferences") or ()
    return [(each.get("kind", ""), namespace_of(obj), each.get("name", "")) for each in owners]


def _held(view: View) -> Iterator[tuple[Obj, str]]:
    """Yield the GPU Jobs that are suspended and the GPU pods that Kueue gates, each with what shows it."""
    for job in suspended_jobs(view):
        yield job, "suspend: true"
    for pod, _ in view.gpu_pods:
        gates = (each.get("name", "") for each in pod["spec"].get("schedulingGates") or ())
        if (own := [gate for gate in gates if gate.startswith("kueue.x-k8s.io/")]) and not is_finished(pod):
            yield pod, f"schedulingGates: {some(own)}"


def _is_long_admitted(view: View, workload: Obj) -> bool:
    """Return whether a workload should run here by now. A check that changed no pod set may have sent it elsewhere."""
    admitted = condition(workload, "Admitted")
    here = all(each.get("podSetUpdates") for each in dig(workload, "status", "admissionChecks", default=()))
    if not admitted or condition(workload, "Evicted") or not here:
        return False
    return dig(workload, "spec", "active") is not False and not view.is_within(
        SETTLING, admitted.get("lastTransitionTime")
    )


def _keeps_quota(view: View, job: Obj, workload: Obj) -> bool:
    """Return whether a Job has stopped for an eviction a while ago, and its own Workload is still admitted."""
    stopped = job["kind"] == JOB.name and not any(dig(job, "status", key) for key in ("active", "terminating"))
    holding = condition(workload, "Admitted") and _key(job) in _owners(workload)
    return bool(stopped and holding) and is_long(view, workload, "Evicted")


def _why_held(view: View, held: Obj, evidence: str, workloads: list[Obj]) -> Finding | None:
    if live := [each for each in workloads if not condition(each, "Finished")]:
        if _keeps_quota(view, held, live[0]):
            message = "Kueue has evicted the Job, whose pods are gone, but has not freed its quota or queued it again."
            next_step = "Look in Kueue's log for a refused update of its Workload. If there is none, submit it again."
            return by_controller(view, held, warning("workload-not-released", ref(held), message, next_step, evidence))
        in_turn = held["kind"] == JOB.name and not any(_key(held) in _owners(each) for each in live)
        if in_turn or not all(_is_long_admitted(view, each) for each in live):  # a JobSet may resume its Jobs in order
            return None
        message = f"Kueue has admitted the {held['kind']} and counts its quota as used, but has not released it."
        next_step = (
            "Look in Kueue's log for an update of it that was refused, as by a webhook or a "
            "SecurityContextConstraints. If there is none, submit the job again, and upgrade Kueue."
        )
        finding = warning("workload-not-released", ref(held), message, next_step, evidence)
        return by_controller(view, held, finding, admitted_facts(view, live[0]))
    found = _given_up(held["kind"], ref(held), workloads)
    return found and with_defect(view, found, own_facts(held))


def _given_up(kind: str, subject: str, workloads: list[Obj]) -> Finding | None:
    for ended in (condition(each, "Finished") or {} for each in workloads):
        if ended.get("reason") in _GIVEN_UP:
            why, next_step = _GIVEN_UP[ended["reason"]]
            message = f"The {kind} never starts. Kueue has ended its Workload, because {why}."
            return warning("workload-not-released", subject, message, next_step, causes.quote(ended.get("message", "")))
    return None


def _failed_to_start(view: View, workload: Obj) -> bool:
    ended = condition(workload, "Finished") or {}
    failed = ended.get("reason") == "FailedToStart" and is_recent(view, {"finishedAt": ended.get("lastTransitionTime")})
    return failed and not is_deleting(workload) and any(map(gpu_requests, pod_specs(workload)))


def unreleased(view: View) -> Iterator[Finding]:
    by_owner: dict[_Key, list[Obj]] = {}
    for workload in kueue_objects(view, WORKLOAD):
        for owner in _owners(workload):
            by_owner.setdefault(owner, []).append(workload)
    unread = {key for key in by_owner if key[0] not in (JOB.name, "Pod")}  # such as a PyTorchJob or a RayJob
    for held, evidence in _held(view) if by_owner else ():
        keys = [_key(held), *_owners(held)]
        unread.difference_update(keys)
        workloads = next(filter(None, map(by_owner.get, keys)), [])
        exempt = is_deleting(held) or view.is_new(held) or namesake(view, held)
        if not exempt and (found := _why_held(view, held, evidence, workloads)):
            yield found
    for key in sorted(unread):
        if all(_failed_to_start(view, each) for each in by_owner[key]):
            yield from filter(None, [_given_up(key[0], "{} {}/{}".format(*key), by_owner[key])])


def unplaced_pods(view: View) -> Iterator[Finding]:
    """Report pods that keep only the topology gate, where no Workload names their owner, as under a JobSet."""
    workloads = kueue_objects(view, WORKLOAD)
    owners = {owner for each in workloads for owner in _owners(each)}
    named = {(namespace_of(each), name_of(each)): each for each in workloads}
    live = grouped((each for each in workloads if not condition(each, "Finished")), namespace_of)
    settled = {name for name, own in live.items() if all(_is_long_admitted(view, each) for each in own)}
    for pod, _ in view.gpu_pods:
        if pod["spec"].get("schedulingGates") != [{"name": _TOPOLOGY_GATE}] or namespace_of(pod) not in settled:
            continue
        if owners.isdisjoint([_key(pod), *_owners(pod)]) and not (
            is_finished(pod) or is_deleting(pod) or view.is_new(pod)
        ):
            message = (
                "The pod keeps Kueue's topology gate, though no Workload in its namespace waits. Kueue releases only "
                "as many pods as it has placed, so its job may have more pods than its Workload counts."
            )
            next_step = (
                "Compare the count of the Workload's podSets with the job's size. If it is lower, upgrade Kueue and "
                "submit the job again: 0.14.6 and 0.15.1 fix that for a TrainJob. Otherwise read Kueue's log."
            )
            found = warning("workload-not-released", ref(pod), message, next_step, f"schedulingGates: {_TOPOLOGY_GATE}")
            own = named.get((namespace_of(pod), dig(pod, "metadata", "annotations", "kueue.x-k8s.io/workload")))
            yield by_controller(view, pod, found, admitted_facts(view, own) if own else {})


RULES = (Rule("quota", unreleased), Rule("quota", unplaced_pods))
