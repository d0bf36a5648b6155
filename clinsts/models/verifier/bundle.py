"""A verifier on disk: its head, its threshold, and the name of the encoder that it reads."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, FiniteFloat
from safetensors.numpy import load, save

from clinsts.errors import ClinstsError
from clinsts.models.manifests import check_files, read_manifest, sha256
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
        manifest = read_manifest(folder / MANIFEST, Manifest, "verifier", FORMAT_VERSION)
        check_files(folder, {_HEAD: None, **manifest.files})  # A head that the manifest omits is refused too.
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
    manifest = manifest.model_copy(update={"files": {name: sha256(folder / name) for name in names}})
    (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1) + "\n", "utf-8")
