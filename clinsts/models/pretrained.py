"""Where pretrained models come from: a folder that the user names, else the local hub cache, else the hub."""

import logging
import os
import shutil
from pathlib import Path

from clinsts.errors import ClinstsError

log = logging.getLogger(__name__)

CROSS_ENCODER = "cross-encoder/stsb-distilroberta-base"
SENTENCE_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
ENTAILMENT = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"

# The default head and the default verifier were fitted on exactly these weights.
REVISIONS = {
    CROSS_ENCODER: "6b71347df6e2b34246b53e06d6bce70ef67de368",
    SENTENCE_ENCODER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    ENTAILMENT: "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
}
MODEL_FILES = ("config.json", "model.safetensors", "tokenizer.json")
_WANTED = [*MODEL_FILES, "tokenizer_config.json", "special_tokens_map.json"]

_REMEDY = (
    "On a machine with a network, run 'clinsts download-models DIR', copy DIR here, "
    "and pass --models-dir DIR or set CLINSTS_MODELS_DIR."
)


def locate(name: str, models_dir: str | Path | None = None, revision: str | None = None) -> Path:
    """The folder of the hub model `name`. The network is used only if the model is neither named nor cached."""
    models_dir = models_dir or os.environ.get("CLINSTS_MODELS_DIR")
    if not models_dir:
        return _from_hub(name, revision)
    folder = Path(models_dir) / name
    if missing := missing_files(folder):
        raise ClinstsError(f"{folder} lacks {', '.join(missing)}. {_REMEDY}")
    return folder


def copy_to(models_dir: Path, name: str, revision: str | None = None) -> Path:
    """Puts the hub model `name` where `locate` looks for it, as plain files that survive being copied."""
    return copy_files(_from_hub(name, revision), models_dir / name)


def copy_files(source: Path, folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    for file in _WANTED:
        if (source / file).is_file():
            shutil.copyfile(source / file, folder / f"{file}.partial").replace(folder / file)
    return folder


def newest_revision(name: str) -> str:
    """The commit that a hub model is at, unless it is one whose revision is fixed here."""
    from huggingface_hub import hf_hub_download

    try:
        return REVISIONS.get(name) or Path(hf_hub_download(name, "config.json")).parent.name
    except Exception as error:  # as in `_from_hub`
        raise ClinstsError(
            f"Could not find {name} on the hub ({type(error).__name__}). Check its name, or give a folder."
        ) from error


def missing_files(folder: Path) -> list[str]:
    return [file for file in MODEL_FILES if not (folder / file).is_file()]


def _from_hub(name: str, revision: str | None) -> Path:
    from huggingface_hub import get_hf_file_metadata, hf_hub_url, snapshot_download, try_to_load_from_cache

    revision = revision or REVISIONS[name]
    cached = try_to_load_from_cache(name, "config.json", revision=revision)
    if isinstance(cached, str) and not missing_files(Path(cached).parent):
        return Path(cached).parent
    log.info("Downloading %s from huggingface.co", name)
    try:
        # With no network this fails at once, where the download would retry for half a minute.
        get_hf_file_metadata(hf_hub_url(name, "config.json", revision=revision))
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=_WANTED))
    except Exception as error:  # the hub client passes on its HTTP library's errors, which share no base with its own
        raise ClinstsError(f"Could not download {name} ({type(error).__name__}). {_REMEDY}") from error
    if missing := missing_files(folder):
        raise ClinstsError(f"Could not download {', '.join(missing)} of {name}. {_REMEDY}")
    return folder
