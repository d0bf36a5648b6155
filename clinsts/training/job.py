"""What a job file may say. A section that is left out is a stage that is switched off."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from clinsts.models.protocol import DEDUP_THRESHOLD, MAX_SCORE
from clinsts.training.job_file import FileName, FolderOrName, Section

Count = Annotated[int, Field(ge=1, strict=True)]
Seed = Annotated[int, Field(ge=0, lt=2**32, strict=True)]
Share = Annotated[float, Field(ge=0, le=1)]
Rate = Annotated[float, Field(gt=0, le=1)]
Weight = Annotated[float, Field(ge=0)]

_LI_STEPS, _LI_CHECKPOINT_STEPS = 3598, 200


class PairFile(Section):
    pairs: FileName
    gold: FileName | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, value: Any) -> Any:
        return {"pairs": value} if isinstance(value, str) else value


PairFiles = Annotated[list[PairFile], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


class Data(Section):
    train: Annotated[PairFiles, Field(min_length=1)]
    dev: PairFiles = Field(default_factory=list)
    unlabelled: PairFiles = Field(default_factory=list)
    holdout: Annotated[float, Field(ge=0, le=0.5)] = 0.1
    test_split: Annotated[float, Field(ge=0, le=0.5)] = 0.0
    tablets_only: bool = False
    encoding: str = "utf-8"


class Encoder(Section):
    model: FolderOrName = "albert/albert-base-v2"
    max_length: Annotated[int, Field(ge=8)] = 64
    lowercase: bool | None = None  # None leaves it to the model's tokenizer


class Schedule(Section):
    steps: Count | None = None
    epochs: Count | None = None
    batch_size: Count = 32
    learning_rate: Rate = 2e-5
    warmup: Share = 0.1
    validate_every: Count | None = None

    @model_validator(mode="after")
    def _has_one_length(self) -> Self:
        if (self.steps is None) == (self.epochs is None):
            raise ValueError("give either steps or epochs")
        return self

    def total_steps(self, examples: int) -> int:
        return self.steps or (self.epochs or 0) * math.ceil(examples / self.batch_size)

    def rate_at(self, step: int, steps: int) -> float:
        """Rises in a line through the warm-up, then falls in a line towards zero. Steps count from 1."""
        warmup = max(1, round(self.warmup * steps))
        return self.learning_rate * min(step / warmup, (steps - step + 1) / (steps - warmup + 1))


class Teacher(Schedule):
    train: Annotated[PairFiles, Field(min_length=1)]
    dev: PairFiles = Field(default_factory=list)
    seed: Seed = 0  # apart from the job's, so that runs over several seeds share one teacher


class Eda(Section):
    factor: Count = 10
    wordnet: FileName | None = None


class Ensemble(Section):
    kind: Literal["single", "checkpoints", "average", "seeds"] = "checkpoints"
    size: Count = 5
    every: Count | None = None

    def checkpoints(self, steps: int) -> list[int]:
        """The last `size` steps at Li's interval, which shrinks in proportion for a run shorter than theirs."""
        usual = self.every or min(_LI_CHECKPOINT_STEPS, round(_LI_CHECKPOINT_STEPS * steps / _LI_STEPS))
        every = max(1, min(usual, steps // self.size))
        return sorted(range(steps, 0, -every)[: self.size])


class Graph(Section):
    alpha: Share = 0.5
    beta: Share = 0.5
    class_share: Share = 0.75
    neighbours: Count | None = 8
    features: Literal["paper", "extended"] = "extended"
    layers: Count = 2
    size: Count = 128
    steps: Count = 100
    learning_rate: Rate = 0.001
    blend: bool = True
    baselines: bool = False


class Cotraining(Schedule):
    iterations: Count = 5
    gamma_backbone: Weight = 0.5
    gamma_graph: Weight = 0.5


class Compute(Section):
    """Where and how a job runs. Of this, only the precision that it comes to is part of a stage's key."""

    workers: Count = 1
    cpus_per_worker: Count | None = None
    gpu: bool = False
    mixed_precision: bool = True
    snapshot_seconds: Weight = 300
    restarts: Annotated[int, Field(ge=0)] = 3


def refuse_bare_sections(values: Any, *names: str) -> Any:
    """YAML reads "eda:" as null, which would switch off the stage that its writer meant to switch on."""
    for name in names:
        if isinstance(values, dict) and values.get(name, {}) is None:
            raise ValueError(f"{name} has nothing under it; write '{name}: {{}}' for its defaults, or remove it")
    return values


class Job(Section):
    data: Data
    student: Schedule
    seed: Seed = 0
    ontology: FolderOrName | None = None
    backbone: Encoder = Encoder()
    teacher: Teacher | None = None
    eda: Eda | None = None
    ensemble: Ensemble = Ensemble(kind="single")
    graph: Graph | None = None
    cotraining: Cotraining | None = None
    default_share: Share = 0.0
    dedup_threshold: Annotated[float, Field(ge=0, le=MAX_SCORE)] = DEDUP_THRESHOLD
    compute: Compute = Compute()

    @model_validator(mode="before")
    @classmethod
    def _no_bare_section(cls, values: Any) -> Any:
        return refuse_bare_sections(values, "teacher", "eda", "graph", "cotraining")

    @model_validator(mode="after")
    def _stages_fit_together(self) -> Self:
        if self.cotraining and not self.graph:
            raise ValueError("cotraining needs a graph section")
        if self.cotraining and not (self.data.unlabelled or self.data.test_split):
            raise ValueError("cotraining needs target pairs: set data.unlabelled, which `clinsts mine` can write")
        if self.graph and not self.data.holdout:
            raise ValueError("a graph needs data.holdout above 0, to choose its weight and its iteration on")
        return self

    def portable(self) -> dict[str, Any]:
        """The settings without this machine's paths or a server's address, for a bundle to carry."""
        files = {"train", "dev", "unlabelled"}
        settings = self.model_dump(exclude={"data": files, "teacher": files, "eda": {"wordnet"}, "ontology": True})
        if Path(self.backbone.model).is_absolute():
            settings["backbone"]["model"] = Path(self.backbone.model).name
        return settings
