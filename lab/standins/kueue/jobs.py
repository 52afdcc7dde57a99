"""The kinds that Kueue queues: how each is held, described and started."""

import copy
from collections.abc import Sequence

from lab.api import Obj
from lab.cache import Cache
from lab.objects import is_true

QUEUE = "kueue.x-k8s.io/queue-name"
_GATE = {"name": "kueue.x-k8s.io/admission"}


def _pod_set(name: str, count: int, template: Obj) -> Obj:
    annotations = template.get("metadata", {}).get("annotations", {})
    asked = {
        how: True if how == "unconstrained" else annotations[key]
        for how in ("required", "preferred", "unconstrained")
        if (key := f"kueue.x-k8s.io/podset-{how}-topology") in annotations
    }
    pod_set = {"name": name, "count": count, "template": {"spec": template["spec"]}}
    return pod_set | ({"topologyRequest": asked} if asked else {})


def _pods_at_once(job: Obj) -> int:
    parallelism: int = job.get("parallelism", 1)
    return min(parallelism, job.get("completions", parallelism))


class Job:
    FRAMEWORK, VERSION, KIND = "batch/job", "batch/v1", "Job"

    def suspend(self, job: Obj) -> None:
        job["spec"]["suspend"] = True

    def is_suspended(self, job: Obj) -> bool:
        return job["spec"].get("suspend", False)

    def outcome(self, job: Obj) -> str:
        succeeded = is_true(job, "Complete") or is_true(job, "Completed")
        return "Succeeded" if succeeded else "Failed" if is_true(job, "Failed") else ""

    def pod_sets(self, job: Obj) -> list[Obj]:
        return [_pod_set("main", _pods_at_once(job["spec"]), job["spec"]["template"])]

    def started(self, job: Obj, placements: Sequence[Obj]) -> Obj:
        """The patch of `spec` that starts it, given each pod set's node selector and tolerations."""
        return {"suspend": False, "template": {"spec": placements[0]}}

    def stop(self, kube: Cache, job: Obj) -> None:
        kube.patch(job, {"spec": {"suspend": True}}, manager="kueue")


class JobSet(Job):
    FRAMEWORK, VERSION, KIND = "jobset.x-k8s.io/jobset", "jobset.x-k8s.io/v1alpha2", "JobSet"

    def pod_sets(self, job: Obj) -> list[Obj]:
        return [
            _pod_set(part["name"], part.get("replicas", 1) * _pods_at_once(spec), spec["template"])
            for part in job["spec"]["replicatedJobs"]
            for spec in [part["template"]["spec"]]
        ]

    def started(self, job: Obj, placements: Sequence[Obj]) -> Obj:
        parts = copy.deepcopy(job["spec"]["replicatedJobs"])
        for part, placement in zip(parts, placements, strict=True):
            part["template"]["spec"]["template"]["spec"].update(placement)
        return {"suspend": False, "replicatedJobs": parts}


class Pod(Job):
    FRAMEWORK, VERSION, KIND = "pod", "v1", "Pod"

    def suspend(self, job: Obj) -> None:
        job["spec"].setdefault("schedulingGates", []).append(_GATE)
        job["metadata"]["labels"]["kueue.x-k8s.io/managed"] = "true"

    def is_suspended(self, job: Obj) -> bool:
        return _GATE in job["spec"].get("schedulingGates", [])

    def outcome(self, job: Obj) -> str:
        return job["status"]["phase"] if job["status"]["phase"] in ("Succeeded", "Failed") else ""

    def pod_sets(self, job: Obj) -> list[Obj]:
        return [_pod_set("main", 1, job)]

    def started(self, job: Obj, placements: Sequence[Obj]) -> Obj:
        return {"schedulingGates": [gate for gate in job["spec"]["schedulingGates"] if gate != _GATE], **placements[0]}

    def stop(self, kube: Cache, job: Obj) -> None:
        kube.delete(job)


KINDS = {kind.KIND: kind for kind in (Job(), JobSet(), Pod())}
