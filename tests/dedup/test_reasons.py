"""Each rule by its name. All charts are model-written."""

import pytest

from clinsts.dedup.reasons import Reason
from clinsts.dedup.spans import ChartNote
from clinsts.meaning.veto import Fact
from clinsts.text.wordlists import read_rows, split_cell
from tests.dedup.charts import as_notes, decide

HOME = "She lives in a ground-floor flat with her sister."
DOSES = "Apixaban 5 mg twice daily\nMetformin 500 mg twice daily"
REPORT = (
    "The liver is of normal size and has no focal lesion. The bile ducts are slender and the portal vein is patent."
)


def twice(text):
    return [text, text]


def typed(*notes):
    return [ChartNote(f"n{index}", text, note_type=kind) for index, (kind, text) in enumerate(notes)]


def around(statement, between):
    """A statement, a note of another kind, and the statement again."""
    return typed(("Ward", statement), ("Consult", between), ("Ward", statement))


def problem(*names):
    return [f"A/P:\n# {name}\n- Recheck in the clinic" for name in names]


def span_of(texts, part, level="equivalent", **settings):
    last = as_notes(texts)[-1].note_id
    (span,) = (span for span in decide(texts, level, **settings) if span.note_id == last and part in span.text)
    return span


REMOVED = [
    ("copied", twice(HOME), HOME),
    ("copied", ["A/P:\n# Gout\n- Low-purine diet", "A/P:\n# Gout, improving\n- Low-purine diet"], "Low-purine"),
    ("copied", problem("HTN", "Hypertension"), "Recheck"),
    ("copied", twice("Background: She fell from a ladder and broke her wrist."), "ladder"),
    ("copied", twice("Assessment:\n# Gout\n# Anemia"), "Anemia"),
    ("copied", twice("Had a stent placed on 3/4."), "stent"),
    ("copied", twice("Plan:\n- Transfuse for Hgb under 7"), "Transfuse"),
    ("other_source", typed(("Intake", f"Social history:\n{HOME}"), ("Consult", f"Social history:\n{HOME}")), HOME),
    (
        "other_source",
        typed(
            ("Radiology", f"ULTRASOUND\nFINDINGS:\n{REPORT}"),
            ("Ward", f"Imaging:\nDone on arrival.\n{REPORT}\nPlan:\nRest"),
        ),
        "bile",
    ),
    ("empty_heading", twice(f"Social history:\n{HOME}"), "Social history"),
]
KEPT = [
    ("protected", twice("Allergies:\n- codeine"), "codeine"),
    ("protected", twice("Allergies:\nMedications:\n- codeine"), "codeine"),
    ("protected", twice("Thrombolysis is contraindicated."), "Thrombolysis"),
    ("protected", twice("Avoid ibuprofen."), "ibuprofen"),
    ("event", twice("Pulled out his cannula."), "cannula"),
    ("event", twice("Interval events:\nSeizure in the shower.\nSitter at the bedside."), "Seizure"),
    ("event", twice("Plan:\n- Go up on glargine by another 4 units"), "glargine"),
    ("event", twice("Plan:\n- Order a chest film"), "film"),
    ("measurement", twice("Potassium 6.1"), "Potassium"),
    ("measurement", twice("Weight: 91 kg standing"), "Weight"),
    ("measurement", twice("Site | Pulse\nAnkle | absent"), "Ankle"),
    ("finding", twice("CT HEAD\nFINDINGS:\nThe ventricles are small."), "ventricles"),
    ("unsure", twice("Telemetry:\nLong run of torsades."), "torsades"),
    ("return", ["Nil by mouth.", "Tolerating soup.", "Nil by mouth."], "Nil"),
    ("return", around("On apixaban.", "Apixaban held."), "apixaban"),
    ("return", around("On apixaban.", "Hold the following:\n- apixaban\n- metformin"), "apixaban"),
    ("return", around("On apixaban.", "Discontinued Medications:\napixaban"), "apixaban"),
    ("return", around("On furosemide 40 mg by mouth daily.", "Furosemide 40 mg IV daily."), "mouth"),
    ("return", around("Right pupil is fixed and dilated.", "Pupils are equal, round and reactive."), "fixed"),
    ("return", around("She is tolerating a regular diet without nausea.", "Made NPO after emesis."), "diet"),
    ("other_heading", [f"{verb} these at discharge\n{DOSES}" for verb in ("Continue", "Stop")], "Metformin"),
    (
        "other_heading",
        [f"<ul><li>{drug}<ul><li>For 14 days</li></ul></li></ul>" for drug in ("Cefepime", "Zosyn")],
        "14",
    ),
    ("context", ["Takes warfarin.", "Takes warfarin.\nWill discontinue given bleeding."], "warfarin"),
    ("context", ["Plan:\n- Warfarin for her valve", "Plan:\n- Warfarin for her valve\n- Now 2 mg at night"], "valve"),
    ("context", [f"Plan:\n- Apixaban 5 mg\n- Metformin 1 g{end}" for end in ("", "\n- Stop both today")], "Apixaban"),
    ("markup", [f"{tag}<p>Bed rest.</p><p>Soft diet.</p><p>Ice.</p>" for tag in ("", "<s>")], "diet"),
    ("other_heading", ["Family history:\nGlaucoma.", "Past surgical history:\nGlaucoma."], "Glaucoma"),
    ("other_heading", ["A/P:\n# Ulcer, heel\n- Foam dressing", "A/P:\n# Ulcer, sacrum\n- Foam dressing"], "Foam"),
    ("other_heading", problem("Sepsis", "Sepsis, not confirmed"), "Recheck"),
    ("other_heading", problem("Cellulitis, left leg", "Cellulitis, right leg"), "Recheck"),
    ("other_heading", problem("Steroids", "Steroids, stopped"), "Recheck"),
    ("other_heading", problem("Warfarin, 5 mg", "Warfarin, 2 mg"), "Recheck"),
    ("other_heading", typed(("Intake", f"Family history:\n{REPORT}"), ("Ward", f"Imaging:\n{REPORT}")), "bile"),
    ("other_heading", typed(("Intake", f"Imaging, left:\n{REPORT}"), ("Ward", f"Imaging, right:\n{REPORT}")), "bile"),
    ("other_subject", [f"{who} has gout. Drinks wine. Smokes cigars." for who in ("Father", "Son")], "cigars"),
    ("other_subject", [f"Exam:\nThe {side} foot is warm.\nNails are trim." for side in ("left", "right")], "Nails"),
    ("moved", ["Plan:\n- Try a splint\n- Refer for surgery", "Plan:\n- Refer for surgery\n- Try a splint"], "splint"),
    ("after_change", [HOME, f"The cough is back. {HOME}"], HOME),
    ("before_change", [f"Has gout. Has asthma. {HOME}", f"Has acne. Has asthma. {HOME} Keeps bees."], HOME),
    ("context", ["Takes warfarin.", "Takes warfarin. We will stop this."], "warfarin"),
    ("context", [f"Plan:\n- Splint the wrist{end}" for end in ("", "\n- It must stay dry")], "Splint"),
    ("context", ["Plan:\n- Swab the heel", "Plan:\n- Chest film\n- Swab the heel\n- Results pending"], "Swab"),
    ("whole_list", [f"Meds:\n- senna\n  - with water\n- warfarin {n} mg" for n in (5, 2)], "senna"),
    ("whole_list", ["Lines:\n- Foley\n- Port", "Lines:\n- Foley"], "Foley"),
    ("markup", twice("She has <b>gout. She has</b> asthma."), "gout"),
    ("in_error", [HOME, ChartNote("wrong", HOME, True)], HOME),
]
CHANGED = [
    ("drug", "Takes aspirin daily.", "Takes aspirin and warfarin daily."),
    ("number", "Takes warfarin 5 mg daily.", "Takes warfarin 2 mg daily."),
    ("unit", "Review the wound in 2 days.", "Review the wound in 2 weeks."),
    ("negation", "The calf is tender.", "The calf is not tender."),
    ("directions", "Takes ondansetron 4 mg PO.", "Takes ondansetron 4 mg IV."),
    ("side", "Pain in the left calf.", "Pain in the right calf."),
    ("person", "I prefer early surgery.", "She prefers early surgery."),
    ("tense", "She is on warfarin.", "She was on warfarin."),
    ("term", "Mild stenosis of the aortic valve.", "Severe stenosis of the aortic valve."),
    ("order", "Dizziness began after the fall.", "The fall began after dizziness."),
]


@pytest.mark.parametrize(("reason", "texts", "part"), REMOVED)
def test_why_a_repeat_goes(reason, texts, part):
    span = span_of(texts, part)
    assert (span.removed, span.reason) == (True, reason)


@pytest.mark.parametrize(("reason", "texts", "part"), KEPT)
def test_why_a_repeat_stays(reason, texts, part):
    span = span_of(texts, part)
    assert (span.kind, span.removed, span.reason, span.source_note_id) == ("kept", False, reason, "n0")


@pytest.mark.parametrize(("reason", "texts", "part"), KEPT)
def test_no_protect_lifts_one_rule_alone(reason, texts, part):
    lifted = reason in ("protected", "event", "measurement", "finding", "unsure")
    assert span_of(texts, part, protect=False).removed == lifted


@pytest.mark.parametrize(("fact", "earlier", "later"), CHANGED)
def test_a_change_names_its_fact(fact, earlier, later):
    span = span_of([earlier, later], later, "semantic")
    assert (span.kind, span.reason) == ("changed", fact)


@pytest.mark.parametrize("words", [row[1] for row in read_rows("clinsts.dedup", "subjects.txt", 2)])
def test_each_row_of_subjects_makes_a_return(words):
    first, *_, last = split_cell(words)
    statement = f"Baseline {first}."
    assert span_of(around(statement, "Keeps bees."), first).removed
    assert span_of(around(statement, f"Marked {last}."), first).reason == "return"


def test_a_near_copy_that_the_verifier_refuses_is_a_change_of_meaning():
    texts, part = ["The cough is caused by reflux.", "The reflux is due to cough."], "due to"
    assert span_of(texts, part, "semantic", confirms=False).reason == "meaning"


def test_every_name_has_a_case():
    assert {case[0] for case in REMOVED + KEPT} | {"no_longer_listed", "shared_template"} == set(Reason)
    assert {case[0] for case in CHANGED} | {"meaning"} == set(Fact)


@pytest.mark.parametrize("level", ["exact", "equivalent", "semantic"])
@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("A/P:\n# HTN\n- ", "A/P:\n# HTN, uncontrolled\n- "),
        ("Medications:\n", "Current Medications:\n"),
        ("Ward drugs:\n", "Scheduled medicines:\n"),
        ("3/1: Seen in clinic. ", "3/9: Seen in clinic. "),
        ("Plan:\n3/1\n", "Plan:\n3/9\n"),
    ],
)
def test_a_changed_dose_is_marked_under_a_reworded_heading(earlier, later, level):
    span = span_of([f"{earlier}Lisinopril 10 mg daily", f"{later}Lisinopril 20 mg daily"], "20 mg", level)
    assert (span.kind, span.reason, span.source_start) == ("changed", "number", len(earlier))


def test_a_dropped_item_is_an_empty_span_that_points_to_where_it_is_written_out():
    whole = "Medications:\n- aspirin 81 mg daily\n- warfarin 5 mg daily\n- senna at night"
    last = whole.replace("- warfarin 5 mg daily\n", "")
    (span,) = (span for span in decide([whole, whole, last]) if span.kind == "dropped")
    at = last.index("\n- senna")
    assert span[:7] == ("n2", at, at, "", "dropped", False, None)
    assert (span.source_note_id, span.reason) == ("n0", "no_longer_listed")
    assert whole[span.source_start : span.source_end] == "- warfarin 5 mg daily"


@pytest.mark.parametrize(
    ("template", "item"),
    [
        ("Medications: aspirin 81 mg daily; {}senna at night", "warfarin 2,5 mg (Mon; Fri); "),
        ("Medications:\naspirin 81 mg daily, {}senna at night", "warfarin 5 mg daily, "),
        ("Medications: {}morphine IR 15 mg PRN, senna daily", "morphine ER 30 mg BID, "),
        ("Medications: metformin 500 mg BID{}", " and warfarin 5 mg daily"),
        (f"{HOME}\n\n{{}}Diet: soft", "Infusions: norepinephrine 0.1 mcg/kg/min\n"),
        ("Safety: low bed, {}night light, floor mat", "chair alarm, "),
        ("A/P:\n# Gout\nLow-purine diet.\n{}# Asthma\nInhaler technique is good.", "# Anemia\n"),
    ],
)
def test_an_item_of_a_list_on_one_line_or_a_problem_is_dropped(template, item):
    earlier = template.format(item)
    (span,) = (span for span in decide([earlier, template.format("")]) if span.kind == "dropped")
    assert earlier[span.source_start : span.source_end] == item.removeprefix(" and ").rstrip(";, \n")


def test_the_entries_of_a_list_that_went_whole_are_dropped():
    earlier = "Scheduled Meds:\n- senna at night\nContinuous Infusions:\n- heparin 18 units/kg/hr"
    spans = decide([earlier, "Scheduled Meds:\n- senna at night"])
    dropped = [earlier[span.source_start : span.source_end] for span in spans if span.kind == "dropped"]
    assert dropped == ["Continuous Infusions:", "- heparin 18 units/kg/hr"]


@pytest.mark.parametrize(
    "later", ["Anticoagulation:\n- Continue aspirin and warfarin", "- Continue aspirin\n- Continue warfarin"]
)
def test_what_only_moved_or_was_split_is_not_dropped(later):
    plan = "Plan:\n- Sit out of bed\n"
    spans = decide([f"{plan}- Continue aspirin and warfarin", plan + later])
    assert "dropped" not in {span.kind for span in spans}


def test_a_value_that_changed_column_in_html_stays():
    table = "<table><tr><td>Drug</td><td>Active</td><td>Held</td></tr><tr><td>Warfarin</td>{}</tr></table>"
    texts = [table.format(cells) for cells in ("<td>X</td><td></td>", "<td></td><td>X</td>")]
    assert not any(span.removed for span in decide(texts, protect=False))


def test_two_labels_on_a_line_after_a_lone_row():
    text = "Na | K | Cl\nAssessment: Plan:\nRest at home."
    assert span_of([text, f"{text}\nNew cough."], "Rest").removed


def test_a_section_that_is_written_anew_drops_nothing():
    assert decide(["Events:\n- Fell in the shower", "Events:\n- Ate a full breakfast"]) == []


class TestBase:
    WARD = "Ward round\nExam:\nThe wound is dry.\nPlan:\n- Sit out of bed"
    OTHER = "Ward round\nExam:\nSkin edges gape.\nPlan:\n- Pack with gauze"

    def test_kinds_interleave(self):
        assert span_of([self.WARD, "Dietitian review\nIntake:\nHalf of lunch.", self.WARD], "dry").removed

    def test_the_latest_of_a_kind_wins_over_the_most_similar(self):
        assert span_of([self.WARD, self.OTHER, self.WARD], "dry").reason == "return"

    def test_the_type_tells_kinds_apart_that_look_alike(self):
        assert span_of(typed(("Surgery", self.WARD), ("Nursing", self.OTHER), ("surgery", self.WARD)), "dry").removed

    def test_the_type_joins_notes_that_look_different(self):
        notes = typed(("Surgery", self.WARD), ("Surgery", "Skin edges gape."), ("Surgery", self.WARD))
        assert span_of(notes, "dry").reason == "return"

    def test_the_author_tells_kinds_apart_that_share_a_form_but_no_text(self):
        texts = zip((self.WARD, self.OTHER, self.WARD), ("7", "8", "7"), strict=True)
        assert span_of([ChartNote(f"n{i}", text, author=who) for i, (text, who) in enumerate(texts)], "dry").removed

    @pytest.mark.parametrize(
        "withdrawn",
        [ChartNote("wrong", OTHER, True), f"Status: Cancelled\n{OTHER}", f"{OTHER}\n{HOME}\nDRAFT - not signed"],
    )
    def test_a_note_in_error_is_no_base(self, withdrawn):
        assert span_of([self.WARD, withdrawn, self.WARD], "dry").source_note_id == "n0"

    @pytest.mark.parametrize(
        ("closing", "is_draft"),
        [
            ("This note is a draft.", True),
            ("*** UNSIGNED ***", True),
            ("Status: preliminary", True),
            ("Consent not signed.", False),
            ("Blood cultures preliminary.", False),
            ("Sent to the family doctor but not signed, to save time.", False),
        ],
    )
    def test_closing_words_make_a_draft_only_as_a_stamp_on_the_note(self, closing, is_draft):
        first = f"{self.WARD}\n{HOME}\n\n{closing}"
        assert any(span.removed for span in decide([first, first], "equivalent")) != is_draft
