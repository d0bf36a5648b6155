"""A trained scorer as one folder, which scores on any machine with no Ray, Neo4j or network."""

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field

from clinsts.errors import ClinstsError
from clinsts.models.blend import Blend, DrugScore, drug_scores, with_default
from clinsts.models.default import copy_default, open_copy
from clinsts.models.drug_model import DrugModel
from clinsts.models.drug_pairs import DrugPairReader, FeatureSet
from clinsts.models.ensemble import Ensemble
from clinsts.models.folders import SCORER_MANIFEST as MANIFEST
from clinsts.models.manifests import check_files, read_manifest, sha256
from clinsts.models.protocol import MAX_SCORE, Pair, Prediction
from clinsts.ontology.local import SNAPSHOT_FILE, LocalOntology

FORMAT_VERSION = 2
"""Adds the default scorer's share. A bundle without one is still written as 1, which every release reads."""
_GRAPH, _DEFAULT = "graph", "default"


class Manifest(BaseModel):
    format_version: int = 1
    members: int = Field(ge=1)
    max_length: int = Field(ge=1)
    features: FeatureSet | None
    """None if the bundle has no graph."""
    blend: Blend
    default_share: float = Field(default=0, ge=0, le=1, exclude_if=lambda share: not share)
    dedup_threshold: float = Field(ge=0, le=MAX_SCORE)
    training: dict[str, Any]
    """A record for people. Scoring never reads it."""
    files: dict[str, str] = {}
    """The SHA-256 of each file that scoring reads."""


class Bundle:
    def __init__(self, folder: Path, manifest: Manifest, device: str | None) -> None:
        scoring = manifest.model_dump_json(exclude={"training"})
        self.version = f"bundle.{hashlib.sha256(scoring.encode()).hexdigest()[:16]}"
        self.dedup_threshold = manifest.dedup_threshold
        self.ontology = LocalOntology.read(folder / SNAPSHOT_FILE)
        self._blend = manifest.blend
        self._ensemble = Ensemble([_member(folder, n) for n in range(manifest.members)], manifest.max_length, device)
        self._default_share = manifest.default_share
        self._default = open_copy(folder / _DEFAULT, self.ontology, device) if manifest.default_share else None
        self._graph = None
        if manifest.features:
            self._graph = (
                DrugModel.load(folder / _GRAPH, self.ontology),
                DrugPairReader(self.ontology, manifest.features),
            )

    @property
    def tolerance(self) -> float:
        return max(self._ensemble.tolerance, self._default.tolerance if self._default else 0)

    def predict(self, pairs: Sequence[Pair]) -> list[Prediction]:
        trained = self._predict_as_trained(pairs)
        if not self._default:
            return trained
        return [
            own._replace(
                score=with_default(own.score, default.score, self._default_share),
                truncated=own.truncated or default.truncated,
            )
            for own, default in zip(trained, self._default.predict(pairs), strict=True)
        ]

    def _predict_as_trained(self, pairs: Sequence[Pair]) -> list[Prediction]:
        members, truncated = self._ensemble.score(pairs)
        texts = members.mean(axis=1).tolist()
        spreads = members.std(axis=1).tolist() if members.shape[1] > 1 else [None] * len(pairs)
        return [
            Prediction(self._blend.join(text, drug), cut, text, drug.score if drug else None, spread)
            for text, drug, cut, spread in zip(texts, self._drug_scores(pairs), truncated, spreads, strict=True)
        ]

    def _drug_scores(self, pairs: Sequence[Pair]) -> list[DrugScore | None]:
        if not self._graph:
            return [None] * len(pairs)
        model, reader = self._graph
        return drug_scores(model, list(map(reader.read, pairs)))


def load_bundle(folder: Path, device: str | None = None) -> Bundle:
    return Bundle(folder, _checked_manifest(folder), device)


def last_member(folder: Path) -> Path:
    """The encoder from which training may go on."""
    return _member(folder, _checked_manifest(folder).members - 1)


def _checked_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise ClinstsError(
            f"{folder} is not a bundle: it has no {MANIFEST}. Give the folder that `clinsts train` wrote."
        )
    manifest = read_manifest(folder / MANIFEST, Manifest, "bundle", FORMAT_VERSION)
    check_files(folder, manifest.files)
    return manifest


def write_bundle(
    folder: Path, manifest: Manifest, members: Sequence[Path], graph: Path | None, ontology: LocalOntology
) -> None:
    for number, member in enumerate(members):
        shutil.copytree(member, _member(folder, number))
    if graph:
        shutil.copytree(graph, folder / _GRAPH)
    if manifest.default_share:
        copy_default(folder / _DEFAULT)
        manifest = manifest.model_copy(update={"format_version": FORMAT_VERSION})
    ontology.save(folder)
    files = {path.relative_to(folder).as_posix(): sha256(path) for path in sorted(folder.rglob("*")) if path.is_file()}
    (folder / MANIFEST).write_text(manifest.model_copy(update={"files": files}).model_dump_json(indent=1), "utf-8")


def _member(folder: Path, number: int) -> Path:
    return folder / f"backbone-{number}"
