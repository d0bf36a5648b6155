"""Read a finished output of deduplication."""

import json
from typing import Any

import pyarrow as pa

from clinsts.dedup.spans import Span
from clinsts.errors import ClinstsError
from clinsts.pipelines.dedup.files import FORMAT_VERSION, NOTES, SUMMARY
from clinsts.storage.location import Location
from clinsts.storage.output import finished_files


def open_output(folder: Location) -> tuple[dict[str, Any], list[str]]:
    """The summary, and the names of the files in `notes/`, which are also those in `spans/`."""
    names = [file.removeprefix(f"{NOTES}/") for file in finished_files(folder) if file.startswith(f"{NOTES}/")]
    if not names:
        raise ClinstsError(f"{folder} is the output of another command. Give the --out folder of clinsts dedup.")
    file = folder / SUMMARY
    try:
        summary = json.loads(file.read_text())
        version = int(summary["format_version"])
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        raise ClinstsError(f"{file} is missing or damaged. Copy the folder again, or deduplicate again.") from None
    if version > FORMAT_VERSION:
        raise ClinstsError(f"{file} has format {version}; this clinsts reads up to {FORMAT_VERSION}. Upgrade clinsts.")
    return summary, names


def read_spans(table: pa.Table) -> list[Span]:
    """Format 1 has no `reason`."""
    return list(map(Span, *(table[name].to_pylist() for name in Span._fields if name in table.schema.names)))
