"""A chart that goes on from its memos gets the decisions of one that is decided from its start."""

from functools import cache

import pytest

from benchmarks.dedup_accuracy import read_rows
from benchmarks.folding import OWN
from clinsts import ChartNote, Deduplicator
from clinsts.dedup.judge import Verdict
from clinsts.dedup.memos import decide_rest, rewordings_of_rest
from clinsts.dedup.step import decide, rewordings


@cache
def rules():
    return Deduplicator("semantic").rules


@pytest.mark.parametrize("name", ["charts.develop.jsonl", "traps.develop.jsonl"])
def test_a_note_at_a_time_gives_the_spans_of_the_whole_chart(name):
    for chart in read_rows(OWN / name):
        texts = [note if isinstance(note, str) else note["text"] for note in chart["notes"]]
        notes = [ChartNote(str(number), text) for number, text in enumerate(texts)]
        verdicts = {pair: Verdict(len(pair.later) % 3 > 0, 4.5) for pair in rewordings(notes, rules())}
        spans, memos, pairs = [], [], set()
        for count in range(1, len(notes) + 1):
            pairs.update(rewordings_of_rest(notes[:count], memos, rules()))
            ((own, memo),) = decide_rest(notes[:count], memos, rules(), verdicts)
            spans += own
            memos.append(memo)
        assert spans == decide(notes, rules(), verdicts) and pairs == set(verdicts)
