"""The default scorer's head: linear models of the wording, of the drugs, and of how to weigh the two."""

import json
from importlib.resources import files
from importlib.resources.abc import Traversable
from typing import NamedTuple

from clinsts.models.protocol import Features, Prediction

HEAD_FILE = files("clinsts.models") / "data" / "default_head.json"
INTERCEPT = "intercept"


class Evidence(NamedTuple):
    text: Features
    drugs: Features | None
    """None unless both sentences name a drug."""
    prescription: float
    """From 0, where a sentence only mentions a drug, to 1, where both are whole prescriptions."""
    truncated: bool


class Head(NamedTuple):
    """Each field holds a weight for every feature, and an intercept."""

    text: Features
    drugs: Features
    joint: Features

    @classmethod
    def load(cls, file: Traversable = HEAD_FILE) -> "Head":
        return cls(**json.loads(file.read_bytes()))

    def predict(self, evidence: Evidence) -> Prediction:
        text_score = _linear(self.text, evidence.text)
        if evidence.drugs is None:
            return Prediction(text_score, evidence.truncated, text_score)
        score = _linear(self.joint, self.joint_features(evidence))
        return Prediction(score, evidence.truncated, text_score, _linear(self.drugs, evidence.drugs))

    def joint_features(self, evidence: Evidence) -> Features:
        """Between prescriptions the drugs decide; in narrative the wording counts as much."""
        assert evidence.drugs is not None
        text_score, drug_score = _linear(self.text, evidence.text), _linear(self.drugs, evidence.drugs)
        narrative = 1 - evidence.prescription
        return {
            "text_in_narrative": text_score * narrative,
            "drugs_in_narrative": drug_score * narrative,
            "text_in_prescription": text_score * evidence.prescription,
            "drugs_in_prescription": drug_score * evidence.prescription,
        }


def _linear(weights: Features, features: Features) -> float:
    return weights[INTERCEPT] + sum(weights[name] * value for name, value in features.items())
