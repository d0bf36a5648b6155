"""`bad_rows/` over the nights: each row stands once, and goes with its patient."""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import Any

import pyarrow as pa

from clinsts.formats.columns import id_and_patient_keys
from clinsts.formats.fhir.resources import bare_id, is_note, subject
from clinsts.formats.id_lists import usable_ids
from clinsts.formats.notes import BAD_ROW_SCHEMA
from clinsts.formats.tables import name_key
from clinsts.pipelines.dedup.files import BAD_ROWS
from clinsts.pipelines.dedup.identity import bare_name
from clinsts.pipelines.update.files import UpdateFiles
from clinsts.storage.layers import names_under

Row = dict[str, Any]

_FILE_ROWS = 2000
_MERGED = re.compile(r" Its patient was merged into (\".*\")\.$")


def update_bad_rows(files: UpdateFiles, erased_notes: Collection[str]) -> tuple[int, set[str]]:
    """Writes the files that change. Returns the change in the number of rows, and the files that go."""
    stored, night = files.stored, files.night.output.results / BAD_ROWS
    tonight = night.children()
    if not (tonight or files.patients.named):
        return 0, set()
    owners, seen, dropped = _Owners(files, erased_notes), set[bytes](), set[str]()
    old = [f"{BAD_ROWS}/{name}" for name in names_under(f"{BAD_ROWS}/", stored.manifest.files)]
    old = [name for name in old if (stored.folder / name).is_file()]  # users may delete those that they have mended
    writer, change = _Writer(files), 0
    for name in old:
        rows = (stored.folder / name).read_table().to_pylist()
        seen.update(map(_digest, rows))
        if (kept := list(owners.updated(rows))) != rows:
            dropped.add(name)
            writer.add(kept)
            change += len(kept) - len(rows)
    for name in tonight:
        new = [row for row in owners.updated((night / name).read_table().to_pylist()) if _digest(row) not in seen]
        writer.add(new)
        change += len(new)
    last = next((name for name in old[-1:] if name not in dropped), None)
    if writer.rows and last and len(small := (stored.folder / last).read_table()) < _FILE_ROWS:
        writer.rows[:0] = small.to_pylist()
        dropped.add(last)
    writer.flush()
    return change, dropped


class _Writer:
    def __init__(self, files: UpdateFiles) -> None:
        self._files, self._written = files, 0
        self.rows: list[Row] = []

    def add(self, rows: list[Row]) -> None:
        self.rows += rows
        if len(self.rows) >= _FILE_ROWS:
            self.flush()

    def flush(self) -> None:
        if self.rows:
            file = (
                self._files.output.results / f"{BAD_ROWS}/update-{self._files.revision:06}-{self._written:05}.parquet"
            )
            file.write_table(pa.Table.from_pylist(self.rows, BAD_ROW_SCHEMA))
            self.rows, self._written = [], self._written + 1


class _Owners:
    """A row that does not say whose it is may be anyone's whose id stands in it."""

    def __init__(self, files: UpdateFiles, erased_notes: Collection[str]) -> None:
        self._patients = files.patients
        self._named, self._erased_notes = _Names(files.patients.named), _Names(erased_notes)
        stored = files.stored.summary["settings"]["reading"]
        self._note_keys, self._patient_keys = id_and_patient_keys(files.ties.options)
        self._note_keys |= {name_key(stored["id_column"] or "")}
        self._patient_keys |= {name_key(stored["patient_column"] or "")}

    def updated(self, rows: list[Row]) -> Iterator[Row]:
        """A merge is noted in the reason, so that the row is found if the survivor is erased."""
        for row in rows:
            note_ids, patient_ids = self._ids(row["record"])
            text = "" if patient_ids else f"{row['file']} {row['record']}"
            owners = self._named.find(patient_ids, text) | set(map(json.loads, _MERGED.findall(row["reason"])))
            if any(map(self._patients.is_erased, owners)) or self._erased_notes.find(
                note_ids, "" if note_ids else text
            ):
                continue
            if moved := sorted(self._patients.merged[owner] for owner in owners if owner in self._patients.merged):
                reason = _MERGED.sub("", row["reason"])
                row = row | {"reason": f"{reason} Its patient was merged into {json.dumps(moved[0])}."}
            yield row

    def _ids(self, record: str) -> tuple[set[str], set[str]]:
        """Of its note and of its patient, as far as they can be trusted."""
        try:
            values = json.loads(record)
        except ValueError:
            return set(), set()
        if not isinstance(values, dict):
            return set(), set()
        if is_note(values):
            patient = subject(values)
            return {str(values.get("id"))}, {bare_id(patient, "Patient")} if patient else set()
        notes, patients = (
            usable_ids([str(value) for key, value in values.items() if name_key(key) in keys])
            for keys in (self._note_keys, self._patient_keys)
        )
        return notes, patients


class _Names:
    """Ids, also without the server and kind by which a FHIR id may have been lengthened."""

    def __init__(self, names: Collection[str]) -> None:
        self._by_spelling = defaultdict(set)
        for name in names:
            for spelling in (name, bare_name(name)):
                self._by_spelling[spelling].add(name)
        spellings = "|".join(map(re.escape, sorted(self._by_spelling, key=len, reverse=True)))
        self._as_word = re.compile(rf"(?<![^\W_])(?=({spellings})(?![^\W_]))")

    def find(self, ids: set[str], text: str) -> set[str]:
        return {name for found in (*ids, *self._as_word.findall(text)) for name in self._by_spelling.get(found, ())}


def _digest(row: Row) -> bytes:
    return hashlib.sha256(row["record"].encode()).digest()
