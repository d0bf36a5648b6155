"""What the drugs in two sentences say about how alike they are."""

from collections.abc import Sequence

from clinsts.medications.differences import concept_differences
from clinsts.medications.extraction import Extractor, Medication
from clinsts.medications.lexicon import Lexicon
from clinsts.models.protocol import MAX_CHARACTERS, Features
from clinsts.models.text_features import overlap
from clinsts.ontology import Ontology


class DrugReader:
    def __init__(self, ontology: Ontology) -> None:
        self._ontology = ontology
        self.lexicon = Lexicon(ontology)
        self._extractor = Extractor(self.lexicon)

    def read(self, text: str) -> list[Medication]:
        return self._extractor.extract_for_scoring(text[:MAX_CHARACTERS])

    def read_in_full(self, text: str) -> list[Medication]:
        """For people: with status and the whole regimen, which no score depends on."""
        return self._extractor.extract(text[:MAX_CHARACTERS])

    def features(self, first: Sequence[Medication], second: Sequence[Medication]) -> Features | None:
        """The higher each is, the more alike the two are. None unless both have a drug.

        The ontology path is not among them: beside the classes, its fitted weight is zero.
        """
        if not (first and second):
            return None
        names = [set(ingredients(medications)) for medications in (first, second)]
        classes = [{group for name in side for group in self._ontology.classes(name)} for side in names]
        same_drug = names[0] == names[1]
        differences = concept_differences(first, second)
        routes = [{medication.route for medication in side if medication.route} for side in (first, second)]
        as_needed = [any(medication.as_needed for medication in side) for side in (first, second)]
        return {
            "ingredient_overlap": overlap(*names),
            "related": float(bool(names[0] & names[1] or classes[0] & classes[1])),
            "class_overlap": 1.0 if same_drug else overlap(*classes),
            "strength_of_same_drug": same_drug * _agreement(differences.strength),
            "frequency": _agreement(differences.frequency),
            "form": _agreement(differences.form),
            "dose": _agreement(differences.dose),
            "route": _agreement(routes[0] != routes[1] if all(routes) else None),
            "as_needed": -float(as_needed[0] != as_needed[1]),
        }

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


def prescription_share(medications: Sequence[Medication]) -> float:
    """How many of a prescription's parts are spelt out, from 0 to 1."""
    parts = [part for drug in medications for part in (drug.strength, drug.dose, drug.form, drug.route)]
    return sum(part is not None for part in parts) / max(len(parts), 1)


def _agreement(difference: float | None) -> float:
    """A value that one sentence leaves out stands between an equal and a different one."""
    return 0.0 if difference is None else 1.0 if difference == 0 else -1.0
