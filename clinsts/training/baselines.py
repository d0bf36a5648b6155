"""What co-training is compared with in Zheng et al.'s table I. All three start from the student."""

from collections.abc import Sequence
from functools import cached_property

from clinsts.models.blend import Blend
from clinsts.models.drug_pairs import DrugPairReader
from clinsts.training.batches import Example
from clinsts.training.kades import KadesBaseline, KadesGraph
from clinsts.training.pipeline import Iteration, Pipeline


class Baselines:
    def __init__(self, pipeline: Pipeline, student: Iteration) -> None:
        self._pipeline, self._student = pipeline, student

    def scores(self, examples: Sequence[Example]) -> dict[str, list[float]]:
        """By baseline. Empty unless the job asks for them."""
        if not ((graph := self._pipeline.plan.job.graph) and graph.baselines):
            return {}
        scores = self._pipeline.scores(self._student, examples)
        pairs = [self._reader.read(example.pair) for example in examples]
        return {
            "backbone alone": scores.joined(Blend()),
            "Kades graph": scores.finished(self._kades.score(pairs, scores.text)),
            "weighted ensemble": scores.joined(self._pipeline.blend(self._student)),
        }

    @cached_property
    def _reader(self) -> DrugPairReader:
        return DrugPairReader(self._pipeline.plan.ontology, "paper")

    @cached_property
    def _kades(self) -> KadesBaseline:
        data = self._pipeline.plan.data
        train = [(found, example.score) for example in data.train if (found := self._reader.read(example.pair))]
        graph = KadesGraph(*zip(*train, strict=True)).fit()
        # The backbone has learnt its training pairs by heart, so only the holdout shows how far to trust it.
        held = zip(data.holdout, self._pipeline.scores(self._student, data.holdout).text, strict=True)
        rows = [(found, text, example.score) for example, text in held if (found := self._reader.read(example.pair))]
        return KadesBaseline(graph, *zip(*rows, strict=True))
