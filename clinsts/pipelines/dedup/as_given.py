"""Notes with the columns that the input had."""

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.errors import ClinstsError
from clinsts.formats.own_columns import read_names
from clinsts.formats.tables import plain_type
from clinsts.pipelines.dedup.files import OWN_COLUMNS
from clinsts.storage.deduplicated import Deduplicated
from clinsts.storage.parts import DAMAGE, Damaged

_FLAG = "--input-columns"


def read_own_columns(output: Deduplicated) -> pa.Schema:
    if output.summary["format_version"] == 1:
        raise ClinstsError(
            f"{output.folder} has format 1, which did not record the input's columns. Leave out {_FLAG}."
        )
    try:
        return pa.ipc.read_schema(pa.py_buffer(output.manifest.read_bytes(output.folder, OWN_COLUMNS)))
    except PermissionError:
        raise
    except DAMAGE:
        raise Damaged(output.folder / OWN_COLUMNS) from None


def as_given(notes: pa.Table, own: pa.Schema, zone: str | None) -> pa.Table:
    """`zone` is that of the input's times which stated none."""
    columns: dict[str, pa.ChunkedArray] = {}
    for field, name in zip(own, read_names(own), strict=True):
        try:
            column = _times(notes[name], field.type, zone) if name == "note_time" else _cast(notes[name], field.type)
        except pa.ArrowException:  # its message would quote the value
            raise ClinstsError(f"Not every {field.name} is of the type {field.type} now. Leave out {_FLAG}.") from None
        columns[name if field.name in columns else field.name] = column
    return pa.table(columns)


def _cast(column: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if kind == pa.null():
        return pa.chunked_array([pa.nulls(len(column))])
    if kind == pa.uuid() and column.type == pa.string():
        cells = [bytes.fromhex(cell.replace("-", "")) for cell in column.to_pylist()]
        return pa.chunked_array([pa.array(cells, pa.binary(16))]).cast(kind)
    if pa.types.is_dictionary(kind):
        return column.cast(plain_type(kind)).dictionary_encode().cast(kind)
    return column.cast(kind)


def _times(times: pa.ChunkedArray, kind: pa.DataType, zone: str | None) -> pa.ChunkedArray:
    """The spelling of a time is not kept, so a column of text gets ISO 8601."""
    if pa.types.is_timestamp(kind) and kind.tz:
        return times.cast(kind)
    local = pc.local_timestamp(times.cast(pa.timestamp("us", zone))) if zone else times
    if kind == pa.null():  # the times were all in a column of dates
        return _cast(local, kind)
    if pa.types.is_temporal(kind):
        return local.cast(kind, safe=False)
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        digits = pc.strftime(local.cast(pa.timestamp("s"), safe=False), "%Y%m%d%H%M%S")
        return pc.replace_substring_regex(digits, r"^(\d{8})000000$", r"\1").cast(kind)
    return _cast(pc.replace_substring_regex(local.cast(pa.string()), r"( 00:00:00)?\.0+$", ""), kind)
