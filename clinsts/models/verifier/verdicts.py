"""Runs a verifier."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, filterfalse
from pathlib import Path

from scipy.special import expit

from clinsts.meaning.clues import Rewording
from clinsts.meaning.reader import Meaning
from clinsts.meaning.veto import Fact
from clinsts.models.protocol import Pair
from clinsts.models.verifier.bundle import VerifierBundle
from clinsts.models.verifier.head import log_odds
from clinsts.models.verifier.states import WordEncoder

EQUIVALENT, VERIFIER, TOO_LONG = "equivalent", "verifier", "too_long"

_PAIRS_AT_ONCE = 256  # bounds the memory for their states
_CLOSE_CALL = 0.25  # in log-odds


@dataclass(frozen=True)
class Verification:
    same: bool
    reason: str
    """What decided: "equivalent", a fact that differs such as "number", "verifier", or "too_long"."""
    probability: float | None = None
    """The verifier's own, if it was asked. Its threshold is far above a half."""


class Verifier:
    def __init__(self, bundle: VerifierBundle, models_dir: str | Path | None = None, device: str | None = None) -> None:
        self.version = bundle.version
        self._threshold, self._head = bundle.manifest.threshold, bundle.head()
        self._encoder = WordEncoder(bundle.encoder_folder(models_dir), bundle.manifest.encoder.layers, device)

    def verify(self, pairs: Sequence[Pair], meaning: Meaning) -> list[Verification]:
        """The rules first, and the verifier for what they leave open."""
        questions = [meaning.compare(*pair) for pair in pairs]
        rewordings = [question for question in dict.fromkeys(questions) if isinstance(question, Rewording)]
        answers: dict[object, Verification] = {None: Verification(True, EQUIVALENT)}
        answers |= {fact: Verification(False, fact.value) for fact in Fact} | {TOO_LONG: Verification(False, TOO_LONG)}
        answers |= dict(zip(rewordings, self.confirm(rewordings), strict=True))
        return [answers[question] for question in questions]

    def confirm(self, rewordings: Sequence[Rewording]) -> list[Verification]:
        asked = list(filterfalse(self._encoder.has_strange_term, rewordings))
        answers = dict(zip(asked, map(self._decide, asked, self.log_odds(asked)), strict=True))
        return [answers.get(pair, Verification(False, Fact.TERM.value)) for pair in rewordings]

    def log_odds(self, rewordings: Sequence[Rewording]) -> list[float | None]:
        """None for a pair that is too long to read whole."""
        batches = (rewordings[at : at + _PAIRS_AT_ONCE] for at in range(0, len(rewordings), _PAIRS_AT_ONCE))
        states = chain.from_iterable(self._encoder.encode([pair[:2] for pair in batch]) for batch in batches)
        return [
            None if found is None else log_odds(self._head, found, pair.clues)
            for pair, found in zip(rewordings, states, strict=True)
        ]

    def _decide(self, rewording: Rewording, odds: float | None) -> Verification:
        if odds is not None and self._encoder.model.tolerance and abs(odds - self._threshold) < _CLOSE_CALL:
            (odds,) = self.log_odds([rewording])  # alone, so that its batch cannot decide it
        if odds is None:
            return Verification(False, TOO_LONG)
        return Verification(odds > self._threshold, VERIFIER, float(expit(odds)))
