"""Synonyms for augmentation: a built-in list for the language of notes, and the safe part of WordNet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from clinsts.errors import ClinstsError
from clinsts.text.wordlists import read_rows, split_cell

Synonyms = dict[str, tuple[str, ...]]

_DEBIAN_WORDNET = Path("/usr/share/wordnet")
_SENSE_COUNTS = "cntlist.rev"
_PARTS_OF_SPEECH = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
# WordNet's lexicographer files noun.body, noun.quantity, noun.state (diseases, symptoms), noun.substance, noun.time
# and verb.body.
_CLINICAL_FILES = {"08", "23", "26", "27", "28", "29"}
_CLINICAL_GLOSS = re.compile(r"medic|surg(?:er|ic)|patholog|anatom|disease|therap|diagnos|drug|injur|\bbod(?:y|ily)\b")
_MIN_SENSE_SHARE = 0.6


class _Synset(NamedTuple):
    part: str
    offset: str


def find_wordnet(folder: Path | None) -> Path | None:
    """The folder of WordNet's database files: in the one named, else Debian's if it is installed."""
    if folder is None:
        return _DEBIAN_WORDNET if (_DEBIAN_WORDNET / _SENSE_COUNTS).is_file() else None
    for candidate in (folder, folder / "dict"):
        if (candidate / _SENSE_COUNTS).is_file():
            return candidate
    raise ClinstsError(f"{folder} is not WordNet: it has no {_SENSE_COUNTS}. Name the folder that holds data.noun.")


@cache
def load_synonyms(wordnet: Path | None) -> Synonyms:
    """Each lower-case word's synonyms. Where the built-in list has a word, it overrules WordNet."""
    groups = list(_wordnet_groups(wordnet)) if wordnet else []
    groups += [split_cell(row[0]) for row in read_rows("clinsts.training", "synonyms.txt", 1)]
    return {word: tuple(sorted(set(group) - {word})) for group in groups if len(group) > 1 for word in group}


def _wordnet_groups(folder: Path) -> Iterator[list[str]]:
    """Words that all usually mean the same thing, and nothing clinical; then their regular inflections.

    Without a tagger, a rarer sense is nearly always the wrong one: that is how "agility" becomes "legerity".
    """
    try:
        usual_senses = _usual_senses(folder)
        clinical = _clinical_words(folder)
    except (ValueError, LookupError):
        raise ClinstsError(f"{folder} is not a whole WordNet 3 database. Install it again.") from None
    groups = defaultdict(list)
    for word, synset in usual_senses.items():
        if synset and word not in clinical and _is_plain(word):
            groups[synset].append(word)
    irregular = {part: {row[-1] for row in _rows(folder / f"{part}.exc")} for part in ("noun", "verb")}
    for synset, words in groups.items():
        yield words
        for ending in {"noun": ["s"], "verb": ["s", "ed", "ing"]}.get(synset.part, []):
            forms = [_inflect(word, ending) for word in words if word not in irregular[synset.part]]
            yield [form for form in forms if form not in usual_senses and form not in clinical]


def _usual_senses(folder: Path) -> dict[str, _Synset | None]:
    """For each word of WordNet's tagged texts, the sense that it has in most of its uses, if there is one."""
    uses: dict[str, Counter[tuple[str, int]]] = defaultdict(Counter)
    for sense_key, sense_number, count in _rows(folder / _SENSE_COUNTS):
        word, _, kind = sense_key.partition("%")
        uses[word][_PARTS_OF_SPEECH[kind[0]], int(sense_number)] += int(count)
    synsets = {
        (row[0], part, number): _Synset(part, offset)
        for part in set(_PARTS_OF_SPEECH.values())
        for row in _rows(folder / f"index.{part}")
        if row[0] in uses
        for number, offset in enumerate(row[-int(row[2]) :], start=1)
    }
    senses = {}
    for word, counts in uses.items():
        [((part, number), seen)] = counts.most_common(1)
        is_usual = seen > 1 and seen >= _MIN_SENSE_SHARE * counts.total()
        senses[word] = synsets.get((word, part, number)) if is_usual else None
    return senses


def _clinical_words(folder: Path) -> set[str]:
    """The words with any clinical sense, however rare elsewhere: in a note, "discharge" and "culture" have it."""
    words: set[str] = set()
    for part in set(_PARTS_OF_SPEECH.values()):
        for line in _lines(folder / f"data.{part}"):
            _, lexicographer_file, _, word_count, rest = line.split(" ", 4)
            definition = rest.partition("|")[2].partition('"')[0]
            if lexicographer_file in _CLINICAL_FILES or _CLINICAL_GLOSS.search(definition):
                names = rest.lower().split()[: 2 * int(word_count, 16) : 2]
                words.update(name.partition("(")[0] for name in names)
    return words


def _is_plain(word: str) -> bool:
    """Not a phrase, an abbreviation or a participle, whose use as a verb is counted under another word."""
    return len(word) > 3 and word.isalpha() and not word.endswith(("ing", "ed"))


def _inflect(word: str, ending: str) -> str:
    if ending != "ing" and re.search("[^aeiou]y$", word):
        return word[:-1] + ("ies" if ending == "s" else "ied")
    if ending == "s":
        return word + ("es" if word.endswith(("s", "x", "z", "ch", "sh")) else "s")
    keeps_e = ending == "ing" and word.endswith("ee")
    return (word if keeps_e else word.removesuffix("e")) + ending


def _rows(path: Path) -> Iterator[list[str]]:
    return (line.split() for line in _lines(path))


def _lines(path: Path) -> Iterator[str]:
    """A database file's lines, without the licence, which is indented."""
    return (line for line in path.read_text(encoding="utf-8").splitlines() if line and not line.startswith(" "))
