"""The note on an adopted object of each field that we changed: what it was, and what we set.

Both are kept in the shape of the object, so that a secret in them is masked by where it stands. A list is one field.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from .objects import Obj, annotations_of, contains, dig

BEFORE = "gpuready/before"
Path = tuple[str, ...]


def leaves(tree: Obj, at: Path = (), nulls: bool = False) -> Iterator[tuple[Path, Any]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from leaves(value, (*at, key), nulls)
        elif nulls or value is not None:
            yield (*at, key), value


def tree(fields: Mapping[Path, Any]) -> Obj:
    """Return the fields as nested mappings. None stays, and stands for a field that we remove."""
    result: Obj = {}
    for (*parents, last), value in fields.items():
        holder = result
        for key in parents:
            if not isinstance(holder.get(key), dict):
                holder[key] = {}
            holder = holder[key]
        holder[last] = value
    return result


def difference(before: Obj, after: Obj) -> Obj:
    """Return the merge patch that leads from one object to the other."""
    patch: Obj = dict.fromkeys(before.keys() - after.keys())
    for key, value in after.items():
        if before.get(key) != value:
            nested = isinstance(before.get(key), dict) and isinstance(value, dict)
            patch[key] = difference(before[key], value) if nested else value
    return patch


def narrowed(data: Obj, shape: Obj) -> Obj:
    """Return the part of `data` that `shape` has keys for."""
    return {
        key: narrowed(data[key], part) if isinstance(part, dict) and isinstance(data[key], dict) else data[key]
        for key, part in shape.items()
        if data.get(key) is not None
    }


def _holds(now: Any, written: Any) -> bool:
    """Return whether a field still has what we wrote. A list may have got more items, and an item its defaults."""
    if isinstance(now, list) and isinstance(written, list):
        return all(any(contains(item, ours) for item in now) for ours in written)
    return bool(now == written)


def _undone(now: Any, was: Any, written: Any) -> Any:
    """Return a value without our change. What somebody else has done to it since is kept."""
    if isinstance(written, dict) and isinstance(now, dict):
        undone = now | {key: _undone(now.get(key), dig(was, key), part) for key, part in written.items()}
        rest = {key: value for key, value in undone.items() if value is not None}
        return rest if rest or was is not None else None
    if not _holds(now, written):
        return now
    if not isinstance(now, list):
        return was
    earlier = was if isinstance(was, list) else []
    added = [item for item in now if item not in earlier and not any(contains(item, ours) for ours in written)]
    return [*earlier, *added] if added else was


@dataclass(frozen=True)
class Earlier:
    """What is noted on the object `live`."""

    live: Obj
    was: Obj = field(default_factory=dict)
    written: dict[Path, Any] = field(default_factory=dict)
    incomplete: bool = False  # we changed the object before anything was noted, or the note cannot be read

    @classmethod
    def on(cls, live: Obj, changed_unnoted: bool = False) -> "Earlier":
        if BEFORE not in annotations_of(live):
            return cls(live, incomplete=changed_unnoted)
        try:
            note = json.loads(annotations_of(live)[BEFORE])
            return cls(live, dict(note["was"]), dict(leaves(note["set"], nulls=True)), bool(note.get("incomplete")))
        except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
            return cls(live, incomplete=True)

    def without(self, paths: Iterable[Path]) -> Obj:
        """Return the object with its earlier values in these fields."""
        written = tree({path: self.written[path] for path in paths})
        return _undone(self.live, self.was, written) or {}

    def as_found(self) -> Obj:
        return self.without(self.written)

    def in_force(self) -> list[Path]:
        """Return the fields that still have our change."""
        found = self.as_found()
        return [path for path in self.written if dig(found, *path) != dig(self.live, *path)]

    def overtaken(self) -> list[Path]:
        """Return the fields that somebody has since given a third value."""
        now = ((path, dig(self.live, *path)) for path in self.written)
        return [path for path, value in now if not _holds(value, self.written[path]) and value != dig(self.was, *path)]

    def annotation(self, fields: Mapping[Path, Any]) -> str | None:
        """Return the note for an object in which we set these fields."""
        if not fields:
            return None
        note = {"was": narrowed(self.as_found(), tree(fields)), "set": tree(fields)}
        return json.dumps(note | ({"incomplete": True} if self.incomplete else {}), sort_keys=True)
