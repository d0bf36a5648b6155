import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinsts.medications.comparison import Compared, compare_drugs
from clinsts.medications.wording import describe

DIFFERENCES = [
    (
        "Aspirin 81 mg daily and warfarin 2 mg daily",
        "Warfarin 10 mg daily and aspirin 81 mg daily",
        {"warfarin strength": ("2 mg", "10 mg"), "warfarin daily_mg": ("2 mg", "10 mg")},
    ),
    (
        "Zestoretic 20/12.5 mg",
        "Zestoretic 20/25 mg",
        {"hydrochlorothiazide / lisinopril strength": ("20/12.5 mg", "20/25 mg")},
    ),
    ("Norco 5/325", "Norco 5/300", {"acetaminophen / hydrocodone strength": ("5/325", "5/300")}),
    ("Morphine 10-30 mg", "Morphine 20 mg", {"morphine strength": ("10-30 mg", "20 mg")}),
    ("Fentanyl 50 mcg", "Fentanyl 100 mcg", {"fentanyl strength": ("50 mcg", "100 mcg")}),
    ("Fentanyl 100 mcg", "Fentanyl 0.1 mg", {}),
    ("Tylenol 1-3 tablets", "Tylenol 2 tablets", {"acetaminophen dose": ("1-3 tablet", "2 tablet")}),
    ("Keflex for 5-7 days", "Keflex for 6 days", {"cephalexin duration": ("5-7 days", "6 days")}),
    (
        "Start Lasix IV",
        "Stop Lasix PO",
        {"furosemide status": ("started", "stopped"), "furosemide route": ("intravenous", "oral")},
    ),
    ("Zofran as needed", "Zofran", {"ondansetron as_needed": ("yes", "no")}),
    ("Digoxin every other day", "Digoxin weekly", {"digoxin frequency": ("every 2 days", "1 a week")}),
    (
        "Metformin 500 mg in the morning, 1000 mg at night",
        "Metformin 500 mg at night, 1000 mg in the morning",
        {"metformin parts": ("500 mg (morning) and 1,000 mg (night)", "500 mg (night) and 1,000 mg (morning)")},
    ),
    (
        "Prednisone 40 mg for 3 days, then 20 mg",
        "Prednisone 40 mg for 3 days, then 10 mg",
        {"prednisone later_steps": ("20 mg", "10 mg")},
    ),
]


@pytest.mark.parametrize(("first", "second", "expected"), DIFFERENCES)
def test_gives_both_values_of_all_that_differs_and_of_nothing_else(extract, first, second, expected):
    assert expected == {
        f"{compared.drug.first} {name}": (value.first, value.second)
        for compared in compare_drugs(extract(first), extract(second))
        for name, value in compared.values.items()
        if value.same is False
    }


def test_a_value_or_drug_that_one_side_lacks_is_neither_the_same_nor_different(extract):
    aspirin, warfarin = compare_drugs(extract("Aspirin 81 mg"), extract("Aspirin and warfarin"))
    assert aspirin.values["strength"] == Compared("81 mg", None, None)
    assert warfarin.drug == Compared(None, "warfarin", None)


def test_two_drugs_that_alone_are_left_over_are_compared_with_each_other(extract):
    _, compared = compare_drugs(extract("Aspirin and Advil 400 mg"), extract("Aleve 400 mg and aspirin"))
    assert (compared.drug, compared.values["strength"].same) == (Compared("ibuprofen", "naproxen", False), True)


SENTENCES = st.lists(st.sampled_from([text for row in DIFFERENCES for text in row[:2]]), max_size=4).map("; ".join)


@given(SENTENCES, SENTENCES)
def test_every_mention_is_in_one_comparison(extract, first, second):
    a, b = extract(first), extract(second)
    drugs = [compared.drug for compared in compare_drugs(a, b)]
    assert [drug.first for drug in drugs if drug.first] == [" / ".join(each.ingredients) for each in a]
    assert sorted(drug.second for drug in drugs if drug.second) == sorted(" / ".join(each.ingredients) for each in b)


def test_directions_are_described_in_a_line(extract):
    [found] = extract("Lasix 20 mg tablet, 2 tablets by mouth twice daily for a week")
    assert describe(found) == "20 mg, 2 tablet, oral, 2 a day, for 7 days, 80 mg a day in all"
