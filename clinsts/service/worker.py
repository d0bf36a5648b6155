"""One copy of the models and rules, shared among concurrent requests."""

import asyncio
import logging
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import BaseModel, Field

from clinsts.dedup.deduplicator import CondensedNote, condense_chart
from clinsts.dedup.judge import Judge, Verdict
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import ChartNote, Level, spans_by_note
from clinsts.dedup.step import decide, rewordings
from clinsts.errors import ClinstsError
from clinsts.meaning.clues import Rewording
from clinsts.medications.extraction import Extractor, Medication
from clinsts.models.devices import choose_device
from clinsts.models.protocol import Pair, Prediction
from clinsts.models.scorer import Explanation, Scorer
from clinsts.models.verifier.verdicts import Verification
from clinsts.ontology import open_ontology
from clinsts.service.batching import Batcher
from clinsts.service.limits import LIMITS
from clinsts.service.messages import Info
from clinsts.service.refusals import Refusal, as_refusal, overloaded

log = logging.getLogger(__name__)

Result = TypeVar("Result")

NOTE_REQUESTS = 16
"""The most for /dedup and /extract together. They can be slow, and must leave a replica room for scores."""
# A CPU runs each pair alone, so there a large batch would only keep its first pairs waiting.
_CPU_BATCH, _GPU_BATCH = 8, 256
_TRIAL = [("Take aspirin 81 mg daily.", "She takes ibuprofen 400 mg twice a day.")]
_REWORDING = ("Walking makes the pain worse.", "It hurts more when he is on foot.")


class Settings(BaseModel, extra="forbid", frozen=True):
    """As the flags of the same names."""

    model: Path | None = None
    ontology: str | Path | None = None
    word_lists: Path | None = Field(
        default_factory=lambda: Path(folder) if (folder := os.environ.get("CLINSTS_WORD_LISTS")) else None
    )
    models_dir: Path | None = None
    device: Literal["cpu", "cuda"] | None = None


class Reply(NamedTuple):
    result: Any
    """A `Refusal` is returned rather than raised, which spares each a traceback in Ray's logs."""
    model: str


class _Allowance:
    """Bounds the work that has been accepted and is not yet done."""

    def __init__(self, amount: int) -> None:
        self._left = amount

    @contextmanager
    def take(self, amount: int) -> Iterator[None]:
        if amount > self._left:
            raise overloaded()
        self._left -= amount
        try:
            yield
        finally:
            self._left += amount


class Worker:
    def __init__(self, settings: Settings) -> None:
        """Runs each model once, so that a broken one fails here and no request waits for weights to load."""
        ontology, device = open_ontology(settings.ontology).snapshot(), choose_device(settings.device)
        self._rules = cache(lambda level, protect: Rules(level, ontology, settings.word_lists, protect))
        self._extractor = Extractor(self._rules(Level.semantic, True).lexicon)
        scorer = Scorer(settings.model, ontology=ontology, models_dir=settings.models_dir, device=device)
        if not 0 <= scorer.explain(_TRIAL)[0].score <= 5:
            raise ClinstsError("The model gives scores that are not numbers. Train it again.")

        # Models, charts and extraction each have a thread, so that a long note delays no score.
        models, self._chart_thread, self._extract_thread = (ThreadPoolExecutor(1) for _ in range(3))
        batched = partial(Batcher, size=_CPU_BATCH if device == "cpu" else _GPU_BATCH, executor=models)
        self._predictions: Batcher[Pair, Prediction] = batched(scorer.predict)
        self._explanations: Batcher[Pair, Explanation] = batched(scorer.explain)
        judge = _load_judge(scorer)
        self._verdicts: Batcher[Rewording, Verdict] | None = batched(judge.judge) if judge else None
        self._verifications: Batcher[Pair, Verification] = batched(
            partial(scorer.verify, word_lists=settings.word_lists)
        )
        self._pairs, self._note_requests = _Allowance(4 * LIMITS.pairs), _Allowance(NOTE_REQUESTS)
        self._info = Info(
            version=version("clinsts"),
            model=scorer.version,
            ontology=ontology.version,
            device=device,
            tolerance=scorer.tolerance,
            levels=[level for level in Level if judge or level is not Level.semantic],
            limits=LIMITS,
        )

    async def call(self, method: str, *arguments: Any) -> Reply:
        """Runs one of the methods below."""
        try:
            result = await getattr(self, method)(*arguments)
        except Exception as error:
            result = as_refusal(error)
        return Reply(result, self._info.model)

    async def info(self) -> Info:
        return self._info

    async def predict(self, pairs: Sequence[Pair]) -> list[Prediction]:
        with self._pairs.take(len(pairs)):
            return await self._predictions.run(pairs)

    async def explain(self, pairs: Sequence[Pair]) -> list[Explanation]:
        with self._pairs.take(len(pairs)):
            return await self._explanations.run(pairs)

    async def verify(self, pairs: Sequence[Pair]) -> list[Verification]:
        if not self._verdicts:
            raise Refusal(422, "verdict: this server lacks the entailment model that a verdict needs; leave it out")
        with self._pairs.take(len(pairs)):
            return await self._verifications.run(pairs)

    async def extract(self, texts: Sequence[str]) -> list[list[Medication]]:
        with self._note_requests.take(1):
            return [await _run(self._extract_thread, self._extractor.extract, text) for text in texts]

    async def deduplicate(self, chart: Sequence[ChartNote], level: Level, protect: bool) -> list[CondensedNote]:
        if level not in self._info.levels:
            raise Refusal(422, f"level: this server lacks the entailment model that {level} needs; use equivalent")
        with self._note_requests.take(1):
            rules, verdicts = await _run(self._chart_thread, self._rules, level, protect), {}
            if level is Level.semantic and self._verdicts:
                pairs = await _run(self._chart_thread, rewordings, chart, rules)
                verdicts = dict(zip(pairs, await self._verdicts.run(pairs), strict=True))
            spans = await _run(self._chart_thread, decide, chart, rules, verdicts)
            return await _run(self._chart_thread, condense_chart, chart, spans_by_note(spans))


def _load_judge(scorer: Scorer) -> Judge | None:
    """None without the entailment model: a bundle alone must be enough to serve scores."""
    try:
        judge = Judge(scorer)
    except ClinstsError as error:
        log.warning("/dedup will refuse the semantic level, and /score a verdict. %s", error)
        return None
    scorer.verify([_REWORDING])
    return judge


async def _run(thread: ThreadPoolExecutor, function: Callable[..., Result], *arguments: Any) -> Result:
    return await asyncio.get_running_loop().run_in_executor(thread, function, *arguments)
