"""Runs the decisions on a chart given as a list of texts."""

from functools import cache

from clinsts.dedup import step
from clinsts.dedup.judge import Verdict
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import ChartNote, Level, condense
from clinsts.ontology import open_ontology


@cache
def rules_for(level, word_lists=None, protect=True):
    return Rules(Level(level), open_ontology("starter"), word_lists, protect)


def as_notes(texts):
    return [text if isinstance(text, ChartNote) else ChartNote(f"n{index}", text) for index, text in enumerate(texts)]


def decide(texts, level="semantic", confirms=True, **settings):
    """By default every rewording is confirmed, so whatever stays was kept by the rules alone."""
    notes, rules = as_notes(texts), rules_for(level, **settings)
    return step.decide(notes, rules, dict.fromkeys(step.rewordings(notes, rules), Verdict(confirms, 4.5)))


def last_note(texts, level="semantic", **settings):
    note = as_notes(texts)[-1]
    return condense(note.text, [span for span in decide(texts, level, **settings) if span.note_id == note.note_id])
