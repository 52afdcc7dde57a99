"""What a placed TrainJob must state itself, as Trainer would not take it from the pool's resource or a runtime."""

import math
from contextlib import suppress
from copy import deepcopy

from ..labels import is_gpu_resource
from ..objects import Obj, dig
from ..pods import quantity
from .template import AMOUNTS, Template, gpu_names, made_at
from .trainer import PATCH_FIELDS, is_launcher_placed, place_launcher

_PROCESSES, _RESOURCES = "numProcPerNode", "resourcesPerNode"
# The policies of Trainer's own runtimes. Any other that is not at hand is taken to be torch's.
_STOCK_POLICIES: dict[str, Obj] = {
    **{f"{name}-distributed": {"mpi": {}} for name in ("deepspeed", "mlx", "mpi")},
    **{f"{name}-distributed": {} for name in ("jax", "xgboost")},
}


def _node(spec: Obj | None) -> Obj:
    return next((each for each in dig(spec, "containers", default=()) if each.get("name") == "node"), {})


def _amounts(container: Obj, part: str) -> Obj:
    amounts = dig(container, "resources", part)
    return amounts if isinstance(amounts, dict) else {}


def _gpus(container: Obj) -> dict[str, int]:
    amounts = (pair for part in AMOUNTS for pair in _amounts(container, part).items())
    return {name: int(n) for name, n in amounts if is_gpu_resource(str(name)) and str(n).isdecimal() and int(n)}


def _restate_resources(job: Obj, given: Obj, templates: list[Template]) -> None:
    """Before Trainer 2.3, resourcesPerNode replaces the runtime's resources. Repeat those that would be lost.

    They are its GPUs where the job states other resources, and its other resources where only GPUs were added.
    """
    own = dig(job, "spec", "trainer", _RESOURCES, default={})
    if not any(own.get(part) for part in AMOUNTS):
        return
    is_users = any(dig(given, "spec", "trainer", _RESOURCES, part) for part in AMOUNTS)
    if is_users and gpu_names({"resources": own}):
        return
    for part in AMOUNTS:
        first, *others = (_amounts(_node(each.base), part) for each in templates)
        common = {name: amount for name, amount in first.items() if all(each.get(name) == amount for each in others)}
        if lost := {name: amount for name, amount in common.items() if is_gpu_resource(str(name)) == is_users}:
            own[part] = {**lost, **(own.get(part) or {})}


def _cpu_processes(container: Obj) -> set[int]:
    """Return the processes that torch gets on a node with no GPU. Releases differ on the request or the limit."""
    counts = set()
    for part in AMOUNTS:
        with suppress(KeyError, ValueError, ArithmeticError):
            counts.add(max(math.ceil(quantity(_amounts(container, part)["cpu"])), 1))
    return counts or {1}


def _state_processes(job: Obj, template: Template) -> None:
    """Give a job one process for each MIG slice. Trainer counts only resources with `gpu` in their names."""
    trainer, container = dig(job, "spec", "trainer"), _node(template.whole_spec)
    gpus = _gpus(container)
    if not gpus or any("gpu" in name.lower() for name in gpus):
        return
    stock = _STOCK_POLICIES.get(str(dig(job, "spec", "runtimeRef", "name")), {"torch": {}})
    policy = dig(template.runtimes[0], "spec", "mlPolicy") if template.runtimes else stock
    slices, own = sum(gpus.values()), dig(trainer, _PROCESSES)
    if dig(policy, "mpi") is not None:  # Trainer 2.0 never derives MPI's slots
        is_derived = own is None and dig(policy, "mpi", _PROCESSES, default=1) == 1
        is_wrong = is_derived and slices > 1 and PATCH_FIELDS[-1] not in job["spec"]
    else:  # with no `trainer`, torchrun is told nothing
        is_derived = (own or dig(policy, "torch", _PROCESSES, default="auto")) == "auto"
        seen = {"resources": trainer[_RESOURCES]} if dig(trainer, _RESOURCES) else container
        is_torch = trainer is not None and dig(policy, "torch") is not None
        is_wrong = is_torch and is_derived and _cpu_processes(seen) != {slices}
    if is_wrong:
        made_at(job, "spec", "trainer")[_PROCESSES] = slices


def completed(job: Obj, given: Obj, templates: list[Template]) -> Obj:
    """Return a placed TrainJob with those settings. `given` is the job as written, and `templates` are its own."""
    training = [each for each in templates if each.main is None]
    if not training:
        return job
    result = deepcopy(job)
    _restate_resources(result, given, training)
    _state_processes(result, training[0])
    # The launcher of this runtime of Trainer 2.0 holds GPUs.
    if dig(job, "spec", "runtimeRef", "name") == "mpi-distributed" and not training[0].runtimes:
        place_launcher(result)
    return result


def settings_of(job: Obj) -> tuple[str, set[str], bool]:
    """Return what `completed` may change, in a form that a webhook's respelling of amounts leaves alone."""
    trainer = dig(job, "spec", "trainer")
    names = {name for part in AMOUNTS for name in dig(trainer, _RESOURCES, part, default=())}
    return str(dig(trainer, _PROCESSES)), names, is_launcher_placed(job)
