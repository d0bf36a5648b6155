"""Reads, splits and augments a verifier's pairs, and puts each before the rules, before any worker starts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import NamedTuple

from clinsts.errors import ClinstsError
from clinsts.formats.pairs import read_pairs
from clinsts.formats.verdicts import Labelled, read_verdicts
from clinsts.meaning.clues import Rewording
from clinsts.meaning.reader import Meaning
from clinsts.medications.lexicon import Lexicon
from clinsts.models.protocol import tidy
from clinsts.ontology import Ontology
from clinsts.training.datasets import file_names
from clinsts.training.eda import Augmenter
from clinsts.training.keys import digest
from clinsts.training.verifier.edits import FactBreaker
from clinsts.training.verifier.job import Augmentation, Teacher, VerifierJob

_SCORES_APART = 1.0
"""A scored pair this far below `same_from` is changed. Those between are too doubtful to learn from."""


class Case(NamedTuple):
    same: bool
    question: Rewording | bool
    """For the verifier, or the rules' own answer."""


@dataclass(frozen=True)
class Cases:
    train: list[Case]
    """With its edited copies."""
    holdout: list[Case]
    """Never trained on. The threshold is set here."""
    dev: dict[str, list[Case]]
    teacher: list[Case]


def read_cases(job: VerifierJob, ontology: Ontology) -> Cases:
    word_lists = Path(job.word_lists) if job.word_lists else None
    if word_lists and not word_lists.is_dir():
        raise ClinstsError(f"word_lists: {word_lists} is not a folder. Name the one that dedup takes as --word-lists.")
    lexicon = Lexicon(ontology, word_lists)
    meaning = Meaning(lexicon, word_lists)

    def cases(pairs: Sequence[Labelled]) -> list[Case]:
        found = ((pair.same, meaning.compare(tidy(pair.earlier), tidy(pair.later))) for pair in pairs)
        return [Case(same, answer if isinstance(answer, Rewording) else answer is None) for same, answer in found]

    pairs = [pair for file in job.data.train for pair in read_verdicts(file, job.data.encoding)]
    train, holdout = split(pairs, job.data.holdout)
    _, train = split(train, job.data.share)
    if job.augmentation:
        train += augment(train, job.augmentation, lexicon)
    dev = (cases(read_verdicts(file, job.data.encoding)) for file in job.data.dev)
    return Cases(
        train=cases(train),
        holdout=cases(holdout),
        dev=dict(zip(file_names(job.data.dev), dev, strict=True)),
        teacher=cases(_teachers_pairs(job.teacher, job.data.encoding)) if job.teacher else [],
    )


def split(pairs: Sequence[Labelled], share: float) -> tuple[list[Labelled], list[Labelled]]:
    """Sets aside a share of the patients, whatever the order of the rows. A pair with none goes by its sentence."""
    owners = [digest(pair.patient_id or tidy(pair.earlier)) for pair in pairs]
    distinct = sorted(set(owners))
    chosen = set(distinct[: round(share * len(distinct))])
    sides: tuple[list[Labelled], list[Labelled]] = ([], [])
    for owner, pair in sorted(zip(owners, pairs, strict=True), key=lambda row: (row[0], row[1][:3])):
        sides[owner in chosen].append(pair)
    return sides


def augment(pairs: Sequence[Labelled], settings: Augmentation, lexicon: Lexicon) -> list[Labelled]:
    """Edits of each "same" pair's later sentence: `keep` that leave it the same, and `change` that do not."""
    keeper = Augmenter(lexicon, settings.seed, Path(settings.wordnet) if settings.wordnet else None)
    breaker = FactBreaker([pair.earlier for pair in pairs], settings.seed)
    copies = []
    for pair in (pair for pair in pairs if pair.same):
        chance = Random(repr((settings.seed, pair[:2])))
        for edit, rate, same in ((keeper.variants, settings.keep, True), (breaker.variants, settings.change, False)):
            count = math.floor(rate + chance.random())
            copies += [pair._replace(later=later, same=same) for later in (edit(pair.later, count) if count else [])]
    return copies


def _teachers_pairs(teacher: Teacher, encoding: str) -> list[Labelled]:
    if teacher.same_from is None:
        return [pair for file in teacher.train for pair in read_verdicts(file, encoding)]
    files = (read_pairs(file, labelled=True, encoding=encoding) for file in teacher.train)
    return [
        Labelled(*texts, same=score >= teacher.same_from)
        for pairs in files
        for texts, score in zip(pairs.texts, pairs.scores or [], strict=True)
        if not teacher.same_from - _SCORES_APART < score < teacher.same_from
    ]
