"""What Argo CD reads from an object's annotations, and the order in which it syncs objects."""

import re
from dataclasses import dataclass

from lab.api import Obj
from lab.argocd_health import group_kind
from lab.objects import annotations_of, name_of

PREFIX = "argocd.argoproj.io"
CRD = ("apiextensions.k8s.io", "CustomResourceDefinition")
PHASES = ("PreSync", "Sync", "PostSync", "SyncFail")
# Those that have an effect on one object. Argo CD ignores any other without a word.
OPTIONS = {
    *("Delete=confirm", "Delete=false", "Prune=confirm", "Prune=false", "PruneLast=true"),
    *("Force=true", "Replace=true", "ServerSideApply=false", "ServerSideApply=true"),
    *("SkipDryRunOnMissingResource=true", "Validate=false"),
}
_KINDS = (
    *("Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodDisruptionBudget", "ServiceAccount", "Secret"),
    *("ConfigMap", "StorageClass", "PersistentVolume", "PersistentVolumeClaim", "CustomResourceDefinition"),
    *("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "Service", "DaemonSet", "Pod"),
    *("ReplicationController", "ReplicaSet", "Deployment", "HorizontalPodAutoscaler", "StatefulSet", "Job", "CronJob"),
    *("IngressClass", "Ingress", "APIService"),
)


@dataclass
class Task:
    obj: Obj  # as in Git, or for a task that prunes, as in the cluster
    phase: str
    wave: int
    prunes: bool = False


def listed(obj: Obj, annotation: str) -> list[str]:
    words = annotations_of(obj).get(f"{PREFIX}/{annotation}", "").split(",")
    return [word.strip() for word in words if word.strip()]


def has_option(obj: Obj, option: str) -> bool:
    return option in listed(obj, "sync-options")


def is_hook(obj: Obj) -> bool:
    """Also true of an object marked Skip, which has no phase."""
    return f"{PREFIX}/hook" in annotations_of(obj)


def delete_policies(hook: Obj) -> set[str]:
    known = {"BeforeHookCreation", "HookSucceeded", "HookFailed"}
    return known.intersection(listed(hook, "hook-delete-policy")) or {"BeforeHookCreation"}


def title(obj: Obj) -> str:
    return "/".join(filter(None, [obj["kind"], obj["metadata"].get("namespace"), name_of(obj)]))


def needs(obj: Obj, other: Obj) -> bool:
    """Whether `other` is the object's Namespace or CRD."""
    if group_kind(other) == CRD:
        return (other["spec"]["group"], other["spec"]["names"]["kind"]) == group_kind(obj)
    return group_kind(other) == ("", "Namespace") and name_of(other) == obj["metadata"].get("namespace")


def ordered(targets: list[Obj], pruned: list[Obj]) -> list[Task]:
    """Tasks by phase, wave, kind and name. A Namespace or CRD moves up to its first user."""
    tasks = [
        Task(obj, phase, _wave(obj))
        for obj in targets
        for phase in PHASES
        if phase in (listed(obj, "hook") if is_hook(obj) else ["Sync"])
    ]
    waves = sorted({_wave(obj) for obj in pruned})
    backwards = dict(zip(waves, reversed(waves), strict=True))
    last = max([0, *waves, *(task.wave for task in tasks if task.phase == "Sync")]) + 1
    for obj in pruned:
        tasks.append(Task(obj, "Sync", last if has_option(obj, "PruneLast=true") else backwards[_wave(obj)], True))
    tasks.sort(key=_rank)
    for task in [task for task in tasks if not task.prunes]:
        place = tasks.index(task)
        first = next((user for user in tasks[:place] if not user.prunes and needs(user.obj, task.obj)), None)
        if first:
            tasks.insert(tasks.index(first), tasks.pop(place))
            task.phase, task.wave = first.phase, first.wave
    return tasks


def _wave(obj: Obj) -> int:
    text = annotations_of(obj).get(f"{PREFIX}/sync-wave", "")
    return int(text) if re.fullmatch(r"[+-]?\d+", text) else 0


def _rank(task: Task) -> tuple[int, int, int, str]:
    kind = task.obj["kind"]
    return PHASES.index(task.phase), task.wave, (*_KINDS, kind).index(kind), name_of(task.obj)
