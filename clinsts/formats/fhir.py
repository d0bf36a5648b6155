"""FHIR DocumentReference resources, as rows of notes."""

import base64
import re
from typing import Any

import pyarrow as pa

from clinsts.formats.files import InputFile
from clinsts.formats.jsonlines import JsonLinesTable, Record, UnusableRecord, read_objects
from clinsts.formats.tables import to_json

RESOURCE_TYPE = "DocumentReference"

_COLUMNS = "note_id patient_id note_time text status doc_status note_type category encounter_id author resource"
_SCHEMA = pa.schema((name, pa.string()) for name in _COLUMNS.split())


def holds_notes(file: InputFile, encoding: str, sample: list[Record]) -> bool:
    """A bulk export has one resource type in a file and names the file after it; any other file is searched."""
    kind = str(sample[0].get("resourceType"))
    is_bulk_file = kind in file.path.rpartition("/")[2] and all(r.get("resourceType") == kind for r in sample)
    resources = sample if is_bulk_file else read_objects(file, encoding)
    return any(resource.get("resourceType") == RESOURCE_TYPE for resource in resources)


def open_fhir(file: InputFile, encoding: str) -> JsonLinesTable:
    return JsonLinesTable(file, encoding, _SCHEMA, _to_row)


def _to_row(resource: Record) -> Record | None:
    if "resourceType" not in resource:
        raise UnusableRecord("it has no resourceType, unlike the other lines. Keep other notes in a file of their own")
    if resource["resourceType"] != RESOURCE_TYPE:
        return None
    contents = resource.get("content")
    attachments = [_get(content, "attachment") for content in contents] if isinstance(contents, list) else []
    attachments = [attachment for attachment in attachments if isinstance(attachment, dict)]
    text = _note_text(attachments)
    for attachment in attachments:
        attachment.pop("data", None)
    return {
        "note_id": resource.get("id"),
        "patient_id": _referenced_id(resource.get("subject"), "Patient"),
        "note_time": resource.get("date")
        or _get(attachments, "creation")
        or _get(resource, "context", "period", "start"),
        "text": text,
        "status": resource.get("status"),
        "doc_status": resource.get("docStatus"),
        "note_type": _label(resource.get("type")),
        "category": _label(resource.get("category")),
        "encounter_id": _referenced_id(_get(resource, "context", "encounter"), "Encounter"),
        "author": _get(resource, "author", "display") or _get(resource, "author", "reference"),
        "resource": to_json(resource),
    }


def _note_text(attachments: list[Record]) -> str:
    """Other attachments are the same document in another format. Plain ones that differ are all kept."""
    if not attachments:
        raise UnusableRecord("it has no content[].attachment. Export the resource with its content")
    plain = [attachment for attachment in attachments if _media_type(attachment) in ("text/plain", "text/markdown")]
    if inline := [attachment for attachment in plain if attachment.get("data")]:
        return "\n\n".join(dict.fromkeys(map(_decode, inline)))
    if any(attachment.get("url") for attachment in plain):
        raise UnusableRecord("its text is behind attachment.url, which is never fetched. Export with the data inline")
    if len(plain) < len(attachments):
        kinds = ", ".join(sorted({_media_type(attachment)[:80] for attachment in attachments} - {"text/plain"}))
        raise UnusableRecord(f"its content is {kinds}, not plain text. Add a text/plain attachment")
    return ""


def _media_type(attachment: Record) -> str:
    return str(attachment.get("contentType") or "text/plain").partition(";")[0].strip().lower()


def _decode(attachment: Record) -> str:
    declared = re.search(r"charset ?= ?[\"']?([\w.:-]{1,40})", str(attachment.get("contentType")), re.IGNORECASE)
    charset = declared[1] if declared else "utf-8"
    try:
        return base64.b64decode("".join(str(attachment["data"]).split()), validate=True).decode(charset)
    except (UnicodeError, LookupError):
        raise UnusableRecord(f"its attachment is not {charset} text. State the right charset in contentType") from None
    except ValueError:
        raise UnusableRecord("its attachment.data is not valid base64. Export the resource again") from None


def _referenced_id(reference: Any, resource_type: str) -> str | None:
    """Relative, absolute and versioned references to one resource give one id."""
    target = _get(reference, "reference")
    if not isinstance(target, str):
        system, value = _get(reference, "identifier", "system"), _get(reference, "identifier", "value")
        return f"{system}|{value}" if system and value else value
    if target.startswith("#"):  # a contained resource's id means nothing outside its container
        return None
    match = re.search(rf"(?:^|/){resource_type}/([^/]*)(?:/_history/[^/]+)?$", target)
    return match[1] if match else target.removeprefix("urn:uuid:")


def _label(concept: Any) -> Any:
    return _get(concept, "text") or _get(concept, "coding", "display") or _get(concept, "coding", "code")


def _get(value: Any, *path: str) -> Any:
    """Follows keys, through the first item of any list; None where the resource has another shape."""
    for key in path:
        if isinstance(value, list) and value:
            value = value[0]
        value = value.get(key) if isinstance(value, dict) else None
    return value
