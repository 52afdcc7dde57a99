"""The Jobs that unpack bundles. Each lies in its catalog's namespace, and its result stands until it is deleted."""

import hashlib
import re
from datetime import UTC, datetime
from typing import ClassVar

from lab.api import Obj
from lab.cache import Cache
from lab.objects import annotations_of, condition, deleting, dig, env_list, new, now, stamped
from lab.standin import Controller
from lab.standins.olm_catalog import MANAGED, weakly_owned_by
from lab.standins.olm_resolver import Choice

JOB = ("batch/v1", "Job")
UNPACK_REF = "operatorframework.io/bundle-unpack-ref"
_RETRY = "operatorframework.io/bundle-unpack-min-retry-interval"
_RUNNER = "lab.invalid/unpacker"  # keeps the real Job controller away, so that no pod has to run


def unpack_job(kube: Cache, choice: Choice, group: Obj) -> Obj:
    """The Job for a bundle, made if it is missing. A failed one is made again only if the OperatorGroup asks."""
    name, namespace = hashlib.sha256(choice.image.encode()).hexdigest()[:63], choice.source["metadata"]["namespace"]
    meta = {"labels": MANAGED, "ownerReferences": weakly_owned_by(choice.source)}
    owners = weakly_owned_by(kube.ensure(new("v1", "ConfigMap", name, namespace, meta), "catalog"))
    old = kube.get(*JOB, name, namespace)
    if old and (old["metadata"].get("ownerReferences") != owners or _is_due_again(old, group)):
        kube.delete(old)
    opm = "quay.io/openshift-release-dev/ocp-v4.0-art-dev:opm"
    pod = {
        "restartPolicy": "Never",
        "initContainers": [{"name": "pull", "image": choice.image}],
        "containers": [{"name": "extract", "image": opm, "env": env_list({"CONTAINER_IMAGE": choice.image})}],
    }
    spec = {"managedBy": _RUNNER, "activeDeadlineSeconds": 600, "backoffLimit": 3, "template": {"spec": pod}}
    meta = {"labels": {**MANAGED, UNPACK_REF: name}, "ownerReferences": owners}
    return kube.ensure(new(*JOB, name, namespace, meta, spec=spec), "catalog")


def outcome(job: Obj) -> Obj:
    """A Job's Complete or Failed condition; empty while it runs."""
    conditions = [] if deleting(job) else dig(job, "status", "conditions", default=[])
    return next((each for each in conditions if each["type"] in ("Complete", "Failed")), {})


def _is_due_again(job: Obj, group: Obj) -> bool:
    parts = re.findall(r"(\d+)([hms])", annotations_of(group).get(_RETRY, ""))
    interval = sum(int(count) * {"h": 3600, "m": 60, "s": 1}[unit] for count, unit in parts)
    if not interval or outcome(job).get("type") != "Failed":
        return False
    return (datetime.now(UTC) - datetime.fromisoformat(outcome(job)["lastTransitionTime"])).total_seconds() > interval


class Unpacker(Controller):
    NAME = "olm-unpacker"
    FAULTS: ClassVar = {"bundle-unpack-failed": "the job that pulls a bundle runs past its deadline"}
    DELAYS: ClassVar = {"bundle-unpack": 0.2, "bundle-unpack-deadline": 0.5}

    def reconcile(self) -> None:
        jobs = [job for job in self.kube.items(*JOB) if job["spec"].get("managedBy") == _RUNNER]
        self.each([job for job in jobs if not outcome(job) and not deleting(job)], self._run)

    def _run(self, job: Obj) -> None:
        failing = self.fault("bundle-unpack-failed")
        if not self.elapsed("bundle-unpack-deadline" if failing else "bundle-unpack", job["metadata"]["uid"]):
            return
        status: Obj
        if failing:
            types, why = (
                ("FailureTarget", "Failed"),
                ("DeadlineExceeded", "Job was active longer than specified deadline"),
            )
            status = {"failed": 1}
        else:
            types, why = (
                ("SuccessCriteriaMet", "Complete"),
                ("CompletionsReached", "Reached expected number of succeeded pods"),
            )
            status = {"succeeded": 1, "completionTime": now()}
        status["conditions"] = stamped([], [condition(kind, True, *why) for kind in types])
        self.kube.set_status(job, {**status, "startTime": job["metadata"]["creationTimestamp"]})
