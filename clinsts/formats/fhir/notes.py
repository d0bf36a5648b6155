"""One note from all that the exports hold under its id: the latest version, unless it was deleted."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import pyarrow as pa

from clinsts.formats.fhir import resources
from clinsts.formats.fhir.attachments import note_text
from clinsts.formats.fhir.export import Export, seconds
from clinsts.formats.fhir.links import (
    CONTENT,
    DELETION,
    REPLACEMENT,
    Findings,
    Link,
    Note,
    Shuffle,
    link_key,
    note_id,
    own_keys,
    read_rows,
)
from clinsts.formats.fhir.resources import DOCUMENT, Reference, parse_reference, text
from clinsts.formats.joining import EARLIER_VERSIONS
from clinsts.formats.jsonlines import Record, parse_object, table_of_objects
from clinsts.formats.tables import CHUNK_BYTES, CHUNK_ROWS, Chunk, UnusableRecord, batched
from clinsts.storage.location import Location
from clinsts.storage.markers import Stage

DELETED = "deleted"
_BINARY = re.compile(rb'"resourceType"\s*:\s*"Binary"')


class _Version(NamedTuple):
    note: Note
    resource: Record

    @property
    def updated(self) -> float:
        return seconds(text(self.resource, "meta", "lastUpdated"))


class _Row(NamedTuple):
    note: Note
    columns: Record
    problem: str | None = None


@dataclass(frozen=True)
class ExportTable:
    """The notes of one bucket."""

    shuffle: Shuffle
    bucket: int
    several_servers: bool
    size_bytes: int
    name: str = "the FHIR resources"
    schema: pa.Schema = resources.SCHEMA

    def chunks(self, max_rows: int = CHUNK_ROWS) -> Iterator[Chunk]:
        notes, answers = defaultdict(list), defaultdict(list)
        for note in read_rows(Note, self.shuffle.notes, self.bucket):
            notes[note.key].append(note)
        for link in read_rows(Link, self.shuffle.answers, self.bucket):
            answers[link.note].append(link)
        left_out: Counter[str] = Counter()
        rows = (row for key, own in notes.items() for row in self._rows(own, answers[key], left_out))
        for batch in batched(rows, lambda row: len(row.columns.get("text", "")), max_rows, CHUNK_BYTES):
            yield self._chunk(batch)
        yield replace(self._chunk([]), left_out=left_out)

    def _chunk(self, rows: list[_Row]) -> Chunk:
        return Chunk(
            table_of_objects([row.columns for row in rows], self.schema),
            [row.note.row for row in rows],
            lines=[row.note.json for row in rows],
            files=[self._file_name(row.note) for row in rows],
            problems={index: row.problem for index, row in enumerate(rows) if row.problem},
        )

    def _rows(self, notes: list[Note], answers: list[Link], left_out: Counter[str]) -> Iterator[_Row]:
        """From the lines that share an id. It is lengthened only where servers or types of resource share it."""
        broken = [_Row(note, {}, note.problem) for note in notes if note.problem]
        yield from broken
        apart = self.several_servers or len({note.server for note in notes} - {None}) > 1
        distinct = defaultdict(list)
        for version in (_Version(note, parse_object(note.json)) for note in notes if not note.problem):
            distinct[version.note.server if apart else None, version.resource["resourceType"]].append(version)
        for (server, kind), versions in distinct.items():
            own = [link for link in answers if link.key.startswith(CONTENT) or _agree(link.server, server)]
            latest = self._latest(versions)
            note, resource = latest[0]
            if self._is_deleted(latest[0], own):
                left_out[DELETED] += 1
                continue
            if len(latest) > 1:
                yield from (_Row(each.note, {}, self._conflict(latest)) for each in latest)
                continue
            left_out[EARLIER_VERSIONS] += len({version.note.json for version in versions}) - 1
            name = distinct_id(note_id(resource, note.full_url), server, kind, distinct)
            keys = own_keys(REPLACEMENT, resource, note.full_url)
            # A broken line with this id may be a later version.
            replaced = bool(broken) or any(link.key in keys for link in own)
            try:
                content = note_text(resource, partial(self._resolve, note, own))
            except UnusableRecord as error:
                yield _Row(note, {}, str(error))
                continue
            ids = {"note_id": name, "patient_id": self._patient_id(note, resource)}
            yield _Row(note, ids | resources.describe(resource) | {"text": content, "replaced": replaced})

    def _latest(self, versions: list[_Version]) -> list[_Version]:
        """By the first of these that every version has and that tells them apart. Several, if none does."""
        if self._may_be_of_two_servers(versions):
            return versions
        for rank in (lambda version: version.updated, _version_number, self._export_number, self._export_time):
            if all(ranks := list(map(rank, versions))):
                versions = [version for version, own in zip(versions, ranks, strict=True) if own == max(ranks)]
        # Of one version exported twice, one copy may have had its attachments inlined.
        if all(version.updated for version in versions) and len({_outline(version) for version in versions}) == 1:
            inlined = [v for v in versions if any(each.get("data") for each in resources.attachments(v.resource))]
            versions = inlined or versions
        return [v for i, v in enumerate(versions) if all(v.resource != other.resource for other in versions[:i])]

    def _may_be_of_two_servers(self, versions: list[_Version]) -> bool:
        """One id for two patients, in folders that do not say where they came from."""
        sources = [self.shuffle.export.files[version.note.file] for version in versions]
        return (
            len({source.folder.path for source in sources}) > 1
            and not any(version.note.server or self._export_number(version) for version in versions)
            and len({resources.subject(version.resource) for version in versions} - {None}) > 1
        )

    def _export_number(self, version: _Version) -> float:
        return self.shuffle.export.files[version.note.file].origin.number

    def _export_time(self, version: _Version) -> float:
        return self.shuffle.export.files[version.note.file].origin.time

    def _is_deleted(self, version: _Version, answers: list[Link]) -> bool:
        """Unless it is known to have come back since."""
        keys = own_keys(DELETION, version.resource, version.note.full_url)
        number, time = self._export_number(version), max(version.updated, self._export_time(version))
        return any(
            not (0 < link.time < time or 0 < self.shuffle.export.files[link.file].origin.number < number)
            for link in answers
            if link.key in keys
        )

    def _resolve(self, note: Note, answers: list[Link], url: str) -> Record | bytes | None:
        """Ids are reused between Bundles and between exports, so the nearest Binary counts, and then the latest."""
        files, target = self.shuffle.export.files, parse_reference(url)
        offers = [
            (link, binary)
            for link in answers
            if link.key == link_key(CONTENT, target.target) and _agree(link.server, target.server or note.server)
            for binary in [parse_object(link.json or "")]
            if _agree(target.version, text(binary, "meta", "versionId"))
        ]
        if not offers:
            file = self.shuffle.attachment_file(files[note.file], url)
            content = file.read() if file else None
            return (
                parse_object(content.decode("utf-8-sig", "replace")) if content and _BINARY.search(content) else content
            )
        folder = files[note.file].folder.path
        ranks = [(link.file == note.file, files[link.file].folder.path == folder, link.time) for link, _ in offers]
        best = [binary for (_, binary), rank in zip(offers, ranks, strict=True) if rank == max(ranks)]
        if any(binary.get("data") != best[0].get("data") for binary in best):
            raise UnusableRecord(f"the export has several {target.target} that differ. Keep the right one")
        return best[0]

    def _patient_id(self, note: Note, resource: Record) -> str | None:
        if not (patient := resources.subject(resource)):
            return None
        name, server = resources.bare_id(patient, "Patient"), patient.server or note.server
        return f"{server}/{patient.target}" if self.several_servers and server and is_local(patient) else name

    def _conflict(self, versions: list[_Version]) -> str:
        places = " and ".join(f"{self._file_name(note)}, row {note.row}" for note, _ in versions[:2])
        if self._may_be_of_two_servers(versions):
            return (
                f"the id {versions[0].note.key!r} is of different patients in {places}. "
                "Keep each export's log.ndjson or manifest.json in its folder, to tell their servers"
            )
        return (
            f"the id {versions[0].note.key!r} is repeated, in {places}, and meta.lastUpdated does not tell which "
            "is the latest. Keep that one"
        )

    def _file_name(self, note: Note) -> str:
        return self.shuffle.export.files[note.file].file.name


def distinct_id(
    name: str | None, server: str | None, kind: str, sharing: Collection[tuple[str | None, str]]
) -> str | None:
    """`sharing` has the server and kind of every resource with the id `name`."""
    if server and len({server for server, _ in sharing}) > 1:
        return f"{server}/{kind}/{name}"
    return f"{kind}/{name}" if kind != DOCUMENT and len(sharing) > 1 else name


def is_local(patient: Reference) -> bool:
    """An identifier with its system, and a UUID, mean one patient on any server."""
    name = resources.bare_id(patient, "Patient")
    return bool(name) and "|" not in name and not patient.target.startswith("urn:")


def gather_export(
    export: Export, folder: Location, buckets: int, stage: Stage, earlier_servers: Collection[str] = ()
) -> tuple[list[ExportTable], Findings]:
    shuffle = Shuffle(export, folder, buckets)
    stage("gather resources", shuffle.scan, range(len(export.files)))
    shuffle.links.finish("links", stage)
    stage("link resources", shuffle.answer, range(buckets))
    shuffle.answers.finish("answers", stage)
    shuffle.notes.finish("resources", stage)
    findings = shuffle.findings()
    size, several = (
        (export.size_bytes + findings.attachment_bytes) // buckets,
        len({*findings.servers, *earlier_servers}) > 1,
    )
    return [ExportTable(shuffle, bucket, several, size) for bucket in range(buckets)], findings


def _version_number(version: _Version) -> float:
    number = text(version.resource, "meta", "versionId") or ""
    return int(number) if number.isdecimal() else 0


def _outline(version: _Version) -> str:
    return repr({key: value for key, value in version.resource.items() if key not in ("content", "presentedForm")})


def _agree(first: str | None, second: str | None) -> bool:
    """What is unknown agrees with anything."""
    return first is None or second is None or first == second
