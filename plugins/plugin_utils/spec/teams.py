"""A team: a namespace, its share of each pool, and whether its jobs wait in a queue."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ..model.compat import override
from ..model.findings import Finding
from ..model.objects import Obj
from . import operators, values
from .fields import STATE, Leaf, Named, Section, Through, fault
from .pools import MOST_POOLS, pool_name

if TYPE_CHECKING:
    from .model import Spec

MOST_TEAMS = 500
WHOLE = "whole"  # in place of a profile: the GPUs of a pool that are not partitioned
_amount = values.integer(0, 1_000_000)

Shares = dict[str, int | dict[str, int]]  # by pool: a number, or one for each profile


def _shares(value: Any) -> Shares:
    if not isinstance(value, dict):
        raise ValueError("Expected a mapping from pools to amounts, such as {infer: 8, train: {3g.20gb: 4}}.")
    if len(value) > MOST_POOLS:
        raise ValueError(f"The mapping names {len(value)} pools, and the limit is {MOST_POOLS}.")
    shares: Shares = {}
    for pool, share in value.items():
        try:
            shares[pool_name(pool)] = _by_profile(share) if isinstance(share, dict) else _amount(share)
        except ValueError as problem:
            raise ValueError(f"For the pool {values.shown(pool)}: {problem}") from problem
    return shares


def _by_profile(share: Obj) -> dict[str, int]:
    counts = {values.lower(profile): _amount(count) for profile, count in share.items()}
    if len(counts) < len(share):
        raise ValueError("A profile is there twice.")
    return counts


@dataclass(frozen=True)
class _Teams(Named):
    @override
    def to_record(self, value: Obj) -> Obj:
        """Return the teams to record. A removed team is left out, so that its name can be used again."""
        return super().to_record({name: team for name, team in value.items() if team.get("state") != "absent"})


_TEAM = Section(
    {
        "quota": Leaf(
            _shares,
            "For each pool a number of GPUs or shares, or a number for each MIG profile, with `whole` for GPUs that "
            "are not partitioned. Everything else is capped at zero. The mapping replaces the last one.",
        ),
        "queue": Leaf(values.boolean, "Give the team a Kueue queue with that quota. Default: false."),
        "borrow": Leaf(
            _shares, "With a queue: how much more it may take while other queues leave theirs idle. `{}` clears it."
        ),
        "confine": Leaf(
            values.boolean,
            "Admit the team's GPU pods only if they select one of its pools. Needs Kubernetes 1.30 or OpenShift 4.17. "
            "Default: false.",
        ),
        "state": STATE,
    },
    "One team.",
    fresh=("state",),
)
_CONFIG = Through(doc="On OpenShift: merged over `spec.config` of the Kueue object.")
VARIABLES = (
    ("teams", _Teams(_TEAM, "GPU quotas and queues, by namespace.", MOST_TEAMS)),
    ("kueue", operators.operator("Kueue, for teams with a queue.", config=_CONFIG)),
    ("jobset", operators.operator("JobSet, from Helm. It is installed where this is given, and where TCPX needs it.")),
)


@dataclass(frozen=True)
class Team:
    name: str  # its namespace
    declared: frozenset[str]  # the keys that the inventory gives; the rest are known only from the record
    quota: Shares = field(default_factory=dict)
    borrow: Shares = field(default_factory=dict)
    queue: bool = False
    confine: bool = False
    state: str = "present"

    @property
    def absent(self) -> bool:
        return self.state == "absent"

    def fault(self, key: str, message: str, next_step: str = "") -> Finding:
        return fault(("teams", self.name, key) if key else ("teams", self.name), message, next_step)


def all_teams(spec: "Spec") -> list[Team]:
    """Return every team, including absent ones."""
    declared, described = spec.declared.get("teams", {}), spec.section("teams")
    return [Team(name, frozenset(declared.get(name, ())), **given) for name, given in sorted(described.items())]


def teams(spec: "Spec") -> list[Team]:
    return [team for team in all_teams(spec) if not team.absent]
