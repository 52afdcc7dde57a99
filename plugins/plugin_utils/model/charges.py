"""The pods that a workload's manifest stands for, and the GPUs that quota admission charges for them.

Manifests come from users, so every function here raises ValueError, saying what is wrong and where.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from .labels import is_gpu_resource
from .objects import Obj, dig
from .pods import containers_of, gpu_requests, is_finished, quantity, total

MOST_OBJECTS = 100_000
_REPLICATED = ("Deployment", "StatefulSet", "ReplicaSet", "ReplicationController", "DeploymentConfig")
WORKLOAD_KINDS = ("Pod", *_REPLICATED, "DaemonSet", "Job", "CronJob", "JobSet")


@dataclass(frozen=True)
class Template:
    """One pod template. `pod` is the very mapping inside the manifest, so copy the manifest before changing it."""

    owner: Obj
    pod: Obj  # holds `spec` and perhaps `metadata`; for a Pod, the Pod itself
    count: int | None  # the pods that run at once; None for a DaemonSet, where the nodes decide

    @property
    def spec(self) -> Obj:
        return self.pod["spec"]


def title(obj: Obj) -> str:
    return f"{obj['kind']} {dig(obj, 'metadata', 'name', default='')}".strip()


def objects_in(manifests: Any) -> list[Obj]:
    """Return the objects of one manifest, a List, or a list of either. Empty documents are passed over."""
    found: list[Obj] = []
    pending = [manifests]
    while pending:
        item = pending.pop()
        if isinstance(item, list):
            pending += reversed(item)
        elif isinstance(item, dict) and isinstance(item.get("kind"), str):
            if item["kind"].endswith("List") and "items" in item:
                pending.append(item["items"])
            else:
                found.append(item)
        elif item is not None:
            got = "a mapping with no kind" if isinstance(item, dict) else f"a {type(item).__name__}"
            raise ValueError(f"Expected a Kubernetes object or a list of them, got {got}.")
        if len(found) + len(pending) > MOST_OBJECTS:
            raise ValueError(f"There are more objects than the limit of {MOST_OBJECTS}.")
    return found


def pod_templates(manifests: Any) -> list[Template]:
    """Return every pod template in the objects. Kinds that are not in WORKLOAD_KINDS have none."""
    found = []
    for obj in objects_in(manifests):
        for pod, count in _templates(obj):
            containers = dig(pod, "spec", "containers")
            if not containers or not _is_mappings(containers):
                raise ValueError(f"{title(obj)} has no pod spec with a list of containers. Check its indentation.")
            if not _is_mappings(pod["spec"].get("initContainers") or []):
                raise ValueError(f"{title(obj)}: initContainers must be a list of containers.")
            found.append(Template(obj, pod, count))
    return found


def charged(manifests: Any) -> dict[str, int]:
    """Return the GPU resources that the objects hold while all of them run. A suspended Job counts as running."""
    if manifests is None:
        raise ValueError("Expected a Kubernetes object or a list of them, got nothing.")
    objects = objects_in(manifests)
    for obj in objects:
        if obj["kind"] not in WORKLOAD_KINDS and _asks_for_gpus(obj.get("spec")):
            known = ", ".join(WORKLOAD_KINDS)
            raise ValueError(f"{title(obj)} asks for GPUs, and its pods cannot be counted. These kinds can: {known}.")
    return dict(sorted(total(map(_charge, pod_templates(objects))).items()))


def _charge(template: Template) -> dict[str, int]:
    subject = title(template.owner)
    for container in containers_of(template.spec):
        _check_resources(f"{subject}, container {container.get('name', '')}".strip(), container)
    _amounts(f"{subject}, overhead", template.spec.get("overhead"))
    each = gpu_requests(template.spec)
    if each and template.count is None:
        raise ValueError(f"{subject} runs a pod on every node, so its total depends on the cluster. Pass one Pod.")
    return {name: amount * template.count for name, amount in each.items()} if template.count else {}


def _templates(obj: Obj) -> Iterator[tuple[Any, int | None]]:
    kind = obj["kind"]
    if kind == "Pod":
        yield obj, 0 if is_finished(obj) else 1
    elif kind in _REPLICATED:
        yield dig(obj, "spec", "template"), _count(obj, obj.get("spec"), "replicas")
    elif kind == "DaemonSet":
        yield dig(obj, "spec", "template"), None
    elif kind == "Job":
        yield _job(obj, obj)
    elif kind == "CronJob":
        yield _job(obj, dig(obj, "spec", "jobTemplate"))
    elif kind == "JobSet":
        groups = dig(obj, "spec", "replicatedJobs")
        if not groups or not _is_mappings(groups):
            raise ValueError(f"{title(obj)} has no list of replicatedJobs.")
        for group in groups:
            pod, count = _job(obj, group.get("template"))
            yield pod, count * _count(obj, group, "replicas")


def _job(owner: Obj, job: Any) -> tuple[Any, int]:
    """Return a Job's pod template and how many pods run at once, which is never more than its completions."""
    spec = dig(job, "spec")
    parallelism = _count(owner, spec, "parallelism")
    return dig(spec, "template"), min(parallelism, _count(owner, spec, "completions", parallelism))


def _count(owner: Obj, holder: Any, key: str, default: int = 1) -> int:
    value = dig(holder, key, default=default)
    if not str(value).isdecimal():
        raise ValueError(f"{title(owner)}: {key} must be a whole number, and is {value!r}.")
    return int(value)


def _check_resources(subject: str, container: Obj) -> None:
    """Raise ValueError if a container's resources are malformed, or a GPU request lacks an equal limit."""
    resources = container.get("resources") or {}
    if not isinstance(resources, dict):
        raise ValueError(f"{subject}: resources must be a mapping.")
    for key in (*(container.keys() & {"limits", "requests"}), *filter(is_gpu_resource, (*container, *resources))):
        raise ValueError(f"{subject}: {key} is not in its place under resources. Check its indentation.")
    limits = _amounts(subject, resources.get("limits"))
    for name, amount in _amounts(subject, resources.get("requests")).items():
        if limits.get(name) != amount:
            raise ValueError(f"{subject}: Kubernetes refuses a request for {name} without an equal limit. Set both.")


def _amounts(subject: str, given: Any) -> dict[str, int]:
    if not isinstance(given or {}, dict):
        raise ValueError(f"{subject}: expected a mapping from resource names to amounts.")
    return {name: units(f"{subject}: {name}", value) for name, value in (given or {}).items() if is_gpu_resource(name)}


def units(subject: str, value: Any) -> int:
    """Return a quantity of GPUs or slices."""
    try:
        amount = quantity(value)
        if amount >= 0 and amount % 1 == 0:
            return int(amount)
    except ArithmeticError:
        pass
    raise ValueError(f"{subject} must be a whole number, and is {value!r}.")


def _is_mappings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _asks_for_gpus(value: Any) -> bool:
    if isinstance(value, list):
        return any(map(_asks_for_gpus, value))
    if not isinstance(value, dict):
        return False
    amounts = (dig(value, "resources", part) for part in ("limits", "requests"))
    named = (name for each in amounts if isinstance(each, dict) for name in each)
    return any(map(is_gpu_resource, named)) or _asks_for_gpus(list(value.values()))
