"""What a sentence is about. It looks at one word at a time, and remembers it."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import NamedTuple

from clinsts.text.cues import LATERALITY
from clinsts.text.spelling import Speller, lower_tokens
from clinsts.text.stems import root_of, stem_of, stems_of
from clinsts.text.tokens import Tokens

_SIDES, _BOTH = frozenset(f"<{side}>" for side in LATERALITY.values()), "<both>"
_ANY_DRUG, _HALT, _CHANGE = "<any drug>", "<halt>", "<change>"
_REMEMBERED_WORDS = 200_000


class About(NamedTuple):
    topic: set[str]
    """The roots of the words that name the subject."""
    side: str
    """The side that the sentence names, or ""."""
    subjects: list[str]
    """The rows of subjects.txt that it touches."""
    halts: bool
    """It has a word such as "stop" or "hold"."""
    changes: bool
    """It has such a word, or one such as "increase" or "removed"."""
    names_drug_class: bool


class _WordMemory(dict[str, Tokens]):
    def __init__(self, work_out: Callable[[str], Iterable[str]]) -> None:
        self._work_out = work_out

    def __missing__(self, word: str) -> Tokens:
        if len(self) >= _REMEMBERED_WORDS:
            self.clear()
        self[word] = keys = tuple(self._work_out(word))
        return keys

    def union(self, sentence: str) -> set[str]:
        return set(chain.from_iterable(map(self.__getitem__, sentence.split())))


class Topics:
    def __init__(
        self,
        speller: Speller,
        lists: dict[str, frozenset[str]],
        synonyms: dict[Tokens, list[str]],
        subjects: dict[str, frozenset[str]],
        directions: frozenset[str],
    ) -> None:
        self._speller = speller
        # A word also leaves marks in its topic, so that one pass over a sentence finds all that it is about.
        self._marks_by_stem: defaultdict[str, list[str]] = defaultdict(list)
        for name, words in (*subjects.items(), *((name, lists[name]) for name in ("any drug", "halt", "change"))):
            for stem in stems_of(words):
                self._marks_by_stem[stem].append(f"<{name}>")
        self._subject_marks = frozenset(f"<{name}>" for name in subjects)
        self._marks = self._subject_marks.union(_SIDES, (_ANY_DRUG, _HALT, _CHANGE))
        self._negations = frozenset(stems_of(lists["negation"]))
        self._loose = frozenset(stems_of(lists["loose"])) - self._negations
        directions -= {"eye", "ear"}  # routes, but first of all parts of the body
        self._off_topic = self._loose | self._negations | set(stems_of(lists["side"] | lists["qualifier"] | directions))
        self._group_names = {
            stems[0]: stems_of(lower_tokens(names[0])) for stems, names in synonyms.items() if len(stems) == 1
        }
        # "dyspnea" takes the topic of "shortness of breath", whose words are met one by one.
        self._spelt_out: dict[Tokens, Tokens] = {}
        for stems, names in synonyms.items():
            if len(set(stems) - self._off_topic) > 1:
                self._spelt_out.setdefault(stems_of(lower_tokens(names[0])), stems)
        self._topics = _WordMemory(self._topic_of_word)
        self._details = _WordMemory(self._details_of_word)
        self.regimen = self.read(" ".join(lists["regimen"])).topic
        """The topics that, beside a drug, only say how it is taken."""

    def read(self, sentence: str) -> About:
        topic = self._topics.union(sentence)
        marks = topic & self._marks
        if not marks:
            return About(topic, "", [], False, False, False)
        topic -= marks
        sides = marks.intersection(_SIDES)
        side = _BOTH if len(sides) > 1 else "".join(sides)
        halts, subjects = _HALT in marks, sorted(marks & self._subject_marks)
        return About(topic, side, subjects, halts, halts or _CHANGE in marks, _ANY_DRUG in marks)

    def details(self, sentence: str) -> set[str]:
        """The words that carry facts, in no order."""
        return self._details.union(sentence)

    def _topic_of_word(self, word: str) -> Iterator[str]:
        yield from self._marks_by_stem.get(word.lower().strip(".,;:"), ())
        for token in self._speller.spell(word, is_cased=True):
            yield from self._marks_by_stem.get(stem_of(token).stem, ())
            if token in LATERALITY and (len(token) > 1 or word.isalpha()):
                yield f"<{LATERALITY[token]}>"
            elif token.isalpha() and len(token) > 1 and (stem := stem_of(token).stem) not in self._off_topic:
                name = self._group_names.get(stem, (stem,))
                parts = (self._group_names.get(part, (part,))[0] for part in self._spelt_out.get(name, name))
                yield from (root_of(part) for part in parts if part not in self._off_topic)

    def _details_of_word(self, word: str) -> Iterator[str]:
        for stem in stems_of(self._speller.spell(word, is_cased=True)):
            if stem in self._negations:
                yield "not"
            elif stem not in self._loose and stem not in ",;:()[]/":
                yield from map(root_of, self._group_names.get(stem, (stem,)))
