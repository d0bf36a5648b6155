"""How often status and daily_mg are right. With --failures FILE, lists the failures on one file of cases.

CLINSTS_DATA=... python benchmarks/medication_status.py
"""

import json
import math
import os
import sys
from collections import Counter
from pathlib import Path

from clinsts.medications.extraction import Extractor
from clinsts.medications.lexicon import Lexicon
from clinsts.ontology import open_ontology

OWN = Path(__file__).parent / "data"


def read_cases(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def ingredients_of(extractor, name):
    """A label may use another name than RxNorm's, such as ursodiol."""
    drug = extractor.lexicon.named(name)
    return drug.ingredients if drug else (name,)


def outcomes(extractor, case):
    """Each label, its mention or None, and what was right. A missed drug has its status and any fixed total wrong."""
    found = extractor.extract(case["text"])
    for label in case["medications"]:
        names = {name for written in label["ingredients"] for name in ingredients_of(extractor, written)}
        match = next((each for each in found if names & set(each.ingredients)), None)
        if match:
            found.remove(match)
        expected, daily = label["daily_mg"], match and match.daily_mg
        is_right = None not in (expected, daily) and math.isclose(daily, expected, rel_tol=0.01)
        yield (
            label,
            match,
            {
                "mentions": True,
                "missed": match is None,
                "status": match is not None and match.status == label["status"],
                "fixed": expected is not None,
                "daily": is_right,
                "wrong": daily is not None and not is_right,
            },
        )


def totals(extractor, cases):
    counts = Counter()
    for case in cases:
        for _, _, outcome in outcomes(extractor, case):
            counts.update({name: int(value) for name, value in outcome.items()})
    return counts


def print_failures(extractor, cases):
    for case in cases:
        for label, match, outcome in outcomes(extractor, case):
            if not outcome["status"] or outcome["wrong"] or outcome["fixed"] != outcome["daily"]:
                read = match and (match.status, match.daily_mg)
                print(repr(case["text"]), label["ingredients"][0], (label["status"], label["daily_mg"]), "read", read)


def main(*arguments):
    data = Path(os.environ["CLINSTS_DATA"])
    extractor = Extractor(Lexicon(open_ontology(data / "rxnorm" / "rxnorm_2026-07-06.zip")))
    if arguments:
        print_failures(extractor, read_cases(Path(arguments[-1])))
        return
    shared = read_cases(data / "medications" / "status.jsonl")
    sets = {"status.jsonl, odd lines": shared[::2], "status.jsonl, even lines": shared[1::2]}
    sets |= {path.name: read_cases(path) for path in sorted(OWN.glob("status.*.jsonl"))}
    print("| Set | Drugs not found | `status` right | `daily_mg` right | `daily_mg` wrong or invented |")
    print("|---" * 5 + "|")
    for name, cases in sets.items():
        count = totals(extractor, cases)
        shares = (("status", "mentions"), ("daily", "fixed"), ("wrong", "mentions"))
        cells = [f"{count[part]}/{count[whole]} ({count[part] / count[whole]:.1%})" for part, whole in shares]
        print(f"| {name} | {count['missed']} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(*sys.argv[1:])
