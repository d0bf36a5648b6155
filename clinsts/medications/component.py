"""The spaCy component: `nlp.add_pipe("clinsts_medications")`, in any pipeline, blank or not.

It fills `doc.spans["medications"]`, `doc._.medications` and `span._.medication`, and leaves `doc.ents` alone.
"""

from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span, SpanGroup

from clinsts.errors import ClinstsError
from clinsts.medications.extraction import Extractor, Medication
from clinsts.medications.lexicon import Lexicon
from clinsts.medications.regimen import Regimen
from clinsts.ontology import open_ontology
from clinsts.ontology.local import LocalOntology

_GROUP = "medications"
_LABEL = "MEDICATION"
_FORMAT = 1
_DIRECTIONS = "directions.txt"


class MedicationComponent:
    def __init__(self, source: str | None, word_lists: str | None) -> None:
        self._source, self._word_lists = source, word_lists

    # Opened on first use: a saved pipeline brings its own files, and its config may name some that are elsewhere.
    @cached_property
    def _ontology(self) -> LocalOntology:
        return open_ontology(self._source).snapshot()

    @cached_property
    def _extractor(self) -> Extractor:
        return Extractor(Lexicon(self._ontology, self._word_lists))

    def __call__(self, doc: Doc) -> Doc:
        medications = self._extractor.extract(doc.text)
        spans = [doc.char_span(m.start, m.end, _LABEL, m.rxcui or "", alignment_mode="expand") for m in medications]
        # Plain values on the group go wherever the Doc goes: into bytes, a DocBin or another process.
        attrs = {"format": _FORMAT, "records": [asdict(medication) for medication in medications]}
        doc.spans[_GROUP] = SpanGroup(doc, name=_GROUP, spans=spans, attrs=attrs)
        return doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self._ontology.save(Path(path))
        own, saved = Path(self._word_lists or "") / _DIRECTIONS, Path(path) / _DIRECTIONS
        if self._word_lists and own.is_file():
            saved.write_bytes(own.read_bytes())
        else:
            saved.unlink(missing_ok=True)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "MedicationComponent":
        self._ontology, self._word_lists = open_ontology(str(path)).snapshot(), str(path)
        self._extractor = Extractor(Lexicon(self._ontology, self._word_lists))
        return self


@Language.factory(
    "clinsts_medications",
    default_config={"ontology": None, "word_lists": None},
    assigns=["doc.spans", "doc._.medications"],
)
def make_component(nlp: Language, name: str, ontology: str | None, word_lists: str | None) -> MedicationComponent:
    """`ontology` and `word_lists` take what the flags of those names take."""
    return MedicationComponent(ontology, word_lists)


def _records(doc: Doc) -> list[dict[str, Any]]:
    attrs = doc.spans[_GROUP].attrs if _GROUP in doc.spans else {}
    if attrs.get("format", _FORMAT) > _FORMAT:
        raise ClinstsError(
            f"This Doc's medications have format {attrs['format']}, newer than {_FORMAT}. Upgrade clinsts."
        )
    return attrs.get("records", [])


def _medication(record: dict[str, Any]) -> Medication:
    later_steps = tuple(Regimen(**step) for step in record["later_steps"])
    values: dict[str, Any] = record | {"ingredients": tuple(record["ingredients"]), "later_steps": later_steps}
    return Medication(**values)


def _doc_medications(doc: Doc) -> list[Medication]:
    return [_medication(record) for record in _records(doc)]


def _span_medication(span: Span) -> Medication | None:
    """The first that overlaps the span."""
    records = _records(span.doc)
    index = bisect_right(records, span.start_char, key=lambda record: record["end"])
    return _medication(records[index]) if index < len(records) and records[index]["start"] < span.end_char else None


# spaCy imports this module for every pipeline, so an extension of the same name that a user has set must stand.
if not Doc.has_extension("medications"):
    Doc.set_extension("medications", getter=_doc_medications)
if not Span.has_extension("medication"):
    Span.set_extension("medication", getter=_span_medication)
