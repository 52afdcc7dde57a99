"""GPU workloads whose pods or Jobs are refused, of the kinds that a live cluster is not asked to list."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import islice

from ...model.findings import Finding
from ...model.kinds import DEPLOYMENT, Kind
from ...model.objects import Obj, condition, dig, is_deleting, name_of, namespace_of, ref
from ...model.snapshot import Objects, Query
from ..causes import CREATION, explained
from ..rules import Rule
from ..view import View, last_seen
from .signs import gpu_wish
from .workloads import is_recent

RARE_CONTROLLERS = {
    kind.name: kind
    for kind in (
        Kind("apps/v1", "ReplicaSet", "replicasets"),
        Kind("v1", "ReplicationController", "replicationcontrollers"),
        Kind("batch/v1", "CronJob", "cronjobs"),
    )
}
_MOST = 50  # objects that are read from a live cluster, and that are reported


def _deployments(view: View) -> set[tuple[str, str]]:
    return {(namespace_of(each), name_of(each)) for each in view.seen(DEPLOYMENT)}


def _has_deployment(view: View, kind: str, namespace: str, name: str) -> bool:
    return kind == "ReplicaSet" and (namespace, name.rpartition("-")[0]) in view.once(_deployments)


def _candidates(view: View) -> list[Obj]:
    """Return all that saved files hold. Of a live cluster, return those that an event says have just been refused."""
    if isinstance(view.source, Objects):
        saved = (obj for kind in RARE_CONTROLLERS.values() for obj in view.source.load(Query(kind)).objects.values())
        return [obj for obj in saved if not _has_deployment(view, obj["kind"], namespace_of(obj), name_of(obj))]
    named = [
        key
        for key, events in view.warnings.items()
        if key[0] in RARE_CONTROLLERS and not _has_deployment(view, *key)
        if any(each.get("reason") == "FailedCreate" for each in events)
    ]
    if len(named) > _MOST:
        view.unexamined.add(f"the refused ReplicaSets, ReplicationControllers and CronJobs after the first {_MOST}")
    found = (view.one(RARE_CONTROLLERS[kind], name, namespace) for kind, namespace, name in named[:_MOST])
    return list(filter(None, found))


def _refusal(view: View, obj: Obj) -> str:
    """Return why a controller's pods are refused. A CronJob has only an event, which a later Job outdates."""
    if obj["kind"] != "CronJob":
        failed = condition(obj, "ReplicaFailure") if dig(obj, "spec", "replicas") != 0 else None
        return str(dig(failed, "message", default=""))
    event = next(iter(view.events(obj, "FailedCreate")), None)
    if not event or not is_recent(view, event) or dig(obj, "spec", "suspend"):
        return ""
    with suppress(TypeError, ValueError):
        # That is when the last Job was due, so a refusal in the same minute was of a Job that a retry has made.
        due = datetime.fromisoformat(dig(obj, "status", "lastScheduleTime"))
        if datetime.fromisoformat(last_seen(event)) < due + timedelta(minutes=1):
            return ""
    return event.get("message") or ""


def refused_controllers(view: View) -> list[tuple[Obj, str]]:
    """Return each such controller that wants GPUs, with the refusal."""
    standing = (obj for obj in _candidates(view) if not is_deleting(obj))
    templates = ((obj, dig(dig(obj, "spec", "jobTemplate") or obj, "spec", "template")) for obj in standing)
    wanting = (obj for obj, template in templates if template and gpu_wish(template))
    return list(islice(((obj, said) for obj in wanting if (said := _refusal(view, obj))), _MOST))


def refusals(view: View) -> Iterator[Finding]:
    return (explained(ref(obj), said, CREATION, {}) for obj, said in view.once(refused_controllers))


RULES = (Rule("pod", refusals, reach="edge"),)
