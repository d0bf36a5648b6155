import pytest

from clinsts.medications.differences import Differences, concept_differences, is_tablet_sentence


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Motrin 600 mg 2 tablets q6h", "Keflex 0.5 g 1 capsule bid", Differences(100, 0, 2, 1, 1)),
        ("Synthroid 100 mcg tablet daily", "Synthroid 0.1 mg tablet daily", Differences(0, 0, 0, 0, None)),
        ("Lantus 20 units", "Lasix 20 mg", Differences(unit=1)),
        ("Amoxil 125 mg/5 mL, 5 mL", "Amoxil 250 mg, 1 capsule", Differences(unit=1)),
        ("Synthroid 50 daily", "Synthroid 50 mcg", Differences(strength=0)),
        ("aspirin daily", "aspirin 81 mg", Differences()),
        ("aspirin 81 mg", "No drug here.", Differences()),
        ("Zocor 20 mg and Lasix 40 mg", "Plavix 75 mg and Lasix 80 mg", Differences(40, 0)),
        ("Zocor and Lasix 40 mg", "Plavix 75 mg", Differences(35, 0)),
    ],
)
def test_differences_either_way_round(extract, a, b, expected):
    assert concept_differences(extract(a), extract(b)) == concept_differences(extract(b), extract(a)) == expected


def test_a_tablet_sentence_has_a_drug_and_a_strength(extract):
    assert is_tablet_sentence(extract("Zocor and Lasix 40 mg"))
    assert not is_tablet_sentence(extract("Lasix daily"))
    assert not is_tablet_sentence(extract("Limit salt to 2000 mg."))
