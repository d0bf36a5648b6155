"""`changes/`: for each update, the ids of the notes that it added, changed or deleted."""

import re
from collections import Counter

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from clinsts.errors import ClinstsError
from clinsts.pipelines.update.compare import CAME
from clinsts.pipelines.update.files import UpdateFiles
from clinsts.storage.deduplicated import Deduplicated
from clinsts.storage.markers import Counts

CHANGES = "changes"
ADDED, CHANGED, DELETED = KINDS = ("added", "changed", "deleted")
CHANGES_OF = "changes:"
"""The prefix of the counts of each kind."""
_SCHEMA = pa.schema({"update": pa.int64(), "note_id": pa.string(), "change": pa.string()})
_FILE = re.compile(rf"{CHANGES}/(\d+)\.parquet")


def last_update(stored: Deduplicated) -> int:
    return int(stored.summary.get("last_update", {}).get("number", 0))


def changes_file(number: int) -> str:
    return f"{CHANGES}/{number:06}.parquet"


def list_changes(files: UpdateFiles, bucket: int) -> Counts:
    """A note whose row both went and came was changed, also if it moved to another patient."""
    kinds: dict[str, str] = {}
    for piece in files.events.read(bucket):
        for note_id, came in zip(piece["note_id"].to_pylist(), piece[CAME].to_pylist(), strict=True):
            kinds[note_id] = CHANGED if note_id in kinds else ADDED if came else DELETED
    columns = [[last_update(files.stored) + 1] * len(kinds), list(kinds), list(kinds.values())]
    files.scratch(CHANGES, bucket).write_table(pa.table(columns, schema=_SCHEMA).sort_by("note_id"))
    return Counter(CHANGES_OF + kind for kind in kinds.values())


def write_changes(files: UpdateFiles, number: int) -> None:
    with (
        (files.output.results / changes_file(number)).create() as stream,
        pq.ParquetWriter(stream, _SCHEMA, compression="zstd") as writer,
    ):
        for bucket in range(files.events.count):
            if len(rows := files.scratch(CHANGES, bucket).read_table()):
                writer.write_table(rows)


def pruned(stored: Deduplicated, last: int, keep: int | None) -> set[str]:
    """The lists that are older than the `keep` latest."""
    listed = filter(None, map(_FILE.fullmatch, stored.manifest.files))
    return {match[0] for match in listed if keep is not None and int(match[1]) <= last - keep}


def changed_after(stored: Deduplicated, update: int) -> pa.Array:
    """The ids of the notes that later updates added or changed."""
    last, found = last_update(stored), [pa.array([], pa.string())]
    if not 0 <= update <= last:
        raise ClinstsError(f"{stored.folder} has had {last} update(s), not {update}. Give a number from 0 to {last}.")
    for number in range(update + 1, last + 1):
        if not (file := stored.folder / changes_file(number)).is_file():
            raise ClinstsError(f"{file} was pruned, so the changes since update {update} are unknown. Load all again.")
        found += file.read_table().filter(pc.field("change") != DELETED)["note_id"].chunks
    return pa.concat_arrays(found).unique()
