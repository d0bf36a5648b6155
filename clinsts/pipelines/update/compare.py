"""Finds the rows in which the charts differ from what is stored, and takes the old ones out of their files."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.pipelines.dedup.identity import with_keys
from clinsts.pipelines.update.assemble import OLD_ROWS, VISIBLE, WHOLE, digest_results
from clinsts.pipelines.update.files import PART, UpdateFiles, addressed, is_among
from clinsts.storage.buckets import BUCKET
from clinsts.storage.deduplicated import INDEX
from clinsts.storage.index import KEY, read_index, write_index
from clinsts.storage.layers import PartName
from clinsts.storage.markers import Counts
from clinsts.storage.parts import Part

NEW_BYTES, NEW_NOTES, CAME = "new_bytes", "new_notes", "came"
DEAD_IN_PART, DEAD_IN_INDEX, FREED_IN_LAYER = "dead in part:", "dead in index:", "freed in layer:"
"""Prefixes of counts, each followed by a number."""
_NEW_ROWS = "new-rows"
_OLD_SCHEMA = pa.schema({PART: pa.int64(), "note_id": pa.string(), VISIBLE: pa.binary(), WHOLE: pa.binary()})


def compare(files: UpdateFiles, was_replayed: bool, bucket: int) -> Counts:
    folder = files.scratch(OLD_ROWS, bucket)
    old = pa.concat_tables([_OLD_SCHEMA.empty_table(), *((folder / name).read_table() for name in folder.children())])
    counts: Counter[str] = Counter()
    digests = [_OLD_SCHEMA.empty_table().drop_columns(PART)]
    for number, packed in enumerate(_replayed(files, bucket) if was_replayed else ()):
        digests.append(digest_results(packed))
        new = packed if files.rewrites else packed.filter(_not_in(digests[-1], old, WHOLE))
        (files.scratch(_NEW_ROWS, bucket) / f"{number:06}").write_table(new)
        counts.update({NEW_BYTES: new.nbytes, NEW_NOTES: len(new)})
    now = pa.concat_tables(digests)
    events = (
        _events(now.filter(_not_in(now, old, VISIBLE)), True),
        _events(old.filter(_not_in(old, now, VISIBLE)), False),
    )
    files.events.write(bucket, (files.events.assign(rows, "note_id") for rows in events))
    if not files.rewrites:
        counts.update(_file_dead(files, bucket, old.filter(_not_in(old, now, WHOLE))))
    return counts


def new_rows(files: UpdateFiles, bucket: int) -> Iterator[pa.Table]:
    folder = files.scratch(_NEW_ROWS, bucket)
    return ((folder / name).read_table() for name in folder.children())


def rewrite_part(files: UpdateFiles, number: int) -> Counts:
    """A part that is left empty goes, but for the first, which keeps the columns."""
    name = files.stored.parts[number]
    packed, place = files.stored.sealed(name).read(state=True), PartName.parse(name)
    left = _without(packed, files.dead_notes.read(number))
    if len(left) or not number:
        Part(files.output.results, str(replace(place, revision=files.revision)), files.salt).write(left)
    return {f"{FREED_IN_LAYER}{place.layer}": packed.nbytes - left.nbytes}


def rewrite_index(files: UpdateFiles, number: int) -> None:
    name = files.index_files[number]
    if len(left := _without(read_index(files.stored.folder / (INDEX + name)), files.dead_entries.read(number))):
        write_index(files.output.results / f"{INDEX}{replace(PartName.parse(name), revision=files.revision)}", left)


def _replayed(files: UpdateFiles, bucket: int) -> Iterator[pa.Table]:
    yield files.replay.part(bucket).read(state=True)
    for piece in count():
        part = files.replay.part(bucket, piece)
        if not (part.folder / part.paths[0]).is_file():
            return
        yield part.read(state=True)


def _not_in(rows: pa.Table, others: pa.Table, digest: str) -> pa.ChunkedArray:
    return pc.invert(pc.is_in(rows[digest], others[digest].combine_chunks()))


def _events(rows: pa.Table, came: bool) -> pa.Table:
    return rows.select(["note_id"]).append_column(CAME, pa.repeat(came, len(rows)))


def _file_dead(files: UpdateFiles, bucket: int, dead: pa.Table) -> Counts:
    """A note's entry is in the index of the layer that holds the note."""
    stored, parts = files.stored, dead[PART].to_pylist()
    files.dead_notes.write(bucket, [dead.select(["note_id"]).append_column(BUCKET, dead[PART].cast(pa.int32()))])
    layers = pa.array([PartName.parse(stored.parts[number]).layer for number in parts], pa.int64())
    entries: list[pa.Table] = []
    for layer in stored.layers:
        own = with_keys(dead.select(["note_id"]).filter(pc.equal(layers, layer.number)))
        entries += addressed(own, KEY, stored.index_files_with(own[KEY].to_pylist(), [layer]), files.index_files)
    files.dead_entries.write(bucket, entries)
    in_index = {f"{DEAD_IN_INDEX}{rows[BUCKET][0]}": len(rows) for rows in entries}
    return Counter(f"{DEAD_IN_PART}{number}" for number in parts) | Counter(in_index)


def _without(rows: pa.Table, dead: Iterator[pa.Table]) -> pa.Table:
    note_ids = (note_id for piece in dead for note_id in piece["note_id"].to_pylist())
    return rows.filter(pc.invert(is_among(rows["note_id"], note_ids)))
