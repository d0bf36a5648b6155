"""Sentence pairs with a verdict, "same" or "changed", in JSON Lines."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from clinsts.errors import ClinstsError
from clinsts.formats.files import find_files
from clinsts.formats.jsonlines import parse_object, read_lines
from clinsts.formats.tables import UnusableRecord, name_key
from clinsts.storage.location import public_name

_LAYOUTS = 'A line has "earlier", "later" and "verdict", or "earlier" and the lists "same" and "changed"'


class Labelled(NamedTuple):
    earlier: str
    later: str
    same: bool
    patient_id: str | None = None


def read_verdicts(path: str | Path, encoding: str = "utf-8") -> list[Labelled]:
    """Reads a file, folder, glob or URI."""
    pairs: list[Labelled] = []
    for file in find_files(path):
        for number, line in read_lines(file, encoding):
            try:
                pairs += _pairs_of({name_key(key): value for key, value in parse_object(line).items()})
            except UnusableRecord as error:
                raise ClinstsError(f"{file.name}, row {number}: {error}.") from None
    if not pairs:
        raise ClinstsError(f"{public_name(path)} holds no sentence pairs. {_LAYOUTS}.")
    return pairs


def _pairs_of(record: dict[str, Any]) -> Iterator[Labelled]:
    patient = record.get("patientid")
    patient = int(patient) if isinstance(patient, float) and patient.is_integer() else patient
    for later, same in _versions(record):
        if not all(isinstance(text, str) and text.strip() for text in (record.get("earlier"), later)):
            raise UnusableRecord(f"a sentence is missing, empty or not text. {_LAYOUTS}")
        yield Labelled(record["earlier"], later, same, None if patient is None else str(patient).strip() or None)


def _versions(record: dict[str, Any]) -> list[tuple[Any, bool]]:
    if "later" in record or "verdict" in record:
        verdict = str(record.get("verdict")).strip().lower()
        if verdict not in ("same", "changed"):
            raise UnusableRecord('its verdict is neither "same" nor "changed". Correct it, or delete the line')
        return [(record.get("later"), verdict == "same")]
    same, changed = record.get("same", []), record.get("changed", [])
    if not (isinstance(same, list) and isinstance(changed, list) and (same or changed)):
        raise UnusableRecord(f"it has no later sentence. {_LAYOUTS}")
    # A changed sentence may come as [sentence, kind of change].
    sentences = (entry[0] if isinstance(entry, list) and entry else entry for entry in changed)
    return [*((sentence, True) for sentence in same), *((sentence, False) for sentence in sentences)]
