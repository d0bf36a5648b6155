import shutil
import sqlite3
import stat
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clinsts import ClinstsError, NoteOptions, deduplicate, read_chart, restore, update
from clinsts.dedup import memos
from clinsts.dedup.judge import Judge
from clinsts.pipelines.update.layers import MOST_LAYERS, layers_to_merge
from clinsts.pipelines.update.patients import Patients
from clinsts.storage import parts
from clinsts.storage.deduplicated import Deduplicated
from clinsts.storage.layers import Layer
from tests.corpora import COUGH, KNEE, REWORDED, SLEEP, chart, read_rows, read_summary, texts_by_id, write_notes
from tests.nights import assert_as_fresh, files_in, files_that_mention, listed_changes, notes_with_spans, table

RELEASED = Path(__file__).parents[1] / "released"
P, Q = chart("p", [COUGH, f"{COUGH} {KNEE}", f"{COUGH} {KNEE} {SLEEP}"]), chart("q", [KNEE, KNEE])
STORED = P[:2] + Q


@pytest.fixture
def out(tmp_path):
    deduplicate(write_notes(tmp_path / "in/notes.parquet", STORED), tmp_path / "out", level="exact")
    shutil.rmtree(tmp_path / "in")
    return tmp_path / "out"


@pytest.fixture
def decided(monkeypatch):
    """The ids of the notes that are deduplicated."""
    ids, step = [], memos.step
    monkeypatch.setattr(memos, "step", lambda state, note: ids.append(note.note_id) or step(state, note))
    return ids


def write_csv(path, *rows, header="note_id,patient_id,note_time,text"):
    path.write_text("\n".join([header, *rows]) + "\n")
    return path


def test_an_ordinary_night_only_adds_files(tmp_path, out, clinsts):
    before, night = files_in(out), write_notes(tmp_path / "night.parquet", P[2:])

    assert "Update 1: 1 added, 0 changed, 0 deleted." in clinsts("update", out, night).stdout

    after = files_in(out)
    assert all(after[name] == content for name, content in before.items() if name.endswith(".parquet"))
    assert listed_changes(out, 1) == {"p-2": "added"} and texts_by_id(out / "notes")["p-2"] == SLEEP
    assert_as_fresh(out, table(P + Q))


def test_a_chart_is_decided_again_only_from_where_it_changes(out, decided):
    update(out, table(P + Q))
    assert decided == ["p-2"]
    update(out, table([P[1] | {"text": SLEEP, "ward": None}, Q[0] | {"ward": "A"}]))
    assert decided == ["p-2", "p-1", "p-2"]


def test_a_patient_is_read_without_the_rest_of_their_part(tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "_GROUP_BYTES", 1)
    deduplicate(table(P + Q), tmp_path / "out", level="exact")
    file = tmp_path / "out/notes/part-00000.parquet"
    start = pq.read_metadata(file).row_group(0).column(3).data_page_offset
    file.write_bytes(file.read_bytes()[:start] + bytes(30) + file.read_bytes()[start + 30 :])
    assert [note.note_id for note in read_chart(tmp_path / "out", "q").notes] == ["q-0", "q-1"]
    with pytest.raises(ClinstsError, match="was changed"):
        read_chart(tmp_path / "out", "p")


def test_damage_is_not_sealed_in_again(out):
    file = out / "notes/part-00000.parquet"
    notes = pq.read_table(file)
    pq.write_table(notes.set_column(3, "text", pa.array([COUGH, KNEE, "edited", ""])), file)
    with pytest.raises(ClinstsError, match=r"part-00000\.parquet is missing or was changed"):
        update(out, erase_patients=["p"])


def test_layers_stay_few_and_no_note_is_rewritten_often():
    layers, written = [Layer(0, 1, 1000)], 0
    for night in range(1, 3651):
        layers.append(Layer(night, 1, 10))
        if merged := layers_to_merge(layers):
            layers[-len(merged) :] = [Layer(night, 1, sum(layer.size_bytes for layer in merged))]
            written += layers[-1].size_bytes
        assert len(layers) <= MOST_LAYERS
    assert written < 8 * sum(layer.size_bytes for layer in layers)


def test_an_erased_patient_is_nowhere_but_for_note_ids_in_changes(tmp_path):
    secret, out = "He keeps a zebra in the garden shed behind the house.", tmp_path / "out"
    rows = [f"n{n},mrn{n},2024-03-01,{secret if n == 5 else COUGH} {KNEE}" for n in range(1, 6)]
    rows += [f"again,mrn5,2024-03-02,{{\\rtf1 {secret}}}", f"bad1,mrn5,never,{secret}", f"again,,2024-03-02,{secret}"]
    rows += [f"bad2,former,never,{secret}", "bad3,mrn55,never,Seen with mrn5."]
    options = NoteOptions(skip_bad_rows=True)
    deduplicate(write_csv(tmp_path / "a.csv", *rows), out, level="exact", templates=True, note_options=options)
    night = write_csv(tmp_path / "b.csv", f"late,former,2024-03-03,{secret}", f"x,mrn5,2024-03-04,{secret},more,cells")
    update(out, night, merge_patients={"former": "mrn5"})
    (out / "_unfinished/killed").mkdir(parents=True)
    (out / "_unfinished/killed/scratch").write_text(secret)
    assert {"report.html", "_state/report.json"} < files_that_mention(out, "zebra")
    assert read_summary(out)["counts"]["bad_rows"] == 5 and read_summary(out)["counts"]["templates"] == 1
    (tmp_path / "erase.txt").write_text("mrn5\n")

    update(out, erase_patients=tmp_path / "erase.txt")

    assert files_that_mention(out, "zebra") == files_that_mention(out, "former") == set()
    assert [row["record"] for row in read_rows(out / "bad_rows")] == [
        '{"note_id": "bad3", "patient_id": "mrn55", "note_time": "never", "text": "Seen with mrn5."}'
    ]
    assert {name.partition("/")[0] for name in files_that_mention(out, "mrn5")} == {"bad_rows"}
    assert files_that_mention(out, "again") - {"report.html"} == {"changes/000002.parquet"}
    assert_as_fresh(out, write_csv(tmp_path / "c.csv", *rows[:4], rows[-1]), templates=True, note_options=options)


def test_erasure_needs_neither_the_rules_nor_a_patient_to_remain(tmp_path, caplog):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/protected.txt").write_text("topic | dry cough\n")
    deduplicate(table(P), tmp_path / "out", level="exact", word_lists=tmp_path / "lists")
    shutil.move(tmp_path / "lists", tmp_path / "moved")

    assert update(tmp_path / "out", erase_patients=["p", "typo"])["deleted"] == 3

    assert "1 of the 2 patient(s) to erase had no stored notes" in caplog.text
    assert restore(tmp_path / "out", tmp_path / "back.parquet") == 0
    update(tmp_path / "out", table(Q), word_lists=tmp_path / "moved")
    assert_as_fresh(tmp_path / "out", table(Q))


def test_the_same_bad_rows_are_kept_once_in_one_file(tmp_path, out):
    for text in ("One.", "Two.", "Two."):
        update(
            out, write_csv(tmp_path / "night.csv", f"x,p,never,{text}"), note_options=NoteOptions(skip_bad_rows=True)
        )
    assert len(read_rows(out / "bad_rows")) == read_summary(out)["counts"]["bad_rows"] == 2
    assert len(list(out.glob("bad_rows/*"))) == 1
    before = files_in(out)
    with pytest.raises(ClinstsError, match="--skip-bad-rows"):
        update(out, tmp_path / "night.csv", erase_patients=["q"])
    assert files_in(out) == before


@pytest.mark.parametrize(
    "content", ["12,7\n13,12", '\ufeffold;new\r\n"12";7.0\r\n\r\n;\r\n13 ; 7\r\n', "12\t7\t\n13   7\n7 7"]
)
def test_a_list_of_merges_is_read_as_people_save_it(tmp_path, content):
    (tmp_path / "merges").write_text(content, newline="")
    assert {"12": "7", "13": "7"}.items() <= Patients.read(None, tmp_path / "merges").merged.items()


@pytest.mark.parametrize(
    ("erase", "merge", "message"),
    [
        (b"p,moved away\n", b"", "line 1 has 2 value"),
        ("p\n".encode("utf-16"), b"", "not UTF-8"),
        (b"", b"a,b\nb\n", "line 2 has 1 value"),
        (b"", b"a,b\nb,a\n", "back to"),
        (b"", b"a,b\na,c\n", "into both b and c"),
        (b"", b"new_id,old_id\na,b\n", "the id that goes first"),
        (b"", b"NA,b\n", "may stand for anyone"),
    ],
)
def test_a_doubtful_list_is_refused(tmp_path, erase, merge, message):
    (tmp_path / "erase").write_bytes(erase)
    (tmp_path / "merge").write_bytes(merge)
    with pytest.raises(ClinstsError, match=message):
        Patients.read(tmp_path / "erase", tmp_path / "merge")


def test_other_rules_are_refused_until_all_is_recomputed(tmp_path, out):
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/protected.txt").write_text("topic | dry cough\n")
    before = files_in(out)
    for other, named in (
        ({"word_lists": tmp_path / "lists"}, "the rules and word lists"),
        ({"level": "equivalent"}, "--level exact"),
        ({"templates": True}, "--templates False"),
    ):
        with pytest.raises(ClinstsError, match=f"made with {named}.*--recompute"):
            update(out, table(P[2:]), **other)
    assert files_in(out) == before

    update(out, word_lists=tmp_path / "lists", recompute=True)
    update(out, table(P[2:]))

    assert listed_changes(out, 1) == {"p-1": "changed"}
    assert_as_fresh(out, table(P + Q), word_lists=tmp_path / "lists")


def test_output_of_the_released_format_is_migrated(tmp_path):
    out = shutil.copytree(RELEASED / "dedup_1", tmp_path / "out")
    (tmp_path / "in").mkdir()
    shutil.copy(RELEASED / "notes.csv", tmp_path / "in")
    header = "note_id,patient_id,note_time,note_type,text"
    night = write_csv(tmp_path / "in/night.csv", "b3,b,2024-05-05,Clinic,Keeps bees. Swims.", header=header)
    with pytest.raises(ClinstsError, match=r"format 1.*--recompute"):
        update(out, night)

    update(out, night, recompute=True)

    assert read_summary(out)["format_version"] == 2
    assert_as_fresh(out, tmp_path / "in", templates=True)
    assert restore(out, tmp_path / "back.parquet") == 5


def test_new_columns_and_types_reach_every_file_without_new_decisions(tmp_path, decided):
    nights = [[row | {"ward": 4, "seen": [datetime(2024, 1, 1)]} for row in P], [Q[0] | {"Ward": "4B", "bed": 1.5}]]
    nights.append([Q[1] | {"bed": None}])
    for number, rows in enumerate(nights):
        night = write_notes(tmp_path / f"in/{number}.parquet", rows)
        update(tmp_path / "out", night) if number else deduplicate(night, tmp_path / "out", level="exact")
    assert decided.count("p-0") == 1
    assert_as_fresh(tmp_path / "out", tmp_path / "in")


def test_the_stored_reading_holds_and_a_stale_version_loses(tmp_path):
    def night(name, *rows):
        return write_csv(tmp_path / f"in/{name}.csv", *rows, header="key,patient_id,note_time,v,LINE,text")

    (tmp_path / "in").mkdir()
    options = NoteOptions(id_column="key", version_column="v", time_zone="Europe/Paris")
    first = night("1", "a,p,25/03/2024,v9,1,Nine.", "b,p,26/03/2024,v2,1,Two.")
    deduplicate(first, tmp_path / "out", level="exact", note_options=options)

    update(
        tmp_path / "out", night("2", "a,p,01/04/2024,v10,2,n.", "a,p,01/04/2024,v10,1,Te", "b,q,01/04/2024,v1,1,One.")
    )

    assert texts_by_id(tmp_path / "out/notes") == {"a": "Ten.", "b": "Two."}
    assert_as_fresh(tmp_path / "out", tmp_path / "in", note_options=options)


def test_a_query_that_finds_nothing_is_a_quiet_night(tmp_path, out):
    with closing(sqlite3.connect(tmp_path / "cdm.db")) as connection:
        connection.execute("CREATE TABLE note (note_id, person_id, note_datetime, note_text)")
    before = files_in(out)
    update(out, f"sqlite:///{tmp_path}/cdm.db", note_options=NoteOptions(query="SELECT * FROM note"))
    assert files_in(out) == before


def test_the_models_are_asked_only_about_new_pairs(tmp_path, monkeypatch):
    rows, asked, judge = chart("p", [*REWORDED, KNEE]), [], Judge.judge
    monkeypatch.setattr(Judge, "judge", lambda self, pairs: asked.append(len(pairs)) or judge(self, pairs))
    deduplicate(table(rows[:2]), tmp_path / "out")
    before = notes_with_spans(tmp_path / "out")

    update(tmp_path / "out", table(rows[2:]))

    assert asked == [1, 0] and before["p-1"]["spans"][0]["kind"] == "semantic"
    assert listed_changes(tmp_path / "out", 1) == {"p-2": "added"}


def test_new_files_are_no_more_open_than_the_old_or_the_night(tmp_path, out):
    before, night = files_in(out), write_notes(tmp_path / "night.parquet", P[2:])
    night.chmod(0o600)
    update(out, night)
    written = [name for name, content in files_in(out).items() if before.get(name) != content]
    assert {stat.S_IMODE((out / name).stat().st_mode) for name in written} == {0o600}


def test_a_reader_keeps_its_view_or_is_told(out):
    reader = Deduplicated.open(out)
    update(out, table(P[2:]))
    assert len(reader.read_patient("p").notes) == 2
    update(out, erase_patients=["q"])
    with pytest.raises(ClinstsError, match="If an update ran meanwhile"):
        reader.read_patient("p")


def test_overwrite_takes_the_updates_files_too(out):
    update(out, table(P[2:]))
    deduplicate(table(Q), out, level="exact", overwrite=True)
    assert not (out / "changes").exists()
    assert_as_fresh(out, table(Q))


def test_the_documented_feed_has_the_charts_that_changed(tmp_path, out, monkeypatch):
    update(out, table(P[2:]))
    out.rename(tmp_path / "corpus")
    monkeypatch.chdir(tmp_path)
    page, names = (Path(__file__).parents[2] / "docs/updating.md").read_text(), {}
    exec(page.partition("```python")[2].partition("```")[0], names)
    assert list(names["prompts"]) == ["p"] and SLEEP in names["prompts"]["p"]
