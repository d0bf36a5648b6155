"""What each command found, a term at a time, with the meanings that NOTE_NLP gives its columns."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from clinsts.dedup.spans import DROPPED
from clinsts.errors import ClinstsError
from clinsts.pipelines import corpus
from clinsts.pipelines.dedup.restore import check_count, restore_part
from clinsts.pipelines.update.changes import changed_after, last_update
from clinsts.storage.deduplicated import SUMMARY, Deduplicated
from clinsts.storage.layers import PartName
from clinsts.storage.location import Location
from clinsts.storage.manifest import Manifest, finished_manifest
from clinsts.storage.parts import DAMAGE, Damaged, spans_of

_CONTEXT = 60
_NO_TEXT = "[no longer listed]"
_OF_THE_NOTE = ("note_id", "start", "mention", "patient_id", "note_time")
_SEPARATORS = re.compile(r"[,;=\s]+")
# By a drug's status: whether the patient has or had it, and when.
_EXISTS_AND_WHEN = {
    **dict.fromkeys(("active", "started", "changed"), ("Y", "present")),
    **dict.fromkeys(("held", "stopped"), ("Y", "past")),
    **dict.fromkeys(("allergy", "not_taken", "considered", "other_person"), ("N", None)),
}

NoteIds = Callable[[str], int]


class Term(NamedTuple):
    note_id: int
    offset: int
    text: str
    snippet: str | None
    modifiers: str
    exists: str | None = None
    temporal: str | None = None


@dataclass(frozen=True)
class Findings:
    folder: Location
    manifest: Manifest
    system: str
    summary_name: str
    batches: Iterator[list[Term]]
    last_update: int = 0


def open_findings(path: str | Path, note_ids: NoteIds, after_update: int | None) -> Findings:
    folder = Location.parse(path)
    manifest = finished_manifest(folder)
    if SUMMARY in manifest.files:
        output = Deduplicated.open(path)
        versions, level = output.summary["versions"], output.summary["settings"]["level"]
        system = f"clinsts {versions['clinsts']} dedup, level {level}, rules {versions['rules']}"
        batches = _spans(
            output, note_ids, None if after_update is None else changed_after(output, after_update), after_update
        )
        return Findings(folder, output.manifest, system, SUMMARY, batches, last_update(output))
    summary = json.loads((folder / corpus.SUMMARY).read_text()) if corpus.SUMMARY in manifest.files else {}
    if "medications" not in summary:
        raise ClinstsError(f"{folder} is the output of another command. Give that of clinsts dedup or clinsts extract.")
    if summary["format_version"] > corpus.FORMAT_VERSION:
        raise ClinstsError(f"{folder} has format {summary['format_version']}, which is newer. Upgrade clinsts.")
    if after_update is not None:
        raise ClinstsError(
            f"{folder} is the output of clinsts extract, which has no updates. Leave out --after-update."
        )
    system = f"clinsts {version('clinsts')} extract, ontology {summary['ontology']}"
    parts = [folder / name for name in manifest.files if name.startswith("part-")]
    return Findings(folder, manifest, system, corpus.SUMMARY, (_medications(part, note_ids) for part in parts))


def _spans(output: Deduplicated, note_ids: NoteIds, only: pa.Array | None, after: int | None) -> Iterator[list[Term]]:
    """`only` are the notes that changed `after` an update, and so are in later layers."""
    count = 0
    for name in output.parts:
        if after is not None and PartName.parse(name).layer <= after:
            continue
        notes = restore_part(output, name)
        count += len(notes)
        notes = notes if only is None else notes.filter(pc.is_in(notes["note_id"], only))
        texts = dict(zip(notes["note_id"].to_pylist(), notes["text"].to_pylist(), strict=True))
        yield [_span(span, texts[span["note_id"]], note_ids) for span in spans_of(notes).to_pylist()]
    if only is None:
        check_count(output, count)


def _span(span: dict[str, Any], note: str, note_ids: NoteIds) -> Term:
    note_id, start, text = (span.pop(name) for name in ("note_id", "start", "text"))
    if span["source_note_id"] is not None:
        span["source_note_id"] = note_ids(span["source_note_id"])
    snippet = note[max(0, start - _CONTEXT) : span["end"] + _CONTEXT]
    modifiers = _modifiers({"kind": span["kind"]} | span)
    return Term(note_ids(note_id), start, _NO_TEXT if span["kind"] == DROPPED else text, snippet, modifiers)


def _medications(part: Location, note_ids: NoteIds) -> list[Term]:
    try:
        table = part.read_table()
        rows = table.drop_columns([name for name in ("note_time",) if name in table.column_names]).to_pylist()
    except PermissionError:
        raise
    except DAMAGE:
        raise Damaged(part) from None
    return [
        Term(
            *(note_ids(row["note_id"]), row["start"], row["mention"], None),
            _modifiers({name: value for name, value in row.items() if name not in _OF_THE_NOTE}),
            *_EXISTS_AND_WHEN.get(row.get("status"), (None, None)),
        )
        for row in rows
    ]


def _modifiers(values: dict[str, Any]) -> str:
    return ",".join(f"{name}={_value(value)}" for name, value in values.items() if value not in (None, []))


def _value(value: Any) -> str:
    match value:
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.10g}"
        case list():
            return "|".join(map(_value, value))
        case dict():
            return " ".join(f"{name}:{_value(part)}" for name, part in value.items() if part is not None)
    return _SEPARATORS.sub(" ", str(value))
