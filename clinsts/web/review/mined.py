"""Draws pairs to score, from unrelated to nearly the same: those of `clinsts mine`, or from the output itself."""

from collections.abc import Iterable
from random import Random
from typing import NamedTuple

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats.pairs import read_pairs
from clinsts.storage.location import Location
from clinsts.text.units import split_units
from clinsts.web.review.library import Library
from clinsts.web.review.records import Design, Item, Queue, Quote

_SOURCES = "_sources.parquet"
_MOST_PARTS, _MOST_NOTES = 16, 3000


class Sentence(NamedTuple):
    text: str
    note_id: str = ""
    patient_id: str = ""


Pair = tuple[Sentence, Sentence]


def read_mined(path: str) -> list[Pair]:
    """The folder that `clinsts mine` wrote, or any file of pairs. Ids come from the sources that lie beside them."""
    given = Location.parse(path)
    folder = Location(given.filesystem, given.path.rpartition("/")[0]) if given.is_file() else given
    known = _read_sources(folder / _SOURCES) if (folder / _SOURCES).is_file() else {}
    pairs = read_pairs(path, labelled=False).texts
    return [(known.get(first, Sentence(first)), known.get(second, Sentence(second))) for first, second in pairs]


def draw_mined(library: Library, design: Design, given: list[Pair] | None, asked: Iterable[Item]) -> list[Item]:
    """Pairs that were `asked` before are left out."""
    before = {frozenset((item.earlier.text, item.later.text)) for item in asked if item.earlier}
    pairs = _mine(library, design.size + len(before), design.seed) if given is None else given
    new = [pair for pair in dict.fromkeys(pairs) if frozenset(sentence.text for sentence in pair) not in before]
    return [
        Item(
            patient_id=second.patient_id,
            earlier_patient_id=first.patient_id,
            kind=Queue.mined,
            earlier=_quote(first),
            later=_quote(second),
        )
        for first, second in Random(design.seed).sample(new, min(design.size, len(new)))
    ]


def _read_sources(file: Location) -> dict[str, Sentence]:
    try:
        sentences = [
            Sentence(*(row[name + side] or "" for name in ("sentence", "note_id", "patient_id")))
            for row in file.read_table().to_pylist()
            for side in "12"
        ]
    except (pa.ArrowException, KeyError):
        raise ClinstsError(f"{file} is damaged. Run clinsts mine again.") from None
    return {sentence.text: sentence for sentence in sentences}


def _mine(library: Library, count: int, seed: int) -> list[Pair]:
    """From some notes of some parts, so that it takes seconds on an output of any size."""
    from clinsts.training import mining

    random, found = Random(seed), {}
    parts = random.sample(library.output.parts, min(_MOST_PARTS, len(library.output.parts)))
    for part in parts:
        notes = library.output.read_part(part).notes.select(["note_id", "patient_id", "text"])
        rows = random.sample(range(len(notes)), min(_MOST_NOTES // len(parts), len(notes)))
        for note in notes.take(pa.array(rows, pa.int64())).to_pylist():
            for text in (" ".join(unit.text.split()) for unit in split_units(note["text"]) if not unit.is_heading):
                found[text] = Sentence(text, note["note_id"], note["patient_id"])
    sample = mining.distinct_sample(filter(mining.is_worth_pairing, found), len(found), seed)
    chosen = mining.spread_evenly(mining.draw_candidates(sample, count, seed), count, seed)
    return [(found[pair.first], found[pair.second]) for pair in chosen]


def _quote(sentence: Sentence) -> Quote:
    """Its place in its note is not known."""
    return Quote(note_id=sentence.note_id, start=0, end=0, text=sentence.text)
