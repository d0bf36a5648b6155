import pickle

import pytest


def names(lexicon, text):
    return [text[mention.start : mention.end] for mention in lexicon.find(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("On LIPITOR, metoprolol succinate and aspirin81mg.", ["LIPITOR", "metoprolol succinate", "aspirin"]),
        ("İ é 🙂 \ud800 aspirin", ["aspirin"]),
        ("aspirinate, éaspirin, aspiriné", []),
        ("vitamin B-12, vitamin B 12, Solu Medrol", ["vitamin B-12", "vitamin B 12", "Solu Medrol"]),
        ("metoprolol\ntartrate", ["metoprolol\ntartrate"]),
        ("metoprolol\n\ntartrate", ["metoprolol"]),
        ("Tylenol #3 and Tylenol 3 times a day", ["Tylenol #3", "Tylenol"]),
        ("vitamin D 2,000 units and vitamin D 3 times a week", ["vitamin D", "vitamin D"]),
        ("1. Vitamin D\n2. Aspirin", ["Vitamin D", "Aspirin"]),
        ("digoxin level 1.1, lithium 0.8, vitamin D deficiency, total testosterone 300 ng/dL", []),
        ("Recheck CBC, ferritin and vitamin B12.", []),
        ("insulin resistance; insulin-dependent; Lantus and insulin", ["Lantus", "insulin"]),
        ("ASA class II, on ASA 81 mg", ["ASA"]),
    ],
)
def test_finds_names(lexicon, text, expected):
    assert names(lexicon, text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("potassium 4.1, sodium 140, Calcium: 9.2 mg/dL, glucose 110, low iron, Oxygen saturation 96%", []),
        ("Potassium was 3.1 mEq/L, so we gave potassium 40 mEq.", ["potassium"]),
        ("Takes calcium and magnesium; iron supplements; IV iron", ["calcium", "magnesium", "iron", "iron"]),
        ("Today he had water, orange juice, oat bran and olive oil. Tomorrow we restart and perform preop tests.", []),
        ("Monitor her glucose twice daily and keep to 2300 mg of sodium.", []),
        ("Urine grew Escherichia coli. Cholesterol is high. Denies cocaine and caffeine.", []),
        (
            "She has clear days ahead and uses Biofreeze, fish oil and nicotine patches.",
            ["Biofreeze", "fish oil", "nicotine"],
        ),
    ],
)
def test_rxnorms_foods_tests_and_everyday_words_are_left_out(rxnorm_lexicon, text, expected):
    assert names(rxnorm_lexicon, text) == expected


def test_goes_to_a_worker(lexicon):
    assert pickle.loads(pickle.dumps(lexicon)).find("Tylenol")[0].drug.ingredients == ("acetaminophen",)
