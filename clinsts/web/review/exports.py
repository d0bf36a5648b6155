"""The reviewers' answers as training pairs, in JSON Lines."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from statistics import fmean
from typing import Any

from clinsts.dedup.spans import Level
from clinsts.web.chart.notes import plain
from clinsts.web.review.records import Answer, Item, Queue, Sample

SAME = 5
"""The one score that says that no fact differs."""

Row = dict[str, Any]


def score_rows(samples: Iterable[Sample]) -> list[Row]:
    """For a scorer: the mean of the reviewers' scores."""
    rows = []
    for earlier, later, item, answers in _answered(samples, (Queue.threshold, Queue.mined)):
        if scores := [answer for answer in answers if isinstance(answer, int)]:
            rows.append({"sentence1": earlier, "sentence2": later, "score": fmean(scores), **_ids(item)})
    return rows


def verdict_rows(samples: Iterable[Sample]) -> list[Row]:
    """For a verifier: the pairs on which all who were sure agree.

    An exact copy that lost a fact did so by its place and not its words, so it is left out.
    """
    rows = []
    for earlier, later, item, answers in _answered(samples, (Queue.threshold, Queue.audit)):
        sure = {answer in (SAME, Answer.safe) for answer in answers if answer != Answer.unsure}
        if len(sure) == 1 and item.kind != Level.exact:
            rows.append({"earlier": earlier, "later": later, "verdict": "same" if sure.pop() else "changed"})
            rows[-1] |= _ids(item)
    return rows


EXPORTS = {"scores.jsonl": score_rows, "verdicts.jsonl": verdict_rows}


def as_json_lines(rows: Iterable[Row]) -> str:
    return "".join(json.dumps(row) + "\n" for row in rows)


def _answered(samples: Iterable[Sample], queues: Collection[Queue]) -> Iterator[tuple[str, str, Item, list[Any]]]:
    """Each pair of texts once, with all the answers to it."""
    found = defaultdict(list)
    for item in (item for sample in samples if sample.design.queue in queues for item in sample.items):
        if item.earlier and item.verdicts:
            found[plain(item.earlier.text), plain(item.later.text)].append(item)
    for (earlier, later), items in found.items():
        yield earlier, later, items[0], [verdict.answer for item in items for verdict in item.verdicts.values()]


def _ids(item: Item) -> Row:
    """Null where they are not known."""
    ids = {
        "patient_id": item.patient_id,
        "patient_id1": item.earlier_patient_id if item.kind == Queue.mined else item.patient_id,
        "patient_id2": item.patient_id,
        "note_id1": item.earlier and item.earlier.note_id,
        "note_id2": item.later.note_id,
    }
    return {name: value or None for name, value in ids.items()}
