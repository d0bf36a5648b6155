"""What folding removes, harms, saves and hides on whole charts and traps, in four layouts. Needs CLINSTS_DATA."""

import argparse
import html
import os
import re
from collections import Counter
from pathlib import Path

from benchmarks.dedup_accuracy import read_rows
from clinsts import Deduplicator

OWN = Path(__file__).parent / "data"
LAYOUTS = {
    "newlines": lambda text: text,
    "two spaces": lambda text: text.replace("\n", "  "),
    "HL7": lambda text: text.replace("\n", "\\.br\\"),
    "HTML": lambda text: html.escape(text, quote=False).replace("\n", "<br>"),
}
_MARKUP = re.compile(r"<br>|\\\.br\\|&\w+;")


def chart_sets(data: Path) -> dict[str, list[dict]]:
    first = read_rows(data / "dedup/copied_charts.jsonl")
    return {
        "first set, develop": first[::2],
        "second set, develop": read_rows(OWN / "charts.develop.jsonl"),
        "first set, report": first[1::2],
        "second set, held out": read_rows(OWN / "charts.held_out.jsonl"),
    }


def trap_sets(data: Path) -> dict[str, list[dict]]:
    return {
        "first set": read_rows(data / "dedup/charts.jsonl") + read_rows(data / "dedup/traps.jsonl"),
        "second set, develop": read_rows(OWN / "traps.develop.jsonl"),
        "second set, held out": read_rows(OWN / "traps.held_out.jsonl"),
    }


def letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", _MARKUP.sub("", text)).lower()


def measure_charts(deduplicator: Deduplicator, charts: list[dict], layout) -> Counter:
    """Letters, pieces and pieces hit by label; characters before and after; drops, and those left unnamed."""
    counts = Counter()
    for chart in charts:
        texts = [layout(note["text"]) for note in chart["notes"]]
        for note, text, result in zip(chart["notes"], texts, deduplicator.deduplicate(texts), strict=True):
            removed = [span for span in result.spans if span.removed]
            for first, last, label in note["pieces"]:
                start, end = (len(layout(note["text"][:offset])) for offset in (first, last))
                gone = sum(len(letters(text[max(start, span.start) : min(end, span.end)])) for span in removed)
                counts.update({label: len(letters(text[start:end])), f"{label} gone": gone})
                counts.update({f"{label} pieces": 1, f"{label} hit": gone > 0})
            counts.update(before=len(_MARKUP.sub(" ", text)), after=len(_MARKUP.sub(" ", result.marked_text)))
            for item in note.get("dropped", []):
                unnumbered = re.sub(r"^\W*\d+[.)] ", "", item)
                counts.update(drops=1, unnamed=letters(unnumbered) not in letters(result.marked_text))
    return counts


def failed_traps(deduplicator: Deduplicator, traps: list[dict], layout) -> tuple[list[str], list[str]]:
    """The names of those that lost text which must stay, and of those that kept text which must go."""
    lost, left = [], []
    for trap in traps:
        # A trap that has markup of its own is not laid out again.
        lay_out = str if re.search(r"<\w+>", "".join(trap["notes"])) else layout
        text = deduplicator.deduplicate([lay_out(note) for note in trap["notes"]])[-1].text
        lost += [trap["name"]] * any(lay_out(part) not in text for part in trap["keep"])
        left += [trap["name"]] * any(lay_out(part) in text for part in trap["remove"])
    return lost, left


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--level", default="equivalent")
    deduplicator, data = Deduplicator(parser.parse_args().level), Path(os.environ["CLINSTS_DATA"])
    print("| Charts | Layout | Copies folded | New hit | Again hit | Marked text saves | Drops unnamed |")
    print("|---" * 7 + "|")
    for name, charts in chart_sets(data).items():
        for layout_name, layout in LAYOUTS.items():
            n = measure_charts(deduplicator, charts, layout)
            hits = " | ".join(f"{n[f'{label} hit']} of {n[f'{label} pieces']:,}" for label in ("new", "again"))
            print(
                f"| {name} | {layout_name} | {n['copy gone'] / n['copy']:.0%} | {hits} "
                f"| {1 - n['after'] / n['before']:.0%} | {n['unnamed']} of {n['drops']} |"
            )
    print("\n| Traps | Layout | Lost what must stay | Kept what must go |\n|---|---|---|---|")
    for name, traps in trap_sets(data).items():
        keeping, removing = (sum(bool(trap[key]) for trap in traps) for key in ("keep", "remove"))
        for layout_name, layout in LAYOUTS.items():
            lost, left = failed_traps(deduplicator, traps, layout)
            print(f"| {name} | {layout_name} | {len(lost)} of {keeping} | {len(left)} of {removing} |")


if __name__ == "__main__":
    main()
