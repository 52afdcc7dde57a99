"""A Snapshot from a folder: the snapshot playbook's, the output of `oc get`, or a must-gather."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from ..model.compat import override
from ..model.findings import Failure, Finding, error, warning
from ..model.kinds import Kind
from ..model.objects import Obj
from ..model.snapshot import Listing, Objects, Query
from . import documents

STAMP = "timestamp"  # as `oc adm must-gather` writes it
STAMP_FORMAT = "%Y-%m-%d %H:%M:%S %z"
MARK = "gpuready-snapshot"  # marks a folder from the snapshot playbook, whose lists are complete
LARGEST_FILE = 1 << 30
_LOG_BYTES = 64 << 10
_GATHERED = {"cluster-scoped-resources", "namespaces"}  # where a must-gather keeps objects
_SIGNS_OF_GATHER = {"event-filter.html", "must-gather.logs", "must-gather.log", "gather.logs"}
_OBJECT_FILES = (".yaml", ".yml", ".json")
_NVIDIA_LOG = "gpu_operand_pod_"


def _tail(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - _LOG_BYTES))
        return file.read().decode(errors="replace")
    return ""


def _log_key(parts: tuple[str, ...]) -> tuple[str, ...] | None:
    """Return the namespace, pod and container whose log a path is."""
    match parts:
        case (*_, "namespaces", namespace, "pods", pod, container, _, "logs", _):
            return namespace, pod, container
        case (*_, "logs", namespace, pod, name):
            return namespace, pod, name.removesuffix(".log")
        case (*_, name) if name.startswith(_NVIDIA_LOG):  # NVIDIA's must-gather keeps a pod's containers together
            return (name.removeprefix(_NVIDIA_LOG).removesuffix(".log").removesuffix(".previous"),)
    return None


@contextmanager
def _uncollected() -> Iterator[None]:
    """Pause garbage collection. Parsed objects hold no cycles, and scanning millions takes longer than parsing them."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


class SavedSnapshot(Objects):
    def __init__(self, folder: Path, complete: bool = False) -> None:
        if not folder.is_dir():
            next_step = "Name the folder that holds the files. Unpack an archive first."
            raise Failure(error("invalid-input", "gpuready_snapshot", f"{folder} is not a folder.", next_step))
        self.skipped: list[Finding] = []
        self.taken: datetime | None = None
        self._logs: dict[tuple[str, ...], list[Path]] = {}
        self._listed: set[tuple[str, str]] = set()
        paths = {path: path.relative_to(folder).parts for path in sorted(folder.rglob("*"))}
        self._gather = any(p[-1] in _SIGNS_OF_GATHER or p[-1] == "cluster-scoped-resources" for p in paths.values())
        objects: list[Obj] = []
        with _uncollected():
            for path, parts in paths.items():
                if path.is_file() and not any(part.startswith(".") for part in parts):
                    objects += self._read(path, parts)
        self.count = len(objects)
        super().__init__(objects, complete)

    def _read(self, path: Path, parts: tuple[str, ...]) -> list[Obj]:
        if path.name == STAMP:
            with suppress(ValueError):
                day, time, zone = _tail(path).split()[:3]
                self.taken = datetime.strptime(f"{day} {time[:8]} {zone}", STAMP_FORMAT).astimezone(UTC)
            return []
        if path.suffix == ".log" and (key := _log_key(parts)):
            self._logs.setdefault(key, []).append(path)
            return []
        if path.name == MARK or (self._gather and path.suffix not in _OBJECT_FILES):
            return []
        try:
            if path.stat().st_size > LARGEST_FILE:
                raise ValueError(f"it is larger than the limit of {LARGEST_FILE >> 30} GiB: save one namespace a file")
            objects, listed = documents.read(path.read_bytes())
        except (ValueError, OSError) as problem:
            # A must-gather holds many other files, which are not worth a warning.
            if not self._gather or _GATHERED & set(parts) or isinstance(problem, documents.Truncated):
                message = f"The file {'/'.join(parts)} cannot be read as Kubernetes objects, so it was skipped."
                next_step = "Save it again, with -o yaml or -o json, if it matters."
                self.skipped.append(warning("file-skipped", str(path), message, next_step, str(problem)[:400]))
            return []
        if path.with_name(MARK).exists():
            self._listed |= listed
        return [obj for obj in objects if obj["kind"] != "Secret"]

    def whole(self, kind: Kind) -> bool:
        """Return whether the files are known to hold every object of a kind that bears on GPUs."""
        return (kind.group, kind.name) in self._listed

    @override
    def load(self, query: Query) -> Listing:
        listing = super().load(query)
        return Listing() if listing.gap and self.whole(query.kind) else listing

    @override
    def log(self, namespace: str, pod: str, container: str) -> str:
        paths = self._logs.get((namespace, pod, container)) or self._logs.get((pod,), [])
        return "\n".join(_tail(path) for path in sorted(paths, key=lambda path: "previous" not in path.name))
