"""Puts a bucket's charts together as they are now, and keeps of the old ones what is needed to replace them."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterator

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.formats.columns import FILE, IN_ERROR, ROW
from clinsts.pipelines.dedup.results import count_packed, unfolded
from clinsts.pipelines.dedup.settled import EARLIER
from clinsts.pipelines.update.files import (
    FATE,
    IS_REPLACED,
    NEW_ID,
    NEW_PATIENT,
    PART,
    UpdateFiles,
    having,
    is_among,
    with_column,
)
from clinsts.pipelines.update.withdrawals import replaced_in_charts, with_replaced
from clinsts.storage.digests import digest_rows
from clinsts.storage.markers import Counts
from clinsts.storage.parts import CHART_POSITION, MEMO, NOT_IN_FORCE, SERVER, spans_of
from clinsts.web.report import ReportData

OLD = "old:"
"""The prefix of the counts of the charts as they were."""
OLD_ROWS, OLD_REPORT, AFFECTED = "old-rows", "old-report", "affected"
VISIBLE, WHOLE = "visible", "whole"


def assemble(files: UpdateFiles, bucket: int) -> Counts:
    """It passes over the bucket several times, since a chart past the limits does not fit in memory."""
    charts = _Charts(files, bucket)
    changed = charts.changed_patients()
    now = charts.now() if files.everyone else (having(notes, "patient_id", changed) for notes in charts.now())
    files.replay.notes.put(bucket, now)

    counts: Counter[str] = Counter()
    patients, erased, held = set(), [], []
    for number, piece in enumerate(files.before.read(bucket)):
        old = piece if files.everyone else having(piece, "patient_id", changed)
        packed = old.drop_columns(list(FATE))
        rows = digest_results(packed).add_column(0, PART, old[PART])
        (files.scratch(OLD_ROWS, bucket) / str(number)).write_table(rows)
        counts.update(count_packed(packed))
        patients.update(old["patient_id"].to_pylist())
        erased += having(old, "patient_id", filter(files.patients.is_erased, patients))["note_id"].to_pylist()
        held.append(packed.filter(packed[CHART_POSITION].is_valid()))
    affected = {"patients": sorted(patients), "erased_notes": erased}
    files.scratch(AFFECTED, bucket).write_text(json.dumps(affected))

    report = ReportData()
    if held and not files.recomputes:
        whole = unfolded(pa.concat_tables(held).sort_by([("patient_id", "ascending"), (CHART_POSITION, "ascending")]))
        files.replay.scratch(EARLIER, bucket).write_table(whole)
        report = report if files.everyone else ReportData.from_bucket(whole, spans_of(whole))
    files.replay.scratch(OLD_REPORT, bucket).write_text(report.model_dump_json())
    return {OLD + name: count for name, count in {**counts, "patients": len(patients)}.items()}


def digest_results(packed: pa.Table) -> pa.Table:
    """For each note, one digest of what a reader can see of it, and one of all that is stored."""
    visible = digest_rows(packed.drop_columns([SERVER, MEMO]))
    whole = digest_rows(packed.select([SERVER, MEMO]).append_column(VISIBLE, visible))
    return pa.table({"note_id": packed["note_id"], VISIBLE: visible, WHOLE: whole})


class _Charts:
    def __init__(self, files: UpdateFiles, bucket: int) -> None:
        self._files, self._bucket = files, bucket
        self._replaced: set[str] = set()
        if "resource" in files.read_schema.names:
            self._replaced = replaced_in_charts(self._with_patient_columns())
            for piece in files.before.read(bucket):
                self._replaced.update(piece.filter(piece[IS_REPLACED])["note_id"].to_pylist())

    def now(self) -> Iterator[pa.Table]:
        """As if they had been read from one input."""
        for piece in self._files.before.read(self._bucket):
            yield self._edited(self._as_read(piece), piece)
        yield from self._arrivals()

    def changed_patients(self) -> set[str]:
        """A note that is given again as it was changes nothing."""
        balance = defaultdict[str, Counter[bytes]](Counter)

        def weigh(notes: pa.Table, sign: int) -> None:
            digests = digest_rows(notes.drop_columns([FILE, ROW]))
            for patient, digest in zip(notes["patient_id"].to_pylist(), digests.to_pylist(), strict=True):
                balance[patient][digest] += sign

        for piece in self._files.before.read(self._bucket):
            is_same = pc.and_(
                pc.equal(piece[NEW_ID], piece["note_id"]), pc.equal(piece[NEW_PATIENT], piece["patient_id"])
            )
            edited = piece.filter(
                pc.or_(pc.invert(is_same.fill_null(False)), is_among(piece["note_id"], self._replaced))
            )
            weigh(notes := self._as_read(edited), -1)
            weigh(self._edited(notes, edited), 1)
        for notes in self._arrivals():
            weigh(notes, 1)
        return {patient for patient, digests in balance.items() if any(digests.values())}

    def _with_patient_columns(self) -> Iterator[tuple[pa.Table, str]]:
        yield from ((piece, NEW_PATIENT) for piece in self._files.before.read(self._bucket))
        yield from ((piece, "patient_id") for piece in self._files.arrivals.read(self._bucket))

    def _arrivals(self) -> Iterator[pa.Table]:
        return (with_replaced(notes, self._replaced) for notes in self._files.arrivals.read(self._bucket))

    def _as_read(self, piece: pa.Table) -> pa.Table:
        notes = unfolded(piece).rename_columns({NOT_IN_FORCE: IN_ERROR})
        notes = notes.append_column(FILE, pa.repeat("", len(notes))).append_column(ROW, pa.repeat(0, len(notes)))
        return notes.select(self._files.replay.schema.names)

    def _edited(self, notes: pa.Table, fate: pa.Table) -> pa.Table:
        notes = with_column(with_replaced(notes, self._replaced), "note_id", fate[NEW_ID])
        return with_column(notes, "patient_id", fate[NEW_PATIENT]).filter(fate[NEW_ID].is_valid())
