"""Everything that the decisions on a chart depend on, but for the models."""

import hashlib
from importlib.resources import files
from pathlib import Path

from clinsts.dedup.cues import Cues
from clinsts.dedup.spans import Level
from clinsts.dedup.topics import Topics
from clinsts.errors import ClinstsError
from clinsts.meaning.reader import Meaning
from clinsts.medications.lexicon import Lexicon
from clinsts.ontology import Ontology
from clinsts.text.cues import CUES_FILE
from clinsts.text.vocabulary import Vocabulary, read_lists

_EXTENSIBLE = {
    "abbreviations.txt": "clinsts.text",
    "sections.txt": "clinsts.text",
    "structure.txt": "clinsts.text",
    "directions.txt": "clinsts.medications",
    "status.txt": "clinsts.medications",
    "everyday.txt": "clinsts.meaning",
    "protected.txt": "clinsts.dedup",
    "subjects.txt": "clinsts.dedup",
    "synonyms.txt": "clinsts.meaning",
    "words.txt": "clinsts.meaning",
}


class Rules:
    def __init__(self, level: Level, ontology: Ontology, word_lists: Path | None = None, protect: bool = True) -> None:
        self.level, self.protect = Level(level), protect
        self.fingerprint = _fingerprint(f"{level} {protect} {ontology.version}", word_lists)
        self.vocabulary = Vocabulary(word_lists)
        self.lexicon = Lexicon(ontology, word_lists)
        self.meaning = meaning = Meaning(self.lexicon, word_lists)
        self.spellings, self.claims = meaning.spellings, meaning.claims
        self.cues = Cues(meaning.lists["imperative"], word_lists)
        subjects = read_lists("clinsts.dedup", "subjects.txt", word_lists)
        self.topics = Topics(
            self.spellings.speller, meaning.lists, meaning.synonyms, subjects, self.spellings.directions
        )


def _fingerprint(settings: str, word_lists: Path | None) -> str:
    digest = hashlib.sha256(settings.encode() + CUES_FILE.read_bytes())
    for name, package in _EXTENSIBLE.items():
        digest.update((files(package) / "data" / name).read_bytes())
    for path in _site_files(word_lists) if word_lists else []:
        digest.update(path.name.encode() + path.read_bytes())
    return digest.hexdigest()[:16]


def _site_files(folder: Path) -> list[Path]:
    """A misnamed list would go unread, and what it was meant to protect would be removed."""
    paths = sorted(folder.glob("[!.]*.[tT][xX][tT]"))
    unknown = [path.name for path in paths if path.name not in _EXTENSIBLE]
    if unknown or not paths:
        problem = f"holds {unknown[0]}, which is no word list" if unknown else "is not a folder of word lists"
        raise ClinstsError(f"{folder} {problem}. The lists are {', '.join(_EXTENSIBLE)}.")
    return paths
