"""What KServe may do with a rewritten service that its owner would not expect. None is certain enough to refuse."""

from collections.abc import Iterator

from ..labels import GPU
from ..objects import Obj, dig, grouped
from ..pods import gpu_requests
from ..text import some
from .kserve_runtimes import format_of, key_of
from .template import Template, gpu_names, names_gpus, title

_SERVER_TYPE = "serving.kserve.io/server-type"
_VLLM = "vllmserver"
# The servers that have a build for CPUs, by the model format that selects each. Their runtimes are named kserve-TYPE.
_TWO_BUILDS = {
    "huggingface": "huggingfaceserver",
    "pytorch": "torchserve",
    "tensorflow": "tensorflow-serving",
    "vLLM": _VLLM,
}


def _server_type(template: Template, model: Obj) -> str:
    runtime = template.runtimes[-1] if template.runtimes else None
    if stated := dig(runtime, "metadata", "annotations", _SERVER_TYPE):
        return str(stated)
    if name := str(dig(runtime, "metadata", "name") or model.get("runtime") or ""):
        return name.removeprefix("kserve-") if name.startswith("kserve-") else ""
    if template.derived is not None:  # KServe's own multi-node runtime has the GPU build
        return ""
    return _TWO_BUILDS.get(format_of(template.owner["spec"]["predictor"]), "")


def _cpu_build(template: Template) -> Iterator[str]:
    """KServe picks a server's image by the name of its GPU resource (UpdateImageTag and IsGPUEnabled)."""
    if template.part != "predictor" or not key_of(template.owner["spec"]["predictor"]):
        return
    model = template.whole_spec["containers"][0]
    names, server = gpu_requests({"containers": [model]}), _server_type(template, model)
    is_known = any(name == GPU or name.startswith("nvidia.com/mig") for name in gpu_names(model))
    image = str(model.get("image") or "")
    is_untagged = image and ":" not in image.rpartition("/")[2]
    is_chosen = (
        model.get("runtimeVersion") or "@sha256:" in image or is_untagged or (server != _VLLM and "-gpu" in image)
    )
    if names and not is_known and not is_chosen and server in _TWO_BUILDS.values():
        yield (
            f"{title(template.owner)} may run the CPU build of {server}, as KServe does not take {some(names)} for a "
            "GPU. Set the model's runtimeVersion to a GPU build's tag, or give its image by digest."
        )


def _spread_thin(template: Template) -> Iterator[str]:
    """KServe sizes a multi-node service by requests for the resources in its own list (computeRayNodeAndGPUs)."""
    for name, count in (template.derived or {}).items():
        pods = (template.spec, template.base)
        asked = next(filter(None, (dig(each, "containers", 0, "resources", "requests", name) for each in pods)), 1)
        if name != GPU and count == 1 and str(asked) != "1":
            yield (
                f"{title(template.owner)} may get a pod for each GPU, as KServe does not read its requests for {name}. "
                "Add that to multiNode.customGPUResourceTypeList in the ConfigMap inferenceservice-config."
            )


def _stage_without_gpus(templates: list[Template]) -> Iterator[str]:
    stages = grouped(templates, lambda each: each.part)
    bare = [part for part, own in stages.items() if not any(names_gpus(each.whole_spec) for each in own)]
    if bare and any(gpu_requests(each.whole_spec) for each in templates):
        yield (
            f"{title(templates[0].owner)} states no GPUs for {bare[0]}, whose pods get none and are not placed on the "
            "pool. State its GPUs, with nvidia.com/gpu: 0 for none."
        )


def _of_service(templates: list[Template]) -> Iterator[str]:
    kind = templates[0].owner["kind"]
    for template in templates:
        yield from filter(None, (each.clash for each in template.injections))
        if kind == "InferenceService":
            yield from _cpu_build(template)
            yield from _spread_thin(template)
    if kind == "LLMInferenceService":
        yield from _stage_without_gpus(templates)


def doubts(templates: list[Template]) -> list[str]:
    """Return a sentence for each doubt about these rewritten templates."""
    by_owner = grouped(templates, lambda each: id(each.owner))
    return list(dict.fromkeys(sentence for own in by_owner.values() for sentence in _of_service(own)))
