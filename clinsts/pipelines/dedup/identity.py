"""What tells a note from another with its id, and from its own other versions: its entry in the index."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.formats.columns import FILE
from clinsts.formats.fhir.resources import DOCUMENT, REPORT, is_note, text
from clinsts.formats.gather import Gathered
from clinsts.formats.jsonlines import Record
from clinsts.formats.times import time_texts
from clinsts.storage.index import KEY, SCHEMA
from clinsts.storage.parts import SERVER

_LENGTHENING = rf"^(.*/)?({DOCUMENT}|{REPORT}|Patient)/"


@dataclass(frozen=True)
class Servers:
    """The FHIR servers of one input."""

    of_patients: list[str] = field(default_factory=list)
    by_file: Mapping[str, str | None] = field(default_factory=dict)

    @classmethod
    def of(cls, notes: Gathered) -> Self:
        files = notes.shuffle.export.files if notes.shuffle else ()
        return cls(sorted(notes.servers), {source.file.name: source.origin.server for source in files})

    def of_notes(self, notes: pa.Table) -> pa.Array:
        """Each note's server, where it is known."""
        if not self.of_patients:
            return pa.nulls(len(notes), pa.string())
        columns = (notes[name].to_pylist() for name in ("note_id", "patient_id", FILE))
        return pa.array(map(self._of_note, *columns), pa.string())

    def _of_note(self, note_id: str, patient_id: str, file: str) -> str | None:
        if file not in self.by_file:
            return None
        named = (name.rsplit("/", 2)[0] for name in (note_id, patient_id))
        sole = self.of_patients[0] if len(self.of_patients) == 1 else None
        return next((server for server in named if server in self.of_patients), self.by_file[file] or sole)


def bare_name(name: str) -> str:
    """A note's or a patient's id, less any FHIR server and kind that it was lengthened by."""
    return re.sub(_LENGTHENING, "", name)


def with_keys(notes: pa.Table) -> pa.Table:
    return notes.append_column(KEY, pc.replace_substring_regex(notes["note_id"], _LENGTHENING, ""))


def resources_of(notes: pa.Table) -> list[Record]:
    """The FHIR resource that each note was made from. It is empty for a note of any other input."""
    if "resource" not in notes.column_names or notes["resource"].type != pa.string():
        return [{}] * len(notes)
    return list(map(_resource, notes["resource"].to_pylist()))


def index_entries(notes: pa.Table, version_column: str | None) -> pa.Table:
    resources = resources_of(notes)
    has_versions = version_column in notes.column_names
    given = time_texts(notes[version_column]).to_pylist() if has_versions else [None] * len(notes)
    columns = (
        *with_keys(notes.select(["note_id", "patient_id"])).select([KEY, "note_id", "patient_id"]).columns,
        [resource.get("resourceType") for resource in resources],
        notes[SERVER],
        [_version(resource) if resource else version for resource, version in zip(resources, given, strict=True)],
    )
    return pa.table(list(columns), schema=SCHEMA)


def _version(resource: Record) -> str | None:
    return text(resource, "meta", "lastUpdated") or text(resource, "meta", "versionId")


def _resource(cell: str | None) -> Record:
    try:
        resource = json.loads(cell) if cell and cell.startswith("{") else {}
    except ValueError:  # a table may have a column of that name
        return {}
    return resource if is_note(resource) else {}
