"""Group rows by key through files, so that many writers and readers need neither each other nor much memory."""

import math
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from clinsts.formats.location import Location

BUCKET = "_clinsts_bucket"
"""The column that says which bucket a row goes to."""

_HELD_BYTES = 32 << 20
_WIDEST_FAN_OUT = 64


@dataclass(frozen=True)
class Buckets:
    """Call `write` from each writer, then `regroup` for each of `groups`, then `read`. Any call can be repeated.

    A writer makes one file a bucket, so files would grow as writers times buckets. With many buckets it writes to
    groups of buckets instead, and `regroup` splits each group.
    """

    folder: Location
    count: int

    @property
    def groups(self) -> range:
        return range(math.isqrt(self.count) if self.count > _WIDEST_FAN_OUT else 0)

    def assign(self, table: pa.Table, key: str) -> pa.Table:
        """Adds the BUCKET column, from a hash of the text column `key` that is the same on every machine."""
        hashes = np.fromiter(map(zlib.crc32, table[key].cast(pa.large_binary()).to_pylist()), np.uint64, len(table))
        # CRC is linear, so ids that differ in one digit would crowd some buckets without this mixing.
        mixed = (hashes * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
        return table.append_column(BUCKET, pa.array((mixed % np.uint64(self.count)).astype(np.int32)))

    def write(self, writer: int, tables: Iterable[pa.Table]) -> None:
        """Files rows by their BUCKET column. Each writer has a number of its own."""
        if self.groups:
            _scatter(tables, self.folder / "groups", len(self.groups), writer)
        else:
            _scatter(tables, self.folder, self.count, writer)

    def regroup(self, group: int) -> None:
        _scatter(_gather(self.folder / "groups" / str(group)), self.folder, self.count, group)

    def read(self, bucket: int) -> Iterator[pa.Table]:
        """The bucket's rows, in pieces of bounded size, in the order of the writers' numbers."""
        return (piece.drop_columns(BUCKET) for piece in _gather(self.folder / str(bucket)))


def _gather(folder: Location) -> Iterator[pa.Table]:
    return ((folder / name).read_table() for name in folder.children())


def _scatter(tables: Iterable[pa.Table], folder: Location, width: int, writer: int) -> None:
    for number, table in enumerate(_joined(tables)):
        targets = table[BUCKET].to_numpy() % width
        for target in np.unique(targets):
            rows = table.take(np.flatnonzero(targets == target))
            (folder / f"{target}/{writer:08}-{number:06}.parquet").write_table(rows)


def _joined(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    held, size = [], 0
    for table in tables:
        held.append(table)
        size += table.nbytes
        if size >= _HELD_BYTES:
            joined, held, size = pa.concat_tables(held).combine_chunks(), [], 0
            yield joined
    if held:
        yield pa.concat_tables(held).combine_chunks()
