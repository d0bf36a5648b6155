"""Group rows by key through files, so that many writers and readers need neither each other nor much memory."""

import math
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from clinsts.storage.location import Location
from clinsts.storage.markers import Stage

BUCKET = "_clinsts_bucket"
"""The column that says which bucket a row goes to."""

_HELD_BYTES = 32 << 20
_WIDEST_FAN_OUT = 64


def buckets_of(keys: pa.Array | pa.ChunkedArray, count: int) -> NDArray[np.int32]:
    """By a hash that is the same on every machine. Stored output depends on it."""
    hashes = np.fromiter(map(zlib.crc32, keys.cast(pa.large_binary()).to_pylist()), np.uint64, len(keys))
    # CRC is linear, so ids that differ in one digit would crowd some buckets without this mixing.
    mixed = (hashes * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    return (mixed % np.uint64(count)).astype(np.int32)


def in_bucket(table: pa.Table, bucket: int) -> pa.Table:
    return table.append_column(BUCKET, pa.repeat(pa.scalar(bucket, pa.int32()), len(table)))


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
        """Adds the BUCKET column, from the text column `key`."""
        return table.append_column(BUCKET, pa.array(buckets_of(table[key], self.count)))

    def write(self, writer: int, tables: Iterable[pa.Table]) -> None:
        """Files rows by their BUCKET column. Each writer has a number of its own."""
        self.writer(writer).write_all(tables)

    def writer(self, number: int) -> "BucketWriter":
        """Instead of `write`, for a stream that feeds several sets of buckets."""
        if self.groups:
            return BucketWriter(self.folder / "groups", len(self.groups), number)
        return BucketWriter(self.folder, self.count, number)

    def put(self, bucket: int, tables: Iterable[pa.Table]) -> None:
        """Instead of `write` and `regroup`, for the one writer of a bucket."""
        for number, table in enumerate(tables):
            (self.folder / f"{bucket}/{number:08}.parquet").write_table(in_bucket(table, bucket))

    def regroup(self, group: int) -> None:
        BucketWriter(self.folder, self.count, group).write_all(_gather(self.folder / "groups" / str(group)))

    def finish(self, name: str, stage: Stage) -> None:
        """Regroups every group, as a stage, once all writers have finished."""
        if self.groups:
            stage(f"regroup {name}", self.regroup, self.groups)
            self.discard_groups()

    def discard_groups(self) -> None:
        """Frees their space, once none will be regrouped again."""
        (self.folder / "groups").remove()

    def read(self, bucket: int) -> Iterator[pa.Table]:
        """The bucket's rows, in pieces of bounded size, in the order of the writers' numbers."""
        return (piece.drop_columns(BUCKET) for piece in _gather(self.folder / str(bucket)))


class BucketWriter:
    """The same tables give the same files, so a second attempt replaces the first."""

    def __init__(self, folder: Location, width: int, number: int) -> None:
        self._folder, self._width, self._number = folder, width, number
        self._held: list[pa.Table] = []
        self._held_bytes = self._flushes = 0

    def add(self, table: pa.Table) -> None:
        self._held.append(table)
        self._held_bytes += table.nbytes
        if self._held_bytes >= _HELD_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self._held:
            return
        table = pa.concat_tables(self._held).combine_chunks()
        self._held, self._held_bytes = [], 0
        targets = table[BUCKET].to_numpy() % self._width
        for target in np.unique(targets):
            file = self._folder / f"{target}/{self._number:08}-{self._flushes:06}.parquet"
            file.write_table(table.take(np.flatnonzero(targets == target)))
        self._flushes += 1

    def write_all(self, tables: Iterable[pa.Table]) -> None:
        for table in tables:
            self.add(table)
        self.flush()


def _gather(folder: Location) -> Iterator[pa.Table]:
    return ((folder / name).read_table() for name in folder.children())
