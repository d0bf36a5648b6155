"""What the first release stored."""

import json
from dataclasses import replace
from pathlib import Path

from clinsts.medications.extraction import Extractor
from clinsts.medications.lexicon import Lexicon
from clinsts.models.drug_pairs import DrugPairReader
from clinsts.ontology import open_ontology

RELEASED = Path(__file__).parents[1] / "released"


def test_an_installed_ontology_keeps_its_version_and_has_no_clinical_drugs(monkeypatch):
    monkeypatch.setenv("CLINSTS_HOME", str(RELEASED / "home_1"))
    ontology = open_ontology()
    assert ontology.version.startswith("rxnorm-2026-03-02.a40082c1+")
    [found] = Extractor(Lexicon(ontology)).extract("Hold Alphex 5 mg tablet daily")
    assert (found.ingredients, found.status, found.daily_mg, found.clinical_rxcui) == (("alphazole",), "held", 5, None)


def test_a_saved_pipeline_gains_the_new_values_and_its_docs_keep_the_old():
    import spacy
    from spacy.tokens import DocBin

    nlp = spacy.load(RELEASED / "pipeline_1")
    [doc] = DocBin().from_disk(RELEASED / "docs_1.spacy").get_docs(nlp.vocab)
    [stored], [fresh] = doc._.medications, nlp(doc.text)._.medications
    assert (fresh.mention, fresh.status, fresh.per_day, fresh.later_steps[0].strength) == ("Alphex", "stopped", 2, 2)
    assert stored == replace(fresh, status=None)


def test_a_bundles_graph_network_is_given_what_it_was_fitted_on():
    reader = DrugPairReader(open_ontology("starter"), "extended")
    for line in (RELEASED / "drug_pairs_1.jsonl").read_text().splitlines():
        stored = json.loads(line)
        read = reader.read(stored["pair"])
        assert (list(read.drugs), read.tablets, read.features) == (
            stored["drugs"],
            stored["tablets"],
            stored["features"],
        )
