"""A Snapshot from saved files: the snapshot playbook's, the output of `oc`, a must-gather, or an archive of those."""

import gc
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path

from ..model.compat import override
from ..model.findings import Failure, Finding, error
from ..model.kinds import CLUSTER_POLICY, Kind
from ..model.objects import Obj, labels_of, name_of, namespace_of
from ..model.pods import containers_of, unshown
from ..model.snapshot import Listing, Objects, Query
from ..model.text import some
from . import copies, described, documents
from .archives import Damaged, Member, Parts, Walk
from .copies import Copy, Form, form_of
from .failed_commands import gathering_failed, shows_failure, starts_refused
from .saved_logs import ANYWHERE, TAIL, Logs, Splitter, place_of
from .skipped_files import GATHER_LOGS, is_harmless, skipped_warning, why_unopened

STAMP = "timestamp"  # as `oc adm must-gather` writes it
STAMP_FORMAT = "%Y-%m-%d %H:%M:%S %z"
MARK = "gpuready-snapshot"  # marks a folder from the snapshot playbook, whose lists are complete
LARGEST_FILE = 1 << 30
_OPERANDS = "gpu_operand_pods.yaml"  # in NVIDIA's must-gather: every pod in the operator's namespace
_SIGNS_OF_GATHER = {"event-filter.html", *GATHER_LOGS, _OPERANDS}
_OBJECT_FILES = (".yaml", ".yml", ".json")
_ONLY_READ = "only nodes, pods and events are read from `describe` text. A pod needs its Containers section"
_NO_BREAK = re.compile("[\xa0\u2007\u202f]")  # as in a log that was copied from a web page
_UNDECODED = re.compile("[\x00\udc80-\udcff]")


@contextmanager
def _uncollected() -> Iterator[None]:
    """Pause garbage collection. Parsed objects hold no cycles, and scanning millions takes longer than parsing them."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def _limited(chunks: Iterable[str], size: int) -> Iterator[str]:
    """Yield the text of a file of objects. `size` is 0 for a compressed one, which is measured as it is read."""
    read = 0
    for chunk in chunks:
        read += len(chunk)
        if max(read, size) > LARGEST_FILE:
            limit = f"{LARGEST_FILE >> 30} GiB"
            raise documents.Truncated(f"it is larger than the limit of {limit}: save one namespace a file")
        yield chunk


class SavedSnapshot(Objects):
    def __init__(self, path: Path, complete: bool = False) -> None:
        if not path.is_dir() and not path.is_file():
            message, next_step = f"{path} is not a folder or a file.", "Name the saved files' folder, or an archive."
            raise Failure(error("invalid-input", "gpuready_snapshot", message, next_step))
        self.taken: datetime | None = None
        self._logs = Logs()
        self._copies: list[Copy] = []
        self._gathers: set[Parts] = set()  # their folders
        self._marked: set[Parts] = set()
        self._lists: list[tuple[Parts, set[tuple[str, str]]]] = []
        self._listed: set[tuple[str, str]] = set()
        self._described: dict[Parts, list[tuple[str, str]]] = {}  # the objects in each file that are not nodes or pods
        self._refused: set[str] = set()  # the files in which a command failed
        self._tables: set[str] = set()  # the files with a table among their objects
        walk = Walk(path, why_unopened)
        with _uncollected():
            for member in walk:
                try:
                    self._read(member)
                except ValueError as problem:
                    walk.unread.append((member.parts, problem.with_traceback(None)))
            kept, disagreement = copies.chosen(self._copies, self._together)
        self._listed.update(*(kinds for folder, kinds in self._lists if folder in self._marked))
        self.has_operands = any(copy.file[-1] == _OPERANDS for copy in self._copies)
        self._pod_files = {(namespace_of(c.obj), name_of(c.obj)): c.file for c in kept if c.obj["kind"] == "Pod"}
        objects = [copy.obj for copy in kept]
        walk.unread.sort(key=lambda each: not isinstance(each[1], documents.Truncated | Damaged))
        problems = [*((parts, str(problem)) for parts, problem in walk.unread), *self._unused(objects)]
        problems = [(parts, why) for parts, why in problems if not is_harmless(parts, self._gathers)]
        self.unread = ["/".join(parts) for parts, _ in problems]
        self.skipped = [*disagreement, *([skipped_warning(walk.base, problems)] if problems else [])]
        self.listed_kinds = {kind for _, kinds in self._lists for kind in kinds}  # even if their lists are empty
        self.unexamined = list(self._lacking(kept))
        self.count = len(objects)
        self._copies.clear()
        super().__init__(objects, complete)

    def _read(self, member: Member) -> None:
        parts, name = member.parts, member.name
        if name in _SIGNS_OF_GATHER:
            self._gathers.add(parts[:-1])
        if "cluster-scoped-resources" in parts:
            self._gathers.add(parts[: parts.index("cluster-scoped-resources")])
        rest = member.text()
        head = next(rest, "")
        chunks = chain([head], rest)
        if len(_UNDECODED.findall(head, 0, 2000)) > len(head[:2000]) // 10:
            raise ValueError("it cannot be decoded as UTF-8 or UTF-16 text")
        if name == MARK:
            self._marked.add(parts[:-1])
        elif name == "cluster_policy.missing":
            self._listed.add((CLUSTER_POLICY.group, CLUSTER_POLICY.name))
        elif name == "gpu_nodes.descr" and not head:  # the operator has labelled no node
            return
        elif name in GATHER_LOGS:
            if any(map(gathering_failed, chunks)):
                self._refused.add("/".join(parts))
        elif name == STAMP:
            self._note_time(head)
        elif place := place_of((*parts[:-1], name), head):
            if member.path:
                if member.size <= TAIL:
                    next(rest, None)  # it has been read whole, so a fault at its end can be named now
                self._logs.add_later(parts, place, member.path)
            else:
                self._logs.add(parts, place, Splitter().take(chunks).tails())
        else:
            self._read_by_content(member, head, chunks)

    def _read_by_content(self, member: Member, head: str, chunks: Iterator[str]) -> None:
        parts, name, logs = member.parts, member.name, Splitter()
        text = _limited(logs.outside_sections(chunks), member.size)
        objects: list[Obj] = []
        form: Form | None = None
        has_more = False
        if starts_refused(head) and not documents.without_asides(head).strip():
            raise ValueError(f"it holds only an error: {head.strip().splitlines()[0]}")
        if name == "gpu_nodes.labels":
            objects, form = described.labelled_nodes(text), Form.LABELS
        elif described.begins(head):
            (objects, self._described[parts]), form = described.read(self._noting_asides(parts, text)), Form.DESCRIBED
        elif name.endswith(_OBJECT_FILES) or documents.begins(head):
            objects, kinds, has_more = documents.read(self._noting_asides(parts, text))
            self._lists.append((parts[:-1], kinds))
        elif head.strip() and (name.endswith((".log", ".logs", ".txt")) or head.startswith("[pod/")):
            if not logs.take(chunks).tails():
                raise ValueError("it holds no objects and no log")
        else:
            raise ValueError("it holds no Kubernetes objects" if head.strip() else "it is empty")
        self._logs.add(parts, ANYWHERE, logs.tails())
        self._copies += (
            Copy(obj, parts, form_of(obj) if form is None else form) for obj in objects if obj["kind"] != "Secret"
        )
        if logs.is_cut:
            raise documents.Truncated("it ends inside a container's log, so the rest of the dump is missing")
        if has_more:
            raise documents.Truncated("it has only the first pages of a list, whose metadata.continue is set")

    def _noting_asides(self, parts: Parts, chunks: Iterable[str]) -> Iterator[str]:
        for chunk in chunks:
            if shows_failure(chunk):
                self._refused.add("/".join(parts))
            if documents.TABLE.search(f"\n{chunk}"):
                self._tables.add("/".join(parts))
            yield chunk

    def _lacking(self, kept: list[Copy]) -> Iterator[str]:
        if nodes := [name_of(copy.obj) for copy in kept if copy.form == Form.LABELS]:
            yield f"the conditions and allocatable GPUs of nodes that only gpu_nodes.labels shows ({some(nodes, 3)})"
        if cut := [name_of(c.obj) for c in kept if {"tolerations", "resources"}.intersection(unshown(c.obj))]:
            yield f"what was cut from the descriptions of pods ({some(cut, 3)})"
        if self._refused:
            yield f"what the server refused or failed to list (see the errors in {some(sorted(self._refused), 3)})"
        if self._tables:
            yield f"the tables of `oc get` (in {some(sorted(self._tables), 3)})"
        if pods := self._logs.without_pod([name for _, name in self._pod_files]):
            yield f"the logs of pods that are not in the files ({some(pods, 3)})"

    def _note_time(self, text: str) -> None:
        with suppress(ValueError):
            day, time, zone = text.split()[:3]
            taken = datetime.strptime(f"{day} {time[:8]} {zone}", STAMP_FORMAT).astimezone(UTC)
            self.taken = max(taken, self.taken or taken)

    def _gather_of(self, parts: Parts) -> Parts | None:
        """Return the folder of the outermost must-gather that a file is in."""
        return next((parts[:end] for end in range(len(parts)) if parts[:end] in self._gathers), None)

    def _together(self, first: Parts, second: Parts) -> bool:
        return (gather := self._gather_of(first)) is not None and gather == self._gather_of(second)

    def _unused(self, objects: list[Obj]) -> Iterator[tuple[Parts, str]]:
        """Give the loose logs to their pods, and yield each file that is about something that the others lack."""
        pods = [obj for obj in objects if obj["kind"] == "Pod"]
        containers = {(namespace_of(p), name_of(p)): [each["name"] for each in containers_of(p["spec"])] for p in pods}
        for parts in self._logs.misplaced(containers):
            yield parts, "its path is that of a log, but the saved pod has no such namespace or container"
        operators = {name_of(pod) for pod in pods if labels_of(pod).get("app") == "gpu-operator"}
        operators |= {name_of(copy.obj) for copy in self._copies if copy.file[-1] == "gpu_operator_pod.yaml"}
        for parts in self._logs.assign({pod: names for (_, pod), names in containers.items()}, operators):
            yield parts, "it holds no objects. If it is a log, put the name of a saved pod in the file's name"
        names = {(namespace_of(obj), name_of(obj)) for obj in objects} if self._described else set()
        for parts, others in self._described.items():
            if lacking := [name for namespace, name in others if (namespace, name) not in names]:
                yield parts, f"it describes {lacking[0]}, and {_ONLY_READ}"

    def log_disagreements(self) -> list[Finding]:
        """Return a warning if a log that has been read was chosen from different copies."""
        return self._logs.disagreements()

    def shortened_logs(self) -> list[str]:
        """Return the containers of whose logs only the end has been read."""
        return sorted(self._logs.shortened)

    @override
    def failed_logs(self) -> dict[str, str]:
        return self._logs.failed

    def whole(self, kind: Kind) -> bool:
        """Return whether the files are known to hold every object of a kind that bears on GPUs."""
        return (kind.group, kind.name) in self._listed

    @override
    def load(self, query: Query) -> Listing:
        listing = super().load(query)
        return Listing() if listing.gap and self.whole(query.kind) else listing

    @override
    def holds_log(self, pod: str) -> bool:
        return self._logs.has(pod)

    @override
    def log(self, namespace: str, pod: str, container: str) -> str:
        text = self._logs.text(namespace, pod, container, self._pod_files.get((namespace, pod), ()))
        return text if text.isascii() else _NO_BREAK.sub(" ", text)
