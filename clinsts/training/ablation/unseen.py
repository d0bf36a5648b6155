"""A split in which the test drugs are unseen."""

from collections.abc import Sequence
from dataclasses import replace

from clinsts.errors import ClinstsError
from clinsts.models.drug_features import DrugReader, ingredients
from clinsts.models.protocol import Pair
from clinsts.ontology import Ontology
from clinsts.training.batches import Example
from clinsts.training.datasets import Datasets
from clinsts.training.keys import digest
from clinsts.training.metrics import FEWEST_PAIRS


def withhold_drugs(data: Datasets, ontology: Ontology, share: float) -> Datasets:
    """Picks a share of all ingredients by hash. Training loses each pair that names one, and dev keeps only those."""
    reader = DrugReader(ontology)

    def names_one(pair: Pair) -> bool:
        drugs = (drug for text in pair for drug in ingredients(reader.read(text)))
        return any(int(digest(drug), 16) < share * 2**64 for drug in drugs)

    def kept(name: str, examples: Sequence[Example], *, unseen: bool = False) -> list[Example]:
        found = [example for example in examples if names_one(example.pair) == unseen]
        if examples and len(found) < FEWEST_PAIRS:
            raise ClinstsError(
                f"With unseen_drugs: {share}, {name} comes to {len(found)} pairs, and needs {FEWEST_PAIRS}. "
                f"{'Raise' if unseen else 'Lower'} that share."
            )
        return found

    return replace(
        data,
        train=kept("data.train", data.train),
        augmented=kept("data.train", data.augmented),
        holdout=kept("data.holdout", data.holdout),
        unlabelled=[pair for pair in data.unlabelled if not names_one(pair)],
        dev={name: kept(name, examples, unseen=True) for name, examples in data.dev.items()},
    )
