"""The files under a path. Archives and compressed files are read as streams, and nothing is unpacked to disk."""

import bz2
import gzip
import io
import json
import lzma
import os
import re
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO, Any

from ..model.compat import override
from ..model.findings import Failure, error

Parts = tuple[str, ...]  # a file's path, which may lead through archives
_Entry = tuple[str, int, Callable[[], IO[bytes]]]  # an archive's member: its name, its size, and what opens it

MOST_MEMBERS = 100_000
MOST_UNPACKED = 8 << 30
LARGEST_INNER_ZIP = 256 << 20  # a zip is read from its end, so one inside another archive is held in memory
DEEPEST = 3
_FIRST_CHUNK, _CHUNK = 64 << 10, 1 << 20
_COMPRESSED: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_UNSUPPORTED = {b"\x28\xb5\x2f\xfd": "zstd", b"7z\xbc\xaf": "7z", b"Rar!\x1a": "RAR"}
_PACKING = re.compile(r"\.(gz|bz2|xz)$")
_JOINED = "it holds more than one archive, as when two are joined: keep them as separate files"
_UNDECODABLE = "it cannot be decoded to its end: save the whole file as UTF-8 or as UTF-16"
_BROKEN = (OSError, EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile, UnicodeError)


class Damaged(ValueError):
    """A file or an archive cannot be read to its end."""


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as problem:
        raise Damaged(_UNDECODABLE) from problem
    except (*_BROKEN, RuntimeError) as problem:  # zipfile raises the last for an unknown compression
        raise Damaged(f"it cannot be read to its end: {problem}") from problem


class _Metered(io.RawIOBase):
    """A stream that reports how much is read from it."""

    def __init__(self, source: IO[bytes], spend: Callable[[int], None] = lambda size: None) -> None:
        self._source, self._spend = source, spend

    @override
    def readable(self) -> bool:
        return True

    @override
    def readinto(self, buffer: Any) -> int:
        data = self._source.read(len(buffer))
        self._spend(len(data))
        buffer[: len(data)] = data
        return len(data)


def _chunks(stream: "io.BufferedReader[Any]") -> Iterator[str]:
    encoding = json.detect_encoding(stream.peek(4)[:4])
    with io.TextIOWrapper(stream, encoding, errors="surrogateescape") as text:
        size, end = _FIRST_CHUNK, ""
        while chunk := text.read(size) + text.readline(_CHUNK):
            # Files that were joined have a byte order mark each, and Windows' `copy` ends them with Ctrl-Z.
            yield chunk.replace("\ufeff", "").removesuffix("\x1a")
            size, end = _CHUNK, chunk[-2:]
    # Appended text of the other encoding raises no error, and leaves the last line without its end.
    if end == "\n\0" or (encoding.startswith("utf-16") and not end[-1:].isascii()):
        raise Damaged(_UNDECODABLE)


@dataclass(frozen=True)
class Member:
    parts: Parts
    stream: "io.BufferedReader[Any]"  # open until the next member is asked for
    size: int  # 0 if it is not known
    path: Path | None  # set if it is a plain file on disk, which can be read later

    @property
    def name(self) -> str:
        return _PACKING.sub("", self.parts[-1])

    def text(self) -> Iterator[str]:
        """Yield the text in chunks of whole lines. Bytes that cannot be decoded become lone surrogates."""
        with _reading():
            yield from _chunks(self.stream)


def text_at(path: Path) -> Iterator[str]:
    with _reading(), path.open("rb") as stream:
        yield from _chunks(stream)


class Walk:
    """Yields each file under a path, and notes each that it does not. Raises Failure past a limit."""

    def __init__(self, root: Path, why_unopened: Callable[[Parts], str]) -> None:
        self.base = root if root.is_dir() else root.parent  # what members' paths start from
        self.unread: list[tuple[Parts, ValueError]] = []
        self._root, self._why_unopened = root, why_unopened
        self._archive: Parts = ()
        self._members = self._bytes = 0

    def __iter__(self) -> Iterator[Member]:
        for path in self._paths():
            self._archive, self._bytes, self._members = path.relative_to(self.base).parts, 0, 0
            with self._noting(self._archive), path.open("rb") as stream:
                yield from self._opened(Member(self._archive, stream, path.stat().st_size, path), 0)

    def _paths(self) -> list[Path]:
        def unlisted(problem: OSError) -> None:
            self.unread.append((Path(problem.filename).relative_to(self.base).parts, Damaged(problem.strerror)))

        if self._root != self.base:
            return [self._root]
        paths: list[Path] = []
        for folder, folders, names in os.walk(self._root, onerror=unlisted):
            folders[:] = [name for name in sorted(folders) if self._admits(Path(folder, name))]
            paths += filter(self._admits, (Path(folder, name) for name in sorted(names)))
        return sorted(paths)

    def _admits(self, path: Path) -> bool:
        """Return whether to open a file or folder on disk, and note it if not."""
        parts = path.relative_to(self.base).parts
        with self._noting(parts):
            if not (why := self._why_unopened(parts) or _why_not_plain(path)):
                return True
            self.unread.append((parts, ValueError(why)))
        return False

    @contextmanager
    def _noting(self, parts: Parts) -> Iterator[None]:
        try:
            with _reading():
                yield
        except Damaged as problem:
            self.unread.append((parts, problem))

    def _refuse(self, limit: str) -> None:
        message = f"The archive {self.base.joinpath(*self._archive)} is past the limit of {limit}."
        next_step = "Unpack it, and name the folder."
        raise Failure(error("invalid-input", "gpuready_snapshot", message, next_step))

    def _spend(self, size: int, members: int = 0) -> None:
        self._bytes += size
        self._members += members
        if self._bytes > MOST_UNPACKED:
            self._refuse(f"{MOST_UNPACKED >> 30} GiB when unpacked")
        if self._members > MOST_MEMBERS:
            self._refuse(f"{MOST_MEMBERS:,} members")

    def _opened(self, file: Member, depth: int) -> Iterator[Member]:
        """Yield the file itself, or what it holds. Its first bytes say which, since names are often wrong."""
        head = file.stream.peek(512)
        if unpacked := next((opener for magic, opener in _COMPRESSED.items() if head.startswith(magic)), None):
            stream = io.BufferedReader(_Metered(unpacked(file.stream)))
            if not _is_tar(head := stream.peek(512)):  # a tar is measured by its headers, before its members are read
                stream = io.BufferedReader(_Metered(stream, self._spend))
            file = Member(file.parts, stream, 0, None)
            if head.startswith(tuple(_COMPRESSED)):
                raise Damaged("it is compressed twice: unpack it once")
        if form := next((name for magic, name in _UNSUPPORTED.items() if head.startswith(magic)), None):
            raise Damaged(f"{form} is not supported: unpack it, or pack it with gzip, xz, bzip2 or zip")
        if not _is_tar(head) and not head.startswith(b"PK\x03\x04"):
            yield file
            return
        if depth >= DEEPEST:
            self._refuse(f"{DEEPEST} archives inside each other")
        for name, size, opener in self._tar(file) if _is_tar(head) else self._zip(file):
            inner = tuple(part for part in re.split(r"[/\\]", name) if part not in ("", ".", ".."))
            parts = (*file.parts, *inner)
            if inner and (why := self._why_unopened(inner)):
                self.unread.append((parts, ValueError(why)))
            elif inner:
                with self._noting(parts):
                    yield from self._opened(Member(parts, io.BufferedReader(_Metered(opener())), size, None), depth + 1)

    def _tar(self, file: Member) -> Iterator[_Entry]:
        with tarfile.open(fileobj=file.stream, mode="r|") as archive:
            for entry in archive:
                self._spend(entry.size, 1)
                if not entry.isdir():
                    yield entry.name, entry.size, partial(_extracted, archive, entry)
            # tarfile takes a cut between two members for the end, which is really two blocks of zeros.
            if archive.fileobj.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):
                raise Damaged("it is cut short")
            if any(archive.fileobj.read(_CHUNK)):  # which also reaches the checksum of a compressed one
                raise Damaged(_JOINED)

    def _zip(self, file: Member) -> Iterator[_Entry]:
        held = b"" if file.path else file.stream.read(LARGEST_INNER_ZIP + 1)
        if len(held) > LARGEST_INNER_ZIP:
            self._refuse(f"{LARGEST_INNER_ZIP >> 20} MiB for a zip inside it")
        try:
            archive = zipfile.ZipFile(file.path or io.BytesIO(held))
        except zipfile.BadZipFile as problem:
            raise Damaged("it is a zip that is cut short or damaged") from problem
        with archive:
            entries = sorted(archive.infolist(), key=lambda entry: entry.filename)
            self._spend(sum(entry.file_size for entry in entries), len(entries))
            for entry in entries:
                if not entry.filename.endswith(("/", "\\")):
                    yield entry.filename, entry.file_size, partial(_unzipped, archive, entry)
            if all(entry.header_offset for entry in entries):
                raise Damaged(_JOINED)


def _why_not_plain(path: Path) -> str:
    if path.is_dir():
        return "it is a link to a folder, which is not followed: copy the folder in" if path.is_symlink() else ""
    return "" if path.is_file() else "it is a broken link or a device"


def _unzipped(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.flag_bits & 1:
        raise Damaged("it is encrypted: unpack the zip with its password")
    return archive.open(entry)


def _is_tar(head: bytes) -> bool:
    return head[257:263] in (b"ustar\x00", b"ustar ")


def _extracted(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> IO[bytes]:
    if entry.isfile() and (stream := archive.extractfile(entry)):
        return stream
    raise Damaged("it is a link or a device, and not a file")
