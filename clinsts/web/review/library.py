"""The charts of a finished output, which another command may replace or update while the app runs."""

import zlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from clinsts.storage.deduplicated import Deduplicated
from clinsts.web.review.charts import Chart
from clinsts.web.review.records import Basis
from clinsts.web.review.store import NotFound

_CHARTS_HELD = 4


class Library:
    """One state of an output."""

    def __init__(self, output: Deduplicated) -> None:
        self.output, self.basis = output, Basis.of(output.summary)
        reading = output.summary["settings"]["reading"]
        self.zone: str | None = reading.get("time_zone")
        self._type_column: str | None = reading.get("type_column")
        self._id_hashes: dict[str, NDArray[np.uint32]] = {}
        self.find_chart = lru_cache(_CHARTS_HELD)(self._read_chart)

    def chart(self, patient_id: str) -> Chart:
        if (chart := self.find_chart(patient_id)) is None:
            raise NotFound("This output has no such patient.")
        return chart

    def patient_of(self, note_id: str) -> str | None:
        """Each part is read once, and leaves four bytes a note, by which later searches pass it over."""
        wanted = zlib.crc32(note_id.encode())
        for part in self.output.parts:
            if part in self._id_hashes and wanted not in self._id_hashes[part]:
                continue
            notes = self.output.read_part(part).notes
            ids = notes["note_id"].to_pylist()
            self._id_hashes[part] = np.fromiter((zlib.crc32(name.encode()) for name in ids), np.uint32, len(ids))
            if note_id in ids:
                return notes["patient_id"][ids.index(note_id)].as_py()
        return None

    def patients(self, first_part: int, skip: int) -> Iterator[tuple[int, int, str]]:
        """From a place on, each with its own place: the number of its part, and its number in that."""
        seen: set[str] = set()
        for number, part in list(enumerate(self.output.parts))[first_part:]:
            ids = pc.unique(self.output.read_part(part).notes["patient_id"]).to_pylist()
            for index, patient_id in list(enumerate(ids))[skip * (number == first_part) :]:
                if patient_id not in seen:
                    yield number, index, patient_id
            seen.update(ids)

    def _read_chart(self, patient_id: str) -> Chart | None:
        rows = self.output.read_patient(patient_id)
        return None if rows is None else Chart(patient_id, rows, self._type_column)


class Watch:
    def __init__(self, folder: str | Path) -> None:
        self._folder = folder
        self._library = Library(Deduplicated.open(folder))

    def library(self) -> Library:
        """As the output is now, so that an erased patient is never shown from memory."""
        now, before = Deduplicated.open(self._folder), self._library.output
        if (now.summary, now.parts) != (before.summary, before.parts):
            self._library = Library(now)
        return self._library
