"""Builds an ontology from an RxNorm release, and keeps one as the default."""

import http.client
import logging
import os
import shutil
import tempfile
import urllib.request
from pathlib import Path

from clinsts.errors import ClinstsError
from clinsts.ontology.classes import read_classes
from clinsts.ontology.local import LocalOntology
from clinsts.ontology.rrf import Release, read_release
from clinsts.ontology.rxnorm import clinical_drugs, drug_names
from clinsts.ontology.starter import starter

NLM_URL = "https://download.nlm.nih.gov/rxnorm/RxNorm_full_prescribe_current.zip"
_SILENCE_SECONDS = 30

log = logging.getLogger(__name__)


def installed_file() -> Path:
    """It holds the release alone, so that a newer clinsts brings its newer starter formulary into force."""
    return Path(os.environ.get("CLINSTS_HOME") or "~/.local/share/clinsts").expanduser() / "rxnorm.json.gz"


def install(source: str | None = None, classes: Path | None = None) -> LocalOntology:
    """Makes a zip, a folder or a URL the installed release. Any failure leaves the earlier one in place."""
    if classes and not classes.is_file():
        raise ClinstsError(f"The classes file {classes} does not exist.")
    source = source or NLM_URL
    release = _download(source) if source.startswith(("https://", "http://")) else read_release(Path(source))
    ontology = from_release(release, classes)
    ontology.write(installed_file())
    return ontology


def from_release(release: Release, classes: Path | None = None) -> LocalOntology:
    drugs = drug_names(release)
    ingredient_classes = read_classes(classes, {**drugs, **starter().drugs}) if classes else {}
    return LocalOntology.build(f"rxnorm-{release.date}", drugs, ingredient_classes, clinical_drugs(release))


def _download(url: str) -> Release:
    shown = url.partition("?")[0]  # NLM's licensed downloads carry an API key there
    log.info("Downloading %s", shown)
    with tempfile.TemporaryDirectory() as folder:
        download = Path(folder) / "release.zip"
        try:
            with urllib.request.urlopen(url, timeout=_SILENCE_SECONDS) as response, download.open("wb") as file:
                shutil.copyfileobj(response, file)
        except (OSError, http.client.HTTPException) as error:
            raise ClinstsError(
                f"Could not download {shown}: {error}. Fetch it another way, then run `clinsts ontology install FILE`."
            ) from None
        return read_release(download, origin=shown)
