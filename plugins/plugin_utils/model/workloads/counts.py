"""Settings that repeat a pod's GPU count, and would be left behind when that changes."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..objects import Obj, dig, merged
from ..pods import containers_of
from ..text import counted
from .template import AMOUNTS, KSERVE_SERVICES, Template, gpu_names, is_mappings, names_gpus, title

_KEYS = ("entrypointNumGpus", "numProcPerNode", "nprocPerNode")
_TEXTS = ("args", "command", "entrypoint", "serveConfigV2")
_OPTION_VARIABLES = ("ARGS", "PARALLEL_SIZE", "NUM_SHARD")  # how their names end
_COUNT = r"""["']?[=:\s\\]+["']?(\d{1,4})\b"""
_TENSOR_NAMES = r"(?:--|\w*_)?tensor[-_]parallel[-_]size|--?tp(?:[-_]size)?|(?:--)?num[-_]shard"
_TENSOR = re.compile(rf"(?<![\w-])({_TENSOR_NAMES}){_COUNT}", re.I)
_PIPELINE = re.compile(rf"(?<![\w-])(?:(?:--|\w*_)?pipeline[-_]parallel[-_]size|--?pp(?:[-_]size)?){_COUNT}", re.I)
_DATA = re.compile(rf"(?<![\w-])(?:--data[-_]parallel[-_]size|-dp){_COUNT}")
_OTHER_RANKS = re.compile(
    r"--data[-_]parallel[-_](?!size(?![-_]))|(?<![\w-])-dp[a-z]"
)  # some of the ranks run elsewhere
_PROCESSES = re.compile(rf"(?<![\w-])(--nproc[-_]per[-_]node|(?:--)?num_gpus|--num-gpus|--num[-_]processes){_COUNT}")
_VARIABLE = re.compile(r"\$\{(\w+):?[-=](\w+)\}|\$[({]?(\w+)[)}]?")  # the first form has a default
_ONE_POD = ("Pod", "Deployment", "ReplicaSet", *KSERVE_SERVICES)  # each replica has the model


class _Need(NamedTuple):
    name: str
    gpus: int
    stages: int = 0  # for a tensor-parallel size: the pipeline's times the data's, each of which has that many GPUs


def largest(templates: Iterable[Template]) -> dict[int, int]:
    """Return the most GPUs that one container asks for, by the `id` of its object."""
    most: dict[int, int] = {}
    for template in templates:
        for each in containers_of(template.whole_spec):
            amounts = (str(dig(each, "resources", part, name)) for part in AMOUNTS for name in gpu_names(each))
            counts = (int(amount) for amount in amounts if amount.isdecimal())
            most[id(template.owner)] = max([most.get(id(template.owner), 0), *counts])
    return most


def _texts(holder: Obj) -> Iterator[tuple[str, str]]:
    """Yield the fields that may hold a program's options, with the container's variables filled in."""
    entries = holder["env"] if is_mappings(holder.get("env")) else []
    env = {str(each.get("name")): str(each["value"]) for each in entries if "value" in each}
    elsewhere = {str(each.get("name")) for each in entries if "valueFrom" in each}

    def filled(found: re.Match[str]) -> str:
        name = found[1] or found[3]
        default = None if name in elsewhere or holder.get("envFrom") else found[2]
        return env.get(name) or default or found[0]

    for key in _TEXTS:
        if item := holder.get(key):
            text = " ".join(map(str, item)) if isinstance(item, list) else str(item)
            yield key, _VARIABLE.sub(filled, text)
    yield "env", " ".join(f"{name}= {value}" for name, value in env.items() if name.endswith(_OPTION_VARIABLES))


def _needs(value: Any) -> Iterator[_Need]:
    if isinstance(value, list):
        for item in value:
            yield from _needs(item)
    elif isinstance(value, dict):
        for key, text in _texts(value):
            stages = max(map(int, _PIPELINE.findall(text)), default=1)
            stages *= 1 if _OTHER_RANKS.search(text) else max(map(int, _DATA.findall(text)), default=1)
            sizes = _TENSOR.findall(text) or ([("the parallel size", "1")] if stages > 1 else [])
            yield from (_Need(f"{name} in {key}", int(count), stages) for name, count in sizes)
            yield from (_Need(f"{name} in {key}", int(count)) for name, count in _PROCESSES.findall(text))
        for key, item in value.items():
            if key in _KEYS and str(item).isdecimal():
                yield _Need(key, int(item))
            elif key not in _TEXTS:
                yield from _needs(item)


def _as_started(template: Template, appends: bool) -> Iterator[Obj]:
    """Yield a KServe service's containers, with the options of its runtime that it does not override.

    With `appends` its args follow the runtime's, and the later of two like options wins.
    """
    under = {str(each.get("name")): each for each in dig(template.base, "containers", default=())}
    for own in template.spec["containers"]:
        base = under.pop(str(own.get("name")), {})
        env = [entry for each in (base, own) if is_mappings(each.get("env")) for entry in each["env"]]
        container = {**merged(base, own), "env": env}
        if appends:
            first, last = (dict(_texts({"args": each.get("args"), "env": env})).get("args", "") for each in (base, own))
            for option in (each for each in (_TENSOR, _PIPELINE, _DATA, _PROCESSES) if each.search(last)):
                first = option.sub("", first)
            container["args"] = f"{first} {last}"
        yield container
    yield from under.values()


def _all_needs(obj: Obj, templates: list[Template]) -> list[_Need]:
    own = list(_needs([obj.get("spec"), obj.get("objects")]))
    if obj["kind"] in KSERVE_SERVICES:
        appends = obj["kind"] == "InferenceService"
        return [*own, *_needs([list(_as_started(each, appends)) for each in templates if each.base])]
    return own or list(_needs([] if "trainer" in (obj.get("spec") or ()) else [each.base for each in templates]))


def _pods_of_a_model(obj: Obj, templates: list[Template]) -> int:
    """Return the most pods over which one copy of a model may be spread."""
    if str(size := dig(obj, "spec", "leaderWorkerTemplate", "size")).isdecimal():
        return max(int(size), 1)
    has_workers = dig(obj, "spec", "worker") or dig(obj, "spec", "predictor", "workerSpec")
    if obj["kind"] in _ONE_POD and not has_workers:
        return 1
    return max(sum(each.count or 0 for each in templates if names_gpus(each.whole_spec)), 1)


def keep_in_step(obj: Obj, templates: list[Template], before: int, after: int) -> None:
    """Keep a TrainJob at one process for each GPU. Raises ValueError for a setting that the new count does not meet.

    `templates` are the object's own. A setting that the old count did not meet either is the manifest's own affair.
    """
    trainer = dig(obj, "spec", "trainer")
    if before and after and str(processes := dig(trainer, "numProcPerNode")) == str(before):
        trainer["numProcPerNode"] = str(after) if isinstance(processes, str) else after
    pods = _pods_of_a_model(obj, templates)
    is_counted = all(each.count is not None for each in templates)
    for name, gpus, stages in _all_needs(obj, templates):
        if after < gpus <= before:
            raise ValueError(f"{title(obj)}: {name} needs {gpus} GPUs in a pod, and gpus is {after}. Make them agree.")
        total = gpus * stages
        if is_counted and 0 < after * pods < total and (not before or total <= before * pods):
            message = f"{title(obj)}: {name} needs {total} GPUs in {counted(pods, 'pod')}, and gpus is {after}."
            raise ValueError(f"{message} Make them agree.")
