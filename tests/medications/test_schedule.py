import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinsts.medications.extraction import Extractor, read_directions

TOTALS = {
    "Metformin 1000 mg in the morning and 500 mg at night": 1500,
    "Metformin 1 g qAM and 500 mg qPM": 1500,
    "Keppra 500 qAM and 750 mg qPM": 1250,
    "quetiapine 25 mg BID and 100 mg at bedtime": 150,
    "Tacrolimus 1 mg capsules: 3 in the morning and 2 in the evening": 5,
    "Furosemide 40 mg at 0800 and 1400": 80,
    "Atorvastatin 20 mg ON": 20,
    "Warfarin 5 mg on Mondays and 2.5 mg all other days": 20 / 7,
    "Warfarin 5 mg M/W/F, 2.5 mg T/Th/Sa/Su": 25 / 7,
    "warfarin 5 mg daily except Sundays": 30 / 7,
    "warfarin 4 mg alternating with 5 mg daily": 4.5,
    "Bumetanide 2 mg + 1 mg daily": 3,
    "fluoxetine 20 mg + 10 mg capsules taken together each morning": 30,
    "Gabapentin 900 mg/day in 3 divided doses": 900,
    "Amoxicillin 400 mg/5 mL, 6 mL BID x 10 days": 960,
    "Flovent 110 mcg, 2 puffs twice daily": 0.44,
    "six 2.5 mg methotrexate tablets every Tuesday": 15 / 7,
    "chlorthalidone, half of a 25 mg tablet daily": 12.5,
    # An amount that is said twice counts once.
    "carvedilol 12.5 MG tablet Take 2 tablets (25 mg total) by mouth 2 (two) times daily": 50,
    "Ferrous sulfate 25 mg tablet twice per day (1 in the morning, 1 in the evening)": 50,
    "metformin 1500 mg daily, 1000 mg in the morning and 500 mg at night": 1500,
    # A change gives its new total.
    "Atenolol increased from 25 to 50 mg daily": 50,
    "Increase metformin from 500 mg daily to BID": 1000,
    "Reduce apixaban to 2.5 mg BID from 5 mg BID": 5,
    "Quetiapine consolidated from 100 mg bd to a single 300 mg dose at night": 300,
    "Sertraline 50 mg daily is not enough. Increase to 100 mg.": 100,
    "Lithium level 0.4 on 600 mg nightly. Raise to 900 mg nightly.": 900,
    "Sertraline 50 mg daily. If no better, increase to 100 mg.": 50,
    "Sertraline 50 mg daily. Protein increased to 100 g.": 50,
    "Sertraline 50 mg daily. Increase to 10 mg of Unknownium.": 50,
}
OPEN = [
    "Tylenol 650 mg q6h PRN",
    "Zofran 4 mg TID if nauseated",
    "Tylenol up to 3 g a day",
    "Seroquel 50 mg at night, may repeat once",
    "Norco 5/325 mg 1 tab TID",
    "Prednisone 40 mg daily for 3 days, then 20 mg daily",
    "oxycodone 5-10 mg q4h",
    "ibuprofen 400 mg every 6-8 hours",
    "Lantus 20 units at bedtime",
    "amoxicillin 45 mg/kg/day divided BID",
    "Lasix 40 in the morning",
    "Took ibuprofen 600 mg this morning",
    "Increase lisinopril by 10 mg daily",
    "Double the lisinopril 10 mg daily",
    "Levothyroxine 100 mcg daily, with an extra half tablet on Sundays",
    "capecitabine 1500 mg BID for 14 days of each 21-day cycle",
    "methotrexate 10 mg in the morning and 10 mg in the evening once a week",
    "a 100 mg and a 50 mg sertraline tablet each morning",
]
VALUES = {
    "Metformin 1000 mg in the morning and 500 mg at night": {"strength": 1000, "per_day": 2},
    "Bumetanide 2 mg + 1 mg daily": {"strength": 3, "per_day": 1},
    "Gabapentin 900 mg/day in 3 divided doses": {"strength": 300, "per_day": 3},
    "Heparin 5 000 units": {"strength": 5000, "unit": "unit"},
    "Cefazolin 2 g IV q8": {"per_day": 3},
    "Lasix, take a tablet": {"dose": 1, "dose_unit": "tablet"},
    "a 3/7 course of trimethoprim": {"duration": 3},
    "Atenolol 50&nbsp;mg daily": {"strength": 50},
    "She has burning in both feet and takes pregabalin 75 mg\nTID for nerve pain.": {"per_day": 3},
    "Dexamethasone 10 mg for croup - if no better will arrange daily checks.": {"per_day": None},
    "Novolog 70/30 18 units": {
        "strength": 18,
        "ingredients": ("insulin aspart protamine, human", "insulin aspart, human"),
    },
    "insulin 70/30 18 units": {"strength": 18, "ingredients": ("insulin isophane", "insulin, regular, human")},
}
CLINICAL = {
    "lisinopril 10 mg tablet": "lisinopril 10 mg oral tablet",
    "Toprol XL 25 mg tablet": "24 hr metoprolol succinate 25 mg extended release oral tablet",
    "amoxicillin 250 mg/5 mL suspension": "amoxicillin 50 mg/ml oral suspension",
    "lisinopril-HCTZ 20/12.5 mg tablet": "hydrochlorothiazide 12.5 mg / lisinopril 20 mg oral tablet",
    "lisinopril 10 mg": None,
    "lisinopril 11 mg tablet": None,
    "metoprolol 25 mg tablet": None,
    "fluoxetine 20 mg + 20 mg capsules daily": None,
}


@pytest.mark.parametrize(("text", "expected"), TOTALS.items())
def test_the_total_is_that_of_the_whole_regimen(extract, text, expected):
    assert [each.daily_mg for each in extract(text)] == [pytest.approx(expected)]


@pytest.mark.parametrize("text", OPEN)
def test_a_total_that_the_text_does_not_fix_is_none(extract, text):
    assert [each.daily_mg for each in extract(text)] == [None]


@pytest.mark.parametrize(("text", "expected"), VALUES.items())
def test_reads(extract, text, expected):
    [found] = extract(text)
    assert {name: getattr(found, name) for name in expected} == expected


def test_parts_say_when_each_amount_is_taken(extract):
    [found] = extract("Warfarin 5 mg on weekdays and 2.5 mg all other days")
    assert [(part.amount, part.per_day) for part in found.parts] == [(5, 5 / 7), (2.5, 2 / 7)]
    assert found.parts[1].when == "saturday, sunday"


def test_directions_after_each_belong_to_the_whole_list(extract):
    found = extract("Aspirin 81 mg. Telmisartan 80 mg and felodipine 5 mg, each taken once in the morning.")
    assert [each.daily_mg for each in found] == [None, 80, 5]


def test_a_level_with_no_dose_is_no_mention(extract):
    assert extract("Digoxin level 0.9. Vancomycin trough 15 mg/L, increased from 12 mg/L.") == []


def test_shorthand_is_read_in_directions_with_no_drug():
    [step] = read_directions("take a tablet q8, a 3/7 course")
    assert (step.dose, step.per_day, step.duration) == (1, 3, 3)


TIMES = ["in the morning", "at noon", "at 4 pm", "at bedtime"]
DAYS = ["Mondays", "Tuesdays", "Wednesdays", "Thursdays", "Fridays", "Saturdays", "Sundays"]
AMOUNTS = st.sampled_from([0.5, 2.5, 5, 10, 25, 100, 1000])


@given(st.dictionaries(st.sampled_from(TIMES), AMOUNTS, min_size=1), st.sampled_from([", ", " and ", " + "]))
def test_times_of_day_add_up_in_any_order(extract, amounts, joint):
    [found] = extract("Lasix " + joint.join(f"{amount} mg {time}" for time, amount in amounts.items()))
    assert (found.daily_mg, found.per_day) == (pytest.approx(sum(amounts.values())), len(amounts))


@given(st.lists(st.sampled_from(DAYS), unique=True, min_size=1, max_size=6), AMOUNTS, AMOUNTS)
def test_days_of_the_week_are_averaged(extract, days, some, rest):
    [found] = extract(f"Warfarin {some} mg on {', '.join(days)} and {rest} mg on the other days")
    assert found.daily_mg == pytest.approx((some * len(days) + rest * (7 - len(days))) / 7)


def test_the_clinical_drug_is_given_only_where_one_fits(rxnorm_lexicon):
    extract, names = Extractor(rxnorm_lexicon).extract, rxnorm_lexicon.ontology.clinical_drugs()
    rxcuis = {text: extract(text)[0].clinical_rxcui for text in CLINICAL}
    assert {text: rxcui and names[rxcui][0] for text, rxcui in rxcuis.items()} == CLINICAL
