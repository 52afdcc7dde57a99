"""When the cloud takes a pool's machines back. Preflight asks, and the report shows it."""

from dataclasses import dataclass, field


@dataclass
class ReservedUntil:
    """A part of the run's `Memo`. Pools whose machines have no such end are absent, and None is unknown."""

    by_pool: dict[str, str | None] = field(default_factory=dict)
