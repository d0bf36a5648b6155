"""Which of a note's aligned units fold, and by which rule the others stay."""

from collections.abc import Mapping, Sequence
from itertools import takewhile

from clinsts.dedup.alignment import Match
from clinsts.dedup.context import Context
from clinsts.dedup.dropped import find_dropped
from clinsts.dedup.judge import Verdict
from clinsts.dedup.note import Note, Source
from clinsts.dedup.protection import protection_of
from clinsts.dedup.reasons import Reason
from clinsts.dedup.returns import News, Returns, countermands, was_countermanded
from clinsts.dedup.rules import Rules
from clinsts.dedup.setting import Setting
from clinsts.dedup.spans import Level
from clinsts.meaning.clues import Rewording
from clinsts.text.markup import has_markup, whole_elements
from clinsts.text.outline import TOP

_NEWS = (Reason.OTHER_HEADING, Reason.RETURN, Reason.EVENT, Reason.MEASUREMENT, Reason.FINDING)
"""A repeat that stays for one of these tells something."""
_LEVELS = list(Level)


class Decisions:
    def __init__(
        self,
        note: Note,
        base: Note | None,
        matches: dict[int, Match],
        rules: Rules,
        verdicts: Mapping[Rewording, Verdict],
        returns: Returns,
        recent: Sequence[Note],
    ) -> None:
        self.note, self.base, self.matches = note, base, matches
        self._has_markup = has_markup(note.record.text)
        self._returns, self._recent = returns, recent
        self._left_behind: dict[Note, News | None] = {}
        self.repeats = {
            unit: source for unit, match in matches.items() if (source := _source(note, unit, match, verdicts))
        }
        """Each unit that says what its counterpart does, with where that is written out."""
        self._setting = Setting(note, self.repeats)
        self.kept: dict[int, Reason] = {}
        """The repeats that stay."""
        if self.repeats:
            self._apply_rules(rules.protect)
        note.folded = {unit: source for unit, source in self.repeats.items() if unit not in self.kept}
        self.dropped = list(find_dropped(note, base, matches)) if base else []
        note.news = [
            index
            for index, unit in enumerate(note.units)
            if not unit.is_heading and (index not in self.repeats or self.kept.get(index) in _NEWS)
        ]

    def _apply_rules(self, protects: bool) -> None:
        kept = self.kept
        for unit in self.repeats:
            if reason := self._own_reason(unit, protects):
                kept[unit] = reason
        context = Context(self.note, self.matches, self.repeats)
        for unit in context.with_other_subject():
            kept.setdefault(unit, Reason.OTHER_SUBJECT)
        for unit in self.repeats:
            if unit not in kept and context.follows_change(unit):
                kept[unit] = Reason.AFTER_CHANGE
        self._keep_context(context)
        settled = len(kept)
        self._keep_before_changes()
        self._keep_whole_lists()
        if len(kept) > settled:
            self._keep_context(context)
        self._keep_under_headings()

    def _own_reason(self, index: int, protects: bool) -> Reason | None:
        note, match = self.note, self.matches[index]
        unit = note.units[index]
        if not match.same_heading:
            return Reason.OTHER_HEADING
        if not match.in_order:
            return Reason.MOVED
        if self._has_markup and not whole_elements(note.record.text, unit.lead, unit.end):
            return Reason.MARKUP
        if unit.start in note.struck_out or match.note.units[match.unit].start in match.note.struck_out:
            return Reason.MARKUP
        if self._list_returns(index):
            return Reason.RETURN
        if index in note.children and unit.is_heading and not unit.is_bare:
            return None
        if index not in note.children and match.unit in match.note.whole_lists:
            return Reason.WHOLE_LIST  # That nothing is left under it is news.
        reason = protection_of(index, self._setting) if protects else None
        return reason or (Reason.RETURN if self._is_return(index) else None)

    def _since(self, earlier: Note) -> list[Note]:
        return list(takewhile(lambda later: later is not earlier, reversed(self._recent)))

    def _is_return(self, unit: int) -> bool:
        note, match = self.note, self.matches[unit]
        if match.note not in self._left_behind:
            self._left_behind[match.note] = self._news_left_behind(match.note)
        left_behind = self._left_behind[match.note]
        if (match.note is self._recent[-1] and not left_behind) or self._setting.is_history(unit):
            return False
        if left_behind and was_countermanded(note, unit, left_behind, match.unit):
            return True
        return self._returns.is_return(note, unit, self._since(match.note))

    def _list_returns(self, heading: int) -> bool:
        return heading in self.note.whole_lists and self._returns.list_returns(
            self.note, heading, self._since(self.matches[heading].note)
        )

    def _news_left_behind(self, earlier: Note) -> News | None:
        """What an earlier note stopped or changed in a unit that this note lacks."""
        carried = {match.unit for match in self.matches.values() if match.note is earlier}
        units = [unit for unit in earlier.news if unit not in carried and countermands(earlier, unit)]
        return News(earlier, units) if units else None

    def _stays(self, unit: int) -> bool:
        return unit not in self.repeats or unit in self.kept

    def _keep(self, unit: int, reason: Reason) -> None:
        if unit in self.repeats:
            self.kept.setdefault(unit, reason)

    def _keep_context(self, context: Context) -> None:
        note = self.note
        anything_stays = False
        for index in reversed(range(len(note.units))):
            unit = note.units[index]
            # With nothing under it, a heading may head the sections that follow, or the whole note.
            heads_the_rest = unit.is_heading and index not in note.children and anything_stays
            if heads_the_rest and (unit.role == "title" or self._stays(index + 1)):
                self._keep(index, Reason.CONTEXT)
            if self._stays(index):
                anything_stays = True
                for needed in context.needed_by(index):
                    self._keep(needed, Reason.CONTEXT)

    def _keep_before_changes(self) -> None:
        """Or the change would seem to continue an earlier survivor of its paragraph."""
        has_survivor = False
        for index, unit in enumerate(self.note.units):
            has_survivor = has_survivor and unit.runs_on
            if has_survivor and index not in self.repeats:
                self._keep(index - 1, Reason.BEFORE_CHANGE)
            has_survivor = has_survivor or (self._stays(index) and index not in self.note.children)

    def _keep_under_headings(self) -> None:
        """A heading that stays is never left empty."""
        note = self.note
        for index, unit in enumerate(note.units):
            children = (
                note.children.get(index, ())
                if unit.is_label or (unit.is_heading and not note.is_problem(index))
                else ()
            )
            if self._stays(index) and not any(map(self._stays, children)):
                for child in children if index in self.repeats else children[:1]:
                    self._keep(child, Reason.CONTEXT)

    def _keep_whole_lists(self) -> None:
        note = self.note
        changed = {heading for index, heading in enumerate(note.list_of) if self._stays(index)}
        changed.update(heading for heading in note.whole_lists if self._stays(heading) or self._lost_entry(heading))
        for index, heading in enumerate(note.list_of):
            if heading != TOP and heading in changed and self.kept.get(index) in (None, Reason.CONTEXT):
                self.kept.pop(index, None)
                self._keep(index, Reason.RETURN if self.kept.get(heading) is Reason.RETURN else Reason.WHOLE_LIST)

    def _lost_entry(self, heading: int) -> bool:
        note, match = self.note, self.matches[heading]
        under = range(heading + 1, note.last_under(heading) + 1)
        has_one_source = all(unit in self.matches and self.matches[unit].note is match.note for unit in under)
        return not has_one_source or len(under) != match.note.last_under(match.unit) - match.unit


def _source(note: Note, unit: int, match: Match, verdicts: Mapping[Rewording, Verdict]) -> Source | None:
    """None unless the unit says the same as its counterpart."""
    level = match.comparison.level
    if level is None:
        return None
    source = match.note.source(match.unit)
    if source.note.names[source.unit] == note.names[unit]:
        return Source(source.note, source.unit)
    if level is not Level.semantic:
        return source._replace(level=max(level, source.level, key=_LEVELS.index))
    # The rewording of a rewording could drift from the text that is written out.
    if match.pair is None or source.level is Level.semantic:
        return None
    return Source(source.note, source.unit, level, verdicts[match.pair].score)
