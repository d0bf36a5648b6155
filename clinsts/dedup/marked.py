"""Marked text: a note with a marker for each gap, for people and language models."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import NamedTuple

from clinsts.dedup.spans import DROPPED, Level, Span
from clinsts.text.blocks import LABEL, MARKER, count_line_breaks
from clinsts.text.markup import PlainText, with_plain_breaks

KEY = (
    "[[3 as note 2]] stands for 3 sentences or items that still hold, as written at this place in note 2; "
    "[[no longer listed: X]] names what the last such note had here and this one lacks."
)
_OPENING, _CLOSING = re.compile(r"\[(?=\[)"), re.compile(r"\](?=\]|$)")
_LINE_END = re.compile(r"[ \t]*[\r\n]")

_Place = tuple[str, int | None, int | None]


class Marker(NamedTuple):
    start: int
    end: int
    """The part of the original that it stands for."""
    text: str
    spans: Sequence[Span]


class _Repeat(NamedTuple):
    """A removed span without the spacing around it."""

    span: Span
    start: int
    value_start: int
    """After its label, if it is a field."""
    end: int
    label: str


class Window:
    """The notes of a chart that a reader is given. Ask for their markers in order."""

    def __init__(self, texts: Mapping[str, str], first: int = 0) -> None:
        """`texts` are all the chart's originals by id, in order. The window starts at index `first`."""
        self._texts, self._first = texts, first
        self._positions = {note_id: position for position, note_id in enumerate(texts, start=1)}
        self._written: dict[_Place, _Place] = {}
        """For a source before the window, where the window first wrote it out."""

    def marked_text(self, note_id: str, spans: Sequence[Span]) -> str:
        return with_markers(self._texts[note_id], self.markers(note_id, spans))

    def markers(self, note_id: str, spans: Sequence[Span]) -> list[Marker]:
        """`spans` are the note's, in order."""
        spaced = with_plain_breaks(self._texts[note_id])
        drops = groupby((span for span in spans if span.kind == DROPPED), lambda span: span.start)
        markers = [self._dropped(spaced, start, list(group)) for start, group in drops]
        for run in _runs(spaced, self._citable(spans), {marker.spans[0].start for marker in markers}):
            markers += self._shortest(run)
        return sorted(markers, key=lambda marker: marker[:2])

    def _citable(self, spans: Sequence[Span]) -> list[Span]:
        """The repeats whose source the reader has."""
        citable, written = [], {}
        for span in spans:
            if not span.removed or span.source_note_id is None:
                continue
            place = (span.source_note_id, span.source_start, span.source_end)
            if self._positions[span.source_note_id] > self._first:
                citable.append(span)
            elif place in self._written:
                note_id, start, end = self._written[place]
                citable.append(span._replace(source_note_id=note_id, source_start=start, source_end=end))
            elif span.kind != Level.semantic:
                written[place] = (span.note_id, span.start, span.end)
        self._written |= written
        return citable

    def _shortest(self, run: Sequence[_Repeat]) -> list[Marker]:
        """The markers for a run. A field's label shows: before its own marker, or inside one for several fields."""
        if not run[0].label:
            choices = [[self._marker(run)]]
        else:
            choices = [[self._marker([field]) for field in run], [self._marker(run)]]
        return max(([marker for marker in choice if _saving(marker) > 0] for choice in choices), key=_total_saving)

    def _marker(self, run: Sequence[_Repeat]) -> Marker:
        """Each source is named with its own share of the run, in order."""
        names_fields = bool(run[0].label) and len(run) > 1
        shares = []
        for cited, group in groupby(run, self._citation):
            labels = [repeat.label for repeat in group]
            shares.append(f"{', '.join(labels) if names_fields else len(labels)} {cited}")
        start = run[0].start if names_fields else run[0].value_start
        return Marker(start, run[-1].end, f"[[{'; '.join(shares)}]]", [repeat.span for repeat in run])

    def _citation(self, repeat: _Repeat) -> str:
        relation = "reworded from" if repeat.span.kind == Level.semantic else "as"
        return f"{relation} note {self._positions[repeat.span.source_note_id or '']}"

    def _dropped(self, spaced: str, at: int, spans: list[Span]) -> Marker:
        while at and spaced[at - 1].isspace():
            at -= 1
        names = (_name(self._texts[span.source_note_id or ""][span.source_start : span.source_end]) for span in spans)
        return Marker(at, at, f"[[no longer listed: {_CLOSING.sub('] ', _escaped('; '.join(names)))}]]", spans)


def with_markers(text: str, markers: Sequence[Marker]) -> str:
    pieces, position = [], 0
    for marker in markers:
        before = _escaped(text[position : marker.start])
        needs_space = before.endswith("[") or (marker.start == marker.end and marker.start > 0)
        # On a line of its own, a dropped drug is not read as a remark on the drug before it.
        space = "\n" if marker.start == marker.end and _LINE_END.match(text, marker.end) else " "
        pieces += [before, space * needs_space, marker.text, " " * (marker.end == 0)]
        position = marker.end
    return "".join(pieces) + _escaped(text[position:])


def _runs(spaced: str, folds: Sequence[Span], stops: set[int]) -> Iterator[list[_Repeat]]:
    """Fields, or other repeats, with only spacing between them and no dropped item."""
    run: list[_Repeat] = []
    for repeat in map(partial(_without_spacing, spaced), folds):
        if run and (
            bool(repeat.label) != bool(run[-1].label)
            or _ends_run(spaced, run, spaced[run[-1].end : repeat.start])
            or stops & {run[-1].span.end, repeat.span.start}
        ):
            yield run
            run = []
        run.append(repeat)
    if run:
        yield run


def _ends_run(spaced: str, run: Sequence[_Repeat], gap: str) -> bool:
    """A marker after a label stands for that line alone, or it would pass the next lines off as the label's value."""
    if gap.strip():
        return True
    start = run[0].start
    return (
        not run[0].label and spaced[max(0, start - 2) : start] == ": " and (count_line_breaks(gap) > 0 or "  " in gap)
    )


def _without_spacing(spaced: str, span: Span) -> _Repeat:
    text = spaced[span.start : span.end]
    start, end = span.end - len(text.lstrip()), span.start + len(text.rstrip())
    bullet = MARKER.match(spaced, start, end)
    label = LABEL.match(spaced, bullet.end() if bullet else start, end) if ":" in text[:80] else None
    name = " ".join(label[0].split()).rstrip(": ") if label else ""
    return _Repeat(span, start, label.end() if label else start, end, name)


def _saving(marker: Marker) -> int:
    return marker.end - marker.start - len(marker.text)


def _total_saving(markers: Sequence[Marker]) -> int:
    return sum(map(_saving, markers))


def _name(item: str) -> str:
    name = " ".join(PlainText(item).text.split())
    marker = MARKER.match(name)
    return (name[marker.end() :] if marker and marker.lastgroup == "bullet" else name).removesuffix(".")


def _escaped(text: str) -> str:
    return _OPENING.sub(r"[\\", text) if "[[" in text else text
