"""The pretrained encoder that a job names: a hub model, a folder, or a bundle."""

from contextlib import suppress
from pathlib import Path

from transformers.utils import cached_file

from clinsts.models.backbone import Backbone
from clinsts.models.bundle import last_member
from clinsts.models.folders import SCORER_MANIFEST
from clinsts.training.job import Encoder
from clinsts.training.keys import digest_files


def encoder_folder(encoder: Encoder) -> Path:
    """Loading it here downloads it, so that workers need no hub, and finds a mistake before any machine starts."""
    source = last_member(Path(encoder.model)) if Path(encoder.model, SCORER_MANIFEST).is_file() else encoder.model
    Backbone.load(source, encoder.max_length)
    return Path(cached_file(source, "config.json", local_files_only=True)).parent


def encoder_version(model: str) -> str | None:
    """What changes with its weights, found without downloading them. None for a model that will not load."""
    if Path(model).is_absolute():
        return digest_files(Path(model))
    with suppress(OSError, ValueError):
        return Path(cached_file(model, "config.json")).parent.name  # the hub's commit
    return None
