"""Each container's own lines, from logs in any of the layouts that people and tools save them in."""

import re
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

from ..model.findings import Finding, warning
from ..model.text import counted, some
from .archives import Damaged, Parts, text_at
from .failed_commands import is_no_log, is_only_refusals

Place = tuple[str, str, str]  # namespace, pod and container; empty where the files do not say
_Tails = dict[Place, bytes]  # compressed: an archive's logs must all be kept, since it is read only once

TAIL = 64 << 10
ANYWHERE = ("", "", "")
OPERATOR = ("", "gpu_operator_pod", "")  # NVIDIA's must-gather does not name the operator's pod in its log's name
_OPERAND = "gpu_operand_pod_"
_RUN = re.compile(r"^(\[pod/([^/\s]+)/([^\]\s]+)\] ).*\n?(?:\1.*\n?)*", re.M)  # of `kubectl logs --prefix`
_SECTION = re.compile(r"==== (START|END) logs for container (\S+) of pod (\S+)/(\S+) ====\n?")  # of a dump
_TIMESTAMP = re.compile(r"^\d{4}-\d\d-\d\dT[\d:]{8}\.\d+(?:Z|[+-][\d:]{5}) ", re.M)
_LOOP = "+ sleep "
_NO_DIGITS = str.maketrans("", "", "0123456789")


def place_of(parts: Parts, head: str = "") -> Place | None:
    """Return whose log a path is, if it is in a known layout. `head` is the start of its text."""
    stem = parts[-1].removesuffix(".log").removesuffix(".previous")
    match parts:
        case (*_, pod, "logs.txt") if (mark := _SECTION.match(head)) and mark[4] == pod:
            return mark[3], pod, ""
        case (*_, name) if not name.endswith(".log"):
            return None
        case (*_, "namespaces", namespace, "pods", pod, container, _, "logs", _):
            return namespace, pod, container
        case _ if stem.startswith(_OPERAND):
            return "", stem.removeprefix(_OPERAND), ""
        case _ if stem == OPERATOR[1]:
            return OPERATOR
        case (*_, "logs", namespace, pod, _):
            return namespace, pod, stem
    return None


def _end(text: str) -> str:
    """Return the end of a log. A shell that traces a waiting loop would fill it, so there repeats are dropped first."""
    if len(text) > TAIL and _LOOP in text[-TAIL:]:
        lines = text.split("\n")
        last = {shape: index for index, shape in enumerate(text.translate(_NO_DIGITS).split("\n"))}
        text = "\n".join(lines[index] for index in sorted(last.values()))
    return text[-TAIL:]


class Splitter:
    """Sorts one file's lines by container, and keeps the end of each."""

    def __init__(self) -> None:
        self._open: dict[Place, list[str]] = {}
        self._closed: _Tails = {}
        self.is_cut = False  # the text ended between a dump's marks

    def outside_sections(self, chunks: Iterable[str]) -> Iterator[str]:
        """Take in the logs that `kubectl cluster-info dump` puts between its marks, and yield the other text."""
        inside: Place | None = None
        for chunk in chunks:
            at = 0
            for mark in (*_SECTION.finditer(chunk), None):
                text = chunk[at : mark.start() if mark else None]
                if inside:
                    self._open[inside] = [_end("".join((*self._open.get(inside, ()), text)))]
                elif text:
                    yield text
                if mark:
                    self._close()
                    at, inside = mark.end(), (mark[3], mark[4], mark[2]) if mark[1] == "START" else None
        self.is_cut = inside is not None

    def take(self, chunks: Iterable[str]) -> "Splitter":
        """Take in a file that is all log. Lines with no prefix belong to whatever its path says."""
        for chunk in self.outside_sections(chunks):
            at, touched = 0, {ANYWHERE}
            unprefixed = self._open.setdefault(ANYWHERE, [])
            for run in _RUN.finditer(chunk) if "[pod/" in chunk else ():
                touched.add(place := ("", run[2], run[3]))
                self._open.setdefault(place, []).append(run[0].replace(run[1], ""))
                unprefixed.append(chunk[at : run.start()])
                at = run.end()
            unprefixed.append(chunk[at:])
            self._open |= {place: [_end("".join(self._open[place]))] for place in touched}
        return self

    def tails(self) -> _Tails:
        self._close()
        return self._closed

    def _close(self) -> None:
        for place, pieces in self._open.items():
            if (text := "".join(pieces)).strip():
                self._closed[place] = zlib.compress(text.encode(errors="replace"), 1)
        self._open.clear()


def _tails_at(path: Path) -> _Tails:
    return Splitter().take(text_at(path)).tails()


@dataclass(frozen=True)
class _File:
    parts: Parts
    place: Place
    tails: Callable[[], _Tails]

    def names_container(self) -> bool:
        return bool(self.place[2]) or set(self.tails()) != {ANYWHERE}

    def text(self, namespace: str, pod: str, container: str) -> str:
        if self.place[0] not in ("", namespace) or self.place[2] not in ("", container):
            return ""
        tails = self.tails()
        tail = tails.get((namespace, pod, container)) or tails.get(("", pod, container))
        tail = tail or (tails.get(ANYWHERE) if len(tails) == 1 else None)
        return zlib.decompress(tail).decode() if tail else ""


def _names_in(parts: Parts) -> set[str]:
    """Return each run of words in the end of a path, any of which may be a pod's or a container's name."""
    pieces = re.split(r"([^a-z0-9])", "/".join(parts[-3:])[-300:])
    return {
        "".join(pieces[start:end]) for start in range(0, len(pieces), 2) for end in range(start + 1, len(pieces) + 1, 2)
    }


def _shared_folders(first: Parts, second: Parts) -> int:
    return max(end for end in range(len(first)) if first[:end] == second[:end])


class Logs:
    def __init__(self) -> None:
        self._by_pod: dict[str, list[_File]] = {}
        self._loose: list[_File] = []
        self._rivals: dict[tuple[Place, Parts], list[Parts]] = {}  # by the container and the file that was used
        self.failed: dict[str, str] = {}  # why there is no log, for each container whose log was asked for in vain
        self.shortened: set[str] = set()

    def add_later(self, parts: Parts, place: Place, path: Path) -> None:
        """Add a file on disk, which is read only if a rule asks for it."""
        self._by_pod.setdefault(place[1], []).append(_File(parts, place, cache(partial(_tails_at, path))))

    def add(self, parts: Parts, place: Place, tails: _Tails) -> None:
        marked = {pod for _, pod, _ in tails if pod}
        for pod in marked or filter(None, [place[1]]):
            self._by_pod.setdefault(pod, []).append(_File(parts, ANYWHERE if marked else place, lambda: tails))
        if tails and not marked and place == ANYWHERE:
            self._loose.append(_File(parts, place, lambda: tails))

    def assign(self, containers: dict[str, list[str]], operators: Collection[str]) -> Iterator[Parts]:
        """Give each loose log to the pod that its path names, and yield those that name none.

        `containers` has each pod's, by the pod's name.
        """
        for pod in operators:
            self._by_pod.setdefault(pod, []).extend(self._by_pod.get(OPERATOR[1], ()))
        for file in self._loose:
            if pod := max(sorted(containers.keys() & _names_in(file.parts)), key=len, default=""):
                rest = _names_in(tuple(part.replace(pod, "") for part in file.parts[-2:]))
                named = (each for each in containers[pod] if each in rest or len(containers[pod]) == 1)
                container = max(named, key=len, default="")
                self._by_pod.setdefault(pod, []).append(replace(file, place=("", pod, container)))
            else:
                yield file.parts

    def misplaced(self, containers: dict[tuple[str, str], list[str]]) -> Iterator[Parts]:
        """Yield the logs whose path has a saved pod's name, with a namespace or container that no such pod has."""
        pods = {pod for _, pod in containers}
        for pod in sorted(pods.intersection(self._by_pod)):
            for file in self._by_pod[pod]:
                if all(file.place) and file.place[2] not in containers.get(file.place[:2], ()):
                    yield file.parts

    def has(self, pod: str) -> bool:
        return bool(self._by_pod.get(pod))

    def without_pod(self, pods: Collection[str]) -> list[str]:
        """Return the names of the pods that have a log, and are not among these."""
        return sorted(self._by_pod.keys() - {*pods, OPERATOR[1]})

    def text(self, namespace: str, pod: str, container: str, near: Parts) -> str:
        """Return a container's previous log and then its current one.

        Of two copies, the one that counts is nearest to `near`, the file that the pod was read from.
        """
        texts = []
        for previous in (True, False):
            files = (file for file in self._by_pod.get(pod, ()) if ("previous" in file.parts[-1]) == previous)
            nearest = sorted(files, key=lambda file: (-_shared_folders(file.parts, near), not file.place[2]))
            if found := [(file, text) for file in nearest if (text := self._text(file, namespace, pod, container))]:
                texts.append(self._chosen((namespace, pod, container), found))
        return "\n".join(texts)

    def _text(self, file: _File, namespace: str, pod: str, container: str) -> str:
        """Return a container's lines in one file, and note what the file lacks. A previous log need not exist."""
        name = f"{pod}/{container}"
        try:
            text = file.text(namespace, pod, container)
        except Damaged as problem:
            self.failed[name] = f"{'/'.join(file.parts)} was skipped: {problem}"
            return ""
        if len(text) >= TAIL:
            self.shortened.add(name)
        if (is_no_log(text) or is_only_refusals(text)) and "previous" not in file.parts[-1]:
            self.failed[name] = "the files have an error in place of the log"
        return "" if is_no_log(text) else _TIMESTAMP.sub("", text)

    def _chosen(self, place: Place, found: list[tuple[_File, str]]) -> str:
        """Return the first copy of a log, or one that continues it, and note the copies that say something else."""
        used, text = found[0]
        others = [pair for pair in found[1:] if pair[0].names_container() or not used.names_container()]
        for file, other in others:
            if other != text and other.startswith(text):
                used, text = file, other
        if rivals := [file.parts for file, other in others if other.strip() not in text]:
            self._rivals[place, used.parts] = rivals
        return text

    def disagreements(self) -> list[Finding]:
        """Return a warning if any of the logs that were asked for is saved twice, with different text."""
        if not self._rivals:
            return []
        containers = {place for place, _ in self._rivals}
        message = (
            f"The files hold different logs of {counted(len(containers), 'container')}. Only one of each was used."
        )
        choices = (
            f"{'/'.join(used)} was used instead of {some(map('/'.join, rivals), 3)}"
            for (_, used), rivals in self._rivals.items()
        )
        next_step = "Name only the folder of one moment, or remove the other copy."
        return [warning("files-disagree", "gpuready_snapshot", message, next_step, some(choices))]
