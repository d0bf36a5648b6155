"""Joins the backbone's score with the graph network's, and both with the default scorer's."""

from collections.abc import Sequence
from typing import NamedTuple

from clinsts.models.drug_model import DrugModel
from clinsts.models.drug_pairs import DrugPair
from clinsts.models.protocol import MAX_SCORE

_PRIOR_STRENGTH = 2.0  # in squared score points: about ten pairs' worth of disagreement between the networks


class DrugScore(NamedTuple):
    score: float
    tablets: bool


def drug_scores(model: DrugModel, pairs: Sequence[DrugPair | None]) -> list[DrugScore | None]:
    scores = iter(model.score([pair for pair in pairs if pair]))
    return [DrugScore(next(scores), pair.tablets) if pair else None for pair in pairs]


def with_default(trained: float, default: float, share: float) -> float:
    """The share is set and not fitted: a holdout is too like the training pairs to show what training forgot."""
    trained, default = (min(max(score, 0), MAX_SCORE) for score in (trained, default))
    return trained + share * (default - trained)


class Blend(NamedTuple):
    """The graph network's share of a score. A pair with no drug on one side has the backbone's score alone."""

    tablets: float = 0.0
    prose: float = 0.0
    """For sentences that name a drug, and are mostly about something else."""

    def join(self, text: float, drug: DrugScore | None) -> float:
        return text + (self.tablets if drug.tablets else self.prose) * (drug.score - text) if drug else text

    @classmethod
    def fit(cls, text: Sequence[float], drugs: Sequence[DrugScore | None], gold: Sequence[float]) -> "Blend":
        """Least squares on pairs that neither network trained on. They are few, so each share leans to a prior."""

        def share(tablets: bool, prior: float) -> float:
            rows = [
                (d.score - t, y - t) for t, d, y in zip(text, drugs, gold, strict=True) if d and d.tablets == tablets
            ]
            agreement = _PRIOR_STRENGTH * prior + sum(offered * wanted for offered, wanted in rows)
            return min(max(agreement / (_PRIOR_STRENGTH + sum(offered**2 for offered, _ in rows)), 0.0), 1.0)

        return cls(tablets=share(True, prior=0.5), prose=share(False, prior=0.0))
