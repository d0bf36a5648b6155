"""What the base has and the note lacks, where a reader of the folded note could not tell."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clinsts.dedup.alignment import Match
from clinsts.dedup.note import Note
from clinsts.text.outline import TOP

_INLINE_ITEM = {
    separator: re.compile(rf"(?:&\w+;|\([^()]{{0,80}}\)|{separator}\d|[^{separator}])+") for separator in ";,"
}


class Dropped(NamedTuple):
    after: int
    """The unit of the note that it would have followed, or TOP."""
    source_note_id: str
    source_start: int
    source_end: int


def find_dropped(note: Note, base: Note, matches: dict[int, Match]) -> Iterator[Dropped]:
    counterparts = {match.unit: unit for unit, match in matches.items() if match.note is base} | {TOP: TOP}
    for old_heading, old_units in base.children.items():
        after = counterparts.get(old_heading)
        if after is None:
            continue
        is_list = old_heading in base.whole_lists
        repeats = (old for old in old_units if old in counterparts and matches[counterparts[old]].comparison.level)
        # Where nothing was carried forward, as in a day's events, the section was written anew.
        is_carried = is_list or any(not base.units[old].is_heading or base.is_problem(old) for old in repeats)
        for old in old_units:
            if old in counterparts:
                unit = counterparts[old]
                after = note.last_under(unit)
                if matches[unit].comparison.fact and (is_list or base.is_field(old) or base.wordings[old].drugs):
                    yield from _inline_items(note, unit, base, old)
            elif not is_carried or (base.units[old].is_heading and base.names[old] in note.name_set):
                continue
            elif is_list or _is_entry(base, old):
                yield from (_whole(after, base, under) for under in _with_entries(base, old))
            elif _leaves_gap(note, base, old, after, matches):
                yield _whole(after, base, old)


def _whole(after: int, base: Note, old: int) -> Dropped:
    note, unit = base.source(old)[:2]
    return Dropped(after, note.record.note_id, note.units[unit - note.is_field(unit)].lead, note.units[unit].end)


def _inline_items(note: Note, unit: int, base: Note, old: int) -> Iterator[Dropped]:
    """What left a list that is written on one line, such as "Lines: Foley; port; drain"."""
    source, index = base.source(old)[:2]
    text, now = source.record.text, note.wordings[unit]
    separator = ";" if ";" in source.units[index].text else ","
    items = list(_INLINE_ITEM[separator].finditer(text, source.units[index].start, source.units[index].end))
    if len(items) < 2 or now.is_verbatim:
        return
    named = [note.wording_of(item[0].strip().removesuffix("."), is_row=False) for item in items]
    is_list = base.list_of[old] != TOP or 2 * sum(item.key in now.key for item in named) >= max(len(named), 4)
    for match, item in zip(items, named, strict=True):
        is_gone = item.drugs.isdisjoint(now.drugs) and item.about.topic.isdisjoint(now.about.topic)
        if is_list and item.about.topic and (is_gone or (item.drugs and item.drugs.isdisjoint(now.drugs))):
            yield Dropped(unit, source.record.note_id, match.end() - len(match[0].lstrip()), match.end())


def _is_entry(base: Note, old: int) -> bool:
    unit = base.units[old]
    if unit.is_item or unit.is_row:
        return True
    if unit.is_heading:
        has_items = any(base.units[child].is_item for child in base.children.get(old, ()))
        return not unit.role and (has_items or unit.text[0] == "#" or (base.is_problem(old) and not unit.is_label))
    is_line = not unit.runs_on and not (old + 1 < len(base.units) and base.units[old + 1].runs_on)
    return is_line and unit.heading != TOP and not base.units[unit.heading].is_label and not _is_passing(base, old)


def _with_entries(base: Note, old: int) -> Iterator[int]:
    """A dropped problem takes its plan along."""
    for under in range(old, base.last_under(old) + 1):
        unit = base.units[under]
        if not unit.is_label and (unit.is_item or under == old or base.is_field(under) or not _is_passing(base, under)):
            yield under


def _leaves_gap(note: Note, base: Note, old: int, after: int, matches: dict[int, Match]) -> bool:
    """Whether a sentence beside a fold left with nothing in its place, or took a drug with it."""
    if base.units[old].is_heading or _is_passing(base, old) or note.folded.keys().isdisjoint((after, after + 1)):
        return False
    is_replaced = after + 1 < len(note.units) and after + 1 not in matches and not note.units[after + 1].is_heading
    return not is_replaced or bool(base.wordings[old].drugs)


def _is_passing(base: Note, old: int) -> bool:
    """Whether it told of its own day, so that nobody expects it again."""
    cues = base.wordings[old].cues
    return "habit" not in cues and not cues.isdisjoint(("recent", "past", "reading", "dose given"))
