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
from clinsts.storage.deduplicated import NOTES, SPANS, Deduplicated
from clinsts.storage.location import Location


def restore(folder: str | Path, out: str | Path, *, overwrite: bool = False) -> int:
    """Writes the original notes behind `deduplicate`'s output to one Parquet file, and returns their number."""
    output, target = Deduplicated.open(folder), Location.parse(out)
    source, summary, names = output.folder, output.summary, output.parts
    added = [MARKED_TEXT, CHART_POSITION] if summary["format_version"] > 1 else []
    if str(target).startswith((f"{source / NOTES}/", f"{source / SPANS}/")):
        raise ClinstsError(f"{target} is among the files to restore from. Choose another --out.")
    if target.exists() and not target.is_file():
        raise ClinstsError(f"{target} is a folder. --out takes a file name, such as notes.parquet.")
    if target.exists() and not overwrite:
        raise ClinstsError(f"{target} already exists. Pass --overwrite to replace it, or choose another --out.")

    count, writer = 0, None
    with target.create() as stream, ExitStack() as stack:
        for notes in _restored(source, names):
            notes = notes.drop_columns(added)
            writer = writer or stack.enter_context(pq.ParquetWriter(stream, notes.schema, compression="zstd"))
            writer.write_table(notes)
            count += len(notes)
    return count


def _restored(folder: Location, names: list[str]) -> Iterator[pa.Table]:
    for name in names:
        try:
            notes, spans = (folder / NOTES / name).read_table(), (folder / SPANS / name).read_table()
            by_note = spans_by_note(read_spans(spans))
            condensed = zip(notes["note_id"].to_pylist(), notes["text"].to_pylist(), strict=True)
            texts = [restore_text(text, by_note[note_id]) for note_id, text in condensed]
            intact = digest_texts(texts) == (notes.schema.metadata or {}).get(ORIGINAL_DIGEST)
        except (FileNotFoundError, KeyError, pa.ArrowInvalid):
            intact = False
        if not intact:
            raise ClinstsError(
                f"{folder / NOTES / name} or {folder / SPANS / name} is missing or was changed, so the original "
                "text cannot be restored. Copy the folder again, or deduplicate again."
            )
        yield with_texts(notes, texts).replace_schema_metadata()
