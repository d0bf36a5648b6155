"""The scorer that needs no training: two pretrained models and the drug features, joined by a small head."""

import hashlib
import math
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from clinsts.models.drug_features import DrugReader, prescription_share
from clinsts.models.head import HEAD_FILE, Evidence, Head
from clinsts.models.inference import PairClassifier, SentenceEncoder
from clinsts.models.pretrained import CROSS_ENCODER, SENTENCE_ENCODER, locate
from clinsts.models.protocol import MAX_CHARACTERS, MAX_SCORE, Pair, Prediction
from clinsts.models.text_features import text_features
from clinsts.ontology import Ontology


class DefaultModel:
    dedup_threshold = 3.0

    def __init__(self, ontology: Ontology, models_dir: str | Path | None = None, device: str | None = None) -> None:
        self.ontology = ontology
        self._cross_encoder = PairClassifier(locate(CROSS_ENCODER, models_dir), device=device)
        self._sentence_encoder = SentenceEncoder(locate(SENTENCE_ENCODER, models_dir), device=device)
        self._drugs = DrugReader(ontology)

    @cached_property
    def version(self) -> str:
        weights = self._cross_encoder.digest + self._sentence_encoder.digest
        return f"default.{hashlib.sha256(weights.encode() + HEAD_FILE.read_bytes()).hexdigest()[:8]}+{self.ontology.version}"

    @property
    def tolerance(self) -> float:
        return MAX_SCORE * self._cross_encoder.tolerance

    def predict(self, pairs: Sequence[Pair]) -> list[Prediction]:
        return list(map(self._head.predict, self.gather_evidence(pairs)))

    def gather_evidence(self, pairs: Sequence[Pair]) -> list[Evidence]:
        logits, pair_truncated = self._cross_encoder.classify(pairs)
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        embedded = self._sentence_encoder.embed(texts)
        vectors = dict(zip(texts, embedded.values, strict=True))
        too_long = {text for text, truncated in zip(texts, embedded.truncated, strict=True) if truncated}
        medications = {text: self._drugs.read(text) for text in texts}
        evidence = []
        for (a, b), logit, truncated in zip(pairs, logits[:, 0].tolist(), pair_truncated, strict=True):
            cosine = math.fsum(vectors[a] * vectors[b])
            evidence.append(
                Evidence(
                    text=text_features((a[:MAX_CHARACTERS], b[:MAX_CHARACTERS]), 1 / (1 + math.exp(-logit)), cosine),
                    drugs=self._drugs.features(medications[a], medications[b]),
                    prescription=min(prescription_share(medications[a]), prescription_share(medications[b])),
                    truncated=truncated or a in too_long or b in too_long,
                )
            )
        return evidence

    @cached_property
    def _head(self) -> Head:
        return Head.load()
