"""FHIR resources that are deleted or replaced by word of another night's export."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.formats.columns import IN_ERROR
from clinsts.formats.fhir.links import DELETION, REPLACEMENT, Link, Shuffle, link_key, own_keys, read_rows
from clinsts.formats.fhir.resources import DOCUMENT, REPORT, replaced_targets
from clinsts.pipelines.dedup.identity import resources_of
from clinsts.pipelines.update.files import UpdateFiles, is_among, with_column

_REPLACED = "replaced"


class Withdrawal(NamedTuple):
    key: str
    kind: str | None
    server: str | None
    time: float
    is_deletion: bool


_SCHEMA = pa.schema(zip(Withdrawal._fields, (*[pa.string()] * 3, pa.float64(), pa.bool_()), strict=True))


def file_withdrawals(files: UpdateFiles, shuffle: Shuffle, bucket: int) -> None:
    """Those that name a note by its id, which may be any patient's."""
    rows = []
    for link in read_rows(Link, shuffle.links, bucket):
        action, _, target = link.key.partition(" ")
        kind, _, key = target.partition("/")
        if target.startswith("urn:uuid:"):
            kind, key = "", target.removeprefix("urn:uuid:")
        is_withdrawal = link.is_offer and action in (DELETION, REPLACEMENT) and kind in (DOCUMENT, REPORT, "")
        if is_withdrawal and key != link.note:  # a version may say that it replaces its own earlier one
            rows.append(Withdrawal(key, kind or None, link.server, link.time, action == DELETION)._asdict())
    files.withdrawals.write(bucket, [files.withdrawals.assign(pa.Table.from_pylist(rows, _SCHEMA), "key")])


def read_withdrawals(files: UpdateFiles, bucket: int) -> list[Withdrawal]:
    return list(read_rows(Withdrawal, files.withdrawals, bucket))


def replaced_in_charts(pieces: Iterable[tuple[pa.Table, str]]) -> set[str]:
    """The ids of resources that another of the same chart replaces, whichever came first, or that were replaced before.

    Each piece comes with the name of its column of patients.
    """
    replacers: dict[tuple[str, str], set[str]] = defaultdict(set)
    asks, replaced = [], set()
    for notes, column in pieces:
        if _REPLACED not in notes.column_names:
            continue
        rows = (notes[name].to_pylist() for name in ("note_id", column, _REPLACED))
        for resource, note_id, patient, was_replaced in zip(resources_of(notes), *rows, strict=True):
            if resource:
                asks += [(note_id, patient, key) for key in own_keys(REPLACEMENT, resource, None)]
                for target in replaced_targets(resource):
                    replacers[patient, link_key(REPLACEMENT, target.target)].add(note_id)
                if was_replaced in (True, "true"):
                    replaced.add(note_id)
    return replaced | {note_id for note_id, patient, key in asks if replacers.get((patient, key), set()) - {note_id}}


def with_replaced(notes: pa.Table, note_ids: set[str]) -> pa.Table:
    """They stay whole, and are no source."""
    if not note_ids or _REPLACED not in notes.column_names:
        return notes
    among, marks = is_among(notes["note_id"], note_ids), notes[_REPLACED]
    notes = with_column(notes, _REPLACED, pc.if_else(among, pa.scalar(True).cast(marks.type), marks))
    return with_column(notes, IN_ERROR, pc.or_(notes[IN_ERROR], among))
