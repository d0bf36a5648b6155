"""What every store of drug knowledge offers."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from clinsts.errors import ClinstsError

Kind = Literal["ingredient", "salt", "brand", "combination", "synonym"]


class DrugName(NamedTuple):
    """What one name of a drug stands for."""

    ingredients: tuple[str, ...]
    """RxNorm's names for them, sorted and in lower case."""
    rxcui: str | None
    """Of the ingredient or the combination, so a brand and its generic share one."""
    kind: Kind
    same_as: str | None = None
    """Generic wording that can replace the name with no loss. None for that wording itself, and when unsure."""
    in_starter: bool = False
    """A common drug name. RxNorm's other names include foods, excipients and brands that are everyday words."""


def normalise(name: str) -> str:
    """A name as `Ontology.names` spells it."""
    return " ".join(name.lower().split())


class Ontology(ABC):
    """Drug names and classes, and the graph in which combination products join their ingredients."""

    version: str
    """Changes whenever the content does, and is the same in every store."""

    @abstractmethod
    def names(self) -> Mapping[str, DrugName]:
        """Every drug name, in lower case."""

    @abstractmethod
    def classes(self, ingredient: str) -> frozenset[str]:
        """The ingredient's pharmacologic classes, in lower case; none for an unknown ingredient."""

    def clinical_drugs(self) -> Mapping[str, Sequence[str]]:
        """By RxCUI, the name of each RxNorm clinical drug (SCD) and then its brands. None without RxNorm."""
        return {}

    @abstractmethod
    def path_lengths(self, ingredients: Iterable[str]) -> dict[tuple[str, str], int]:
        """The length of the path between every two different ingredients that have one, keyed in both orders."""

    @abstractmethod
    def snapshot(self) -> "Ontology":
        """The same content in this process, to send to workers."""

    @abstractmethod
    def _shortest_path(self, starts: Sequence[str], ends: Sequence[str]) -> list[str] | None:
        """Between two disjoint sets of ingredients. Of equally short paths, the first by its ingredients' names."""

    def path(self, a: str, b: str) -> list[str] | None:
        """A shortest path between two drug names: ingredient, combination, ingredient and so on.

        Its length is its number of edges, one less than the list's: 0 for two names that share an ingredient.
        """
        starts, ends = self.look_up(a).ingredients, self.look_up(b).ingredients
        if shared := set(starts) & set(ends):
            return [min(shared)]
        return self._shortest_path(starts, ends)

    def look_up(self, name: str) -> DrugName:
        """The drug with this name, in any case. The error for an unknown name suggests near ones."""
        if drug := self.names().get(normalise(name)):
            return drug
        near = self._near_names(normalise(name))
        remedy = f"Did you mean {', '.join(near)}?" if near else "Give an ingredient or a brand, with no strength."
        raise ClinstsError(f"No drug is named {name!r} in ontology {self.version}. {remedy}")

    def _near_names(self, name: str) -> list[str]:
        from rapidfuzz import fuzz, process

        near = process.extract(name, sorted(self.names()), scorer=fuzz.ratio, score_cutoff=70, limit=3)
        return [match for match, _, _ in near]
