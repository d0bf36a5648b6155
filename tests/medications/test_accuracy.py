from benchmarks.medication_accuracy import accuracy, disagreements, other_parsers, read_lines
from benchmarks.medication_status import OWN, read_cases, totals
from clinsts.medications.extraction import Extractor


def test_meets_its_targets_with_rxnorm(data, rxnorm_lexicon):
    f1, attributes = accuracy(Extractor(rxnorm_lexicon), read_lines(data / "medications" / "mentions.jsonl"))
    assert f1 >= 0.97
    assert {name: counts for name, counts in attributes.items() if counts[0] < 0.95 * counts[1]} == {}


def test_status_and_totals_meet_their_targets_on_the_cases_that_are_held_out(data, rxnorm_lexicon):
    extractor = Extractor(rxnorm_lexicon)
    for cases in (read_cases(data / "medications" / "status.jsonl")[1::2], read_cases(OWN / "status.held_out.jsonl")):
        count = totals(extractor, cases)
        assert count["status"] >= 0.88 * count["mentions"]
        assert count["daily"] >= 0.85 * count["fixed"]
        assert count["wrong"] <= 0.03 * count["mentions"]


def test_reads_the_directions_that_the_first_release_misread(data, extract):
    for case in read_cases(data / "medications" / "missed.jsonl"):
        [found], [label] = extract(case["text"]), case["medications"]
        assert {name: getattr(found, name) for name in label} == label | {"ingredients": tuple(label["ingredients"])}


def test_agrees_with_other_parsers(data):
    cases = other_parsers(data / "medications")
    assert len(disagreements(cases["parsigs"])) <= 6  # five are misspelt
    # It takes the first of a range, and calls four weeks a month.
    assert disagreements(cases["Public Health Scotland"]) == ["4 hrly or 5 hrly", "1 or 2 times every 4 weeks"]
