"""Clinical shorthand written out, since models trained on general English know neither "HTN" nor "Zyrtec"."""

import re

from clinsts.medications.directions import direction_spellings
from clinsts.medications.lexicon import Lexicon
from clinsts.models.protocol import MAX_CHARACTERS
from clinsts.text.spelling import Speller

_SPELT_OUT_KINDS = ("frequency", "route", "as_needed")
_SPACE_AT_PUNCTUATION = re.compile(r" (?=[,;:?!)\]/%])|(?<=[(\[/]) ")


class PlainWording:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._speller = Speller(
            {
                spelling: direction.meaning
                for spelling, direction in direction_spellings().items()
                if direction.kind in _SPELT_OUT_KINDS and not direction.ambiguous
            }
        )

    def of(self, text: str) -> str:
        """In lower case, with generic names, and one spelling for each abbreviation, number and direction."""
        text = text[:MAX_CHARACTERS]
        tokens = self._speller.spell(self._with_generic_names(text), is_cased=not text.isupper())
        return _SPACE_AT_PUNCTUATION.sub("", " ".join(tokens))

    def _with_generic_names(self, text: str) -> str:
        parts, done = [], 0
        for start, end, drug in self._lexicon.find(text):
            if drug.kind in ("brand", "synonym"):
                parts += [text[done:start], " / ".join(drug.ingredients)]
                done = end
        return "".join([*parts, text[done:]])
