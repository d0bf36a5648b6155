"""Finds the files that a path, folder, glob or URI names, and opens them from any machine."""

import io
import logging
import os
import posixpath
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
from clinsts.formats.tables import UnusableRecord
from clinsts.storage.location import Location, list_folder, locate, public_name, without_tokens

log = logging.getLogger(__name__)

PARQUET_SUFFIXES = (".parquet", ".parq", ".pq")
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm")
TABLE_SUFFIXES = (*PARQUET_SUFFIXES, *JSON_SUFFIXES, ".csv", ".tsv", ".psv", ".tab")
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
    def location(self) -> Location:
        return Location(self.filesystem, self.path)

    @property
    def folder(self) -> "Folder":
        return Folder(self.filesystem, posixpath.dirname(self.path), posixpath.dirname(self.name))

    @property
    def version(self) -> tuple[str, int, int | None]:
        """Changes when the file does."""
        return self.path, self.size, self.modified_ns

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

    def read(self) -> bytes:
        """All of it, decompressed."""
        with self._guard(), self.filesystem.open_input_stream(self.path, self._codec) as stream:
            return stream.read()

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
            raise ClinstsError(
                f"Cannot read {self.name}. Is it complete, and yours to read? {without_tokens(error)}"
            ) from None

    def _check_unchanged(self) -> None:
        now = self.filesystem.get_file_info(self.path)
        if not now.is_file:
            raise FileNotFoundError
        # An object store gives an object's time in whole seconds, and more finely in a listing.
        slack_ns = 0 if isinstance(self.filesystem, fs.LocalFileSystem) else 10**9
        if now.size != self.size or abs((now.mtime_ns or 0) - (self.modified_ns or 0)) > slack_ns:
            raise ClinstsError(f"{self.name} changed while it was being read. Run again once it is fully written.")


@dataclass(frozen=True)
class Folder:
    filesystem: fs.FileSystem
    path: str
    name: str

    def __truediv__(self, name: str) -> "Folder":
        return Folder(self.filesystem, posixpath.normpath(f"{self.path}/{name}"), posixpath.join(self.name, name))

    @property
    def parent(self) -> "Folder":
        name = posixpath.dirname(self.name) if self.name.strip(".") else posixpath.join(self.name, "..")
        return Folder(self.filesystem, posixpath.dirname(self.path), name)

    def file(self, name: str) -> InputFile | None:
        place = self / name
        info = self.filesystem.get_file_info(place.path)
        return InputFile(self.filesystem, place.path, place.name, info.size, info.mtime_ns) if info.is_file else None

    def files(self) -> list[InputFile]:
        """Those directly in it, in order of name."""
        entries = sorted(_children(self.filesystem, self.path), key=lambda entry: entry.path)
        return [
            InputFile(
                self.filesystem, entry.path, posixpath.join(self.name, entry.base_name), entry.size, entry.mtime_ns
            )
            for entry in entries
            if entry.is_file
        ]

    def folders(self) -> list["Folder"]:
        return [
            self / name for name in sorted(e.base_name for e in _children(self.filesystem, self.path) if _is_folder(e))
        ]

    def named_file(self, name: str, within: "Folder") -> InputFile | None:
        """The file that a row or a resource names. The input's content never leads a read out of `within`."""
        name = name.replace("\\", "/")
        if name.startswith("/"):
            name = posixpath.relpath(name, self.path)
        try:
            path, limit = (_real(self.filesystem, folder.path) for folder in (self / name, within))
            if not path.startswith(limit.rstrip("/") + "/"):
                raise UnusableRecord("the file that it names is outside the input's folder. Copy the file into it")
            return self.file(name)
        except (OSError, ValueError):  # not a name that a file can have
            return None


@dataclass(frozen=True)
class Listing:
    name: str
    files: list[InputFile]
    root: Folder  # all the files are below it
    folders: list[str]  # the paths of those that were named whole
    others: int = 0  # files that were left out by name or suffix
    examples: tuple[str, ...] = ()

    def warn_of_others(self, used: int = 0) -> None:
        """`used` of them were read all the same, because a table named them."""
        if used and self.others > used:
            log.warning("Leaving out %d file(s) of %s that no row names.", self.others - used, self.name)
        elif self.others > used:
            log.warning("Leaving out %d file(s) by name or suffix: %s", self.others, ", ".join(self.examples))


def find_files(location: str | Path) -> list[InputFile]:
    """The one file, the tables anywhere below the folder, or the matches of the glob, in order of name."""
    listing = list_files(location, TABLE_SUFFIXES)
    listing.warn_of_others()
    return listing.files


def list_files(location: str | Path, suffixes: tuple[str, ...]) -> Listing:
    """A file that links give several names is listed once."""
    filesystem, path = locate(location)
    name = public_name(location)
    info = filesystem.get_file_info(path)
    if info.is_file:
        file = InputFile(filesystem, path, name, info.size, info.mtime_ns)
        return Listing(name, [file], file.folder, [])

    if info.type == fs.FileType.Unknown:
        raise ClinstsError(f"{name} is a pipe or a device, and the input is read more than once. Save it to a file.")
    if info.type == fs.FileType.NotFound and not _WILDCARD.search(name):
        raise ClinstsError(f"{name} does not exist. Give a file, a folder, a quoted glob or a URI.")
    typed = name.rstrip("/").split("/")
    fixed = typed if _is_folder(info) else list(takewhile(lambda step: not _WILDCARD.search(step), typed))
    patterns = typed[len(fixed) :]
    root = Folder(filesystem, path.rsplit("/", len(patterns))[0], "/".join(fixed))

    files, companions, folders, others = [], [], [], 0
    examples: list[str] = []
    for match in _glob(filesystem, root.path, patterns):
        folders += [match.path] if _is_folder(match) else []
        for entry in _walk(filesystem, match):
            shown = "/".join([*fixed, entry.path[len(root.path) + 1 :]])
            file = InputFile(filesystem, entry.path, shown, entry.size, entry.mtime_ns)
            if (entry is match or file.suffix in suffixes) and not _COMPANION.match(entry.base_name):
                files.append(file)
                continue
            companions += [file] if entry.base_name == "manifest.json" else []
            others, examples = others + 1, sorted([*examples, shown])[:5]
    if not files and companions and others > len(companions):  # then it lists the other files
        files, others = companions, others - len(companions)
    listing = Listing(name, _once_each(files), root, folders, others, tuple(examples))
    if not files:
        listing.warn_of_others()
        raise ClinstsError(f"{name} holds no Parquet, CSV, TSV or JSON Lines file. A glob reads files of any suffix.")
    return listing


def _once_each(files: list[InputFile]) -> list[InputFile]:
    """Of a file's names, the one with no link in it is kept, or else the first."""
    chosen: dict[str, InputFile] = {}
    for file in sorted(files, key=lambda file: file.path):
        real = _real(file.filesystem, file.path)
        if real not in chosen or (Path(chosen[real].path).is_symlink() and not Path(file.path).is_symlink()):
            chosen[real] = file
    return sorted(chosen.values(), key=lambda file: file.path)


def _real(filesystem: fs.FileSystem, path: str) -> str:
    return os.path.realpath(path) if isinstance(filesystem, fs.LocalFileSystem) else path


def _is_folder(entry: fs.FileInfo) -> bool:
    return entry.type == fs.FileType.Directory


def _children(filesystem: fs.FileSystem, folder: str) -> list[fs.FileInfo]:
    """Hidden files, Excel's locks, and the markers and scratch of Spark and its like are no part of a data set."""
    entries = list_folder(filesystem, folder or "/")
    if isinstance(filesystem, fs.LocalFileSystem):  # pyarrow omits a broken link, and a shard would go unnoticed
        broken = (link for link in Path(folder or "/").glob("*") if not link.exists())
        entries += [fs.FileInfo(link.as_posix(), fs.FileType.File, size=0) for link in broken]
    return [entry for entry in entries if not entry.base_name.startswith((".", "_", "~$"))]


def _walk(filesystem: fs.FileSystem, entry: fs.FileInfo) -> Iterator[fs.FileInfo]:
    if not _is_folder(entry):
        yield entry
        return
    children = _children(filesystem, entry.path)
    is_fhir_export = any(".ndjson" in child.base_name for child in children)
    here = _real(filesystem, entry.path) + "/"
    for child in children:
        leads_back = _is_folder(child) and here.startswith(_real(filesystem, child.path) + "/")
        if not leads_back and not (is_fhir_export and child.base_name == "attachments"):  # read where a note names them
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
