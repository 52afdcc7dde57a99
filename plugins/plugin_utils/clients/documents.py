"""Kubernetes objects from the text of one file."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from typing import Any

import yaml

from ..model.objects import Obj, dig
from ..model.pods import allocatable, containers_of, gpu_requests
from ..model.size import TooLarge
from .kind_names import is_damaged
from .streams import json_documents, yaml_documents

# What `oc` and `kubectl` print beside their output, and what a paste adds. No line of an object starts like these.
_ASIDE = re.compile(
    r"\n(?![ \n-])(?:[IWE]\d{4} \d\d:|(?i:warning|error):|Error from server|No resources found|Flag --"
    r"|Cluster info dumped|Unable to connect|```|(?:\S*[$%>] |\[.*\][$#] |PS .*> |\+ )(?:oc|kubectl|k) "
    r"|\[[\w.-]+@[^\]\n]*\][$#]|[\w.-]+@[\w.-]+[: ]\S* ?[$#%](?!\S)|[$%] *(?![^\n])|PS \S+>"
    r"|The connection to the server |\([\w.-]+\) \S*@|[A-Z]:\\[^\n>]*>|[\u279c\u276f]"
    r"|(?![\w -]+:\s)[^\n\"{]{0,120}?(?<![\w-])(?:oc|kubectl)(?:\.exe)? (?:get|describe|-n) ).*"
)
# What `oc get` prints without -o: a heading in capitals, and rows that are no YAML keys.
TABLE = re.compile(r"\n(?:NAMESPACE|NAME|LAST SEEN) +[A-Z][A-Z ()/_-]+(?![^\n])(?:\n[a-z0-9<][^\s]*(?<!:) .*)*")
_DESCRIBED = re.compile(r"\nName: +\S+ *\n(?:Roles|Namespace|Labels|Selector):")
MIXED = "it mixes `describe` text with YAML or JSON: save them in two files"
_OBJECT = re.compile(r"""^[ \[{-]*"?(?:apiVersion|kind)"?:""", re.M)
_JSON = re.compile(r"""\s*(?:\[\s*)?(?:\{\s*["}]|\])""")
# Where the other format starts, by whether the text so far is JSON.
_SWITCH = {True: re.compile(r"\n(?=apiVersion:|kind:|---)"), False: re.compile(r'\n(?=\{\s*"\w+": ?["\[{])')}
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
    """A file that is meant to hold objects is cut short or damaged."""


def without_asides(text: str) -> str:
    """Return text with the lines that are no part of a command's output left blank."""
    return _ASIDE.sub("\n", TABLE.sub(lambda table: "\n" * table[0].count("\n"), f"\n{text}"))[1:]


def begins(head: str) -> bool:
    """Return whether a file that starts with this text holds objects."""
    return bool(_OBJECT.search(without_asides(head).lstrip()[:1000]))


def decoded(chunks: Iterable[str]) -> Iterator[str]:
    """Yield the chunks without asides. Raises Truncated at a byte that could not be decoded."""
    line = 1
    for chunk in map(without_asides, chunks):
        try:
            chunk.encode()
        except UnicodeEncodeError as problem:
            line += chunk.count("\n", 0, problem.start)
            raise Truncated(f"line {line} cannot be decoded: save the file as UTF-8 or UTF-16") from None
        if (at := chunk.find("\0")) >= 0:
            line += chunk.count("\n", 0, at)
            raise Truncated(f"line {line} has NUL bytes, as when PowerShell appends UTF-16 to UTF-8: use two files")
        line += chunk.count("\n")
        yield chunk


def _undescribed(chunks: Iterable[str]) -> Iterator[str]:
    for chunk in chunks:
        if _DESCRIBED.search(chunk):
            raise Truncated(MIXED)
        yield chunk


def _checked(obj: Obj) -> Obj:
    """Return the object without bulky fields that nothing reads. Raises if it is malformed for its kind."""
    metadata = obj["metadata"]
    for entry in metadata.get("managedFields") or ():
        entry.pop("fieldsV1", None)
    if (labels := metadata.get("labels")) and not all(isinstance(value, str) for value in labels.values()):
        metadata["labels"] = {k: v if isinstance(v, str) else json.dumps(v) for k, v in labels.items()}
    for path, keys in _SHAPES.get(obj["kind"], {}).items():
        if not all(isinstance(entry[key], str) for entry in dig(obj, *path, default=()) for key in keys):
            raise TypeError(".".join(path))
    if obj["kind"] in _SHAPES:
        obj["spec"] = obj.get("spec") or {}
        gpu_requests(obj["spec"])
        allocatable(obj)
        (obj.get("status") or {}).pop("images", None)
        for container in containers_of(obj["spec"]):
            container.pop("volumeMounts", None)
    return obj


def _is_list(document: Any) -> bool:
    return isinstance(document, dict) and "items" in document and not dig(document, "metadata", "name")


def _objects(document: Any, of_list: Obj) -> Iterator[Obj]:
    if isinstance(document, list):  # as `jq .items` prints
        for item in document:
            yield from _objects(item, of_list)
    elif _is_list(document):
        kind = str(document.get("kind"))
        if not kind.endswith("List"):  # a List's kind follows its items
            cut = Truncated("it ends before its list does, or its kind is not List")
            raise cut if "apiVersion" in document else ValueError("no objects")
        # The API server's own lists leave the kind out of their items.
        typed = {"apiVersion": document.get("apiVersion"), "kind": kind.removesuffix("List")}
        yield from _objects(document["items"], typed)
    elif document is not None:
        obj = {**of_list, **document} if isinstance(document, dict) and "kind" not in document else document
        names = [dig(obj, *path) for path in (["apiVersion"], ["kind"], ["metadata", "name"])]
        if not all(name and isinstance(name, str) for name in names):
            raise ValueError("it holds something other than whole Kubernetes objects")
        if is_damaged(obj["apiVersion"], obj["kind"]):
            raise Truncated(f"{names[2]} has the kind {obj['kind']!r}, which {obj['apiVersion']} does not have")
        try:
            yield _checked(obj)
        except (AttributeError, LookupError, TypeError, ValueError, ArithmeticError) as problem:
            raise Truncated(f"{obj['kind']} {names[2]} is cut short or misshapen ({problem!r})") from problem


def _by_format(chunks: Iterator[str]) -> Iterator[tuple[bool, str]]:
    """Yield the text in pieces, each with whether it is JSON. Lines keep their numbers after a change of format."""
    head = next(chunks, "")
    is_json, lines, last = bool(_JSON.match(head)), 0, ""
    for chunk in chain([head], chunks):
        text, at = last + chunk, len(last)
        while found := _SWITCH[is_json].search(text, max(at - 1, 0)):
            yield is_json, text[at : found.end()]
            is_json, at = not is_json, found.end()
            yield is_json, "\n" * (lines + text.count("\n", len(last), at))
        yield is_json, text[at:]
        lines, last = lines + chunk.count("\n"), chunk[-1:]


def read(chunks: Iterable[str]) -> tuple[list[Obj], set[tuple[str, str]], bool]:
    """Return the objects, the group and name of each kind that is listed, and whether a list lacks its later pages.

    Raises ValueError.
    """
    documents: list[Any] = []
    try:
        for is_json, pieces in groupby(_by_format(_undescribed(decoded(chunks))), lambda piece: piece[0]):
            documents += (json_documents if is_json else yaml_documents)(text for _, text in pieces if text)
        objects = list(_objects(documents, {}))
    except yaml.YAMLError as problem:
        raise Truncated(" ".join(str(problem).replace('in "<file>", ', "at ").split())) from problem
    except json.JSONDecodeError as problem:
        raise Truncated(problem.msg) from problem
    except TooLarge as problem:
        raise ValueError(f"what its aliases stand for {problem}") from problem
    except (LookupError, TypeError, RecursionError) as problem:
        raise ValueError("it holds something other than Kubernetes objects") from problem
    if all(document is None for document in documents):
        raise ValueError("it is empty")
    lists = (each for each in documents if _is_list(each))
    last_pages = {(str(each.get("apiVersion")).rpartition("/")[0], each["kind"][:-4]): each for each in lists}
    unfinished = {kind for kind, page in last_pages.items() if dig(page, "metadata", "continue")}
    return objects, {kind for kind in last_pages.keys() - unfinished if kind[1]}, bool(unfinished)
