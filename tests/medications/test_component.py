import shutil

import pytest

from clinsts.errors import ClinstsError
from clinsts.ontology import open_ontology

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
