"""What the folder that `--model` names may hold, and which hub models stand in for what it lacks."""

from pathlib import Path

from clinsts.models import pretrained
from clinsts.models.verifier import bundle

SCORER_MANIFEST = "bundle.json"


def has_verifier(model: str | Path | None) -> bool:
    return model is not None and Path(model, bundle.MANIFEST).exists()


def has_scorer(model: str | Path | None) -> bool:
    """A folder with neither counts as a scorer, whose loading says what is wrong."""
    return model is not None and (Path(model, SCORER_MANIFEST).exists() or not has_verifier(model))


def scorer_folders(model: str | Path | None, models_dir: str | Path | None) -> dict[str, Path]:
    names = () if has_scorer(model) else (pretrained.CROSS_ENCODER, pretrained.SENTENCE_ENCODER)
    return {name: pretrained.locate(name, models_dir) for name in names}


def verifier_folders(model: str | Path | None, models_dir: str | Path | None) -> dict[str, Path]:
    return bundle.VerifierBundle.of_model(model).hub_folders(models_dir)
