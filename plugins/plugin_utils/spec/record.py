"""The last applied description, kept in one ConfigMap so that a later run knows what its inventory leaves out."""

import json
from dataclasses import dataclass, field

from ..model.findings import Failure, Finding, error
from ..model.kinds import CONFIG_MAP
from ..model.labels import ours
from ..model.objects import Obj, ref
from .schema import schema

NAME = "gpuready-record"
FORMAT = 1


@dataclass(frozen=True)
class Record:
    settings: Obj = field(default_factory=dict)
    parked: frozenset[str] = frozenset()
    lost: Finding | None = None  # the warning, where the ConfigMap is missing and this was rebuilt from the cluster

    @classmethod
    def read(cls, config_map: Obj | None) -> "Record":
        if config_map is None:
            return cls()
        data = config_map.get("data") or {}
        if data.get("format") != str(FORMAT):
            message = f"{ref(config_map)} has format {data.get('format')}, and this release reads format {FORMAT}."
            raise Failure(error("record-unreadable", ref(config_map), message, "Upgrade gpuready.cluster."))
        faults: list[Finding] = []
        try:
            settings = schema().parse(json.loads(data.get("settings", "")), (), faults) or {}
            parked = frozenset(json.loads(data.get("parked", "[]")))
        except (ValueError, TypeError) as problem:
            raise _damaged(config_map, str(problem)) from problem
        if faults:
            raise _damaged(config_map, f"{faults[0].object}: {faults[0].message}")
        return cls(settings, parked)

    def config_map(self, namespace: str) -> Obj:
        data = {
            "format": str(FORMAT),
            "settings": json.dumps(self.settings, indent=1, sort_keys=True),
            "parked": json.dumps(sorted(self.parked)),
        }
        return CONFIG_MAP.new(NAME, namespace, ours(), data=data)


def _damaged(config_map: Obj, evidence: str) -> Failure:
    message = f"{ref(config_map)} was edited by hand, or written by a newer release."
    next_step = "Upgrade gpuready.cluster; or delete the ConfigMap, and the next run rebuilds it from the cluster."
    return Failure(error("record-unreadable", ref(config_map), message, next_step, evidence))
