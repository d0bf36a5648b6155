"""The whole job, stage by stage. Every worker runs it, and a second run only reads what the first has finished."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from clinsts.models.blend import Blend, DrugScore, drug_scores
from clinsts.models.drug_model import DrugModel
from clinsts.models.drug_pairs import DrugPairReader
from clinsts.models.protocol import MAX_SCORE, Pair
from clinsts.training.batches import Example, with_pseudo_labels
from clinsts.training.graph_models import GraphModels
from clinsts.training.metrics import pearson
from clinsts.training.plan import Plan
from clinsts.training.stages import StageStore
from clinsts.training.text_models import Run, TextModels, Weights

_BLEND_FOLDS = 10


@dataclass(frozen=True)
class Iteration:
    """The student and its graph are number 0. Each round of co-training gives one more."""

    number: int
    runs: list[Run]
    members: list[Weights]
    graph: Path | None


class Scores(NamedTuple):
    """Both networks' scores of some labelled pairs."""

    examples: Sequence[Example]
    text: list[float]
    drugs: list[DrugScore | None]

    @property
    def gold(self) -> list[float]:
        return [example.score for example in self.examples]

    def joined(self, blend: Blend) -> list[float]:
        return self.finished(list(map(blend.join, self.text, self.drugs)))

    def joined_unseen(self) -> list[float]:
        """Each pair under a blend that was fitted on the other folds, so that the fit does not flatter it."""
        rows = list(zip(self.text, self.drugs, self.gold, strict=True))
        folds = min(_BLEND_FOLDS, len(rows))
        blends = [
            Blend.fit(*zip(*(row for at, row in enumerate(rows) if at % folds != fold), strict=True))
            for fold in range(folds)
        ]
        return self.finished([blends[at % folds].join(text, drug) for at, (text, drug, _) in enumerate(rows)])

    def finished(self, scores: Sequence[float]) -> list[float]:
        """As `Scorer` hands them out."""
        identical = [first == second for (first, second), *_ in self.examples]
        return np.where(identical, MAX_SCORE, np.clip(scores, 0, MAX_SCORE)).tolist()


class Pipeline:
    def __init__(self, plan: Plan, store: StageStore) -> None:
        self.plan, self.store = plan, store
        self.text = TextModels(plan.job, plan.data, store, plan.encoder)
        self._blends = bool(plan.job.graph and plan.job.graph.blend)
        self._graphs = self._reader = None
        if plan.job.graph and plan.drugs:
            self._graphs = GraphModels(plan.job.graph, plan.drugs, plan.ontology, self.text)
            self._reader = DrugPairReader(plan.ontology, plan.job.graph.features)

    def iterations(self) -> Iterator[Iteration]:
        """Cyclic co-training: the backbone's scores shape the graph, and the graph's scores teach the backbone."""
        kind, cotraining = self.plan.job.ensemble.kind, self.plan.job.cotraining
        runs = self.text.students()
        for number in range(1 + (cotraining.iterations if cotraining else 0)):
            members = self.text.members(runs, kind)
            latest = members[-1:] if kind == "checkpoints" else members  # one model for each run
            graph = self._graphs.train(latest) if self._graphs else None
            yield Iteration(number, runs, members, graph)
            if cotraining and self._graphs and graph and number < cotraining.iterations:
                pseudo = self._graphs.pseudo_labels(graph)
                examples = with_pseudo_labels(self.plan.data.augmented, pseudo, cotraining.gamma_backbone)
                runs = self.text.train(f"cotraining{number + 1}", latest, examples, cotraining, number + 1)

    def scores(self, iteration: Iteration, examples: Sequence[Example]) -> Scores:
        pairs = [example.pair for example in examples]
        return Scores(examples, self.text.scores(iteration.members, pairs), self._drug_scores(iteration, pairs))

    def blend(self, iteration: Iteration) -> Blend:
        """The weighted ensemble of the two networks, fitted on the holdout."""
        held = self.scores(iteration, self.plan.data.holdout)
        return Blend.fit(held.text, held.drugs, held.gold)

    def final_blend(self, iteration: Iteration) -> Blend:
        return self.blend(iteration) if self._blends else Blend()

    def holdout_pearson(self, iteration: Iteration) -> dict[str, float]:
        """Of the final score; and of each network on the pairs that both can score."""
        if not self.plan.data.holdout:
            return {}
        held = self.scores(iteration, self.plan.data.holdout)
        figures = {"final": pearson(held.joined_unseen() if self._blends else held.joined(Blend()), held.gold)}
        if both := [(t, d.score, y) for t, d, y in zip(held.text, held.drugs, held.gold, strict=True) if d]:
            text, drug, gold = zip(*both, strict=True)
            figures |= {"backbone": pearson(text, gold), "graph": pearson(drug, gold)}
        return {name: value for name, value in figures.items() if not math.isnan(value)}

    def _drug_scores(self, iteration: Iteration, pairs: Sequence[Pair]) -> list[DrugScore | None]:
        if not (iteration.graph and self._reader):
            return [None] * len(pairs)
        return drug_scores(DrugModel.load(iteration.graph, self.plan.ontology), list(map(self._reader.read, pairs)))
