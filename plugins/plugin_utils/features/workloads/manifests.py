"""Rewrites an ordinary manifest so that it runs on a pool. Each fault is a ValueError that says what and where."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Protocol

from ...model.charges import objects_in, without_profile
from ...model.labels import is_gpu_resource
from ...model.objects import Obj, dig
from ...model.pods import containers_of, gpu_requests, total
from ...model.text import some
from ...model.workloads.admission import admitted
from ...model.workloads.builtin import embedded
from ...model.workloads.counts import keep_in_step, largest
from ...model.workloads.kinds import kind_of, known_templates
from ...model.workloads.kserve import declare_resources
from ...model.workloads.kserve_runtimes import is_meshed
from ...model.workloads.ray import wrapped
from ...model.workloads.requests import gang_minimum, strays
from ...model.workloads.template import AMOUNTS, Rules, Template, gpu_names, names_gpus, title
from ...spec.workloads import Workload
from .overrides import judged_through_services, rename_zeros
from .recipients import asked_by, chosen_containers
from .shape import check_shape, subject_of

_PARTS_OF_A_GPU = {
    "HAMi": ("nvidia.com/gpumem", "nvidia.com/gpucores"),
    "Intel's GPU Aware Scheduling": ("gpu.intel.com/millicores", "gpu.intel.com/memory.max", "gpu.intel.com/tiles"),
}


class Target(Protocol):
    def resource(self, asked: str, count: int) -> str:
        """Return the resource name under which a container gets `count` GPUs.

        `asked` is the name in the manifest, if any.
        """

    def finished(self, template: Obj) -> Obj:
        """Return the pod template with everything else that the pool needs."""

    def obstacle(self, spec: Obj) -> str | None:
        """Return why no node of the pool can take a pod with this spec, or None if one may."""


def templates_in(objects: list[Obj], rules: Rules = Rules.CURRENT, beside: Sequence[Obj] = ()) -> list[Template]:
    """Return the pod templates of the known kinds, and any that another kind embeds, as a PyTorchJob does."""
    generic = rules is Rules.GENERIC
    rows = [(obj, kind_of(obj)) for obj in objects]
    known = {id(obj): obj for obj, row in rows if row and not (generic and row.group)}
    unknown = [obj for obj in objects if id(obj) not in known]
    if generic:
        return [*known_templates(list(known.values())), *(template for obj in unknown for template in embedded(obj))]
    others = admitted((template for obj in unknown for template in wrapped(obj)), [*unknown, *beside])
    return [*known_templates(list(known.values()), [*unknown, *beside], rules), *others]


def _grant(container: Obj, amounts: dict[str, int]) -> None:
    resources = container["resources"] = container.get("resources") or {}
    for part in AMOUNTS:
        others = {name: value for name, value in (resources.get(part) or {}).items() if not is_gpu_resource(name)}
        resources[part] = {**others, **amounts}


def _granted(template: Template, chosen: list[Obj], workload: Workload, target: Target) -> bool:
    """Give a template's GPU containers the pool's resource, and return whether it has any."""
    has_gpus = False
    for container in containers_of(template.spec):
        asked, is_chosen = asked_by(template, container), any(container is each for each in chosen)
        implied = template.implied if container is template.spec["containers"][0] else 0
        for provider, starts in _PARTS_OF_A_GPU.items():
            if parts := [name for name in asked if name.startswith(starts)]:
                message = f"{subject_of(template, container)} asks for {some(parts)}, which only {provider} offers."
                raise ValueError(f"{message} Take that out, and use a pool with MIG or sharing.")
        if asked or is_chosen or implied:
            given = workload.gpus if is_chosen or not workload.container else None
            if given and given < template.least:
                message = f"{subject_of(template, container)}: its parallelism needs {template.least} GPUs in each pod"
                raise ValueError(f"{message}, and gpus is {given}. Make them agree.")
            counts = {name: given or count for name, count in (asked or {"": implied or template.least}).items()}
            amounts = {target.resource(name, count): count for name, count in counts.items()}
            if len(amounts) < len(counts):
                raise ValueError(f"{subject_of(template, container)} asks for {some(counts)}. Keep one of them.")
            _grant(container, amounts)
            has_gpus = True
    return has_gpus


def _place(template: Template, target: Target) -> None:
    spec = {key: value for key, value in template.spec.items() if value is not None}
    if "tolerations" not in spec and (inherited := dig(template.base, "tolerations")):
        spec["tolerations"] = inherited  # a list of its own replaces the runtime's
    template.pod["spec"] = spec
    template.pod.update(target.finished(template.pod))
    if template.store:
        template.store(template.pod)


def _with_fixed_runtime(template: Template, beside: Sequence[Obj]) -> Template:
    """Return a template as one that must ask for its own GPUs, if its runtime is not ours to rewrite."""
    if not any(runtime is each for runtime in template.runtimes for each in beside):
        return template
    first = template.spec["containers"][0]
    inherited = (
        0
        if template.main == () or gpu_names(first)
        else sum(asked_by(template, template.whole_spec["containers"][0]).values())
    )
    return replace(template, runtimes=(), implied=template.implied or inherited)


def _amounts_differ(container: Obj) -> bool:
    pairs = ({str(dig(container, "resources", part, name)) for part in AMOUNTS} for name in gpu_names(container))
    return any(len(pair - {"None"}) > 1 for pair in pairs)


def _check_result(templates: list[Template], workload: Workload, target: Target) -> None:
    """Refuse pods that, with all that their runtimes and controllers add, could not run as the workload says."""
    in_use = judged_through_services(templates)
    for template in templates:
        spec, subject = template.whole_spec, title(template.owner)
        first = template.spec["containers"][0] if template.spec["containers"] else {}
        is_zeroed = template.runtimes and gpu_names(first) and not asked_by(template, first)
        if is_zeroed and any(_amounts_differ(each) for each in containers_of(spec)):
            message = f"{subject} sets {gpu_names(first)[0]} to 0, over the GPUs of {title(template.runtimes[-1])}."
            raise ValueError(f"{message} Take that out, or state the GPUs that it needs.")
        if not any(asked_by(template, each) for each in containers_of(spec)):
            continue
        for injection in template.injections:
            if obstacle := target.obstacle({"nodeSelector": injection.selector}):
                raise ValueError(f"{subject}, through {injection.source}: {obstacle}")
            for name in (name for name in injection.gpus if target.resource(name, 1) != name):
                message = f"{subject}: {injection.source} adds a request for {name}, which is not the pool's."
                raise ValueError(f"{message} Name a profile of this pool, or none.")
        if id(template.owner) not in in_use and (obstacle := target.obstacle(spec)):
            raise ValueError(f"{subject}: {obstacle}")
        for name in gpu_requests(spec) if template.runtimes and template.derived is None else ():
            if target.resource(name, 1) != name:
                message = (
                    f"{subject}: {title(template.runtimes[-1])} adds a request for {name}, which is not the pool's."
                )
                raise ValueError(f"{message} Put that runtime in this manifest, or take the request out of it.")
        for name, count in (template.derived or {}).items():
            target.resource(name, count)
            most = max(sum((each.derived or {}).values()) for each in templates if each.owner is template.owner)
            if workload.gpus not in (None, most):
                message = f"{subject}: KServe gives a pod {most} GPUs, from workerSpec's tensorParallelSize and"
                raise ValueError(f"{message} pipelineParallelSize, and gpus is {workload.gpus}. Make them agree.")


def _asked_in(templates: list[Template]) -> dict[str, int]:
    """Return the GPUs that one pod of each template asks for, added up."""
    return total(asked_by(template, each) for template in templates for each in containers_of(template.whole_spec))


def _check_gangs(objects: list[Obj], before: dict[str, int], after: dict[str, int]) -> None:
    """Refuse a PodGroup that would wait for GPUs that its pods no longer ask for."""
    for obj in objects:
        for name in gang_minimum(obj):
            if after.get(name, 0) < before.get(name, 1):
                message = f"{title(obj)} waits for {name} in spec.minResources, and on this pool its pods ask for fewer"
                raise ValueError(f"{message} or none. Make its pods and it state what they get, or take that out.")


def _without_pods(objects: list[Obj]) -> str:
    """Return the refusal of a manifest that has no pod template."""
    for obj in (each for each in objects if is_meshed(each, None)):
        return f"{title(obj)} runs on ModelMesh, in the pods of its ServingRuntime. Pass that runtime too."
    return "The manifest has no pod or pod template, so nothing in it can have a GPU."


def rewritten(
    manifests: Any, workload: Workload, target: Target, rules: Rules = Rules.CURRENT, beside: Sequence[Obj] = ()
) -> Any:
    """Return a copy of one manifest or several. Only what describes pods with a GPU container differs.

    `beside` holds runtimes, hardware profiles and DRA claims from elsewhere, which are only read.
    """
    result = json.loads(json.dumps(manifests))  # unlike deepcopy, this separates values that YAML aliases share
    objects, generic = objects_in(result), rules is Rules.GENERIC
    templates = [template for template in templates_in(objects, rules, beside) if template.spec["containers"]]
    check_shape(templates)
    templates = [_with_fixed_runtime(template, beside) for template in templates]
    for obj, paths in strays(objects, templates, beside) if rules is Rules.CURRENT else ():
        message = f"{title(obj)} asks for GPUs at {some(paths)}, which cannot be rewritten for the pool."
        raise ValueError(f"{message} Ask for nvidia.com/gpu in a container's resources, or apply the object yourself.")
    if not templates:
        raise ValueError(_without_pods(objects))
    chosen = chosen_containers(templates, workload.container)
    # A Notebook is placed like any pod template: its own request wins over a profile that is not at hand.
    for template in (each for each in templates if each.unseen_profile and each.is_assembled):
        if not (workload.gpus and any(mine is each for mine in template.spec["containers"] for each in chosen)):
            raise ValueError(without_profile(template))
    gangs = [] if generic else list(filter(gang_minimum, objects))
    before, asked = largest(templates), _asked_in(templates) if gangs else {}
    granted = [_granted(template, chosen, workload, target) for template in templates]
    for template in (each for each, has_gpus in zip(templates, granted, strict=True) if has_gpus):
        _place(template, target)
    for template in templates_in(objects, rules, beside):
        inherits = template.base and names_gpus(template.base) and not names_gpus(template.spec)
        if inherits and template.spec.keys() & {"tolerations", "nodeSelector"}:  # these would replace the pool's
            _place(template, target)
        if rules is Rules.CURRENT:
            rename_zeros(template)
            declare_resources(template.owner)
    templates = templates_in(objects, rules, beside)
    _check_result(templates, workload, target)
    if gangs:
        _check_gangs(gangs, asked, _asked_in(templates))
    after = largest(templates)
    owned: dict[int, list[Template]] = {}
    for template in () if generic else templates:
        judged = template if rules is Rules.CURRENT else replace(template, base=None)  # a runtime's can only refuse
        owned.setdefault(id(template.owner), []).append(judged)
    in_use = judged_through_services(templates)
    for key, own in owned.items():
        if key not in in_use and before.get(key, 0) != after[key]:
            keep_in_step(own[0].owner, own, before.get(key, 0), after[key])
    return result
