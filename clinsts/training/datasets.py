"""Reads, checks and splits a job's pairs. It happens once, before any worker starts, and travels to each."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from clinsts.errors import ClinstsError
from clinsts.formats.pairs import Pairs, read_pairs
from clinsts.medications.differences import is_tablet_sentence
from clinsts.medications.lexicon import Lexicon
from clinsts.models.drug_features import DrugReader
from clinsts.models.protocol import MAX_SCORE, Pair, canonical, tidy
from clinsts.ontology import Ontology
from clinsts.storage.location import public_name
from clinsts.training.batches import Example
from clinsts.training.eda import Augmenter
from clinsts.training.job import Job, PairFile
from clinsts.training.keys import digest
from clinsts.training.metrics import FEWEST_PAIRS

log = logging.getLogger(__name__)

TEST_SPLIT = "test split"


@dataclass(frozen=True)
class Datasets:
    train: list[Example]
    augmented: list[Example]
    """`train` and its EDA copies."""
    holdout: list[Example]
    """Never trained on. Every choice is made here."""
    unlabelled: list[Pair]
    dev: dict[str, list[Example]]
    """Only ever reported on."""
    teacher: list[Example]
    teacher_dev: list[Example]
    hashes: dict[str, str]
    """Of the pairs that were read, by their place in the job file."""


def read_datasets(job: Job, ontology: Ontology) -> Datasets:
    reader = _Reader(job.data.encoding)
    drugs = DrugReader(ontology) if job.data.tablets_only else None

    def wanted(pair: Pair) -> bool:
        return drugs is None or all(is_tablet_sentence(drugs.read(text)) for text in pair)

    def clinical(file: PairFile, place: str) -> list[Example]:
        return [example for example in reader.labelled(file, place) if wanted(example.pair)]

    files = [clinical(file, "data.train") for file in job.data.train]
    files, test = split(files, job.data.test_split)
    files, holdout = split(files, job.data.holdout)
    train = [example for file in files for example in file]
    dev = dict(
        zip(
            file_names([file.pairs for file in job.data.dev]),
            (clinical(file, "data.dev") for file in job.data.dev),
            strict=True,
        )
    )
    if job.data.test_split:
        dev[TEST_SPLIT] = test
    used = {"data.train": train} | ({"data.holdout": holdout} if job.data.holdout else {}) | dev
    for name, examples in used.items():
        _require_enough(name, examples, "pairs of tablet sentences" if drugs else "pairs")
    _warn_of_overlap(train + holdout, dev)
    unlabelled = [pair for file in job.data.unlabelled for pair in reader.unlabelled(file) if wanted(pair)]
    teacher, teacher_dev = [], []
    if job.teacher:
        teacher = [example for file in job.teacher.train for example in reader.labelled(file, "teacher.train")]
        teacher_dev = [example for file in job.teacher.dev for example in reader.labelled(file, "teacher.dev")]
    if teacher_dev:
        _require_enough("teacher.dev", teacher_dev, "pairs")
    return Datasets(
        train=train,
        augmented=_augmented(train, job, ontology),
        holdout=holdout,
        unlabelled=unlabelled + [example.pair for example in test],
        dev=dev,
        teacher=teacher,
        teacher_dev=teacher_dev,
        hashes=reader.hashes,
    )


def split(files: Sequence[list[Example]], share: float) -> tuple[list[list[Example]], list[Example]]:
    """Sets aside a share of each file, by content: not by seed or row order, and a repeated pair goes with it."""
    chosen = set()
    for examples in files:
        pairs = sorted({canonical(example.pair) for example in examples}, key=digest)
        chosen.update(pairs[: round(share * len(pairs))])
    kept = [[example for example in examples if canonical(example.pair) not in chosen] for examples in files]
    return kept, [example for examples in files for example in examples if canonical(example.pair) in chosen]


def _require_enough(name: str, examples: Sequence[Example], kind: str) -> None:
    if len(examples) < FEWEST_PAIRS:
        raise ClinstsError(f"{name} comes to {len(examples)} {kind}, and needs {FEWEST_PAIRS}. Give it more.")


def _warn_of_overlap(labelled: Sequence[Example], dev: dict[str, list[Example]]) -> None:
    known = {canonical(example.pair) for example in labelled}
    for name, examples in dev.items():
        if count := sum(canonical(example.pair) in known for example in examples):
            log.warning("%s has %d pair(s) that are in data.train too, which flatters its figures.", name, count)


def _augmented(train: list[Example], job: Job, ontology: Ontology) -> list[Example]:
    if not job.eda:
        return train
    augmenter = Augmenter(Lexicon(ontology), job.seed, Path(job.eda.wordnet) if job.eda.wordnet else None)
    pairs = augmenter.augment_pairs(Pairs([e.pair for e in train], [e.score for e in train]), job.eda.factor)
    return list(map(Example, pairs.texts, pairs.scores or []))


def file_names(files: Sequence[str]) -> list[str]:
    """File names, numbered if two are the same."""
    names = [Path(public_name(file)).name for file in files]
    return names if len(set(names)) == len(names) else [f"{n}: {name}" for n, name in enumerate(names, start=1)]


class _Reader:
    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self.hashes: dict[str, str] = {}

    def labelled(self, file: PairFile, place: str) -> list[Example]:
        pairs = self._read(file, place, labelled=True)
        scores = pairs.scores or []
        for number, score in enumerate(scores, start=1):
            if not 0 <= score <= MAX_SCORE:
                raise ClinstsError(
                    f"{public_name(file.gold or file.pairs)}: pair {number} has the score {score:g}. "
                    f"Training needs scores from 0 to {MAX_SCORE:g}; rescale them."
                )
        return list(map(Example, pairs.texts, scores))

    def unlabelled(self, file: PairFile) -> list[Pair]:
        return self._read(file, "data.unlabelled", labelled=False).texts

    def _read(self, file: PairFile, place: str, *, labelled: bool) -> Pairs:
        pairs = read_pairs(file.pairs, file.gold, labelled=labelled, encoding=self._encoding)
        texts = [(tidy(first), tidy(second)) for first, second in pairs.texts]
        self.hashes[f"{place}: {Path(public_name(file.pairs)).name}"] = digest([texts, pairs.scores])
        return Pairs(texts, pairs.scores)
