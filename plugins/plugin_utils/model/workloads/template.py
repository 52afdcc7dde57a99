"""One group of like pods in a manifest. Manifests come from users, so a fault is a ValueError that says where."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

from ..labels import is_gpu_resource
from ..objects import Obj, dig, merged
from ..pods import containers_of

AMOUNTS = ("requests", "limits")
KSERVE_SERVICES = ("InferenceService", "LLMInferenceService")


class Rules(IntEnum):
    """The rules that a manifest is rewritten by. Older ones serve only to recognize what a release has deployed."""

    GENERIC = 1  # no custom kind is known
    PREVIOUS = 2  # KServe's presets and namespace are not known, a canary inherits nothing, and a zero keeps its name
    CURRENT = 3


@dataclass(frozen=True)
class Injection:
    """What a webhook adds to a pod. Its selector wins over the pod's own."""

    source: str
    selector: Obj
    gpus: dict[str, int]
    container: str = ""  # the one that gets `gpus`
    clash: str = ""  # why the pod is invalid with what is added

    def applied(self, spec: Obj) -> Obj:
        resources = dict.fromkeys(AMOUNTS, self.gpus)
        containers = [
            merged(each, {"resources": resources}) if self.gpus and str(each.get("name")) == self.container else each
            for each in spec["containers"]
        ]
        return merged(spec, {"containers": containers, "nodeSelector": self.selector})


@dataclass(frozen=True)
class Template:
    """One pod template. `pod` is, or shares its containers with, the manifest: copy that before changing it."""

    owner: Obj
    pod: Obj  # holds `spec` and perhaps `metadata`; for a Pod, the Pod itself
    count: int | None  # the pods that run at once; None where the nodes or an unknown controller decide
    is_assembled: bool = False  # the kind has no pod template, so `pod` was put together from its fields
    store: Callable[[Obj], None] | None = None  # carries a changed `pod` over to the owner's other fields
    runtimes: tuple[Obj, ...] = ()  # the objects, such as a ServingRuntime, that `pod` is laid over
    base: Obj | None = None  # the pod spec that they give
    unseen: str = ""  # the path and name of a runtime that is not at hand, and could change its GPUs or its count
    derived: dict[str, int] | None = None  # the GPUs that the controller gives the first container, whatever it asks
    implied: int = 0  # the GPUs that the first container is meant to have, if it asks for none
    least: int = 1  # the GPUs that a GPU container's own settings need
    main: tuple[str, ...] | None = None  # the containers that may get a GPU unasked; None for all
    part: str = ""  # such as `transformer`: another name for the first container
    notes: tuple[Obj, ...] = ()  # mappings that name GPU resources, and that `store` keeps in step
    injections: tuple[Injection, ...] = ()
    unseen_profile: str = ""  # the path and name of a hardware profile that is not at hand, and would set its GPUs
    is_worker: bool = False  # of an LLMInferenceService: the pods that follow a group's leader
    is_for_cpus: bool = False  # its model server cannot use a GPU

    @property
    def spec(self) -> Obj:
        return self.pod["spec"]

    @property
    def whole_spec(self) -> Obj:
        """Return the spec that the pods get, with what a runtime, webhooks and the controller add."""
        spec = overlaid(self.base, self.spec) if self.base else self.spec
        for injection in self.injections:
            spec = injection.applied(spec)
        if self.derived is None:
            return spec
        first, *others = spec["containers"]
        return {**spec, "containers": [{**first, "resources": {"limits": self.derived}}, *others]}


def title(obj: Obj) -> str:
    return f"{obj['kind']} {dig(obj, 'metadata', 'name', default='')}".strip()


def is_mappings(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def mapping_at(owner: Obj, holder: Any, *path: str) -> Obj:
    """Return the mapping at a path, or an empty one where there is nothing."""
    for key in path:
        holder = dig(holder, key, default={})
        if not isinstance(holder, dict):
            raise ValueError(f"{title(owner)}: {key} must be a mapping. Check its indentation.")
    return holder


def mappings_at(owner: Obj, holder: Any, *path: str) -> list[Obj]:
    found = dig(holder, *path, default=[])
    if not is_mappings(found):
        raise ValueError(f"{title(owner)}: {path[-1]} must be a list of mappings. Check its indentation.")
    return found


def made_at(holder: Obj, *path: str) -> Obj:
    """Return the mapping at a path, after adding what is missing of it."""
    for key in path:
        if holder.get(key) is None:
            holder[key] = {}
        holder = holder[key]
    return holder


def count_at(owner: Obj, holder: Any, key: str, default: int = 1) -> int:
    value = dig(holder, key, default=default)
    if not str(value).isdecimal():
        raise ValueError(f"{title(owner)}: {key} must be a whole number, and is {value!r}.")
    return int(value)


def pod_spec_at(owner: Obj, holder: Any, *path: str) -> Obj:
    """Return a pod spec that may be partial or missing, once its lists of containers are known to be sound."""
    spec = mapping_at(owner, holder, *path)
    for part in ("initContainers", "containers"):
        mappings_at(owner, spec, part)
    return spec


def gpu_names(container: Obj) -> list[str]:
    """Return the GPU resources that a container names, whatever their amounts."""
    amounts = (dig(container, "resources", part) for part in AMOUNTS)
    return [name for each in amounts if isinstance(each, dict) for name in each if is_gpu_resource(str(name))]


def names_gpus(spec: Obj) -> bool:
    return any(map(gpu_names, containers_of(spec)))


def overlaid(base: Obj, over: Obj) -> Obj:
    """Return one pod spec laid over another, as a strategic merge does: containers by name, other lists whole."""
    result = merged(base, over)
    for part in ("initContainers", "containers"):
        under = {str(each.get("name")): each for each in base.get(part) or ()}
        own = [merged(under.pop(str(each.get("name")), {}), each) for each in over.get(part) or ()]
        if own or under:
            result[part] = [*own, *under.values()]
    return result


def within_reach(user: Obj, candidates: Iterable[Obj]) -> list[Obj]:
    """Return the candidates that are in an object's namespace, or in none."""
    own = dig(user, "metadata", "namespace")
    return [each for each in candidates if not own or dig(each, "metadata", "namespace", default=own) == own]


def named(name: Any, candidates: Iterable[Obj]) -> Obj | None:
    return next((each for each in candidates if name and dig(each, "metadata", "name") == name), None)
