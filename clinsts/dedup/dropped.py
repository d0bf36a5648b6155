"""What the base has and the note lacks, where a reader of the folded note could not tell."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from clinsts.dedup.alignment import Match
from clinsts.dedup.note import Note
from clinsts.dedup.wording import Wording
from clinsts.text.outline import TOP

_INLINE_ITEM = {
    separator: re.compile(rf"(?:&\w+;|\([^()]{{0,80}}\)|[;,]\d|(?!{separator}).)+", re.DOTALL)
    for separator in (";", ",", " and ")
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
            elif is_list:
                yield from (_whole(after, base, under) for under in _with_entries(base, old))
            elif base.names[old] in note.name_set:
                continue  # It only moved.
            elif (is_carried and _is_entry(base, old)) or (old in base.whole_lists and note.folded):
                gone = (under for under in _with_entries(base, old) if base.names[under] not in note.name_set)
                yield from (_whole(after, base, under) for under in gone if not _is_split(note, after, base, under))
            elif is_carried and _leaves_gap(note, base, old, after, matches) and not _is_split(note, after, base, old):
                yield _whole(after, base, old)


def _is_split(note: Note, after: int, base: Note, old: int) -> bool:
    """Whether the units in its place name its several drugs between them."""
    drugs = base.wordings[old].drugs
    in_its_place = note.wordings[after + 1 : after + 1 + len(drugs)]
    return len(drugs) > 1 and drugs <= frozenset().union(*(wording.drugs for wording in in_its_place))


def _whole(after: int, base: Note, old: int) -> Dropped:
    note, unit = base.source(old)[:2]
    return Dropped(after, note.record.note_id, note.units[unit - note.is_field(unit)].lead, note.units[unit].end)


def _inline_items(note: Note, unit: int, base: Note, old: int) -> Iterator[Dropped]:
    """What left a list that is written on one line, such as "Lines: Foley; port; drain"."""
    source, index = base.source(old)[:2]
    now, is_listed = note.wordings[unit], base.list_of[old] != TOP
    separator = next((mark for mark in ";," if mark in source.units[index].text), " and " if is_listed else ",")
    items = _items(source, index, separator)
    if len(items) < 2 or now.is_verbatim:
        return
    if not is_listed and 2 * sum(item.key in now.key for item in items.values()) < max(len(items), 4):
        return
    keys = {item.key for item in items.values()}
    # Only an item that is new can be the change of an old one.
    new = [item for item in _items(note, unit, separator).values() if item.key not in keys]
    drugs, topic = {drug for item in new for drug in item.drugs}, {word for item in new for word in item.about.topic}
    for extent, item in items.items():
        is_gone = item.drugs.isdisjoint(drugs) if item.drugs else item.about.topic.isdisjoint(topic)
        if item.about.topic and is_gone and item.key not in now.key:
            yield Dropped(unit, source.record.note_id, *extent)


def _items(note: Note, unit: int, separator: str) -> dict[tuple[int, int], Wording]:
    items = {}
    for match in _INLINE_ITEM[separator].finditer(note.record.text, note.units[unit].start, note.units[unit].end):
        if item := match[0].lstrip().removeprefix("and "):
            items[match.end() - len(item), match.end()] = note.wording_of(item.strip().removesuffix("."), is_row=False)
    return items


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
    if base.units[old].is_heading or (after not in note.folded and after + 1 not in note.folded):
        return False
    is_replaced = after + 1 < len(note.units) and after + 1 not in matches and not note.units[after + 1].is_heading
    return (not is_replaced or base.wordings[old].is_prescription) and not _is_passing(base, old)


def _is_passing(base: Note, old: int) -> bool:
    """Whether it told of its own day, so that nobody expects it again."""
    cues = base.wordings[old].cues
    return "habit" not in cues and not cues.isdisjoint(("recent", "past", "reading", "dose given"))
