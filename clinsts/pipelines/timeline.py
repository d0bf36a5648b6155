"""What one patient's notes say of each drug, in time order, from the output of deduplication."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field
from datetime import date, datetime
from pathlib import Path
from typing import Any

from clinsts.dedup.spans import Span, read_spans, restore_text, spans_by_note
from clinsts.formats.standing import not_in_force
from clinsts.medications.extraction import Extractor, Medication
from clinsts.medications.layout import Layout
from clinsts.medications.lexicon import Lexicon
from clinsts.medications.wording import describe
from clinsts.ontology import open_ontology
from clinsts.pipelines.chart import MarkedNote, read_chart
from clinsts.storage.deduplicated import Deduplicated
from clinsts.text.markup import PlainText

_DROPPED = "no_longer_listed"
_QUOTED_AROUND = 120  # characters on either side of a drug's name

_Drug = tuple[str, ...]


@dataclass(frozen=True)
class Citation:
    """Offsets count characters in the original note, and are those of the drug's name. A dropped item has none."""

    position: int
    note_id: str
    note_time: datetime
    start: int | None
    end: int | None
    quote: str


@dataclass(frozen=True)
class Entry:
    """One thing said of a drug, by one note or by several in a row."""

    status: str
    directions: str
    daily_mg: float | None
    citations: list[Citation] = field(compare=False)

    @property
    def line(self) -> str:
        days = dict.fromkeys(f"{self.citations[index].note_time:%Y-%m-%d}" for index in (0, -1))
        said = "; ".join(filter(None, [self.status.replace("_", " "), self.directions]))
        notes = _numbered(sorted({citation.position for citation in self.citations}))
        return f'  {" to ".join(days)}: {said} [{notes}: "{self.citations[0].quote}"]'


@dataclass(frozen=True)
class Timeline:
    patient_id: str
    drugs: dict[_Drug, list[Entry]]
    left_out: list[int]
    """The positions of notes that are not in force."""

    @property
    def text(self) -> str:
        blocks = ["\n".join([" / ".join(drug), *(entry.line for entry in own)]) for drug, own in self.drugs.items()]
        left_out = [f"Left out as in error, withdrawn or draft: {_numbered(self.left_out)}."] if self.left_out else []
        return "\n\n".join([*(blocks or ["These notes name no drug."]), *left_out])

    def to_dict(self) -> dict[str, Any]:
        def plain(entry: Entry) -> dict[str, Any]:
            citations = [asdict(each) | {"note_time": each.note_time.isoformat()} for each in entry.citations]
            return asdict(entry) | {"citations": citations}

        drugs = [{"ingredients": drug, "entries": list(map(plain, own))} for drug, own in self.drugs.items()]
        return {"patient_id": self.patient_id, "drugs": drugs, "left_out": self.left_out}


def read_timeline(
    folder: str | Path, patient_id: str | int, *, last: int | None = None, since: date | str | None = None
) -> Timeline:
    """Of the notes that `read_chart` shows. They are read whole, since a folded list still says what is taken."""
    chart = read_chart(folder, patient_id, last=last, since=since)
    rows = Deduplicated.open(folder).read_patient(chart.patient_id)
    assert rows is not None
    extractor = Extractor(Lexicon(open_ontology(), os.environ.get("CLINSTS_WORD_LISTS")))
    spans, ids = spans_by_note(read_spans(rows.spans)), rows.notes["note_id"].to_pylist()
    texts = {key: restore_text(text, spans[key]) for key, text in zip(ids, rows.notes["text"].to_pylist(), strict=True)}
    in_error = dict(zip(ids, not_in_force(rows.notes).to_pylist(), strict=True))

    drugs: defaultdict[_Drug, list[Entry]] = defaultdict(list)
    latest: dict[_Drug, dict[Entry, Entry]] = {}
    left_out = []
    for note in chart.notes:
        if in_error[note.note_id] or extractor.vocabulary.retracts(texts[note.note_id]):
            left_out.append(note.position)
            continue
        said = _said(extractor, note, texts[note.note_id])
        for drug, entry in _dropped(extractor, note, spans[note.note_id], texts):
            said.setdefault(drug, [entry])
        for drug, entries in said.items():
            latest[drug] = _extend(drugs[drug], latest.get(drug, {}), entries)
    return Timeline(chart.patient_id, dict(sorted(drugs.items())), left_out)


def _said(extractor: Extractor, note: MarkedNote, text: str) -> dict[_Drug, list[Entry]]:
    """A mention with no directions is cited beside the note's first of that status that has some."""
    layout, said = Layout.read(text, extractor.vocabulary), defaultdict(list)
    found = [(medication, describe(medication)) for medication in extractor.read(layout)]
    fullest = {(each.ingredients, each.status): (words, each.daily_mg) for each, words in reversed(found) if words}
    for medication, words in sorted(found, key=lambda pair: not pair[1]):
        values = (words, medication.daily_mg) if words else fullest.get((medication.ingredients, medication.status))
        citation = _cite(note, medication.start, medication.end, _quote(layout, medication))
        said[medication.ingredients].append(Entry(str(medication.status), *(values or ("", None)), [citation]))
    for entries in said.values():
        first_at = {entry: entry.citations[0].start or 0 for entry in reversed(entries)}
        entries.sort(key=first_at.__getitem__)
    return dict(said)


def _dropped(
    extractor: Extractor, note: MarkedNote, spans: Sequence[Span], texts: dict[str, str]
) -> Iterator[tuple[_Drug, Entry]]:
    for span in spans:
        if span.kind == "dropped" and span.source_note_id:
            item = texts[span.source_note_id][span.source_start : span.source_end]
            for medication in extractor.extract(item):
                citation = _cite(note, None, None, _quote(Layout.read(item, extractor.vocabulary), medication))
                yield medication.ingredients, Entry(_DROPPED, "", None, [citation])


def _extend(timeline: list[Entry], previous: dict[Entry, Entry], entries: list[Entry]) -> dict[Entry, Entry]:
    """An entry goes on only while the notes that name the drug say the same, so a return is a new entry."""
    current: dict[Entry, Entry] = {}
    if not previous.keys() <= set(entries):
        previous = {}
    for entry in entries:
        kept = current.setdefault(entry, previous.get(entry, entry))
        if kept is entry:
            timeline.append(entry)
        else:
            kept.citations.extend(entry.citations)
    return current


def _cite(note: MarkedNote, start: int | None, end: int | None, quote: str) -> Citation:
    return Citation(note.position, note.note_id, note.note_time, start, end, quote)


def _quote(layout: Layout, medication: Medication) -> str:
    """The drug's sentence or list item, on one line."""
    start, end = layout.unit_around(medication.start)
    first, last = max(start, medication.start - _QUOTED_AROUND), min(end, medication.end + _QUOTED_AROUND)
    words = " ".join(PlainText(layout.original[first:last]).text.split())
    return "..." * (first > start) + "".join(filter(str.isprintable, words)) + "..." * (last < end)


def _numbered(positions: Sequence[int]) -> str:
    """As "notes 1-3, 7"."""
    runs: list[list[int]] = []
    for position in positions:
        if runs and runs[-1][-1] == position - 1:
            runs[-1][1:] = [position]
        else:
            runs.append([position])
    return ("notes " if len(positions) > 1 else "note ") + ", ".join("-".join(map(str, run)) for run in runs)
