"""Yield and harm of each level on the labelled rewrites and charts in CLINSTS_DATA, with 95% Wilson intervals."""

import argparse
import json
import os
from pathlib import Path

from scipy.stats import binomtest

from clinsts import Deduplicator

HEADING = "HISTORY OF PRESENT ILLNESS:\n"


def read_rows(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def is_removed(deduplicator: Deduplicator, rewrite: dict) -> bool:
    """A "same" rewrite counts when over half of it is gone, a "changed" one when any of it is."""
    _, later = deduplicator.deduplicate([HEADING + rewrite["earlier"], HEADING + rewrite["later"]])
    gone = sum(max(0, span.end - max(span.start, len(HEADING))) for span in later.spans if span.removed)
    return gone > (len(rewrite["later"]) / 2 if rewrite["verdict"] == "same" else 0)


def share_removed(deduplicator: Deduplicator, rewrites: list[dict], verdict: str) -> tuple[int, int]:
    outcomes = [is_removed(deduplicator, rewrite) for rewrite in rewrites if rewrite["verdict"] == verdict]
    return sum(outcomes), len(outcomes)


def failed_charts(deduplicator: Deduplicator, charts: list[dict]) -> list[str]:
    failed = []
    for chart in charts:
        left = deduplicator.deduplicate(chart["notes"])[-1].text
        if any(text not in left for text in chart["keep"]) or any(text in left for text in chart["remove"]):
            failed.append(chart["name"])
    return failed


def with_interval(count: int, total: int) -> str:
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count} of {total} ({count / total:.1%}; {low:.1%} to {high:.1%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a trained bundle for the level semantic")
    model = parser.parse_args().model
    folder = Path(os.environ["CLINSTS_DATA"], "dedup")
    rewrites, charts = read_rows(folder / "rewrites.jsonl"), read_rows(folder / "charts.jsonl")
    print("| Level | Lines | Same, removed | Changed, removed | Charts right |\n|---|---|---|---|---|")
    for level in ("exact", "equivalent", "semantic"):
        deduplicator = Deduplicator(level, model=model if level == "semantic" else None)
        right = len(charts) - len(failed_charts(deduplicator, charts))
        for half, rows in (("even", rewrites[1::2]), ("odd", rewrites[::2])):
            same, changed = (with_interval(*share_removed(deduplicator, rows, name)) for name in ("same", "changed"))
            print(f"| `{level}` | {half} | {same} | {changed} | {right} of {len(charts)} |")


if __name__ == "__main__":
    main()
