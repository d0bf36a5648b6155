import random
from string import ascii_letters

import numpy as np
import pyarrow as pa
import pytest

from clinsts.web.report import ReportData, render_report
from clinsts.web.report.plots import bars_by_date, bars_by_position
from clinsts.web.report.tallies import Tally
from tests.web.report.corpus import Corpus, random_corpus


def test_counts_characters_by_kind_date_and_place_in_chart():
    corpus = Corpus().add("a", "2024-03-01", "Né 😀. ", "10 mg.")
    corpus.add(
        "a", "2024-03-02", ("layout", "Plan:", None), ("exact", "né 😀. ", "Né 😀. "), ("changed", "20 mg.", "10 mg.")
    )
    data = corpus.add("b", "2024-03-02", "").data()

    assert data.patients == 2
    assert data.spans == {"exact": 1, "equivalent": 0, "semantic": 0, "layout": 1, "changed": 1}
    assert data.total == Tally(notes=3, characters=29, exact=6, layout=5)
    assert bars_by_date(data.timeline)[1] == [
        ("2024-03-01", Tally(1, 12)),
        ("2024-03-02", Tally(2, 17, exact=6, layout=5)),
    ]
    assert bars_by_position(data.by_position) == [("1", Tally(2, 12)), ("2", Tally(1, 17, exact=6, layout=5))]


@pytest.mark.parametrize(("years", "buckets"), [(0, 2), (3, 7), (400, 30)])
def test_merged_buckets_equal_one_bucket(years, buckets):
    corpus = random_corpus(patients=90, years=years)
    rng = random.Random(buckets)
    home = {str(patient): rng.randrange(buckets) for patient in range(90)}
    parts = [corpus.data(lambda patient, bucket=bucket: home[patient] == bucket) for bucket in range(buckets + 1)]
    stored = [ReportData.model_validate_json(part.model_dump_json()) for part in parts]

    whole = corpus.data()
    assert len(whole.charts) == 5
    assert (len(whole.changes), len(whole.closest_calls)) == (25, 50)
    assert ReportData.merge(iter(stored)) == whole
    assert ReportData.merge([ReportData.merge(stored[:0:-1]), stored[0]]).model_dump_json() == whole.model_dump_json()


def test_row_order_and_chunks_do_not_matter():
    corpus = random_corpus(patients=20, years=1)
    rng = np.random.default_rng(0)
    shuffled = [
        pa.Table.from_batches(table.take(rng.permutation(len(table))).to_batches(max_chunksize=17))
        for table in corpus.tables()
    ]
    assert ReportData.from_bucket(*shuffled) == corpus.data()


def test_closest_calls_are_matches_by_rule_then_the_lowest_scores_once_each():
    corpus = Corpus()
    for patient, score in [("a", 4.6), ("b", 4.2)]:
        corpus.add(patient, "2024-01-01", "Feels well. ", "No pain. ", "Takes Tylenol. ", "Walks. ")
        corpus.add(
            patient,
            "2024-01-02",
            ("exact", "Walks. ", "Walks. "),
            ("equivalent", "Takes acetaminophen. ", "Takes Tylenol. ", None),
            ("semantic", "Denies pain. ", "No pain. ", score),
            ("semantic", f"{patient} is well. ", "Feels well. ", score + 0.25),
        )
    assert [(call.earlier.text, call.later.text, call.score) for call in corpus.data().closest_calls] == [
        ("Takes Tylenol.", "Takes acetaminophen.", None),
        ("No pain.", "Denies pain.", 4.2),
        ("Feels well.", "b is well.", 4.45),
        ("Feels well.", "a is well.", 4.85),
    ]


def test_many_rewordings_leave_room_for_the_matches_by_rule():
    corpus = Corpus().add("a", "2024-01-01", "Well. ", "Tylenol.")
    corpus.add("a", "2024-01-02", *(("semantic", f"{letter}. ", "Well. ") for letter in ascii_letters))
    data = corpus.add("a", "2024-01-03", ("equivalent", "Acetaminophen.", "Tylenol.")).data()
    assert [row.kind for row in data.closest_calls] == ["equivalent"] + ["semantic"] * 25


def test_a_dose_that_rose_is_not_hidden_behind_one_that_fell():
    low, high = "Furosemide 20 mg", "Furosemide 40 mg"
    corpus = Corpus()
    for patient, (before, after) in enumerate([(low, high), (high, low), (low, high)]):
        corpus.add(str(patient), "2024-01-01", before).add(str(patient), "2024-01-02", ("changed", after, before))
    assert sorted((row.earlier.text, row.later.text) for row in corpus.data().changes) == [(low, high), (high, low)]


def test_a_row_has_the_headings_above_it():
    above = "Seen in clinic. " * 200 + "\n\nMEDICATIONS:\nMetoprolol tartrate:\n- "
    corpus = Corpus().add("a", "2024-01-01", above, "25 mg bid")
    (row,) = corpus.add("a", "2024-01-02", above, ("equivalent", "25 mg twice daily", "25 mg bid")).data().closest_calls
    assert row.later.headings == ["MEDICATIONS", "Metoprolol tartrate"]


def test_a_long_sentence_is_cut_around_each_difference():
    earlier, later = (f"{'word ' * 1000}{dose} mg{' more' * 1000} {side}" for dose, side in ((10, "L"), (20, "R")))
    corpus = Corpus().add("a", "2024-01-01", earlier).add("a", "2024-01-02", ("changed", later, earlier))
    (change,) = corpus.data().changes
    assert "word 10 mg more" in change.earlier.text and change.earlier.text.endswith("more L")
    assert "word 20 mg more" in change.later.text and change.later.text.endswith("more R")
    assert len(change.later.text) < 700


@pytest.mark.parametrize(
    ("first", "step", "count", "labels"),
    [
        ("2023-12-30", 1, 60, ["2023-12-30", "2024-02-27"]),
        ("2023-12-30", 1, 61, ["2023-12", "2024-02"]),
        ("1965-05-01", 30, 100, ["1965 Q2", "1973 Q2"]),
        ("1990-06-01", 90, 100, ["1990", "2014"]),
        ("2101-06-01", 365, 110, ["2100–2104", "2210–2214"]),
        ("0001-01-01", 36_500, 120, ["0–499", "11500–11999"]),
    ],
)
def test_the_timeline_takes_the_shortest_period_that_fits(first, step, count, labels):
    corpus = Corpus()
    for number in range(count):
        corpus.add("a", np.datetime64(first) + np.timedelta64(number * step, "D"), "Seen.")
    _, bars = bars_by_date(corpus.data().timeline)
    assert [bars[0].label, bars[-1].label] == labels
    assert sum(bar.tally.notes for bar in bars) == count


@pytest.mark.parametrize(
    ("dates", "period", "labels"),
    [
        ("1900-01-01 2024-02-29 2024-03-01", "day", ["1900-01-01", "", "2024-02-29", "2024-03-01"]),
        ("2024-01-01 2024-01-09 2024-02-01 2024-02-09 2024-05-01", "month", ["2024-01", "2024-02", "", "2024-05"]),
    ],
)
def test_time_with_no_notes_takes_few_places(dates, period, labels):
    corpus = Corpus()
    for date in dates.split():
        corpus.add("a", date, "Seen.")
    name, bars = bars_by_date(corpus.data().timeline)
    assert (name, [bar.label for bar in bars]) == (period, labels)


def test_a_line_that_changes_in_every_note_does_not_crowd_out_a_rare_change():
    corpus = Corpus().add("a", "2024-01-01", "Day 0", "Left leg")
    for day in range(1, 3000):
        corpus.add("a", "2024-01-02", ("changed", f"Day {day}", "Day 0"))
    corpus.add("a", "2024-01-03", ("changed", "Right leg", "Left leg"))
    assert sorted(change.earlier.text for change in corpus.data().changes) == ["Day 0"] * 24 + ["Left leg"]


def test_size_is_bounded_whatever_the_corpus():
    corpus = random_corpus(patients=300, years=900).add("huge chart", "2024-01-01", "Same. ")
    for _ in range(3000):
        corpus.add("huge chart", "2024-01-02", ("exact", "Same. ", "Same. "))
    long = "<" * 200_000
    crowded = Corpus()
    for patient in (str(number) * 5000 for number in range(6)):
        crowded.add(patient, "2024-01-01", "&", long)
        for _ in range(6):
            crowded.add(patient, "2024-01-02", *[("exact", "&", "&")] * 150)
        crowded.add(patient, "2024-01-03", ("semantic", patient + long, long), ("changed", long + patient, long))
    summary = {
        "settings": {"level": long, long: [long], "files": {str(number): long[:99] for number in range(5000)}},
        "templates": [{"text": long, "patients": 5}] * 500,
    }
    for data in (corpus.data(), crowded.data()):
        assert len(data.model_dump_json()) < 250_000
        assert len(render_report(data, summary)) < 1_000_000


def test_a_chart_with_only_templates_is_no_sample():
    corpus = Corpus().add("p", "2024-03-01", ("template", "Risks were discussed.", None))
    assert corpus.data().charts == []
