"""A trained graph network with its graph frozen. It scores in numpy, and needs neither torch nor torch-geometric."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from clinsts.models.drug_pairs import DrugPair, FeatureScale
from clinsts.models.graph import EdgeRule, Matrix
from clinsts.models.protocol import MAX_SCORE
from clinsts.ontology import Ontology

_TENSORS, _DESCRIPTION = "graph.safetensors", "graph.json"


@dataclass(frozen=True)
class DrugModel:
    ontology: Ontology
    drugs: list[str]
    rule: EdgeRule
    scale: FeatureScale
    tensors: dict[str, Matrix]
    """The adjacency matrix, and the node features and parameters of the `DrugNetwork`, under its names."""

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        save_file(self.tensors | self.scale._asdict(), folder / _TENSORS)
        (folder / _DESCRIPTION).write_text(json.dumps({"drugs": self.drugs, "rule": asdict(self.rule)}), "utf-8")

    @classmethod
    def load(cls, folder: Path, ontology: Ontology) -> "DrugModel":
        tensors, description = load_file(folder / _TENSORS), json.loads((folder / _DESCRIPTION).read_bytes())
        scale = FeatureScale(tensors.pop("low"), tensors.pop("high"))
        return cls(ontology, description["drugs"], EdgeRule(**description["rule"]), scale, tensors)

    def score(self, pairs: Sequence[DrugPair]) -> list[float]:
        if not pairs:
            return []
        inputs = np.column_stack([[self._cosine(*pair.drugs) for pair in pairs], self.scale.apply(pairs)])
        return ((inputs * self.tensors["regression.weight"]).sum(axis=1) + self.tensors["regression.bias"]).tolist()

    def embedding(self, drug: str) -> Matrix:
        if drug not in self._embeddings:
            self._embeddings[drug] = self._embed_unseen(drug)
        return self._embeddings[drug]

    def unseen_edges(self, drug: str) -> Matrix:
        """From each node to a drug that training never saw: equation 5 with no gold or pseudo weight."""
        lengths = self.ontology.path_lengths([drug, *self.drugs])
        known = self.rule.known_weights(self.ontology, lengths, [drug], self.drugs)
        missing = np.full_like(known, np.nan)
        return self.rule.strongest(self.rule.edges(missing, missing, known))[0]

    def _cosine(self, first: Sequence[str], second: Sequence[str]) -> float:
        a, b = (np.mean([self.embedding(drug) for drug in drugs], axis=0) for drugs in (first, second))
        return float(a @ b / (np.linalg.norm(a) * np.linalg.norm(b)))

    def _embed_unseen(self, drug: str) -> Matrix:
        """Its edges point one way, towards it, so that no other drug's embedding moves."""
        edges, nodes = self.unseen_edges(drug), self.tensors["nodes"]
        if edges.any():
            hidden = edges @ nodes / edges.sum()
        else:  # nothing is known of it, so it is like itself and unlike any other such drug
            hidden = np.random.default_rng(zlib.crc32(drug.encode())).normal(0, nodes.std() or 1, nodes.shape[1])
        degree = edges.sum() + MAX_SCORE
        for layer, neighbours in enumerate(self._hidden[:-1]):
            gathered = edges / np.sqrt(degree * self._degrees) @ neighbours + MAX_SCORE / degree * hidden
            hidden = self._transform(layer, gathered)
        return hidden

    def _transform(self, layer: int, gathered: Matrix) -> Matrix:
        weight, bias = (self.tensors[f"convolutions.{layer}.{name}"] for name in ("lin.weight", "bias"))
        return np.tanh(gathered @ weight.T + bias)

    @cached_property
    def _degrees(self) -> Matrix:
        return self.tensors["adjacency"].sum(axis=1)

    @cached_property
    def _hidden(self) -> list[Matrix]:
        """The nodes before each layer, and after the last."""
        normalised = self.tensors["adjacency"] / np.sqrt(np.outer(self._degrees, self._degrees))
        hidden = [self.tensors["nodes"]]
        for layer in range(sum(name.endswith("lin.weight") for name in self.tensors)):
            hidden.append(self._transform(layer, normalised @ hidden[-1]))
        return hidden

    @cached_property
    def _embeddings(self) -> dict[str, Matrix]:
        return dict(zip(self.drugs, self._hidden[-1], strict=True))
