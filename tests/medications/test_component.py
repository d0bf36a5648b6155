import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from clinsts.errors import ClinstsError
from clinsts.medications.extraction import Extractor
from clinsts.ontology import open_ontology

STEPS = ("clinsts_layout", "clinsts_drugs", "clinsts_directions", "clinsts_status")
TEXT = "Boston: prednisone 40 mg daily for 3 days, then 20 mg, and aspirin81mg."


@pytest.fixture(scope="module")
def spacy():
    import spacy

    return spacy


@pytest.fixture(scope="module")
def nlp(spacy):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "Boston"}])
    nlp.add_pipe("clinsts_medications")
    return nlp


def test_annotates_beside_the_users_own_components(nlp, extract):
    doc = nlp(TEXT)
    spans = doc.spans["medications"]
    assert doc._.medications == [span._.medication for span in spans] == extract(TEXT)
    assert (spans[0].text, spans[0].label_, spans[0].kb_id_) == ("prednisone", "MEDICATION", "8640")
    assert [(entity.text, entity._.medication) for entity in doc.ents] == [("Boston", None)]
    assert nlp("")._.medications == []


def test_docs_survive_serialisation(spacy, nlp, extract):
    from spacy.tokens import Doc, DocBin

    doc, vocab = nlp(TEXT), spacy.vocab.Vocab()
    [from_bin] = DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(vocab)
    assert from_bin._.medications == Doc(vocab).from_bytes(doc.to_bytes())._.medications == extract(TEXT)


def test_a_doc_of_a_newer_format_is_refused(nlp):
    doc = nlp(TEXT)
    doc.spans["medications"].attrs["format"] += 1
    with pytest.raises(ClinstsError, match="Upgrade"):
        _ = doc._.medications


def test_a_saved_pipeline_brings_its_ontology_and_directions(spacy, extract, tmp_path):
    site = tmp_path / "site"
    open_ontology("starter").snapshot().save(site)
    (site / "directions.txt").write_text("frequency | 2 times a day | 2 | bis die |\n")
    nlp = spacy.blank("en")
    nlp.add_pipe("clinsts_medications", config={"ontology": str(site), "word_lists": str(site)})
    nlp.to_disk(tmp_path / "pipeline")
    shutil.rmtree(site)
    spacy.load(tmp_path / "pipeline").to_disk(tmp_path / "pipeline")
    loaded = spacy.load(tmp_path / "pipeline")
    assert loaded(TEXT)._.medications == extract(TEXT)
    assert loaded("Lasix bis die")._.medications[0].per_day == 2


def test_a_memory_zone_leaves_no_strings_and_the_results_outlive_it(nlp):
    before = len(nlp.vocab.strings)
    with nlp.memory_zone():
        results = [doc._.medications for doc in nlp.pipe(f"word{n} Lasix {n} mg" for n in range(1, 200))]
    assert len(nlp.vocab.strings) == before
    assert [medication.strength for [medication] in results] == list(range(1, 200))


NOTE = "Allergies: codeine\n\nPlan:\n1. Stop Lasix 20&nbsp;mg bis die. Start aspirin.\n2. Warfarin parked"


@pytest.fixture(scope="module")
def steps(spacy, tmp_path_factory):
    """The four components, saved with a site's lists and loaded again once those are gone."""
    site, saved = tmp_path_factory.mktemp("site"), tmp_path_factory.mktemp("saved")
    (site / "directions.txt").write_text("frequency | 2 times a day | 2 | bis die |\n")
    (site / "status.txt").write_text("parked | held | |\n")
    nlp = spacy.blank("en")
    for step in STEPS:
        nlp.add_pipe(step, config={} if step == "clinsts_directions" else {"word_lists": str(site)})
    nlp.to_disk(saved)
    shutil.rmtree(site)
    return spacy.load(saved)


def test_the_four_steps_give_sections_sentences_and_all_values(steps):
    doc = steps(NOTE)
    assert [(span.label_, span.text[:5]) for span in doc.spans["sections"]] == [
        ("allergies", "Aller"),
        ("plan", "Plan:"),
    ]
    assert doc.spans["medications"][2].sent.text.startswith("Start aspirin.")
    assert [(each.status, each.daily_mg) for each in doc._.medications] == [
        ("allergy", None),
        ("stopped", 40),
        ("started", None),
        ("held", None),
    ]


def test_a_doc_can_be_stored_between_steps(spacy, steps):
    with steps.select_pipes(disable=STEPS[2:]):
        stored = steps(NOTE).to_bytes()
    doc = spacy.tokens.Doc(steps.vocab).from_bytes(stored)
    assert {each.status for each in doc._.medications} == {None}
    for step in STEPS[2:]:
        doc = steps.get_pipe(step)(doc)
    assert doc._.medications == steps(NOTE)._.medications


@pytest.mark.parametrize("step", STEPS[1:])
def test_a_step_out_of_order_names_the_one_that_it_needs(spacy, step):
    nlp = spacy.blank("xx")
    with pytest.raises(ClinstsError, match=f"{step} needs clinsts_"):
        nlp.add_pipe(step)
        nlp("aspirin")


@pytest.fixture(scope="module")
def corpus_pipeline(lexicon):
    from clinsts.medications.component import build_pipeline

    return build_pipeline(Extractor(lexicon))


@given(
    st.lists(st.sampled_from([*NOTE.split(" "), " ", "\r\n", "\0", "😀", "<b>", "\u00a0", "aspirin81mg"])).map("".join)
)
def test_the_pipeline_of_a_corpus_reads_what_the_extractor_does(corpus_pipeline, extract, text):
    assert corpus_pipeline(text)._.medications == extract(text)
