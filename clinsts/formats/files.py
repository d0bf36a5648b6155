"""Finds the files that a path, folder, glob or URI names, and opens them from any machine."""

import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path, PurePosixPath
from typing import TextIO

import pyarrow as pa
from pyarrow import fs

from clinsts.errors import ClinstsError
from clinsts.storage.location import locate, public_name

log = logging.getLogger(__name__)

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_TABLE_SUFFIXES = (*PARQUET_SUFFIXES, *JSON_SUFFIXES, ".csv", ".tsv", ".psv", ".tab")
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd", ".lz4": "lz4"}
# Files that MIMIC-IV-Note and FHIR bulk exports keep beside their notes.
_COMPANION = re.compile(r"(discharge|radiology)_detail\.csv|log\.ndjson|manifest\.json")
_WILDCARD = re.compile(r"[*?\[]")
_TEXT_COMPRESSION_RATIO = 5


@dataclass(frozen=True)
class InputFile:
    filesystem: fs.FileSystem
    path: str
    name: str  # for messages and output, so without a URI's credentials
    size: int
    modified_ns: int | None

    @property
    def suffix(self) -> str:
        """The format's suffix: ".csv" for "NOTES.CSV.gz"."""
        path = PurePosixPath(self.path.lower())
        return PurePosixPath(path.stem).suffix if self._codec else path.suffix

    @property
    def text_size(self) -> int:
        """An estimate of the uncompressed size."""
        return self.size * (_TEXT_COMPRESSION_RATIO if self._codec else 1)

    @property
    def _codec(self) -> str | None:
        return _CODECS.get(PurePosixPath(self.path.lower()).suffix)

    @contextmanager
    def open_bytes(self) -> Iterator[pa.NativeFile]:
        with self._guard(), self.filesystem.open_input_file(self.path) as stream:
            yield stream

    @contextmanager
    def open_text(self, encoding: str) -> Iterator[TextIO]:
        """Decompressed text, with its line ends as they are."""
        try:
            with self._guard(), self.filesystem.open_input_stream(self.path, self._codec) as stream:
                yield io.TextIOWrapper(stream, encoding=_without_bom(encoding), newline="")
        except UnicodeError:
            raise ClinstsError(
                f"{self.name} is not {encoding} text. Save it as UTF-8, or name its encoding with --encoding "
                "(Windows programs write cp1252 or utf-16)."
            ) from None

    @contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            self._check_unchanged()
            yield
            self._check_unchanged()
        except FileNotFoundError:
            raise ClinstsError(
                f"{self.name} is gone, or is not on this machine. On a cluster, keep the input where every node "
                "reads it: an object store, or a folder mounted at the same path."
            ) from None
        except (OSError, pa.ArrowInvalid) as error:
            raise ClinstsError(f"Cannot read {self.name}. Is it complete, and yours to read? {error}") from None

    def _check_unchanged(self) -> None:
        now = self.filesystem.get_file_info(self.path)
        if not now.is_file:
            raise FileNotFoundError
        # An object store gives an object's time in whole seconds, and more finely in a listing.
        slack_ns = 0 if isinstance(self.filesystem, fs.LocalFileSystem) else 10**9
        if now.size != self.size or abs((now.mtime_ns or 0) - (self.modified_ns or 0)) > slack_ns:
            raise ClinstsError(f"{self.name} changed while it was being read. Run again once it is fully written.")


def find_files(location: str | Path) -> list[InputFile]:
    """The one file, the tables anywhere below the folder, or the matches of the glob, in order of name."""
    filesystem, path = locate(location)
    name = public_name(location)
    info = filesystem.get_file_info(path)
    if info.is_file:
        return [InputFile(filesystem, path, name, info.size, info.mtime_ns)]

    if info.type == fs.FileType.Unknown:
        raise ClinstsError(f"{name} is a pipe or a device, and the input is read more than once. Save it to a file.")
    if info.type == fs.FileType.NotFound and not _WILDCARD.search(name):
        raise ClinstsError(f"{name} does not exist. Give a file, a folder, a quoted glob or a URI.")
    typed = name.rstrip("/").split("/")
    fixed = typed if _is_folder(info) else list(takewhile(lambda step: not _WILDCARD.search(step), typed))
    patterns = typed[len(fixed) :]
    root = path.rsplit("/", len(patterns))[0]

    files, left_out = {}, []
    for match in _glob(filesystem, root, patterns):
        for entry in _walk(filesystem, match):
            shown = "/".join([*fixed, entry.path[len(root) + 1 :]])
            file = InputFile(filesystem, entry.path, shown, entry.size, entry.mtime_ns)
            if (entry is match or file.suffix in _TABLE_SUFFIXES) and not _COMPANION.match(entry.base_name):
                files[file.path] = file
            else:
                left_out.append(shown)
    if left_out:
        log.warning("Leaving out %d file(s) by name or suffix: %s", len(left_out), ", ".join(sorted(left_out)[:5]))
    if not files:
        raise ClinstsError(f"{name} holds no Parquet, CSV, TSV or JSON Lines file. A glob reads files of any suffix.")
    return [files[path] for path in sorted(files)]


def _is_folder(entry: fs.FileInfo) -> bool:
    return entry.type == fs.FileType.Directory


def _children(filesystem: fs.FileSystem, folder: str) -> list[fs.FileInfo]:
    """Hidden files, and the markers and scratch folders of Spark and its like, are no part of a data set."""
    entries = filesystem.get_file_info(fs.FileSelector(folder or "/", allow_not_found=True))
    if isinstance(filesystem, fs.LocalFileSystem):  # pyarrow omits a broken link, and a shard would go unnoticed
        broken = (link for link in Path(folder or "/").glob("*") if not link.exists())
        entries += [fs.FileInfo(link.as_posix(), fs.FileType.File, size=0) for link in broken]
    return [entry for entry in entries if not entry.base_name.startswith((".", "_"))]


def _walk(filesystem: fs.FileSystem, entry: fs.FileInfo) -> Iterator[fs.FileInfo]:
    if not _is_folder(entry):
        yield entry
        return
    for child in _children(filesystem, entry.path):
        yield from _walk(filesystem, child)


def _glob(filesystem: fs.FileSystem, folder: str, patterns: list[str]) -> Iterator[fs.FileInfo]:
    if not patterns:
        yield fs.FileInfo(folder, fs.FileType.Directory)
        return
    pattern, *rest = patterns
    if pattern == "**":
        yield from _glob(filesystem, folder, rest)
        rest = patterns
    for entry in _children(filesystem, folder):
        if not fnmatchcase(entry.base_name, pattern):
            continue
        if _is_folder(entry):
            yield from _glob(filesystem, entry.path, rest)
        elif not rest:
            yield entry


def _without_bom(encoding: str) -> str:
    try:
        "".encode(encoding)
    except LookupError:
        raise ClinstsError(f"--encoding {encoding} is unknown. Usual ones are utf-8, cp1252 and utf-16.") from None
    return "utf-8-sig" if encoding.lower() in ("utf-8", "utf8") else encoding
