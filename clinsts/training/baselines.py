"""What co-training is compared with in Zheng et al.'s table I. All three start from the student."""

from collections.abc import Sequence

from clinsts.models.blend import Blend
from clinsts.models.drug_pairs import DrugPairReader
from clinsts.training.batches import Example
from clinsts.training.kades import KadesBaseline, KadesGraph
from clinsts.training.pipeline import Iteration, Pipeline


class Baselines:
    def __init__(self, pipeline: Pipeline, student: Iteration) -> None:
        self._pipeline, self._student = pipeline, student
        self._reader = DrugPairReader(pipeline.plan.ontology, "paper")
        data = pipeline.plan.data
        train = [(found, example.score) for example in data.train if (found := self._reader.read(example.pair))]
        graph = KadesGraph(*zip(*train, strict=True)).fit()
        # The backbone has learnt its training pairs by heart, so only the holdout shows how far to trust it.
        held = zip(data.holdout, pipeline.scores(student, data.holdout).text, strict=True)
        rows = [(found, text, example.score) for example, text in held if (found := self._reader.read(example.pair))]
        self._kades = KadesBaseline(graph, *zip(*rows, strict=True))

    def scores(self, examples: Sequence[Example]) -> dict[str, list[float]]:
        scores = self._pipeline.scores(self._student, examples)
        pairs = [self._reader.read(example.pair) for example in examples]
        return {
            "backbone alone": scores.joined(Blend()),
            "Kades graph": scores.finished(self._kades.score(pairs, scores.text)),
            "weighted ensemble": scores.joined(self._pipeline.blend(self._student)),
        }
