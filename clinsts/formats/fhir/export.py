"""The files of FHIR exports, and what their folders say of the server and the time that they came from."""

import logging
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from clinsts.errors import ClinstsError
from clinsts.formats.fhir.resources import BINARY, BUNDLE, DOCUMENT, REPORT, entries, is_note, server_name, text
from clinsts.formats.files import JSON_SUFFIXES, Folder, InputFile
from clinsts.formats.jsonlines import read_objects
from clinsts.formats.times import read_time
from clinsts.storage.location import Location

log = logging.getLogger(__name__)

_DELETED = "deleted"
_KICKOFF = re.compile(r"(.*?)(?:/Patient|/Group/[^/]+)?/(?:\$|%24)export")
_NUMBERED = re.compile(r"/(\d{3})\.[^/]*$")
_LOG_EVENTS = 10_000


class Origin(NamedTuple):
    server: str | None = None
    number: int = 0  # SMART Fetch numbers its exports: 001.2024-03-01
    time: float = 0  # the server's, when it began the export


@dataclass(frozen=True)
class ExportFile:
    file: InputFile
    folder: Folder  # the export's, from which relative URLs start
    origin: Origin
    has_binary_folder: bool


@dataclass(frozen=True)
class Export:
    files: tuple[ExportFile, ...]
    root: Folder
    encoding: str

    @property
    def size_bytes(self) -> int:
        return sum(source.file.text_size for source in self.files)


def is_needed(file: InputFile, kinds: list[str]) -> bool:
    """A bulk export has one resource type in a file and names the file after it; any other file is searched."""
    is_bulk_file = set(kinds) == {kinds[0]} and kinds[0] in file.path.rpartition("/")[2]
    return not is_bulk_file or kinds[0] in (DOCUMENT, REPORT, BINARY, BUNDLE)


def open_export(files: list[InputFile], root: Folder, encoding: str, deletions: bool = False) -> Export | None:
    """None if they hold no note, unless `deletions` will do.

    An export's deletions count even if only its notes were named.
    """
    resources = (entry.get("resource") for f in files for line in read_objects(f, encoding) for entry in entries(line))
    if not (deletions and files) and not any(map(is_note, resources)):
        for file in files[:5]:
            log.info("Leaving out %s, which holds other FHIR resources than notes.", file.name)
        return None
    placed = {file.path: (file, _folder_of(file)) for file in files}
    folders = {folder.path: folder for _, folder in placed.values()}
    if any(_NUMBERED.search(path) and path != root.path for path in folders):  # a later one may only delete
        folders = {folder.path: folder for folder in root.folders() if _NUMBERED.search(folder.path)} | folders
    for folder in folders.values():
        for file in (folder / _DELETED).files():
            if file.suffix in JSON_SUFFIXES:
                placed.setdefault(file.path, (file, folder))
    facts = {
        path: (_origin(folder), Location(folder.filesystem, (folder / BINARY).path).exists())
        for path, folder in folders.items()
    }
    return Export(tuple(ExportFile(file, at, *facts[at.path]) for file, at in placed.values()), root, encoding)


def seconds(time: str | None) -> float:
    """0 for none."""
    moment = read_time(time, None) if time else None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() if moment else 0


def _folder_of(file: InputFile) -> Folder:
    """SMART Fetch links to the files of its exports from the folder above them."""
    folder = file.folder
    if file.location.is_local and Path(file.path).is_symlink():
        inner = os.path.relpath(Path(file.path).resolve().parent, Path(folder.path).resolve())
        folder = folder if inner.startswith(".") else folder / inner
    return folder.parent if folder.path.endswith(f"/{_DELETED}") else folder


def _origin(folder: Folder) -> Origin:
    """From the log of SMART Fetch or bulk-data-client, or the server's manifest."""
    server, time = None, 0.0
    for file in filter(None, map(folder.file, ("log.ndjson", "log.ndjson.gz", "manifest.json"))):
        with suppress(ClinstsError):  # a log may be cut short, and notes do not depend on it
            for record in islice(read_objects(file, "utf-8"), _LOG_EVENTS):
                detail = record.get("eventDetail", record)
                if kickoff := _KICKOFF.match(text(detail, "exportUrl") or text(detail, "request") or ""):
                    server = server_name(kickoff[1])
                time = seconds(text(detail, "transactionTime")) or time
    number = _NUMBERED.search(folder.path)
    return Origin(server, int(number[1]) if number else 0, time)
