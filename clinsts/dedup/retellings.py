"""A history that another author tells again, under a heading of their own."""

from clinsts.dedup.alignment import COMPARED_FROM, Match, pair_closest
from clinsts.dedup.comparison import EXACT, compare
from clinsts.dedup.near_copies import NearCopies
from clinsts.dedup.note import Note
from clinsts.dedup.rules import Rules
from clinsts.dedup.spans import Level
from clinsts.text.outline import TOP

_FEWEST_WORDS = 3
"""Of its topic. A sentence with fewer takes its meaning from where it stands."""
_TELLING = frozenset(("narrative heading", "history heading"))


def add_retellings(note: Note, matches: dict[int, Match], other: Note, rules: Rules) -> None:
    units = [unit for unit in range(len(note.units)) if unit not in matches and _tells_history(note, unit)]
    if rules.level is not Level.semantic or not units:
        return
    taken = {match.unit for match in matches.values() if match.note is other}
    near_copies = NearCopies(COMPARED_FROM[rules.level])
    for old in range(len(other.units)):
        if old not in taken and _tells_history(other, old):
            near_copies.add(old, other.wordings[old].about.topic)
    candidates = []
    for unit in units:
        now = note.wordings[unit]
        for overlap, old in near_copies.find(now.about.topic):
            before = other.wordings[old]
            comparison = EXACT if before.key == now.key else compare(before, now, rules)
            if comparison.level:
                candidates.append((unit, overlap, Match(other, old, comparison, is_near=False)))
    matches |= pair_closest(candidates)


def _tells_history(note: Note, index: int) -> bool:
    """Whether a sentence stands on its own, under headings that all tell the patient's own story."""
    unit = note.units[index]
    if unit.heading == TOP or unit.is_heading or index in note.children or note.list_of[index] != TOP:
        return False
    above = index
    while (above := note.units[above].heading) != TOP:
        heading = note.wordings[above]
        if heading.cues.isdisjoint(_TELLING) or "other person" in heading.cues or heading.side:
            return False
    wording = note.wordings[index]
    return len(wording.about.topic) >= _FEWEST_WORDS and not wording.leans
