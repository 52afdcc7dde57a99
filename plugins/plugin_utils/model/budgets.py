"""PodDisruptionBudgets, as the eviction API applies them."""

from collections.abc import Iterable

from .kinds import Kind
from .objects import Obj, dig, labels_of, selects

DISRUPTION_BUDGET = Kind("policy/v1", "PodDisruptionBudget", "poddisruptionbudgets")


def holding(pod: Obj, budgets: Iterable[Obj]) -> list[Obj]:
    """Return those of its namespace's budgets that refuse a pod's eviction: one with none to spare, or any two."""
    selecting = (each for each in budgets if dig(each, "spec", "selector") is not None)
    covering = [each for each in selecting if selects(each["spec"]["selector"], labels_of(pod))]
    return [] if len(covering) == 1 and dig(covering[0], "status", "disruptionsAllowed") else covering
