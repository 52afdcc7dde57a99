"""KServe's InferenceService and ServingRuntime. KServe lays a predictor over its runtime, so the predictor wins."""

import json
import math
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from ..labels import GPU, is_gpu_resource
from ..objects import Obj, condition, dig, merged
from .kserve_runtimes import IMPLEMENTATIONS, format_of, is_meshed, key_of, runtime_of
from .requests import path_to
from .template import (
    Rules,
    Template,
    count_at,
    gpu_names,
    made_at,
    mapping_at,
    mappings_at,
    names_gpus,
    overlaid,
    pod_spec_at,
    title,
)

_SERVER, _WORKER = "kserve-container", "worker-container"
_NOT_THE_PODS = ("workerSpec", "annotations", "labels")
_RESOURCE_TYPES = "serving.kserve.io/gpu-resource-types"  # what a multi-node service asks for besides nvidia.com/gpu

# KServe's own runtimes (config/runtimes), none of which asks for a GPU, and the model formats that they serve.
_STOCK_RUNTIME = re.compile(
    r"kserve-((autogluon|huggingface|lgb|ml|paddle|pmml|predictive|sklearn|triton|vllm|xgb)server"
    r"|huggingfaceserver-multinode|tensorflow-serving|torchserve)"
)
_STOCK_FORMATS = {*IMPLEMENTATIONS.values(), "autogluon", "mlflow", "tensorrt", "vLLM"}
_CPU_FORMATS = ("sklearn", "xgboost", "lightgbm", "pmml")  # the stock servers of these use no GPU
_PODS_PER_RUNTIME = 2  # ModelMesh's default


def _assembled(owner: Obj, component: Obj, count: int, default: str = _SERVER) -> Template:
    """Return a component's pod. Its first container is the one that serves the model."""
    key = key_of(component)
    spec = {name: value for name, value in pod_spec_at(owner, component).items() if name not in (key, *_NOT_THE_PODS)}
    listed = mappings_at(owner, component, "containers")
    own = [{**mapping_at(owner, component, key), "name": _SERVER}] if key else []
    containers = [*own, *listed] or [{"name": default}]

    def store(pod: Obj) -> None:
        changed = dict(pod["spec"])
        if key:
            first, *changed["containers"] = changed["containers"]
            component[key].update({name: value for name, value in first.items() if name != "name"})
        if changed["containers"] in ([], [{"name": default}]):
            del changed["containers"]
        component.update(changed)
        if annotations := dig(pod, "metadata", "annotations"):
            made_at(component, "annotations").update(annotations)

    names = [str(each.get("name", "")) for each in containers]
    main = (default if default in names else names[0],)
    return Template(owner, {"spec": {**spec, "containers": containers}}, count, True, store, main=main)


def _mesh_pods(obj: Obj, services: list[Obj]) -> int:
    """Return the pods that ModelMesh runs for a runtime, which it starts once a service uses it."""
    for each in services if dig(obj, "spec", "multiModel") else ():
        if is_meshed(each, obj) and runtime_of(each, mapping_at(each, each, "spec", "predictor"), [obj]):
            return count_at(obj, obj["spec"], "replicas", _PODS_PER_RUNTIME)
    return 0


def runtime(obj: Obj, services: list[Obj]) -> Iterator[Template]:
    spec = pod_spec_at(obj, obj, "spec")
    if containers := spec.get("containers"):
        has_server = any(each.get("name") == _SERVER for each in containers)
        yield Template(obj, obj, _mesh_pods(obj, services), main=(_SERVER,) if has_server else None)
    if workers := mapping_at(obj, spec, "workerSpec"):
        yield replace(_assembled(obj, workers, 0, _WORKER), main=(), part="worker")


def _declared(annotations: Obj) -> list[str]:
    return re.findall(r'"([^"]+)"', str(annotations.get(_RESOURCE_TYPES)))


def declare_resources(obj: Obj) -> None:
    """List a multi-node runtime's renamed GPU resource in its annotation, without which KServe's webhook refuses it."""
    if not obj["kind"].endswith("ServingRuntime") or dig(obj, "spec", "workerSpec") is None:
        return
    containers = (
        *mappings_at(obj, obj, "spec", "containers"),
        *mappings_at(obj, obj, "spec", "workerSpec", "containers"),
    )
    listed = _declared(mapping_at(obj, obj, "spec", "annotations"))
    if lacking := sorted({name for each in containers for name in gpu_names(each)} - {GPU, *listed}):
        made_at(obj, "spec", "annotations")[_RESOURCE_TYPES] = json.dumps([*lacking, *listed])


def _over(template: Template, found: Obj | None, *path: str) -> Template:
    if not found:
        return template
    return replace(template, runtimes=(found,), base=pod_spec_at(found, found, "spec", *path))


def _replicas(service: Obj, component: Obj) -> int:
    """A component that scales to zero counts as running, as a suspended Job does."""
    return max(count_at(service, component, "minReplicas"), 1)


def _ray_nodes(gpus: int, head: int, worker: int) -> tuple[int, int, int]:
    """Return the nodes, the head's GPUs and a worker's, as KServe works them out from the two requests."""
    if not worker:
        return max(gpus - (head or 1), 0) + 1, head or 1, 1
    nodes = math.ceil(gpus / worker)
    if nodes == 1 or head >= gpus:
        return 1, gpus, 0
    return nodes, head or gpus - worker * (nodes - 1), worker


def _store_derived(template: Template, unrequested: str, rules: Rules, pod: Obj) -> None:
    """Store a multi-node pod. KServe's sums read requests, so an unchanged count that had none gets none."""
    first = pod["spec"]["containers"][0]
    for name in dict.fromkeys(gpu_names(first)):
        if unrequested == str(first["resources"]["limits"][name]):
            del first["resources"]["requests"][name]
        if name != GPU:
            # KServe's webhook refuses any other unlisted resource too, such as RDMA.
            mapping_at(template.owner, template.owner, "metadata", "annotations")
            annotations, spec = made_at(template.owner, "metadata", "annotations"), json.dumps(template.owner["spec"])
            others = (each for each in _declared(annotations) if not is_gpu_resource(each) and f'"{each}"' in spec)
            annotations[_RESOURCE_TYPES] = json.dumps([name, *others] if rules is Rules.CURRENT else [name])
    if template.store:
        template.store(pod)


def _multi_node(head: Template, workers: Obj, found: Obj | None, rules: Rules) -> Iterator[Template]:
    """Yield the head and the workers of a predictor whose GPUs follow from its two parallel sizes."""
    service = head.owner
    worker = _over(replace(_assembled(service, workers, 0, _WORKER), part="worker"), found, "workerSpec")
    sizes = {**mapping_at(service, found, "spec", "workerSpec"), **workers}
    tensor, pipeline = (max(count_at(service, sizes, f"{key}ParallelSize"), 1) for key in ("tensor", "pipeline"))
    firsts = [overlaid(each.base or {}, each.spec)["containers"][0] for each in (head, worker)]
    if dig(found, "spec", "annotations", "multinode/executor-backend") == "mp":
        nodes, *gpus = pipeline, tensor, tensor
    else:
        asked = (count_at(service, dig(first, "resources", "requests"), GPU, 0) for first in firsts)
        nodes, *gpus = _ray_nodes(tensor * pipeline, *asked)
        if gpus[0] + gpus[1] * (nodes - 1) < tensor * pipeline:
            raise ValueError(f"{title(service)}: its head and workers ask for fewer GPUs than its parallel sizes need.")
    for template, first, count, each in zip((head, worker), firsts, (head.count, nodes - 1), gpus, strict=True):
        own = template.spec["containers"][0]
        name = next(iter(gpu_names(own)), "")
        implied = 0 if name else max(each, 1)
        limit = dig(own, "resources", "limits", name, default=implied)
        unrequested = "" if dig(own, "resources", "requests", name) else str(limit)
        derived = {next(iter(gpu_names(first)), GPU): each}
        known = replace(template, count=count, derived=derived, implied=implied)
        yield replace(known, store=partial(_store_derived, known, unrequested, rules))


def _unseen(head: Template, predictor: Obj) -> str:
    """Return where a predictor calls for a runtime that is not KServe's own, if that could set its GPUs."""
    workers = predictor.get("workerSpec")
    has_sizes = all(dig(workers, f"{key}ParallelSize") for key in ("tensor", "pipeline"))
    if names_gpus(head.spec) and (workers is None or has_sizes):
        return ""
    where = path_to(head.owner, predictor)
    if name := dig(predictor, "model", "runtime"):
        return "" if _STOCK_RUNTIME.fullmatch(str(name)) else f"{where}.model.runtime ({name})"
    wanted = str(dig(predictor, "model", "modelFormat", "name", default=""))
    return "" if wanted in _STOCK_FORMATS else f"{where}.model.modelFormat.name ({wanted})"


def _predictor(service: Obj, predictor: Obj, runtimes: list[Obj], rules: Rules) -> Iterator[Template]:
    found = runtime_of(service, predictor, runtimes)
    if is_meshed(service, found):
        return
    head = _over(replace(_assembled(service, predictor, _replicas(service, predictor)), part="predictor"), found)
    if not found:
        is_for_cpus = format_of(predictor) in _CPU_FORMATS and not dig(predictor, "model", "runtime")
        head = replace(head, unseen=_unseen(head, predictor), is_for_cpus=is_for_cpus)
    if predictor.get("workerSpec") is None:
        yield head
    else:
        yield from _multi_node(head, mapping_at(service, predictor, "workerSpec"), found, rules)


def _canary(service: Obj, canary: Obj, runtimes: list[Obj]) -> Template:
    """Return a canary's pod, which KServe lays over the stable predictor's. Both run in full until it is ready."""
    stable, own = service["spec"]["predictor"], canary["predictor"]
    share = math.ceil(_replicas(service, stable) * count_at(service, canary, "trafficPercent", 0) / 100)
    found = runtime_of(service, merged(stable, own), runtimes)
    template = _over(_assembled(service, own, count_at(service, own, "minReplicas", share)), found)
    base = overlaid(template.base or {}, _assembled(service, stable, 0).spec)
    unseen = "" if found or not dig(own, "model", "runtime") else _unseen(template, own)
    return replace(template, base=base, main=(), part="predictor", unseen=unseen)


def runtime_names(obj: Obj) -> list[object] | None:
    """Return the runtime that a service names, or None where KServe selects one or a canary may have another."""
    name = dig(obj, "spec", "predictor", "model", "runtime")
    return [name] if name and not dig(obj, "spec", "canary") else None


def service(obj: Obj, runtimes: list[Obj], rules: Rules = Rules.CURRENT) -> Iterator[Template]:
    spec = mapping_at(obj, obj, "spec")
    if not mapping_at(obj, spec, "predictor"):
        raise ValueError(f"{title(obj)} has no spec.predictor. Check its indentation.")
    yield from _predictor(obj, spec["predictor"], runtimes, rules)
    for canary in (each for each in mappings_at(obj, spec, "canary") if mapping_at(obj, each, "predictor")):
        if rules < Rules.CURRENT:
            yield from _predictor(obj, canary["predictor"], runtimes, rules)
        else:
            yield _canary(obj, canary, runtimes)
    for part in ("transformer", "explainer"):
        if component := mapping_at(obj, spec, part):
            yield replace(_assembled(obj, component, _replicas(obj, component)), main=(), part=part)


def lag(live: Obj) -> str | None:
    """Return why a service is not ready. One that its owner has stopped is not waited for."""
    is_stopped = str(dig(live, "metadata", "annotations", "serving.kserve.io/stop")).lower() == "true"
    if is_stopped or condition(live, "Ready"):
        return None
    unmet = (each for each in dig(live, "status", "conditions", default=()) if each.get("status") != "True")
    said = next(filter(None, (each.get("message") or each.get("reason") for each in unmet)), "")
    return f"it is not ready: {said}" if said else "it is not ready"


def refusal(live: Obj) -> str | None:
    """Return why KServe makes no pods for a service, as when no runtime serves its model's format."""
    status = dig(live, "status", "modelStatus", default={})
    if status.get("transitionStatus") != "InvalidSpec":
        return None
    return dig(status, "lastFailureInfo", "message", default="InvalidSpec")
