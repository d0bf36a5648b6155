"""Put a bundle on the replicas, and replace it when the folder that was named changes."""

import logging
import re
import secrets
import shutil
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ray import serve

from clinsts.cluster.gpus import Placement
from clinsts.cluster.serve.replicas import AUTOSCALING, GPU_SHARE, Models, call_through
from clinsts.cluster.shipping import Shipment
from clinsts.cluster.waiting import notices
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import Level
from clinsts.errors import ClinstsError
from clinsts.models.bundle import load_bundle
from clinsts.models.folders import has_scorer, has_verifier, scorer_folders, verifier_folders
from clinsts.models.verifier.bundle import VerifierBundle
from clinsts.ontology import open_ontology
from clinsts.service.gateway import Call
from clinsts.service.worker import Settings

log = logging.getLogger(__name__)

Listing = list[tuple[str, int, int]]


class _Release(NamedTuple):
    version: str
    folder: Path | None
    """A private copy of the bundle, so that a replica which starts later loads what the others have."""
    pretrained: dict[str, Path]


class Releases:
    def __init__(self, settings: Settings, scratch: Path) -> None:
        """Checks all that can be checked before Ray starts."""
        self.name = f"clinsts-{secrets.token_hex(4)}"
        self._settings, self._scratch = settings, scratch
        self._current = self._copy_bundle()
        self._handles: list[serve.handle.DeploymentHandle] = []
        self._seen = self._tried = _listing(settings.model)
        ontology = open_ontology(settings.ontology).snapshot()
        ontology.save(scratch / "ontology")
        self._folders = {"ontology": {".": scratch / "ontology"}}
        if settings.word_lists:
            Rules(Level.exact, ontology, settings.word_lists)
            self._folders["word_lists"] = {".": shutil.copytree(settings.word_lists, scratch / "word_lists")}

    @property
    def version(self) -> str:
        return self._current.version

    def start(self, placement: Placement, min_replicas: int, max_replicas: int) -> Call:
        scaling = AUTOSCALING | {"min_replicas": min_replicas, "max_replicas": max_replicas}
        deployment = Models.options(ray_actor_options=placement.options(GPU_SHARE), autoscaling_config=scaling)
        self._bind = partial(deployment.bind, Settings(device=self._settings.device))
        self._needs = placement.needs(GPU_SHARE)
        return call_through(self._deploy(self._current))

    def stop(self) -> None:
        """Ends the routers' threads, which would go on calling Ray after it has ended."""
        for handle in self._handles:
            handle.shutdown()

    def follow(self) -> None:
        """Rolls out the bundle if it has changed, and has then stayed as it is since the last call."""
        earlier, self._seen = self._seen, _listing(self._settings.model)
        if self._seen != earlier or self._seen == self._tried:
            return
        self._tried = self._seen
        try:
            self._replace_with(self._copy_bundle())
        except (ClinstsError, OSError) as error:
            log.error("Still serving %s, because the new bundle is broken: %s", self.version, error)

    def _replace_with(self, release: _Release) -> None:
        try:
            log.info("Rolling out %s.", release.version)
            self._deploy(release)
            self._current, release = release, self._current
            log.info("Now serving %s.", self.version)
        except ClinstsError:
            self._deploy(self._current)  # The old replicas still run, but Serve would not replace one that died.
            raise
        finally:
            if release.folder:
                shutil.rmtree(release.folder)

    def _copy_bundle(self) -> _Release:
        if not self._settings.model:
            return _Release("the default scorer", None, _pretrained_folders(self._settings))
        source = self._settings.model.resolve()
        versions = [load_bundle(source, "cpu").version] if has_scorer(source) else []
        versions += [VerifierBundle.open(source).version] if has_verifier(source) else []
        folders = _pretrained_folders(self._settings)
        return _Release("+".join(versions), shutil.copytree(source, self._scratch / secrets.token_hex(4)), folders)

    def _deploy(self, release: _Release) -> serve.handle.DeploymentHandle:
        folders = (
            self._folders
            | {"models_dir": release.pretrained}
            | ({"model": {".": release.folder}} if release.folder else {})
        )
        shipments = {setting: Shipment.of(contents) for setting, contents in folders.items()}
        try:
            with notices("A replica", self._needs):
                self._handles.append(serve.run(self._bind(shipments), name=self.name, route_prefix=None))
        except RuntimeError as error:
            raise ClinstsError(f"The models did not start. {_cause(str(error))}") from None
        return self._handles[-1]


def _pretrained_folders(settings: Settings) -> dict[str, Path]:
    folders = scorer_folders(settings.model, settings.models_dir)
    try:
        folders |= verifier_folders(settings.model, settings.models_dir)
    except ClinstsError as error:
        if has_verifier(settings.model):
            raise
        log.warning("/dedup will refuse the semantic level, and /score a verdict. %s", error)
    return folders


def _listing(folder: Path | None) -> Listing:
    """Empty while the folder is missing, or is losing files."""
    with suppress(OSError):
        files = sorted(folder.resolve().rglob("*")) if folder else []
        return [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return []


def _cause(report: str) -> str:
    """Serve reports a replica's failure as a whole traceback."""
    messages = re.findall(r"^\S*ClinstsError: (.*)", report, re.MULTILINE)
    return messages[-1] if messages else report.strip().splitlines()[-1]
