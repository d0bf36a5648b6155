import pytest

from clinsts.medications.extraction import Extractor
from clinsts.medications.lexicon import Lexicon
from clinsts.ontology import open_ontology


@pytest.fixture(scope="session")
def lexicon():
    return Lexicon(open_ontology("starter"))


@pytest.fixture(scope="session")
def extract(lexicon):
    return Extractor(lexicon).extract


@pytest.fixture(scope="session")
def rxnorm_lexicon(data):
    return Lexicon(open_ontology(str(data / "rxnorm" / "rxnorm_2026-07-06.zip")))
