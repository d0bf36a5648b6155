"""What a verifier's job file may say."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from clinsts.models.protocol import MAX_SCORE
from clinsts.training.job import Compute, Count, Ensemble, Job, Rate, Schedule, Seed, refuse_bare_sections
from clinsts.training.job_file import FileName, FolderOrName, Section, check_settings, read_values

Files = Annotated[list[FileName], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class Data(Section):
    train: Annotated[Files, Field(min_length=1)]
    dev: Files = Field(default_factory=list)
    holdout: Annotated[float, Field(gt=0, le=0.5)] = 0.2
    share: Annotated[float, Field(gt=0, le=1)] = 1.0
    encoding: str = "utf-8"


class Encoder(Section):
    model: FolderOrName
    revision: str | None = None
    layers: Annotated[tuple[Count, ...], Field(min_length=1)]


class HeadSchedule(Schedule):
    learning_rate: Rate = 1e-3
    validate_every: None = None


class Teacher(HeadSchedule):
    train: Annotated[Files, Field(min_length=1)]
    same_from: Annotated[float, Field(gt=0, le=MAX_SCORE)] | None = None


class Augmentation(Section):
    keep: Annotated[float, Field(ge=0, le=10)] = 0.5
    change: Annotated[float, Field(ge=0, le=10)] = 0.5
    seed: Seed = 0  # apart from the job's, so that runs over several seeds share the encoder's work
    wordnet: FileName | None = None


class Head(Section):
    size: Count = 64
    states: bool = True
    clues: bool = True


class VerifierJob(Section):
    kind: Literal["verifier"]
    data: Data
    start: FileName | None = None
    backbone: Encoder | None = None
    head: Head = Head()
    teacher: Teacher | None = None
    augmentation: Augmentation | None = None
    student: HeadSchedule = HeadSchedule(epochs=2, learning_rate=2e-4)
    ensemble: Ensemble = Ensemble(kind="single")
    harm: Annotated[float, Field(gt=0, le=0.5)] = 0.003
    compare_with_default: bool = True
    seed: Seed = 0
    ontology: FolderOrName | None = None
    word_lists: FileName | None = None
    compute: Compute = Compute()

    @model_validator(mode="before")
    @classmethod
    def _no_bare_section(cls, values: Any) -> Any:
        return refuse_bare_sections(values, "teacher", "augmentation")

    @model_validator(mode="after")
    def _has_one_beginning(self) -> Self:
        if self.start and self.backbone:
            raise ValueError("give either start, to train a verifier further, or backbone, to train a new one")
        if "head" in self.model_fields_set and not self.backbone:
            raise ValueError("head shapes a new verifier, and so needs a backbone section")
        return self

    def portable(self) -> dict[str, Any]:
        """The settings without this machine's paths or a server's address, for a bundle to carry."""
        files = {"train", "dev"}
        apart: dict[str, Any] = {"ontology": True, "word_lists": True, "start": True, "augmentation": {"wordnet"}}
        settings = self.model_dump(exclude={"data": files, "teacher": files, **apart})
        if self.backbone and Path(self.backbone.model).is_absolute():
            settings["backbone"]["model"] = Path(self.backbone.model).name
        return settings


def read_job(path: Path) -> Job | VerifierJob:
    return check_job(read_values(path), path, f"{path} is not a valid job")


def check_job(values: dict[str, Any], path: Path, complaint: str) -> Job | VerifierJob:
    """A job that names no kind trains a scorer."""
    if "kind" in values:
        return check_settings(values, VerifierJob, path, complaint)
    return check_settings(values, Job, path, complaint)
