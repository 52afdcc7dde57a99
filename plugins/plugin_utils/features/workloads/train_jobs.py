"""The last step in rewriting TrainJobs, and care for those in the cluster, whose settings cannot be changed."""

from collections.abc import Sequence

from ...core.world import World
from ...model.kinds import Kind
from ...model.objects import Obj, contains, dig, labels_of, name_of, namespace_of, ref
from ...model.workloads.kinds import KINDS, kind_of
from ...model.workloads.template import Template
from ...model.workloads.trainer import PATCH_FIELDS
from ...model.workloads.trainer_settings import completed, settings_of
from .manifests import templates_in

_JOBS = Kind("trainer.kubeflow.org/v1alpha1", "TrainJob", "trainjobs")
_QUEUE = "kueue.x-k8s.io/queue-name"


def _is_job(obj: Obj) -> bool:
    return kind_of(obj) is KINDS["TrainJob"]


def _live(world: World, job: Obj) -> Obj | None:
    """Return the job in the cluster. A missing right to read it is left for preflight to name."""
    name, namespace = name_of(job), namespace_of(job)
    return world.cluster.get(_JOBS, name, namespace) if world.cluster.knows(_JOBS, namespace, name=name) else None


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
        if (found := _live(world, job)) and settings_of(found) == settings_of(job):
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
        if 0 < len(own) < len(found) and all(map(contains, found, own)):
            return {**obj, "spec": {**obj["spec"], field: found}}
    return obj
