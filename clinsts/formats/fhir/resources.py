"""What one resource says, in R4's shape or R5's. A field of any other shape counts as absent."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import pyarrow as pa

from clinsts.formats.jsonlines import Record
from clinsts.formats.tables import to_json

DOCUMENT, REPORT, BINARY, BUNDLE = "DocumentReference", "DiagnosticReport", "Binary", "Bundle"

_TEXT_COLUMNS = (
    *("note_id", "patient_id", "note_time", "text", "status", "doc_status", "note_type", "category"),
    *("encounter_id", "author", "resource", "indexed_time"),
)
SCHEMA = pa.schema([*((name, pa.string()) for name in _TEXT_COLUMNS), ("replaced", pa.bool_())])

_LITERAL = re.compile(r"(?:(.*)/)?([A-Z][A-Za-z]+)/([^/?#]*)(?:/_history/([^/?#]+))?/?(?:\?.*)?")
_SEARCH = re.compile(rf"(.*?)(?:/(?:Patient|Encounter|{DOCUMENT}|{REPORT})\b|\?)")
_NO_TIME = ("0001-01-01", "1753-01-01", "1900-01-01")  # what .NET and SQL Server write for none


class Reference(NamedTuple):
    server: str | None
    target: str  # "Patient/123" however it was written, or else as written
    version: str | None = None


def parse_reference(url: str) -> Reference:
    if not (match := _LITERAL.fullmatch(url.strip())):
        return Reference(None, url.strip())
    return Reference(server_name(match[1] or ""), f"{match[2]}/{match[3]}", match[4])


def server_name(base_url: str) -> str | None:
    """What the spellings of one server's address share, without credentials."""
    match = re.fullmatch(r"https?://(?:[^/]*@)?([^/]+?)(?::80|:443)?(/.*)?", base_url, re.IGNORECASE)
    return match[1].lower() + (match[2] or "").rstrip("/") if match else None


def searched_server(bundle: Record) -> str | None:
    """The one that a Bundle of search results came from."""
    urls = (text(link, "url") for link in items(bundle.get("link")) if link.get("relation") == "self")
    search = _SEARCH.match(next(urls, None) or "")
    return server_name(search[1]) if search else None


def entries(resource: Record) -> Iterator[Record]:
    """The entries of a Bundle, and of those within it; any other resource as an entry of its own."""
    if resource.get("resourceType") != BUNDLE:
        yield {"resource": resource}
    for entry in items(resource.get("entry")) if resource.get("resourceType") == BUNDLE else ():
        yield from entries(entry["resource"]) if get(entry, "resource", "resourceType") == BUNDLE else [entry]


def is_note(resource: Any) -> bool:
    """Most reports are panels of results, with no document."""
    kind = get(resource, "resourceType")
    return kind == DOCUMENT or (kind == REPORT and bool(resource.get("presentedForm")))


def attachments(resource: Record) -> list[Record]:
    if resource["resourceType"] == REPORT:
        return items(resource.get("presentedForm"))
    return items([content.get("attachment") for content in items(resource.get("content"))])


def names(resource: Record) -> set[str]:
    """The identifiers by which another resource may point to it."""
    identifiers = items(resource.get("masterIdentifier")) + items(resource.get("identifier"))
    return set(filter(None, map(_identifier, identifiers)))


def replaced_targets(resource: Record) -> Iterator[Reference]:
    for relation in items(resource.get("relatesTo")):
        code = relation.get("code")
        codes = [code, get(code, "text"), *(coding.get("code") for coding in items(get(code, "coding")))]
        if "replaces" in codes:
            if url := text(relation, "target", "reference"):
                yield parse_reference(url)
            if identifier := _identifier(get(relation, "target", "identifier")):
                yield Reference(None, identifier)


def subject(resource: Record) -> Reference | None:
    """A contained patient's id means nothing outside its container."""
    if url := text(resource, "subject", "reference"):
        return None if url.startswith("#") else parse_reference(url)
    identifier = _identifier(get(resource, "subject", "identifier"))
    return Reference(None, identifier) if identifier else None


def describe(resource: Record) -> Record:
    """All of a note's columns but its ids and text."""
    indexed = text(resource, "date") or text(resource, "issued")
    periods = (get(resource, "context", "period"), resource.get("period"), resource.get("effectivePeriod"))
    service = [text(period, end) for period in periods for end in ("start", "end")]
    stated = (text(resource, "effectiveDateTime"), *service, indexed, text(attachments(resource), "creation"))
    times = sorted(filter(None, stated), key=lambda time: time.startswith(_NO_TIME))
    encounter = get(resource, "context", "encounter") or resource.get("encounter") or resource.get("context")
    author = resource.get("author") or resource.get("resultsInterpreter") or resource.get("performer")
    return {
        "note_time": _whole_date(next(iter(times), None)),
        "indexed_time": _whole_date(indexed),
        "status": resource.get("status"),
        "doc_status": resource.get("docStatus"),
        "note_type": _label(resource.get("type") or resource.get("code")),
        "category": _label(resource.get("category")),
        "encounter_id": _encounter_id(encounter),
        "author": get(author, "display") or get(author, "reference"),
        "resource": to_json(_without_data(resource)),
    }


def bare_id(reference: Reference, kind: str) -> str:
    return reference.target.removeprefix(f"{kind}/").removeprefix("urn:uuid:")


def get(value: Any, *path: str) -> Any:
    """Follows keys, through the first item of any list."""
    for key in path:
        if isinstance(value, list) and value:
            value = value[0]
        value = value.get(key) if isinstance(value, dict) else None
    return value


def text(value: Any, *path: str) -> str | None:
    found = get(value, *path)
    return str(found) if isinstance(found, str | int) and found != "" else None


def items(value: Any) -> list[Record]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, dict)]


def _identifier(identifier: Any) -> str | None:
    system, value = text(identifier, "system"), text(identifier, "value")
    return f"{system}|{value}" if system and value else value


def _encounter_id(encounter: Any) -> str | None:
    if url := text(encounter, "reference"):
        return None if url.startswith("#") else bare_id(parse_reference(url), "Encounter")
    return _identifier(get(encounter, "identifier"))


def _whole_date(time: str | None) -> str | None:
    """A year or a month stands for its first day."""
    return f"{time}-01-01"[:10] if time and re.fullmatch(r"\d{4}(-\d\d)?", time) else time


def _label(concept: Any) -> Any:
    return get(concept, "text") or get(concept, "coding", "display") or get(concept, "coding", "code")


def _without_data(value: Any) -> Any:
    """Base64 is only ever under "data", or in a data: URL."""
    if isinstance(value, list):
        return list(map(_without_data, value))
    if not isinstance(value, dict):
        return value
    return {
        key: _without_data(item)
        for key, item in value.items()
        if not isinstance(item, str) or not (key == "data" or (key == "url" and item.startswith("data:")))
    }
