"""Builds the drug graph and trains the network on it. The same code runs alone and on each data-parallel worker."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from clinsts.models.drug_model import DrugModel
from clinsts.models.drug_pairs import FeatureScale
from clinsts.models.gcn import DrugNetwork
from clinsts.models.graph import EdgeRule, Matrix, mean_scores
from clinsts.ontology import Ontology
from clinsts.training.batches import equation_7_weights
from clinsts.training.drug_data import DrugData
from clinsts.training.job import Graph
from clinsts.training.keys import digest
from clinsts.training.progress import Progress
from clinsts.training.workers import Workers

_RIDGE = 1.0  # on the regression, against the summed squared error
_WEIGHT_DECAY = 0.01  # on the convolutions, which have far more parameters than there are pairs
# The regression starts at its optimum, and dropout cannot move the cosine of a drug with itself. So the weights that
# only such pairs use have a first gradient of rounding error, which Adam's default of 1e-8 would make a whole step.
_REGRESSION_EPSILON = 1e-4


@dataclass(frozen=True)
class GraphFit:
    """All that decides the network, given the nodes' features and the ontology."""

    settings: Graph
    data: DrugData
    pseudo: Sequence[float]
    """The backbone's scores of the labelled pairs, then of the target pairs."""
    gamma: float
    seed: int

    def inputs(self) -> dict[str, Any]:
        return {
            "settings": self.settings.model_dump(exclude={"blend", "baselines"}),
            "pairs": digest([self.data.labelled, self.data.gold, self.data.target, self.pseudo]),
            "gamma": self.gamma,
            "seed": self.seed,
            "epsilon": _REGRESSION_EPSILON,
        }


def fit_graph(
    fit: GraphFit, nodes: Mapping[str, Matrix], ontology: Ontology, folder: Path, workers: Workers
) -> DrugModel:
    settings, data, drugs = fit.settings, fit.data, sorted(nodes)
    pairs = [*data.labelled, *data.target]
    longest_path = max(data.paths.values(), default=0)
    rule = EdgeRule(settings.alpha, settings.beta, settings.class_share, settings.neighbours, longest_path)
    adjacency = rule.adjacency(
        gold=mean_scores(drugs, [pair.drugs for pair in data.labelled], data.gold),
        pseudo=mean_scores(drugs, [pair.drugs for pair in pairs], fit.pseudo),
        known=rule.known_weights(ontology, data.paths, drugs, drugs),
    )
    scale = FeatureScale.fit(data.labelled)
    marks = _tensor([[np.isin(drugs, side) for side in pair.drugs] for pair in pairs])
    features = _tensor(scale.apply(pairs))
    targets = _tensor([*data.gold, *fit.pseudo[len(data.gold) :]])
    weights = _tensor(equation_7_weights(len(data.labelled), len(data.target), fit.gamma))

    torch.manual_seed(fit.seed)
    network = DrugNetwork(
        _tensor(_standardised(np.stack([nodes[drug] for drug in drugs]))),
        _tensor(adjacency),
        layers=settings.layers,
        size=settings.size,
        features=features.shape[1],
    )
    ridge = _RIDGE / len(data.labelled)
    _start_at_ridge(network, marks, features, targets, weights, ridge)

    rows, weights = workers.share(weights)
    marks, features, targets, weights = (
        t.to(workers.device) for t in (marks[rows], features[rows], targets[rows], weights)
    )
    parallel = workers.parallel(network.to(workers.device).train())
    groups = [
        {"params": network.convolutions.parameters(), "weight_decay": _WEIGHT_DECAY},
        {"params": [network.regression.weight], "weight_decay": 2 * ridge, "eps": _REGRESSION_EPSILON},
        {"params": [network.regression.bias], "eps": _REGRESSION_EPSILON},
    ]
    optimizer = torch.optim.Adam(groups, settings.learning_rate)
    with Progress(folder, settings.steps, 0, workers) as progress:
        for step in range(1, settings.steps + 1):
            loss = (weights * (parallel(marks, features) - targets) ** 2).sum()
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            progress.record(step, loss=workers.mean(loss.item()))

    learnt = {"nodes": network.nodes, **dict(network.named_parameters())}
    tensors = {name: tensor.detach().cpu().double().numpy() for name, tensor in learnt.items()}
    return DrugModel(ontology, drugs, rule, scale, {**tensors, "adjacency": adjacency})


def _tensor(values: Any) -> Any:
    return torch.tensor(np.array(values), dtype=torch.float32)


def _standardised(nodes: Matrix) -> Matrix:
    """An encoder's vectors share a large common part, which would put every cosine near 1."""
    centred = nodes - nodes.mean(axis=0)
    return centred / (centred.std() or 1)


def _start_at_ridge(network: DrugNetwork, marks: Any, features: Any, targets: Any, weights: Any, ridge: float) -> None:
    """Solves the regression for the untrained embeddings, so that the steps are left to refine and not to converge."""
    with torch.no_grad():
        inputs = torch.column_stack([network.eval().inputs(marks, features), torch.ones(len(targets))]).double()
        penalty = torch.diag(torch.tensor([ridge] * (inputs.shape[1] - 1) + [0.0]))
        weighted = inputs.T * weights
        solution = torch.linalg.solve(weighted @ inputs + penalty, weighted @ targets.double())
        network.regression.weight.copy_(solution[:-1])
        network.regression.bias.copy_(solution[-1])
