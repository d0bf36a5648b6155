"""The graph baseline that Zheng et al. compare with: the medication graph of Kades et al. (2021)."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise, product

import networkx
import numpy as np
from scipy.optimize import least_squares

from clinsts.models.drug_pairs import DrugPair, FeatureScale
from clinsts.models.graph import Matrix
from clinsts.models.protocol import MAX_SCORE

_FOLDS = 10
_LIGHTEST_EDGE = 0.1  # a path divides by its edges

Route = list[list[int]]
"""For each edge of a path, the training pairs that made it."""


class KadesGraph:
    """Ingredients are nodes. An edge is the mean of its pairs' gold scores, each shifted by tanh(w . differences)."""

    def __init__(self, pairs: Sequence[DrugPair], gold: Sequence[float]) -> None:
        self._pairs, self._gold = pairs, np.array(gold)
        self._differences = FeatureScale.fit(pairs).apply(pairs)
        self._graph = self._join(range(len(pairs)))
        self.w = np.zeros(self._differences.shape[1])

    def fit(self) -> "KadesGraph":
        """Chooses w so that graphs made without a pair predict it best."""
        rows = range(len(self._pairs))
        graphs = [self._join(row for row in rows if row % _FOLDS != fold) for fold in range(_FOLDS)]
        routes = [_route(graphs[row % _FOLDS], self._pairs[row]) for row in rows]
        # The second part keeps w finite where tanh has gone flat.
        self.w = least_squares(lambda w: np.concatenate([self._along(routes, w) - self._gold, w]), self.w).x
        return self

    def score(self, pairs: Sequence[DrugPair]) -> Matrix:
        """A shortest path's edges combine like resistors in parallel. With no path, the mean gold score."""
        return self._along([_route(self._graph, pair) for pair in pairs], self.w)

    def _along(self, routes: Sequence[Route], w: Matrix) -> Matrix:
        shifted = (self._gold + np.tanh(self._differences @ w)).clip(_LIGHTEST_EDGE, MAX_SCORE)
        mean = self._gold.mean()
        return np.array([1 / sum(1 / shifted[rows].mean() for rows in route) if route else mean for route in routes])

    def _join(self, rows: Iterable[int]) -> networkx.Graph:
        edges = defaultdict(list)
        for row in rows:
            for edge in sorted({tuple(sorted(ends)) for ends in product(*self._pairs[row].drugs)}):
                edges[edge].append(row)
        return networkx.Graph([(a, b, {"rows": made_by}) for (a, b), made_by in edges.items()])


def _route(graph: networkx.Graph, pair: DrugPair) -> Route:
    first, second = pair.drugs
    if shared := sorted(set(first) & set(second)):  # a drug's loop; for a drug that has none, all the loops
        loops = [shared[0]] if graph.has_edge(shared[0], shared[0]) else networkx.nodes_with_selfloops(graph)
        rows = [row for drug in loops for row in graph.edges[drug, drug]["rows"]]
        return [rows] if rows else []
    ends = [(a, b) for a, b in product(first, second) if a in graph and b in graph and networkx.has_path(graph, a, b)]
    path: list[str] = min((networkx.shortest_path(graph, a, b) for a, b in ends), key=len, default=[])
    return [graph.edges[edge]["rows"] for edge in pairwise(path)]


class KadesBaseline:
    """A support-vector regression joins the graph's score with the text score."""

    def __init__(
        self, graph: KadesGraph, pairs: Sequence[DrugPair], text: Sequence[float], gold: Sequence[float]
    ) -> None:
        from sklearn.svm import SVR  # it takes seconds to import, and most jobs have no baselines

        self._graph = graph
        self._regression = SVR().fit(np.column_stack([graph.score(pairs), text]), gold)

    def score(self, pairs: Sequence[DrugPair | None], text: Sequence[float]) -> list[float]:
        return [
            float(self._regression.predict([[self._graph.score([pair])[0], score]])[0]) if pair else score
            for pair, score in zip(pairs, text, strict=True)
        ]
