"""The drug graph of Zheng et al. (equations 3-5), and class edges. Weights are on the 0-5 scale, and 0 is no edge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.typing import NDArray

from clinsts.models.protocol import MAX_SCORE
from clinsts.models.text_features import overlap
from clinsts.ontology import Ontology

Matrix = NDArray[np.float64]
Drugs = Sequence[str]
PathLengths = Mapping[tuple[str, str], int]


@dataclass(frozen=True)
class EdgeRule:
    alpha: float
    """The share of an edge that does not come from gold scores."""
    beta: float
    """Of that, the share that comes from the ontology and not from the backbone."""
    class_share: float
    """Of that, the share that comes from classes and not from paths. The paper has none."""
    neighbours: int | None
    longest_path: int
    """p_max, among the drugs of the training run."""

    def edges(self, gold: Matrix, pseudo: Matrix, known: Matrix) -> Matrix:
        """Equation 5, which is equation 3 when beta is 0. NaN marks drugs that no pair has joined."""
        alpha = np.where(np.isnan(gold), 1.0, self.alpha)
        assisted = (1 - self.beta) * np.nan_to_num(pseudo) + self.beta * known
        return (1 - alpha) * np.nan_to_num(gold) + alpha * assisted

    def known_weights(self, ontology: Ontology, lengths: PathLengths, rows: Drugs, columns: Drugs) -> Matrix:
        """What the ontology says of each two drugs: equation 4, mixed with their overlap in classes."""
        paths = np.array([[lengths.get((a, b), self.longest_path) for b in columns] for a in rows])
        by_path = (self.longest_path - paths).clip(min=0) / max(self.longest_path, 1)
        by_class = np.array([[class_overlap(ontology, a, b) for b in columns] for a in rows])
        return MAX_SCORE * ((1 - self.class_share) * by_path + self.class_share * by_class)

    def strongest(self, edges: Matrix) -> Matrix:
        """Each row's `neighbours` heaviest edges. Common drugs form a near-clique, which would smooth them into one."""
        ranks = np.argsort(np.argsort(-edges, kind="stable"), kind="stable")
        return edges if self.neighbours is None else np.where(ranks < self.neighbours, edges, 0.0)

    def adjacency(self, gold: Matrix, pseudo: Matrix, known: Matrix) -> Matrix:
        """The symmetric matrix that the GCN reads. Each drug is joined to itself with the top score."""
        edges = self.edges(gold, pseudo, known)
        np.fill_diagonal(edges, 0.0)
        kept = self.strongest(edges)
        return np.maximum(kept, kept.T) + MAX_SCORE * np.eye(len(edges))


def mean_scores(nodes: Drugs, pairs: Sequence[tuple[Drugs, Drugs]], scores: Sequence[float]) -> Matrix:
    """Equation 3: for each two drugs, the mean score of the pairs with one on each side. NaN if there are none."""
    index = {drug: number for number, drug in enumerate(nodes)}
    totals, counts = np.zeros((2, len(nodes), len(nodes)))
    for (first, second), score in zip(pairs, scores, strict=True):
        for a, b in {*product(first, second), *product(second, first)}:
            totals[index[a], index[b]] += score
            counts[index[a], index[b]] += 1
    return np.divide(totals, counts, out=np.full_like(totals, np.nan), where=counts > 0)


def class_overlap(ontology: Ontology, a: str, b: str) -> float:
    return overlap(ontology.classes(a), ontology.classes(b))
