"""What stays of the last note of a small chart. All charts are model-written."""

import pytest

from clinsts.dedup.spans import ChartNote
from clinsts.errors import ClinstsError
from tests.dedup.charts import decide, last_note, rules_for

LEVELS = ["exact", "equivalent", "semantic"]

STAYS_WHOLE = {
    "a finding of the ear returns": ["The ear is draining pus.", "Ear dry.", "The ear is draining pus."],
    "a dose returns": ["Takes sertraline 50 mg.", "Takes sertraline 100 mg.", "Takes sertraline 50 mg."],
    "a drug returns after it was held under its brand": [
        "PLAN:\nContinue apixaban 5 mg twice daily.",
        "TELEPHONE:\nTold to hold Eliquis for the biopsy.",
        "PLAN:\nContinue apixaban 5 mg twice daily.",
    ],
    "a drug was stopped later in the source's note": [
        "Continue digoxin.\nAddendum: stop digoxin.",
        "Continue digoxin.",
    ],
    "a field's value returns": ["Lungs: clear", "Lungs: crackles at the bases", "Lungs: clear"],
    "a complaint returns": ["Chief complaint:\n- Cough", "Chief complaint:\n- Rash", "Chief complaint:\n- Cough"],
    "an unknown drug returns to the list": ["MEDS:\n- Zorvanix 5 mg", "MEDS:\nNone.", "MEDS:\n- Zorvanix 5 mg"],
    "another side, named by a bare line": ["EXAM:\nLeft knee\nNo effusion.", "EXAM:\nRight knee\nNo effusion."],
    "another side, named by a sentence": [
        "EXAM:\nThe left shoulder was examined. Strength is full.",
        "EXAM:\nThe right shoulder was examined. Strength is full.",
    ],
    "another side, two headings up": ["Left eye:\nLens:\nClear.", "Right eye:\nLens:\nClear."],
    "another side, in a label": ["Left ear: No wax. Drum is intact.", "Right ear: No wax. Drum is intact."],
    "another problem, on the same line": ["PLAN:\nGout. Recheck in a month.", "PLAN:\nAnemia. Recheck in a month."],
    "another problem, by a hash": ["A/P:\n# Gout\n- Recheck in a month", "A/P:\n# Anemia\n- Recheck in a month"],
    "another problem, above its own plan": [
        "ASSESSMENT:\n1. Gout\nPlan: recheck in a month.",
        "ASSESSMENT:\n1. Anemia\nPlan: recheck in a month.",
    ],
    "another study": [
        "EXAM: CT head\nFINDINGS:\nNo acute fracture.",
        "EXAM: X-ray of the wrist\nFINDINGS:\nNo acute fracture.",
    ],
    "another referent": ["There is a mole on the back. It is growing.", "There is a lump in the neck. It is growing."],
    "another relative": ["Her mother had colitis. She died at 60.", "Her sister had lupus. She died at 60."],
    "directions for another drug": [
        "Start amlodipine. Take one tablet daily.",
        "Start losartan. Take one tablet daily.",
    ],
    "the answer to another question": ["Any falls?\nNo", "Any seizures?\nNo"],
    "a row under other dates": ["Test | 3/1 | 3/2\nK | 4.1 | 4.3", "Test | 4/1 | 4/2\nK | 4.1 | 4.3"],
    "a dash that is a sign": ["ROS:\nfever", "ROS:\n+ cough\n- fever"],
    "a wrapped line that starts with a capital": [
        "After a long talk with her family about the risks she will start\nCoumadin for the clot in her leg.",
        "After a long talk with her family about the risks she will refuse\nCoumadin for the clot in her leg.",
    ],
    "an allergy outside its section": ["He is allergic to latex."] * 2,
    "an allergy list": ["Allergies:\n- codeine\n- sulfa"] * 2,
    "code status in a field": ["Code: full"] * 2,
    "an event": ["Fell out of bed overnight."] * 2,
    "the reason for this visit": ["Patient is presenting with bronchitis."] * 2,
    "a dose given": ["Received morphine 2 mg IV."] * 2,
    "a list of doses": ["Medications administered:\n- heparin 5000 units"] * 2,
    "a procedure done": ["Paracentesis was performed at the bedside."] * 2,
    "a source entered in error": [ChartNote("wrong", "He has a pacemaker.", True), "He has a pacemaker."],
    "a source that says it is in error": [
        "Wrong patient, please disregard.\nHe has a pacemaker.",
        "He has a pacemaker.",
    ],
    "a drug returns after another took its place": [
        f"Continue {drug} 25 mg." for drug in ("losartan", "atenolol", "losartan")
    ],
    "another problem, by a hash and a colon": [
        "# Gout: Stable now. Recheck soon.",
        "# Anemia: Stable now. Recheck soon.",
    ],
    "another part, above a subheading": ["Shoulder\nInspection:\nNo swelling.", "Elbow\nInspection:\nNo swelling."],
    "a tick moves": ["Catheter: [x] Yes [ ] No", "Catheter: [ ] Yes [x] No"],
    "a note entered in error": ["He has a pacemaker.", ChartNote("wrong", "He has a pacemaker.", True)],
    "a plan returns": [f"A/P:\n# AKI\n- {plan}" for plan in ("gentle fluids", "renal consult", "gentle fluids")],
    "a list with one new drug": [
        "MEDS:\n- aspirin 81 mg daily",
        "MEDS:\n- digoxin 125 mcg daily\n- aspirin 81 mg daily",
    ],
    "a list without markers and with one new dose": [
        f"MEDS:\naspirin 81 mg daily\ndigoxin {dose} mcg daily" for dose in (125, 250)
    ],
    "a list with one new problem": ["PMH:\n1. Gout\n2. Asthma", "PMH:\n1. Anemia\n2. Gout\n3. Asthma"],
    "a table with one new value": ["Test | Value\nNa | 139\nK | 4.1", "Test | Value\nNa | 139\nK | 5.6"],
    "a relative, for what is new of her": [
        "Mother had gout. Was a smoker.",
        "Mother had gout. Was a smoker. Had a stroke.",
    ],
    "a source that is a draft": ["DRAFT\nHe has a pacemaker.", "He has a pacemaker."],
    "a repeat within one note": ["Wound is dry. Sutures are out. Wound is dry."],
    "a filled circle moves": ["Catheter\n● Yes\n○ No", "Catheter\n○ Yes\n● No"],
    "a cross in brackets is no list marker": ["(x) smoker", "smoker"],
    "values change places": [
        "On admission\nWBC 12\n\nOn discharge\nWBC 7",
        "On admission\nWBC 7\n\nOn discharge\nWBC 12",
    ],
    "a retraction across a line break": ["This was entered in\nerror.\nHe has a pacemaker.", "He has a pacemaker."],
}

OTHER_CONTEXT = [
    ("{} cultures were sent. No growth to date.", "Blood", "Urine"),
    ("{} was sent.\nResults are pending.", "Troponin", "Lipase"),
    ("Examined the {}. No tenderness or swelling.", "wrist", "ankle"),
    ("Started {} in May. He stopped it because of a cough.", "ramipril", "enalapril"),
    ("- Continue {}\n- Increase to 20 mg next week", "lisinopril", "citalopram"),
    ("{} had colon cancer. Was a smoker. Also had diabetes.", "Mother", "Brother"),
    ("For her {}, we talked about diet. She will see a specialist.", "gout", "diabetes"),
    ("{}: Extubated. Tolerating tube feeds.", "3/1", "3/9"),
    ("{} taking these medications\naspirin 81 mg daily\ndigoxin 125 mcg daily", "START", "STOP"),
    ("{} the following drugs.\nAspirin 81 mg daily.", "Continue", "Stop"),
    ("{}\nMetformin 500 mg daily\nGlipizide 5 mg daily", "Taking", "Not taking"),
    ("{}\nFever\nChills", "Negative", "Positive"),
    ("{}\nEffusion\nWarmth", "Knee", "Elbow"),
    ("Labs {}\nNa 139\nK 4.1", "3/1/24", "3/9/24"),
    ("Specimen: {}\nGram stain: no organisms\nCulture: no growth", "blood", "CSF"),
    ("{} knee:\nHistory: fell on ice.\nExam: large effusion.", "Left", "Right"),
    ("{}: likely from poor intake.\nGive fluids.", "Hyponatremia", "AKI"),
    ("EXAMINATION: {}\n\nFINDINGS:\nNo fracture.", "HIP", "KNEE"),
    ("# {}\nLikely from sepsis.\n\nPlan:\n- fluids", "AKI", "Hypotension"),
    ("Problem 1: {}\nAssessment: improving\nPlan: continue fluids", "AKI", "DKA"),
    ("{} knee\n\nEXAM:\nLarge effusion.", "Left", "Right"),
    ("{}: yes\nIf yes, how often: daily", "Smoking", "Alcohol"),
    ("He {} shortness of breath, orthopnea, chest pain, presyncope\n\nor palpitations.", "has", "denies"),
]

RETURNS = [
    ("She has ankle swelling.", "The swelling of the ankles has resolved."),
    ("Warfarin: 5 mg daily", "Told to hold warfarin."),
    ("Continue warfarin 5 mg daily.", "Warfarin:\nHeld for bleeding."),
    ("Edema: none", "She has developed edema."),
    ("Continue apixaban 5 mg twice daily.", "Holding anticoagulation for the biopsy."),
    ("Lungs are clear.", "Crackles at both bases."),
    ("Has hiccups.", "Has hiccups. Resolved."),
    ("Takes methotrexate 20 mg on Fridays.", "Skip your MTX this week."),
    ("Diet: regular with thin liquids", "Made NPO."),
    ("Continue vancomycin.", "Vanc stopped."),
    ("Continue cefepime.", "Narrowed to ceftriaxone 2 g."),
    ("Infusions:\n- propofol\n- fentanyl", "Infusions:\n- insulin"),
    ("Afebrile.", "Spiked to 102."),
    ("NPO", "Regular diet"),
    ("Na 139, K 4.1, Cr 0.9", "K 6.1"),
    ("She has a PICC in the arm for her home infusions.", "PICC removed."),
]

PROTECTED = [
    "ALL: penicillin, sulfa",
    "Allergies/ADRs: Penicillin\nSulfa\nCodeine",
    "ALLERGIES:\nFood: peanuts\nMedications: penicillin",
    "Penicillin causes hives.",
    "Does not want chest compressions.",
    "No acute events o/n.",
    "Fell out of bed at 0300.",
    "Overnight he became agitated. Required restraints.",
    "Got 40 mg IV Lasix.",
    "s/p 1u pRBC",
    "Underwent hemodialysis with 2 L removed.",
]

CONDENSED = {
    "an emptied section goes with its heading": (
        ["HPI:\nHe has gout.\n\nEXAM:\nToe is red.", "HPI:\nHe has gout.\n\nEXAM:\nGait is steady."],
        "EXAM:\nGait is steady.",
    ),
    "spacing stays as it was": (
        [
            "PLAN:\n- Rest\n- Ice the ankle\n\nCall us. Bring shoes.",
            "PLAN:\n- Use a brace\n- Ice the ankle\n\nCall us. Lose weight.",
        ],
        "PLAN:\n- Use a brace\n\nLose weight.",
    ),
    "a label stays for its new sentence": (
        ["Skin: No rash. Turgor is good.", "Skin: No rash. A bruise on the shin."],
        "Skin: A bruise on the shin.",
    ),
    "a sentence stays for the one that leans on it": (
        ["She has a murmur. He drove her here.", "She has a murmur. It is louder."],
        "She has a murmur. It is louder.",
    ),
    "two lines on one drug go together": (["Continue metformin 500 mg. Metformin is well tolerated."] * 3, ""),
    "a renumbered list": (
        ["PLAN:\n1. Low-salt diet\n2. Flu shot", "PLAN:\n1. Knee brace\n2. Low-salt diet\n3. Flu shot"],
        "PLAN:\n1. Knee brace",
    ),
    "a sentence ends after a unit": (
        ["Continue donepezil 10 mg. Driving was discussed.", "Continue donepezil 10 mg. Arrange an aide."],
        "Arrange an aide.",
    ),
    "signs in brackets start items": (["(-) fever\n(-) rash", "(+) fever\n(-) rash"], "(+) fever"),
    "an underlined heading goes with its line": (
        ["Diet\n====\nLow salt.\n\nGait\n====\nSlow.", "Diet\n====\nLow salt.\n\nGait\n====\nUses a cane."],
        "Gait\n====\nUses a cane.",
    ),
    "a vague sentence keeps its antecedent where it would seem to have another": (
        ["Head CT is done.\nLives alone.", "Chest CT is done. Head CT is done. Small hemorrhage.\nLives alone."],
        "Chest CT is done. Head CT is done. Small hemorrhage.",
    ),
    "a subject is no news while both lines stand": (
        ["Lungs are clear.", "Lungs are clear. Wheezes with exercise only.", "Lungs are clear."],
        "",
    ),
    "a dated procedure is history": (["Appendectomy was performed in 1998."] * 2, ""),
    "protection ends with its section": (
        ["ALLERGIES:\nCodeine.\n\nSOCIAL HISTORY:\nLives alone."] * 2,
        "ALLERGIES:\nCodeine.",
    ),
}


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("texts", STAYS_WHOLE.values(), ids=STAYS_WHOLE)
def test_stays_whole(texts, level):
    assert last_note(texts, level) == getattr(texts[-1], "text", texts[-1])


@pytest.mark.parametrize(("template", "earlier", "later"), OTHER_CONTEXT)
def test_the_same_words_stay_in_another_context_and_go_in_their_own(template, earlier, later):
    earlier, later = template.format(earlier), template.format(later)
    assert last_note([earlier, later], protect=False) == later
    assert last_note([later, later], protect=False) == ""


@pytest.mark.parametrize(("text", "between"), RETURNS)
def test_a_return_is_news_after_a_change_in_other_words(text, between):
    def with_consult(consult):
        notes = zip("abc", (text, consult, text), ("Progress", "Consult", "Progress"), strict=True)
        chart = [ChartNote(note_id, text, note_type=kind) for note_id, text, kind in notes]
        return last_note(chart, protect=False, confirms=False)

    for level in LEVELS:
        assert last_note([text, between, text], level, confirms=False) == text
    assert with_consult(between) == text
    assert with_consult("Called to confirm the appointment.") == ""


@pytest.mark.parametrize("text", PROTECTED)
def test_allergies_code_status_and_events_stay(text):
    assert last_note([text, text]) == text
    assert last_note([text, text], protect=False) == ""


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(("texts", "expected"), CONDENSED.values(), ids=CONDENSED)
def test_condensed(texts, expected, level):
    assert last_note(texts, level) == expected


def test_a_return_is_news_however_long_the_chart():
    others = [
        f"No chest pain.\nSeen in room {number} for pain of the chest wall, type {number}." for number in range(300)
    ]
    assert last_note([*others, "Has chest pain.", "No chest pain."]) == "No chest pain."


def test_a_long_note_of_near_copies_goes_when_it_is_copied_whole():
    text = " ".join(f"Glucose was {number} after lunch." for number in range(800))
    assert last_note([text, text], "exact", protect=False) == ""


def test_every_repeat_points_to_the_kept_sentence():
    spans = decide(["Has HTN.", "Has hypertension.", "Has hypertension.", "Has HTN."])
    assert [(span.kind, span.source_note_id) for span in spans] == [("equivalent", "n0")] * 2 + [("exact", "n0")]


def test_a_change_points_to_the_latest_value():
    doses = [f"Takes sertraline {dose} mg." for dose in (50, 100, 50)]
    assert [(span.kind, span.removed, span.source_note_id) for span in decide(doses)] == [
        ("changed", False, "n0"),
        ("changed", False, "n1"),
    ]


def test_a_form_field_is_one_span():
    spans = decide(["Tobacco: no\nHome: flat", "Tobacco: yes\nHome: flat"])
    assert [(span.kind, span.text.strip(), span.source_start) for span in spans] == [
        ("changed", "Tobacco: yes", 0),
        ("exact", "Home: flat", 12),
    ]


def test_a_site_extends_the_word_lists(tmp_path):
    (tmp_path / "abbreviations.txt").write_text("wound care nurse | wcn\n")
    (tmp_path / "protected.txt").write_text("topic | difficult airway\n")
    texts = ["Sees the wound care nurse.\nHas a difficult airway.", "Sees the WCN.\nHas a difficult airway."]
    assert last_note(texts, "equivalent") == "Sees the WCN."
    assert last_note(texts, "equivalent", word_lists=tmp_path) == "Has a difficult airway."
    assert rules_for("equivalent", tmp_path).fingerprint != rules_for("equivalent").fingerprint


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("protect.txt", "topic | airway", "protect.txt, which is no word list"),
        ("protected.txt", "topics | airway", "no list called 'topics'"),
        ("protected.txt", "airway", "line 1: found 1 cells"),
        ("sections.txt", "list | devices |", "the role 'list'"),
    ],
)
def test_a_word_list_that_would_go_unread_is_refused(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ClinstsError, match=message):
        rules_for("exact", tmp_path)


def test_a_change_to_one_drug_is_no_news_of_another_with_the_same_route():
    first = "PLAN:\n- Digoxin 125 mcg by mouth daily\n- Sertraline 50 mg by mouth daily"
    second = "PLAN:\n- Digoxin 250 mcg by mouth daily\n- Sertraline 50 mg PO qd"
    assert last_note([first, second], "equivalent") == "PLAN:\n- Digoxin 250 mcg by mouth daily"
