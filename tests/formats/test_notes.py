import csv
import io
import json
import pickle
import re
import shutil
import uuid
from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from clinsts.errors import ClinstsError
from clinsts.formats import columnar, streams
from clinsts.formats.notes import FILE, IN_ERROR, ROW, NoteOptions, open_notes, read_part
from clinsts.formats.tables import CHUNK_BYTES

NAMES = ["note_id", "patient_id", "note_time", "text"]
HEADER = ",".join(NAMES) + "\n"
ROWS = [
    ["007", "0012", "2024-03-01 10:30:00", ' HPI: café, "stable";\r\nPlan:\tgo\n'],
    ["8", "NA", "2024-03-25 14:00:00", "NA"],
    ["9", "13", "2024-04-02 00:00:00", ""],
]
CLEAN = [dict(zip(NAMES, [a, b, datetime.fromisoformat(time), text], strict=True)) for a, b, time, text in ROWS]


def as_csv(rows, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(rows)
    return out.getvalue()


def as_json_lines(rows):
    return "".join(json.dumps(dict(zip(NAMES, row, strict=True)), ensure_ascii=False) + "\n" for row in rows)


def table(**columns):
    count = len(next(iter(columns.values())))
    usual = {"note_id": [str(i) for i in range(count)], "patient_id": ["p"] * count}
    return pa.table({**usual, "note_time": [datetime(2024, 3, 1)] * count, "text": ["x"] * count, **columns})


SAVED = {
    "plain.csv": as_csv([NAMES, *ROWS]),
    "UPPER.CSV.gz": as_csv([NAMES, *ROWS]),
    "semicolons.csv": as_csv([NAMES, *ROWS], delimiter=";"),
    "tabs.tsv.zst": as_csv([NAMES, *ROWS], delimiter="\t"),
    "bars.txt": as_csv([NAMES, *ROWS], delimiter="|", quoting=csv.QUOTE_ALL),
    "bom.csv": "\ufeff" + as_csv([NAMES, *ROWS], quoting=csv.QUOTE_ALL),
    "header_spelling.csv": as_csv([["Note ID ", "PATIENT_ID", "noteTime", " Text"], *ROWS]),
    "title.csv": 'sep=;\n"Notes, ward 5\n\n' + as_csv([NAMES, *ROWS], delimiter=";"),
    "blank_rows.csv": as_csv([[], NAMES, ROWS[0], [], ["", "", "", ""], *ROWS[1:], [" "]]),
    "empty_columns.csv": as_csv([[*row, "", ""] for row in [NAMES, *ROWS]]),
    "padded.csv": "".join(", ".join('"' + c.replace('"', '""') + '"' for c in row) + "\n" for row in [NAMES, *ROWS]),
    "joined.csv": as_csv([NAMES, ROWS[0]]) + "\ufeff" + as_csv([NAMES, *ROWS[1:]], quoting=csv.QUOTE_ALL),
    "psql.txt": as_csv([NAMES, *ROWS, ["(3 rows)"]], delimiter="|"),
    "plain.jsonl": as_json_lines(ROWS),
    "windows.ndjson.gz": "\ufeff" + as_json_lines(ROWS).replace("\n", "\r\n\r\n"),
    "array.json": json.dumps([dict(zip(NAMES, row, strict=True)) for row in ROWS]),
    "indented.json.gz": json.dumps([dict(zip(NAMES, row, strict=True)) for row in ROWS], indent=2),
    "no_suffix": as_json_lines(ROWS),
}


@pytest.mark.parametrize("name", SAVED)
def test_files_as_users_save_them_give_the_clean_result(name, read, save):
    notes = read(save(name, SAVED[name])).notes
    assert notes.drop_columns([FILE, ROW, IN_ERROR]).to_pylist() == CLEAN


@given(st.lists(st.text() | st.text('"\t,;|\r\n\0 a'), min_size=1, max_size=4), st.sampled_from(",;\t|J"))
@example(["a\0b\r\n" * 600_000, "\u2028\x85\ufeff", "  NULL"], ",")
def test_text_comes_through_character_for_character(read, tmp_path_factory, texts, separator):
    rows = [[str(i), "p", "2024-03-01", text] for i, text in enumerate(texts)]
    path = tmp_path_factory.getbasetemp() / "any_text"
    content = as_json_lines(rows) if separator == "J" else as_csv([NAMES, *rows], delimiter=separator)
    path.write_bytes(content.encode())
    assert read(path).notes["text"].to_pylist() == texts


@pytest.mark.parametrize(
    "texts", [['"Better" today', "ok"], ['"Never closed', "ok", 'a 5"'], ['"I am fine."', "is ok"]]
)
def test_quotes_are_text_in_a_tsv_without_quoting(texts, read, save):
    texts = ["no pain"] * 2000 + texts
    lines = [NAMES, *([str(i), "p", "2024-03-01", text] for i, text in enumerate(texts))]
    path = save("notes.tsv", "".join("\t".join(line) + "\n" for line in lines))
    assert read(path).notes["text"].to_pylist() == texts


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_needs_its_flag(encoding, read, save):
    path = save("notes.csv", SAVED["plain.csv"], encoding)
    with pytest.raises(ClinstsError, match="--encoding"):
        read(path)
    assert read(path, encoding=encoding).notes.select(NAMES).to_pylist() == CLEAN


@pytest.mark.parametrize("case", [str.upper, str.lower])
def test_mimic_iii(case, read, save):
    header = case("ROW_ID,SUBJECT_ID,CHARTDATE,CHARTTIME,ISERROR,TEXT")
    notes = read(
        save("NOTEEVENTS.csv.gz", f"{header}\n1,5,2151-08-04,,,a\n2,5,2151-08-04,2151-08-04 09:15:00,1,b\n")
    ).notes
    assert notes["note_time"].to_pylist() == [datetime(2151, 8, 4), datetime(2151, 8, 4, 9, 15)]
    assert notes[IN_ERROR].to_pylist() == [False, True]
    assert notes.column_names[4:-3] == [case("CHARTDATE"), case("ISERROR")]


def test_mimic_iv_folder(read, save, tmp_path):
    header = "note_id,subject_id,hadm_id,note_type,note_seq,charttime,storetime,text\n"
    save("discharge.csv.gz", header + "1-DS-2,1,22,DS,2,2180-05-07 00:00:00,2180-05-09 15:26:00,a\n")
    save("radiology.csv.gz", header + "1-RR-3,1,,RR,3,2180-05-06 21:19:00,2180-05-06 23:32:00,b\n")
    save("radiology_detail.csv.gz", "note_id,subject_id,field_name,field_value\n1-RR-3,1,exam_code,C11\n")
    assert read(tmp_path).notes.select(["note_id", "note_time", "hadm_id"]).to_pydict() == {
        "note_id": ["1-DS-2", "1-RR-3"],
        "note_time": [datetime(2180, 5, 7), datetime(2180, 5, 6, 21, 19)],
        "hadm_id": ["22", ""],
    }


def test_omop(read):
    columns = {"note_id": [1, 2], "person_id": [7, 7], "note_date": [date(2024, 3, 1)] * 2, "note_text": ["a", None]}
    notes = read(pa.table({**columns, "note_datetime": [None, datetime(2024, 3, 1, 9)]})).notes
    assert notes.select(NAMES).to_pydict() == {
        "note_id": ["1", "2"],
        "patient_id": ["7", "7"],
        "note_time": [datetime(2024, 3, 1), datetime(2024, 3, 1, 9)],
        "text": ["a", ""],
    }


def test_named_columns_win_and_the_displaced_are_carried(read, save):
    path = save("notes.csv", "key,MRN,when,body,text,x,x\n1,2,2024-03-01,long,short,a,b\n")
    notes = read(path, id_column="key", patient_column="mrn", time_column="when", text_column="body").notes
    assert notes.select(range(3, 7)).to_pylist() == [{"text": "long", "input_text": "short", "x": "a", "input_x": "b"}]


@pytest.mark.parametrize(
    ("ids", "expected"),
    [
        (pa.array([12345678901.0]), "12345678901"),
        (pa.array([Decimal("12.000")]), "12"),
        (pa.array([uuid.UUID(int=1).bytes], pa.uuid()), str(uuid.UUID(int=1))),
        (pa.array(["12.0"]), "12"),
        (pa.array(["12,00"]), "12"),
        (pa.array(["1e+05"]), "100000"),
        (pa.array(["12.10"]), "12.10"),
        (pa.array([b" 007 "]), "007"),
        (pa.array(["007"]).dictionary_encode(), "007"),
        (pa.array(["007"], pa.string_view()), "007"),
    ],
)
def test_ids_of_any_type_become_text(ids, expected, read):
    assert read(table(patient_id=ids)).notes["patient_id"].to_pylist() == [expected]


def test_shards_whose_columns_differ_share_one_schema(read, save, tmp_path):
    first = table(note_id=[1], ward=[5], beds=pa.array([1], pa.int8()), tags=[["a"]], late=[None])
    second = table(note_time=[datetime(2024, 3, 1, tzinfo=UTC)], WARD=[5.0], beds=[2**40], late=[True])
    pq.write_table(first, tmp_path / "a.parquet")
    pq.write_table(second, tmp_path / "b.parquet")
    save("c.csv", "text,Ward,note_id,patient_id,note_time\nx,ICU,02,p,2024-03-01\n")
    assert read(tmp_path).notes.drop_columns([FILE, ROW, IN_ERROR, "text", "patient_id"]).to_pydict() == {
        "note_id": ["1", "0", "02"],
        "note_time": [datetime(2024, 3, 1)] * 3,
        "ward": ["5", "5", "ICU"],
        "beds": [1, 2**40, None],
        "tags": [["a"], None, None],
        "late": [None, True, None],
    }


def test_json_keys_and_types_may_change_on_the_last_line(read, save):
    usual = {"note_id": 1, "patient_id": 2, "note_time": "2024-03-01", "text": "x", "weight": 70}
    last = {**usual, "note_id": "007", "patient_id": 2**70, "weight": 70.5, "more": {"a": [1]}}
    notes = read(save("notes.jsonl", "".join(json.dumps(row) + "\n" for row in [usual] * 1000 + [last]))).notes
    assert notes.slice(999).select(["note_id", "patient_id", "weight", "more"]).to_pydict() == {
        "note_id": ["1", "007"],
        "patient_id": ["2", str(2**70)],
        "weight": [70, 70.5],
        "more": [None, '{"a": [1]}'],
    }


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        (",p,2024-03-01,secret", "note id (note_id) is missing"),
        ("2, ,2024-03-01,secret", "patient id (patient_id) is missing"),
        ("2,NULL,2024-03-01,secret", "patient id (patient_id) is missing"),
        *(
            (f"2,{word},2024-03-01,secret", "patient id (patient_id) is missing")
            for word in (
                "nan",
                "None",
                "null",
                "#N/A",
                "<NA>",
                ".",
                "\\N",
                "(null)",
                "#REF!",
                "<nil>",
                "-nan",
                "n.a.",
                "''",
            )
        ),
        ("2,p,1899-12-30 18:00,secret", "--date-column"),
        ("2,p,18:00,secret", "--date-column"),
        ("2,1.23457E+11,2024-03-01,secret", "rounded"),
        ("2,1E+11,2024-03-01,secret", "rounded"),
        ("2,1.23457e+11,2024-03-01,secret", "rounded"),
        ("2,p,NA,secret", "time (note_time) is missing"),
        ("2,p,2024-02-30,secret", "'2024-02-30' is not a date"),
        ("2,p,secret,2024-03-01", "the time has no recognisable"),
        ("2,p,2024-03-01,secret,more", "5 cell(s) and the header has 4"),
        ("2,secret", "2 cell(s)"),
    ],
)
def test_a_bad_row_is_named_or_set_aside_whole(line, reason, read, save):
    path = save("notes.csv", f'{HEADER}1,p,2024-03-01,"two\nlines"\n{line}\n3,p,2024-03-02,c\n')
    with pytest.raises(ClinstsError, match=rf"notes\.csv, row 3: .*{re.escape(reason)}.*--skip-bad-rows") as error:
        read(path)
    assert "secret" not in str(error.value)

    notes, bad_rows = read(path, skip_bad_rows=True)
    assert notes.select(["note_id", ROW]).to_pydict() == {"note_id": ["1", "3"], ROW: [2, 4]}
    (bad,) = bad_rows.to_pylist()
    record = json.loads(bad["record"])
    assert (bad["file"], bad["row"]) == (str(path), 3)
    assert list(record.values() if isinstance(record, dict) else record) == line.split(",")


@pytest.mark.parametrize(
    ("header", "damaged"),
    [
        ("note_id|patient_id|note_time|text", "2|p|2024-03-01|Cough.\n\nPlan: rest.\nNo warfarin."),
        ("note_id,patient_id,note_time,text", "2,p,2024-03-01,Cough.\nPlan: rest, fluids, tylenol, recheck"),
        ("note_id,patient_id,note_time,text", "2,p,2024-03-01,Takes:\naspirin, atenolol, 5 mg, statin, warfarin"),
        ("note_id|patient_id|note_time|text", "2|p|2024-03-01|Labs:\nNa|140|K|4.1"),
        ("text|note_id|patient_id|note_time", "Cough.\nNo warfarin.|2|p|2024-03-01"),
    ],
)
def test_a_note_that_an_unquoted_line_break_cut_is_set_aside_whole(header, damaged, read, save):
    def row(note_id):
        return re.sub(r"\w+", lambda name: {"note_id": note_id, "note_time": "2024-03-01"}.get(name[0], "x"), header)

    notes, bad_rows = read(save("a.txt", "\n".join([header, row("1"), damaged, row("3")])), skip_bad_rows=True)
    assert notes["note_id"].to_pylist() == ["1", "3"]
    assert [(bad["row"], json.loads(bad["record"])) for bad in bad_rows.to_pylist()] == [(3, damaged)]


def test_text_under_another_key_is_read_or_refused(by_id, save):
    def file(**last):
        rows = [{"text": "a", "title": "Clinic note"}, {"title": "Clinic note"}, last]
        usual = {"patient_id": 1, "note_time": "2024-03-01"}
        return save("a.jsonl", "\n".join(json.dumps({"note_id": i, **usual, **row}) for i, row in enumerate(rows)))

    assert by_id(file(note_text="b")) == by_id(file(text="", note_text="b")) == {"0": "a", "1": "", "2": "b"}
    with pytest.raises(ClinstsError, match="row 3: it has no text, and its text may be in body"):
        by_id(file(body="Has a cough."))


@pytest.mark.parametrize(
    ("column", "marks", "others"),
    [
        ("status", ["Entered in Error", "ENTERED_IN_ERROR", "Draft", "Cancelled"], ["Final", "superseded", None]),
        ("NOTE_STATUS_C_NAME", ["Deleted", "Incomplete", "Unsigned"], ["Signed", "Addendum"]),
        ("ISERROR", ["1", "1.0", "Y"], ["0", "0.0", "10", ""]),
        ("result_status_cd", ["Marked in error", "Unauth", "Not signed", "Pending"], ["Auth (Verified)", "Appended"]),
        ("is_retracted", ["true"], ["false"]),
        ("deleted_flag", ["Y"], ["N"]),
        ("DELETE_INSTANT_DTTM", ["2024-03-01 10:00"], ["NULL", "", None]),
        ("smoking_status", [], ["Unverified"]),
        ("patient_id", ["NA", "Unknown", "-1"], ["NA1", "0", "-10"]),
    ],
)
def test_notes_that_must_not_be_a_source(column, marks, others, read):
    marked = read(table(**{column: marks + others})).notes[IN_ERROR].to_pylist()
    assert marked == [True] * len(marks) + [False] * len(others)


def test_broken_json_lines_are_set_aside_as_written(read, save):
    broken = ['{"note_id": "secret', "[1]", '{"text": "\\ud800"}', '{"note_id": "4", "other": 1}']
    notes, bad_rows = read(save("notes.jsonl", as_json_lines(ROWS) + "\n".join(broken)), skip_bad_rows=True)
    assert notes.select(NAMES).to_pylist() == CLEAN
    assert bad_rows.select(["row", "record"]).to_pydict() == {"row": [4, 5, 6, 7], "record": broken}
    assert "secret" not in str(bad_rows["reason"])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "note_id,mrn,note_time,text\n", r"patient id .*columns are note_id, mrn, .* --patient-column\.$"),
        ("a.csv", "1,p,2024-03-01,secret\n", "does not seem to have a header"),
        ("a.csv", 'key,mrn,when,body\n1,p,2024-03-01,"a\nPatient ID,secret,x"\n', "columns are key, mrn"),
        ("a.csv", HEADER.replace("text", "text,TEXT"), "2 columns that could be the text"),
        ("a.csv", HEADER + '1,p,2024-03-01,a\n2,p,2024-03-01,"secret\ncut', "row 3: a quoted cell does not end"),
        ("a.tsv", HEADER.replace(",", "\t") + '1\tp\t2024-03-01\t"secret\nmore\ncut', "row 2: a quoted cell"),
        ("a.csv", "\n", "is empty"),
        ("a.json", '[{"text": "x"}, {"text": "secret', "cut short, after 1 whole item"),
        ("a.json", '[{"text": "secret\\ud83d"}]', "lone surrogate"),
        ("a.jsonl", '{"text": "secret\\ud83d"}', "row 1: it has a lone surrogate"),
        ("a.jsonl", "secret\n", "row 1: it is not valid JSON"),
        ("a.txt", "Ward 3, bed 7, admitted with secret\nShe has a cough.\n", "does not seem to have a header"),
        ("a.csv", HEADER + "1,p,2024-03-01,a\npatient_id,note_id,note_time,text\n", "row 3 is a second header"),
        ("a.csv", HEADER + "1,p,2024-03-01,a\nROW_ID,SUBJECT_ID,CHARTDATE,TEXT,X\n", "row 3 is a second header"),
        ("a.db", "SQLite format 3\0secret", "--query"),
        ("a.parquet", "secret", "Cannot read"),
        ("a.xlsx", "PK", "Save it as CSV"),
    ],
)
def test_an_unusable_file_is_refused_with_the_cause(name, content, message, read, save):
    with pytest.raises(ClinstsError, match=message) as error:
        read(save(name, content), skip_bad_rows=True)
    assert name in str(error.value) and "secret" not in str(error.value)


def test_a_truncated_gzip_is_refused(read, save):
    path = save("notes.csv.gz", HEADER + "".join(f"{i},p,2024-03-01,text {i}\n" for i in range(20_000)))
    path.write_bytes(path.read_bytes()[:-100])
    with pytest.raises(ClinstsError, match="Is it complete"):
        read(path, skip_bad_rows=True)


def test_parquet_text_that_is_not_utf8_is_refused(read, tmp_path):
    pq.write_table(table(text=pa.array([b"caf\xe9"]).view(pa.string())), tmp_path / "a.parquet")
    with pytest.raises(ClinstsError, match="not UTF-8"):
        read(tmp_path)


def test_a_table_without_rows_has_no_notes(read, save, tmp_path):
    save("a.csv", HEADER)
    pq.write_table(table(text=["x"]).slice(0, 0), tmp_path / "b.parquet")
    assert len(read(tmp_path).notes) == len(read(table(text=["x"]).slice(0, 0)).notes) == 0


def test_large_inputs_split_into_parts_that_keep_their_row_numbers(read, tmp_path, monkeypatch):
    monkeypatch.setattr(columnar, "PIECE_BYTES", 20_000)
    monkeypatch.setattr(streams, "CHUNK_BYTES", 20_000)
    monkeypatch.setattr(streams, "STREAM_ROWS", 100)
    whole = table(text=[f"{i:100}" for i in range(1000)])
    pq.write_table(whole, tmp_path / "notes.parquet", row_group_size=100)
    for source in (tmp_path, whole):
        parts = open_notes(source).parts
        assert len(parts) >= 5 and len(pickle.dumps(parts[0])) < whole.nbytes / 4
        notes = read(source).notes
        assert notes.select(NAMES).equals(whole)
        assert notes[ROW].to_pylist() == list(range(1, 1001))


@pytest.mark.parametrize("name", ["notes.parquet", "notes.csv", "notes.jsonl"])
def test_batches_are_bounded_however_well_the_text_compresses(name, save, tmp_path):
    rows = [[str(i), "p", "2024-03-01", "x" * 20_000] for i in range(2000)]
    if name.endswith("parquet"):
        pq.write_table(table(text=[row[3] for row in rows]), tmp_path / name)
    else:
        save(name, as_json_lines(rows) if name.endswith("jsonl") else HEADER + "\n".join(map(",".join, rows)))
    (part,) = open_notes(tmp_path).parts
    batches = [(len(batch.notes), batch.notes.nbytes) for batch in read_part(part)]
    assert sum(count for count, _ in batches) == 2000
    assert max(size for _, size in batches) < 1.5 * CHUNK_BYTES


def test_the_fingerprint_follows_the_input_and_the_options(save):
    path = save("notes.csv", SAVED["plain.csv"])
    before = open_notes(path).fingerprint
    assert open_notes(path).fingerprint == before
    assert open_notes(path, NoteOptions(time_zone="Asia/Tokyo")).fingerprint != before
    assert open_notes(save("notes.csv", SAVED["plain.csv"] + "\n")).fingerprint != before
    assert len({open_notes(table(text=[text])).fingerprint for text in "aab"}) == 2


def test_a_file_that_changes_after_it_was_opened_is_refused(save):
    (part,) = open_notes(save("notes.csv", SAVED["plain.csv"])).parts
    batches = read_part(part)
    save("notes.csv", SAVED["plain.csv"] + "10,13,2024-05-01,new\n")
    with pytest.raises(ClinstsError, match="changed while"):
        list(batches)


@pytest.mark.parametrize(
    ("name", "content", "note_id"),
    [
        ("a.csv", 'text\n"a, b, c\nd"\n', "{}:2"),
        ("a.jsonl", '{"text": "a, b, c\\nd"}', "{}:1"),
        ("b.csv", HEADER + '007,,01/02/2024,"a, b, c\nd"\n', "007"),
    ],
)
def test_text_is_enough_when_notes_are_not_read_as_charts(name, content, note_id, save):
    path = save(name, content)
    (batch,) = read_part(open_notes(path, charts=False).parts[0])
    expected = dict(zip(NAMES, [note_id.format(path), None, None, "a, b, c\nd"], strict=True))
    assert batch.notes.select(NAMES).to_pylist() == [expected]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_no_byte_order_mark_is_not_taken_for_utf_8(encoding, read, save):
    path = save("notes.csv", "note_id,patient_id,note_time,text\n1,p,2024-03-01,Aspirin\n", encoding)
    with pytest.raises(ClinstsError, match=f"--encoding {encoding}"):
        read(path)
    assert read(path, encoding=encoding).notes["text"].to_pylist() == ["Aspirin"]


def test_a_misnamed_file_is_told_apart_from_a_wrong_encoding(read, save, tmp_path):
    with pytest.raises(ClinstsError, match=r"Add \.gz"):
        read(save("notes.csv.gz", "text\nAspirin\n").rename(tmp_path / "notes.csv"))
    with pytest.raises(ClinstsError, match="spreadsheet or a zip"):
        read(shutil.move(shutil.make_archive(tmp_path / "book", "zip", tmp_path, "notes.csv"), tmp_path / "book.csv"))


def test_a_list_in_json_is_not_note_text(read, save):
    record = '{"note_id": 1, "patient_id": 1, "note_time": "2024-03-01", "text": ["One line.", "Another."]}'
    with pytest.raises(ClinstsError, match="not a column of text"):
        read(save("notes.jsonl", record))
