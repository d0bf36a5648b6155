"""Finds the RxNorm clinical drug, such as "lisinopril 10 MG Oral Tablet", that a mention can only be."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from clinsts.medications.cues import cue
from clinsts.medications.directions import base_unit
from clinsts.medications.schedule.totals import Strength
from clinsts.ontology import Ontology

# "24 hr metoprolol succinate 25 mg extended release oral tablet"; a combination has several, joined by " / ".
_COMPONENT = re.compile(r"(?:[\d.]+ (?:hr|ml|actuat|day) )?(.+?) ([\d.]+) (\S+)(?: (.+))?")
_SALT = re.compile(cue("salt"), re.IGNORECASE)
# Words of RxNorm's dose forms that a note must have said, and the ways in which it says them.
_QUALIFIERS = {
    name: re.compile(rf"\b(?:{spellings})\b", re.IGNORECASE)
    for name, spellings in {
        "extended": "er|xr|xl|sr|cr|cd|la|mr|m/r|(?:extended|sustained|controlled|modified|prolonged|slow)[ -]release",
        "delayed": r"dr|ec|e\.c|e/c|delayed[ -]release|enteric|gastro[ -]?resistant",
        "chewable": "chewable|chew",
        "disintegrating": "odt|disintegrating|orodispersible",
        "sublingual": r"sl|s\.l|sublingual(?:ly)?|under the tongue",
        "effervescent": "effervescent",
    }.items()
}
_IMMEDIATE = re.compile(r"\b(?:ir|immediate[ -]release)\b", re.IGNORECASE)
_FORMS = {"patch": ("patch", "transdermal system"), "drops": ("solution", "suspension"), "nebulizer": ("inhalation s",)}
_FORMS |= {"injection": ("inject", "prefilled syringe", "cartridge"), "liquid": ("solution", "suspension")}
_ROUTES = {"intravenous": "inject", "intramuscular": "inject", "subcutaneous": "inject", "inhalation": "inhal"}
_ROUTE_WORDS = re.compile("oral|topical|ophthalmic|otic|nasal|rectal|vaginal|inject|inhal|transdermal")

_Strengths = tuple[tuple[float, str], ...]


class _Candidate(NamedTuple):
    rxcui: str
    substances: str
    form: str
    brands: tuple[str, ...]


class ClinicalDrugs:
    def __init__(self, ontology: Ontology) -> None:
        self._candidates: defaultdict[tuple[tuple[str, ...], _Strengths], list[_Candidate]] = defaultdict(list)
        names = ontology.names()
        for rxcui, (name, *brands) in ontology.clinical_drugs().items():
            matches = [_COMPONENT.fullmatch(component) for component in name.split(" / ")]
            parts = [match for match in matches if match and match[1] in names]
            if len(parts) == len(matches) and parts[-1][4]:
                ingredients = tuple(sorted({each for part in parts for each in names[part[1]].ingredients}))
                strengths = _comparable([Strength(float(part[2]), part[3].replace("unt", "unit")) for part in parts])
                substances = " ".join(part[1] for part in parts)
                self._candidates[ingredients, strengths].append(_Candidate(rxcui, substances, parts[-1][4], (*brands,)))

    def find(
        self,
        ingredients: tuple[str, ...],
        strengths: Sequence[Strength],
        form: str,
        route: str | None,
        wording: str,
        brand: str | None,
    ) -> str | None:
        """`wording` is the mention and its directions, which may name a salt or a release form."""
        found = [
            candidate
            for written in _readings(strengths)
            for candidate in self._candidates.get((ingredients, _comparable(written)), ())
            if _has_form(candidate.form, form, route)
        ]
        salts = {salt.lower().replace("hcl", "hydrochloride") for salt in _SALT.findall(wording)} - {"human"}
        found = [each for each in found if salts <= set(each.substances.split()) or not _SALT.search(each.substances)]
        said = {name for name, spellings in _QUALIFIERS.items() if spellings.search(wording)}
        found = [each for each in found if all(name in each.form for name in said)]
        plain = [each for each in found if not any(name in each.form for name in _QUALIFIERS.keys() - said)]
        if brand:  # which may itself mean a release form, as Glumetza does
            found = [each for each in found if any(name.startswith(brand) for name in each.brands)] or found
        elif plain and len({each.substances for each in found}) == 1:
            found = plain
        if _IMMEDIATE.search(wording):
            found = [each for each in found if each in plain]
        return found[0].rxcui if len(found) == 1 else None


def _has_form(dose_form: str, form: str, route: str | None) -> bool:
    routes = _ROUTE_WORDS.findall(dose_form)
    fits_route = not route or not routes or route in ("sublingual", "enteral") or _ROUTES.get(route, route) in routes
    return fits_route and any(word in dose_form for word in _FORMS.get(form, (form,)))


def _readings(strengths: Sequence[Strength]) -> list[list[Strength]]:
    """RxNorm writes 1% as 10 mg/ml or as 0.01 mg/mg, and an inhaler's 90 mcg as 0.09 mg/actuat."""
    if all(each.unit == "%" for each in strengths):
        scales = ((10, "mg/ml"), (0.01, "mg/mg"))
        return [[Strength(each.value * size, unit) for each in strengths] for size, unit in scales]
    return [list(strengths), [Strength(each.value, f"{each.unit}/actuat") for each in strengths]]


def _comparable(strengths: Sequence[Strength]) -> _Strengths:
    """To the three figures that RxNorm keeps of a concentration."""
    sized = [(each.value, *base_unit(each.unit or "")) for each in strengths]
    return tuple(sorted((float(f"{value * size:.{3 if '/' in base else 6}g}"), base) for value, size, base in sized))
