"""Tolerations that follow from the pools' taints."""

from collections.abc import Iterable

from ..model.labels import GPU
from ..model.objects import Obj, unique
from ..model.pods import tolerates

# The GPU Operator's default. Any list that is given replaces it, so every list repeats it.
GPU_TOLERATION = {"key": GPU, "operator": "Exists", "effect": "NoSchedule"}


def tolerating(taints: Iterable[Obj], have: Iterable[Obj] = ()) -> list[Obj]:
    """Return `have` plus tolerations for the other taints. They match by key, so that a new value restarts nothing."""
    have = list(have)
    needed = (taint for taint in taints if not tolerates(have, taint))
    return unique([*have, *({"key": t["key"], "operator": "Exists", "effect": t["effect"]} for t in needed)])
