"""Which pools park, unpark and verify touch."""

import re
from typing import Any

from . import values
from .fields import Leaf
from .pools import MOST_POOLS, pool_name


def pool_names(value: Any) -> str | list[str]:
    """Parse `gpuready_pool`: one name stays text. Unlike in other lists, `none` and `off` are names here."""
    value = values.decoded(value)
    if isinstance(value, str):
        value = [part for part in re.split(r"[,\n]", value) if part.strip()]
    names = sorted(set(map(pool_name, value if isinstance(value, list) else [value])))
    if not 0 < len(names) <= MOST_POOLS:
        raise ValueError(f"Expected 1 to {MOST_POOLS} pools' names, got {len(names)}. For every pool, leave it unset.")
    return names if len(names) > 1 else names[0]


_PARK = Leaf(
    values.one_of("all", "idle"),
    "Which of the chosen pools park takes: all (default), or idle for those that run no GPU pod. It names the others.",
    recorded=False,
)
VARIABLES = (("park", _PARK),)
