import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinsts import ClinstsError, deduplicate, restore
from tests.corpora import COUGH, KNEE, chart, read_rows, read_summary

# Notes are drawn from a few pieces, so that any text at all gets repeated and removed.
GLUE = st.sampled_from([" ", "\n", "\r\n", "\n\n", ". ", "\n- ", "\nPLAN:\n", f" {COUGH} ", "\u2028", "\x00", "😀"])
CHARTS = st.lists(st.text(max_size=20), min_size=1, max_size=4).flatmap(
    lambda pieces: st.lists(st.lists(st.sampled_from(pieces) | GLUE, max_size=10).map("".join), max_size=5)
)


@settings(max_examples=10)
@given(st.lists(CHARTS, min_size=8, max_size=8))
def test_any_text_comes_back_exactly(tmp_path_factory, charts):
    folder = tmp_path_factory.mktemp("restore")
    known = [f"{COUGH}\r\n", f"{KNEE[:-1]} 😀.\r\n{COUGH}\r\n\r\né"]
    rows = [row | {"ward": [1]} for n, texts in enumerate([known, *charts]) for row in chart(f"p{n}", texts)]
    deduplicate(pa.Table.from_pylist(rows), folder / "out", level="equivalent", templates=True)

    assert restore(folder / "out", folder / "back.parquet") == len(rows)

    assert read_summary(folder / "out")["share_removed"] > 0
    assert sorted(read_rows(folder / "back.parquet"), key=lambda row: row["note_id"]) == rows


@pytest.fixture
def out(tmp_path):
    deduplicate(pa.Table.from_pylist(chart("p", [COUGH, f"{COUGH} {KNEE}"])), tmp_path / "out", level="exact")
    return tmp_path / "out"


@pytest.mark.parametrize(
    "damage",
    [
        lambda file: file.unlink(),
        lambda file: file.write_bytes(file.read_bytes()[:100]),
        lambda file: pq.write_table(pq.read_table(file).slice(1), file),
    ],
)
@pytest.mark.parametrize("table", ["notes", "spans"])
def test_damaged_output_is_noticed_and_no_file_appears(tmp_path, out, table, damage):
    damage(out / table / "part-00000.parquet")
    with pytest.raises(ClinstsError, match="missing or was changed"):
        restore(out, tmp_path / "back.parquet")
    assert list(tmp_path.iterdir()) == [out]


def test_a_file_is_replaced_only_when_asked_and_never_one_of_the_sources(tmp_path, out):
    target = tmp_path / "back.parquet"
    target.write_text("mine")
    with pytest.raises(ClinstsError, match="--overwrite"):
        restore(out, target)
    with pytest.raises(ClinstsError, match="among the files"):
        restore(out, out / "spans/../notes/part-00000.parquet", overwrite=True)
    with pytest.raises(ClinstsError, match="is a folder"):
        restore(out, tmp_path, overwrite=True)
    assert target.read_text() == "mine"
    assert restore(out, target, overwrite=True) == 2


def test_other_folders_and_newer_formats_are_refused(tmp_path, out):
    with pytest.raises(ClinstsError, match="not an output folder"):
        restore(out / "notes", tmp_path / "back.parquet")
    (out / "summary.json").write_text(json.dumps(read_summary(out) | {"format_version": 3}))
    with pytest.raises(ClinstsError, match="format 3"):
        restore(out, tmp_path / "back.parquet")
