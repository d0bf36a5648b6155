"""Meets the input's notes with the stored ones of the same id: which are new versions, and which are stale."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from clinsts.formats.fhir.export import seconds
from clinsts.formats.fhir.notes import distinct_id
from clinsts.formats.joining import version_ranks
from clinsts.formats.times import read_times
from clinsts.pipelines.dedup.charts import Accepted
from clinsts.pipelines.dedup.identity import index_entries
from clinsts.pipelines.update.files import IS_REPLACED, NEW_ID, UpdateFiles, addressed, with_column
from clinsts.pipelines.update.withdrawals import Withdrawal, read_withdrawals
from clinsts.storage.markers import Counts

ARRIVED, TOUCHED = "arrived", "touched"
ARRIVED_BYTES, STALE = "arrived_bytes", "stale_versions"
_EDIT_SCHEMA = pa.schema(
    {"note_id": pa.string(), "patient_id": pa.string(), NEW_ID: pa.string(), IS_REPLACED: pa.bool_()}
)


@dataclass
class _Entry:
    """A row of the index, and its fate."""

    key: str
    note_id: str
    patient_id: str
    kind: str | None
    server: str | None
    version: str | None
    version_time: Any
    new_id: str | None
    is_replaced: bool = False


def look_up(files: UpdateFiles, bucket: int) -> Counts:
    """Leaves the notes that count, the edits to stored notes, and the patients of both."""
    accepted, withdrawals = Accepted(files.night, bucket), read_withdrawals(files, bucket)
    for number, bad_rows in enumerate(accepted.repeated_rows()):
        files.night.bad_rows(1, bucket, number).write_table(bad_rows)
    notes = pa.concat_tables(list(accepted.pieces()) or [files.night.schema.empty_table()])
    new = _entries(files, index_entries(notes, files.found.version_column))
    old = _entries(files, files.stored.look_up({each.key for each in new} | {each.key for each in withdrawals}))

    by_key = defaultdict[str, tuple[list[Any], ...]](lambda: ([], [], []))
    groups: tuple[list[Any], ...] = (old, new, withdrawals)
    for place, rows in enumerate(groups):
        for row in rows:
            by_key[row.key][place].append(row)
    for sharing in by_key.values():
        _settle(*sharing)

    patients = files.patients
    notes = with_column(notes, "note_id", [None if patients.is_erased(e.patient_id) else e.new_id for e in new])
    notes = with_column(notes, "patient_id", [patients.final(entry.patient_id) for entry in new])
    notes = notes.filter(notes["note_id"].is_valid())
    files.scratch(ARRIVED, bucket).write_table(notes)
    edited = [(e.note_id, e.patient_id, e.new_id, e.is_replaced) for e in old if e.new_id != e.note_id or e.is_replaced]
    edits = pa.table(list(zip(*edited, strict=True)) or [()] * len(_EDIT_SCHEMA), schema=_EDIT_SCHEMA)
    owners = set(edits["patient_id"].to_pylist())
    files.edits.write(bucket, addressed(edits, "patient_id", files.stored.parts_with(owners), files.stored.parts))
    touched = pa.array(owners.union(notes["patient_id"].to_pylist()), pa.string())
    files.scratch(TOUCHED, bucket).write_table(pa.table({"patient_id": touched}))
    return {ARRIVED_BYTES: notes.nbytes, STALE: sum(entry.new_id is None for entry in new)}


def _entries(files: UpdateFiles, index: pa.Table) -> list[_Entry]:
    options = files.ties.options
    times = read_times(index["version"], options.date_order, options.time_zone).values.cast(pa.int64())
    return list(map(_Entry, *(column.to_pylist() for column in (*index.columns, times, index["note_id"]))))


def _settle(old: list[_Entry], new: list[_Entry], withdrawals: list[Withdrawal]) -> None:
    """Sets the fate of all that share a key."""
    if not old:
        return
    pairs = [(entry, _earlier_version(entry, old)) for entry in new]
    unmatched = [entry for entry in old if not any(entry is earlier for _, earlier in pairs)]
    resources = [entry for entry in (*unmatched, *new) if entry.kind]
    sharing = {(entry.server, entry.kind or "") for entry in resources}
    for entry in resources:  # An id that was lengthened stays so.
        entry.new_id = max(
            entry.note_id, distinct_id(entry.key, entry.server, entry.kind or "", sharing) or "", key=len
        )
    for entry, earlier in pairs:
        if earlier:
            name = max(entry.new_id or "", earlier.note_id, key=len)
            entry.new_id, earlier.new_id = (None, name) if _is_later(earlier, entry) else (name, None)
    for withdrawal in withdrawals:
        for entry in _named(withdrawal, unmatched if withdrawal.is_deletion else old):
            if not withdrawal.is_deletion:
                entry.is_replaced = True
            elif not (entry.version_time and 0 < withdrawal.time < seconds(entry.version)):  # else it came back since
                entry.new_id = None


def _earlier_version(entry: _Entry, old: list[_Entry]) -> _Entry | None:
    """Resources of two servers or kinds are two notes. A server that is unknown agrees with any."""
    same = [other for other in old if other.note_id == entry.note_id and not (other.kind and entry.kind)]
    of_kind = [other for other in old if other.kind and other.kind == entry.kind]
    same += [other for other in of_kind if other.server == entry.server]
    same += [other for other in of_kind if None in (other.server, entry.server) and len(of_kind) == 1]
    return next(iter(same), None)


def _is_later(first: _Entry, second: _Entry) -> bool:
    if not (first.version and second.version):
        return False
    ranks = version_ranks([first.version, second.version], [first.version_time, second.version_time])
    return bool(ranks and ranks[0] > ranks[1])


def _named(withdrawal: Withdrawal, entries: list[_Entry]) -> Iterator[_Entry]:
    for entry in entries:
        is_of_server = None in (withdrawal.server, entry.server) or withdrawal.server == entry.server
        if entry.kind and withdrawal.kind in (None, entry.kind) and is_of_server:
            yield entry
