"""Each file of the output carries a digest of its content and its place, so that `restore` notices any other."""

import hashlib

import pyarrow as pa

from clinsts.formats.columns import CHART_POSITION, MARKED_TEXT, ORIGINAL
from clinsts.pipelines.dedup.files import RunFiles
from clinsts.storage.deduplicated import NOTES, ORIGINALS, SPANS

INPUT_FINGERPRINT = "input_fingerprint"
"""In the summary. Output without one has no seals."""
HAS_ORIGINALS = b"clinsts.has_originals"
"""In a notes file's metadata, if a file of originals goes with it."""

_SEAL = b"clinsts.seal_sha256"
_COLUMNS = {
    NOTES: ("note_id", "patient_id", "note_time", "text"),
    SPANS: ("note_id", "start", "end", "removed"),
    ORIGINALS: ("note_id", "text"),
}


def write_sealed(files: RunFiles, numbers: tuple[int, ...], read: pa.Table, notes: pa.Table, spans: pa.Table) -> None:
    """Writes one part of the output. `read` is its notes as they were read, with the cells that were converted."""
    tables = {NOTES: notes, SPANS: spans}
    if len(originals := read.select(["note_id", ORIGINAL]).drop_null()):
        tables[ORIGINALS] = originals.rename_columns({ORIGINAL: "text"})
        tables[NOTES] = _with_metadata(notes, HAS_ORIGINALS, b"1")
    for kind, table in tables.items():
        file = files.result(kind, *numbers)
        name = f"{kind}/{file.path.rpartition('/')[2]}"
        file.write_table(_with_metadata(table, _SEAL, _digest(table, files.fingerprint, name)))


def is_intact(table: pa.Table, fingerprint: str, name: str) -> bool:
    """`name` is the file's path in the output."""
    return (table.schema.metadata or {}).get(_SEAL) == _digest(table, fingerprint, name)


def _with_metadata(table: pa.Table, key: bytes, value: bytes) -> pa.Table:
    return table.replace_schema_metadata((table.schema.metadata or {}) | {key: value})


def _is_sealed(field: pa.Field) -> bool:
    """Text and numbers, which Parquet gives back exactly. What `restore` drops may be changed."""
    is_plain = field.type == pa.string() or pa.types.is_integer(field.type) or field.type == pa.float64()
    return is_plain and field.name not in (MARKED_TEXT, CHART_POSITION)


def _digest(table: pa.Table, fingerprint: str, name: str) -> bytes:
    digest = hashlib.sha256(f"{fingerprint} {name} {len(table)}".encode())
    kind = name.partition("/")[0]
    carried = [field.name for field in table.schema if _is_sealed(field)] if kind == NOTES else []
    for column in dict.fromkeys((*_COLUMNS[kind], *carried)):
        for value in table[column].cast(pa.large_string()).cast(pa.large_binary()).to_pylist():
            digest.update(b"-" if value is None else b"%d:%b" % (len(value), value))
    return digest.hexdigest().encode()
