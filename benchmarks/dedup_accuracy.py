"""Yield and harm of each level on the labelled rewrites in CLINSTS_DATA, with 95% Wilson intervals."""

import argparse
import json
import os
from pathlib import Path

from scipy.stats import binomtest

from clinsts import Deduplicator
from clinsts.formats.verdicts import read_verdicts

HEADING = "HISTORY OF PRESENT ILLNESS:\n"


def read_rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def rewrite_sets(data: Path) -> dict[str, list[dict]]:
    """The last two are held out: read their totals alone."""
    outpatient, hospital = (read_rows(data / "dedup" / name) for name in ("rewrites.jsonl", "hospital_rewrites.jsonl"))
    return {
        "outpatient, odd lines": outpatient[::2],
        "outpatient, even lines": outpatient[1::2],
        "hospital, even groups": [row for row in hospital if row["group"] % 2 == 0],
        "second writer": [
            {"earlier": pair.earlier, "later": pair.later, "verdict": "same" if pair.same else "changed"}
            for pair in read_verdicts(Path(__file__).parent / "data" / "rewordings.held_out.jsonl")
        ],
    }


def is_removed(deduplicator: Deduplicator, rewrite: dict) -> bool:
    """A "same" rewrite counts when over half of it is gone, a "changed" one when any of it is."""
    _, later = deduplicator.deduplicate([HEADING + rewrite["earlier"], HEADING + rewrite["later"]])
    gone = sum(max(0, span.end - max(span.start, len(HEADING))) for span in later.spans if span.removed)
    return gone > (len(rewrite["later"]) / 2 if rewrite["verdict"] == "same" else 0)


def share_removed(deduplicator: Deduplicator, rewrites: list[dict], verdict: str) -> tuple[int, int]:
    outcomes = [is_removed(deduplicator, rewrite) for rewrite in rewrites if rewrite["verdict"] == verdict]
    return sum(outcomes), len(outcomes)


def with_interval(count: int, total: int) -> str:
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count} of {total} ({count / total:.1%}; {low:.1%} to {high:.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a trained bundle for the level semantic")
    model = parser.parse_args().model
    print("| Level | Set | Same, removed | Changed, removed |\n|---|---|---|---|")
    for level in ("exact", "equivalent", "semantic"):
        # Many of the sentences tell of events, which protection would keep whatever their wording.
        deduplicator = Deduplicator(level, protect=False, model=model if level == "semantic" else None)
        for name, rows in rewrite_sets(Path(os.environ["CLINSTS_DATA"])).items():
            same, changed = (with_interval(*share_removed(deduplicator, rows, label)) for label in ("same", "changed"))
            print(f"| `{level}` | {name} | {same} | {changed} |")


if __name__ == "__main__":
    main()
