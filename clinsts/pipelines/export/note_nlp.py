"""Writes terms in the columns, types and lengths of NOTE_NLP."""

import logging
import re
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from clinsts.errors import ClinstsError
from clinsts.formats.id_lists import read_id_list
from clinsts.formats.spreadsheets import defused
from clinsts.pipelines.export.terms import Findings, Term, open_findings
from clinsts.storage.location import public_name
from clinsts.storage.single_file import create_from

log = logging.getLogger(__name__)

SCHEMA = pa.schema(
    {
        "note_nlp_id": pa.int64(),
        "note_id": pa.int64(),
        "section_concept_id": pa.int32(),
        "snippet": pa.string(),
        "offset": pa.string(),
        "lexical_variant": pa.string(),
        "note_nlp_concept_id": pa.int32(),
        "note_nlp_source_concept_id": pa.int32(),
        "nlp_system": pa.string(),
        "nlp_date": pa.date32(),
        "nlp_datetime": pa.timestamp("s"),
        "term_exists": pa.string(),
        "term_temporal": pa.string(),
        "term_modifiers": pa.string(),
    }
)
_LENGTHS = {"snippet": 250, "lexical_variant": 250, "nlp_system": 250, "term_modifiers": 2000}
_NO_CONCEPT = 0
_INTEGER, _LARGEST_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}"), 2**31 - 1


class Exported(NamedTuple):
    rows: int
    last_update: int
    """The next export's `after_update`."""


def export(
    folder: str | Path,
    out: str | Path,
    *,
    first_id: int = 1,
    after_update: int | None = None,
    note_ids: str | Path | None = None,
    raw_text: bool = False,
    overwrite: bool = False,
) -> Exported:
    """Does what `clinsts export --as note_nlp` does. `out` ends in .csv or .parquet."""
    suffix = Path(public_name(out)).suffix.lower()
    if suffix not in (".csv", ".parquet"):
        raise ClinstsError(f"{public_name(out)} ends in neither .csv nor .parquet. Give --out one of them.")
    if not _INTEGER.fullmatch(str(first_id)) or first_id < 0:
        raise ClinstsError(f"--first-id is {first_id}. Give a whole number of up to 18 digits.")
    findings = open_findings(folder, partial(_integer_id, _read_note_ids(note_ids) if note_ids else None), after_update)
    when, defuses = _processed(findings), suffix == ".csv" and not raw_text
    open_writer = pyarrow.csv.CSVWriter if suffix == ".csv" else partial(pq.ParquetWriter, compression="zstd")
    rows = largest = 0
    with create_from(findings.folder, findings.manifest, out, overwrite) as file, open_writer(file, SCHEMA) as writer:
        for terms in filter(None, findings.batches):
            writer.write_table(_table(terms, first_id + rows, findings.system, when, defuses))
            rows += len(terms)
            largest = max(largest, first_id + rows - 1, *(abs(term.note_id) for term in terms))
    if largest > _LARGEST_INTEGER:
        log.warning("Some ids are over %d, so the table's id columns must be bigint.", _LARGEST_INTEGER)
    return Exported(rows, findings.last_update)


def _table(terms: Sequence[Term], first_id: int, system: str, when: datetime, defuses: bool) -> pa.Table:
    note_ids, offsets, texts, snippets, modifiers, exists, temporal = zip(*terms, strict=True)
    same = {"nlp_system": system, "nlp_date": when.date(), "nlp_datetime": when, "section_concept_id": None}
    same |= dict.fromkeys(("note_nlp_concept_id", "note_nlp_source_concept_id"), _NO_CONCEPT)
    columns = {
        **{name: [value] * len(terms) for name, value in same.items()},
        "note_nlp_id": range(first_id, first_id + len(terms)),
        "note_id": note_ids,
        "snippet": snippets,
        "offset": list(map(str, offsets)),
        "lexical_variant": texts,
        "term_exists": exists,
        "term_temporal": temporal,
        "term_modifiers": modifiers,
    }
    for name, length in _LENGTHS.items():
        columns[name] = [cell and _fitted(str(cell), length, defuses) for cell in columns[name]]
    return pa.table(columns, schema=SCHEMA)


def _fitted(cell: str, length: int, defuses: bool) -> str:
    """PostgreSQL stores no NUL, and counts the apostrophe."""
    cell = cell[:length].replace("\0", " ")
    return defused(cell)[:length] if defuses else cell


def _processed(findings: Findings) -> datetime:
    """When the folder's summary was written, in UTC."""
    file = findings.folder / findings.summary_name
    when: datetime = file.filesystem.get_file_info(file.path).mtime or datetime.now(UTC)
    return when.astimezone(UTC).replace(tzinfo=None, microsecond=0)


def _read_note_ids(path: str | Path) -> dict[str, str]:
    pairs = read_id_list(path, 2)
    ids = {ours: theirs for ours, theirs in pairs}  # noqa: C416
    if repeated := next((ours for ours, theirs in pairs if ids[ours] != theirs), None):
        raise ClinstsError(f"{public_name(path)} gives the note {repeated} two numbers. Keep one.")
    return ids


def _integer_id(ids: Mapping[str, str] | None, note_id: str) -> int:
    """Not 007, which would be taken for the note 7."""
    number = note_id if ids is None else ids.get(note_id, "")
    if not _INTEGER.fullmatch(number):
        raise ClinstsError(
            f"NOTE_NLP needs a whole number for the note {note_id}. Pass --note-ids with a file that has, on each "
            "line, a note's id here and its note_id in your NOTE table."
        )
    return int(number)
