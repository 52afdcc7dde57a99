"""KServe's LLMInferenceService, which is laid over presets and its baseRefs (llmisvc/config_merge.go)."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce

from ..objects import Obj, dig, merged
from .template import (
    AMOUNTS,
    Rules,
    Template,
    count_at,
    gpu_names,
    made_at,
    mapping_at,
    mappings_at,
    named,
    names_gpus,
    overlaid,
    pod_spec_at,
    within_reach,
)

_MAIN = "main"  # the model server's container in KServe's presets
_PRESET = "kserve-config-llm-"  # starts the names of those presets, none of which asks for a GPU
_STAGES = ((), ("prefill",))
_PLACEMENT = {"nodeSelector", "nodeName", "affinity", "tolerations"}
# Where KServe runs when it is installed alone, by Open Data Hub and by OpenShift AI. It looks there for configs too.
HOMES = ("kserve", "opendatahub", "redhat-ods-applications")


def _store(owner: Obj, stage: tuple[str, ...], key: str, pod: Obj) -> None:
    holder = made_at(owner, "spec", *stage)
    holder[key] = pod["spec"]
    if annotations := dig(pod, "metadata", "annotations"):
        made_at(holder, "annotations").update(annotations)


def _whole(objects: list[Obj], stage: tuple[str, ...]) -> Obj | None:
    """Return a stage's settings from all these layers, or None if none has the stage."""
    layers = [mapping_at(each, each, "spec", *stage) for each in objects if dig(each, "spec", *stage) is not None]
    return reduce(merged, layers, {}) if layers or not stage else None


def _preset_names(objects: list[Obj]) -> Iterator[str]:
    """Yield the presets that KServe applies to the pods of a service, given as its configs and then itself."""
    decode, prefill = (_whole(objects, stage) for stage in _STAGES)
    for start, whole in [("", decode)] if prefill is None else [("prefill-", prefill), ("decode-", decode)]:
        if dig(whole, "worker") is None:
            yield f"{_PRESET}{start}template"
        else:
            yield f"{_PRESET}{start}worker-{'data' if _is_data_parallel(whole) else 'pipeline'}-parallel"


def _is_data_parallel(whole: Obj | None) -> bool:
    return any(dig(whole, "parallelism", key) for key in ("data", "dataLocal"))


def _stock_preset(name: str) -> Obj:
    """Return what matters of a preset as KServe ships it: one for data parallelism gives each group a leader."""
    stage: Obj = {"template": {}} if name.endswith("data-parallel") else {}
    return {"kind": "LLMInferenceServiceConfig", "spec": {"prefill": stage} if "prefill" in name else stage}


def _pods(owner: Obj, whole: Obj) -> dict[str, int]:
    """Return how many pods a stage has of its `template` and its `worker`. The first pod of a group is its leader."""
    replicas = count_at(owner, whole, "replicas", max(count_at(owner, whole.get("scaling"), "minReplicas"), 1))
    if whole.get("worker") is None:
        return {"template": replicas}
    data, local, pipeline = (count_at(owner, whole.get("parallelism"), k, 0) for k in ("data", "dataLocal", "pipeline"))
    size = max(data // (local or 1) if data or local else pipeline, 1)
    if whole.get("template") is None:
        return {"worker": replicas * size}
    return {"template": replicas, "worker": replicas * (size - 1)}


def _gpus_of(spec: Obj) -> int:
    mains = (each for each in spec.get("containers") or () if each.get("name") == _MAIN)
    amounts = (
        str(dig(each, "resources", part, name)) for each in mains for name in gpu_names(each) for part in AMOUNTS
    )
    return max((int(amount) for amount in amounts if amount.isdecimal()), default=0)


def _laid(objects: list[Obj], *path: str) -> Obj:
    return reduce(overlaid, (pod_spec_at(each, each, "spec", *path) for each in objects), {})


def _templates(obj: Obj, presets: list[Obj], configs: list[Obj], runs: bool, rules: Rules) -> Iterator[Template]:
    layers = [*presets, *configs, obj]
    for stage in _STAGES:
        if (whole := _whole(layers, stage)) is None:
            continue
        least = count_at(obj, whole.get("parallelism"), "tensor") * count_at(obj, whole.get("parallelism"), "dataLocal")
        for key, count in _pods(obj, whole).items():
            if not runs and whole.get(key) is None:
                continue
            own = pod_spec_at(obj, obj, "spec", *stage, key)
            # A preset counts only for the GPUs or the placement that somebody has added to it.
            asking = [each for each in presets if names_gpus(_laid([each], *stage, key))]
            edited = [each for each in presets if each in asking or _laid([each], *stage, key).keys() & _PLACEMENT]
            under = [each for each in (*asking, *configs) if dig(each, "spec", *stage, key, "containers")]
            base = _laid([*edited, *configs], *stage, key)
            containers = own.get("containers") or [{"name": _MAIN}]
            is_bare = containers[0].get("name") == _MAIN and not names_gpus(own) and not names_gpus(base)
            # A group's leader and workers all run the model, and KServe gives neither the other's GPUs.
            other = "worker" if key == "template" else "template"
            peer = _laid(layers if rules is Rules.CURRENT else [obj], *stage, other)
            yield Template(
                obj,
                {"spec": {**own, "containers": containers}},
                count if runs else 0,
                is_assembled=True,
                store=partial(_store, obj, stage, key),
                runtimes=tuple(under),
                base=base,
                implied=_gpus_of(peer) if is_bare and whole.get("worker") is not None else 0,
                least=max(least, 1),
                main=(_MAIN,) if any(each.get("name") == _MAIN for each in containers) else None,
                part=stage[0] if stage else "decode",
                is_worker=key == "worker",
            )


def _in_order_of_search(obj: Obj, configs: list[Obj]) -> list[Obj]:
    """Return the configs in a service's namespace, and then those in KServe's."""
    shared = [each for each in configs if dig(each, "metadata", "namespace") in HOMES]
    near = within_reach(obj, configs)
    if not dig(obj, "metadata", "namespace"):
        near = [each for each in near if dig(each, "metadata", "namespace") not in HOMES]
    return [*near, *shared]


def config_names(obj: Obj) -> list[object]:
    """Return the names of all configs that a service could be laid over."""
    shapes = ("template", "worker-data-parallel", "worker-pipeline-parallel")
    presets = (f"{_PRESET}{stage}{shape}" for stage in ("", "prefill-", "decode-") for shape in shapes)
    return [*(each.get("name") for each in mappings_at(obj, obj, "spec", "baseRefs")), *presets]


def service(obj: Obj, runtimes: list[Obj], rules: Rules = Rules.CURRENT) -> Iterator[Template]:
    near = _in_order_of_search(obj, runtimes) if rules is Rules.CURRENT else within_reach(obj, runtimes)
    names = [each.get("name") for each in mappings_at(obj, obj, "spec", "baseRefs")]
    found = [named(name, near) for name in names]
    lacking = (
        f"spec.baseRefs[{index}].name ({name})"
        for index, name in enumerate(names)
        if not found[index] and not str(name).startswith(_PRESET)
    )
    unseen, configs = ", ".join(lacking), list(filter(None, found))
    applied = _preset_names([*configs, obj]) if rules is Rules.CURRENT else ()
    presets = [named(name, near) or _stock_preset(name) for name in applied]
    return (replace(each, unseen=unseen) for each in _templates(obj, presets, configs, True, rules))


def config(obj: Obj, runtimes: list[Obj]) -> Iterator[Template]:
    return _templates(obj, [], [], False, Rules.CURRENT)
