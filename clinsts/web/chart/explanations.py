"""Each decision in a clinician's words."""

from clinsts.dedup.reasons import Reason
from clinsts.dedup.spans import CHANGED, DROPPED, KEPT, LAYOUT, Level

LEVELS: dict[str, str] = {
    Level.exact: "The same but for case, spacing, wrapping and list markers",
    Level.equivalent: "The same after rules: spellings, abbreviations, brand and generic",
    Level.semantic: "A rewording that the models confirm and no rule vetoes",
    LAYOUT: "A heading that went with everything under it",
}
_OPENINGS: dict[str, str] = {
    Level.exact: "Folded: the same words",
    Level.equivalent: "Folded: the same but for spelling",
    Level.semantic: "Folded: a rewording",
    LAYOUT: "Folded: a heading",
    CHANGED: "Changed",
    KEPT: "Repeated, but kept",
    DROPPED: "No longer listed",
}
REASONS: dict[str, str] = {
    Reason.COPIED: "copied forward to the same place",
    Reason.OTHER_SOURCE: "taken from a note of another kind",
    Reason.EMPTY_HEADING: "all that stood under it is folded",
    Reason.PROTECTED: "allergies, contraindications and code status always stay",
    Reason.EVENT: "it may have happened, or been given or ordered, again",
    Reason.MEASUREMENT: "it may have been measured again",
    Reason.FINDING: "it is a finding of a new study",
    Reason.UNSURE: "the rules could not be sure that it is only a copy",
    Reason.RETURN: "it is back after a change or a gap, which is news",
    Reason.OTHER_HEADING: "it stood under another heading before",
    Reason.OTHER_SUBJECT: "it may be about something else here",
    Reason.MOVED: "it has moved",
    Reason.AFTER_CHANGE: "it follows a change, and may be about that",
    Reason.BEFORE_CHANGE: "the change after it would be misread without it",
    Reason.CONTEXT: "text that stays needs it as context",
    Reason.WHOLE_LIST: "a list that is not wholly the same is shown whole",
    Reason.MARKUP: "folding it would break the note's formatting",
    Reason.IN_ERROR: "this note was entered in error, withdrawn or a draft",
    Reason.NO_LONGER_LISTED: "the last such note had it here, and this one does not",
    # The facts that may differ.
    "drug": "a drug differs",
    "number": "a number differs",
    "unit": "a unit differs",
    "negation": "a negation differs",
    "directions": "a unit, route or frequency differs",
    "side": "the side differs",
    "person": "the person differs",
    "tense": "the tense differs",
    "term": "a term differs",
    "order": "the order of the facts differs",
    "meaning": "the models would not confirm that the meaning is the same",
}


def explain(kind: str, reason: str | None, score: float | None = None) -> str:
    """Output of format 1 has no reasons."""
    opening = _OPENINGS[kind]
    if kind == Level.semantic and score is not None:
        opening += f" (score {score:.2f} of 5)"
    if reason is None:
        return opening
    return f"{opening}{',' if ':' in opening else ':'} {REASONS.get(reason, reason.replace('_', ' '))}"
