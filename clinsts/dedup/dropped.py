"""What the base has and the note lacks, where a reader of the folded note could not tell."""

from collections.abc import Iterator

from clinsts.dedup.alignment import Match
from clinsts.dedup.note import Note
from clinsts.text.outline import TOP


def find_dropped(note: Note, base: Note, matches: dict[int, Match]) -> Iterator[tuple[int, int]]:
    """Each dropped unit of the base, after the unit of the note that it would have followed (TOP for none)."""
    counterparts = {match.unit: unit for unit, match in matches.items() if match.note is base} | {TOP: TOP}
    for old_heading, old_units in base.children.items():
        heading = counterparts.get(old_heading)
        if heading is None or all(old in counterparts for old in old_units):
            continue
        repeats = [old for old in old_units if old in counterparts and matches[counterparts[old]].comparison.level]
        is_list = old_heading in base.whole_lists
        # Where nothing was carried forward, as in a day's events, the section was written anew.
        if not (is_list or any(not base.units[old].is_heading for old in repeats)):
            continue
        after = heading
        for old in old_units:
            if old in counterparts:
                after = note.last_under(counterparts[old])
            elif base.units[old].is_heading and base.names[old] in note.name_set:
                continue  # It is there, under a heading that was read differently.
            elif is_list or _is_entry(base, old):
                yield from ((after, under) for under in _with_entries(base, old))
            elif (after in note.folded or after + 1 in note.folded) and _leaves_gap(note, base, old, after, matches):
                yield after, old


def _is_entry(base: Note, old: int) -> bool:
    unit = base.units[old]
    if unit.is_item or unit.is_row:
        return True
    if unit.is_heading:
        return not unit.role and any(base.units[child].is_item for child in base.children.get(old, ()))
    is_whole_line = not unit.runs_on and not (old + 1 < len(base.units) and base.units[old + 1].runs_on)
    return (
        is_whole_line and unit.heading != TOP and not base.units[unit.heading].is_label and not _is_passing(base, old)
    )


def _with_entries(base: Note, old: int) -> Iterator[int]:
    """A dropped problem takes its plan along."""
    for under in range(old, base.last_under(old) + 1):
        if not base.units[under].is_label and (
            base.units[under].is_item or under == old or base.is_field(under) or not _is_passing(base, under)
        ):
            yield under


def _leaves_gap(note: Note, base: Note, old: int, after: int, matches: dict[int, Match]) -> bool:
    """Whether a sentence left a copied paragraph with nothing in its place, or took a drug with it."""
    if base.units[old].is_heading or _is_passing(base, old):
        return False
    is_replaced = after + 1 < len(note.units) and after + 1 not in matches and not note.units[after + 1].is_heading
    return not is_replaced or bool(base.wordings[old].drugs)


def _is_passing(base: Note, old: int) -> bool:
    """Whether it told of its own day, so that nobody expects it again."""
    return not base.wordings[old].cues.isdisjoint(("recent", "past", "reading", "dose given"))
