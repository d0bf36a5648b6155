"""Whose note an id is, so that an update finds a note's earlier version without reading the notes."""

from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.storage.groups import groups_with, open_groups, write_groups
from clinsts.storage.location import Location
from clinsts.storage.parts import DAMAGE, Damaged

KEY = "key"
SCHEMA = pa.schema((name, pa.string()) for name in (KEY, "note_id", "patient_id", "kind", "server", "version"))
"""The key is the id less any server and kind of resource that it was lengthened by."""

_GROUP_ROWS, _GROUPS_AT_ONCE = 2048, 32


def write_index(file: Location, entries: pa.Table) -> None:
    whole, rest = divmod(len(entries), _GROUP_ROWS)
    write_groups(file, entries.select(SCHEMA.names).sort_by(KEY), [_GROUP_ROWS] * whole + [rest])


def read_index(file: Location, keys: Collection[str] | None = None) -> pa.Table:
    try:
        if keys is None:
            return file.read_table()
        wanted, found = pa.array(keys, pa.string()), [SCHEMA.empty_table()]
        with open_groups(file) as opened:
            groups = groups_with(opened, KEY, sorted(keys))
            for start in range(0, len(groups), _GROUPS_AT_ONCE):
                entries = opened.read_row_groups(groups[start : start + _GROUPS_AT_ONCE], use_threads=False)
                found.append(entries.filter(pc.is_in(entries[KEY], wanted)))
        return pa.concat_tables(found)
    except PermissionError:
        raise
    except DAMAGE:
        raise Damaged(file) from None
