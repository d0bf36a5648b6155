"""One part of deduplication's output: files of one name in `notes/`, `spans/` and the folders beside them.

In memory a part is one packed table: a row a note, with its spans and all else about it in columns of their own.
On disk it is sorted by patient, and each row group is sealed with a digest of its content and its place.
"""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinsts.errors import ClinstsError
from clinsts.storage.digests import encode_rows, is_plain, seal
from clinsts.storage.groups import group_sizes, groups_with, in_groups, open_groups, write_groups
from clinsts.storage.location import Location

NOTES, SPANS, PASSED_THROUGH = "notes", "spans", "passed_through"
ORIGINALS = "originals"
"""The cells in RTF that notes were converted from, where there were any."""
STATE = "_state"
"""What only an update reads."""

MARKED_TEXT, CHART_POSITION, NOT_IN_FORCE = ADDED = ("marked_text", "chart_position", "not_in_force")
"""The columns that deduplication adds to a note, whose names no carried column may have."""
OWN_SPANS, ORIGINAL, PASSED, SERVER, MEMO = PACKED = tuple(
    f"_clinsts_{name}" for name in ("spans", "original", "passed", "server", "memo")
)
"""The columns of a packed table that are not in `notes/`."""

# By packed column: how its files' paths start, and their columns, of which it is the last. Nulls have no row there.
_SIDES = {
    ORIGINAL: (f"{ORIGINALS}/", ("note_id", "text")),
    PASSED: (f"{PASSED_THROUGH}/", ("note_id", "patient_id", "reason")),
    SERVER: (f"{STATE}/servers-", ("note_id", "server")),
    MEMO: (f"{STATE}/memos-", ("note_id", "memo")),
}
_PREFIXES = {NOTES: f"{NOTES}/", OWN_SPANS: f"{SPANS}/", **{column: side[0] for column, side in _SIDES.items()}}
_GROUPS = b"clinsts.groups"
"""In a notes file's metadata: for each file of the part, the rows and the seal of each group."""
_GROUP_BYTES = 192 << 10
DAMAGE = (OSError, pa.ArrowException, KeyError, TypeError, ValueError)


class Damaged(ClinstsError):
    def __init__(self, *files: Location | str) -> None:
        super().__init__(
            f"{' or '.join(map(str, files))} is missing or was changed. If an update ran meanwhile, try again; "
            "otherwise copy the folder again, or deduplicate again."
        )
        self.files = files

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(map(str, self.files))


@dataclass(frozen=True)
class Part:
    folder: Location
    name: str
    salt: str | None = None
    """What the seals of one output share. Without it none is checked."""

    @property
    def paths(self) -> list[str]:
        """Of all the files that it may have."""
        return [prefix + self.name for prefix in _PREFIXES.values()]

    def write(self, packed: pa.Table) -> None:
        """Each chart must be in order already."""
        packed = packed.sort_by("patient_id")
        bounds = _group_bounds(packed)
        ends: dict[str, Any] = {NOTES: bounds, OWN_SPANS: _running_sum(pc.list_value_length(packed[OWN_SPANS]))[bounds]}
        tables = {NOTES: notes_of(packed), OWN_SPANS: spans_of(packed)}
        for column, (_, names) in _SIDES.items():
            if packed[column].null_count < len(packed):
                tables[column] = packed.select([*names[:-1], column]).drop_null().rename_columns(names)
                ends[column] = _running_sum(packed[column].is_valid())[bounds]
        groups = {}
        for kind, table in tables.items():
            sizes = np.diff(ends[kind]).tolist()
            groups[kind] = {"rows": sizes, "seals": self._seals(kind, table, sizes)}
        tables[NOTES] = tables[NOTES].replace_schema_metadata({_GROUPS: json.dumps(groups)})
        for kind, table in tables.items():
            write_groups(self._file(kind), table, groups[kind]["rows"])

    def read(self, patients: Collection[str] | None = None, *, state: bool = False) -> pa.Table:
        """A packed table of all its notes, or of these patients'. What only an update needs is null without `state`."""
        with self._naming(NOTES), open_groups(self._file(NOTES)) as file:
            metadata = dict(file.schema_arrow.metadata or {})
            groups = json.loads(metadata.pop(_GROUPS) if self.salt else metadata.pop(_GROUPS, "{}"))
            is_as_written = NOTES in groups and group_sizes(file) == groups[NOTES]["rows"]
            some = patients is not None and is_as_written
            wanted = groups_with(file, "patient_id", sorted(patients or ())) if some else None
            notes = self._read(NOTES, file, groups.pop(NOTES, None), wanted)
            if patients is not None:
                notes = notes.filter(pc.is_in(notes["patient_id"], pa.array(patients, pa.string())))
        tables = {}
        for kind in groups or [OWN_SPANS]:
            if _PREFIXES[kind].startswith(STATE) and not state:
                continue
            with self._naming(kind), open_groups(self._file(kind)) as file:
                tables[kind] = self._read(kind, file, groups.get(kind), wanted)
        with self._naming(NOTES, OWN_SPANS):
            sides = {kind: _by_note(notes, table) for kind, table in tables.items() if kind in _SIDES}
            return pack(notes, tables[OWN_SPANS], sides).replace_schema_metadata(metadata or None)

    def _read(self, kind: str, file: Any, groups: dict[str, Any] | None, wanted: list[int] | None) -> pa.Table:
        if groups is None or wanted is None:
            table = file.read(use_threads=False)
            sizes, seals = (groups["rows"], groups["seals"]) if groups else ((), ())
        else:
            sizes, seals = ([groups[name][number] for number in wanted] for name in ("rows", "seals"))
            if group_sizes(file) != [size for size in groups["rows"] if size]:
                raise ValueError("other row groups")
            places = _running_sum(pa.array(groups["rows"]).cast(pa.bool_()))
            table = file.read_row_groups([places[n] for n in wanted if groups["rows"][n]], use_threads=False)
        table.validate(full=True)
        if self.salt and (len(table) != sum(sizes) or self._seals(kind, table, sizes) != seals):
            raise ValueError("a broken seal")
        return table.replace_schema_metadata()

    def _seals(self, kind: str, table: pa.Table, sizes: Sequence[int]) -> list[str]:
        names = [field.name for field in table.schema if is_plain(field.type)]
        salt = f"{self.salt} {_PREFIXES[kind]}{self.name} {names}"
        return [seal(salt, rows) for rows in in_groups(encode_rows(table.select(names).columns), sizes)]

    def _file(self, kind: str) -> Location:
        return self.folder / (_PREFIXES[kind] + self.name)

    @contextmanager
    def _naming(self, *kinds: str) -> Iterator[None]:
        try:
            yield
        except PermissionError:
            raise
        except DAMAGE:
            raise Damaged(*map(self._file, kinds)) from None


def pack(notes: pa.Table, spans: pa.Table, sides: dict[str, pa.ChunkedArray]) -> pa.Table:
    """`sides` has packed columns. Spans of other notes are left out."""
    owners = pc.index_in(spans["note_id"], notes["note_id"].combine_chunks())
    spans, rows = spans.filter(owners.is_valid()), owners.drop_null().to_numpy()
    fields = [column.combine_chunks() for column in spans.take(np.argsort(rows, kind="stable")).columns]
    offsets = pa.array(_running_sum(pa.array(np.bincount(rows, minlength=len(notes)))), pa.int32())
    own = pa.ListArray.from_arrays(offsets, pa.StructArray.from_arrays(fields, spans.column_names))
    packed = notes.append_column(OWN_SPANS, own.cast(spans_type(spans.schema)))
    for column in _SIDES:
        packed = packed.append_column(column, sides.get(column, pa.nulls(len(notes), pa.string())))
    return packed


def spans_type(spans: pa.Schema) -> pa.DataType:
    """Named as Parquet names it, so that a packed table comes back from a file as it was."""
    return pa.list_(pa.field("element", pa.struct([(field.name, field.type) for field in spans])))


def notes_of(packed: pa.Table) -> pa.Table:
    return packed.drop_columns(list(PACKED))


def spans_of(packed: pa.Table) -> pa.Table:
    spans = packed[OWN_SPANS].combine_chunks().flatten()
    return pa.table(spans.flatten(), names=[field.name for field in spans.type])


def _by_note(notes: pa.Table, side: pa.Table) -> pa.ChunkedArray:
    return side.columns[-1].take(pc.index_in(notes["note_id"], side["note_id"].combine_chunks()))


def _running_sum(values: pa.ChunkedArray | pa.Array) -> np.ndarray[Any, Any]:
    """From 0, so one longer."""
    return np.concatenate([[0], np.cumsum(values.to_numpy(zero_copy_only=False), dtype=np.int64)])


def _group_bounds(packed: pa.Table) -> list[int]:
    """From 0 to the number of rows. A group ends with the first chart that fills it."""
    patients, bounds = packed["patient_id"].to_pylist(), [0]
    rows = _GROUP_BYTES * len(packed) / max(packed.nbytes, 1)
    for row, (before, patient) in enumerate(pairwise([*patients, None]), start=1):
        if patient is None or (patient != before and row - bounds[-1] >= rows):
            bounds.append(row)
    return bounds
