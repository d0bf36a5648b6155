"""The scorer that needs no training: two pretrained models and the drug features, joined by a small head."""

import hashlib
import math
from collections.abc import Sequence
from functools import cached_property
from importlib.resources.abc import Traversable
from itertools import compress
from pathlib import Path

from clinsts.models.drug_features import DrugReader, prescription_share
from clinsts.models.head import HEAD_FILE, Evidence, Head
from clinsts.models.inference import PairClassifier, SentenceEncoder
from clinsts.models.plain_wording import PlainWording
from clinsts.models.pretrained import CROSS_ENCODER, SENTENCE_ENCODER, copy_files, locate
from clinsts.models.protocol import MAX_SCORE, Pair, Prediction, canonical
from clinsts.models.text_features import text_features
from clinsts.ontology import Ontology


class DefaultModel:
    dedup_threshold = 0.0  # the verifier decides alone: these models score true medical paraphrases as low as 1

    def __init__(
        self,
        ontology: Ontology,
        models_dir: str | Path | None = None,
        device: str | None = None,
        head_file: Traversable = HEAD_FILE,
    ) -> None:
        self.ontology, self._head_file = ontology, head_file
        self._cross_encoder = PairClassifier(locate(CROSS_ENCODER, models_dir), device=device)
        self._sentence_encoder = SentenceEncoder(locate(SENTENCE_ENCODER, models_dir), device=device)
        self._drugs = DrugReader(ontology)
        self._wording = PlainWording(self._drugs.lexicon)

    @cached_property
    def version(self) -> str:
        weights = (self._cross_encoder.digest + self._sentence_encoder.digest).encode() + self._head_file.read_bytes()
        return f"default.{hashlib.sha256(weights).hexdigest()[:8]}+{self.ontology.version}"

    @property
    def tolerance(self) -> float:
        return MAX_SCORE * self._cross_encoder.tolerance

    def predict(self, pairs: Sequence[Pair]) -> list[Prediction]:
        return list(map(self._head.predict, self.gather_evidence(pairs)))

    def gather_evidence(self, pairs: Sequence[Pair]) -> list[Evidence]:
        """The sentence encoder reads the text as written, so that a wrong expansion misleads one model only."""
        texts = list(dict.fromkeys(text for pair in pairs for text in pair))
        plain = {text: self._wording.of(text) for text in texts}
        medications = {text: self._drugs.read(text) for text in texts}
        embedded = self._sentence_encoder.embed(texts)
        vectors = dict(zip(texts, embedded.values, strict=True))
        too_long = set(compress(texts, embedded.truncated))
        logits, truncated = self._cross_encoder.classify([canonical((plain[a], plain[b])) for a, b in pairs])

        def cosine(a: str, b: str) -> float:
            """An expansion that gives the other sentence word for word is not wrong."""
            return 1.0 if plain[a] == plain[b] else math.fsum(vectors[a] * vectors[b])

        return [
            Evidence(
                text=text_features((plain[a], plain[b]), logit, cosine(a, b)),
                drugs=self._drugs.features(medications[a], medications[b]),
                prescription=min(prescription_share(medications[a]), prescription_share(medications[b])),
                truncated=cut or a in too_long or b in too_long,
            )
            for (a, b), logit, cut in zip(pairs, logits[:, 0].tolist(), truncated, strict=True)
        ]

    @cached_property
    def _head(self) -> Head:
        return Head.load(self._head_file)


def copy_default(folder: Path) -> None:
    """Its models and its head, so that a bundle scores the same when a later clinsts has another default."""
    for name in (CROSS_ENCODER, SENTENCE_ENCODER):
        copy_files(locate(name), folder / name)
    (folder / HEAD_FILE.name).write_bytes(HEAD_FILE.read_bytes())


def open_copy(folder: Path, ontology: Ontology, device: str | None) -> DefaultModel:
    return DefaultModel(ontology, folder, device, folder / HEAD_FILE.name)
