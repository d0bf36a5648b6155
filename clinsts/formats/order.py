"""The order of a patient's notes that have the same time."""

import math
import re
from dataclasses import dataclass
from typing import Any

import pyarrow as pa

from clinsts.formats.ids import id_texts
from clinsts.formats.options import NoteOptions
from clinsts.formats.tables import name_key
from clinsts.formats.times import read_times

_DIGITS = re.compile(r"([0-9]+)")
# When a note was stored, in MIMIC, FHIR and Clarity; and its place among its patient's notes in MIMIC-IV.
_STORED = ("storetime", "indexedtime", "entryinstantdttm", "entinstlocaldttm", "createinstantdttm", "crtinstlocaldttm")
_SEQUENCE = "noteseq"


@dataclass(frozen=True)
class Ties:
    """By when they were stored, then by their number in a sequence, then by id. A note that lacks one comes last."""

    options: NoteOptions

    def keys(self, notes: pa.Table) -> list[tuple[Any, ...]]:
        names = {name_key(name): name for name in reversed(notes.column_names)}
        keys: list[list[Any]] = []
        for name in (names[key] for key in _STORED if key in names):
            times = read_times(notes[name], self.options.date_order, self.options.time_zone).values
            keys.append([math.inf if time is None else time for time in times.cast(pa.int64()).to_pylist()])
        if _SEQUENCE in names:
            keys.append([(not cell, natural_order(cell)) for cell in id_texts(notes[names[_SEQUENCE]]).to_pylist()])
        return list(zip(*keys, map(natural_order, notes["note_id"].to_pylist()), strict=True))


def natural_order(note_id: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sort key that reads runs of digits as numbers: "9" comes before "10", and "n-9" before "n-10"."""
    pieces = _DIGITS.split(note_id)
    numbers = (piece.lstrip("0") for piece in pieces[1::2])
    key: list[str | tuple[int, str]] = list(pieces)
    key[1::2] = [(len(number), number) for number in numbers]
    return key, note_id
