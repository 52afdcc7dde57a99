"""The last step in rewriting TrainJobs, and care for those in the cluster, whose settings cannot be changed."""

from collections.abc import Sequence

from ...core.world import World
from ...model.kinds import Kind
from ...model.objects import Obj, contains, dig, labels_of, ref
from ...model.workloads.kinds import KINDS, kind_of
from ...model.workloads.template import Template
from ...model.workloads.trainer import PATCH_FIELDS
from ...model.workloads.trainer_settings import completed, settings_of
from .manifests import templates_in

_JOBS = Kind("trainer.kubeflow.org/v1alpha1", "TrainJob", "trainjobs")
_KUEUE = "kueue.x-k8s.io/"
_QUEUE = f"{_KUEUE}queue-name"


def _is_job(obj: Obj) -> bool:
    return kind_of(obj) is KINDS["TrainJob"]


def _live(world: World, job: Obj) -> Obj | None:
    """Return the job in the cluster, from one listing of its namespace. Preflight names a missing right to list."""
    name, namespace = (str(dig(job, "metadata", key, default="")) for key in ("name", "namespace"))
    return world.cluster.get(_JOBS, name, namespace) if world.cluster.knows(_JOBS, namespace) else None


def _is_kueues(patch: Obj) -> bool:
    marks = (key for part in ("labels", "annotations") for key in dig(patch, "metadata", part, default=()))
    return any(str(each).startswith(_KUEUE) for each in (patch.get("manager"), *marks))


def _before_admission(live: Obj) -> Obj:
    """Return a job without Kueue's patches, which name the pool of its flavor as ours do."""
    own = {key: [each for each in dig(live, "spec", key, default=()) if not _is_kueues(each)] for key in PATCH_FIELDS}
    return {**live, "spec": {**live["spec"], **own}}


def complete(world: World, objects: list[Obj], given: list[Obj], beside: Sequence[Obj] = ()) -> list[str]:
    """Add to the placed TrainJobs what Trainer must be told. Return those that already run without it, and stay so.

    `given` holds the same objects before they were placed.
    """
    pairs = [(job, before) for job, before in zip(objects, given, strict=True) if _is_job(job)]
    owned: dict[int, list[Template]] = {}
    for template in templates_in(objects, beside=beside) if pairs else ():
        owned.setdefault(id(template.owner), []).append(template)
    outdated = []
    for job, before in pairs:
        if (whole := completed(job, before, owned.get(id(job), []))) == job:
            continue
        if (found := _live(world, job)) and settings_of(_before_admission(found)) == settings_of(job):
            outdated.append(ref(job))
        else:
            job.update(whole)
    return outdated


def as_admitted(world: World, obj: Obj) -> Obj:
    """Return an object to apply, with the overrides that Kueue appended when it admitted a TrainJob.

    Before Trainer 2.2 an apply replaces that list whole, which Trainer refuses while the job runs.
    """
    live = _live(world, obj) if _is_job(obj) and not world.run.mode.writes_files else None
    for field in PATCH_FIELDS[1:] if live and _QUEUE in labels_of(live) else ():
        own, found = dig(obj, "spec", field, default=[]), dig(live, "spec", field, default=[])
        is_sent = own or (field in obj["spec"] and not dig(live, "spec", "suspend"))  # an empty list replaces it too
        if is_sent and len(own) < len(found) and all(map(contains, found, own)):
            return {**obj, "spec": {**obj["spec"], field: found}}
    return obj
