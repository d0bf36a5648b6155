"""The input's columns under their own names and types, kept so that later input and `restore` can follow them."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa

from clinsts.formats.columns import NoteColumns, common_schema, common_type

_KEY = b"clinsts.key"
"""In a field's metadata: the note's column that it became, or its key as a carried column."""
_ROLES = ("note_id", "patient_id", "note_time", "text")


def own_columns(tables: Sequence[tuple[pa.Schema, NoteColumns]]) -> pa.Schema:
    """In the order of the first table that has each."""
    fields = defaultdict(list)
    for schema, columns in tables:
        time = next((i for i in columns.times if i not in columns.carried.values()), None)
        roles = zip(_ROLES, (columns.note_id, columns.patient_id, time, columns.text), strict=True)
        placed = [(position, key) for key, position in (*roles, *columns.carried.items()) if position is not None]
        for position, key in sorted(placed):
            fields[key].append(schema.field(position))
    return pa.schema(pa.field(alike[0].name, _own_type(alike), metadata={_KEY: key}) for key, alike in fields.items())


def as_table(own: pa.Schema) -> tuple[pa.Schema, NoteColumns]:
    """Like a table with no rows, for `common_schema` and `own_columns`."""
    positions = {field.metadata[_KEY].decode(): position for position, field in enumerate(own)}
    note_id, patient_id, time, text = (positions.pop(role) for role in _ROLES)
    return own, NoteColumns(note_id, patient_id, (time,), text, positions)


def read_schema(own: pa.Schema) -> pa.Schema:
    """Of the notes as they are read."""
    return common_schema([as_table(own)])[0]


def read_names(own: pa.Schema) -> list[str]:
    """For each column, its name in the notes as they are read."""
    schema, carried = common_schema([as_table(own)])
    names = dict(zip((*_ROLES, *carried), schema.names, strict=False))
    return [names[field.metadata[_KEY].decode()] for field in own]


def _own_type(alike: list[pa.Field]) -> pa.DataType:
    kinds = {field.type for field in alike} - {pa.null()} or {pa.null()}
    return kinds.pop() if len(kinds) == 1 else common_type(list(kinds))
