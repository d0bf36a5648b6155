"""The in-process store, and its file."""

import gzip
import hashlib
import json
import os
import zlib
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from pathlib import Path

from clinsts.errors import ClinstsError
from clinsts.ontology.base import DrugName, Ontology

FORMAT_VERSION = 1
SNAPSHOT_FILE = "ontology.json.gz"


@dataclass(repr=False)
class LocalOntology(Ontology):
    version: str
    drugs: Mapping[str, DrugName]
    ingredient_classes: Mapping[str, frozenset[str]]
    clinical: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @classmethod
    def build(
        cls,
        label: str,
        drugs: Mapping[str, DrugName],
        classes: Mapping[str, frozenset[str]],
        clinical: Mapping[str, Sequence[str]] | None = None,
    ) -> "LocalOntology":
        """An ontology whose version is `label` and a digest of the content."""
        content = json.dumps(cls(label, drugs, classes, clinical or {})._to_json(), sort_keys=True)
        return cls(f"{label}.{hashlib.sha256(content.encode()).hexdigest()[:8]}", drugs, classes, clinical or {})

    def names(self) -> Mapping[str, DrugName]:
        return self.drugs

    def classes(self, ingredient: str) -> frozenset[str]:
        return self.ingredient_classes.get(ingredient, frozenset())

    def clinical_drugs(self) -> Mapping[str, Sequence[str]]:
        return self.clinical

    def snapshot(self) -> "LocalOntology":
        return self

    @cached_property
    def neighbours(self) -> dict[str, dict[str, str]]:
        """For each ingredient, those that it is combined with, and the simplest combination that holds both."""
        combinations = {drug.ingredients for drug in self.drugs.values() if drug.kind == "combination"}
        neighbours: dict[str, dict[str, str]] = {}
        for parts in sorted(combinations, key=lambda parts: (len(parts), parts)):
            name = " / ".join(parts)
            for a, b in permutations(parts, 2):
                neighbours.setdefault(a, {}).setdefault(b, name)
        return neighbours

    def path_lengths(self, ingredients: Iterable[str]) -> dict[tuple[str, str], int]:
        wanted = set(ingredients)
        return {
            (start, end): length
            for start in sorted(wanted)
            for end, length in self._lengths_from([start]).items()
            if length and end in wanted
        }

    def _shortest_path(self, starts: Sequence[str], ends: Sequence[str]) -> list[str] | None:
        remaining = self._lengths_from(ends)

        def nearest(ingredients: Iterable[str]) -> str | None:
            return min(remaining.keys() & ingredients, key=lambda name: (remaining[name], name), default=None)

        if (start := nearest(starts)) is None:
            return None
        path = [start]
        while remaining[path[-1]] and (step := nearest(self.neighbours[path[-1]])):
            path += [self.neighbours[path[-1]][step], step]
        return path

    def _lengths_from(self, starts: Sequence[str]) -> dict[str, int]:
        lengths = dict.fromkeys(starts, 0)
        queue = deque(starts)
        while queue:
            ingredient = queue.popleft()
            for neighbour in self.neighbours.get(ingredient, ()):
                if neighbour not in lengths:
                    lengths[neighbour] = lengths[ingredient] + 2  # up to the combination, and down again
                    queue.append(neighbour)
        return lengths

    def save(self, folder: str | Path) -> None:
        """Freezes this content in a folder that `open_ontology` reads back unchanged."""
        self.write(Path(folder) / SNAPSHOT_FILE)

    def write(self, file: Path) -> None:
        """Replaces `file` in one step, so that a failure leaves the earlier one."""
        file.parent.mkdir(parents=True, exist_ok=True)
        partial = file.with_name(f"{file.name}.{os.getpid()}.partial")
        try:
            partial.write_bytes(gzip.compress(json.dumps(self._to_json(), sort_keys=True).encode(), 6, mtime=0))
            partial.replace(file)
        finally:
            partial.unlink(missing_ok=True)

    @classmethod
    def read(cls, file: Path) -> "LocalOntology":
        try:
            stored = json.loads(gzip.decompress(file.read_bytes()))
            check_format(stored["format_version"], str(file))
            drugs = {name: DrugName(tuple(parts), *rest) for name, (parts, *rest) in stored["names"].items()}
            classes = {ingredient: frozenset(names) for ingredient, names in stored["classes"].items()}
            return cls(stored["version"], drugs, classes, stored.get("clinical_drugs", {}))
        except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, KeyError, TypeError):
            raise ClinstsError(f"{file} is damaged. Install the ontology, or copy the bundle, again.") from None

    def _to_json(self) -> dict[str, object]:
        classes = {ingredient: sorted(names) for ingredient, names in self.ingredient_classes.items()}
        stored = {"format_version": FORMAT_VERSION, "version": self.version, "names": self.drugs, "classes": classes}
        # Optional, so that the format and the version of an ontology without any stay as they are.
        return stored | ({"clinical_drugs": self.clinical} if self.clinical else {})


def check_format(found: int, place: str) -> None:
    if found > FORMAT_VERSION:
        raise ClinstsError(
            f"{place} has ontology format {found}; this clinsts reads up to {FORMAT_VERSION}. Upgrade clinsts."
        )
