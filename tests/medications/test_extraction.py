import math
import subprocess
import sys
from dataclasses import fields, replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinsts.medications.extraction import read_directions
from clinsts.medications.regimen import Regimen


def summary(regimen):
    """Every value that is set, in the order of the fields."""
    values = [(field.name, getattr(regimen, field.name)) for field in fields(Regimen)]
    formats = {"strength": "{:g}", "dose": "x{:g}", "per_day": "{:.3g}/day", "as_needed": "prn", "duration": "{:g}d"}
    return " ".join(formats.get(name, "{}").format(value) for name, value in values if value and name != "dose_unit")


def described(medications):
    steps = (" > ".join(map(summary, (m, *m.later_steps))) for m in medications)
    return "; ".join(f"{m.mention}: {text}".strip(": ") for m, text in zip(medications, steps, strict=True))


NAMES = {
    "ibuprofen [MOTRIN] 600 mg tablet 1 tablet by mouth every 6 hours": "ibuprofen: 600 mg x1 tablet oral 4/day",
    "albuterol [PROVENTIL/VENTOLIN] 90 mcg/Act aerosol 2 puffs": "albuterol: 90 mcg/actuat x2 aerosol",
    "nicotine [NICODERM CQ] 21 mg/24 hour patch": "nicotine: 21 mg/24hr patch",
    "hydrocodone 5 [Norco]": "hydrocodone: 5",
    "Furosemide (Lasix) 20 mg": "Furosemide: 20 mg",
    "Aspirin (Adult Low Dose) 81 mg": "Aspirin: 81 mg",
    "acetaminophen 325 mg oral tablet [tylenol]": "acetaminophen: 325 mg tablet oral",
    "atorvastatin calcium 20 mg": "atorvastatin calcium: 20 mg",
    "diclofenac sodium ER 100 mg": "diclofenac sodium ER: 100 mg",
    "24 hr metformin 500 mg extended release oral tablet": "metformin: 500 mg tablet oral",
    "lisinopril-hydrochlorothiazide 10-12.5 mg": "lisinopril-hydrochlorothiazide: 10 mg",
    "amoxicillin 250 mg / clavulanate 125 mg tablet": "amoxicillin 250 mg / clavulanate: 250 mg tablet",
    "paracetamol/ibuprofen prn": "paracetamol: prn; ibuprofen: prn",
}
AMOUNTS = {
    "metformin 1,000 mg one-half tablet": "metformin: 1000 mg x0.5 tablet",
    "digoxin .125 mg, Lasix 0,5 mg": "digoxin: 0.125 mg; Lasix: 0.5 mg",
    "warfarin 5\u00a0mg 1 1/2 tabs": "warfarin: 5 mg x1.5 tablet",
    "warfarin one and one-half tablets": "warfarin: x1.5 tablet",
    "two hundred and fifty milligrams of amoxicillin": "amoxicillin: 250 mg",
    "amoxicillin 125 mg/5 mL suspension 1 teaspoon": "amoxicillin: 25 mg/ml x5 suspension",
    "Lantus 100 units/mL inject 20 units under the skin": "Lantus: 100 unit/ml x20 subcutaneous",
    "ibuprofen 400\u2013600 mg, or ibuprofen 400 mg to 600 mg": "ibuprofen: 500 mg; ibuprofen: 500 mg",
    "Percocet 5/325 1-2 q4h": "Percocet: 5 x1.5 6/day",
    "Bactrim 400/80 tab #30": "Bactrim: 400 tablet",
    "colchicine 0.6 daily": "colchicine: 0.6 1/day",
    "Percocet 10/325 up to four times daily": "Percocet: 10 4/day",
    "Take two 500 mg tablets of acetaminophen": "acetaminophen: 500 mg x2 tablet",
    "took two Tylenol": "Tylenol: x2",
    "10 ml oxaliplatin 5 mg/ml injection": "oxaliplatin: 5 mg/ml injection",
    "Increase Lasix from 20 mg daily to 40 mg.": "Lasix: 40 mg 1/day",
    "Increase Lasix from 20 to 40 mg.": "Lasix: 40 mg",
    "1. Aspirin 2. Plavix 3. Lasix 20 4. Motrin 5) Zoloft": "Aspirin; Plavix; Lasix: 20; Motrin; Zoloft",
    "1 Aspirin\n2 Lisinopril\n3. Metformin 500 mg\n  twice daily": "Aspirin; Lisinopril; Metformin: 500 mg 2/day",
    "lithium 300 bid, lithium 0.8 today, ASA 81 PO": "lithium: 300 2/day; ASA: 81 oral",
    "Miralax 17 g in 8 oz of water daily": "Miralax: 17 g 1/day",
    "Jardiance 10mg/d, digoxin 0.125 mg q. day": "Jardiance: 10 mg 1/day; digoxin: 0.125 mg 1/day",
    "Takes calcium/D": "calcium",
    "a 5-day course of oral prednisone": "prednisone: oral 5d",
    "Stopped warfarin in 2019 and Tylenol a week ago.": "warfarin; Tylenol",
}
TAPERS = {
    "prednisone 40 mg daily for 3 days, then 20 mg for a week": "prednisone: 40 mg 1/day 3d > 20 mg 1/day 7d",
    "prednisone taper: 60 mg x 3 days, 40 mg x 3 days": "prednisone: 60 mg 3d > 40 mg 3d",
    "prednisone 10 mg, 4 tabs for 2 days then 2 tabs": "prednisone: 10 mg x4 tablet 2d > 10 mg x2 tablet",
    "Zithromax 2 tablets on day 1, then 1 tablet daily": "Zithromax: x2 tablet > x1 tablet 1/day",
    "took Tylenol 1 g and then slept at night": "Tylenol: 1 g",
}
ATTACHMENT = {
    "Flovent twice a day and albuterol as needed": "Flovent: 2/day; albuterol: prn",
    "methotrexate and prednisone 1 mg daily": "methotrexate; prednisone: 1 mg 1/day",
    "Tylenol or Motrin as needed": "Tylenol: prn; Motrin: prn",
    "aspirin 81 mg daily metformin 500 mg": "aspirin: 81 mg 1/day; metformin: 500 mg",
    "Zofran 4 mg with 50 mg of Benadryl IM and IV Flagyl": (
        "Zofran: 4 mg; Benadryl: 50 mg intramuscular; Flagyl: intravenous"
    ),
    "Stopped Plavix but continues daily aspirin.": "Plavix; aspirin: 1/day",
    "aspirin and Unknownium 20 mg daily": "aspirin",
    "aspirin daily, Unknownium prn": "aspirin: 1/day",
    "Lasix 20 mg, Take daily": "Lasix: 20 mg 1/day",
    "Lasix 20 mg and metformin 1 g, both twice a day": "Lasix: 20 mg 2/day; metformin: 1 g 2/day",
    "clotrimazole cream to the affected area bd": "clotrimazole: cream 2/day",
    "ibuprofen and topical heat": "ibuprofen",
    "metformin 500 mg and check sugars twice daily": "metformin: 500 mg",
    "Lasix 20 mg. Daily weights.": "Lasix: 20 mg",
    "Lasix p.o. He eats twice a day.": "Lasix: oral",
    "Lisinopril 10 mg. Take one tablet daily.": "Lisinopril: 10 mg x1 tablet 1/day",
    "Aspirin | 81 mg | PO | daily": "Aspirin: 81 mg oral 1/day",
    "Protonix 40 mg Tablet, Delayed Release (E.C.) Sig: One (1) Tablet PO Q24H:PRN": (
        "Protonix: 40 mg x1 tablet oral 1/day prn"
    ),
}


@pytest.mark.parametrize(("text", "expected"), (NAMES | AMOUNTS | TAPERS | ATTACHMENT).items())
def test_reads(extract, text, expected):
    assert described(extract(text)) == expected


@pytest.mark.parametrize(
    ("sig", "expected"),
    [
        ("every 3 days", "0.333/day"),
        ("3 times a day", "3/day"),
        ("q4-6h", "5/day"),
        ("1 tab OD", "x1 tablet 1/day"),
        ("1 drop OD", "x1 drops"),
        ("every bedtime", "1/day"),
        ("every 4 four hours", "6/day"),
        ("every Sunday morning", "0.143/day"),
        ("on Mondays, Wednesdays and Fridays", "0.429/day"),
        ("weekly on Sundays", "0.143/day"),
        ("2 tabs in the morning and one at night", "x2 tablet 2/day"),
        ("bid to tid", "2.5/day"),
        ("1 or 2 times every 4 weeks", "0.0536/day"),
        ("once daily 3 days a week", "0.429/day"),
        ("daily in the morning and at bedtime", "2/day"),
        ("in the morning with breakfast", "1/day"),
        ("at 8 am and at 8 pm", "2/day"),
        ("twice daily with meals", "2/day"),
        ("1 cap po bidx10 days", "x1 capsule oral 2/day 10d"),
        ("1 tds for 2/52", "x1 3/day 14d"),
        ("1 tab daily oral 90", "x1 tablet oral 1/day"),
        ("1 tab prn, max 4 tabs a day", "x1 tablet prn"),
    ],
)
def test_reads_directions_with_no_drug(sig, expected):
    assert [summary(step) for step in read_directions(sig)] == [expected]


def test_a_combination_has_one_identity_however_it_is_written(extract):
    medications = extract("Zestoretic, lisinopril/HCTZ, hydrochlorothiazide-lisinopril")
    assert [(m.ingredients, m.rxcui) for m in medications] == [(("hydrochlorothiazide", "lisinopril"), "214618")] * 3


WORDS = """aspirin Norco hydrocodone acetaminophen vitamin D sodium mg mL tablet every hours q x times a day for then to
    of and from one half twenty hundred thousand 1/2 ½ 0 1 2 7 1,000 .5 - / . , ( ) [ ] % # prn per İ ſ ٣"""


@settings(max_examples=200)
@given(st.lists(st.tuples(st.sampled_from(WORDS.split()), st.sampled_from(["", " ", " ", "\n"])), max_size=25))
def test_any_text_gives_ordered_mentions_and_finite_numbers(extract, pieces):
    text = "aspirin " + "".join(piece + gap for piece, gap in pieces)
    end = 0
    for medication in extract(text):
        assert end <= medication.start < medication.end
        assert text[medication.start : medication.end] == medication.mention
        numbers = (medication.strength, medication.dose, medication.per_day, medication.duration)
        assert all(number is None or (isinstance(number, float) and 0 <= number < math.inf) for number in numbers)
        end = medication.end


@given(st.lists(st.sampled_from([*NAMES, *AMOUNTS, *TAPERS, *ATTACHMENT]), max_size=6), st.sampled_from(["\n", "\r\n"]))
def test_paragraphs_of_a_note_are_read_as_they_are_alone(extract, paragraphs, newline):
    def unplaced(text):
        return [replace(medication, start=0, end=0) for medication in extract(text.replace("\n", newline))]

    assert unplaced("\n\n".join(paragraphs)) == [medication for text in paragraphs for medication in unplaced(text)]


def test_needs_no_spacy():
    code = "import sys, clinsts.medications.differences; sys.exit('spacy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
