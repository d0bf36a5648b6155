"""Drawing samples, answering them, and the sign-off and exports that come of it."""

import json
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from clinsts.errors import ClinstsError
from clinsts.formats.pairs import read_pairs
from clinsts.storage.location import Location
from clinsts.web.review import audit
from clinsts.web.review.store import Store, erase_patients, merge_patients
from tests.web.review.outputs import reviewing, write_output


def stored(out, number=1):
    return Store(Location.parse(out)).read(number)


def exported(app, name):
    return [json.loads(line) for line in app.get(f"/exports/{name}").text.splitlines()]


@pytest.mark.parametrize("pool", [audit.POOL, 20])
def test_an_audit_is_seeded_stratified_and_capped_and_its_weights_add_up(app, out, monkeypatch, pool):
    monkeypatch.setattr(audit, "POOL", pool)
    for seed in (1, 1, 2):
        app.draw(size=6, seed=seed, patient_cap=2, wording_cap=4)
    first, same, other = (stored(out, number) for number in (1, 2, 3))
    assert first.items == same.items != other.items
    spans = pq.read_table(out / "spans").to_pylist()
    assert first.removals == Counter(span["kind"] for span in spans if span["removed"])
    assert len(first.removals) == 3
    for kind, removals in first.removals.items():
        items = [item for item in first.items if item.kind == kind]
        assert sum(item.weight for item in items) == pytest.approx(removals)
        assert len(items) <= 6
        assert max(Counter(item.patient_id for item in items).values()) == 2
        assert max(Counter(item.later.text for item in items).values()) <= 4


def test_an_item_stands_in_both_its_notes_under_its_heading(app):
    app.sign_in("A")
    page = app.page(app.draw(levels=["equivalent"]))
    assert page.xpath("//*[@class='about']/b/bdi/text()") == ["PAST MEDICAL HISTORY"]
    focused = [element.text_content() for element in page.find_class("focus")]
    assert focused == ["Has a history of HTN.", "Has a history of hypertension."]
    assert all("digoxin" in pane.text_content() for pane in page.find_class("pane"))


def test_reviewers_are_blind_to_each_other_and_the_sign_off_compares_them(app):
    sample = app.draw(size=4, levels=["exact"])
    for number, answer in enumerate(["lost", "safe", "safe", "unsure"], start=1):
        app.answer(f"{sample}/{number}", "Reviewer A", answer, "<b>secret</b>" * (number == 1))
    app.sign_in("B")
    page = app.page(sample)
    assert page.xpath("//*[@aria-pressed='true']") == [] and page.xpath("//input[@name='comment']/@value") == [""]
    assert "2 findings not shown" in (words := app.words("/sign-off/1")) and "secret" not in words

    for number, answer in enumerate(["lost", "safe", "safe", "safe"], start=1):
        app.answer(f"{sample}/{number}", "B", answer)
    words = app.words("/sign-off/1")
    assert "B and Reviewer A: 75.0% of 4 removals; Cohen's kappa 0.56" in words
    assert "Reviewer A: Lost a fact. <b>secret</b>" in words
    assert "The bound of 1% is not met at exact" in words

    app.answer(f"{sample}/4", " reviewer  a", "safe")
    assert "B and Reviewer A: 100.0% of 4" in app.words("/sign-off/1")


def test_verdicts_outlast_an_overwrite_and_the_sign_off_says_what_has_changed(app, out):
    app.sign_in("A")
    item = f"{app.draw(levels=['equivalent'])}/1"
    app.answer(item, "A", "safe")
    write_output(out, level="exact", overwrite=True)
    assert "level equivalent, now exact" in (words := app.words("/sign-off/1")) and "A1 verdict" in words
    assert "no longer has this decision" in app.words(item)
    app.draw()
    assert "Sample 1" not in app.words("/sign-off/2")


def test_a_sample_is_not_saved_if_the_output_changed_meanwhile(app, out, monkeypatch):
    to_items = audit.to_items

    def overtaken(*arguments):
        items = to_items(*arguments)
        write_output(out, ["p2"], overwrite=True)
        return items

    monkeypatch.setattr(audit, "to_items", overtaken)
    assert "Draw it again" in app.post("/samples", json={"queue": "audit", "size": 5}).text
    assert Store(Location.parse(out)).numbers() == []


def test_a_bad_answer_or_design_is_refused_by_name(app):
    audited, scored = app.draw(), app.draw("mined")
    for path, body, problem in [
        (f"{audited}/1", {"reviewer": "A", "answer": 3}, "safe, lost or unsure"),
        (f"{scored}/1", {"reviewer": "A", "answer": 6}, "0 to 5"),
        (f"{audited}/1", {"reviewer": " ", "answer": "safe"}, "name"),
        (f"{audited}/1", {"reviewer": "A", "answer": "safe", "comment": "x" * 2001}, "comment: String should have"),
        (f"{audited}/99", {"reviewer": "A", "answer": "safe"}, "no item 99"),
        ("/samples", {"queue": "audit", "size": 0}, "size"),
        ("/samples", {"queue": "audit", "size": 1, "levels": ["semantic"]}, "no removal"),
    ]:
        response = app.post(path, json=body)
        assert 400 <= response.status_code < 500 and problem in response.text


def test_close_calls_export_as_scores_that_training_reads_and_as_verdicts(app, out, tmp_path):
    sample = app.draw("threshold")
    items = stored(out).items
    assert sorted(item.later.text.split()[-3] for item in items) == ["dry", "moist"]  # and no change of a number
    for number, reviewer, score in [(1, "A", 2), (1, "B", 3), (1, "C", "unsure"), (2, "A", 5), (2, "B", 4)]:
        app.answer(f"{sample}/{number}", reviewer, score)
    for level in ("exact", "equivalent"):
        app.answer(f"{app.draw(levels=[level])}/1", "A", "safe")

    (file := tmp_path / "scores.jsonl").write_bytes(app.get("/exports/scores.jsonl").content)
    pairs = read_pairs(file, labelled=True)
    assert (pairs.texts, pairs.scores) == ([(item.earlier.text, item.later.text) for item in items], [2.5, 4.5])
    assert [row["patient_id"] for row in exported(app, "scores.jsonl")] == [item.patient_id for item in items]
    assert [(row["earlier"], row["later"], row["verdict"]) for row in exported(app, "verdicts.jsonl")] == [
        (items[0].earlier.text, items[0].later.text, "changed"),
        ("Has a history of HTN.", "Has a history of hypertension.", "same"),
    ]


def test_pairs_mined_from_the_output_have_their_patients_and_are_asked_once(app, out):
    for _ in range(2):
        app.draw("mined", size=20)
    items = stored(out, 1).items + stored(out, 2).items
    assert len({(item.earlier.text, item.later.text) for item in items}) == 40
    assert all(item.earlier.note_id.startswith(item.earlier_patient_id + "-") for item in items)


def test_given_pairs_carry_their_ids_and_go_with_either_patient(out, tmp_path):
    (mined := tmp_path / "mined").mkdir()
    (mined / "pairs.tsv").write_text("She has a cough.\tHe has a cold.\n")
    with reviewing(out, str(mined)) as app:
        assert "name no patient" in app.words("/labels")

    ids = {"note_id1": "n1", "note_id2": "n2", "patient_id1": "p1", "patient_id2": "p2"}
    row = {"sentence1": "She has a cough.", "sentence2": "He has a cold.", **ids}
    pq.write_table(pa.Table.from_pylist([row]), mined / "_sources.parquet")
    with reviewing(out, str(mined / "pairs.tsv")) as app:
        app.answer(f"{app.draw('mined')}/1", "A", 0)
        assert exported(app, "scores.jsonl") == [row | {"score": 0, "patient_id": "p2"}]
        merge_patients(Location.parse(out), {"p1": "new"})
        erase_patients(Location.parse(out), ["new"])
        assert exported(app, "scores.jsonl") == []

    (mined / "_sources.parquet").write_text("cut off")
    with pytest.raises(ClinstsError, match="damaged"), reviewing(out, str(mined)):
        pass


def test_a_sign_off_stands_when_all_its_patients_were_erased(app, out):
    app.sign_in("A")
    app.answer(f"{app.draw()}/1", "A", "lost")
    erase_patients(Location.parse(out), [item.patient_id for item in stored(out).items])
    assert "More verdicts are needed" in app.words("/sign-off/1")
    assert "is done" in app.words("/samples/1")
