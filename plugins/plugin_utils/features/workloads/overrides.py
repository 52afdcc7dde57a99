"""What a service overrides of its runtime, and must still override once both are rewritten."""

from ...model.objects import dig
from ...model.pods import containers_of
from ...model.workloads.template import AMOUNTS, KSERVE_SERVICES, Template, gpu_names
from .recipients import asked_by


def judged_through_services(templates: list[Template]) -> set[int]:
    """Return the `id` of each KServe runtime in use. Its settings count only as its services leave them."""
    return {id(runtime) for each in templates if each.owner["kind"] in KSERVE_SERVICES for runtime in each.runtimes}


def rename_zeros(template: Template) -> None:
    """Make a container that states no GPUs do so under the name that its runtime asks for, or it would get those."""
    if template.owner["kind"] not in KSERVE_SERVICES or template.derived is not None:
        return
    under = {str(each.get("name")): each for each in containers_of(template.base or {})}
    for container in containers_of(template.spec):
        zeros = gpu_names(container)
        inherited = asked_by(template, under.get(str(container.get("name")), {})) if zeros else {}
        if inherited.keys() - zeros and not asked_by(template, container):
            for part in AMOUNTS:
                stated = dig(container, "resources", part) or {}
                others = {name: value for name, value in stated.items() if name not in zeros}
                container["resources"][part] = others | dict.fromkeys(inherited, 0)
