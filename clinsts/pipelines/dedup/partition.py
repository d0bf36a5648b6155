"""The first stage: put each patient's notes in one bucket, and find note ids that the corpus repeats."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinsts.errors import ClinstsError
from clinsts.formats.notes import FILE, ROW, NotePart, read_part
from clinsts.pipelines.dedup.files import BAD_ROWS, RunFiles
from clinsts.storage.buckets import BUCKET
from clinsts.storage.markers import Counts

_NOTE_BUCKET = "note_bucket"


def partition(files: RunFiles, numbered_part: tuple[int, NotePart]) -> Counts:
    number, part = numbered_part
    note_writer, id_writer = files.notes.writer(number), files.ids.writer(number)
    set_aside = 0
    for batch, (notes, bad_rows) in enumerate(read_part(part)):
        notes = files.notes.assign(notes, "patient_id")
        note_writer.add(notes)
        places = notes.select(["note_id", FILE, ROW, BUCKET]).rename_columns({BUCKET: _NOTE_BUCKET})
        id_writer.add(files.ids.assign(places, "note_id"))
        if len(bad_rows):
            files.result(BAD_ROWS, 0, number, batch).write_table(bad_rows)
            set_aside += len(bad_rows)
    note_writer.flush()
    id_writer.flush()
    return {"bad_rows": set_aside}


def check_ids(files: RunFiles, skip_bad_rows: bool, bucket: int) -> Counts:
    """The first row with an id keeps it. A later one is an error, or is listed for its bucket to set aside."""
    pieces = list(files.ids.read(bucket))
    if not pieces:
        return {}
    places = pa.concat_tables(pieces).combine_chunks()
    first = pc.index_in(places["note_id"], places["note_id"]).to_numpy()
    later = np.flatnonzero(first != np.arange(len(places)))
    if not len(later):
        return {}
    repeats, originals = places.take(later), places.take(first[later])
    reasons = pc.binary_join_element_wise(
        *("the note id '", repeats["note_id"], "' is repeated: it is also in ", originals[FILE]),
        *(", row ", originals[ROW].cast(pa.string()), ". Give each note an id of its own"),
        "",
    )
    if not skip_bad_rows:
        raise ClinstsError(
            f"{repeats[FILE][0]}, row {repeats[ROW][0]}: {reasons[0]}, or pass --skip-bad-rows to set such rows aside."
        )
    listed = pa.table({FILE: repeats[FILE], ROW: repeats[ROW], "reason": reasons, BUCKET: repeats[_NOTE_BUCKET]})
    files.repeats.write(bucket, [listed])
    return {"bad_rows": len(later)}
