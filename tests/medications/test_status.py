import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from clinsts.errors import ClinstsError
from clinsts.medications.extraction import Extractor
from clinsts.medications.lexicon import Lexicon
from clinsts.medications.status.rules import STATUSES
from clinsts.ontology import open_ontology

CUES = {
    "Aspirin 81 mg daily": "active",
    "Discontinue prednisone and continue methotrexate.": "stopped active",
    "Tamiflu 75 mg BID x 5 days e-prescribed.": "started",
    "Sulfasalazine escalated to 3 g per day.": "changed",
    "Lisinopril remains on hold.": "held",
    "Bactrim gave her a rash.": "allergy",
    "She declined Paxlovid.": "not_taken",
    "Dupixent remains an option.": "considered",
    "Her husband is on warfarin.": "other_person",
    "Switched from warfarin to apixaban.": "stopped started",
    "Losartan 50 mg substituted for lisinopril.": "started stopped",
    "Add spironolactone 25 mg to furosemide.": "started active",
    "I have nudged the levothyroxine up to 88 mcg daily.": "changed",
    "Tylenol up to 3 g a day; ibuprofen 400 mg to 600 mg": "active active",
}
CHAINS = {
    "Do not stop clopidogrel.": "active",
    "We will not increase sertraline to 100 mg.": "active",
    "Has not yet started the Zoloft prescribed last month.": "not_taken",
    "Could not tolerate atorvastatin, tolerating pravastatin.": "allergy active",
    "Not allergic to penicillin.": "not_taken",
    "Continue to hold lisinopril.": "held",
    "We will hold off on starting lisinopril for now.": "not_taken",
    "Do not take metformin until Friday.": "held",
    "Consider stopping aspirin.": "active",
    "Consider adding Jardiance to metformin.": "considered active",
    "If pain persists, will start gabapentin.": "considered",
    "Continue metoprolol, hold for HR < 60.": "active",
    "Used to take Prozac.": "stopped",
    "Sotalol was stopped last month for lack of efficacy.": "stopped",
    "Eliquis held for possible surgery.": "held",
    "Lasix increased for ongoing edema.": "changed",
}
OTHER_OBJECTS = {
    "Gabapentin is not helping.": "active",
    "Lisinopril is not controlling her blood pressure.": "active",
    "Warfarin is not therapeutic.": "active",
    "Furosemide 40 mg is not adequate.": "active",
    "Sertraline 50 mg daily is not enough. Increase to 100 mg.": "changed",
    "Stop smoking and continue Chantix.": "active",
    "Creatinine increased on vancomycin.": "active",
    "No side effects from sertraline.": "active",
    "Denies missed doses of Eliquis.": "active",
    "Takes Zyrtec for allergies.": "active",
    "Ibuprofen has been helpful at reducing her pain.": "active",
    "Takes Pepcid. She denies any allergies.": "active",
    "Takes Protonix. She has cut out soda.": "active",
    "Takes Tylenol. Her pain is controlled and removed from the backboard.": "active",
    "Takes Mevacor. ALLERGIES: NO KNOWN DRUG ALLERGIES.": "active",
}
LISTS = {
    "Stop aspirin, Plavix and Eliquis.": "stopped stopped stopped",
    "Aspirin and Plavix were both held.": "held held",
    "Hold diuretics, NSAIDs and metformin.": "held",
    "No Tylenol or Motrin given at home.": "not_taken not_taken",
    "Neither Tylenol nor ibuprofen has been taken.": "not_taken not_taken",
    "Heparin gtt stopped, Eliquis started.": "stopped started",
    "Stop lisinopril, amlodipine 5 mg daily": "stopped active",
}
IN_ORDER = {
    "Takes lisinopril. We will stop it.": "stopped",
    "Holding home lisinopril given AKI; resume when creatinine improves.": "held",
    "Home metformin held on admission, restarted at discharge.": "started",
    "Stop Eliquis 2 days before the colonoscopy and resume the day after.": "held",
    "Omeprazole to be left off for 12 weeks, then resumed.": "held",
    "She was prescribed Lexapro but never started it.": "not_taken",
    "Amlodipine caused ankle swelling and was stopped.": "stopped",
    "Lisinopril caused angioedema and was stopped.": "allergy",
    "Bisoprolol was discontinued and has not been restarted.": "stopped",
    "Discussed Eliquis and he agrees to start.": "started",
}
PERSONS = {
    "Wife reports he takes Eliquis twice daily.": "active",
    "Mom has been giving Tylenol.": "active",
    "Parents decline ondansetron.": "not_taken",
    "Mother had a severe reaction to succinylcholine.": "other_person",
    "Sister did well on Lexapro, so we will start Lexapro.": "other_person started",
    "The Xanax found in his bag is his mother's.": "other_person",
    "Son is on Adderall. She takes Zoloft.": "other_person active",
}
HEADINGS = {
    "Allergies: penicillin": "allergy",
    "ALLERGIES: Sulfa, codeine. MEDICATIONS: Lasix, digoxin.": "allergy active active",
    "FAMILY HISTORY:\nDVT, on warfarin.": "other_person",
    "PAUSE these medications until your visit:\n- Celebrex\n- irbesartan": "held held",
    "Discontinued medications:\n1. Warfarin\n2. Aspirin\nCurrent medications:\n1. Eliquis": "stopped stopped active",
    "Home medications:\n- aspirin\n- metformin (held)": "active held",
    "Allergy medications: Zyrtec": "active",
    "Increased pain:\n- Tylenol": "active",
}
CASES = CUES | CHAINS | OTHER_OBJECTS | LISTS | IN_ORDER | PERSONS | HEADINGS


def statuses(medications):
    return " ".join(medication.status for medication in medications)


@pytest.mark.parametrize(("text", "expected"), CASES.items())
def test_reads(extract, text, expected):
    assert statuses(extract(text)) == expected


@pytest.mark.parametrize("newline", ["\r\n", "\\n", "<br>", "\\.br\\", "  "])
def test_the_layout_changes_no_status(extract, newline):
    text = "ALLERGIES:\nCodeine\n\nSTOP taking these:\n- ibuprofen 600 mg\n- lisinopril 10 mg\n\nPLAN:\nAspirin daily."
    found = extract(text.replace("\n", newline))
    assert statuses(found) == "allergy stopped stopped active"
    assert (found[0].section, found[-1].section) == ("allergies", "plan")


WORDS = """aspirin Lasix stop start not no if to from with and , . ; : ( ) - @ * # n't 5 mg mother who is was on off
    held allergy rash until then switch instead of <relative> level increase daily half Monday except"""


@settings(max_examples=300)
@given(st.lists(st.tuples(st.sampled_from(WORDS.split()), st.sampled_from([" ", " ", " ", "\n"])), max_size=20))
def test_any_text_gives_each_drug_a_status(extract, pieces):
    assert all(each.status in STATUSES for each in extract("".join(word + gap for word, gap in pieces)))


def site_extractor(folder, rows):
    (folder / "status.txt").write_text(rows)
    return Extractor(Lexicon(open_ontology("starter"), folder))


def test_a_site_adds_cues_and_members_of_classes_and_overrides_a_cue(tmp_path):
    rows = "Parked | held | |\nward, charge | <relative> | |\ndeferred | held | backward | phrase\n"
    extractor = pickle.loads(pickle.dumps(site_extractor(tmp_path, rows)))  # as a worker gets it
    text = "Warfarin parked. Aspirin was not parked. Lasix deferred. Her ward takes Concerta."
    assert statuses(extractor.extract(text)) == "held active held other_person"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("parked | paused | |", "category 'paused'. Use one of active"),
        ("parked | held | left |", "direction 'left'"),
        ("parked | held | | note", "scope 'note'"),
        ("parked | held", "line 1: found 2 cells"),
        ("parked @ | held | |", "cannot use the cue"),
        ("* parked | held | |", "cannot use the cue"),
        ("<parking> it | held | |", "which no row defines"),
    ],
)
def test_a_bad_rule_is_named(tmp_path, row, message):
    with pytest.raises(ClinstsError, match=message):
        site_extractor(tmp_path, row)
