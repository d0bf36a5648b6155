"""Put the removed spans back."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from clinsts.errors import ClinstsError
from clinsts.formats.gather import with_originals
from clinsts.pipelines.dedup.as_given import as_given, read_own_columns
from clinsts.pipelines.dedup.results import unfolded
from clinsts.storage.deduplicated import SUMMARY, Deduplicated
from clinsts.storage.manifest import MANIFEST
from clinsts.storage.parts import ADDED, DAMAGE, NOTES, SPANS, Damaged, notes_of
from clinsts.storage.single_file import create_from

log = logging.getLogger(__name__)

_TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson")
_ORIGINAL_DIGEST = b"clinsts.original_text_sha256"
"""In the metadata of a notes file of format 1, which has no seals."""


def restore(folder: str | Path, out: str | Path, *, overwrite: bool = False, input_columns: bool = False) -> int:
    """Writes the original notes behind `deduplicate`'s output to one Parquet file, and returns their number.

    With `input_columns`, the columns have the names, order and types that they had in the input.
    """
    output = Deduplicated.open(folder)
    if Path(out).suffix.lower() in _TEXT_SUFFIXES:
        log.warning("restore writes Parquet, whatever the file's name. End it in .parquet, so that readers know.")
    own = read_own_columns(output) if input_columns else None
    added = ADDED if output.summary["format_version"] > 1 else ()
    count, writer = 0, None
    with create_from(output.folder, output.manifest, out, overwrite) as stream, ExitStack() as stack:
        for packed in _restored(output):
            notes = notes_of(with_originals(packed))
            notes = notes.drop_columns([name for name in added if name in notes.column_names])
            if own is not None:
                notes = as_given(notes, own, output.summary["settings"]["reading"]["time_zone"])
            writer = writer or stack.enter_context(pq.ParquetWriter(stream, notes.schema, compression="zstd"))
            writer.write_table(notes)
            count += len(notes)
    return count


def restore_part(output: Deduplicated, name: str) -> pa.Table:
    """A packed table with the original texts."""
    packed = output.sealed(name).read()
    try:
        notes = unfolded(packed)
        if output.summary["format_version"] > 1 or _digest(notes) == packed.schema.metadata[_ORIGINAL_DIGEST]:
            return notes.replace_schema_metadata()
    except DAMAGE:
        pass
    raise Damaged(output.folder / NOTES / name, output.folder / SPANS / name)


def check_count(output: Deduplicated, count: int) -> None:
    """`count` is of the notes in all its parts."""
    counts = output.summary.get("counts")
    if not isinstance(counts, dict) or counts.get("notes") != count:
        raise ClinstsError(
            f"The files that {output.folder / MANIFEST} lists hold {count:,} note(s), which is not the count in "
            f"{output.folder / SUMMARY}. Copy the folder again, or deduplicate again."
        )


def _restored(output: Deduplicated) -> Iterator[pa.Table]:
    """Output with no seals is checked by its texts, columns and counts, and by the first id of each part."""
    count, columns, first_ids, folder = 0, None, dict[str, str](), output.folder / NOTES
    for name in output.parts:
        notes = restore_part(output, name)
        first = first_ids.setdefault(notes["note_id"][0].as_py(), name) if len(notes) else name
        if first != name:
            raise Damaged(folder / first, folder / name)
        if notes.schema != (columns := columns or notes.schema):
            raise Damaged(folder / output.parts[0], folder / name)
        count += len(notes)
        yield notes
    check_count(output, count)


def _digest(notes: pa.Table) -> bytes:
    digest = hashlib.sha256()
    for text in notes["text"].to_pylist():
        digest.update(f"{len(text)}:{text}".encode())
    return digest.hexdigest().encode()
