"""Reads pharmacologic classes from the FDA's NDC directory."""

import gzip
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from clinsts.errors import ClinstsError
from clinsts.ontology.base import DrugName, normalise

_REMEDY = (
    "Give the FDA's product.txt (tab-separated, with SUBSTANCENAME and PHARM_CLASSES), "
    "or a tab-separated table with substance, class_name and optionally ingredient_rxcui."
)
# "Cyclooxygenase Inhibitors [MoA], Anti-Inflammatory Agents, Non-Steroidal [CS]": a comma alone ends no class.
_CLASS_TYPE = re.compile(r"\[[^\[\]]*\],?")


def read_classes(file: Path, drugs: Mapping[str, DrugName]) -> dict[str, frozenset[str]]:
    """The classes of each ingredient among `drugs`."""
    by_rxcui = {drug.rxcui: drug for drug in drugs.values() if drug.rxcui}
    classes: defaultdict[str, set[str]] = defaultdict(set)
    for row in _rows(file):
        # A product of several substances ("A; B") pools their classes, and matches no name.
        drug = by_rxcui.get(row.get("ingredient_rxcui", "")) or drugs.get(normalise(row["substance"]))
        if drug and len(drug.ingredients) == 1:
            classes[drug.ingredients[0]].update(filter(None, map(normalise, _CLASS_TYPE.split(row["class_name"]))))
    found = {ingredient: frozenset(names) for ingredient, names in classes.items() if names}
    if not found:
        raise ClinstsError(f"{file} gives no class for any drug in the release. {_REMEDY}")
    return found


def _rows(file: Path) -> Iterator[dict[str, str]]:
    columns = {"substancename": "substance", "pharm_classes": "class_name"}
    lines = _lines(file)
    header = [cell.lower().replace(" ", "_") for cell in next(lines, (0, []))[1]]
    header = [columns.get(cell, cell) for cell in header]
    if not {"substance", "class_name"} <= set(header):
        raise ClinstsError(f"The first line of {file} does not name a substance and a class column. {_REMEDY}")
    for number, cells in lines:
        if len(cells) < len(header):
            raise ClinstsError(
                f"{file}, line {number}: found {len(cells)} cells, need {len(header)}. The file is cut short. {_REMEDY}"
            )
        yield dict(zip(header, cells, strict=False))


def _lines(file: Path) -> Iterator[tuple[int, list[str]]]:
    opener = gzip.open if file.suffix == ".gz" else open
    try:
        # The FDA writes Windows-1252 and no quoting. The columns that are used are plain ASCII.
        with opener(file, "rt", encoding="utf-8-sig", errors="replace") as lines:
            for number, line in enumerate(lines, start=1):
                if line.strip():
                    yield number, [cell.strip().strip('"') for cell in line.split("\t")]
    except (gzip.BadGzipFile, zlib.error, EOFError):
        raise ClinstsError(f"{file} is not a gzip file, or is cut short. {_REMEDY}") from None
