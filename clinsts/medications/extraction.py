"""Reads the medications in a text: layout, drugs, directions, then status. The spaCy components run the same steps."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from clinsts.medications.attachment import phrases_after
from clinsts.medications.clinical import ClinicalDrugs
from clinsts.medications.cues import cue
from clinsts.medications.layout import Layout, plain_characters
from clinsts.medications.lexicon import Lexicon
from clinsts.medications.phrases import Phrase
from clinsts.medications.premixed import with_premixed
from clinsts.medications.products import Product, find_products
from clinsts.medications.regimen import Regimen, read_regimens
from clinsts.medications.schedule.distant import share_with_list, with_dosed_levels, with_later_change
from clinsts.medications.schedule.parts import Part
from clinsts.medications.schedule.revisions import current_phrases
from clinsts.medications.schedule.shorthand import ShorthandFinder, built_in_shorthand
from clinsts.medications.schedule.totals import Range, Strength, combination_strengths, ranges, read_totals
from clinsts.medications.sharing import attach
from clinsts.medications.status.reading import read_statuses
from clinsts.medications.status.rules import Status, StatusRules, built_in_rules
from clinsts.text.vocabulary import Vocabulary, default_vocabulary

_OTHER_CLAUSE = re.compile(cue("other clause"), re.IGNORECASE)
# No directions carry on into a sentence that opens like this, so it need not be read for them.
_NEW_SENTENCE = re.compile(r"[a-z]{3}[.!?]\s+(?=(?:The|He|She|Her|His|We|I|This|There|They|Patient|No)\b)")
_REGIMEN_FIELDS = tuple(field.name for field in fields(Regimen))
_LONGEST_SIG = 400


@dataclass(frozen=True, slots=True, kw_only=True)
class Medication(Regimen):
    """One mention of a drug. `text[start:end]` is `mention`."""

    start: int
    end: int
    mention: str
    ingredients: tuple[str, ...]
    """RxNorm's names, sorted and in lower case."""
    rxcui: str | None
    """Of the ingredient or combination."""
    later_steps: tuple[Regimen, ...] = ()
    """The rest of a taper, whose first step is the medication itself."""
    status: Status | None = None
    """What the text says happened to it. None only where the step that reads it has not run."""
    daily_mg: float | None = None
    """The whole regimen's total, averaged over a week. None if as needed, a combination, a taper or not fixed."""
    section: str | None = None
    """The usual name of the note's section."""
    clinical_rxcui: str | None = None
    """Of RxNorm's clinical drug (SCD), where strength and form leave only one."""
    parts: tuple[Part, ...] = ()
    """Where the amount differs by time of day or by weekday."""
    strengths: tuple[Strength, ...] = ()
    """All of a combination's, in the order written."""
    ranges: tuple[Range, ...] = ()
    """The ends of the values that are midpoints."""


class Extractor:
    """A site's lists come from the lexicon's folder of word lists."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        # Read now: a worker that is sent this extractor may not see the folder.
        site = lexicon.word_lists
        self.vocabulary = Vocabulary(site) if site else default_vocabulary()
        self._finder = ShorthandFinder(site) if site else built_in_shorthand()
        self._site_rules = StatusRules(site) if site else None

    @property
    def rules(self) -> StatusRules:
        return self._site_rules or built_in_rules()

    @cached_property
    def _clinical_drugs(self) -> ClinicalDrugs:
        return ClinicalDrugs(self.lexicon.ontology)

    def extract(self, text: str) -> list[Medication]:
        """The medications in a sentence or a whole note, in order."""
        return self.read(Layout.read(text, self.vocabulary))

    def read(self, layout: Layout) -> list[Medication]:
        if not (products := self.find_drugs(layout)):
            return []
        statuses = read_statuses(layout, products, self.rules)
        medications = self.read_directions(layout, products)
        return [replace(medication, status=status) for medication, status in zip(medications, statuses, strict=True)]

    def extract_for_scoring(self, text: str) -> list[Medication]:
        """Names and first-step values alone, read as the scorers were fitted on them. A change here moves scores."""
        plain = plain_characters(text)
        products = find_products(plain, self.lexicon)
        medications = []
        for product, steps in zip(products, attach(self.lexicon.phrases, plain, products), strict=True):
            regimens = read_regimens(plain, steps, is_combination=len(product.ingredients) > 1)
            medications.append(Medication(**_names(text, product, product.start, product.end), **_values(regimens)))
        return medications

    def find_drugs(self, layout: Layout) -> list[Product]:
        text = layout.text
        mentions = with_dosed_levels(self._finder, text, self.lexicon)
        return find_products(text, self.lexicon, with_premixed(text, mentions, self.lexicon))

    def read_directions(self, layout: Layout, products: Sequence[Product]) -> Iterator[Medication]:
        text = layout.text
        limits = [*(product.start for product in products[1:]), len(text)]
        all_steps = attach(self._finder, text, products, _NEW_SENTENCE)
        share_with_list(text, products, all_steps)
        for product, steps, limit in zip(products, all_steps, limits, strict=False):
            if len(steps) == 1:
                steps = with_later_change(self._finder, text, product.end, limit, steps[0])
            values = _read_steps(text, product.start, product.end, limit, steps, len(product.ingredients) > 1)
            medication = replace(unread(layout, product), **values)
            if medication.form and medication.strength and not medication.parts:
                end = max(phrase.end for phrase in steps[0]) if steps[0] else product.end
                start = min(product.start, *(phrase.start for phrase in steps[0]))
                rxcui = self._clinical_rxcui(medication, text[start : max(end, product.last_name_end)], steps[0])
                medication = replace(medication, clinical_rxcui=rxcui)
            yield medication

    def _clinical_rxcui(self, medication: Medication, wording: str, phrases: Sequence[Phrase]) -> str | None:
        """Only for a strength that is written, and is the only one."""
        written = {phrase.numbers[0] for phrase in phrases if phrase.kind == "unit" and phrase.is_amount}
        if medication.strength is None or medication.strength not in written or not medication.form:
            return None
        if len(medication.ingredients) > 1 and len(medication.strengths) != len(medication.ingredients):
            return None
        name = medication.mention.lower()
        drug = self.lexicon.named(name) or self.lexicon.named(name.split()[0])
        return self._clinical_drugs.find(
            medication.ingredients,
            medication.strengths or [Strength(medication.strength, medication.unit)],
            medication.form,
            medication.route,
            wording,
            name.split()[0] if drug and drug.kind == "brand" else None,
        )


def unread(layout: Layout, product: Product) -> Medication:
    """A drug's name and place, before its directions and status are read."""
    names = _names(layout.original, product, *layout.in_original(product.start, product.end))
    return Medication(**names, section=layout.units[layout.index_at(product.start)].section)


def read_directions(text: str) -> list[Regimen]:
    """The steps of directions that stand apart from their drug's name, as in a prescription's "sig" field."""
    text = plain_characters(text)
    steps = phrases_after(text, 0, built_in_shorthand().find(text, 0, min(len(text), _LONGEST_SIG)))
    values = _read_steps(text, 0, 0, len(text), steps, is_combination=False)
    return [Regimen(**{name: values[name] for name in _REGIMEN_FIELDS}), *values["later_steps"]]


def _names(original: str, product: Product, start: int, end: int) -> dict[str, Any]:
    place = {"start": start, "end": end, "mention": original[start:end]}
    return place | {"ingredients": product.ingredients, "rxcui": product.rxcui}


def _values(regimens: Sequence[Regimen]) -> dict[str, Any]:
    first, *later = regimens
    return {name: getattr(first, name) for name in _REGIMEN_FIELDS} | {"later_steps": tuple(later)}


def _read_steps(
    text: str, start: int, end: int, limit: int, steps: list[list[Phrase]], is_combination: bool
) -> dict[str, Any]:
    """The values of the drug named from `start` to `end`. The next drug starts at `limit`."""
    if not steps[0]:
        return _values([Regimen()])
    if other := _OTHER_CLAUSE.search(text, end, min(limit, max(phrase.end for phrase in steps[-1] or steps[0]))):
        kept = [[phrase for phrase in step if phrase.start < other.start()] for step in steps]
        steps = [kept[0], *filter(None, kept[1:])]
    in_order = sorted(steps[0], key=lambda phrase: phrase.start)
    start = min([start, *(phrase.start for phrase in in_order[:1])])
    phrases = current_phrases(text, start, in_order)
    first = steps[0] if phrases == in_order else phrases
    regimens = read_regimens(text, [first, *steps[1:]], is_combination=is_combination)
    values = _values(regimens)
    values |= read_totals(text, start, limit, regimens[0], phrases, is_single=len(steps) == 1 and not is_combination)
    if is_combination:
        values["strengths"] = combination_strengths(text, regimens[0], phrases)
    return values | {"ranges": tuple(ranges(text, regimens[0], phrases))}
