"""Kubeflow Trainer's TrainJob and its runtimes. A job's GPUs are in resourcesPerNode, and its placement in a patch."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce

from ..labels import MANAGER, POOL
from ..objects import Obj, dig, merged
from . import builtin
from .template import Template, count_at, made_at, mapping_at, mappings_at, named, names_gpus, title, within_reach

_NODE, _LAUNCHER = "node", "launcher"  # the trainer's container and job; the job of an MPI runtime's first rank
_STEP = "trainer.kubeflow.org/trainjob-ancestor-step"
_MPI_RUNTIMES = ("deepspeed-distributed", "mlx-distributed")  # those of Trainer's own whose launcher is a node too
# Those of Trainer's own runtimes (manifests/base/runtimes) that have one node and ask for no GPU.
_STOCK = (*_MPI_RUNTIMES, "torch-distributed", "torch-distributed-with-cache", "jax-distributed", "xgboost-distributed")
_PLACEMENT = ("nodeSelector", "affinity", "tolerations")
# The field that changes a job's pods: since Trainer 2.2, in 2.1, and in 2.0.
PATCH_FIELDS = ("runtimePatches", "podTemplateOverrides", "podSpecOverrides")
_PATCHES, _TEMPLATE_OVERRIDES, _ = PATCH_FIELDS
_JOBS = ("template", "spec", "replicatedJobs")


def _is_labelled(job: Obj) -> bool:
    return bool(dig(job, "template", "metadata", "labels", _STEP) == "trainer")


def _trains(found: Obj, job: Obj) -> bool:
    """Return whether resourcesPerNode reaches a job of the runtime."""
    is_rank = job.get("name") == _NODE and dig(found, "spec", "mlPolicy", "mpi", "runLauncherAsNode")
    return bool(is_rank) or _is_labelled(job)


def _jobs(found: Obj) -> list[tuple[Obj, Obj, bool]]:
    """Return each job of a runtime, with its pod template and whether it trains. With no label, `node` does."""
    jobs = mappings_at(found, found, "spec", *_JOBS)
    labelled = any(_trains(found, job) for job in jobs)
    pods = (builtin.checked(found, dig(job, "template", "spec", "template")) for job in jobs)
    trains = (_trains(found, job) if labelled else job.get("name") == _NODE for job in jobs)
    return list(zip(jobs, pods, trains, strict=True))


def runtime(obj: Obj, runtimes: list[Obj]) -> Iterator[Template]:
    for _job, pod, trains in _jobs(obj):
        has_node = any(each.get("name") == _NODE for each in pod["spec"]["containers"])
        yield Template(obj, pod, 0, main=((_NODE,) if has_node else None) if trains else ())


def _patched(obj: Obj, name: str) -> list[Obj]:
    """Return the partial pod specs that a TrainJob lays over one job of its runtime, in order."""
    specs = [
        mapping_at(obj, job, "template", "spec", "template", "spec")
        for patch in mappings_at(obj, obj, "spec", _PATCHES)
        for job in mappings_at(obj, patch, "trainingRuntimeSpec", *_JOBS)
        if job.get("name") == name
    ]
    for field in PATCH_FIELDS[1:]:
        for override in mappings_at(obj, obj, "spec", field):
            if any(target.get("name") == name for target in mappings_at(obj, override, "targetJobs")):
                specs.append(mapping_at(obj, override, "spec") if field == _TEMPLATE_OVERRIDES else override)
    return specs


def _add_patch(obj: Obj, name: str, spec: Obj) -> None:
    """Make `spec` the last word on one job's pods, in the field that the manifest already uses."""
    field = next((each for each in PATCH_FIELDS if each in obj["spec"]), _PATCHES)
    entries = obj["spec"][field] = obj["spec"].get(field) or []
    if field == _PATCHES:
        own = next((each for each in entries if each.get("manager") == MANAGER), {"manager": MANAGER})
        job_set = made_at(own, "trainingRuntimeSpec", *_JOBS[:-1])
        job = {"name": name, "template": {"spec": {"template": {"spec": spec}}}}
        job_set[_JOBS[-1]] = [*(each for each in job_set.get(_JOBS[-1], ()) if each.get("name") != name), job]
        entries[:] = [*(each for each in entries if each is not own), own]
        return
    if "containers" in spec:
        raise ValueError(f"{title(obj)}: {field} cannot set the securityContext that the pool needs. Use {_PATCHES}.")
    target = {"targetJobs": [{"name": name}]}
    spec = spec if field == _TEMPLATE_OVERRIDES else {key: value for key, value in spec.items() if key != "affinity"}
    entry = {**target, "spec": spec} if field == _TEMPLATE_OVERRIDES else {**target, **spec}
    earlier = entries and dig(entries[-1].get("spec", entries[-1]), "nodeSelector", POOL)
    if not (earlier and entry in entries):
        entries.append(entry)


def _store(obj: Obj, name: str, pod: Obj) -> None:
    spec = dict(pod["spec"])
    container = dict(spec.pop("containers")[0])
    if extra := sorted(spec.keys() - set(_PLACEMENT)):
        message = f"{title(obj)}: the pool's pods need {', '.join(extra)}, which a TrainJob cannot set."
        raise ValueError(f"{message} Ask for the GPUs in its runtime, and put that in the manifest.")
    for own, theirs in (("resources", "resourcesPerNode"), ("env", "env")):
        if container.get(own):
            made_at(obj, "spec", "trainer")[theirs] = container[own]
    if context := container.get("securityContext"):
        spec["containers"] = [{"name": _NODE, "securityContext": context}]
    _add_patch(obj, name, spec)


def _template(obj: Obj, name: str, count: int, trains: bool, found: Obj | None, base: Obj | None) -> Template:
    trainer = mapping_at(obj, obj, "spec", "trainer") if trains else {}
    own = {
        key: trainer[theirs] for key, theirs in (("resources", "resourcesPerNode"), ("env", "env")) if theirs in trainer
    }
    patched: Obj = reduce(merged, _patched(obj, name), {})
    spec = {key: patched[key] for key in _PLACEMENT if key in patched}
    return Template(
        obj,
        {"spec": {**spec, "containers": [{"name": _NODE if trains else name, **own}]}},
        count,
        is_assembled=True,
        store=partial(_store, obj, name),
        runtimes=(found,) if found else (),
        base=base,
        main=None if trains else (),
    )


def _pods(obj: Obj, found: Obj, job: Obj, trains: bool) -> int:
    """Return a job's pods. A runtime's numNodes goes to its labelled job, and under MPI a TrainJob's goes to `node`."""
    trainer, policy = dig(obj, "spec", "trainer"), dig(found, "spec", "mlPolicy")
    is_mpi, is_labelled = dig(policy, "mpi") is not None, _is_labelled(job)
    pods = count_at(found, dig(job, "template", "spec"), "parallelism")
    is_trainer = is_labelled or (trains and not is_mpi)
    if is_trainer and policy is not None:
        pods = count_at(found, policy, "numNodes", 1 if is_labelled else pods)
    if dig(trainer, "numNodes") is not None and (job.get("name") == _NODE if is_mpi else trains):
        nodes = count_at(obj, trainer, "numNodes")
        pods = max(nodes - 1, 1) if dig(policy, "mpi", "runLauncherAsNode") else nodes
    return pods if is_trainer else pods * count_at(found, job, "replicas")


def is_launcher_placed(obj: Obj) -> bool:
    return any(dig(spec, "nodeSelector", POOL) for spec in _patched(obj, _LAUNCHER))


def place_launcher(obj: Obj) -> None:
    """Send a TrainJob's launcher to the pool that its nodes are on."""
    node, own = (reduce(merged, _patched(obj, name), dict[str, object]()) for name in (_NODE, _LAUNCHER))
    if (pool := dig(node, "nodeSelector", POOL)) and not is_launcher_placed(obj):
        kept = mappings_at(obj, own, "tolerations")
        tolerations = [*kept, *(each for each in dig(node, "tolerations", default=[]) if each not in kept)]
        _add_patch(obj, _LAUNCHER, {"nodeSelector": {POOL: pool}, "tolerations": tolerations})


def runtime_names(obj: Obj) -> list[object]:
    return [dig(obj, "spec", "runtimeRef", "name")]


def train_job(obj: Obj, runtimes: list[Obj]) -> Iterator[Template]:
    reference = mapping_at(obj, obj, "spec", "runtimeRef")
    if not reference.get("name"):
        raise ValueError(f"{title(obj)} has no spec.runtimeRef.name. Check its indentation.")
    kind = reference.get("kind", "ClusterTrainingRuntime")
    if found := named(reference["name"], (each for each in within_reach(obj, runtimes) if each["kind"] == kind)):
        for job, pod, trains in _jobs(found):
            yield _template(obj, str(job.get("name")), _pods(obj, found, job, trains), trains, found, pod["spec"])
        return
    nodes = count_at(obj, dig(obj, "spec", "trainer"), "numNodes")
    counts = {_LAUNCHER: 1, _NODE: max(nodes - 1, 1)} if reference["name"] in _MPI_RUNTIMES else {_NODE: nodes}
    for name, count in counts.items():
        template = _template(obj, name, count, True, None, None)
        is_stated = names_gpus(template.spec) and dig(obj, "spec", "trainer", "numNodes") is not None
        is_known = is_stated or reference["name"] in _STOCK
        yield template if is_known else replace(template, unseen=f"spec.runtimeRef.name ({reference['name']})")
