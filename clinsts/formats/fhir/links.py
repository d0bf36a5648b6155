"""Brings to each note what other resources say of it, through buckets, so that no index is held in memory.

A note asks by key: for each Binary that it names, and for word of its own deletion or replacement. Other resources
offer by the same keys. Asks and offers meet in one set of buckets, and the answers go to the note's.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
from pydantic import TypeAdapter

from clinsts.formats.fhir import resources
from clinsts.formats.fhir.export import Export, ExportFile, seconds
from clinsts.formats.fhir.resources import BINARY, BUNDLE, DOCUMENT, REPORT, Reference, get, parse_reference, text
from clinsts.formats.files import InputFile
from clinsts.formats.jsonlines import Record, find_value, parse_object, read_lines
from clinsts.formats.tables import CHUNK_ROWS, UnusableRecord, batched, to_json
from clinsts.storage.access import OPEN, Access
from clinsts.storage.buckets import Buckets
from clinsts.storage.location import Location

CONTENT, DELETION, REPLACEMENT = "content", "deletion", "replacement"
_REVISED = ("entered-in-error", "cancelled", "amended", "corrected")
_BATCH_BYTES = 4 << 20


class Note(NamedTuple):
    """One version of a resource, or a line that could not be read."""

    key: str  # its id, which other servers and types may use too
    file: int
    row: int
    server: str | None
    full_url: str | None
    json: str
    problem: str | None = None


class Link(NamedTuple):
    key: str  # what is asked for or offered
    note: str  # the key of the note that asks; in an offer, of the note that makes it, if any
    is_offer: bool
    file: int = 0
    server: str | None = None
    time: float = 0
    json: str | None = None


_TEXT, _WHOLE = pa.string(), pa.int64()
_SCHEMAS = {
    Note: pa.schema(zip(Note._fields, (_TEXT, _WHOLE, _WHOLE, _TEXT, _TEXT, _TEXT, _TEXT), strict=True)),
    Link: pa.schema(zip(Link._fields, (_TEXT, _TEXT, pa.bool_(), _WHOLE, _TEXT, pa.float64(), _TEXT), strict=True)),
}


@dataclass
class Findings:
    """What must be known of the whole input before any note is made."""

    servers: set[str]  # of patients
    attachment_bytes: int = 0  # in files of their own
    access: Access = OPEN


_FINDINGS = TypeAdapter(Findings)


@dataclass(frozen=True)
class Shuffle:
    export: Export
    folder: Location
    count: int

    @property
    def notes(self) -> Buckets:
        return Buckets(self.folder / "notes", self.count)

    @property
    def links(self) -> Buckets:
        return Buckets(self.folder / "links", self.count)

    @property
    def answers(self) -> Buckets:
        return Buckets(self.folder / "answers", self.count)

    def scan(self, number: int) -> None:
        """Files the notes, asks and offers of one file."""
        source, findings = self.export.files[number], Findings(set())
        lines = read_lines(source.file, self.export.encoding)
        rows = (item for row, line in lines for item in self._read_line(number, row, line, findings))
        notes, links = self.notes.writer(number), self.links.writer(number)
        for batch in batched(rows, lambda item: len(item.json or ""), CHUNK_ROWS, _BATCH_BYTES):
            notes.add(self.notes.assign(_table(Note, batch), "key"))
            links.add(self.links.assign(_table(Link, batch), "key"))
        notes.flush()
        links.flush()
        (self.folder / f"findings/{number}").write_bytes(_FINDINGS.dump_json(findings))

    def answer(self, bucket: int) -> None:
        offers = defaultdict(list)
        for link in read_rows(Link, self.links, bucket):
            if link.is_offer:
                offers[link.key].append(link)
        asks = {
            (link.key, link.note)
            for link in read_rows(Link, self.links, bucket)
            if not link.is_offer and link.key in offers
        }
        answers = (
            offer._replace(note=note)
            for key, note in sorted(asks)
            for offer in offers[key]
            if offer.note != note  # a version may say that it replaces its own earlier one
        )
        batches = batched(answers, lambda link: len(link.json or ""), CHUNK_ROWS, _BATCH_BYTES)
        self.answers.write(bucket, (self.answers.assign(_table(Link, batch), "note") for batch in batches))

    def findings(self) -> Findings:
        files = (self.folder / f"findings/{number}" for number in range(len(self.export.files)))
        found = [_FINDINGS.validate_json(file.read_bytes()) for file in files]
        servers = set().union(*(each.servers for each in found))
        return Findings(servers, sum(f.attachment_bytes for f in found), Access.common(f.access for f in found))

    def attachment_file(self, source: ExportFile, url: str) -> InputFile | None:
        if ":" in url.partition("/")[0] or url.startswith(("/", "#")):
            return None
        if url.startswith(f"{BINARY}/") and not source.has_binary_folder:  # spares an object store a request a note
            return None
        files = (source.folder.named_file(name, self.export.root) for name in dict.fromkeys((url, unquote(url))))
        return next(filter(None, files), None)

    def _read_line(self, number: int, row: int, line: str, findings: Findings) -> Iterator[Note | Link]:
        source = self.export.files[number]
        try:
            record = parse_object(line)
            if "resourceType" not in record:
                raise UnusableRecord(
                    "it has no resourceType, unlike the other lines. Keep other notes in a file of their own"
                )
        except UnusableRecord as error:
            yield Note(find_value(line, "id") or f"{number}:{row}", number, row, None, None, line, str(error))
            return
        bundle = record if record["resourceType"] == BUNDLE else {}
        origin = source.origin.server or resources.searched_server(bundle)
        time = source.origin.time or seconds(text(bundle, "meta", "lastUpdated") or text(bundle, "timestamp"))
        for entry in resources.entries(record):
            resource, full_url = _resource(entry), text(entry, "fullUrl")
            address = parse_reference(full_url or "")
            server = address.server or origin
            yield from _offers(entry, Link("", "", True, number, server, time))
            if resources.is_note(resource):
                patient = resources.subject(resource) or Reference(None, "")
                findings.servers.update(filter(None, [patient.server or server]))
                key = note_id(resource, full_url) or f"{number}:{row}"
                written = line if resource is record else to_json(resource)
                yield Note(key, number, row, server or patient.server, full_url, written)
                yield from (Link(ask, key, False) for ask in self._asks(source, resource, full_url, findings))

    def _asks(self, source: ExportFile, resource: Record, full_url: str | None, findings: Findings) -> Iterator[str]:
        yield from (key for kind in (DELETION, REPLACEMENT) for key in own_keys(kind, resource, full_url))
        for attachment in resources.attachments(resource):
            if not attachment.get("data") and (url := text(attachment, "url")) and not url.startswith(("#", "data:")):
                yield link_key(CONTENT, parse_reference(url).target)
                with suppress(UnusableRecord):  # reported when the note is made
                    if file := self.attachment_file(source, url):
                        findings.attachment_bytes += file.text_size
                        findings.access &= file.location.access(self.folder)


def link_key(kind: str, target: str) -> str:
    return f"{kind} {target}"


def note_id(resource: Record, full_url: str | None) -> str | None:
    """In a transaction, a new resource has only its entry's URL."""
    from_url = full_url and resources.bare_id(parse_reference(full_url), resource["resourceType"])
    return text(resource, "id") or from_url or None


def own_keys(kind: str, resource: Record, full_url: str | None) -> list[str]:
    targets = {f"{resource['resourceType']}/{note_id(resource, full_url)}"}
    if kind == REPLACEMENT:
        targets |= {*resources.names(resource), f"urn:uuid:{note_id(resource, full_url)}"}
        targets |= {parse_reference(full_url).target} if full_url else set()
    return [link_key(kind, target) for target in sorted(targets)]


def read_rows(kind: Any, buckets: Buckets, bucket: int) -> Iterator[Any]:
    for piece in buckets.read(bucket):
        yield from map(kind, *(column.to_pylist() for column in piece.columns))


def _resource(entry: Record) -> Record:
    return next(iter(resources.items(entry.get("resource"))), {})


def _offers(entry: Record, blank: Link) -> Iterator[Link]:
    def offer(kind: str, reference: Reference, **more: Any) -> Link:
        return blank._replace(key=link_key(kind, reference.target), server=reference.server or blank.server, **more)

    resource, full_url = _resource(entry), text(entry, "fullUrl")
    kind = get(resource, "resourceType")
    own = Reference(None, f"{kind}/{text(resource, 'id')}")
    if get(entry, "request", "method") == "DELETE":
        target = parse_reference(text(entry, "request", "url") or full_url or "")
        if target.target.startswith((f"{DOCUMENT}/", f"{REPORT}/")):
            yield offer(DELETION, target, time=seconds(text(entry, "response", "lastModified")) or blank.time)
    elif kind == BINARY:
        for name in sorted({own.target, parse_reference(full_url or own.target).target}):
            time = seconds(text(resource, "meta", "lastUpdated")) or blank.time
            yield offer(CONTENT, Reference(None, name), time=time, json=to_json(resource))
    elif kind == DOCUMENT:
        for target in resources.replaced_targets(resource):
            yield offer(REPLACEMENT, target, note=note_id(resource, full_url) or "")
    elif kind == REPORT and not resources.is_note(resource) and resource.get("status") in _REVISED:
        yield offer(REPLACEMENT, own)  # its later version may have no document


def _table(kind: Any, rows: Iterable[Any]) -> pa.Table:
    schema, own = _SCHEMAS[kind], [row for row in rows if isinstance(row, kind)]
    return pa.table(list(zip(*own, strict=True)), schema=schema) if own else schema.empty_table()
