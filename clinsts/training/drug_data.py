"""What the graph stages need of a job's pairs. Like the pairs, it is read once, before any worker starts."""

from dataclasses import dataclass

from clinsts.errors import ClinstsError
from clinsts.models.drug_pairs import DrugPair, DrugPairReader
from clinsts.models.graph import PathLengths
from clinsts.models.protocol import Pair
from clinsts.ontology import Ontology
from clinsts.training.datasets import Datasets
from clinsts.training.job import Job
from clinsts.training.nodes import Use, find_uses

_FEWEST_DRUG_PAIRS = 10


@dataclass(frozen=True)
class DrugData:
    """Only pairs with a drug on each side."""

    texts: list[Pair]
    """Of the labelled pairs, then of the target pairs."""
    labelled: list[DrugPair]
    gold: list[float]
    target: list[DrugPair]
    uses: list[Use]
    paths: PathLengths


def read_drug_data(job: Job, data: Datasets, ontology: Ontology) -> DrugData | None:
    """`ontology` may be a server: the paths among all the drugs come from it in one query."""
    if not job.graph:
        return None
    reader = DrugPairReader(ontology.snapshot(), job.graph.features)
    labelled = [(example, found) for example in data.train if (found := reader.read(example.pair))]
    target = [(pair, found) for pair in data.unlabelled if (found := reader.read(pair))]
    if len(labelled) < _FEWEST_DRUG_PAIRS:
        raise ClinstsError(
            f"Only {len(labelled)} training pairs name a drug on both sides, and a graph needs {_FEWEST_DRUG_PAIRS}. "
            "Add such pairs, or remove the graph section."
        )
    if job.cotraining and not target:
        raise ClinstsError(
            "No unlabelled pair names a drug on both sides, so the networks have nothing to teach each other. "
            "Draw some with `clinsts mine`, or remove the cotraining section."
        )
    if job.graph.baselines and not any(reader.read(example.pair) for example in data.holdout):
        raise ClinstsError("The baselines are fitted on drug pairs in the holdout, which has none. Raise data.holdout.")
    texts = [example.pair for example, _ in labelled] + [pair for pair, _ in target]
    uses = find_uses((text for pair in texts for text in pair), reader.sentences)
    return DrugData(
        texts=texts,
        labelled=[found for _, found in labelled],
        gold=[example.score for example, _ in labelled],
        target=[found for _, found in target],
        uses=uses,
        paths=ontology.path_lengths({drug for use in uses for drug in use.ingredients}),
    )
