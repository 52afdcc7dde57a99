"""What a run remembers from pass to pass, and from task to task."""

from dataclasses import asdict
from typing import Any, TypeVar

from ..model.objects import Obj

T = TypeVar("T")


class Memo:
    """Each subject declares a dataclass for its part, with a default for every field. The values must be JSON."""

    def __init__(self, saved: Obj | None = None) -> None:
        self._saved = saved or {}
        self._parts: dict[str, Any] = {}

    def of(self, part: type[T]) -> T:
        """Return the run's one instance of the dataclass. Changes to it last until the run ends."""
        name = f"{part.__module__}.{part.__name__}"
        if name not in self._parts:
            self._parts[name] = part(**self._saved.get(name, {}))
        return self._parts[name]

    def to_json(self) -> Obj:
        return {**self._saved, **{name: asdict(part) for name, part in self._parts.items()}}
