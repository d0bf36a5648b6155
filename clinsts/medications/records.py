"""Results as plain values on a Doc's span groups, which go wherever it goes: to bytes, a DocBin or another process."""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from spacy.tokens import Doc, Span, SpanGroup

from clinsts.errors import ClinstsError
from clinsts.medications.extraction import Medication
from clinsts.medications.regimen import Regimen
from clinsts.medications.schedule.parts import Part
from clinsts.medications.schedule.totals import Range, Strength

GROUP = "medications"
_LABEL = "MEDICATION"
_FORMAT = 2
_FIELDS = tuple(field.name for field in fields(Medication))
_NESTED: dict[str, type] = {"later_steps": Regimen, "parts": Part, "strengths": Strength, "ranges": Range}


def set_medications(doc: Doc, medications: list[Medication], **more: Any) -> None:
    spans = [doc.char_span(m.start, m.end, _LABEL, m.rxcui or "", alignment_mode="expand") for m in medications]
    attrs = {"format": _FORMAT, "records": to_records(medications), **more}
    doc.spans[GROUP] = SpanGroup(doc, name=GROUP, spans=spans, attrs=attrs)


def to_records(medications: Iterable[Medication]) -> list[dict[str, Any]]:
    records = [{name: getattr(medication, name) for name in _FIELDS} for medication in medications]
    for record in records:
        for name in _NESTED:
            record[name] = [{field.name: getattr(each, field.name) for field in fields(each)} for each in record[name]]
    return records


def records_of(doc: Doc) -> list[dict[str, Any]]:
    attrs = doc.spans[GROUP].attrs if GROUP in doc.spans else {}
    if attrs.get("format", _FORMAT) > _FORMAT:
        raise ClinstsError(
            f"This Doc's medications have format {attrs['format']}, newer than {_FORMAT}. Upgrade clinsts."
        )
    return attrs.get("records", [])


def _medication(record: dict[str, Any]) -> Medication:
    """A record of format 1 ends at `later_steps`."""
    nested = {name: tuple(kind(**each) for each in record.get(name, ())) for name, kind in _NESTED.items()}
    values: dict[str, Any] = record | nested | {"ingredients": tuple(record["ingredients"])}
    return Medication(**values)


def medications_of(doc: Doc) -> list[Medication]:
    return [_medication(record) for record in records_of(doc)]


def _span_medication(span: Span) -> Medication | None:
    """The first that overlaps the span."""
    records = records_of(span.doc)
    index = bisect_right(records, span.start_char, key=lambda record: record["end"])
    return _medication(records[index]) if index < len(records) and records[index]["start"] < span.end_char else None


# spaCy imports this module for every pipeline, so an extension of the same name that a user has set must stand.
if not Doc.has_extension("medications"):
    Doc.set_extension("medications", getter=medications_of)
if not Span.has_extension("medication"):
    Span.set_extension("medication", getter=_span_medication)
