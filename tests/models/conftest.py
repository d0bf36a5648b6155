import pytest

from clinsts.models.scorer import Scorer


@pytest.fixture(scope="session")
def scorer():
    return Scorer(ontology="starter", device="cpu")


@pytest.fixture(scope="session")
def pairs():
    """Of unequal lengths, and not in order of length."""
    return [
        ("No chest pain.", "He denies chest pain."),
        (
            "She has had a dry cough for three weeks, worse at night, with no fever, wheeze or weight loss.",
            "Her cough began 3 weeks ago and keeps her awake; she is afebrile.",
        ),
        ("Lungs are clear.", "The left knee is swollen."),
        ("Take ibuprofen 400 mg every 6 hours.", "Naproxen 500 mg twice a day (with food)."),
    ]
