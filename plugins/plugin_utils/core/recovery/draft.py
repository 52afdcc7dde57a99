"""A record while it is being rebuilt."""

from dataclasses import dataclass, field, replace

from ...model.objects import Obj
from ...spec.inventory import Inventory
from ...spec.model import Spec
from ...spec.pools import Pool
from ...spec.record import Record
from ...spec.schema import schema
from ..marks import NodeMarks
from ..world import LivePool, World


@dataclass
class Draft:
    """Only what differs from a default is written down, so that a later inventory can still change the default."""

    given: World  # it knows only the inventory
    settings: Obj = field(default_factory=dict)
    parked: set[str] = field(default_factory=set)
    marks: dict[str, NodeMarks] = field(default_factory=dict)  # by pool: the labels and taints that it sets now
    gaps: list[str] = field(default_factory=list)  # what could not be recovered, in words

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

    def world(self) -> World:
        """Return the World of a run that has this record, and an inventory that only says how to connect."""
        declared = self.given.spec.declared
        lasting = schema().to_record(declared)
        connecting = {name: value for name, value in declared.items() if name not in lasting}
        sections = {name: value for name, value in lasting.items() if isinstance(value, dict)}
        connecting |= {name: difference(declared[name], section) for name, section in sections.items()}
        record = Record(self.settings, frozenset(self.parked))
        spec = Spec.of(Inventory(without_unset(connecting)), record)
        return replace(self.given.afresh(), spec=spec, record=record)

    def live(self, name: str, **more: object) -> LivePool:
        """Return a pool as it would be with these further settings."""
        return LivePool(self.world(), Pool.of(name, self.pools[name] | more, parked=name in self.parked))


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
