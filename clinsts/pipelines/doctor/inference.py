"""Whether the models give sound answers on a device, the same as on the CPU, and how fast."""

import math
from collections.abc import Callable
from functools import cached_property
from statistics import fmean
from time import perf_counter
from typing import NamedTuple

from clinsts.dedup.deduplicator import Models
from clinsts.dedup.judge import Judge
from clinsts.meaning.clues import as_rewording
from clinsts.meaning.reader import Meaning
from clinsts.medications.lexicon import Lexicon
from clinsts.models.scorer import Scorer
from clinsts.pipelines.doctor import samples
from clinsts.pipelines.doctor.findings import Result

MOST_SCORE_DIFFERENCE = 0.5
"""On the 0-5 scale. A CPU's int8 and a GPU's half precision each round in their own way."""

_TIMING_SECONDS = 2


class Answers(NamedTuple):
    """For `samples.PAIRS`."""

    scores: list[float]
    same: list[bool]


class Trial:
    """Nothing loads until a check needs it, so that a failure to load is that check's."""

    def __init__(self, models: Callable[[], Models]) -> None:
        self._models = models

    @cached_property
    def _scorer(self) -> Scorer:
        models = self._models()
        return Scorer(models.bundle, ontology=models.ontology, models_dir=models.models_dir, device=models.device)

    @cached_property
    def answers(self) -> Answers:
        """No veto stands before the verifier here, so that it meets the changed facts too."""
        meaning = Meaning(Lexicon(self._models().ontology))
        verdicts = Judge(self._scorer).judge([as_rewording(*map(meaning.read, pair)) for pair in samples.PAIRS])
        return Answers(self._scorer.score(samples.PAIRS), [verdict.same for verdict in verdicts])

    def check_models(self) -> Result:
        scores = dict(zip(samples.PAIRS, self.answers.scores, strict=True))
        if not all(map(math.isfinite, scores.values())):
            return "FAILED", "Some scores are not numbers."
        alike, apart = (fmean(map(scores.__getitem__, pairs)) for pairs in (samples.REWORDED, samples.UNRELATED))
        detail = f"{self._scorer.version} scores rewordings {alike:.1f} and unrelated sentences {apart:.1f}"
        return ("ok", detail) if alike > apart + 1 else ("FAILED", f"{detail}, so it cannot tell them apart.")

    def check_speed(self) -> Result:
        """Of the last and largest of a series of calls, which is what fills a GPU's batches."""
        done, size, seconds = 0, 8, 0.0
        while seconds < _TIMING_SECONDS / 2:
            done, size = done + size, 2 * size
            started = perf_counter()
            self._scorer.score(samples.numbered(done, size))
            seconds = perf_counter() - started
        return "ok", f"{size / seconds:,.1f} pairs a second scored, in a call of {size:,}"


def compare_scores(found: Answers, on_cpu: Answers) -> Result:
    differences = [abs(here - there) for here, there in zip(found.scores, on_cpu.scores, strict=True)]
    if beyond := sum(not difference <= MOST_SCORE_DIFFERENCE for difference in differences):  # NaN too
        return "FAILED", f"{beyond} of {len(differences)} are over {MOST_SCORE_DIFFERENCE} from the CPU's. Use the CPU."
    return "ok", f"{len(differences)} are within {max(differences):.2f} of the CPU's"


def compare_verdicts(found: Answers, on_cpu: Answers) -> Result:
    """A rewording near a threshold may fall either way. To fold a different fact is never a matter of rounding."""
    rows = zip(samples.PAIRS, found.same, on_cpu.same, strict=True)
    differing = [(pair, here) for pair, here, there in rows if here != there]
    if harmful := sum(here and pair not in samples.REWORDED for pair, here in differing):
        return "FAILED", f"{harmful} pair(s) that differ in a fact would fold here, and not on the CPU. Use the CPU."
    if differing:
        return "warning", f"{len(differing)} of {len(found.same)} differ from the CPU's. None folds a different fact."
    return "ok", f"all {len(found.same)} are the CPU's, and {sum(found.same)} of them fold"
