"""Allergies, code status and events, which stay however often they are repeated."""

import re
from pathlib import Path

from clinsts.text.spelling import lower_tokens
from clinsts.text.tokens import Phrases
from clinsts.text.vocabulary import read_lists

_YEAR = re.compile(r"\b(?:19|20)\d\d\b|\d/\d\d?/\d\d")
_AMOUNT = re.compile(r"\d ?(?:mg|mcg|g|ml|l|cc|units?|meq|liters?)\b|\b(?:dose|bolus|vaccin|immuniz|fluids)")


class Protection:
    def __init__(self, site_folder: Path | None = None) -> None:
        lists = read_lists("clinsts.dedup", "protected.txt", site_folder)
        names: dict[tuple[str, ...], tuple[str, ...]] = {}
        for name, phrases in lists.items():
            for tokens in filter(None, map(_letters, phrases)):
                names[tokens] = (*names.get(tokens, ()), name)
        self._phrases = Phrases(names)

    def covers(self, text: str, is_heading: bool, names_drug: bool) -> bool:
        """`text` is in lower case."""
        found = self._phrases.find(_letters(text))
        return bool(found) and (
            "topic" in found
            or ("heading" in found and is_heading)
            or ("dose given" in found and (names_drug or bool(_AMOUNT.search(text))))
            or ("procedure done" in found and not _YEAR.search(text))
        )


def _letters(text: str) -> tuple[str, ...]:
    return lower_tokens(text.replace("’s", "").replace("'s", ""))
