"""The record's ConfigMap for workloads. It stores the names of their objects, never the contents."""

import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

from ...core.world import World
from ...model.findings import Failure, error
from ...model.kinds import CONFIG_MAP, Kind
from ...model.labels import WORKLOAD, ours
from ...model.objects import Obj, digest, labels_of, name_of, namespace_of, ref
from ...model.releases import SECRET
from ...model.steps import Apply, Delete, Step
from ...spec import record

if TYPE_CHECKING:
    from .plan import Planned

NAME = f"{record.NAME}-workloads"


@dataclass(frozen=True, order=True)
class Address:
    api_version: str
    kind_name: str
    plural: str
    namespace: str
    name: str

    @classmethod
    def of(cls, kind: Kind, obj: Obj) -> "Address":
        return cls(kind.api_version, kind.name, kind.plural, namespace_of(obj), name_of(obj))

    @property
    def kind(self) -> Kind:
        return Kind(self.api_version, self.kind_name, self.plural, bool(self.namespace))

    @property
    def ref(self) -> str:
        return ref(self.kind.new(self.name, self.namespace))

    def live(self, world: World, workload: str) -> Obj | None:
        """Return the object, while it is still that workload's."""
        found = world.cluster.get(self.kind, self.name, self.namespace)
        return found if found and labels_of(found).get(WORKLOAD) == workload else None


@dataclass(frozen=True)
class Entry:
    objects: list[Address] = field(default_factory=list)
    digest: str = ""  # tells an edited manifest from drift

    @classmethod
    def of(cls, planned: "Planned", kept: list[Address]) -> "Entry":
        own = [Address.of(kind, obj) for kind, obj in planned.objects if WORKLOAD in labels_of(obj)]
        return cls(sorted({*own, *kept}), digest([obj for kind, obj in planned.objects if kind != SECRET]))


def _page(world: World) -> Obj | None:
    return world.platform.stored(world.cluster, NAME)


def read(world: World) -> dict[str, Entry]:
    page = _page(world) or {}
    try:
        parsed = {name: json.loads(text) for name, text in (page.get("data") or {}).items()}
        return {name: Entry([Address(**a) for a in each["objects"]], each["digest"]) for name, each in parsed.items()}
    except (ValueError, TypeError, KeyError) as problem:
        message = f"{ref(page)} was edited by hand, or written by a newer release."
        next_step = "Upgrade gpuready.cluster; or delete the ConfigMap and run with every workload listed."
        raise Failure(error("record-unreadable", ref(page), message, next_step, repr(problem))) from problem


def write(world: World, entries: dict[str, Entry]) -> Iterator[Step]:
    if entries:
        data = {name: json.dumps(asdict(entry), sort_keys=True) for name, entry in entries.items()}
        yield Apply(CONFIG_MAP, CONFIG_MAP.new(NAME, world.platform.home, ours(), data=data), guarded=True)
    elif page := _page(world):
        yield Delete(CONFIG_MAP, page)
