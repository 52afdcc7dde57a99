"""Kubernetes objects from the bytes of one file."""

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from ..model.objects import Obj, dig
from ..model.pods import allocatable, gpu_requests
from ..model.size import Allowance, TooLarge

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_DEEPEST = 200
_MOST_ALIASED = (1_000_000, 64_000_000)  # the values and the characters that a file's aliases may stand for
# Much of what `oc get -o yaml` prints, and never read: nodes' images, pods' mounts and managers' fields.
_BULK = re.compile(rb"\n    (?:images:(?:\n    [- ] .*)+|  (?:volumeMounts|fieldsV1):(?:\n      [- ] .*)+)")
# The lists that code reads without asking, and the keys of their entries.
_SHAPES: dict[str, dict[tuple[str, str], tuple[str, ...]]] = {
    "Node": {("spec", "taints"): ("key", "effect"), ("status", "conditions"): ("type", "status")},
    "Pod": {
        **{("spec", key): ("name",) for key in ("containers", "initContainers")},
        **{("status", key): ("name",) for key in ("containerStatuses", "initContainerStatuses")},
        ("status", "conditions"): ("type", "status"),
    },
}


class Truncated(ValueError):
    pass


def _plain(text: str) -> Any:
    """Parse an unquoted YAML scalar. Kubernetes quotes any text that could be read as another type."""
    if text in _WORDS:
        return _WORDS[text]
    try:
        return json.loads(text) if text[-1].isdigit() and text[0] in "-0123456789" else text
    except ValueError:
        return text


def _yaml_documents(data: bytes) -> list[Any]:
    """Parse YAML documents from libyaml's events. Equal strings are shared, and timestamps stay text.

    `yaml.load` builds a node tree first, which for a cluster's pods takes several times as long and gigabytes.
    """
    if b"\nitems:\n- apiVersion: " in data[:100]:
        data = _BULK.sub(lambda block: b"\n" * block[0].count(b"\n"), data)  # errors keep their line numbers
    documents: list[Any] = []
    items, outer = documents, []
    anchors: dict[str, Any] = {}
    aliased = Allowance(*_MOST_ALIASED)
    plain: dict[str, Any] = {}
    events: Iterator[Any] = iter(yaml.CBaseLoader(data).get_event, None)
    for event in events:
        kind = type(event)
        if kind is yaml.ScalarEvent:
            value, anchor = event.value, event.anchor
            if not event.style:
                value = plain[value] if value in plain else plain.setdefault(value, _plain(value))
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            outer.append((items, event.anchor))
            items = []
            if len(outer) > _DEEPEST:
                raise ValueError(f"it is nested more than {_DEEPEST} levels deep")
            continue
        elif kind is yaml.MappingEndEvent:
            value = dict(zip(items[::2], items[1::2], strict=True))
            if "<<" in value:
                value = {**value.pop("<<"), **value}
            items, anchor = outer.pop()
        elif kind is yaml.SequenceEndEvent:
            value, (items, anchor) = items, outer.pop()
        elif kind is yaml.AliasEvent:
            value, anchor = anchors[event.anchor], None
            aliased.count(value)
        else:
            continue
        items.append(value)
        if anchor:
            anchors[anchor] = value
    return documents


def _checked(obj: Obj) -> Obj:
    """Return the object without bulky fields that nothing reads. Raises if it is malformed for its kind."""
    metadata = obj["metadata"]
    for entry in metadata.get("managedFields") or ():
        entry.pop("fieldsV1", None)
    if labels := metadata.get("labels"):
        metadata["labels"] = {k: v if isinstance(v, str) else json.dumps(v) for k, v in labels.items()}
    for path, keys in _SHAPES.get(obj["kind"], {}).items():
        if not all(isinstance(entry[key], str) for entry in dig(obj, *path, default=()) for key in keys):
            raise TypeError(".".join(path))
    if obj["kind"] in _SHAPES:
        obj["spec"] = obj.get("spec") or {}
        gpu_requests(obj["spec"])
        allocatable(obj)
        (obj.get("status") or {}).pop("images", None)
    return obj


def _objects(document: Any, of_list: Obj) -> Iterator[Obj]:
    if isinstance(document, dict) and "items" in document and not dig(document, "metadata", "name"):
        kind = str(document.get("kind"))
        if not kind.endswith("List"):  # a List's kind follows its items
            raise Truncated("it ends before its list does") if "apiVersion" in document else ValueError("no objects")
        # The API server's own lists leave the kind out of their items.
        typed = {"apiVersion": document.get("apiVersion"), "kind": kind.removesuffix("List")}
        for item in document["items"] or ():
            yield from _objects(item, typed)
    elif document is not None:
        obj = {**of_list, **document} if isinstance(document, dict) and "kind" not in document else document
        names = [dig(obj, *path) for path in (["apiVersion"], ["kind"], ["metadata", "name"])]
        if not all(name and isinstance(name, str) for name in names):
            raise ValueError("it holds something other than whole Kubernetes objects")
        try:
            yield _checked(obj)
        except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError) as problem:
            raise Truncated(f"{obj['kind']} {names[2]} is cut short or misshapen ({problem!r})") from problem


def read(data: bytes) -> tuple[list[Obj], set[tuple[str, str]]]:
    """Return the objects, and the group and name of each kind that the file is a list of. Raises ValueError."""
    try:
        try:
            documents = [json.loads(data)]
        except ValueError:
            documents = _yaml_documents(data)
        objects = [obj for document in documents for obj in _objects(document, {})]
    except yaml.YAMLError as problem:
        raise Truncated(" ".join(str(problem).replace('in "<byte string>", ', "at ").split())) from problem
    except TooLarge as problem:
        raise ValueError(f"what its aliases stand for {problem}") from problem
    except (LookupError, TypeError, RecursionError) as problem:
        raise ValueError("it holds something other than Kubernetes objects") from problem
    if not any(documents):
        raise ValueError("it is empty")
    lists = (each for each in documents if each and "items" in each and each["kind"] != "List")
    return objects, {(str(each.get("apiVersion")).rpartition("/")[0], each["kind"][:-4]) for each in lists}
