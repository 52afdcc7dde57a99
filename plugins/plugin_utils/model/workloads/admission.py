"""What webhooks add to a workload's pods because of an annotation: a hardware profile, and KServe's GKE selector."""

from collections.abc import Iterable
from dataclasses import replace

from ..labels import GPU, is_gpu_resource
from ..objects import Obj, dig
from .template import AMOUNTS, Injection, Template, count_at, gpu_names, mapping_at, mappings_at, named, title

PROFILE_KIND = "HardwareProfile"
_PROFILE_NAME, _PROFILE_NAMESPACE = (f"opendatahub.io/hardware-profile-{key}" for key in ("name", "namespace"))
_STOCK_PROFILE = "default-profile"  # OpenShift AI's own, which has CPUs and memory alone
_ACCELERATOR = "serving.kserve.io/gke-accelerator"


def profile_named_by(obj: Obj) -> tuple[str, str]:
    """Return the name of an object's hardware profile, and the namespace that its annotation gives, if any."""
    name, namespace = (dig(obj, "metadata", "annotations", k, default="") for k in (_PROFILE_NAME, _PROFILE_NAMESPACE))
    return str(name), str(namespace)


def _profiled_container(template: Template) -> Obj | None:
    """Return the container that OpenShift AI's webhook applies a profile to, if it is in this template."""
    owner, containers = template.owner, template.spec["containers"]
    if owner["kind"] == "InferenceService":
        return containers[0] if template.part == "predictor" else None
    if owner["kind"] == "LLMInferenceService" and template.part == "decode" and not template.is_worker:
        return next((each for each in containers if each.get("name") == "main"), None)
    if owner["kind"] == "Notebook" and containers:
        return next((each for each in containers if each.get("name") == dig(owner, "metadata", "name")), containers[0])
    return None


def _default_gpus(profile: Obj) -> dict[str, int]:
    gpus = {}
    for each in mappings_at(profile, profile, "spec", "identifiers"):
        name = str(each.get("identifier"))
        if is_gpu_resource(name):
            gpus[name] = count_at(profile, each, "defaultCount")
        elif each.get("resourceType") == "Accelerator":
            message = f"{title(profile)} adds a request for {name}, which is not one of NVIDIA's or Intel's GPUs."
            raise ValueError(f"{message} Name another profile in metadata.annotations.{_PROFILE_NAME}.")
    return {name: count for name, count in gpus.items() if count}


def _clash(owner: Obj, container: Obj, profile: Obj, gpus: dict[str, int]) -> str:
    """Return why a pod is invalid, if the webhook adds the profile's default as a request beside another limit."""
    for name, count in gpus.items():
        request, limit = (dig(container, "resources", part, name) for part in AMOUNTS)
        if request is None and limit is not None and str(limit) != str(count):
            return (
                f"{title(owner)} has a limit of {limit} for {name}, and {title(profile)} adds a request of {count}. "
                "Kubernetes refuses such a pod. State the request too."
            )
    return ""


def _with_profile(template: Template, profiles: list[Obj]) -> Template:
    name, namespace = profile_named_by(template.owner)
    container = _profiled_container(template) if name else None
    if container is None:
        return template
    home = namespace or dig(template.owner, "metadata", "namespace")
    near = (each for each in profiles if not home or dig(each, "metadata", "namespace", default=home) == home)
    stated, owner = gpu_names(container), template.owner
    # A predictor's node selector is always set, but only its `model` is given resources.
    takes_gpus = owner["kind"] != "InferenceService" or dig(owner, "spec", "predictor", "model") is not None
    if not (profile := named(name, near)):
        path = f"metadata.annotations.{_PROFILE_NAME} ({name})"
        is_settled = stated or name == _STOCK_PROFILE or not takes_gpus
        return template if is_settled else replace(template, unseen_profile=path)
    gpus = _default_gpus(profile) if takes_gpus else {}
    is_queued = dig(profile, "spec", "scheduling", "kueue", "localQueueName")
    selector = {} if is_queued else mapping_at(profile, profile, "spec", "scheduling", "node", "nodeSelector")
    added = {resource: count for resource, count in gpus.items() if resource not in stated}
    clash = _clash(owner, container, profile, gpus)
    injection = Injection(title(profile), selector, added, str(container.get("name")), clash)
    implied = sum(gpus.values()) if not stated and container is template.spec["containers"][0] else 0
    return replace(template, injections=(*template.injections, injection), implied=implied or template.implied)


def _with_accelerator(template: Template) -> Template:
    """KServe selects by the annotation only for a pod that has a limit for nvidia.com/gpu."""
    owner = template.owner
    if owner["kind"] != "InferenceService":
        return template
    holders = (dig(owner, "spec", template.part), owner.get("metadata"), *(dig(r, "spec") for r in template.runtimes))
    value = next(filter(None, (dig(each, "annotations", _ACCELERATOR) for each in holders)), None)
    if not value or not any(GPU in gpu_names(each) for each in template.whole_spec["containers"]):
        return template
    injection = Injection(f"the annotation {_ACCELERATOR}", {"cloud.google.com/gke-accelerator": value}, {})
    return replace(template, injections=(*template.injections, injection))


def admitted(templates: Iterable[Template], objects: Iterable[Obj]) -> list[Template]:
    """Return the templates with what their owners' annotations bring. Hardware profiles are looked for in `objects`."""
    profiles = [obj for obj in objects if obj["kind"] == PROFILE_KIND]
    return [_with_accelerator(_with_profile(template, profiles)) for template in templates]
