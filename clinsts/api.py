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
from clinsts.pipelines.dedup.description import Setup
from clinsts.pipelines.dedup.run import deduplicate_corpus
from clinsts.pipelines.update.night import Request
from clinsts.pipelines.update.patients import Erasures, Merges, Patients
from clinsts.pipelines.update.run import update_corpus
from clinsts.pipelines.update.settings import Asked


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
    compute = _compute(address, model_workers)
    deduplicator = Deduplicator(
        level,
        ontology=ontology,
        word_lists=word_lists,
        protect=protect,
        model=model,
        models_dir=models_dir,
        device=_device(device),
    )
    return deduplicate_corpus(
        input,
        out,
        Setup(deduplicator, templates, ontology or os.environ.get("CLINSTS_ONTOLOGY")),
        note_options or NoteOptions(),
        compute=compute,
        overwrite=overwrite,
    )


def update(
    folder: str | Path,
    input: Input | None = None,
    *,
    erase_patients: Erasures | None = None,
    merge_patients: Merges | None = None,
    keep_changes: int | None = None,
    recompute: bool = False,
    level: str | None = None,
    ontology: str | Path | None = None,
    word_lists: str | Path | None = None,
    protect: bool | None = None,
    templates: bool | None = None,
    model: str | Path | None = None,
    models_dir: str | Path | None = None,
    device: str | None = None,
    model_workers: int | None = None,
    note_options: NoteOptions | None = None,
    address: str | None = None,
) -> dict[str, Any]:
    """Does what `clinsts update` does to the output of `deduplicate`. Settings that are left out are the output's.

    `erase_patients` is a file or a list of ids, and `merge_patients` a file or a mapping from old ids to new.
    Returns the last update's `number`, how many notes this call `added`, `changed` and `deleted`, and the `counts`
    of the whole output. After an interruption, the same call finishes the update.
    """
    if not recompute and all(each is None for each in (input, erase_patients, merge_patients, keep_changes)):
        raise ClinstsError("There is nothing to do. Give an INPUT, --erase-patients or --merge-patients.")
    if keep_changes is not None and keep_changes < 1:
        raise ClinstsError(f"--keep-changes is {keep_changes}. Give 1 or more.")
    reading = note_options or NoteOptions()
    asked = Asked(level, protect, templates, word_lists, ontology, model, models_dir, _device(device), reading)
    request = Request(input, Patients.read(erase_patients, merge_patients), asked, recompute, keep_changes)
    return update_corpus(folder, request, _compute(address, model_workers))


def _compute(address: str | None, model_workers: int | None) -> RayCompute:
    if model_workers is not None and model_workers < 1:
        raise ClinstsError(f"--model-workers is {model_workers}. Give 1 or more.")
    return RayCompute(address or os.environ.get("RAY_ADDRESS") or None, model_workers)


def _device(device: str | None) -> str | None:
    device = device or os.environ.get("CLINSTS_DEVICE") or None
    if device:
        check_name(device)
    return device
