"""Ways to compare an output that was updated with a fresh one."""

import json
from collections import defaultdict

import pyarrow as pa
import pyarrow.parquet as pq

from clinsts import deduplicate
from tests.corpora import read_rows, read_summary


def table(rows):
    return pa.Table.from_pylist(list(rows))


def notes_with_spans(out):
    """By note id, as a plain Parquet reader sees them."""
    notes, spans = read_rows(out / "notes"), defaultdict(list)
    for span in read_rows(out / "spans"):
        spans[span["note_id"]].append(span)
    by_id = {note["note_id"]: note | {"spans": spans.pop(note["note_id"], [])} for note in notes}
    assert len(by_id) == len(notes) and not spans
    return by_id


def assert_as_fresh(out, final_input, **settings):
    fresh = out.with_name("fresh")
    deduplicate(final_input, fresh, overwrite=True, **{"level": read_summary(out)["settings"]["level"], **settings})
    assert notes_with_spans(out) == notes_with_spans(fresh)
    assert {pq.read_schema(file).remove_metadata() for file in out.glob("notes/*")} == {
        pq.read_schema(next(fresh.glob("notes/*"))).remove_metadata()
    }
    for side in ("originals", "passed_through"):
        ours, theirs = (read_rows(each / side) if (each / side).exists() else [] for each in (out, fresh))
        assert sorted(ours, key=str) == sorted(theirs, key=str)
    ours, theirs = (read_summary(each)["counts"] | {"pairs_scored": 0} for each in (out, fresh))
    assert ours == theirs
    ours, theirs = (json.loads((each / "_state/report.json").read_text()) for each in (out, fresh))
    assert all(ours[name] == theirs[name] for name in ("patients", "spans", "by_position"))
    assert set(files_in(out)) == {*json.loads((out / "_clinsts.json").read_text())["files"], "_clinsts.json"}


def files_in(out):
    return {str(path.relative_to(out)): path.read_bytes() for path in out.rglob("*") if path.is_file()}


def listed_changes(out, number):
    return {row["note_id"]: row["change"] for row in read_rows(out / f"changes/{number:06}.parquet")}


def files_that_mention(out, text):
    """In their bytes, or in a table's cells."""
    return {
        name
        for name, content in files_in(out).items()
        if text.encode() in content or (name.endswith(".parquet") and text in str(read_rows(out / name)))
    }
