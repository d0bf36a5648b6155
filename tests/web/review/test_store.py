import json
import stat
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest

from clinsts.errors import ClinstsError
from clinsts.storage.location import Location
from clinsts.web.review.records import Basis, Design, Item, Quote, Sample, Verdict
from clinsts.web.review.store import NotFound, Store, erase_patients, merge_patients

NOW = datetime(2025, 1, 1, tzinfo=UTC)


@pytest.fixture
def folder(tmp_path):
    """Two samples, each with a judged item of three patients."""
    folder = Location.parse(tmp_path)
    store = Store(folder)
    for queue in ("audit", "mined"):
        items = []
        for number, patient in enumerate(("p-one", "p-two", "p-three"), start=1):
            quote = Quote(note_id=f"note of {patient}", start=0, end=5, text=f"text of {patient}")
            verdicts = {"A": Verdict(answer="safe", comment=f"comment on {patient}", time=NOW)}
            items.append(
                Item(number=number, patient_id=patient, kind="exact", earlier=quote, later=quote, verdicts=verdicts)
            )
        basis = Basis(versions={}, settings={}, counts={})
        store.add(Sample(drawn=NOW, design=Design(queue=queue, size=3), basis=basis, items=items))
    return folder


def stored(folder):
    return {path.name: path.read_text() for path in Path(folder.path, "review").iterdir()}


def test_only_the_user_can_read_the_files(folder):
    review = Path(folder.path, "review")
    assert {stat.S_IMODE(path.stat().st_mode) & 0o077 for path in (review, *review.iterdir())} == {0}


def test_an_erasure_that_was_killed_is_finished_by_the_next(folder, monkeypatch):
    replace = Path.replace

    def die_at_the_second(path, target):
        if target.endswith("sample-2.json"):
            raise KeyboardInterrupt
        replace(path, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", die_at_the_second)
        erase_patients(folder, ["p-two"])
    assert [len(Store(folder).read(number).items) for number in (1, 2)] == [2, 3]

    erase_patients(folder, ["p-two"])
    after = stored(folder)
    assert "p-two" not in str(after)
    assert str(after).count("comment on p-three") == 2
    erase_patients(folder, ["p-two"])
    assert stored(folder) == after
    with pytest.raises(NotFound, match="erased"):
        Store(folder).record(1, 2, "A", Verdict(answer="safe", time=NOW))


def test_an_erasure_takes_what_a_killed_write_left(folder):
    Path(folder.path, "review/unfinished").write_text('{"items": [{"patient_id": "p-four"')
    erase_patients(folder, ["p-four"])
    assert "p-four" not in str(stored(folder))


def test_an_output_that_was_never_reviewed_is_left_alone(tmp_path):
    erase_patients(Location.parse(tmp_path), ["a"])
    merge_patients(Location.parse(tmp_path), {"a": "b"})
    assert list(tmp_path.iterdir()) == []


def test_merged_patients_keep_their_verdicts_and_are_erased_together(folder):
    for _ in range(2):
        merge_patients(folder, {"p-one": "p-two", "p-two": "new"})
        items = Store(folder).read(1).items
        assert [(item.patient_id, len(item.verdicts)) for item in items] == [("new", 1), ("new", 1), ("p-three", 1)]
    erase_patients(folder, ["new"])
    assert [item.number for item in Store(folder).read(2).items] == [3]


def test_verdicts_given_at_once_are_all_kept(folder):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: Store(folder).record(2, 1, name, Verdict(answer=4, time=NOW)), "BCDEFGHI"))
    assert Store(folder).read(2).reviewers == list("ABCDEFGHI")


@pytest.mark.parametrize(
    ("change", "problem"), [({"format_version": 2}, "format 2.*Upgrade"), ({"items": ["secret"]}, "damaged")]
)
def test_a_file_that_cannot_be_read_stops_an_erasure(folder, change, problem):
    file = Path(folder.path, "review/sample-2.json")
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(ClinstsError, match=problem) as refusal:
        erase_patients(folder, ["p-one"])
    assert "secret" not in str(refusal.value)
