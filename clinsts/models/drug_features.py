"""What the drugs in two sentences say about how alike they are."""

from collections.abc import Sequence

from clinsts.medications.extraction import Extractor, Medication
from clinsts.medications.lexicon import Lexicon
from clinsts.ontology import Ontology

_MAX_CHARACTERS = 8192  # past what any model reads, so the pair is already reported as truncated


class DrugReader:
    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self._extractor = Extractor(Lexicon(ontology))

    def read(self, text: str) -> list[Medication]:
        return self._extractor.extract(text[:_MAX_CHARACTERS])

    def path(self, first: Sequence[Medication], second: Sequence[Medication]) -> list[str] | None:
        """The shortest from any ingredient of `first` to any of `second`."""
        starts, ends = ingredients(first), ingredients(second)
        if shared := set(starts) & set(ends):
            return [min(shared)]
        lengths = self._ontology.path_lengths(starts + ends) if starts and ends else {}
        nearest = min(
            ((a, b) for a in starts for b in ends if (a, b) in lengths), key=lengths.__getitem__, default=None
        )
        return self._ontology.path(*nearest) if nearest else None


def ingredients(medications: Sequence[Medication]) -> list[str]:
    return sorted({name for medication in medications for name in medication.ingredients})
