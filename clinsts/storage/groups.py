"""Parquet files sorted by a key, in row groups so small that a few keys can be read without the rest."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate

import pyarrow as pa
import pyarrow.parquet as pq

from clinsts.storage.location import Location


def write_groups(file: Location, table: pa.Table, sizes: Sequence[int]) -> None:
    """`sizes` count the rows of each group. A group of none is left out."""
    buffer = pa.BufferOutputStream()
    # The least and greatest text of each group would be most of the footer, which every reader parses.
    ranged = [field.name for field in table.schema if field.name.endswith(("_id", "_time", "key"))]
    options = {"compression": "zstd", "write_page_checksum": True, "write_statistics": ranged}
    with pq.ParquetWriter(buffer, table.schema, **options) as writer:
        for group in in_groups(table, sizes):
            if len(group):
                writer.write_table(group, row_group_size=len(group))
    file.write_bytes(buffer.getvalue())


def in_groups(rows: pa.Table | pa.Array, sizes: Sequence[int]) -> Iterator[pa.Table]:
    return (rows.slice(end - size, size) for size, end in zip(sizes, accumulate(sizes), strict=True))


@contextmanager
def open_groups(file: Location) -> Iterator[pq.ParquetFile]:
    with file.filesystem.open_input_file(file.path) as stream:
        yield pq.ParquetFile(stream, page_checksum_verification=True)


def group_sizes(file: pq.ParquetFile) -> list[int]:
    return [file.metadata.row_group(number).num_rows for number in range(file.num_row_groups)]


def groups_with(file: pq.ParquetFile, column: str, keys: Sequence[str]) -> list[int]:
    """The groups that may hold any of the sorted `keys`. No nested column may stand before `column`."""
    metadata, position, found = file.metadata, file.schema_arrow.names.index(column), []
    for number in range(metadata.num_row_groups):
        bounds = metadata.row_group(number).column(position).statistics
        if bounds and bounds.has_min_max:
            first = bisect_left(keys, bounds.min)
            if first == len(keys) or keys[first] > bounds.max:
                continue
        found.append(number)
    return found
