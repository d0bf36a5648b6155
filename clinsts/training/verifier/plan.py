"""A verifier's job with all its inputs in memory, so that a worker needs none of the driver's files."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from clinsts.errors import ClinstsError
from clinsts.meaning.clues import Rewording
from clinsts.models.pretrained import locate, missing_files, newest_revision
from clinsts.models.verifier.bundle import EncoderName, VerifierBundle
from clinsts.models.verifier.head import Tensors
from clinsts.ontology import open_ontology
from clinsts.training.verifier.calibration import fewest_changed
from clinsts.training.verifier.data import Case, Cases, read_cases
from clinsts.training.verifier.job import Encoder, VerifierJob


class Start(NamedTuple):
    version: str
    head: Tensors
    threshold: float


@dataclass(frozen=True)
class VerifierPlan:
    job: VerifierJob
    data: Cases
    start: Start | None
    encoder_name: EncoderName
    encoder: Path
    """On a worker, its own copy."""

    @classmethod
    def read(cls, job: VerifierJob, data: Cases | None = None) -> "VerifierPlan":
        data = data or read_cases(job, open_ontology(job.ontology).snapshot())
        _check(job, data)
        if job.backbone:
            return cls(job, data, None, *_find_encoder(job.backbone))
        bundle = VerifierBundle.open(Path(job.start)) if job.start else VerifierBundle.of_model(None)
        start = Start(bundle.version, bundle.head(), bundle.manifest.threshold)
        return cls(job, data, start, bundle.manifest.encoder, bundle.encoder_folder())

    def encoder_folder(self) -> Path:
        return self.encoder


def open_cases(cases: Sequence[Case]) -> list[tuple[Rewording, bool]]:
    """Those that the rules leave to the verifier."""
    return [(case.question, case.same) for case in cases if isinstance(case.question, Rewording)]


def _check(job: VerifierJob, data: Cases) -> None:
    for name, cases in {"data.train": data.train, **({"teacher.train": data.teacher} if job.teacher else {})}.items():
        for same, verdict in ((True, "same"), (False, "changed")):
            if not any(label is same for _, label in open_cases(cases)):
                remedy = "Add some" if same or job.augmentation else "Add some, or write 'augmentation: {}'"
                raise ClinstsError(f'{name} has no "{verdict}" pair that the rules leave to the verifier. {remedy}.')
    changed, needed = sum(not case.same for case in data.holdout), fewest_changed(job.harm)
    if job.backbone and changed < needed:
        raise ClinstsError(
            f'The holdout has {changed} "changed" pair(s), and a threshold for harm {job.harm:g} needs {needed}. '
            "Add pairs, raise data.holdout or harm, or remove backbone to start from the default verifier."
        )


def _find_encoder(encoder: Encoder) -> tuple[EncoderName, Path]:
    if (folder := Path(encoder.model)).is_absolute():
        if missing := missing_files(folder):
            raise ClinstsError(f"backbone.model: {folder} lacks {', '.join(missing)}. Name a Hugging Face encoder.")
        name = EncoderName(model=None, revision=None, layers=encoder.layers)
    else:
        revision = encoder.revision or newest_revision(encoder.model)
        folder = locate(encoder.model, revision=revision)
        name = EncoderName(model=encoder.model, revision=revision, layers=encoder.layers)
    config = json.loads((folder / "config.json").read_bytes())
    if max(encoder.layers) > (count := config.get("num_hidden_layers", 0)):
        raise ClinstsError(f"backbone.layers has {max(encoder.layers)}, but '{encoder.model}' has {count}. Lower it.")
    return name, folder
