"""Reads the stored charts that an update names, and brings each together with its new notes."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from clinsts.formats.columns import FILE, IN_ERROR, ROW, common_schema, find_note_columns
from clinsts.formats.fhir.notes import is_local
from clinsts.formats.fhir.resources import subject
from clinsts.formats.gather import read_notes
from clinsts.formats.options import NoteOptions
from clinsts.formats.own_columns import own_columns
from clinsts.formats.parts import NotePart
from clinsts.formats.streams import store
from clinsts.formats.tables import as_text
from clinsts.pipelines.dedup.identity import resources_of
from clinsts.pipelines.dedup.restore import restore_part
from clinsts.pipelines.dedup.results import span_table
from clinsts.pipelines.update.files import FATE, IS_REPLACED, NEW_ID, NEW_PATIENT, UpdateFiles
from clinsts.pipelines.update.versions import ARRIVED
from clinsts.storage.deduplicated import Deduplicated
from clinsts.storage.markers import Counts
from clinsts.storage.parts import (
    ADDED,
    CHART_POSITION,
    MARKED_TEXT,
    NOT_IN_FORCE,
    ORIGINAL,
    PACKED,
    SERVER,
    notes_of,
    pack,
)

FETCHED_BYTES, FETCHED_NOTES = "fetched_bytes", "fetched_notes"
_FETCHED = "fetched"


def fetch(files: UpdateFiles, item: tuple[int, list[str] | None]) -> Counts:
    """`item` is a part's number, and the patients to read from it, or None for all."""
    number, patients = item
    stored, name = files.stored, files.stored.parts[number]
    packed = (
        _from_format_1(stored, name)
        if stored.summary["format_version"] == 1
        else stored.sealed(name).read(patients, state=True)
    )
    columns = {f.name: _cast(packed, f) for f in files.read_schema if f.name not in (FILE, ROW, IN_ERROR)}
    packed = pa.table(columns | {name: packed[name] for name in (*ADDED, *PACKED)})

    edits = {edit["note_id"]: edit for piece in files.edits.read(number) for edit in piece.to_pylist()}
    ids, owners, rules = packed["note_id"].to_pylist(), packed["patient_id"].to_pylist(), files.patients
    renamed = _with_servers(packed) if _gains_second_server(files) else owners
    new_ids = [
        None if rules.is_erased(owner) or rules.is_erased(name) else edits.get(note_id, {}).get(NEW_ID, note_id)
        for note_id, owner, name in zip(ids, owners, renamed, strict=True)
    ]
    fate = (
        pa.array([number] * len(ids), pa.int64()),
        pa.array(new_ids, pa.string()),
        pa.array(map(rules.final, renamed), pa.string()),
        pa.array([edits.get(note_id, {}).get(IS_REPLACED, False) for note_id in ids], pa.bool_()),
    )
    for column, values in zip(FATE, fate, strict=True):
        packed = packed.append_column(column, values)
    files.scratch(_FETCHED, number).write_table(packed)
    return {FETCHED_BYTES: packed.nbytes, FETCHED_NOTES: len(packed)}


def spread(files: UpdateFiles, parts: Sequence[int], writer: int) -> None:
    """Files one share of the fetched `parts`, and of the input's notes, by patient."""

    def share(kind: str, numbers: Sequence[int]) -> Iterator[pa.Table]:
        return (files.scratch(kind, number).read_table() for number in numbers[writer :: files.replay_buckets])

    before, arrivals = files.before, files.arrivals
    before.write(writer, (before.assign(notes, NEW_PATIENT) for notes in share(_FETCHED, parts)))
    arrived = share(ARRIVED, range(files.night_buckets))
    arrivals.write(writer, (arrivals.assign(notes, "patient_id") for notes in arrived))


def columns_of_format_1(stored: Deduplicated) -> pa.Schema:
    """It did not record the input's own, so those of its notes stand in."""
    (part,) = _as_input(notes_of(stored.sealed(stored.parts[0]).read()).slice(0, 0))
    return own_columns([(part.table.schema, part.columns)])


def _from_format_1(stored: Deduplicated, name: str) -> pa.Table:
    """Its notes are read as input, which finds those that are not in force and converts RTF. Nothing is folded."""
    parts = _as_input(notes_of(restore_part(stored, name)))
    empty = parts[0].schema.append(pa.field(ORIGINAL, pa.string())).empty_table()
    notes = pa.concat_tables([empty, *(batch.notes for part in parts for batch in read_notes(part))])
    added = {MARKED_TEXT: pa.string(), CHART_POSITION: pa.int64()}
    for column, kind in added.items():
        notes = notes.append_column(column, pa.nulls(len(notes), kind))
    unpacked = notes.rename_columns({IN_ERROR: NOT_IN_FORCE}).drop_columns(ORIGINAL)
    return pack(unpacked, span_table([]), {ORIGINAL: notes[ORIGINAL]})


def _as_input(notes: pa.Table) -> list[NotePart]:
    options = NoteOptions("note_id", "patient_id", "note_time", "text")
    pieces = store([notes.replace_schema_metadata()], "the stored notes", None)
    columns = find_note_columns(pieces[0], options, charts=True)
    return [NotePart(piece, columns, *common_schema([(piece.schema, columns)]), options) for piece in pieces]


def _cast(notes: pa.Table, field: pa.Field) -> pa.ChunkedArray | pa.Array:
    """As the reader would have, had it seen all the input at once."""
    if field.name not in notes.column_names or notes[field.name].null_count == len(notes):
        return pa.nulls(len(notes), field.type)
    return as_text(notes[field.name]) if field.type == pa.string() else notes[field.name].cast(field.type)


def _gains_second_server(files: UpdateFiles) -> bool:
    return len(files.stored.summary.get("found", {}).get("servers", ())) == 1 < len(files.found.servers)


def _with_servers(packed: pa.Table) -> list[str]:
    """The patients' ids as they are once there are several servers."""
    names = []
    for resource, name, server in zip(
        resources_of(packed), packed["patient_id"].to_pylist(), packed[SERVER].to_pylist(), strict=True
    ):
        patient = subject(resource) if resource else None
        if patient and is_local(patient) and (server := patient.server or server):
            name = f"{server}/{'Patient/' * patient.target.startswith('Patient/')}{name}"
        names.append(name)
    return names
