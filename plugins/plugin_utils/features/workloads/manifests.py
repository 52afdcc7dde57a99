"""Rewrites an ordinary manifest so that it runs on a pool. Each fault is a ValueError that says what and where."""

import json
from collections.abc import Iterator
from typing import Any, Protocol

from ...model.charges import WORKLOAD_KINDS, Template, objects_in, pod_templates, title, units
from ...model.labels import is_gpu_resource
from ...model.objects import Obj, dig
from ...model.pods import containers_of
from ...model.text import some
from ...spec.workloads import Workload

_AMOUNTS = ("requests", "limits")
# Keys that are often indented wrongly, and what each belongs under. A lenient client drops them silently.
_PARENTS = {
    **dict.fromkeys(_AMOUNTS, "resources"),
    **dict.fromkeys(("seLinuxOptions", "capabilities", "privileged", "runAsUser", "runAsNonRoot"), "securityContext"),
}
_SHAPES = {"resources": dict, "securityContext": dict, "nodeSelector": dict, "tolerations": list}


class Target(Protocol):
    def resource(self, asked: str, count: int) -> str:
        """Return the resource name under which a container gets `count` GPUs.

        `asked` is the name in the manifest, if any.
        """

    def finished(self, template: Obj) -> Obj:
        """Return the pod template with everything else that the pool needs."""


def templates_in(objects: list[Obj]) -> list[Template]:
    """Return the pod templates of the known kinds, and any that another kind embeds, as a PyTorchJob does."""
    others = (obj for obj in objects if obj["kind"] not in WORKLOAD_KINDS)
    return [*pod_templates(objects), *(Template(obj, pod, None) for obj in others for pod in _embedded(obj))]


def _embedded(value: Any) -> Iterator[Obj]:
    containers = dig(value, "spec", "containers")
    if isinstance(containers, list):
        if all(isinstance(container, dict) for container in containers_of(value["spec"])):
            yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _embedded(item)


def _subject(template: Template, container: Obj) -> str:
    return f"{title(template.owner)}, container {container.get('name', '')}".strip()


def _misplaced(holder: Obj, is_container: bool) -> Iterator[str]:
    owner = "" if is_container else "a container's "
    for key, value in holder.items():
        if key in _PARENTS:
            yield f"{key} belongs under {owner}{_PARENTS[key]}"
        elif is_gpu_resource(key):
            yield f"{key} belongs under {owner}resources.limits"
        elif value is not None and not isinstance(value, _SHAPES.get(key, object)):
            yield f"{key} must be a {'list' if _SHAPES[key] is list else 'mapping'}"
    if isinstance(holder.get("resources"), dict):
        for key, value in holder["resources"].items():
            if is_gpu_resource(key):
                yield f"{key} belongs under {owner}resources.limits"
            elif key in _AMOUNTS and not isinstance(value or {}, dict):
                yield f"resources.{key} must be a mapping"
            elif key in _AMOUNTS and not is_container and any(map(is_gpu_resource, value or ())):
                yield f"resources.{key} belongs under a container"
    if not isinstance(dig(holder, "securityContext", "seLinuxOptions", default={}), dict):
        yield "securityContext.seLinuxOptions must be a mapping"
    if isinstance(holder.get("tolerations"), list) and not all(isinstance(t, dict) for t in holder["tolerations"]):
        yield "each of tolerations must be a mapping"


def _check_shape(templates: list[Template]) -> None:
    faults = []
    for template in templates:
        holders = [(f"{title(template.owner)}, pod spec", template.spec)]
        holders += ((_subject(template, container), container) for container in containers_of(template.spec))
        for subject, holder in holders:
            if found := list(_misplaced(holder, holder is not template.spec)):
                faults.append(f"{subject}: {'; '.join(found)}.")
    if faults:
        raise ValueError(f"{' '.join(faults)} Correct the indentation.")


def _asked(template: Template, container: Obj) -> dict[str, int]:
    subject = _subject(template, container)
    asked: dict[str, int] = {}
    for part in _AMOUNTS:
        for name, value in dig(container, "resources", part, default={}).items():
            if is_gpu_resource(name):
                count = units(f"{subject}: {name}", value)
                if asked.setdefault(name, count) != count:
                    raise ValueError(f"{subject}: its request and its limit for {name} differ. Make them equal.")
    return {name: count for name, count in asked.items() if count}


def _chosen(templates: list[Template], wanted: str) -> str | None:
    """Return the name of the containers that get GPUs without asking for them."""
    everyone = [(template, container) for template in templates for container in containers_of(template.spec)]
    names = list(dict.fromkeys(str(container.get("name", "")) for _, container in everyone))
    if wanted and wanted not in names:
        raise ValueError(f"The manifest has no container named {wanted}. Its containers are {some(names)}.")
    if wanted or any(_asked(*pair) for pair in everyone):
        return wanted or None
    main = list(dict.fromkeys(str(c.get("name", "")) for template in templates for c in template.spec["containers"]))
    if len(main) > 1:
        raise ValueError(f"None of the manifest's containers asks for a GPU. Set container to one of {some(main)}.")
    return main[0]


def _grant(container: Obj, amounts: dict[str, int]) -> None:
    resources = container["resources"] = container.get("resources") or {}
    for part in _AMOUNTS:
        others = {name: value for name, value in (resources.get(part) or {}).items() if not is_gpu_resource(name)}
        resources[part] = {**others, **amounts}


def rewritten(manifests: Any, workload: Workload, target: Target) -> Any:
    """Return a copy of one manifest or several. Only the pod templates that hold a GPU container differ."""
    result = json.loads(json.dumps(manifests))  # unlike deepcopy, this separates values that YAML aliases share
    templates = [template for template in templates_in(objects_in(result)) if template.spec["containers"]]
    if not templates:
        raise ValueError("The manifest has no pod or pod template, so nothing in it can have a GPU.")
    _check_shape(templates)
    chosen = _chosen(templates, workload.container)
    for template in templates:
        has_gpus = False
        for container in containers_of(template.spec):
            asked, is_chosen = _asked(template, container), str(container.get("name", "")) == chosen
            if asked or is_chosen:
                given = workload.gpus if is_chosen or not workload.container else None
                counts = {name: given or count for name, count in (asked or {"": 1}).items()}
                amounts = {target.resource(name, count): count for name, count in counts.items()}
                if len(amounts) < len(counts):
                    raise ValueError(f"{_subject(template, container)} asks for {some(counts)}. Keep one of them.")
                _grant(container, amounts)
                has_gpus = True
        if has_gpus:
            template.pod["spec"] = {key: value for key, value in template.spec.items() if value is not None}
            template.pod.update(target.finished(template.pod))
    return result
