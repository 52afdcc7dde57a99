"""The labels and taints that a pool's nodes carry, and edits that bring a node to them."""

import json
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from typing import Any

from ..model.labels import OWNED, POOL, is_our_entry
from ..model.objects import Obj, dig, labels_of, note_on

LAYOUT_BEFORE = "gpuready/layout-before"  # node annotation: the MIG and sharing labels that a selected node came with


def taint_id(taint: Obj) -> str:
    return f"{taint['key']}:{taint['effect']}"


@dataclass(frozen=True)
class NodeMarks:
    labels: dict[str, str] = field(default_factory=dict)
    taints: list[Obj] = field(default_factory=list)

    def without(self, *labels: str) -> "NodeMarks":
        return NodeMarks({key: value for key, value in self.labels.items() if key not in labels}, self.taints)


@dataclass(frozen=True)
class Note:
    """The annotation that lists the keys that we set on a node, since only those are ever changed back.

    `labels` and `taints` map each key to what the node had before; None if it had nothing. Keys from release 0.1.0,
    and those that a node got from its machine, are `unnoted`.
    """

    labels: dict[str, str | None] = field(default_factory=dict)
    taints: dict[str, Obj | None] = field(default_factory=dict)
    unnoted: frozenset[str] = frozenset()
    came: tuple[str, ...] = ()  # the taints that a selected node had when it joined

    @classmethod
    def on(cls, node: Obj) -> "Note":
        noted = note_on(node, OWNED)
        had = noted["had"] if isinstance(noted.get("had"), dict) else {}
        labels = {key: had[key] if isinstance(had.get(key), str) else None for key in _texts(noted.get("labels"))}
        taints = {key: _taint(key, had.get(key)) for key in _texts(noted.get("taints"))}
        return cls(labels, taints, frozenset({*labels, *taints} - had.keys()), tuple(_texts(noted.get("came"))))

    def annotation(self) -> str:
        had = self.labels | {key: taint and taint.get("value", "") for key, taint in self.taints.items()}
        more = {"had": {key: had[key] for key in sorted(had) if key not in self.unnoted}, "came": self.came}
        lists = {"labels": sorted(self.labels), "taints": sorted(self.taints)}
        return json.dumps(lists | {part: value for part, value in more.items() if value})

    def unknown(self, marks: NodeMarks) -> list[str]:
        """Return the keys that `marks` drops, and whose earlier values nobody noted."""
        return sorted(self.unnoted - {POOL, *marks.labels, *map(taint_id, marks.taints)})


def _texts(listed: object) -> list[str]:
    return [each for each in listed if isinstance(each, str)] if isinstance(listed, list) else []


def _taint(id: str, value: object) -> Obj | None:
    key, _, effect = id.rpartition(":")
    return {"key": key, **({"value": value} if value else {}), "effect": effect} if isinstance(value, str) else None


def _taints_by_id(node: Obj) -> dict[str, Obj]:
    return {taint_id(taint): taint for taint in dig(node, "spec", "taints", default=())}


def _value(mark: Any) -> str | None:
    """Return the value of a label or of a taint; None if it is absent."""
    return mark.get("value") or "" if isinstance(mark, dict) else mark


def _edits(have: Obj, wanted: Obj, owned: Obj) -> Obj:
    """Return the labels or taints to set, by key. None removes one. One that somebody has removed stays away."""
    after = {key: earlier for key, earlier in owned.items() if key in have} | wanted
    return {key: mark for key, mark in after.items() if _value(have.get(key)) != _value(mark)}


def _earlier(have: Obj, wanted: Obj, owned: Obj, inherits: bool) -> Obj:
    """Return what the node had before, for each wanted key that is ours. One that it had just so is the node's own."""
    had = {key: owned.get(key, have.get(key)) for key in wanted}
    same = {key for key in wanted if _value(had[key]) == _value(wanted[key])}
    if inherits:
        return {key: None if key in same and key not in owned else had[key] for key in wanted}
    return {key: had[key] for key in wanted if key not in same}


def node_patch(node: Obj, marks: NodeMarks, inherits: bool = False, came: Iterable[Obj] = ()) -> Obj:
    """Return the patch that gives a node these labels and taints, and puts back what it had for any that we drop.

    With `inherits`, the node also gets them from its machine, so one that is in place already is ours too.
    """
    old, have = Note.on(node), _taints_by_id(node)
    wanted = {taint_id(taint): taint for taint in marks.taints}
    is_new = inherits and POOL not in old.labels  # all that it has came from its machine
    labels = _earlier({} if is_new else labels_of(node), marks.labels, old.labels, inherits)
    taints = _earlier({} if is_new else have, wanted, old.taints, inherits)
    inherited = {key for key, earlier in (labels | taints).items() if inherits and earlier is None}
    note = Note(labels, taints, old.unnoted | inherited, tuple(sorted(map(taint_id, came))))
    patch: Obj = {"metadata": {"annotations": {OWNED: note.annotation() if marks.labels or marks.taints else None}}}
    if edits := _edits(labels_of(node), marks.labels, old.labels):
        patch["metadata"]["labels"] = edits
    if edits := _edits(have, wanted, old.taints):
        patch["spec"] = {"taints": [taint for taint in (have | edits).values() if taint] or None}
    return patch


def claim_patch(node: Obj, labels: list[str], taints: list[Obj], arriving: NodeMarks | None = None) -> Obj | None:
    """Return the patch that notes more keys as ours, so that `node_patch` will remove them.

    `arriving` is what the node's Machine is about to put on it. What the node has under those keys is noted first.
    """
    old, coming = Note.on(node), arriving or NodeMarks()
    own_labels = {key: value for key, value in labels_of(node).items() if key in coming.labels}
    own_taints = {key: taint for key, taint in _taints_by_id(node).items() if key in map(taint_id, coming.taints)}
    claimed = {*labels, *map(taint_id, taints)} - {*old.labels, *old.taints}
    note = Note(
        dict.fromkeys(labels) | own_labels | old.labels,
        dict.fromkeys(map(taint_id, taints)) | own_taints | old.taints,
        old.unnoted | claimed,
        old.came,
    )
    return None if note == old else {"metadata": {"annotations": {OWNED: note.annotation()}}}


def earlier_layout(node: Obj) -> dict[str, str]:
    """Return the MIG and sharing labels that a node had before its pool replaced them."""
    return {key: value for key, value in note_on(node, LAYOUT_BEFORE).items() if isinstance(value, str)}


def layout_note(node: Obj, replaced: Container[str]) -> dict[str, str]:
    """Return the annotation that notes somebody else's MIG and sharing labels, before these keys are replaced."""
    theirs = {key: value for key, value in labels_of(node).items() if key in replaced and not is_our_entry(value)}
    noted = theirs | earlier_layout(node)
    return {LAYOUT_BEFORE: json.dumps(noted, sort_keys=True)} if noted else {}
