"""Several cross-encoders whose scores are averaged: checkpoints of one run, or runs from several seeds."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from clinsts.models.inference import Outputs, PairClassifier
from clinsts.models.protocol import Pair


def as_seen_by(member: int, pairs: Sequence[Pair]) -> list[Pair]:
    """Every other member reads a pair backwards, so the mean also covers both orders, at no cost."""
    return [(second, first) if member % 2 else (first, second) for first, second in pairs]


class Ensemble:
    def __init__(self, folders: Sequence[Path], max_length: int, device: str | None) -> None:
        self._members = [
            PairClassifier(folder, max_length, device, export=_survives_int8(folder)) for folder in folders
        ]

    @property
    def tolerance(self) -> float:
        return self._members[0].tolerance

    def score(self, pairs: Sequence[Pair]) -> Outputs:
        """A row for each pair, and a column for each member."""
        outputs = [member.classify(as_seen_by(number, pairs)) for number, member in enumerate(self._members)]
        return Outputs(np.hstack([output.values for output in outputs]), outputs[0].truncated)


def _survives_int8(folder: Path) -> bool:
    """ALBERT applies one layer twelve times, so rounding errors in its weights add up and do not cancel."""
    return json.loads((folder / "config.json").read_bytes())["model_type"] != "albert"
