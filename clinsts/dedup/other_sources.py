"""What the base lacks may repeat a note of another kind: under the same headings, or pasted as a passage."""

from collections.abc import Iterator, Sequence

from clinsts.dedup.alignment import Match, align
from clinsts.dedup.comparison import EXACT
from clinsts.dedup.note import Note
from clinsts.dedup.retellings import add_retellings
from clinsts.dedup.rules import Rules
from clinsts.text.outline import TOP

_MOST_NOTES = 4
_SHORTEST_PASSAGE = 80
"""In characters. Shorter text may be the same by chance."""


def add_other_sources(note: Note, matches: dict[int, Match], others: Sequence[Note], rules: Rules) -> None:
    """`others` are the latest notes of their kinds, newest first, and all later than the base."""
    for other in others[:_MOST_NOTES]:
        for unit, match in align(note, other, rules, matches).items():
            if match.same_heading or match.comparison.fact:
                matches.setdefault(unit, match)
        add_passages(note, matches, other)
    for other in others[:_MOST_NOTES]:
        add_retellings(note, matches, other, rules)


def add_passages(note: Note, matches: dict[int, Match], other: Note) -> None:
    """A pasted report, or a history under a heading of another name."""
    for passage in list(_passages(note, other, matches)):
        matches.update((unit, Match(other, old, EXACT)) for unit, old in passage)


def _passages(note: Note, other: Note, matches: dict[int, Match]) -> Iterator[list[tuple[int, int]]]:
    """The long runs of units that the two share, where neither's headings would change what they say."""
    taken = {match.unit for match in matches.values() if match.note is other}
    places = {name: old for old, name in enumerate(other.names) if old not in taken}
    run: list[tuple[int, int]] = []
    for unit, name in enumerate([*note.names, None]):
        old = places.get(name, TOP) if name is not None and unit not in matches else TOP
        if run and old != run[-1][1] + 1:
            if sum(len(note.names[member]) for member, _ in run) >= _SHORTEST_PASSAGE:
                yield run
            run = []
        if old != TOP and _is_narrative(note, unit) and _is_narrative(other, old):
            run.append((unit, old))


def _is_narrative(note: Note, unit: int) -> bool:
    """Whether a unit tells of the patient or of a study, and not of a plan, a list, a side or someone else."""
    if note.list_of[unit] != TOP:
        return False
    while (unit := note.units[unit].heading) != TOP:
        heading, wording = note.units[unit], note.wordings[unit]
        if heading.role == "report":
            return True
        if wording.side or "narrative heading" not in wording.cues or "other person" in wording.cues:
            return False
    return True
