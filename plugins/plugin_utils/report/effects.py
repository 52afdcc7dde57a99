"""The wording of what a plan does to machines, nodes and pods."""

from collections import Counter
from collections.abc import Iterable, Mapping

from ..model.report import EffectEntry
from ..model.steps import Effect
from ..model.text import counted

_NOUNS = {"buy": "machine", "delete": "machine", "restart": "node", "evict": "pod"}
ACTIONS = tuple(_NOUNS)


def is_counted(effect: Effect) -> bool:
    """Return whether it stands for a number of a pool's machines, whose names are not known beforehand."""
    return effect.action == "buy" or effect.object.startswith("pool ")


def described(effect: Effect) -> str:
    subject = effect.object
    if is_counted(effect):
        link = "for" if effect.action == "buy" else "of"
        subject = f"{counted(effect.count, _NOUNS[effect.action])} {link} {subject}"
    return f"{effect.action} {subject}: {effect.detail}" if effect.detail else f"{effect.action} {subject}"


def effect_line(effect: Effect) -> str:
    return f"would {described(effect)}"


def totals(effects: Iterable[EffectEntry]) -> dict[str, int]:
    """Return how many machines, nodes or pods each action concerns, from a report's `effects`."""
    counts: Counter[str] = Counter()
    for effect in effects:
        counts[effect["action"]] += effect["count"]
    return {action: counts[action] for action in ACTIONS if counts[action]}


def headline(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{counted(count, _NOUNS[action])} to {action}" for action, count in counts.items())
