"""The Python API for a corpus. `clinsts` exports it."""

import os
from pathlib import Path
from typing import Any

from clinsts.cluster.compute import RayCompute
from clinsts.dedup.deduplicator import Deduplicator
from clinsts.errors import ClinstsError
from clinsts.formats.inputs import Input
from clinsts.formats.options import NoteOptions
from clinsts.models.devices import check_name
from clinsts.pipelines.dedup.run import deduplicate_corpus


def deduplicate(
    input: Input,
    out: str | Path,
    *,
    level: str = "semantic",
    ontology: str | Path | None = None,
    word_lists: str | Path | None = None,
    protect: bool = True,
    templates: bool = False,
    model: str | Path | None = None,
    models_dir: str | Path | None = None,
    device: str | None = None,
    model_workers: int | None = None,
    note_options: NoteOptions | None = None,
    address: str | None = None,
    overwrite: bool = False,
) -> dict[str, Any]:
    """Does what `clinsts dedup` does, and returns the content of `summary.json`.

    `input` is a file, folder, glob or URI; a pandas or Polars frame, a DuckDB relation, or an Arrow table or stream;
    or a database's URL, with `NoteOptions(query=...)`. `out` is a folder or URI. Each other argument means what the
    flag of its name means; `note_options` holds the flags for reading the input. After an interruption, the same
    call resumes.
    """
    if model_workers is not None and model_workers < 1:
        raise ClinstsError(f"--model-workers is {model_workers}. Give 1 or more.")
    device = device or os.environ.get("CLINSTS_DEVICE") or None
    if device:
        check_name(device)
    deduplicator = Deduplicator(
        level,
        ontology=ontology,
        word_lists=word_lists,
        protect=protect,
        model=model,
        models_dir=models_dir,
        device=device,
    )
    asked = device if deduplicator.models else None
    return deduplicate_corpus(
        input,
        out,
        deduplicator,
        note_options or NoteOptions(),
        count_templates=templates,
        compute=RayCompute(address or os.environ.get("RAY_ADDRESS") or None, model_workers, asked),
        overwrite=overwrite,
    )
