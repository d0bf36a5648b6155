import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinsts.errors import ClinstsError
from clinsts.formats.pairs import Pairs, format_pairs, read_pairs

A, B, C, D = '"Fine", he said', "NA", "Take 1,000 mg; rest", '"Never closed'
QA, QC, QD = '"""Fine"", he said"', f'"{C}"', '"""Never closed"'
CLEAN = Pairs([(A, B), (C, D)], [2.5, 4.0])
RECORDS = [{"sentence1": A, "sentence2": B, "score": 2.5}, {"sentence1": C, "sentence2": D, "score": 4}]

LAYOUTS = {
    "clinicalsts.txt": f"{A}\t{B}\t2.5\n{C}\t{D}\t4\n",
    "windows.txt": f"\ufeffPairs\r\n\r\n{A}\t{B}\t2,5\t\r\n\t\t\r\n{C}\t{D}\t 4 \t",
    "excel.txt": f"{QA}\t{B}\t2.5\n{QC}\t{QD}\t4\n",
    "stsb.csv.gz": f"{QA},{B},2.5\r\n{QC},{QD},4.0\r\n",
    "padded.csv": f"{QA}, {B}, 2.5\n{QC}, {QD}, 4.0\n",
    "semicolons.csv": f"{QA};{B};2,5\n{QC};{QD};4,0\n",
    "unknown_header.csv": f"a,b,Mean rating\n{QA},{B},2.5\n{QC},{QD},4.0\n",
    "sts-test.csv": f"news\tM\t2012\t0001\t2.500\t{A}\t{B}\nnews\tM\t2012\t2\t4.000\t{C}\t{D}\tsource\tsource\n",
    "quoted-sts.csv": f'"n"\t"M"\t"2012"\t"1"\t"2.5"\t{QA}\t"{B}"\n"n"\t"M"\t"2012"\t"2"\t"4"\t{QC}\t{QD}\n',
    "glue.tsv": f"index\tgenre\tsentence1\tsentence2\tscore\n0\tnews\t{A}\t{B}\t2.500\n1\tnews\t{C}\t{D}\t4.000\n",
    "header.csv": f"Ratings, 2024\n\nScore;rater_a;Sentence B;Sentence A\n2,5;1;{B};{QA}\n4;1;{QD};{QC}\n",
    "pairs.jsonl": "".join(json.dumps(record) + "\n" for record in RECORDS),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layouts(name, save):
    assert read_pairs(save(name, LAYOUTS[name])) == CLEAN


def test_parquet(tmp_path):
    pq.write_table(pa.Table.from_pylist(RECORDS), tmp_path / "pairs.parquet")
    assert read_pairs(tmp_path / "pairs.parquet") == CLEAN


@pytest.mark.parametrize(
    "content",
    [
        f"{A}\t{B}\n{C}\t{D}\n",
        f"{QA},{B}\n{QC},{QD}\n",
        f"sentence1,sentence2,score\n{QA},{B},\n{QC},{QD},\n",
        f"sentence1,sentence2,label\n{QA},{B},-1\n{QC},{QD},-1.0\n",
    ],
)
def test_unlabelled_pairs_take_scores_from_a_gold_file(content, save):
    path = save("test.txt", content)
    assert read_pairs(path) == Pairs(CLEAN.texts)
    assert read_pairs(path, save("gold.txt", "\ufeffscore\r\n2,5\r\n4\r\n\r\n")) == CLEAN
    with pytest.raises(ClinstsError, match=r"has 1 scores and .* has 2 pairs"):
        read_pairs(path, save("gold.txt", "2.5\n"))
    with pytest.raises(ClinstsError, match="--gold"):
        read_pairs(path, labelled=True)


def test_scores_can_be_ignored(save):
    path = save("half.tsv", f"{A}\t{B}\t2.5\n{C}\t{D}\n")
    assert read_pairs(path, labelled=False) == Pairs(CLEAN.texts)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("secret\tb\t1\nc\td\n", "row 2: the score is missing"),
        ("secret\tb\tnan\nc\td\t1\n", "row 1: the score is not a number"),
        ("a\tb\t1\nc\td\tthe secret one\n", "row 2: the score is not a number"),
        ("a\tb\t1\nsecret\nc\td\t1\n", "row 2: found 1 cell"),
        ("a,b,1\nsecret,d,2,5\n", "row 2: found 4 cell"),
        ("a\tb\t1\n\tsecret\t1\n", "row 2: a sentence is empty"),
        ("id,sentence1,score\n1,secret,2\n", "needs columns named sentence1 and sentence2"),
        ('{"one": "secret", "two": "b"}\n', "Its columns are one, two"),
        ('{"sentence1": ["secret", "words"], "sentence2": "b"}\n', "sentence1 holds lists"),
        ("sentence1,sentence2\n", "no sentence pairs"),
    ],
)
def test_faults_are_named_without_the_text(content, message, save):
    with pytest.raises(ClinstsError, match=message) as error:
        read_pairs(save("pairs.txt", content))
    assert "secret" not in str(error.value)


@pytest.mark.parametrize(
    "content",
    [
        "p1\tNo secret pain.\tHe denies pain.\np2\tLungs are clear.\tNo rales.\n",
        "id,left,right\n1,No secret pain.,He denies pain.\n",
        "1\tNo secret pain.\n2\tLungs are clear.\n",
        "No secret pain.,2.5\nLungs are clear.,4\n",
    ],
)
def test_an_id_or_a_score_is_never_scored_as_a_sentence(content, save):
    with pytest.raises(ClinstsError, match="name the columns sentence1") as error:
        read_pairs(save("pairs.txt", content), labelled=False)
    assert "secret" not in str(error.value)


def test_two_words_that_may_be_a_header_stay_a_pair_with_a_warning(save, caplog):
    assert len(read_pairs(save("terms.tsv", "fever\tpyrexia\nrash\texanthem\n")).texts) == 2
    assert not caplog.text
    assert len(read_pairs(save("pairs.tsv", f"source\ttarget\n{A}\t{B}\n")).texts) == 2
    assert "If it is a header" in caplog.text


sentences = st.text('ab 1,;|"é\u2028').map(lambda text: f"so far {text}")


@given(st.lists(st.tuples(sentences, sentences, st.floats(0, 5)), min_size=1, max_size=4), st.booleans())
def test_written_pairs_read_back(tmp_path_factory, rows, labelled):
    pairs = Pairs([row[:2] for row in rows], [row[2] for row in rows] if labelled else None)
    path = tmp_path_factory.getbasetemp() / "written.tsv"
    path.write_text(format_pairs(pairs), encoding="utf-8")
    assert read_pairs(path) == pairs


def test_writing_keeps_quotes_and_flattens_line_breaks(tmp_path):
    (tmp_path / "out.tsv").write_text(format_pairs(Pairs([('"I am fine."', "one\r\ntwo\tthree")], [5.0])))
    assert (tmp_path / "out.tsv").read_text() == '"I am fine."\tone two three\t5\n'
    assert read_pairs(tmp_path / "out.tsv").texts == [('"I am fine."', "one two three")]


@pytest.mark.parametrize(
    ("layout", "plain", "count"), [("sts-test.csv", "test.csv", 1379), ("glue-dev.tsv", "dev.csv", 1500)]
)
def test_the_sts_benchmarks_layouts_agree(layout, plain, count, data):
    original, simple = read_pairs(data / "stsb/layouts" / layout), read_pairs(data / "stsb" / plain)
    assert len(original.texts) == count
    assert original.scores == pytest.approx(simple.scores)
    lines = (data / "stsb/layouts" / layout).read_text(encoding="utf-8").split("\n")[-count - 1 : -1]
    assert all("\t{}\t{}".format(*pair) in line for pair, line in zip(original.texts, lines, strict=True))


def test_biosses_gives_the_mean_score_and_not_an_annotators(data):
    pairs = read_pairs(data / "similarity/biosses.csv")
    assert len(pairs.texts) == 100 and not all(score.is_integer() for score in pairs.scores)
