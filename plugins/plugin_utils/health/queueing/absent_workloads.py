"""Jobs and pods that are held for Kueue, which has made no Workload for them."""

from collections.abc import Iterator
from dataclasses import replace

from ...model.findings import Finding, error
from ...model.kinds import JOB, NAMESPACE
from ...model.objects import (
    Obj,
    condition,
    dig,
    is_deleting,
    labels_of,
    name_of,
    namespace_of,
    ref,
    selects,
)
from ...model.pods import gpu_requests, is_finished
from ...model.yaml_text import config_file
from .. import causes
from ..rules import Rule
from ..selectors import printed
from ..view import View
from .admissions import QUEUE_NAME, WORKLOAD, kueue_config, kueue_objects
from .defects import by_controller


def _settings(view: View) -> object:
    return config_file(dig(view.once(kueue_config), "data", "controller_manager_config.yaml", default=""))


def _unmanaged(view: View, held: Obj, finding: Finding) -> Finding | None:
    """Return the finding with the setting by which Kueue ignores a job or pod, if it has one."""
    config = view.once(_settings)
    selector, frameworks = dig(config, "managedJobsNamespaceSelector"), dig(config, "integrations", "frameworks")
    namespace, framework = view.one(NAMESPACE, namespace_of(held)), "batch/job" if held["kind"] == "Job" else "pod"
    if selector and namespace and not selects(selector, labels_of(namespace)):
        why = f"The namespace is outside Kueue's managedJobsNamespaceSelector, {printed(selector)}."
        next_step = (
            "Label the namespace to match, or remove the queue label and any LocalQueue named default, which adds it."
        )
    elif frameworks and framework not in frameworks:
        why, next_step = f"Kueue's integrations.frameworks does not have {framework}.", "Add it, and restart Kueue."
    else:
        return None
    return replace(finding, message=f"{finding.message} {why}", next_step=next_step)


def _workload_owners(view: View) -> dict[str, set[str]]:
    """Return the names of what owns each namespace's Workloads, with "" for a Workload that has no owner."""
    found: dict[str, set[str]] = {}
    for workload in kueue_objects(view, WORKLOAD):
        owners = workload["metadata"].get("ownerReferences") or [{}]
        found.setdefault(namespace_of(workload), set()).update(each.get("name", "") for each in owners)
    return found


def _lacks_workload(view: View, held: Obj) -> bool:
    """Return whether nothing can be its Workload. That of a pod or a child Job may belong to a distant owner."""
    owners = view.once(_workload_owners).get(namespace_of(held), set())
    alone = held["kind"] == JOB.name and dig(held, "metadata", "ownerReferences", 0, "kind") in (None, "CronJob")
    return not owners or (alone and owners.isdisjoint(("", name_of(held))))


def suspended_jobs(view: View) -> list[Obj]:
    """Return the GPU Jobs that are suspended and have not ended."""
    return [
        job
        for job in view.seen(JOB)
        if dig(job, "spec", "suspend")
        and not (condition(job, "Complete") or condition(job, "Failed"))
        and gpu_requests(dig(job, "spec", "template", "spec", default={}))
    ]


def held_for_kueue(view: View) -> list[Obj]:
    """Return the GPU Jobs and pods that wait for Kueue to admit them."""
    held = [job for job in suspended_jobs(view) if QUEUE_NAME in labels_of(job)]
    held += (
        pod
        for pod, _ in view.gpu_pods
        if any(gate.get("name") == "kueue.x-k8s.io/admission" for gate in pod["spec"].get("schedulingGates") or ())
    )
    return held


def unseen_jobs(view: View) -> Iterator[Finding]:
    if not (held := held_for_kueue(view)) or not view.outlook.whole(WORKLOAD):
        return
    view.once(_workload_owners)  # a listing that is refused shows only now
    if any(kind.name == WORKLOAD.name for kind in view.gaps):  # in either version of the API
        return
    for each in held:
        if _lacks_workload(view, each) and not (view.is_new(each) or is_deleting(each) or is_finished(each)):
            said = view.warning(each, "ErrWorkloadCompose", "FailedCreateWorkload", "WorkloadPriorityClassNotFound")
            message = f"The {each['kind']} is held for Kueue, which has made no Workload for it."
            next_step = (
                "Check that Kueue runs, has this kind in integrations.frameworks, and manages this namespace. A pod "
                "group needs all of its pods."
            )
            finding = error("workload-missing", ref(each), message, next_step, causes.quote(said))
            found = _unmanaged(view, each, finding) or causes.refined(finding, causes.KUEUE_EVENTS)
            yield by_controller(view, each, finding) if found is finding else found


RULES = (Rule("quota", unseen_jobs),)
