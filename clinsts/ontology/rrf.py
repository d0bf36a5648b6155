"""Reads the concepts and relations of an RxNorm release, from a zip or a folder."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from clinsts.errors import ClinstsError
from clinsts.ontology.base import normalise

_CONCEPTS, _RELATIONS = "RXNCONSO.RRF", "RXNREL.RRF"
_COLUMNS = {_CONCEPTS: 18, _RELATIONS: 16}

NAMED_TYPES = ("IN", "PIN", "MIN", "BN")  # ingredient, salt, combination, brand
PRODUCT_TYPES = ("SCD", "SBD")  # generic and branded, with strength and dose form
# Other sources' names are left out, since some need a licence. MTHSPL is the FDA's.
_SYNONYMS = {("RXNORM", "SY"), ("RXNORM", "TMSY"), ("MTHSPL", "SU")}
_OBSOLETE = "O"
_SUPPRESSED = {_OBSOLETE, "Y", "E"}
# A row reads "RXCUI2 RELA RXCUI1", and NLM writes each relation in both directions.
_TO_INGREDIENT = {"form_of", "has_part", "tradename_of"}
_FROM_INGREDIENT = {"has_form", "part_of", "has_tradename"}

# A file cut at the end of a line still parses, but leaves loose ends in the other. A whole release has next to none.
_MOST_LOOSE_ENDS = 0.02
_REMEDY = "Give a whole RxNorm release, full or prescribable, as NLM's zip or unpacked."


class Concept(NamedTuple):
    type: str
    name: str


@dataclass
class Release:
    """All keyed by RxCUI."""

    date: str
    concepts: dict[str, Concept] = field(default_factory=dict)
    retired: dict[str, Concept] = field(default_factory=dict)
    """Obsolete concepts. Old notes still use their brands."""
    synonyms: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    parts: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    """What a salt, combination or brand is made of."""


def read_release(source: Path, origin: str | None = None) -> Release:
    """`origin` is where the release came from, if `source` is only a download of it."""
    origin = origin or str(source)
    if not source.exists():
        raise ClinstsError(f"{origin} does not exist. {_REMEDY}")
    try:
        with ExitStack() as stack:
            archive = None if source.is_dir() else stack.enter_context(zipfile.ZipFile(source))
            members = archive.namelist() if archive else _files_near_top(source)

            def rows(name: str) -> Iterator[list[str]]:
                member = _find(name, members, origin)
                file = stack.enter_context(archive.open(member) if archive else (source / member).open("rb"))
                return _rows(file, _COLUMNS[name], f"{member} in {origin}")

            release = Release(_date_in([*members, PurePosixPath(origin).name]))
            listed = _read_concepts(rows(_CONCEPTS), release)
            _read_relations(rows(_RELATIONS), release)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise ClinstsError(f"{origin} is not a zip file, or is cut short or damaged. {_REMEDY}") from None
    _check_whole(release, listed, origin)
    return release


def _files_near_top(folder: Path) -> list[str]:
    """Deep enough for an unpacked release, without walking a whole disk when the folder is the wrong one."""
    return [path.relative_to(folder).as_posix() for depth in ("*", "*/*", "*/*/*") for path in folder.glob(depth)]


def _find(name: str, members: list[str], origin: str) -> str:
    """The copy nearest the top, since a full release holds the prescribable one in a subfolder."""
    copies = [member for member in members if PurePosixPath(member).name.upper() == name]
    if not copies:
        raise ClinstsError(f"{origin} holds no {name}. {_REMEDY}")
    depth = min(copy.count("/") for copy in copies)
    nearest = sorted(copy for copy in copies if copy.count("/") == depth)
    if len(nearest) > 1:
        raise ClinstsError(f"{origin} holds several releases ({', '.join(nearest)}). Give the folder of one.")
    return nearest[0]


def _date_in(names: list[str]) -> str:
    """NLM dates a release only in file names: Readme_Full_07062026.txt, RxNorm_full_07062026.zip."""
    for name in names:
        if match := re.search(r"(?<!\d)([01]\d)([0-3]\d)(20\d\d)(?!\d)", name):
            return match.expand(r"\3-\1-\2")
        if match := re.search(r"20\d\d-[01]\d-[0-3]\d", name):
            return match[0]
    return "undated"


def _rows(file: IO[bytes], columns: int, place: str) -> Iterator[list[str]]:
    try:
        for number, line in enumerate(io.TextIOWrapper(file, encoding="utf-8-sig"), start=1):
            row = line.split("|")
            if len(row) == columns + 1:  # every cell ends in "|"
                yield row
            elif line.strip():
                raise ClinstsError(
                    f"{place}, line {number}: found {len(row) - 1} columns ending in '|', need {columns}. "
                    f"The file is cut short or is not RxNorm's. {_REMEDY}"
                )
    except UnicodeDecodeError:
        raise ClinstsError(f"{place} is not UTF-8 text. {_REMEDY}") from None


def _read_concepts(rows: Iterator[list[str]], release: Release) -> set[str]:
    """Returns every RxCUI in the file, kept or not."""
    listed = set()
    for row in rows:
        rxcui, source, term_type, name, suppressed = row[0], row[11], row[12], row[14], row[16]
        listed.add(rxcui)
        if suppressed == _OBSOLETE and source == "RXNORM" and term_type in ("IN", "BN", "SBD"):
            release.retired[rxcui] = Concept(term_type, normalise(name))
        if suppressed in _SUPPRESSED:
            continue
        if source == "RXNORM" and term_type in NAMED_TYPES + PRODUCT_TYPES:
            release.concepts[rxcui] = Concept(term_type, normalise(name))
        elif (source, term_type) in _SYNONYMS:
            release.synonyms[rxcui].add(normalise(name))
    return listed


def _read_relations(rows: Iterator[list[str]], release: Release) -> None:
    for row in rows:
        if row[10] == "RXNORM" and row[2] == "CUI":
            if row[7] in _TO_INGREDIENT:
                release.parts[row[4]].add(row[0])
            elif row[7] in _FROM_INGREDIENT:
                release.parts[row[0]].add(row[4])


def _check_whole(release: Release, listed: set[str], origin: str) -> None:
    if not any(concept.type == "IN" for concept in release.concepts.values()):
        raise ClinstsError(f"{_CONCEPTS} in {origin} holds no RxNorm ingredient. {_REMEDY}")
    related = set(release.parts).union(*release.parts.values())
    made_of_parts = {rxcui for rxcui, concept in release.concepts.items() if concept.type in ("MIN", "BN")}
    for file, expected, found in ((_CONCEPTS, related, listed), (_RELATIONS, made_of_parts, related)):
        if (missing := len(expected - found)) > _MOST_LOOSE_ENDS * len(expected):
            raise ClinstsError(
                f"{file} in {origin} is cut short, or of another release: it lacks {missing:,} of the "
                f"{len(expected):,} drugs that the other file calls for. {_REMEDY}"
            )
