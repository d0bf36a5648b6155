import json
from collections import Counter
from datetime import datetime
from random import Random

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from moto.server import ThreadedMotoServer
from pyarrow import fs
from typer.testing import CliRunner

from clinsts.cli.main import app
from clinsts.cluster.compute import RayCompute
from clinsts.errors import ClinstsError
from clinsts.formats.pairs import Pairs, format_pairs, read_pairs
from clinsts.pipelines import augment as corpus_augment
from clinsts.pipelines import corpus
from clinsts.pipelines import extract as corpus_extract
from clinsts.pipelines import mine as corpus_mine
from clinsts.storage import buckets

HEADER = "note_id,patient_id,note_time,text\n"
DRUGS = ["lisinopril", "metformin", "Lipitor", "sertraline", "amlodipine"]
WORDS = ["cough", "fever", "nausea", "fatigue", "rash", "wheeze", "chills", "vertigo", "itch", "tremor", "ache", "gout"]


def run(*args):
    return CliRunner().invoke(app, [str(arg) for arg in args], catch_exceptions=False).stdout


def summary(folder):
    return json.loads((folder / "_summary.json").read_text())


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.fixture(scope="module")
def texts():
    random = Random(0)
    return {
        f"{number:03}": f"HISTORY:\nShe reports {' and '.join(random.sample(WORDS, random.randint(1, 5)))}.\n\nPLAN:\n"
        f"1. Continue {random.choice(DRUGS)} {random.randint(1, 40) * 5} mg by mouth daily.\n"
        for number in range(200)
    }


@pytest.fixture(scope="module")
def notes(texts, tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "notes.csv"
    path.write_text(HEADER + "".join(f'{note_id},p,2024-01-01,"{text}"\n' for note_id, text in texts.items()))
    return path


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    path = tmp_path_factory.mktemp("pairs") / "train.tsv"
    texts = [(f"She reports that the {word} usually occurs.", f"He states that he has {word}.") for word in WORDS]
    path.write_text(format_pairs(Pairs(texts, [number / 4 for number in range(len(texts))])), encoding="utf-8")
    return path


@pytest.fixture
def small_pieces(monkeypatch):
    """Cuts the tests' input into several pieces and shards, but leaves it in-process."""
    monkeypatch.setattr(corpus, "_MOST_PIECES_IN_PROCESS", 1000)
    monkeypatch.setattr(corpus_extract, "_PIECE_BYTES", 10_000)
    monkeypatch.setattr(corpus_mine, "_PIECE_BYTES", 10_000)
    monkeypatch.setattr(corpus_mine, "_SHARD_BYTES", 10_000)
    monkeypatch.setattr(corpus_augment, "_PIECE_OUTPUT_BYTES", 100_000)
    monkeypatch.setattr(corpus_augment, "_PIECE_OUTPUT_PAIRS", 50)


def test_extract_writes_a_row_a_medication_with_offsets_into_the_note(clinsts, tmp_path):
    text = "😀 Meds:\n1. Lipitor 20 mg tablet, 2 tablets by mouth twice daily as needed for 10 days.\n2. aspirin"
    (tmp_path / "notes.csv").write_text(f'{HEADER}007,p,2024-01-01,"{text}"\n008,p,2024-01-02,\n')
    result = clinsts("extract", tmp_path / "notes.csv", "--out", tmp_path / "out")
    assert "2 medications in 2 notes" in result.stdout
    lipitor, aspirin = pq.read_table(tmp_path / "out").to_pylist()
    assert list(lipitor.items()) == [
        *{"note_id": "007", "start": 11, "end": 18, "mention": "Lipitor", "ingredients": ["atorvastatin"]}.items(),
        *{"rxcui": "83367", "strength": 20, "unit": "mg", "dose": 2, "form": "tablet", "route": "oral"}.items(),
        *{"per_day": 2, "as_needed": True, "duration": 10, "dose_unit": "tablet"}.items(),
        *{"status": "active", "daily_mg": None, "patient_id": "p", "note_time": datetime(2024, 1, 1)}.items(),
        *{"section": "medications", "clinical_rxcui": None, "parts": []}.items(),
    ]
    assert (text[aspirin["start"] : aspirin["end"]], aspirin["strength"]) == ("aspirin", None)


def test_extract_reads_a_sites_directions(tmp_path):
    (tmp_path / "directions.txt").write_text("frequency | 2 times a day | 2 | 1-0-1 |\n")
    (tmp_path / "notes.csv").write_text("text\nMetformin 500 mg 1-0-1\n")
    run("extract", tmp_path / "notes.csv", "--out", tmp_path / "out", "--word-lists", tmp_path)
    assert pq.read_table(tmp_path / "out")["per_day"].to_pylist() == [2]


def test_notes_without_medications_give_an_empty_table_with_its_columns(tmp_path):
    (tmp_path / "notes.csv").write_text(f"{HEADER}1,p,2024-01-01,Feels well.\n")
    run("extract", tmp_path / "notes.csv", "--out", (tmp_path / "out").as_uri())
    assert pq.read_table(tmp_path / "out").equals(corpus_extract.SCHEMA.empty_table())


@pytest.mark.parametrize("command", ["extract", "augment"])
def test_rows_do_not_depend_on_how_the_notes_are_cut(command, notes, tmp_path, request, monkeypatch):
    run(command, notes, "--out", tmp_path / "whole")
    request.getfixturevalue("small_pieces")
    monkeypatch.setattr(buckets, "_WIDEST_FAN_OUT", 2)
    run(command, notes, "--out", tmp_path / "cut")
    assert len(list((tmp_path / "cut").glob("*.parquet"))) > 2
    assert pq.read_table(tmp_path / "cut").sort_by("note_id").equals(pq.read_table(tmp_path / "whole"))


@pytest.mark.parametrize(
    ("command", "source"), [("extract", "notes"), ("mine", "notes"), ("augment", "notes"), ("augment", "pairs")]
)
def test_ray_writes_the_same_files(command, source, small_pieces, ray_cluster, request, tmp_path, caplog):
    source = request.getfixturevalue(source)
    caplog.set_level("INFO", "clinsts")
    run(command, source, "--out", tmp_path / "here")
    assert "Running on Ray" not in caplog.text
    run(command, source, "--out", tmp_path / "ray", "--address", ray_cluster)
    assert "Running on Ray" in caplog.text
    assert contents(tmp_path / "ray") == contents(tmp_path / "here")


def test_large_input_goes_to_ray_unasked_and_a_workers_error_comes_back_plain(
    ray_cluster, tmp_path, monkeypatch, caplog
):
    (tmp_path / "notes.csv").write_text(f"{HEADER}1,p,2024-01-01,aspirin\n,p,2024-01-01,aspirin\n")
    monkeypatch.setattr(corpus_extract, "_PIECE_BYTES", 5)
    caplog.set_level("INFO", "clinsts")
    with pytest.raises(ClinstsError, match=r"notes\.csv, row 3: the note id"):
        run("extract", tmp_path / "notes.csv", "--out", tmp_path / "out")
    assert "Running on Ray" in caplog.text
    assert not (tmp_path / "out").exists()


def test_bad_rows_and_repeated_ids_stop_the_run_or_are_set_aside(tmp_path, caplog):
    source, out = tmp_path / "notes.csv", tmp_path / "out"
    source.write_text(f"{HEADER}1,p,2024-01-01,aspirin\n1,q,2024-01-02,warfarin\n")
    with pytest.raises(ClinstsError, match=r"row 3: the note id .1. .*row 2.*--version-column"):
        run("extract", source, "--out", out)
    source.write_text(source.read_text() + ",p,2024-01-03,heparin\n")
    run("extract", source, "--out", out, "--skip-bad-rows")
    assert pq.read_table(out)["mention"].to_pylist() == ["aspirin"]
    warfarin, heparin = pq.read_table(out / "_bad_rows").sort_by("row").to_pylist()
    assert (warfarin["row"], json.loads(warfarin["record"])["text"], heparin["row"]) == (3, "warfarin", 4)
    assert (summary(out)["notes"], summary(out)["bad_rows"]) == (1, 2)
    assert "2 bad row(s)" in caplog.text


def test_earlier_output_is_replaced_only_when_asked(notes, tmp_path):
    run("mine", notes, "--out", tmp_path, "--count", 5)
    with pytest.raises(ClinstsError, match="--overwrite"):
        run("mine", notes, "--out", tmp_path, "--count", 7)
    assert len(read_pairs(tmp_path).texts) == 5
    run("mine", notes, "--out", tmp_path, "--count", 7, "--overwrite")
    assert len(read_pairs(tmp_path).texts) == 7


def test_mined_pairs_are_distinct_sentences_of_the_notes_spread_evenly(notes, texts, tmp_path, small_pieces):
    run("mine", notes, "--out", tmp_path / "out", "--count", 100)
    mined = read_pairs(tmp_path / "out" / "pairs.tsv")
    assert mined.scores is None
    assert len({frozenset(pair) for pair in mined.texts}) == 100
    sentences = {line.removeprefix("1. ") for text in texts.values() for line in text.splitlines() if " " in line}
    assert {sentence for pair in mined.texts for sentence in pair} <= sentences
    word_sets = [[set(sentence[:-1].split()) for sentence in pair] for pair in mined.texts]
    assert Counter(min(4, 5 * len(a & b) // len(a | b)) for a, b in word_sets) == dict.fromkeys(range(5), 20)
    assert summary(tmp_path / "out")["sentences"] == len(sentences)
    run("mine", notes, "--out", tmp_path / "other", "--count", 100, "--seed", 1)
    assert set(read_pairs(tmp_path / "other").texts) != set(mined.texts)


@pytest.mark.parametrize(
    ("column", "flags", "named"),
    [("patient_id", [], True), ("SUBJECT_ID", [], True), ("mrn", ["--patient-column", "mrn"], True), ("x", [], False)],
)
def test_mined_pairs_name_their_notes_and_patients(tmp_path, column, flags, named):
    sources = {"He walks a mile daily.": ("n1", 7), "She walks two miles daily.": ("n2", 8)}
    rows = [("n3", 9, "He walks a mile daily."), *((*source, text) for text, source in sources.items())]
    pq.write_table(pa.table(list(zip(*rows, strict=True)), ["note_id", column, "text"]), tmp_path / "notes.parquet")
    run("mine", tmp_path / "notes.parquet", "--out", tmp_path / "out", *flags)
    [pair], [row] = read_pairs(tmp_path / "out").texts, pq.read_table(tmp_path / "out/_sources.parquet").to_pylist()
    for side, text in zip("12", pair, strict=True):
        note, patient = sources[text]
        expected = [text, note, str(patient) if named else None]
        assert [row[name + side] for name in ("sentence", "note_id", "patient_id")] == expected


def test_no_mined_sentence_is_a_formula(tmp_path):
    plain = ["He walks a mile daily.", "She walks two miles daily."]
    pq.write_table(pa.table({"text": [*plain, "=SUM(1) walks a mile daily."]}), tmp_path / "notes.parquet")
    run("mine", tmp_path / "notes.parquet", "--out", tmp_path / "out")
    assert [sorted(pair) for pair in read_pairs(tmp_path / "out").texts] == [plain]


def test_tablets_only_keeps_sentences_with_a_drug_and_a_strength(tmp_path):
    tablets = ["Take aspirin 81 mg daily.", "Take warfarin 5 mg daily."]
    text = " ".join([*tablets, "Take aspirin with food.", "Potassium is 4.1 today."])
    (tmp_path / "notes.csv").write_text(f"{HEADER}1,p,2024-01-01,{text}\n")
    assert "only 1 of 1,000" in run("mine", tmp_path / "notes.csv", "--out", tmp_path / "out", "--tablets-only")
    assert sorted(*read_pairs(tmp_path / "out").texts) == tablets


def test_mining_nothing_is_an_error(tmp_path):
    (tmp_path / "notes.csv").write_text(f"{HEADER}1,p,2024-01-01,No.\n")
    with pytest.raises(ClinstsError, match="0 distinct sentence"):
        run("mine", tmp_path / "notes.csv", "--out", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_quotes_in_mined_sentences_read_back(tmp_path):
    sentences = ['"I feel fine" she says.', '"Much better, thank you"', "He is 5' 10\" tall; well, nearly."]
    table = pa.table({"note_id": ["1", "2", "3"], "patient_id": ["p"] * 3, "note_time": ["2024-01-01"] * 3})
    pq.write_table(table.append_column("text", [sentences]), tmp_path / "notes.parquet")
    run("mine", tmp_path / "notes.parquet", "--out", tmp_path / "out")
    assert {sentence for pair in read_pairs(tmp_path / "out").texts for sentence in pair} == set(sentences)


def test_augmented_pairs_keep_their_order_and_scores(pairs, tmp_path, small_pieces):
    run("augment", pairs, "--out", tmp_path, "--factor", 6)
    given, grown = read_pairs(pairs), read_pairs(tmp_path)
    assert grown.texts[::6] == given.texts
    assert grown.scores == [score for score in given.scores for _ in range(6)]
    assert len(set(grown.texts)) == 72
    assert summary(tmp_path)["variants"] == 60


def test_augment_takes_the_folder_that_mine_wrote(notes, tmp_path):
    run("mine", notes, "--out", tmp_path / "mined", "--count", 10)
    run("augment", tmp_path / "mined", "--out", tmp_path / "out")
    grown = read_pairs(tmp_path / "out")
    assert Pairs(grown.texts[::10], grown.scores) == read_pairs(tmp_path / "mined")


def test_augmented_sentences_point_into_their_notes(notes, texts, tmp_path):
    run("augment", notes, "--out", tmp_path, "--factor", 3)
    rows = pq.read_table(tmp_path).to_pylist()
    assert Counter(row["variant"] for row in rows) == {0: 400, 1: 200, 2: 200}
    for row in rows:
        assert (texts[row["note_id"]][row["start"] : row["end"]] == row["text"]) == (row["variant"] == 0)


def test_a_table_of_text_alone_is_notes(tmp_path):
    source = tmp_path / "notes.csv"
    source.write_text("Clinic export\nsource,text\nclinic,She reports a cough.\n")
    run("augment", source, "--out", tmp_path / "out")
    assert set(pq.read_table(tmp_path / "out")["note_id"].to_pylist()) == {f"{source}:3"}


def test_notes_that_lack_a_column_are_not_taken_for_pairs(tmp_path):
    (tmp_path / "notes.csv").write_text("note_id,body\n1,She reports a cough.\n")
    with pytest.raises(ClinstsError, match="--text-column"):
        run("augment", tmp_path / "notes.csv", "--out", tmp_path / "out")


def test_pairs_with_a_notes_column_can_be_declared_as_pairs(tmp_path):
    (tmp_path / "pairs.jsonl").write_text('{"note_id": 1, "sentence1": "She has gout.", "sentence2": "He has gout."}\n')
    assert "to 10" in run("augment", tmp_path / "pairs.jsonl", "--out", tmp_path / "out", "--pairs")


def test_the_fhir_export_is_recognised_as_notes(data):
    export = str(data / "notes" / "DocumentReference.000.ndjson.gz")
    assert corpus_augment.holds_notes(corpus.Job(export, "", corpus.NoteOptions(), RayCompute()))


def test_input_and_output_on_an_object_store(notes, tmp_path, monkeypatch):
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    try:
        query = "endpoint_override={}:{}&scheme=http&region=us-east-1".format(*server.get_host_and_port())
        uri = f"s3://key:secret@bucket/{{}}?{query}&allow_bucket_creation=true".format
        store, path = fs.FileSystem.from_uri(uri("notes.csv"))
        store.create_dir("bucket")
        with store.open_output_stream(path) as file:
            file.write(notes.read_bytes())
        said = run("mine", uri("notes.csv"), "--out", uri("mined"), "--count", 10)
        said += run("augment", uri("mined"), "--out", uri("grown"))
        grown = read_pairs(uri("grown"))
        with store.open_input_file("bucket/grown/_summary.json") as file:
            assert "secret" not in said + file.read().decode()
    finally:
        server.stop()
    run("mine", notes, "--out", tmp_path, "--count", 10)
    assert grown.texts[::10] == read_pairs(tmp_path).texts
