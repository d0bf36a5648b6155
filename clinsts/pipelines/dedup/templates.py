"""Find units that many patients share, as TRACE does. They are labelled only, and never cause a removal."""

import json
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from hashlib import blake2b
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clinsts.dedup.limits import is_long_note
from clinsts.dedup.reasons import Reason
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import Span
from clinsts.pipelines.dedup.charts import Charts
from clinsts.pipelines.dedup.files import RunFiles
from clinsts.pipelines.dedup.results import span_table
from clinsts.storage.buckets import BUCKET
from clinsts.storage.markers import Counts
from clinsts.text.tokens import exact_form
from clinsts.text.units import split_units

TEMPLATE = "template"
"""The kind of a span that marks a template which was kept."""
FEWEST_PATIENTS = 5

_LISTED, _LONGEST_LISTED = 25, 500
_UNITS, _COMMONEST = "units", "commonest-templates"
_UNIT_SCHEMA = pa.schema({"note_id": pa.string(), "start": pa.int64(), "end": pa.int64(), "key": pa.int64()})


def count_units(files: RunFiles, rules: Rules, bucket: int) -> None:
    """A patient is in one bucket only, so the buckets' counts add up."""
    units: list[tuple[str, int, int, int]] = []
    patients: Counter[int] = Counter()
    for chart in Charts(files, bucket).charts:
        found = [
            (note.note_id, unit.start, unit.end, _key(unit.text))
            for note in chart
            if not is_long_note(note)
            for unit in split_units(note.text, rules.vocabulary)
            if not unit.is_heading
        ]
        patients.update(dict.fromkeys((key for *_, key in found), 1))
        units += found
    columns = list(zip(*units, strict=True)) or [()] * len(_UNIT_SCHEMA)
    files.scratch(_UNITS, bucket).write_table(pa.table(columns, schema=_UNIT_SCHEMA))
    keys, counts = (np.fromiter(values, np.int64) for values in (patients, patients.values()))
    places = {"origin": np.full(len(keys), bucket), BUCKET: keys % files.unit_counts.count}
    files.unit_counts.write(bucket, [pa.table({"key": keys, "patients": counts, **places})])


def find_templates(files: RunFiles, key_bucket: int) -> Counts:
    """Adds up the counts, and sends each template back to the buckets that have it."""
    pieces = list(files.unit_counts.read(key_bucket))
    if not pieces:
        return {}
    counts = pa.concat_tables(pieces)
    keys, positions = np.unique(counts["key"].to_numpy(), return_inverse=True)
    totals = np.bincount(positions, counts["patients"].to_numpy(), len(keys)).astype(np.int64)
    shared = pa.table({"key": counts["key"], "patients": totals[positions], BUCKET: counts["origin"]})
    files.templates.write(key_bucket, [shared.filter(pc.field("patients") >= FEWEST_PATIENTS)])
    return {"templates": int((totals >= FEWEST_PATIENTS).sum())}


def mark_templates(files: RunFiles, bucket: int, charts: Charts, spans: Sequence[Span]) -> pa.Table:
    """The spans with a `template_patients` column, and a new span for each template that none of them covers."""
    patients = {row["key"]: row["patients"] for piece in files.templates.read(bucket) for row in piece.to_pylist()}
    units = files.scratch(_UNITS, bucket).read_table()
    units = units.filter(pc.is_in(units["key"], pa.array(patients, pa.int64())))
    texts = {note.note_id: note.text for note in charts.notes}
    decided = defaultdict(list)
    for span in sorted((span for span in spans if span.text), key=lambda span: span.start):
        decided[span.note_id].append(span)

    marks: dict[Span, int | None] = dict.fromkeys(spans)
    spellings = defaultdict(set)
    for note_id, start, end, key in zip(*(column.to_pylist() for column in units.columns), strict=True):
        text = texts[note_id][start:end]
        spellings[key].add(" ".join(text.split())[:_LONGEST_LISTED])
        before = bisect_right(decided[note_id], end - 1, key=lambda span: span.start)
        if before and decided[note_id][before - 1].end > start:
            marks[decided[note_id][before - 1]] = patients[key]
        else:
            marks[
                Span(note_id, start, end, text, TEMPLATE, False, None, None, None, None, Reason.SHARED_TEMPLATE.value)
            ] = patients[key]

    commonest = _commonest((key, patients[key], min(found)) for key, found in spellings.items())
    files.scratch(_COMMONEST, bucket).write_text(json.dumps(commonest))
    position = {note_id: number for number, note_id in enumerate(texts)}
    ordered = sorted(marks, key=lambda span: (position[span.note_id], span.start, span.end))
    return span_table(ordered).append_column("template_patients", pa.array(map(marks.get, ordered), pa.int64()))


def commonest_templates(files: RunFiles) -> list[dict[str, Any]]:
    """One of the corpus's commonest is also among the commonest of any bucket that has it."""
    commonest: list[tuple[int, int, str]] = []
    for bucket in range(files.buckets):
        commonest = _commonest([*commonest, *json.loads(files.scratch(_COMMONEST, bucket).read_text())])
    return [{"text": text, "patients": patients} for _, patients, text in commonest]


def _commonest(templates: Iterable[tuple[int, int, str]]) -> list[tuple[int, int, str]]:
    """Of (key, patients, spelling), with the first spelling of each key."""
    best: dict[int, tuple[int, int, str]] = {}
    for key, patients, text in sorted(templates, key=lambda template: (-template[1], template[0], template[2])):
        best.setdefault(key, (key, patients, text))
    return list(best.values())[:_LISTED]


def _key(unit: str) -> int:
    return int.from_bytes(blake2b(exact_form(unit).encode(), digest_size=8).digest(), signed=True)
