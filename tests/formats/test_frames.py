from datetime import datetime

import duckdb
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from clinsts.errors import ClinstsError

COUNT = 600  # more than one batch
TABLE = pa.table(
    {
        "note_id": range(COUNT),
        "patient_id": ["p"] * COUNT,
        "note_time": [datetime(2024, 3, 1)] * COUNT,
        "text": [f"The text of note {i}." for i in range(COUNT)],
        "tags": [["a long enough tag"]] * COUNT,
        "late": [None] * (COUNT - 1) + [1.5],
    }
)
FRAMES = {
    "pandas": lambda: TABLE.to_pandas().astype({"patient_id": "category"}),
    "pandas with an index": lambda: TABLE.to_pandas().set_index("note_id"),
    "polars": lambda: pl.from_arrow(TABLE).cast({"patient_id": pl.Categorical}),
    "lazy polars": lambda: pl.from_arrow(TABLE).lazy(),
    "duckdb": lambda: duckdb.connect().from_arrow(TABLE),
    "batch": lambda: TABLE.to_batches()[0],
    "stream": lambda: TABLE.to_reader(7),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame_gives_what_its_table_gives(kind, read):
    assert read(FRAMES[kind]()).notes.to_pylist() == read(TABLE).notes.to_pylist()


def test_types_that_only_one_library_has(read):
    lists = pl.from_arrow(TABLE).cast({"tags": pl.List(pl.Categorical)})
    assert read(lists).notes["tags"][0].as_py() == ["a long enough tag"]
    intervals = duckdb.connect().from_arrow(TABLE).select("*, INTERVAL 2 DAY AS stay")
    assert '"days": 2' in read(intervals).notes["stay"][0].as_py()


def test_pandas_columns_of_mixed_types(read):
    frame = pd.DataFrame({"note_id": [1, "b", 3], "patient_id": [12.0, 12.0, None], "text": ["a", float("nan"), 5]})
    notes, bad_rows = read(frame.assign(note_time="2024-03-01").iloc[[1, 0, 2]], skip_bad_rows=True)
    assert notes.select(range(4)).drop_columns("note_time").to_pydict() == {
        "note_id": ["b", "1"],
        "patient_id": ["12", "12"],
        "text": ["", "a"],
    }
    assert (bad_rows["row"].to_pylist(), len(notes.schema)) == ([3], 7)


def test_a_missing_column_is_found_before_the_stream_is_read(read):
    batches = iter(TABLE.drop_columns("text").to_batches(100))
    with pytest.raises(ClinstsError, match="--text-column"):
        read(pa.RecordBatchReader.from_batches(TABLE.drop_columns("text").schema, batches))
    assert len(list(batches)) == 6


def test_what_is_no_frame_and_a_stream_that_fails(read):
    with pytest.raises(ClinstsError, match="is a list"):
        read(TABLE.to_pylist())
    failing = duckdb.connect().from_arrow(TABLE).select("*, text::int AS number")
    with pytest.raises(ClinstsError, match="stream of rows failed") as error:
        read(failing)
    assert "text of note" not in str(error.value)


@pytest.mark.parametrize("text", ["cut \ud83d", b"caf\xe9"])
def test_pandas_text_that_is_not_unicode(text, read):
    with pytest.raises(ClinstsError, match="not UTF-8"):
        read(TABLE[:2].to_pandas().assign(text=pd.Series([1, text], dtype=object)))
