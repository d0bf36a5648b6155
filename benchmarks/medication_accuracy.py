"""Extraction accuracy on labelled sentences, and agreement with two other parsers' test cases.

CLINSTS_DATA=... python benchmarks/medication_accuracy.py
"""

import json
import math
import os
from collections import Counter
from pathlib import Path

from clinsts.medications.extraction import Extractor, read_directions
from clinsts.medications.lexicon import Lexicon
from clinsts.ontology import open_ontology

ATTRIBUTES = ("strength", "unit", "per_day", "route", "as_needed", "dose", "form")
DAYS = {"Hour": 1 / 24, "Day": 1, "Week": 7, "Month": 30, "Year": 365}


def read_lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def agrees(found, expected):
    if isinstance(found, float) and isinstance(expected, int | float):
        return math.isclose(found, expected, rel_tol=0.01)
    return found == expected


def accuracy(extractor, sentences):
    """Ingredient F1, and for each attribute (right, labelled). A missed medication has every attribute wrong."""
    hits = found_count = labelled_count = 0
    right, labelled = Counter(), Counter()
    for sentence in sentences:
        medications = extractor.extract(sentence["text"])
        found = {name for medication in medications for name in medication.ingredients}
        expected = {name for label in sentence["medications"] for name in label["ingredients"]}
        hits += len(found & expected)
        found_count += len(found)
        labelled_count += len(expected)
        for label in sentence["medications"]:
            match = next((m for m in medications if set(m.ingredients) & set(label["ingredients"])), None)
            if match:
                medications.remove(match)
            for name in ATTRIBUTES:
                if label[name] is not None:
                    labelled[name] += 1
                    right[name] += match is not None and agrees(getattr(match, name), label[name])
    return 2 * hits / (found_count + labelled_count), {name: (right[name], labelled[name]) for name in ATTRIBUTES}


def parsigs_values(step):
    period = step["frequencyType"] and DAYS[step["frequencyType"]] * step["interval"]
    return {
        "dose": step["singleDosageAmount"],
        "per_day": period and (step["times"] or 1) / period,
        "duration": step["periodType"] and DAYS[step["periodType"]] * step["periodAmount"],
        "as_needed": step["takeAsNeeded"],
    }


def phs_values(case):
    def midpoint(name):
        return case[f"{name}Min"] and (case[f"{name}Min"] + case[f"{name}Max"]) / 2

    count, _, period = (case["frequencyType"] or "").rpartition(" ")
    values = {"per_day": midpoint("frequency") / DAYS[period] / int(count or 1) if period else None}
    if "dosageMin" in case:
        duration = case["durationType"] and midpoint("duration") * DAYS[case["durationType"]]
        values |= {"dose": midpoint("dosage"), "duration": duration, "as_needed": case["asRequired"]}
    return values


def disagreements(cases):
    """The directions of (text, expected values by step) on which any value of any step differs."""
    differing = []
    for text, steps in cases:
        found = read_directions(text)
        values = (
            (getattr(f, name), value) for f, step in zip(found, steps, strict=False) for name, value in step.items()
        )
        if len(found) != len(steps) or not all(agrees(*pair) for pair in values):
            differing.append(text)
    return differing


def other_parsers(folder):
    parsigs, phs = read_lines(folder / "parsigs_expected.jsonl"), read_lines(folder / "phs_expected.jsonl")
    return {
        "parsigs": [(case["text"], [parsigs_values(step) for step in case["expected"]]) for case in parsigs],
        "Public Health Scotland": [(case["text"], [phs_values(case["expected"])]) for case in phs],
    }


def main():
    data = Path(os.environ["CLINSTS_DATA"])
    sentences = read_lines(data / "medications" / "mentions.jsonl")
    print("| Ontology | Lines | Ingredient F1 |", " | ".join(ATTRIBUTES), "|")
    print("|---" * (3 + len(ATTRIBUTES)) + "|")
    for name, source in (("RxNorm", str(data / "rxnorm" / "rxnorm_2026-07-06.zip")), ("starter", "starter")):
        extractor = Extractor(Lexicon(open_ontology(source)))
        for lines, part in (("odd", sentences[::2]), ("even", sentences[1::2]), ("all", sentences)):
            f1, attributes = accuracy(extractor, part)
            cells = " | ".join(f"{right}/{labelled}" for right, labelled in attributes.values())
            print(f"| {name} | {lines} | {f1:.3f} | {cells} |")
    for name, cases in other_parsers(data / "medications").items():
        differing = disagreements(cases)
        print(f"\n{name}: agrees on {len(cases) - len(differing)} of {len(cases)}", *differing, sep="\n  differs: ")


if __name__ == "__main__":
    main()
