"""A verifier on disk: its head, its threshold, and the name of the encoder that it reads."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, FiniteFloat
from safetensors.numpy import load, save

from clinsts.errors import ClinstsError
from clinsts.models.pretrained import MODEL_FILES, copy_files, locate
from clinsts.models.verifier.head import Tensors

FORMAT_VERSION = 1
MANIFEST = "verifier.json"
DEFAULT = Path(__file__).parents[1] / "data" / "default_verifier"
_HEAD, _ENCODER = "verifier.safetensors", "verifier-encoder"


class EncoderName(BaseModel, frozen=True):
    model: str | None = Field(pattern=r"^\w[\w.-]*(/\w[\w.-]*)?$")
    """On the hub. None for an encoder that was a folder, which the bundle then holds."""
    revision: str | None
    layers: tuple[int, ...] = Field(min_length=1)


class Manifest(BaseModel):
    format_version: int = FORMAT_VERSION
    encoder: EncoderName
    threshold: FiniteFloat
    """A pair is the same if its log-odds are above this."""
    harm: float
    """The share of changed pairs that the threshold was set to let through."""
    training: dict[str, Any]
    """A record for people."""
    files: dict[str, str] = {}
    """The SHA-256 of each file."""


class VerifierBundle(NamedTuple):
    folder: Path
    manifest: Manifest

    @classmethod
    def of_model(cls, model: str | Path | None) -> "VerifierBundle":
        """The verifier in the folder that `--model` names, or else the default."""
        return cls.open(Path(model) if model and Path(model, MANIFEST).exists() else DEFAULT)

    @classmethod
    def open(cls, folder: Path) -> "VerifierBundle":
        if not (folder / MANIFEST).is_file():
            raise ClinstsError(
                f"{folder} is not a verifier: it has no {MANIFEST}. Give one that `clinsts train` wrote."
            )
        try:
            stored = json.loads((folder / MANIFEST).read_bytes())
            if (found := stored["format_version"]) > FORMAT_VERSION:
                raise ClinstsError(
                    f"{folder} has verifier format {found}; this clinsts reads {FORMAT_VERSION}. Upgrade it."
                )
            manifest = Manifest.model_validate(stored)
        except (ValueError, KeyError, TypeError):
            raise ClinstsError(f"{folder / MANIFEST} is damaged. Copy the whole bundle again.") from None
        for name in {_HEAD, *manifest.files}:
            if not (folder / name).is_file() or _sha256(folder / name) != manifest.files.get(name):
                raise ClinstsError(f"{folder / name} is missing or damaged. Copy the whole bundle again.")
        return cls(folder, manifest)

    @property
    def version(self) -> str:
        deciding = self.manifest.model_dump_json(exclude={"training"})
        return f"verifier.{hashlib.sha256(deciding.encode()).hexdigest()[:16]}"

    def head(self) -> Tensors:
        return load((self.folder / _HEAD).read_bytes())

    def hub_folders(self, models_dir: str | Path | None = None) -> dict[str, Path]:
        """What it needs beside its own folder, by name."""
        name = self.manifest.encoder.model
        return {name: self.encoder_folder(models_dir)} if name else {}

    def encoder_folder(self, models_dir: str | Path | None = None) -> Path:
        encoder = self.manifest.encoder
        return locate(encoder.model, models_dir, encoder.revision) if encoder.model else self.folder / _ENCODER


def write_verifier(folder: Path, manifest: Manifest, head: Tensors, encoder: Path) -> None:
    (folder / _HEAD).write_bytes(save(head))
    names = [_HEAD]
    if manifest.encoder.model is None:
        copy_files(encoder, folder / _ENCODER)
        names += [f"{_ENCODER}/{name}" for name in MODEL_FILES]
    manifest = manifest.model_copy(update={"files": {name: _sha256(folder / name) for name in names}})
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", "utf-8")


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
