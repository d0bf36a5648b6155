"""Which files the stages hand to each other, and which they leave as results."""

import math
from dataclasses import dataclass

import pyarrow as pa

from clinsts.formats.order import Ties
from clinsts.storage.buckets import Buckets
from clinsts.storage.location import Location
from clinsts.storage.output import Output

BAD_ROWS, PASSED_THROUGH, REPORT = "bad_rows", "passed_through", "report.html"

_BUCKET_BYTES = 8 << 20
# A smaller corpus is still cut into enough buckets to keep a machine's cores busy.
_FEWEST_BUCKETS, _SMALLEST_BUCKET_BYTES = 16, 256 << 10
_NOTE_BUCKETS_TO_A_KEY_BUCKET = 16  # ids and hashes are small beside the text


def count_buckets(input_bytes: int) -> int:
    """From the input alone, so that any number of workers gives the same files and can resume any run."""
    fewest = min(_FEWEST_BUCKETS, math.ceil(input_bytes / _SMALLEST_BUCKET_BYTES))
    return max(1, fewest, math.ceil(input_bytes / _BUCKET_BYTES))


@dataclass(frozen=True)
class RunFiles:
    output: Output
    schema: pa.Schema
    """Of the notes as they are read."""
    buckets: int
    type_column: str | None = None
    author_column: str | None = None
    ties: Ties | None = None
    fingerprint: str = ""
    """Of the input."""

    @property
    def notes(self) -> Buckets:
        """Notes, by patient."""
        return self._buckets("notes", self.buckets)

    @property
    def ids(self) -> Buckets:
        """Where each note id occurs, by note id."""
        return self._buckets("ids", math.ceil(self.buckets / _NOTE_BUCKETS_TO_A_KEY_BUCKET))

    @property
    def repeats(self) -> Buckets:
        """The rows that share their id with another, in the buckets of `notes`."""
        return self._buckets("repeats", self.buckets)

    @property
    def unit_counts(self) -> Buckets:
        """How many patients of each bucket have a unit, by unit."""
        return self._buckets("unit-counts", math.ceil(self.buckets / _NOTE_BUCKETS_TO_A_KEY_BUCKET))

    @property
    def templates(self) -> Buckets:
        """The units that proved to be templates, in the buckets of `notes` that have them."""
        return self._buckets("templates", self.buckets)

    def scratch(self, kind: str, bucket: int) -> Location:
        return self.output.scratch / f"{kind}/{bucket}"

    def result(self, kind: str, *numbers: int) -> Location:
        return self.output.results / f"{kind}/part{''.join(f'-{number:05}' for number in numbers)}.parquet"

    def _buckets(self, name: str, count: int) -> Buckets:
        return Buckets(self.output.scratch / name, count)
