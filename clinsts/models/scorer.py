"""How alike two sentences are, from 0 to 5."""

import logging
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from clinsts.errors import ClinstsError
from clinsts.meaning.reader import Meaning
from clinsts.medications.comparison import DrugComparison, compare_drugs
from clinsts.medications.differences import concept_differences
from clinsts.medications.lexicon import Lexicon
from clinsts.models.default import DefaultModel
from clinsts.models.drug_features import DrugReader, ingredients
from clinsts.models.folders import has_scorer, has_verifier
from clinsts.models.protocol import MAX_SCORE, Pair, PairModel, Prediction, canonical, tidy
from clinsts.models.verifier.bundle import VerifierBundle
from clinsts.models.verifier.verdicts import Verification, Verifier
from clinsts.ontology import Ontology, open_ontology

log = logging.getLogger(__name__)

_IDENTICAL = Prediction(MAX_SCORE, truncated=False, text_score=MAX_SCORE)
_ONE_EMPTY = Prediction(0.0, truncated=False, text_score=0.0)


@dataclass(frozen=True)
class Explanation:
    score: float
    truncated: bool
    """The pair was too long for a model, which saw only the start of the longer sentence, or of both."""
    text_score: float
    """From the wording alone."""
    drug_score: float | None
    """From the drugs alone. None unless the sentences differ and both name a drug."""
    spread: float | None
    """The standard deviation across the checkpoints of a bundle's ensemble."""
    drugs: tuple[list[str], list[str]]
    """Each sentence's ingredients."""
    path: list[str] | None
    """The shortest way through the ontology from a drug of the first sentence to one of the second."""
    differences: dict[str, float | None]
    """In strength, unit, frequency, form and dose, of one pair of drugs, as the models read them. None where a
    sentence does not give the value."""
    medications: list[DrugComparison] = field(default_factory=list)
    """Every drug of either sentence, with both sentences' values."""


class Scorer:
    """Scores are the same for (a, b) and (b, a), ignore stray spaces, and are 5 for identical text.

    `model` is a trained bundle: a scorer, which brings its own drug knowledge, a verifier, or both in one folder.
    Without a scorer, pretrained models are used, from the hub or from `models_dir`, with the drug knowledge of
    `ontology`. `device` is "cpu", "cuda" or "cuda:N"; by default a GPU is used if one works.
    """

    def __init__(
        self,
        model: str | Path | None = None,
        *,
        ontology: Ontology | str | Path | None = None,
        models_dir: str | Path | None = None,
        device: str | None = None,
    ) -> None:
        self._model: PairModel
        self._models_dir, self._device = models_dir, device
        # Read now, so that a damaged one is refused at once and a later change to the folder is not half seen.
        self._own_verifier = (
            Verifier(VerifierBundle.of_model(model), models_dir, device) if has_verifier(model) else None
        )
        if not has_scorer(model):
            known = ontology if isinstance(ontology, Ontology) else open_ontology(ontology)
            self._model = DefaultModel(known.snapshot(), models_dir, device)
        else:
            assert model is not None
            from clinsts.models.bundle import load_bundle

            self._model = load_bundle(Path(model), device)

    @property
    def version(self) -> str:
        """Names the weights and the drug knowledge, and a verifier that is not the default."""
        return self._model.version + (f"+{self._own_verifier.version}" if self._own_verifier else "")

    @property
    def tolerance(self) -> float:
        """The most that a score moves with the other pairs in the call."""
        return self._model.tolerance

    @property
    def dedup_threshold(self) -> float:
        """The lowest score at which deduplication may call two sentences the same."""
        return self._model.dedup_threshold

    def score(self, pairs: Iterable[Sequence[str]]) -> list[float]:
        """One score for each pair. Logs a warning that counts any truncated pairs."""
        predictions = self.predict(pairs)
        warn_of_truncation(sum(prediction.truncated for prediction in predictions), len(predictions))
        return [prediction.score for prediction in predictions]

    def explain(self, pairs: Iterable[Sequence[str]]) -> list[Explanation]:
        """The same scores, each with its reasons."""
        checked = _checked(pairs)
        return list(map(self._explain, checked, self.predict(checked)))

    def predict(self, pairs: Iterable[Sequence[str]]) -> list[Prediction]:
        """The same scores, with whether each pair was truncated, at less cost than `explain`."""
        forms = [canonical(pair) for pair in _checked(pairs)]
        distinct = [(a, b) for a, b in dict.fromkeys(forms) if a and a != b]  # an empty text sorts first
        predictions = dict(zip(distinct, map(_clipped, self._model.predict(distinct)), strict=True)) if distinct else {}
        return [_IDENTICAL if a == b else predictions[a, b] if a else _ONE_EMPTY for a, b in forms]

    def verify(self, pairs: Iterable[Sequence[str]], word_lists: str | Path | None = None) -> list[Verification]:
        """Whether each pair says the same, with no fact changed. `word_lists` is a site's folder, as for `dedup`."""
        tidied = [(tidy(first), tidy(second)) for first, second in _checked(pairs)]
        return self.verifier.verify(tidied, self._meanings(Path(word_lists) if word_lists else None))

    @cached_property
    def verifier(self) -> Verifier:
        """The default loads on first use, since scores do not need it."""
        return self._own_verifier or Verifier(VerifierBundle.of_model(None), self._models_dir, self._device)

    @cached_property
    def _meanings(self) -> Callable[[Path | None], Meaning]:
        return cache(lambda word_lists: Meaning(Lexicon(self._model.ontology, word_lists), word_lists))

    @cached_property
    def _drugs(self) -> DrugReader:
        return DrugReader(self._model.ontology)

    def _explain(self, pair: Pair, prediction: Prediction) -> Explanation:
        first, second = (self._drugs.read(tidy(text)) for text in pair)
        return Explanation(
            **prediction._asdict(),
            drugs=(ingredients(first), ingredients(second)),
            path=self._drugs.path(first, second),
            differences=concept_differences(first, second)._asdict(),
            medications=compare_drugs(*(self._drugs.read_in_full(text) for text in pair)),
        )


def warn_of_truncation(truncated: int, total: int) -> None:
    if truncated:
        log.warning("%d of %d pairs were too long for the model and were scored on their beginnings.", truncated, total)


def _checked(pairs: Iterable[Sequence[str]]) -> list[Pair]:
    checked = []
    for index, pair in enumerate(pairs):
        texts = tuple(pair) if isinstance(pair, Iterable) and not isinstance(pair, str | dict) else ()
        if len(texts) != 2 or not all(isinstance(text, str) for text in texts):
            raise ClinstsError(f"Pair {index} is not two strings. Pass a list such as [('first', 'second')].")
        checked.append((texts[0], texts[1]))
    return checked


def _clipped(prediction: Prediction) -> Prediction:
    def clip(score: float) -> float:
        return min(max(float(score), 0.0), MAX_SCORE)

    drug_score = None if prediction.drug_score is None else clip(prediction.drug_score)
    return prediction._replace(
        score=clip(prediction.score), text_score=clip(prediction.text_score), drug_score=drug_score
    )
