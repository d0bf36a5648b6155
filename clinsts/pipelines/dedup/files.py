"""Which files the stages hand to each other, and which they leave as results."""

import math
from dataclasses import dataclass

import pyarrow as pa

from clinsts.formats.order import Ties
from clinsts.pipelines.dedup.description import Found
from clinsts.storage.buckets import Buckets
from clinsts.storage.layers import PartName, count_key_buckets
from clinsts.storage.location import Location
from clinsts.storage.output import Output
from clinsts.storage.parts import ORIGINAL, SERVER, STATE, Part

BAD_ROWS, REPORT = "bad_rows", "report.html"
REPORT_DATA, OWN_COLUMNS = f"{STATE}/report.json", f"{STATE}/columns.arrow"

_BUCKET_BYTES = 8 << 20
# A smaller corpus is still cut into enough buckets to keep a machine's cores busy.
_FEWEST_BUCKETS, _SMALLEST_BUCKET_BYTES = 16, 256 << 10


def count_buckets(input_bytes: int) -> int:
    """From the input alone, so that any number of workers gives the same files and can resume any run."""
    fewest = min(_FEWEST_BUCKETS, math.ceil(input_bytes / _SMALLEST_BUCKET_BYTES))
    return max(1, fewest, math.ceil(input_bytes / _BUCKET_BYTES))


@dataclass(frozen=True)
class RunFiles:
    output: Output
    read_schema: pa.Schema
    buckets: int
    found: Found
    ties: Ties
    salt: str
    """Of the parts' seals."""
    by_id: bool = False

    @property
    def schema(self) -> pa.Schema:
        """Of the notes in their buckets."""
        return pa.schema([*self.read_schema, *((name, pa.string()) for name in (ORIGINAL, SERVER))])

    @property
    def notes(self) -> Buckets:
        """Notes, by patient unless `by_id`."""
        return self._buckets("notes", self.buckets)

    @property
    def ids(self) -> Buckets:
        """Where each note id occurs, by note id."""
        return self._buckets("ids", count_key_buckets(self.buckets))

    @property
    def repeats(self) -> Buckets:
        """The rows that share their id with another, in the buckets of `notes`."""
        return self._buckets("repeats", self.buckets)

    @property
    def unit_counts(self) -> Buckets:
        """How many patients of each bucket have a unit, by unit."""
        return self._buckets("unit-counts", count_key_buckets(self.buckets))

    @property
    def templates(self) -> Buckets:
        """The units that proved to be templates, in the buckets of `notes` that have them."""
        return self._buckets("templates", self.buckets)

    def scratch(self, kind: str, bucket: int) -> Location:
        return self.output.scratch / f"{kind}/{bucket}"

    def part(self, bucket: int, piece: int | None = None) -> Part:
        return Part(self.output.results, str(PartName(bucket, piece)), self.salt)

    def bad_rows(self, *numbers: int) -> Location:
        return self.output.results / f"{BAD_ROWS}/part{''.join(f'-{number:05}' for number in numbers)}.parquet"

    def _buckets(self, name: str, count: int) -> Buckets:
        return Buckets(self.output.scratch / name, count)
