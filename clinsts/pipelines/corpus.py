"""What extract, mine and augment share: an output folder, workers, and the notes cut into pieces of even size."""

import json
import logging
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import pyarrow as pa

from clinsts.errors import ClinstsError
from clinsts.formats.columns import ORIGINAL
from clinsts.formats.files import find_files
from clinsts.formats.gather import Part, gather_notes, read_notes, report_left_out
from clinsts.formats.inputs import paths_of
from clinsts.formats.joining import REPEATED_ID_ADVICE
from clinsts.formats.notes import BAD_ROW_SCHEMA, FILE, IN_ERROR, ROW, NoteOptions, open_notes
from clinsts.formats.tables import to_json
from clinsts.pipelines.workers import Compute, Workers
from clinsts.storage.access import Access
from clinsts.storage.buckets import Buckets
from clinsts.storage.location import Location, public_name
from clinsts.storage.output import Claim, Output, claim_output
from clinsts.text.units import split_units

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Summary = dict[str, Any]
Note = dict[str, Any]
"""A row of the input, with at least note_id, patient_id, note_time and text."""

FORMAT_VERSION = 1
PAIRS = "pairs.tsv"
# The underscores keep these out of the way of whatever reads the folder as one table.
SUMMARY = "_summary.json"
BAD_ROWS = "_bad_rows"

_MOST_PIECES_IN_PROCESS = 8  # A piece is some seconds of work, and Ray takes about 15 to start.


@dataclass(frozen=True)
class Job:
    input: str
    out: str
    note_options: NoteOptions
    compute: Compute
    overwrite: bool = False


@dataclass(frozen=True)
class Run:
    output: Output
    workers: Workers
    summary: Summary
    """Saved with the results, as it stands when the run ends."""


@dataclass(frozen=True)
class Corpus:
    run: Run
    size_bytes: int
    pieces: Buckets
    skip_bad_rows: bool

    def map(self, function: Callable[[int, dict[str, str]], Result], label: str) -> list[Result]:
        """Calls `function` with each piece's number and its texts by note id. Its result should be small."""
        return self.map_notes(partial(_with_texts, function), label)

    def map_notes(self, function: Callable[[int, list[Note]], Result], label: str) -> list[Result]:
        """The same with whole notes."""
        work = partial(_work_on_piece, function, self.pieces, self.run.output.results / BAD_ROWS, self.skip_bad_rows)
        results, notes, repeats = zip(*self.run.workers.map(work, range(self.pieces.count), label), strict=True)
        self.run.summary["notes"] = sum(notes)
        self.run.summary["bad_rows"] += sum(repeats)
        return list(results)


@contextmanager
def open_run(job: Job, piece_count: int) -> Iterator[Run]:
    """For input that is not notes."""
    with claim_output(job.out, inputs=[job.input], overwrite=job.overwrite) as claim:
        claim.access &= Access.common(file.location.access(claim.spool) for file in find_files(job.input))
        with _start(job, claim, public_name(job.input), piece_count) as run:
            yield run


@contextmanager
def open_corpus(job: Job, piece_bytes: int, *, where_known: bool = False) -> Iterator[Corpus]:
    """Reads all notes into pieces first, so that one huge file keeps every worker busy and a bad row fails early.

    Notes go to pieces by their id, which brings any repeats of an id together. Their patients and times are null,
    or with `where_known` are read where the input has them.
    """
    with claim_output(job.out, inputs=paths_of(job.input), overwrite=job.overwrite) as claim:
        source = open_notes(job.input, job.note_options, charts=False, where_known=where_known, spool=claim.spool)
        claim.check_apart(source.files)
        with _start(job, claim, source.name, math.ceil(source.size_bytes / piece_bytes)) as run:

            def stage(name: str, work: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
                return run.workers.map(work, items, name.capitalize())

            notes = gather_notes(source, run.output.scratch / "gathered", stage)
            claim.access &= notes.access
            pieces = Buckets(run.output.scratch / "notes", max(1, math.ceil(notes.size_bytes / piece_bytes)))
            read = partial(_read_into_pieces, pieces, run.output.results / BAD_ROWS)
            counts: Counter[str] = sum(stage("reading", read, list(enumerate(notes.parts))), Counter())
            run.summary.update(bad_rows=counts["bad_rows"], left_out=report_left_out(counts))
            pieces.finish("notes", stage)
            yield Corpus(run, notes.size_bytes, pieces, job.note_options.skip_bad_rows)
    if run.summary["bad_rows"]:
        log.warning("Set %d bad row(s) aside in %s.", run.summary["bad_rows"], run.output.folder / BAD_ROWS)


def sentences_of(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and unwrapped text of each sentence, list item or field of a note."""
    for unit in split_units(text):
        if not unit.is_heading:
            yield unit.start, unit.end, " ".join(unit.text.split())


def write_rows(folder: Location, piece: int, rows: list[tuple[Any, ...]], schema: pa.Schema) -> int:
    """Writes even no rows, so that the folder always has its columns."""
    columns = list(zip(*rows, strict=True)) or [()] * len(schema)
    (folder / f"part-{piece:06}.parquet").write_table(pa.table(columns, schema=schema))
    return len(rows)


@contextmanager
def _start(job: Job, claim: Claim, input_name: str, piece_count: int) -> Iterator[Run]:
    with claim.write() as output, job.compute.open(output, large=piece_count > _MOST_PIECES_IN_PROCESS) as workers:
        run = Run(output, workers, {"format_version": FORMAT_VERSION, "input": input_name})
        yield run
        (output.results / SUMMARY).write_text(json.dumps(run.summary, indent=2) + "\n")


def _read_into_pieces(pieces: Buckets, bad_rows: Location, numbered_part: tuple[int, Part]) -> Counter[str]:
    number, part = numbered_part
    counts: Counter[str] = Counter()

    def good_notes() -> Iterator[pa.Table]:
        for index, batch in enumerate(read_notes(part)):
            if len(batch.bad_rows):
                (bad_rows / f"read-{number:06}-{index:06}.parquet").write_table(batch.bad_rows)
            counts.update(batch.left_out, bad_rows=len(batch.bad_rows))
            yield pieces.assign(batch.notes, "note_id")

    pieces.write(number, good_notes())
    return counts


def _with_texts(function: Callable[[int, dict[str, str]], Result], piece: int, notes: list[Note]) -> Result:
    return function(piece, {note["note_id"]: note["text"] for note in notes})


def _work_on_piece(
    function: Callable[[int, list[Note]], Result], pieces: Buckets, bad_rows: Location, skip: bool, piece: int
) -> tuple[Result, int, int]:
    notes: dict[str, Note] = {}
    repeats = []
    for note in (note for table in pieces.read(piece) for note in table.drop_columns(IN_ERROR).to_pylist()):
        first = notes.setdefault(note["note_id"], note)
        if first is not note:
            file, row, note["text"] = note.pop(FILE), note.pop(ROW), note.pop(ORIGINAL) or note["text"]
            reason = f"the note id {note['note_id']!r} is also in {first[FILE]}, row {first[ROW]}. {REPEATED_ID_ADVICE}"
            if not skip:
                raise ClinstsError(f"{file}, row {row}: {reason}.")
            repeats.append((file, row, reason, to_json(note)))
    if repeats:
        write_rows(bad_rows, piece, repeats, BAD_ROW_SCHEMA)
    return function(piece, list(notes.values())), len(notes), len(repeats)
