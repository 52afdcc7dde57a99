"""A record while it is being rebuilt, or an inventory while it is being exported."""

from dataclasses import dataclass, field, replace

from ...model.objects import Obj
from ...spec.inventory import Inventory
from ...spec.model import Spec
from ...spec.pools import Pool
from ...spec.record import Record
from ...spec.schema import schema
from ..marks import NodeMarks
from ..world import LivePool, World

_CHOOSING = ("workloads", "pool", "prune")  # not recorded, and yet they say what is wanted


@dataclass
class Draft:
    """Only what differs from a default is written down, so that a later inventory can still change the default."""

    given: World  # it knows only the inventory
    settings: Obj = field(default_factory=dict)
    parked: set[str] = field(default_factory=set)
    marks: dict[str, NodeMarks] = field(default_factory=dict)  # by pool: the labels and taints that it sets now
    gaps: list[str] = field(default_factory=list)  # what could not be recovered, in words
    # Only for an export:
    is_managed: bool = False  # the cluster has a record, or objects of ours
    is_recorded: bool = False  # the cluster's record describes its pools, so nothing is added to the settings
    place: Obj = field(default_factory=dict)  # flat variables that say where the cluster is, which no record holds
    offers: Obj = field(default_factory=dict)  # by variable: entries that are left to the user, and shown as comments
    notes: dict[tuple[str, ...], str] = field(default_factory=dict)  # comments, by variable or by variable and entry

    @property
    def pools(self) -> dict[str, Obj]:
        return self.settings.get("pools", {})

    def add_pool(self, name: str, settings: Obj, marks: NodeMarks) -> None:
        self.settings.setdefault("pools", {})[name] = without_unset(settings)
        self.marks[name] = marks

    def add_size(self, name: str, machines: int) -> None:
        """Note a fixed pool's size. One with no machines counts as parked, so that no run buys any unasked."""
        if machines:
            self.pools[name]["replicas"] = machines
        else:
            self.parked.add(name)

    def withdraw(self, variable: str, name: str) -> None:
        """Turn an entry, such as a pool, into a comment."""
        self.offers.setdefault(variable, {})[name] = self.settings[variable].pop(name)
        if not self.settings[variable]:
            del self.settings[variable]

    def leave_to_owner(self, part: str, subject: str, owner: str) -> None:
        """List a part in `gpuready_unmanaged`, so that no run fights the tool that owns it."""
        self.settings["unmanaged"] = list(dict.fromkeys([*self.settings.get("unmanaged", ()), part]))
        self.gaps.append(f"the settings of {subject}, since {owner} owns it. So {part} is in gpuready_unmanaged")

    def add_place(self, variable: str, *keys: str) -> None:
        """Repeat what the inventory says under these keys, which are not recorded."""
        given = self.given.spec.section(variable)
        self.place |= {f"{variable}_{key}": given[key] for key in keys if key in given}

    def world(self) -> World:
        """Return the World of a run that has this record, and an inventory that only says how to connect."""
        record = Record(self.settings, frozenset(self.parked))
        spec = Spec.of(connecting(self.given.spec.declared), record)
        return replace(self.given.afresh(), spec=spec, record=record)

    def live(self, name: str, **more: object) -> LivePool:
        """Return a pool as it would be with these further settings."""
        return LivePool(self.world(), Pool.of(name, self.pools[name] | more, parked=name in self.parked))


def connecting(declared: Obj) -> Inventory:
    """Return the part of an inventory that says how to connect and run, and nothing of what the cluster should hold."""
    lasting = schema().to_record(declared)
    rest = {name: value for name, value in declared.items() if name not in (*lasting, *_CHOOSING)}
    sections = {name: value for name, value in lasting.items() if isinstance(value, dict)}
    return Inventory(without_unset(rest | {name: difference(declared[name], part) for name, part in sections.items()}))


def without_unset(settings: Obj) -> Obj:
    """Return settings without None, empty texts, empty lists and empty mappings, at any depth."""
    pruned = {key: without_unset(value) if isinstance(value, dict) else value for key, value in settings.items()}
    return {key: value for key, value in pruned.items() if value not in (None, "", [], {})}


def difference(have: Obj, usual: Obj) -> Obj:
    """Return the fields of `have` that `usual` lacks, or has with another value."""
    found = {}
    for key, value in have.items():
        if isinstance(value, dict) and isinstance(usual.get(key), dict):
            if inner := difference(value, usual[key]):
                found[key] = inner
        elif value != usual.get(key):
            found[key] = value
    return found
