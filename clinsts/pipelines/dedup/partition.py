"""The first stage: put each patient's notes in one bucket, index their ids, and find those that are repeated."""

from collections import Counter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinsts.errors import ClinstsError
from clinsts.formats.gather import Part, read_notes
from clinsts.formats.joining import REPEATED_ID_ADVICE
from clinsts.formats.notes import FILE, ROW
from clinsts.pipelines.dedup.files import RunFiles
from clinsts.pipelines.dedup.identity import Servers, index_entries
from clinsts.storage.buckets import BUCKET, buckets_of
from clinsts.storage.deduplicated import INDEX
from clinsts.storage.index import KEY, write_index
from clinsts.storage.layers import PartName
from clinsts.storage.markers import Counts
from clinsts.storage.parts import SERVER

_NOTE_BUCKET = "note_bucket"


def partition(files: RunFiles, servers: Servers, numbered_part: tuple[int, Part]) -> Counts:
    number, part = numbered_part
    note_writer, id_writer = files.notes.writer(number), files.ids.writer(number)
    counts: Counter[str] = Counter()
    for batch, (notes, bad_rows, _, left_out) in enumerate(read_notes(part)):
        notes = notes.append_column(SERVER, servers.of_notes(notes))
        places = index_entries(notes, files.found.version_column)
        buckets = pa.array(buckets_of(places[KEY if files.by_id else "patient_id"], files.buckets))
        note_writer.add(notes.append_column(BUCKET, buckets))
        for name, column in ((FILE, notes[FILE]), (ROW, notes[ROW]), (_NOTE_BUCKET, buckets)):
            places = places.append_column(name, column)
        id_writer.add(files.ids.assign(places, KEY))
        if len(bad_rows):
            files.bad_rows(0, number, batch).write_table(bad_rows)
        counts.update(left_out, bad_rows=len(bad_rows))
    note_writer.flush()
    id_writer.flush()
    return counts


def check_ids(files: RunFiles, skip_bad_rows: bool, bucket: int) -> Counts:
    """The first row with an id keeps it. A later one is an error, or is listed for its bucket to set aside.

    Then the first is listed too, with no reason: it may be the stale version, so it must not be a source.
    """
    pieces = list(files.ids.read(bucket))
    if not pieces:
        return {}
    places = pa.concat_tables(pieces).combine_chunks()
    first = pc.index_in(places["note_id"], places["note_id"]).to_numpy()
    later = np.flatnonzero(first != np.arange(len(places)))
    write_index(files.output.results / f"{INDEX}{PartName(bucket)}", places.take(np.unique(first)))
    if not len(later):
        return {}
    repeats, originals = places.take(later), places.take(first[later])
    reasons = pc.binary_join_element_wise(
        *("the note id '", repeats["note_id"], "' is repeated: it is also in ", originals[FILE]),
        *(", row ", originals[ROW].cast(pa.string()), f". {REPEATED_ID_ADVICE}"),
        "",
    )
    if not skip_bad_rows:
        raise ClinstsError(f"{repeats[FILE][0]}, row {repeats[ROW][0]}: {reasons[0]}.")
    kept = places.take(np.unique(first[later]))
    listed = (
        rows.rename_columns({_NOTE_BUCKET: BUCKET}).append_column("reason", why)
        for rows, why in ((repeats, reasons), (kept, pa.nulls(len(kept), pa.string())))
    )
    files.repeats.write(bucket, listed)
    return {"bad_rows": len(later)}
