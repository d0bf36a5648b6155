"""Read a bucket as charts in time order, leaving out what must not be held in memory or deduplicated."""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.dedup import limits
from clinsts.dedup.spans import ChartNote
from clinsts.formats.gather import with_originals
from clinsts.formats.notes import BAD_ROW_SCHEMA, FILE, IN_ERROR, ROW
from clinsts.formats.order import Ties, natural_order
from clinsts.formats.tables import to_json
from clinsts.pipelines.dedup.description import Found
from clinsts.pipelines.dedup.files import RunFiles
from clinsts.storage.parts import ORIGINAL, SERVER


class Accepted:
    """A bucket's notes, less those whose id an earlier row has."""

    def __init__(self, files: RunFiles, bucket: int) -> None:
        self._files, self._bucket = files, bucket
        listed = [
            row
            for piece in files.repeats.read(bucket)
            for row in zip(_places(piece), piece["reason"].to_pylist(), strict=True)
        ]
        self._repeats = {place: reason for place, reason in listed if reason}
        self._doubtful = {place for place, reason in listed if not reason}

    def repeated_rows(self) -> Iterator[pa.Table]:
        """The rows whose id an earlier row has, as bad rows."""
        for piece in self._files.notes.read(self._bucket) if self._repeats else ():
            places = _places(piece)
            records = without_bookkeeping(with_originals(piece)).to_pylist()
            rows = [
                {"file": place[0], "row": place[1], "reason": self._repeats[place], "record": to_json(record)}
                for place, record in zip(places, records, strict=True)
                if place in self._repeats
            ]
            if rows:
                yield pa.Table.from_pylist(rows, BAD_ROW_SCHEMA)

    def pieces(self) -> Iterator[pa.Table]:
        for piece in self._files.notes.read(self._bucket):
            if self._repeats or self._doubtful:
                places = _places(piece)
                in_error = pc.or_(piece[IN_ERROR], pa.array([place in self._doubtful for place in places]))
                piece = piece.set_column(piece.schema.get_field_index(IN_ERROR), IN_ERROR, in_error)
                piece = piece.filter([place not in self._repeats for place in places])
            yield piece


class Charts:
    def __init__(self, files: RunFiles, bucket: int) -> None:
        self._files, self.accepted = files, Accepted(files, bucket)
        self.long_charts: set[str] = set()
        """The patients whose charts are past the limits, and are in none of what follows."""
        self.table = in_chart_order(self._read(), files.ties)
        self.notes = chart_notes(self.table, files.found)
        """The rows of `table`."""
        patients = zip(self.table["patient_id"].to_pylist(), self.notes, strict=True)
        self.charts = [[note for _, note in rows] for _, rows in groupby(patients, lambda row: row[0])]

    def long_chart_pieces(self) -> Iterator[pa.Table]:
        for piece in self.accepted.pieces() if self.long_charts else ():
            if len(rows := piece.filter(self._in_long_chart(piece))):
                yield rows

    def _read(self) -> pa.Table:
        """Lets go of a chart as soon as it passes a limit, so that a placeholder id cannot exhaust memory."""
        notes: Counter[str] = Counter()
        characters: Counter[str] = Counter()
        held: list[pa.Table] = []
        for piece in self.accepted.pieces():
            known = len(self.long_charts)
            lengths = pc.utf8_length(piece["text"]).to_pylist()
            for patient, length in zip(piece["patient_id"].to_pylist(), lengths, strict=True):
                notes[patient] += 1
                characters[patient] += length
                if limits.is_long_chart(notes[patient], characters[patient]):
                    self.long_charts.add(patient)
            if len(self.long_charts) > known:
                held = [self._without_long_charts(earlier) for earlier in held]
            held.append(self._without_long_charts(piece))
        return pa.concat_tables(held) if held else self._files.schema.empty_table()

    def _in_long_chart(self, piece: pa.Table) -> pa.ChunkedArray:
        return pc.is_in(piece["patient_id"], pa.array(self.long_charts, pa.string()))

    def _without_long_charts(self, piece: pa.Table) -> pa.Table:
        return piece.filter(pc.invert(self._in_long_chart(piece))) if self.long_charts else piece


def chart_notes(notes: pa.Table, found: Found) -> list[ChartNote]:
    labels = (labels_of(notes, name) for name in (found.type_column, found.author_column))
    return list(map(ChartNote, *(notes[name].to_pylist() for name in ("note_id", "text", IN_ERROR)), *labels))


def labels_of(notes: pa.Table, column: str | None) -> list[str | None]:
    """The notes' types or authors as text, with None for a blank."""
    values = notes[column].to_pylist() if column else [None] * len(notes)
    return [None if value is None else str(value).strip() or None for value in values]


def without_bookkeeping(notes: pa.Table) -> pa.Table:
    return notes.drop_columns([FILE, ROW, IN_ERROR, ORIGINAL, SERVER])


def in_chart_order(notes: pa.Table, ties: Ties | None = None) -> pa.Table:
    """Without `ties`, notes of one time are in the order of their ids."""
    patients, times = notes["patient_id"].to_pylist(), notes["note_time"].cast(pa.int64()).to_pylist()
    last = ties.keys(notes) if ties else map(natural_order, notes["note_id"].to_pylist())
    keys = list(zip(patients, times, last, strict=True))
    return notes.take(pa.array(sorted(range(len(keys)), key=keys.__getitem__), pa.int64()))


def _places(notes: pa.Table) -> list[tuple[str, int, str]]:
    """With the id, since one line may be a Bundle of many notes."""
    return list(zip(*(notes[name].to_pylist() for name in (FILE, ROW, "note_id")), strict=True))
