import json
from datetime import datetime

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinsts.errors import ClinstsError
from clinsts.formats import gather
from clinsts.formats.notes import IN_ERROR

HEADER = "NOTE_ID,PAT_ID,CONTACT_DATE,LINE,NOTE_TEXT\n"


def table(**columns):
    count = len(next(iter(columns.values())))
    return pa.table(
        {"note_id": ["n"] * count, "patient_id": ["p"] * count, "note_time": ["2024-03-01"] * count} | columns
    )


@settings(max_examples=15)
@given(st.lists(st.lists(st.text(max_size=5), min_size=1, max_size=12), min_size=1, max_size=4), st.randoms())
def test_lines_in_any_order_and_any_files_give_the_note(by_id, tmp_path_factory, notes, random):
    folder = tmp_path_factory.mktemp("lines")
    rows = [
        {"NOTE_ID": id, "PAT_ID": "Z1", "CONTACT_DATE": "2024-03-01", "LINE": line, "NOTE_TEXT": text}
        for id, pieces in enumerate(notes)
        for line, text in enumerate(pieces, start=1)
    ]
    random.shuffle(rows)
    for number in range(min(2, len(rows))):
        (folder / f"{number}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows[number::2]))
    assert by_id(folder) == {str(id): "".join(pieces) for id, pieces in enumerate(notes)}


def test_many_buckets_a_repeated_row_rtf_and_a_separator(by_id, save, monkeypatch):
    monkeypatch.setattr(gather, "_BUCKET_BYTES", 2)
    rows = "1,Z,2024-03-01,2,b\n2,Z,2024-03-01,2.0,r d}\n1,Z,2024-03-01,1,a\n2,Z,2024-03-01,1,{\\rtf1 c\\pa\n"
    assert by_id(save("a.csv", HEADER + rows + "1,Z,2024-03-01,2,b\n")) == {"1": "ab", "2": "c\nd"}
    assert by_id(table(part=[1, 0], text=["pain", "no"]), line_column="part", line_separator=" ") == {"n": "no pain"}


@pytest.mark.parametrize(
    ("last", "reason"),
    [
        ("1,Z,2024-03-01,3,secret", "LINE 2 is missing"),
        ("1,Y,2024-03-01,2,secret", "different patients"),
        ("1,Z,2024-03-01,1,secret", "--version-column"),
        ("1,Z,never,2,secret", "the time"),
        ("1,Z,2024-03-01,2,secret,more", "6 cell"),
    ],
)
def test_a_note_is_never_kept_as_a_fragment(last, reason, read, save):
    path = save("a.csv", f"{HEADER}1,Z,2024-03-01,1,first\n2,Z,2024-03-01,1,other\n{last}\n")
    with pytest.raises(ClinstsError, match=reason) as error:
        read(path)
    assert "secret" not in str(error.value)
    notes, bad_rows = read(path, skip_bad_rows=True)
    assert notes["text"].to_pylist() == ["other"]
    records = dict(zip(bad_rows["row"].to_pylist(), bad_rows["record"].to_pylist(), strict=True))
    assert set(records) == {2, 4} and "first" in records[2] and "secret" in records[4]


def test_a_line_column_that_means_something_else(by_id):
    assert (
        by_id(table(LINE=["cardiology"], text=["a"]))
        == by_id(table(LINE=[2], text=["a"]), line_column="")
        == {"n": "a"}
    )
    assert by_id(table(note_id=["m", "n"], line=[2, 3], text=["a", "b"])) == {"m": "a", "n": "b"}


def test_a_lone_second_line_is_a_fragment_where_lines_are_certain(by_id):
    others = table(note_id=["m", "m", "n"], line_num=[2, 1, 2], text=["b", "a", "tail"])
    assert by_id(others, skip_bad_rows=True) == {"m": "ab"}
    assert by_id(table(LINE=[2], text=["tail"]), skip_bad_rows=True) == {}


def test_a_note_with_no_lines(by_id, save):
    assert by_id(save("a.csv", f"{HEADER}1,Z,2024-03-01,NULL,\n2,Z,2024-03-01,1,a\n")) == {"1": "", "2": "a"}


def test_versions_that_start_alike_are_not_joined(by_id):
    rows = table(CONTACT_DATE_REAL=[66000, 66000, 66000.01], LINE=[1, 2, 1], text=["same", " stale", "same"])
    with pytest.raises(ClinstsError, match="--version-column"):
        by_id(rows)
    assert by_id(rows, version_column="CONTACT_DATE_REAL") == {"n": "same"}


@pytest.mark.parametrize(
    "versions",
    [
        ["10", "9"],
        [65001.0, 65000.01],
        [65000.1, 65000.09],
        ["1.2", "1.1"],
        ["v10", "v9"],
        ["2024-03-01T11:00Z", "2024-03-01T12:00+02:00"],
        ["1/2/2024 1:00 PM", "12/25/2023 9:00 AM"],
        [datetime(2024, 3, 2), datetime(2024, 3, 1)],
    ],
)
@pytest.mark.parametrize("step", [1, -1])
def test_the_latest_version_wins_with_its_retraction(versions, step, read):
    rows = table(v=versions[::step], text=["new", "stale"][::step], status=["entered-in-error", "final"][::step])
    assert read(rows, version_column="V").notes.select(["text", IN_ERROR]).to_pylist() == [
        {"text": "new", IN_ERROR: True}
    ]


def test_the_lines_are_those_of_the_latest_version(by_id):
    rows = table(line=[1, 2, 3, 2, 1], v=[1, 1, 1, 2, 2], text=list("abcYX"))
    assert by_id(rows, version_column="v") == {"n": "XY"}
    assert by_id(table(note_time=["2024-03-02", "2024-03-01"], text=["b", "a"]), version_column="note_time") == {
        "n": "b"
    }


@pytest.mark.parametrize(
    "columns",
    [
        {"v": [1, 1]},
        {"v": ["1.9", "1.10"]},
        {"v": [1, None]},
        {"v": ["draft", "final"]},
        {"v": [1, 2], "patient_id": ["p", None]},
    ],
)
def test_a_stale_version_never_stands_in_for_one_in_doubt(columns, read):
    notes, bad_rows = read(table(**columns, text=["a", "b"]), version_column="v", skip_bad_rows=True)
    assert (len(notes), len(bad_rows)) == (0, 2)


def test_a_column_that_is_not_there(read):
    with pytest.raises(ClinstsError, match=r"no other column v\. .* Correct --version-column"):
        read(table(text=["a"]), version_column="v")
