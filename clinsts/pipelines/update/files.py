"""What an update's stages know, and the files that they hand to each other."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.formats.order import Ties
from clinsts.pipelines.dedup.description import Found
from clinsts.pipelines.dedup.files import RunFiles
from clinsts.pipelines.update.patients import Patients
from clinsts.storage.buckets import Buckets, in_bucket
from clinsts.storage.deduplicated import INDEX, Deduplicated
from clinsts.storage.layers import count_key_buckets, names_under
from clinsts.storage.location import Location
from clinsts.storage.output import Output

PART, NEW_ID, NEW_PATIENT, IS_REPLACED = FATE = tuple(
    f"_clinsts_{name}" for name in ("part", "new_id", "new_patient", "is_replaced")
)
"""The columns that say where a stored note is and what becomes of it. Its new id is null if it goes."""


@dataclass(frozen=True)
class UpdateFiles:
    stored: Deduplicated
    output: Output
    read_schema: pa.Schema
    """With the columns of the stored notes and of the new ones."""
    found: Found
    ties: Ties
    salt: str
    patients: Patients
    everyone: bool
    """Whether every chart is read, and not only those that the update names."""
    rewrites: bool
    """Whether every file is replaced, as it must be when the columns change."""
    recomputes: bool
    """Whether no stored decision holds."""
    night_buckets: int = 0
    replay_buckets: int = 0

    @property
    def revision(self) -> int:
        return self.stored.manifest.finished_runs

    @property
    def night(self) -> RunFiles:
        """The input, in buckets by id."""
        return self._run("night", self.night_buckets, by_id=True)

    @property
    def replay(self) -> RunFiles:
        """The charts that change, as a corpus of their own."""
        return self._run("replay", self.replay_buckets)

    @property
    def withdrawals(self) -> Buckets:
        """Word of FHIR resources that were deleted or replaced, in the buckets of `night`."""
        return self._buckets("withdrawals", self.night_buckets)

    @property
    def edits(self) -> Buckets:
        """What the input does to stored notes, by the number of a part that may hold them."""
        return self._buckets("edits", len(self.stored.parts))

    @property
    def before(self) -> Buckets:
        """Stored notes with their fate, in the buckets of `replay`."""
        return self._buckets("before", self.replay_buckets)

    @property
    def arrivals(self) -> Buckets:
        """The input's notes that count, in the buckets of `replay`."""
        return self._buckets("arrivals", self.replay_buckets)

    @property
    def events(self) -> Buckets:
        """The ids of the rows that come and go, by id."""
        return self._buckets("events", count_key_buckets(self.replay_buckets))

    @property
    def dead_notes(self) -> Buckets:
        """The ids of stored rows that go, by the number of their part."""
        return self._buckets("dead-notes", len(self.stored.parts))

    @property
    def dead_entries(self) -> Buckets:
        """The same, by the number of their file in `index_files`."""
        return self._buckets("dead-entries", len(self.index_files))

    @cached_property
    def index_files(self) -> list[str]:
        return names_under(INDEX, self.stored.manifest.files)

    def scratch(self, kind: str, number: int) -> Location:
        return self.output.scratch / f"{kind}/{number}"

    def _run(self, name: str, buckets: int, by_id: bool = False) -> RunFiles:
        folder = self.output.scratch / name
        output = Output(self.output.folder, folder / "results", folder)
        return RunFiles(output, self.read_schema, buckets, self.found, self.ties, self.salt, by_id)

    def _buckets(self, name: str, count: int) -> Buckets:
        return Buckets(self.output.scratch / name, count)


def addressed(rows: pa.Table, column: str, to: Mapping[str, list[str]], names: Sequence[str]) -> Iterator[pa.Table]:
    """`to` gives files their values of `column`. Each file's rows are put in the bucket of its place in `names`."""
    for number, name in enumerate(names):
        if name in to:
            yield in_bucket(having(rows, column, to[name]), number)


def having(rows: pa.Table, column: str, values: Iterable[str]) -> pa.Table:
    return rows.filter(is_among(rows[column], values))


def is_among(column: pa.ChunkedArray, values: Iterable[str | bytes]) -> pa.ChunkedArray:
    return pc.is_in(column, pa.array(list(values), column.type))


def with_column(table: pa.Table, name: str, values: object) -> pa.Table:
    """In place of the one of that name, and of its type."""
    field = table.field(name)
    column = values if isinstance(values, pa.Array | pa.ChunkedArray) else pa.array(values, field.type)
    return table.set_column(table.column_names.index(name), field, column.cast(field.type))
