"""The building blocks of the inventory's schema.

Parsing turns what people type into one normal form, and gathers every fault instead of stopping at the first.
The normal form parses to itself, so the record in the cluster is read by the same schema.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from ..model.compat import override
from ..model.findings import Finding, error
from ..model.objects import Obj
from ..model.text import nearest
from . import values

Path = tuple[str, ...]


def fault(path: Path, message: str, next_step: str = "") -> Finding:
    return error("invalid-input", "gpuready_" + ".".join(path), message, next_step)


def unknown_name(name: str, known: Mapping[str, Any], prefix: str = "") -> str:
    return f"Did you mean {prefix}{nearest(name, known)}?"


def is_unset(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


@dataclass(frozen=True)
class Leaf:
    """One setting. A new value replaces the recorded one entirely."""

    convert: Callable[[Any], Any]  # raises ValueError, saying what is expected
    doc: str
    recorded: bool = True  # false: applies only to this run or this machine, or may hold a secret

    def parse(self, value: Any, path: Path, faults: list[Finding]) -> Any:
        """Return the normalized value, or None if it is unset or invalid."""
        if is_unset(value):
            return None
        try:
            return self.convert(value)
        except ValueError as problem:
            faults.append(fault(path, str(problem)))
            return None

    def overlay(self, under: Any, over: Any) -> Any:
        return over

    def to_record(self, value: Any) -> Any:
        return value


@dataclass(frozen=True)
class Through(Leaf):
    """A mapping that is merged into an object without validation. Keys add up over runs; null removes one, `{}` all."""

    convert: Callable[[Any], Any] = values.mapping
    doc: str = ""

    @override
    def overlay(self, under: Any, over: Any) -> Any:
        if not (isinstance(under, dict) and isinstance(over, dict) and over):
            return over
        return {**under, **{key: self.overlay(under.get(key), value) for key, value in over.items()}}


@dataclass(frozen=True)
class Section:
    """A mapping with known keys, each of which falls back to the record on its own."""

    fields: Mapping[str, "Field"]
    doc: str
    recorded: bool = True
    shorthand: str = ""  # a lone value stands for this key
    clearable: bool = False  # `false` turns the whole section off
    rivals: tuple[tuple[str, ...], ...] = ()  # setting one key of a group drops the others from the record
    fresh: tuple[str, ...] = ()  # keys that never carry over once the section is given again

    def parse(self, value: Any, path: Path, faults: list[Finding]) -> Any:
        if is_unset(value):
            return None
        value = values.decoded(value)
        if self.clearable and values.is_off(value):
            return False
        if self.shorthand and not isinstance(value, dict):
            value = {self.shorthand: value}
        if not isinstance(value, dict):
            faults.append(fault(path, f"Expected a mapping with keys such as {', '.join(list(self.fields)[:3])}."))
            return None
        parsed = {}
        for key, item in value.items():
            if key not in self.fields:
                faults.append(fault((*path, str(key)), "There is no such key.", unknown_name(str(key), self.fields)))
            elif (result := self.fields[key].parse(item, (*path, key), faults)) is not None:
                parsed[key] = result
        return parsed

    def overlay(self, under: Any, over: Any) -> Any:
        if not (isinstance(under, dict) and isinstance(over, dict)):
            return over
        given = {key for key, value in over.items() if value is not False}
        dropped = {key for group in self.rivals if given & set(group) for key in group if key not in over}
        kept = {key: value for key, value in under.items() if key not in dropped and key not in self.fresh}
        return {**kept, **{key: self.fields[key].overlay(kept.get(key), value) for key, value in over.items()}}

    def to_record(self, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        return {key: self.fields[key].to_record(item) for key, item in value.items() if self.fields[key].recorded}


@dataclass(frozen=True)
class Named:
    """A mapping from names that the user chooses to sections of one shape."""

    item: Section
    doc: str
    limit: int
    check_name: Callable[[Any], str] = values.dns_label
    recorded: bool = True

    def parse(self, value: Any, path: Path, faults: list[Finding]) -> Any:
        if is_unset(value):
            return None
        value = values.decoded(value)
        if not isinstance(value, dict):
            faults.append(fault(path, "Expected a mapping from each name to its settings, not a list or text."))
            return None
        if len(value) > self.limit:
            faults.append(fault(path, f"The mapping has {len(value)} entries, and the limit is {self.limit}."))
            return None
        parsed = {}
        for name, item in value.items():
            try:
                parsed[self.check_name(name)] = self.item.parse(item, (*path, str(name)), faults) or {}
            except ValueError as problem:
                faults.append(fault((*path, str(name)), f"The name is not usable. {problem}"))
        return parsed

    def overlay(self, under: Any, over: Obj) -> Obj:
        under = under or {}
        return {**under, **{name: self.item.overlay(under.get(name), item) for name, item in over.items()}}

    def to_record(self, value: Obj) -> Obj:
        return {name: self.item.to_record(item) for name, item in value.items()}


Field = Leaf | Section | Named
STATE = Leaf(
    values.one_of("present", "absent"),
    "`present` (default) or `absent`, which removes it. Leaving an entry out removes it only with `gpuready_prune`.",
)


def flat(section: Section, path: Path = ()) -> Iterator[tuple[Path, Field]]:
    """Yield each field under a section that can be set by a flat variable, with its path."""
    for key, child in section.fields.items():
        yield (*path, key), child
        if isinstance(child, Section):
            yield from flat(child, (*path, key))
