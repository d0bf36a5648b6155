"""The report's data after some charts have changed, without reading the others."""

from collections.abc import Collection

from pydantic import ValidationError

from clinsts.pipelines.dedup.files import REPORT_DATA
from clinsts.storage.deduplicated import Deduplicated
from clinsts.storage.parts import Damaged
from clinsts.web.report import ReportData
from clinsts.web.report.excerpts import MAX_ID, shorten
from clinsts.web.report.tallies import Tally, Timeline, add_tallies


def stored_report(stored: Deduplicated) -> ReportData:
    try:
        return ReportData.model_validate_json(stored.manifest.read_bytes(stored.folder, REPORT_DATA))
    except (FileNotFoundError, ValidationError):
        raise Damaged(stored.folder / REPORT_DATA) from None


def without(whole: ReportData, part: ReportData, patients: Collection[str]) -> ReportData:
    """`part` is of these patients' charts. The figures are exact; the samples only lose theirs."""
    shown = {shorten(patient, MAX_ID) for patient in patients}
    months = whole.timeline.months
    samples = {name: value for name, value in whole if isinstance(value, list)}
    return whole.model_copy(
        update={
            "patients": whole.patients - part.patients,
            "spans": {kind: count - part.spans[kind] for kind, count in whole.spans.items()},
            "timeline": Timeline(months, _less(whole.timeline.periods, part.timeline.in_periods_of(months).periods)),
            "by_position": _less(whole.by_position, part.by_position),
            **{name: [each for each in sample if each.patient_id not in shown] for name, sample in samples.items()},
        }
    )


def _less(whole: dict[int, Tally], part: dict[int, Tally]) -> dict[int, Tally]:
    negative = {key: Tally(*(-value for value in tally)) for key, tally in part.items()}
    return {key: tally for key, tally in add_tallies(whole, negative).items() if tally.notes}
