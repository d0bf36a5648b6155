"""Put the removed spans back."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from clinsts.dedup.spans import read_spans, restore_text, spans_by_note
from clinsts.errors import ClinstsError
from clinsts.formats.columns import CHART_POSITION, MARKED_TEXT
from clinsts.pipelines.dedup.results import ORIGINAL_DIGEST, digest_texts, with_texts
from clinsts.pipelines.dedup.seals import HAS_ORIGINALS, INPUT_FINGERPRINT, is_intact
from clinsts.pipelines.dedup.summary import Summary
from clinsts.storage.access import Access
from clinsts.storage.deduplicated import NOTES, ORIGINALS, SPANS, SUMMARY, Deduplicated
from clinsts.storage.location import Location
from clinsts.storage.output import MANIFEST

_DAMAGE = (OSError, pa.ArrowException, KeyError, TypeError, ValueError)


def restore(folder: str | Path, out: str | Path, *, overwrite: bool = False) -> int:
    """Writes the original notes behind `deduplicate`'s output to one Parquet file, and returns their number."""
    output, target = Deduplicated.open(folder), Location.parse(out)
    source, summary, names = output.folder, output.summary, output.parts
    added = [MARKED_TEXT, CHART_POSITION] if summary["format_version"] > 1 else []
    if str(target).startswith(tuple(f"{source / kind}/" for kind in (NOTES, SPANS, ORIGINALS))):
        raise ClinstsError(f"{target} is among the files to restore from. Choose another --out.")
    if target.exists() and not target.is_file():
        raise ClinstsError(f"{target} is a folder. --out takes a file name, such as notes.parquet.")
    if target.exists() and not overwrite:
        raise ClinstsError(f"{target} already exists. Pass --overwrite to replace it, or choose another --out.")

    count, writer = 0, None
    parts = (source / kind / name for kind in (NOTES, SPANS, ORIGINALS) for name in names)
    access = Access.common(part.access(target) for part in parts if not part.is_local or part.is_file())
    target.remove_partials()
    with target.create(access) as stream, ExitStack() as stack:
        for notes in _restored(source, names, summary):
            notes = notes.drop_columns([name for name in added if name in notes.column_names])
            writer = writer or stack.enter_context(pq.ParquetWriter(stream, notes.schema, compression="zstd"))
            writer.write_table(notes)
            count += len(notes)
    return count


def _restored(folder: Location, names: list[str], summary: Summary) -> Iterator[pa.Table]:
    """Output with no seals is checked by its texts, columns and counts, and by the first id of each part."""
    count, columns, first_ids = 0, None, dict[str, str]()
    for name in names:
        notes = _restore_part(folder, name, summary.get(INPUT_FINGERPRINT))
        first = first_ids.setdefault(notes["note_id"][0].as_py(), name) if len(notes) else name
        if first != name:
            raise _damage(folder / NOTES / first, folder / NOTES / name)
        if notes.schema != (columns := columns or notes.schema):
            raise _damage(folder / NOTES / names[0], folder / NOTES / name)
        count += len(notes)
        yield notes
    counts = summary.get("counts")
    if not isinstance(counts, dict) or counts.get("notes") != count:
        raise ClinstsError(
            f"The files that {folder / MANIFEST} lists hold {count:,} note(s), which is not the count in "
            f"{folder / SUMMARY}. Copy the folder again, or deduplicate again."
        )


def _restore_part(folder: Location, name: str, fingerprint: str | None) -> pa.Table:
    def read(kind: str) -> pa.Table:
        try:
            table = (folder / kind / name).read_table()
            table.validate(full=True)
            if fingerprint is None or is_intact(table, fingerprint, f"{kind}/{name}"):
                return table
        except PermissionError:
            raise
        except _DAMAGE:
            pass
        raise _damage(folder / kind / name)

    notes, spans = read(NOTES), read(SPANS)
    metadata = notes.schema.metadata or {}
    try:
        by_note = spans_by_note(read_spans(spans))
        ids = notes["note_id"].to_pylist()
        texts = [restore_text(text, by_note[id]) for id, text in zip(ids, notes["text"].to_pylist(), strict=True)]
        intact = digest_texts(texts) == metadata.get(ORIGINAL_DIGEST)
    except _DAMAGE:
        intact = False
    if not intact:
        raise _damage(folder / NOTES / name, folder / SPANS / name)
    if HAS_ORIGINALS in metadata:
        cells = {row["note_id"]: row["text"] for row in read(ORIGINALS).to_pylist()}
        texts = list(map(cells.get, ids, texts))
    return with_texts(notes, texts).replace_schema_metadata()


def _damage(*files: Location) -> ClinstsError:
    return ClinstsError(
        f"{' or '.join(map(str, files))} is missing or was changed, so the original notes cannot be restored. "
        "Copy the folder again, or deduplicate again."
    )
