"""Zheng et al.'s auxiliary network as stages: the nodes' features once, then a graph for each backbone."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file, save_file

from clinsts.models.drug_model import DrugModel
from clinsts.models.protocol import MAX_SCORE
from clinsts.ontology import Ontology
from clinsts.training.batches import Example
from clinsts.training.drug_data import DrugData
from clinsts.training.fit_graph import GraphFit, fit_graph
from clinsts.training.job import Graph
from clinsts.training.keys import digest
from clinsts.training.nodes import node_features
from clinsts.training.stages import Stage
from clinsts.training.text_models import TextModels, Weights

log = logging.getLogger(__name__)

_NODES = "nodes.safetensors"


@dataclass(frozen=True)
class GraphModels:
    settings: Graph
    drugs: DrugData
    ontology: Ontology
    text: TextModels

    def train(self, backbones: Sequence[Weights]) -> Path:
        """The folder of a `DrugModel` whose graph and pseudo labels come from these backbones' scores."""
        job, store, nodes = self.text.job, self.text.store, self._nodes()
        gamma = job.cotraining.gamma_graph if job.cotraining else 0.0
        fit = GraphFit(self.settings, self.drugs, self.text.scores(backbones, self.drugs.texts), gamma, job.seed)

        def build(folder: Path) -> None:
            model = fit_graph(fit, load_file(nodes.folder / _NODES), self.ontology, folder, store.workers)
            if store.workers.leads:
                model.save(folder / "model")

        inputs = {"nodes": nodes.key, "ontology": self.ontology.version, **fit.inputs()}
        return store.run("graph", inputs, build).folder / "model"

    def pseudo_labels(self, model: Path) -> list[Example]:
        scores = np.clip(DrugModel.load(model, self.ontology).score(self.drugs.target), 0, MAX_SCORE)
        # Rounded, so that the last digits of two machines' arithmetic cannot give one stage two keys.
        return list(map(Example, self.drugs.texts[len(self.drugs.labelled) :], scores.round(3).tolist()))

    def _nodes(self) -> Stage:
        encoder, store = self.text.pretrained, self.text.store

        def build(folder: Path) -> None:
            log.info("Embedding %d mentions of drugs", len(self.drugs.uses))
            features = node_features(self.text.load(encoder), self.drugs.uses, store.workers)
            if store.workers.leads:
                save_file(features, folder / _NODES)

        return store.run("nodes", {"encoder": encoder.key, "uses": digest(self.drugs.uses)}, build)
