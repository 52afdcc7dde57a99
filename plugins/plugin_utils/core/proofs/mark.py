"""The node annotation that stores a proof."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from ...model.labels import PROOF
from ...model.objects import Obj, annotations_of
from .results import Device, Fault


@dataclass(frozen=True)
class Ran:
    """A test of the whole node that ran to its end."""

    name: str
    level: str
    time: str
    run: str
    skipped: list[str] = field(default_factory=list)
    bandwidth: float | None = None
    has_tested: bool = True


@dataclass(frozen=True)
class Mark:
    """A stored proof. It holds for one driver, layout and set of resources; its faults outlast a change of those.

    Release 0.1.0 stored only the first five fields, after testing one unit of each resource.
    """

    driver: str = ""
    layout: str = ""
    resources: dict[str, int] = field(default_factory=dict)  # those of which every device has been tested
    run: str = ""
    seen: str = ""
    time: str = ""
    product: str = ""
    devices: list[Device] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)
    tests: list[Ran] = field(default_factory=list)
    faults: list[Fault] = field(default_factory=list)
    doubt: str = ""  # why the last test's output proved nothing
    rounds: int = 0  # how often `run` has written the mark
    plugin: str = ""  # the revision of the device plugin's pod that handed out the devices

    @classmethod
    def on(cls, obj: Obj) -> "Mark":
        try:
            stored = json.loads(annotations_of(obj).get(PROOF, "{}"))
            lists = {key: [kind(**each) for each in stored.get(key, ())] for key, kind in _ENTRIES.items()}
            return cls(**{**stored, **lists, "resources": dict(stored.get("resources", {}))})
        except (ValueError, TypeError, AttributeError):
            return cls()  # a damaged annotation proves nothing

    def covers(self, now: "Mark") -> dict[str, int]:
        """Return the resources of `now` that this mark proves."""
        same = (self.driver, self.layout) == (now.driver, now.layout)
        return {name: count for name, count in now.resources.items() if same and self.resources.get(name) == count}

    def test(self, name: str) -> Ran | None:
        return next((each for each in self.tests if each.name == name), None)

    def annotation(self) -> Obj:
        stored = asdict(self, dict_factory=_without_blanks)
        return {"metadata": {"annotations": {PROOF: json.dumps(stored, sort_keys=True)}}}


_ENTRIES: dict[str, type] = {"devices": Device, "tests": Ran, "faults": Fault}


def _without_blanks(pairs: list[tuple[str, Any]]) -> Obj:
    return {key: value for key, value in pairs if value not in ("", [], None)}
