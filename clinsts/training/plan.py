"""A job with all its inputs in memory, so that a worker needs none of the driver's files."""

from dataclasses import dataclass
from pathlib import Path

from clinsts.ontology import open_ontology
from clinsts.ontology.local import LocalOntology
from clinsts.training.datasets import Datasets, read_datasets
from clinsts.training.drug_data import DrugData, read_drug_data
from clinsts.training.encoders import encoder_folder
from clinsts.training.job import Job


@dataclass(frozen=True)
class Plan:
    job: Job
    data: Datasets
    drugs: DrugData | None
    ontology: LocalOntology
    encoder: Path | None = None
    """On a worker, its copy of the job's pretrained encoder."""

    @classmethod
    def read(cls, job: Job) -> "Plan":
        store = open_ontology(job.ontology)
        ontology = store.snapshot()
        data = read_datasets(job, ontology)
        return cls(job, data, read_drug_data(job, data, store), ontology)

    def encoder_folder(self) -> Path:
        return encoder_folder(self.job.backbone)
