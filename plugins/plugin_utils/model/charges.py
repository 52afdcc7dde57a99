"""The pods that a workload's manifest stands for, and the GPUs that quota admission charges for them.

Manifests come from users, so every function here raises ValueError, saying what is wrong and where.
"""

from collections.abc import Iterable
from typing import Any

from .labels import is_gpu_resource
from .objects import Obj
from .pods import containers_of, gpu_requests, quantity, total
from .text import some
from .workloads.admission import admitted
from .workloads.builtin import embedded
from .workloads.kinds import KINDS, kind_of, known_templates
from .workloads.requests import path_to, strays
from .workloads.template import Template, names_gpus, title

MOST_OBJECTS = 100_000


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
    """Return every pod template in the objects. Kinds that are not in KINDS have none."""
    return known_templates(objects_in(manifests))


def charged(manifests: Any, beside: Iterable[Obj] | None = None) -> dict[str, int]:
    """Return the GPU resources that the objects hold while all of them run. A suspended Job counts as running.

    `beside` is the rest of their manifest, where their runtimes and the users of those may be.
    """
    if manifests is None:
        raise ValueError("Expected a Kubernetes object or a list of them, got nothing.")
    objects = objects_in(manifests)
    others = list(beside or ())
    templates = known_templates(objects, others)
    charges = list(map(_charge, templates))
    kinds = {obj["kind"] for obj in objects}
    counted = [each for each in templates if beside is not None or KINDS[each.owner["kind"]].used_by in ("", *kinds)]
    for obj, paths in strays(objects, counted, others):
        raise ValueError(f"{title(obj)} asks for GPUs at {some(paths)}, {_why_uncounted(obj, kinds)}")
    if beside is None:
        _check_runtimes(templates)
        _check_profiles(objects, templates)
    return dict(sorted(total(charges).items()))


def _check_runtimes(templates: list[Template]) -> None:
    """Raise ValueError for a service or job that leaves its GPUs to a runtime that is not at hand."""
    for template in templates:
        if template.unseen and not names_gpus(template.whole_spec):
            message = f"{title(template.owner)} takes its GPUs from a runtime that was not given: {template.unseen}."
            raise ValueError(f"{message} Pass that too, or state the GPUs here, with nvidia.com/gpu: 0 for none.")


def _check_profiles(objects: list[Obj], templates: list[Template]) -> None:
    """Raise ValueError for GPUs that a hardware profile may add, and that are not counted."""
    notebooks = admitted((each for obj in objects if obj["kind"] == "Notebook" for each in embedded(obj)), objects)
    for template in (*templates, *notebooks):
        if template.unseen_profile:
            raise ValueError(without_profile(template))
        for clash in filter(None, (each.clash for each in template.injections)):
            raise ValueError(clash)
    for template in (each for each in notebooks if each.implied):
        source = template.injections[0].source
        raise ValueError(f"{title(template.owner)} takes GPUs from {source}, {_why_uncounted(template.owner, set())}")


def without_profile(template: Template) -> str:
    """Return the refusal of a template whose hardware profile is not at hand."""
    return (
        f"{title(template.owner)} takes its GPUs from a HardwareProfile that was not given: {template.unseen_profile}. "
        "Pass that too, or state the GPUs here, with nvidia.com/gpu: 0 for none."
    )


def uncounted(manifests: Any) -> list[str]:
    """Return the services and jobs whose number of pods may be set by a runtime that is not among the objects."""
    open_ended = (each for each in pod_templates(manifests) if each.unseen and gpu_requests(each.whole_spec))
    return list(dict.fromkeys(f"{title(each.owner)}: {each.unseen}" for each in open_ended))


def _why_uncounted(obj: Obj, kinds: set[str]) -> str:
    if not (row := kind_of(obj)):
        countable = (kind for kind in KINDS if kind != "DaemonSet")
        return f"and its pods cannot be counted. These kinds can: {', '.join(countable)}."
    if row.used_by and row.used_by not in kinds:
        return f"and has no pods of its own. Pass it together with the {row.used_by} that uses it."
    return (
        "which cannot be counted. Ask for NVIDIA's or Intel's GPUs, in the resources of the container that uses them."
    )


def _charge(template: Template) -> dict[str, int]:
    subject, spec = title(template.owner), template.whole_spec
    for container in containers_of(spec):
        _check_resources(f"{subject}, container {container.get('name', '')}".strip(), container)
    _amounts(f"{subject}, overhead", spec.get("overhead"))
    each = gpu_requests(spec)
    if template.implied and template.notes and not each:
        path = path_to(template.owner, template.notes[0])
        raise ValueError(f"{subject} names GPUs in {path}, and its container asks for none. Add them to its limits.")
    if each and template.count is None:
        raise ValueError(f"{subject} runs a pod on every node, so its total depends on the cluster. Pass one Pod.")
    return {name: amount * template.count for name, amount in each.items()} if template.count else {}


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
