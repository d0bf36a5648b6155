"""The spaCy components, for any pipeline, blank or not. None of them touches `doc.ents`.

`clinsts_layout`, `clinsts_drugs`, `clinsts_directions` and `clinsts_status` are the steps that `clinsts extract` runs.
`clinsts_medications` does the work of all four, less the spans and sentences of the first.
"""

import re
import sys
from collections.abc import Iterable
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import numpy as np
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc, SpanGroup
from spacy.vocab import Vocab

from clinsts.errors import ClinstsError
from clinsts.medications.extraction import Extractor, unread
from clinsts.medications.layout import Layout, Place
from clinsts.medications.lexicon import Lexicon, site_folder
from clinsts.medications.products import Product
from clinsts.medications.records import GROUP, set_medications, to_records
from clinsts.medications.status.reading import read_statuses
from clinsts.medications.status.rules import StatusRules
from clinsts.ontology import open_ontology
from clinsts.ontology.local import LocalOntology
from clinsts.text.vocabulary import Vocabulary

STEPS = ("clinsts_layout", "clinsts_drugs", "clinsts_directions", "clinsts_status")

_SECTIONS = "sections"
_WORD_LISTS = ("directions.txt", "status.txt", "sections.txt", "structure.txt")
_SIGN = re.compile(r"[^\w\s]")


class _WithWordLists:
    """Reads its files on first use: a saved pipeline brings its own, while its config may name others."""

    def __init__(self, word_lists: str | None) -> None:
        self._word_lists = word_lists

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        folder = site_folder(self._word_lists)
        for name in _WORD_LISTS:
            if folder and (folder / name).is_file():
                (Path(path) / name).write_bytes((folder / name).read_bytes())
            else:
                (Path(path) / name).unlink(missing_ok=True)


class LayoutComponent(_WithWordLists):
    """Fills `doc.spans["sections"]`, and sets sentence starts unless an earlier component has."""

    @cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(site_folder(self._word_lists))

    def __call__(self, doc: Doc) -> Doc:
        layout = Layout.read(doc.text, self.vocabulary)
        sections = []
        for name, group in groupby(layout.units, key=lambda unit: unit.section):
            if name and (units := list(group)):
                start, end = layout.in_original(units[0].start, units[-1].end)
                sections.append(doc.char_span(start, end, name, alignment_mode="expand"))
        doc.spans[_SECTIONS] = SpanGroup(
            doc, name=_SECTIONS, spans=sections, attrs={"units": [*map(tuple, layout.units)]}
        )
        if len(doc) > 1 and not doc.has_annotation("SENT_START"):
            _set_sentences(doc, layout)
        return doc

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._word_lists, self.vocabulary = str(path), Vocabulary(Path(path))
        return self


class MedicationComponent(_WithWordLists):
    def __init__(self, source: str | None, word_lists: str | None) -> None:
        super().__init__(word_lists)
        self._source = source

    @cached_property
    def _ontology(self) -> LocalOntology:
        return open_ontology(self._source).snapshot()

    @cached_property
    def extractor(self) -> Extractor:
        return Extractor(Lexicon(self._ontology, self._word_lists))

    def __call__(self, doc: Doc) -> Doc:
        set_medications(doc, self.extractor.extract(doc.text))
        return doc

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        self._ontology.save(Path(path))
        super().to_disk(path)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._ontology, self._word_lists = open_ontology(str(path)).snapshot(), str(path)
        self.extractor = Extractor(Lexicon(self._ontology, self._word_lists))
        return self


class DrugComponent(MedicationComponent):
    """Fills `doc.spans["medications"]` with names and sections."""

    def __call__(self, doc: Doc) -> Doc:
        layout = _layout(doc, "clinsts_drugs")
        products = self.extractor.find_drugs(layout)
        set_medications(doc, [unread(layout, product) for product in products], products=[*map(tuple, products)])
        return doc


class DirectionComponent:
    """Adds strengths, directions and totals, by the ontology and word lists of the component that found the drugs."""

    def __init__(self, drugs: DrugComponent) -> None:
        self._drugs = drugs

    def __call__(self, doc: Doc) -> Doc:
        if products := _products(doc, "clinsts_directions"):
            medications = self._drugs.extractor.read_directions(_layout(doc, "clinsts_directions"), products)
            for record, read in zip(doc.spans[GROUP].attrs["records"], to_records(medications), strict=True):
                record.update(read, status=record["status"])
        return doc


class StatusComponent(_WithWordLists):
    @cached_property
    def rules(self) -> StatusRules:
        return StatusRules(site_folder(self._word_lists))

    def __call__(self, doc: Doc) -> Doc:
        if products := _products(doc, "clinsts_status"):
            statuses = read_statuses(_layout(doc, "clinsts_status"), products, self.rules)
            for record, status in zip(doc.spans[GROUP].attrs["records"], statuses, strict=True):
                record["status"] = status
        return doc

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._word_lists, self.rules = str(path), StatusRules(Path(path))
        return self


_LISTS_CONFIG = {"word_lists": None}
_DRUGS_CONFIG = {"ontology": None, "word_lists": None}
_MEDICATIONS = ["doc.spans", "doc._.medications"]


@Language.factory("clinsts_medications", default_config=_DRUGS_CONFIG, assigns=_MEDICATIONS)
def make_component(nlp: Language, name: str, ontology: str | None, word_lists: str | None) -> MedicationComponent:
    """`ontology` and `word_lists` take what the flags of those names take."""
    return MedicationComponent(ontology, word_lists)


@Language.factory("clinsts_layout", default_config=_LISTS_CONFIG, assigns=["doc.spans", "token.is_sent_start"])
def make_layout(nlp: Language, name: str, word_lists: str | None) -> LayoutComponent:
    return LayoutComponent(word_lists)


@Language.factory("clinsts_drugs", default_config=_DRUGS_CONFIG, requires=["doc.spans"], assigns=_MEDICATIONS)
def make_drugs(nlp: Language, name: str, ontology: str | None, word_lists: str | None) -> DrugComponent:
    return DrugComponent(ontology, word_lists)


@Language.factory("clinsts_directions", requires=_MEDICATIONS, assigns=_MEDICATIONS)
def make_directions(nlp: Language, name: str) -> DirectionComponent:
    for _, component in reversed(nlp.components):
        if isinstance(component, DrugComponent):
            return DirectionComponent(component)
    raise _out_of_order("clinsts_directions", "clinsts_drugs")


@Language.factory("clinsts_status", default_config=_LISTS_CONFIG, requires=_MEDICATIONS, assigns=_MEDICATIONS)
def make_status(nlp: Language, name: str, word_lists: str | None) -> StatusComponent:
    return StatusComponent(word_lists)


def build_pipeline(extractor: Extractor) -> Language:
    """The four steps, for a corpus. It splits tokens at spaces and signs alone, in linear time on any text."""
    nlp = Language(Vocab(), max_length=sys.maxsize)
    nlp.tokenizer = Tokenizer(nlp.vocab, infix_finditer=_SIGN.finditer)
    steps: list[Any] = [nlp.add_pipe(name) for name in STEPS]
    layout, drugs, _, status = steps
    layout.vocabulary, drugs.extractor, status.rules = extractor.vocabulary, extractor, extractor.rules
    return nlp


def _set_sentences(doc: Doc, layout: Layout) -> None:
    """All at once, since setting one token's flag takes time in proportion to the Doc."""
    starts = [layout.in_original(unit.start, unit.end)[0] for unit in layout.units[1:]]
    flags = np.full(len(doc), -1)
    flags[[0, *np.searchsorted(doc.to_array("IDX").astype(int), starts, side="right") - 1]] = 1
    doc.from_array("SENT_START", flags.astype(np.uint64))


def _layout(doc: Doc, step: str) -> Layout:
    if _SECTIONS not in doc.spans or "units" not in doc.spans[_SECTIONS].attrs:
        raise _out_of_order(step, "clinsts_layout")
    return Layout(doc.text, [Place(*unit) for unit in doc.spans[_SECTIONS].attrs["units"]])


def _products(doc: Doc, step: str) -> list[Product]:
    if GROUP not in doc.spans or "products" not in doc.spans[GROUP].attrs:
        raise _out_of_order(step, "clinsts_drugs")
    products = (Product(*values) for values in doc.spans[GROUP].attrs["products"])
    return [product._replace(ingredients=tuple(product.ingredients)) for product in products]


def _out_of_order(step: str, needed: str) -> ClinstsError:
    return ClinstsError(f"{step} needs {needed} before it. Add the components in this order: {', '.join(STEPS)}.")
