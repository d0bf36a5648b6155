"""Rows as bytes, for telling whether a file or a note has changed."""

import hashlib
from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BYTES = pa.large_binary()


def is_plain(kind: pa.DataType) -> bool:
    """Text, numbers and times, which Parquet gives back exactly."""
    return kind in (pa.string(), pa.float64(), pa.bool_(), pa.timestamp("us")) or pa.types.is_integer(kind)


def encode_rows(columns: Iterable[pa.ChunkedArray]) -> pa.LargeBinaryArray:
    """Two rows give the same bytes only if all their values are equal."""
    pieces = []
    for cells in map(_cells, columns):
        lengths = pc.binary_length(cells).cast(pa.large_string()).cast(_BYTES)
        pieces += [lengths.fill_null(b"-"), cells.fill_null(b"")]
    return pc.binary_join_element_wise(*pieces, pa.scalar(b":", _BYTES))


def digest_rows(table: pa.Table) -> pa.Array:
    """One for each row."""
    rows = encode_rows(table.columns).to_pylist()
    return pa.array([hashlib.sha256(row).digest()[:16] for row in rows], pa.binary())


def seal(salt: str, rows: pa.LargeBinaryArray) -> str:
    """One digest of encoded rows."""
    digest = hashlib.sha256(f"{salt} {len(rows)}".encode())
    if len(rows):
        _, offsets, content = rows.buffers()
        bounds = np.frombuffer(offsets, np.int64, len(rows) + 1, rows.offset * 8)
        digest.update(content[bounds[0] : bounds[-1]])
    return digest.hexdigest()[:24]


def _cells(column: pa.ChunkedArray | pa.Array) -> pa.LargeBinaryArray:
    values = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    kind = values.type
    if pa.types.is_list(kind) and pa.types.is_struct(kind.value_type) and not values.null_count:
        items = encode_rows(values.values.flatten())
        return pc.binary_join(pa.ListArray.from_arrays(values.offsets, items), pa.scalar(b":", _BYTES))
    if pa.types.is_temporal(kind):
        values = values.view(pa.int64() if kind.bit_width == 64 else pa.int32())
    elif kind == pa.binary():
        return values.cast(_BYTES)
    elif not is_plain(kind):
        values = pa.array(list(map(repr, values.to_pylist())), pa.large_string())
    return values.cast(pa.large_string()).cast(_BYTES)
