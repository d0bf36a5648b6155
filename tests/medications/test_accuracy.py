from benchmarks.medication_accuracy import accuracy, disagreements, other_parsers, read_lines
from clinsts.medications.extraction import Extractor


def test_meets_its_targets_with_rxnorm(data, rxnorm_lexicon):
    f1, attributes = accuracy(Extractor(rxnorm_lexicon), read_lines(data / "medications" / "mentions.jsonl"))
    assert f1 >= 0.97
    assert {name: counts for name, counts in attributes.items() if counts[0] < 0.95 * counts[1]} == {}


def test_agrees_with_other_parsers(data):
    cases = other_parsers(data / "medications")
    assert len(disagreements(cases["parsigs"])) <= 6  # five are misspelt
    # It takes the first of a range, and calls four weeks a month.
    assert disagreements(cases["Public Health Scotland"]) == ["4 hrly or 5 hrly", "1 or 2 times every 4 weeks"]
