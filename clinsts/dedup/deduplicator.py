"""Deduplicate one patient's notes in memory."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from clinsts.dedup import limits
from clinsts.dedup.judge import Judge
from clinsts.dedup.marked import Window
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import ChartNote, Level, Span, condense, spans_by_note
from clinsts.dedup.step import decide, rewordings
from clinsts.errors import ClinstsError
from clinsts.ontology import Ontology, open_ontology


class _Condensed(NamedTuple):
    note_id: str
    text: str
    """The original less the removed spans."""
    spans: list[Span]


class CondensedNote(_Condensed):
    """It unpacks as three values. What was added since is an attribute only."""

    marked_text: str
    """The text with a marker for each gap."""


@dataclass(frozen=True)
class Models:
    """Where the models of the `semantic` level are. Picklable, unlike the models themselves."""

    ontology: Ontology
    bundle: Path | None
    models_dir: Path | None
    device: str | None

    def load(self) -> Judge:
        from clinsts.models.scorer import Scorer

        return Judge(Scorer(self.bundle, ontology=self.ontology, models_dir=self.models_dir, device=self.device))

    def pretrained_folders(self) -> dict[str, Path]:
        from clinsts.models.folders import scorer_folders, verifier_folders

        return scorer_folders(self.bundle, self.models_dir) | verifier_folders(self.bundle, self.models_dir)


class Deduplicator:
    """Holds the rules and models, so make one and use it for many charts. Its arguments are those of `deduplicate`."""

    def __init__(
        self,
        level: str = "semantic",
        *,
        ontology: str | Path | None = None,
        word_lists: str | Path | None = None,
        protect: bool = True,
        model: str | Path | None = None,
        models_dir: str | Path | None = None,
        device: str | None = None,
    ) -> None:
        if level not in Level.__members__:
            raise ClinstsError(f"The level {level!r} is unknown. Use one of {', '.join(Level)}.")
        if model and level != Level.semantic:
            raise ClinstsError(f"--level {level} uses no model. Leave out --model, or use --level semantic.")
        self.word_lists = _path(word_lists or os.environ.get("CLINSTS_WORD_LISTS"))
        self.level, self.protect = Level(level), protect
        self.ontology = open_ontology(ontology).snapshot()
        self.rules = Rules(self.level, self.ontology, self.word_lists, protect)
        semantic = self.level is Level.semantic
        self.models = Models(self.ontology, _path(model), _path(models_dir), device) if semantic else None
        self._judge: Judge | None = None

    def deduplicate(self, notes: Iterable[str | ChartNote]) -> list[CondensedNote]:
        """`notes` are one patient's, oldest first. A note given as plain text has its position as its id."""
        if isinstance(notes, str):
            raise ClinstsError("deduplicate takes a list of one patient's notes. Put the text in a list.")
        chart = [ChartNote(str(i), note) if isinstance(note, str) else note for i, note in enumerate(notes)]
        if len({note.note_id for note in chart}) < len(chart):
            raise ClinstsError("Two notes have the same id. Give each its own.")
        spans = []
        if not limits.is_long_chart(len(chart), sum(len(note.text) for note in chart)):
            for stretch in limits.stretches(chart):
                spans += self._decide(stretch)
        return condense_chart(chart, spans_by_note(spans))

    def _decide(self, notes: Sequence[ChartNote]) -> list[Span]:
        pairs = rewordings(notes, self.rules) if self.models else []
        if not (self.models and pairs):
            return decide(notes, self.rules)
        self._judge = self._judge or self.models.load()
        return decide(notes, self.rules, dict(zip(pairs, self._judge.judge(pairs), strict=True)))


def condense_chart(notes: Sequence[ChartNote], by_note: Mapping[str, list[Span]]) -> list[CondensedNote]:
    """`notes` are one patient's whole chart, since a marker cites a note by its position."""
    window = Window({note.note_id: note.text for note in notes})
    condensed = []
    for note_id, text, *_ in notes:
        own = by_note.get(note_id, [])
        condensed.append(CondensedNote(note_id, condense(text, own), own))
        condensed[-1].marked_text = window.marked_text(note_id, own)
    return condensed


def _path(path: str | Path | None) -> Path | None:
    return Path(path).expanduser().absolute() if path else None
