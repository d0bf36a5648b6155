"""A sentence as words, of which some are drugs, some cues, and some the breaks between its phrases."""

from itertools import accumulate

from clinsts.medications.status.matching import find_cues
from clinsts.medications.status.rules import BREAKS, DRUG, StatusRules

_OBJECT_REACH = 5
_PAST_OBJECT = frozenset(
    (
        "for",
        "at",
        "in",
        "on",
        "by",
        "from",
        "per",
        "during",
        "over",
        "until",
        "pending",
        "it",
        "them",
        "this",
        "last",
        "next",
    )
)


class Sentence:
    """Places are indices into `words`. A content word is one that is neither a drug, a cue nor a filler."""

    def __init__(self, words: list[str], rules: StatusRules) -> None:
        self.words = words
        self.cues = find_cues(rules, words)
        self.breaks = {cue.first: cue.rule.category for cue in self.cues if cue.rule.category in BREAKS}
        self.drugs = [place for place, word in enumerate(words) if word == DRUG]
        self.drugs_before = [0, *accumulate(word == DRUG for word in words)]
        self.stops_before = [0, *accumulate(word == "." for word in words)]
        self.phrase = list(accumulate(place in self.breaks for place in range(len(words))))
        """The number of each word's phrase. A break opens one."""
        self._edges = [-1, *self.breaks, len(words)]
        ignored = {cue.first for cue in self.cues if cue.rule.category == "ignore"}
        cued = {place for cue in self.cues for place in cue.words}
        is_content = (at in ignored or not (at in cued or rules.is_filler(word)) for at, word in enumerate(words))
        self._content_before = [0, *accumulate(is_content)]

    def word(self, place: int) -> str:
        return self.words[place] if 0 <= place < len(self.words) else ""

    def content(self, after: int, before: int) -> int:
        """How many content words stand between two places."""
        return self._content_before[max(min(before, len(self.words)), after + 1)] - self._content_before[after + 1]

    def opening(self, place: int) -> int:
        """The break that opens a word's phrase, or -1."""
        return self._edges[self.phrase[place]]

    def closing(self, place: int) -> int:
        """The break that closes it, or the sentence's length."""
        return self._edges[self.phrase[place] + 1]

    def breaks_between(self, after: int, before: int) -> list[int]:
        return self._edges[self.phrase[after] + 1 : self.phrase[before] + 1]

    def has_object(self, place: int) -> bool:
        """Whether a content word comes before any preposition: "stopped smoking", "starting to improve"."""
        for at in range(place + 1, min(place + _OBJECT_REACH, self.closing(place))):
            if self.content(at - 1, at + 1):
                return True
            if self.words[at] in _PAST_OBJECT or self.words[at] == DRUG or not self.words[at].isalpha():
                break
        return False
