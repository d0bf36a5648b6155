"""Which pairs of sentences each level takes for the same. All pairs are model-written."""

import pytest

from clinsts.meaning.terms import Weight
from clinsts.text.cues import SIDES
from clinsts.text.vocabulary import read_lists
from tests.dedup.charts import decide, rules_for

EXACT = [
    ("The wound is healing well.", "the  wound is\nHEALING well."),
    ("- Walk twice a day", "3. Walk twice a day"),
    ("He has a long history of a well-healed ulcer.", "He has a long history of a well-\nhealed ulcer."),
]
EQUIVALENT = [
    ("Senna two tablets by mouth twice daily.", "Senna 2 tabs p.o. b.i.d."),
    ("Levothyroxine 0.05 mg daily.", "Synthroid 50 mcg once a day."),
    ("Continue atorvastatin (Lipitor) 40 mg nightly.", "Continue atorvastatin 40 mg nightly."),
    ("Ceftriaxone 1 g every 24 hours.", "Ceftriaxone 1,000mg q24h."),
    ("Haloperidol .5 mg at bedtime.", "Haloperidol 0.50 mg qhs."),
    ("The patient has a history of hypertension and atrial fibrillation.", "Pt has hx of HTN & AFib."),
    ("She is a 61-year-old with pain in the left knee for three weeks.", "61 yo w/ pain in L knee x 3 wks."),
    ("Ice for 10 to 15 minutes.", "Ice for 10 - 15 mins"),
    ("Sleep has been poor for more than a month.", "Sleep has been poor for >1 mo."),
    ("There is no swelling of the ankles.", "No swelling of ankles."),
    ("Medical reasoning: She is doing well.", "MEDICAL REASONING - she is doing well"),
    ("A splint was applied.", "Splint applied."),
    ("Cough began 3/7 ago; review in 2/52.", "Cough began three days ago; review in two weeks."),
    ("Fusion at L4-L5 on 03-04-2019.", "Fusion at L4-5 on 3/4/2019."),
    ("He doesn’t smoke.", "He does not smoke."),
    ("She denies nausea, vomiting or diarrhea.", "She denies diarrhea, nausea or vomiting."),
    ("No chest pain or back pain.", "No back pain or chest pain."),
    ("She has a bruit, and no rash is noted.", "Bruit, and no rash."),
    ("The patient was advised to rest.", "Patient advised to rest."),
    ("He does drink coffee at this time.", "Drinks coffee."),
    ("Hemoglobin A1c and Pap smear are due.", "HbA1c and Pap are due."),
    ("Had two pneumonias.", "Had 2 PNAs."),
    ("Stage III, found on October 6, 2015.", "Stage 3, found on 10/06/15."),
    ("A bone cyst of 1.3 cm on the left.", "A bone cyst of 13 mm on the L."),
    ("Post-traumatic arthritis of the ankle joint.", "Posttraumatic arthritis of the ankle joint."),
    ("Pain of 6 out of 10 for two and a half weeks.", "Pain of 6/10 x 2.5 wks."),
]
REWORDED = [
    ("We will repeat the film in a month.", "Repeat the film in a month."),
    ("The rash is unchanged by the cream.", "The rash is not changed by the cream."),
    ("X-ray of the knee shows spurs.", "Spurs are seen on knee x-ray."),
    ("Tender at the radio-ulnar joint.", "Tender at the radioulnar joint."),
    ("He reports that the pain is worse with walking.", "He says walking aggravates the pain."),
    ("If the rash spreads, call the office.", "Contact the clinic if the rash spreads."),
    ("Neck pain eased after an ACDF.", "Neck pain eased after an anterior cervical discectomy and fusion."),
    ("She denies trouble swallowing.", "She reports no dysphagia."),
    ("He denies numbness of the hands.", "His hands are not numb."),
    ("I advised him to stop smoking.", "I told him to quit smoking."),
    ("The cough is caused by reflux.", "The cough is due to reflux."),
]
CHANGED = {
    "number": [
        ("Warfarin 2.5 mg daily.", "Warfarin 25 mg daily."),
        ("Base excess -3.", "Base excess 3."),
        ("T-score - 2.5 at the hip.", "T-score 2.5 at the hip."),
        ("Titer is 1:40.", "Titer is 1 40."),
        ("Count was 10² per mL.", "Count was 102 per mL."),
        ("Coded as 250.0 on the claim.", "Coded as 250.00 on the claim."),
        ("Height 5'10\".", "Height 5\"10'."),
        ("Increase the dose by 10 mg.", "Increase the dose to 10 mg."),
        ("Repeat the film in 2 weeks.", "Repeat the film for 2 weeks."),
        ("Drinks over 6 beers on weekends.", "Drinks 6 beers on weekends."),
        ("There is a nodule in the thyroid.", "There are nodules in the thyroid."),
        ("Take 1 tablet every 2 hours.", "Take 2 tablets every 1 hour."),
        ("Take 1/2 tablet at night.", "Take 1-2 tablets at night."),
    ],
    "unit and directions": [
        ("Levothyroxine 50 mcg daily.", "Levothyroxine 50 mg daily."),
        ("Cefazolin 1-2 g daily.", "Cefazolin 1-2000 mg daily."),
        ("Metoprolol 25 mg twice daily.", "Metoprolol 25 mg every 12 hours."),
        ("Ondansetron 4 mg IV.", "Ondansetron 4 mg PO."),
        ("Oxycodone 5 mg every 6 hours as needed.", "Oxycodone 5 mg every 6 hours."),
        ("Insulin lispro 4 units at 8 am.", "Insulin lispro 4 units at 8."),
        ("Take naproxen with food.", "Take naproxen without food."),
        ("Take ibuprofen or acetaminophen.", "Take ibuprofen and acetaminophen."),
    ],
    "drug": [
        ("Continue hydroxyzine.", "Continue hydralazine."),
        ("Continue Toprol XL 50 mg.", "Continue Lopressor 50 mg."),
        ("Continue metoprolol succinate.", "Continue metoprolol."),
        ("Continue Synthroid.", "Continue Levoxyl."),
        ("Switched from Synthroid to levothyroxine.", "Switched from levothyroxine to Synthroid."),
        ("Needs brand name Keppra.", "Needs brand name levetiracetam."),
        ("Takes vitamin A.", "Takes a vitamin."),
        ("Methotrexate 12 mg IT weekly.", "Methotrexate 12 mg weekly."),
    ],
    "negation and certainty": [
        ("No fever, cough.", "No fever; cough."),
        ("No fever, has cough.", "No fever or cough."),
        ("No, pain at rest.", "No pain at rest."),
        ("She denies headache but has neck pain.", "She has headache but denies neck pain."),
        ("He is able to bear weight.", "He is unable to bear weight."),
        ("?pneumonia on the film.", "Pneumonia on the film."),
        ("Rule out appendicitis.", "Appendicitis."),
        ("This is likely viral.", "This is possibly viral."),
        ("Consider a stress test.", "Obtain a stress test."),
        ("He had non-operative treatment.", "He was treated operatively."),
        ("Negative fever, some sneezing.", "Some fever, negative sneezing."),
        ("She has been in the boot.", "She has been out of the boot."),
        ("He is dizzy and is not tired.", "He is not dizzy and is tired."),
        ("Blood type O-", "Blood type O"),
        ("+ fever, - chills", "+ fever, chills"),
        ("Obtain an ultrasound + biopsy.", "Obtain an ultrasound +/- biopsy."),
        ("Obtain an ultrasound + biopsy.", "Obtain an ultrasound +- biopsy."),
        ("Obtain an ultrasound + biopsy.", "Obtain an ultrasound -/+ biopsy."),
        ("Obtain an ultrasound and biopsy.", "Obtain an ultrasound ± biopsy."),
        ("Babinski +/+ on testing.", "Babinski +/- on testing."),
        ("Babinski -/- on testing.", "Babinski -/+ on testing."),
        ("Exam shows (- rebound).", "Exam shows (rebound)."),
        ("r/o MI with serial troponins.", "Ruled out MI with serial troponins."),
        ("She has dementia.", "There is a question of dementia."),
        ("The fracture is nondisplaced.", "There is no displaced fracture."),
        ("The abdomen is nontender and distended.", "The abdomen is not tender or distended."),
        ("Tumor is HER2+.", "Tumor is HER2-."),
    ],
    "side and site": [
        ("Pain in the left calf.", "Pain in the right calf."),
        ("Pain in the knee.", "Pain in both knees."),
        ("Weakness of the leg.", "Weakness of the legs."),
        ("Numbness of the foot.", "Numbness of the feet."),
        ("Cysts in the kidney.", "Cysts in the kidneys."),
        ("Reflexes are brisker on the left than the right.", "Reflexes are brisker on the right than the left."),
        ("Stage I ulcer of the heel.", "Stage ulcer of the heel."),
        ("She will have an EGD.", "She will have an ERCP."),
        ("Tender at the costovertebral angle.", "Tender at the CVA."),
        ("Follow up with Dr. Aaaa in cardiology.", "Follow up with Dr. Bbbb in cardiology."),
        ("Pain with resisted pronation.", "Pain with resisted supination."),
        ("Followed for multiple sclerosis.", "Followed for MS."),
    ],
    "tense": [
        ("She is on warfarin.", "She was on warfarin."),
        ("She was on warfarin.", "On warfarin."),
        ("Stop metformin.", "Stopped metformin."),
        ("He smokes cigars.", "He smoked cigars."),
        ("He has chest pain.", "He had chest pain."),
        ("Will obtain an echocardiogram.", "Obtained an echocardiogram."),
        ("Obtain an echocardiogram.", "Had an echocardiogram."),
        ("He has to be on prophylaxis.", "He used to be on prophylaxis."),
        ("She underwent computed tomography.", "She will undergo computed tomography."),
        ("He was intubated.", "He is intubated."),
        ("He has to have surgery.", "He has had surgery."),
        ("She will take the inhaler.", "She takes the inhaler."),
        ("He will quit smoking.", "Quit smoking."),
    ],
    "person": [
        ("Mother has glaucoma.", "She has glaucoma."),
        ("His wife says he fell.", "His wife says she fell."),
        ("He hit a cyclist.", "He was hit by a cyclist."),
        ("She was referred to cardiology.", "She was referred by cardiology."),
        ("I will call the patient with results.", "Patient will call me with results."),
        ("I prefer surgery.", "She prefers surgery."),
        ("Has assaulted twice.", "Was assaulted twice."),
    ],
    "one place in a copied sentence": [
        ("There is fluid in the lung.", "There is fluid around the lung."),
        ("Blood in the stool.", "Blood on the stool."),
        ("She was evaluated for stroke.", "She was treated for stroke."),
        ("She has kidney disease.", "She has signs of kidney disease."),
        ("He is on dialysis.", "He has been on dialysis."),
        ("Cardiology to see.", "Cardiology has seen."),
        ("He had a heart test.", "He had a heart procedure."),
        ("He has a fever.", "He feels he has a fever."),
    ],
    "order and added facts": [
        ("Mild stenosis and severe regurgitation.", "Severe stenosis and mild regurgitation."),
        ("Dizziness began after the fall.", "The fall began after dizziness."),
        ("Cough due to reflux.", "Reflux due to cough."),
        ("Use guaifenesin for cough and ibuprofen for fever.", "Use guaifenesin for fever and ibuprofen for cough."),
        ("Leaks when going from sitting to standing.", "Leaks when going from standing to sitting."),
        ("Sleeps better in the lab than at home.", "Sleeps better at home than in the lab."),
        ("She has a cough.", "She has a cough and hemoptysis."),
        ("History of HTN, CKD and gout.", "History of HTN, AS, CKD and gout."),
        ("Admitted with ascites.", "Admitted with HE, ascites."),
        ("Mild nausea and vomiting.", "Mild vomiting and nausea."),
        ("If the CT is normal, we will get an EEG.", "We will get a CT if the EEG is normal."),
        ("He fell and fainted.", "He fainted and fell."),
        ("The cough improved, then worsened.", "The cough worsened, then improved."),
        ("Pain with walking and numbness at rest.", "Numbness with walking and pain at rest."),
        ("History of full-time employment, stress.", "History of part-time employment, full-time employment, stress."),
        ("He has knee pain and hip stiffness.", "He has knee pain, hip pain and hip stiffness."),
        ("We will get a biopsy.", "We will get a biopsy and imaging."),
        ("He went up the stairs with pain.", "He went up the stairs with increased pain."),
    ],
    "cause, condition and intent": [
        ("Return when the swelling goes down.", "Return if the swelling goes down."),
        ("She will move in with her son.", "She plans to move in with her son."),
        ("He intends to quit smoking.", "He will quit smoking."),
        ("He was seen for pneumonia.", "He was admitted for pneumonia."),
    ],
}


def removed_as(earlier, later, level):
    spans = decide([f"HPI:\n{earlier}", f"HPI:\n{later}"], level, protect=False)
    return [span.kind for span in spans if span.removed and span.kind != "layout"]


@pytest.mark.parametrize(
    ("earlier", "later", "kind"),
    [
        (*pair, kind)
        for kind, pairs in (("exact", EXACT), ("equivalent", EQUIVALENT), ("semantic", REWORDED))
        for pair in pairs
    ],
)
def test_a_repeat_goes_from_its_level_up(earlier, later, kind):
    levels = ["exact", "equivalent", "semantic"]
    expected = [[kind] if levels.index(level) >= levels.index(kind) else [] for level in levels]
    assert [removed_as(earlier, later, level) for level in levels] == expected


@pytest.mark.parametrize(("a", "b"), [pair for pairs in CHANGED.values() for pair in pairs])
def test_a_changed_fact_stays_whatever_the_models_say(a, b):
    assert removed_as(a, b, "semantic") == removed_as(b, a, "semantic") == []


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Left knee pain and swelling.", "Swelling and left knee pain."),
        ("Fever and cough for a week.", "Cough and fever for a week."),
        ("Diabetes, hypertension controlled.", "Hypertension, diabetes controlled."),
        ("Productive cough and wheeze.", "Productive wheeze and cough."),
    ],
)
def test_a_list_whose_order_may_matter_is_not_equivalent(a, b):
    assert removed_as(a, b, "equivalent") == []


def test_no_critical_word_is_excused_by_a_listed_word_with_the_same_stem():
    rules, lists = rules_for("semantic"), read_lists("clinsts.meaning", "words.txt", None)
    words = lists["critical"] | SIDES | rules.vocabulary.relatives | {"may", "stop", "hold", "new"}
    terms = {word: rules.claims.read(rules.spellings.read(word, [])).terms[0] for word in words}
    assert [word for word, term in sorted(terms.items()) if term.weight is not Weight.FACT] == []
