"""A job file with some of its settings changed."""

import copy
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from clinsts.errors import ClinstsError
from clinsts.training.ablation.study import Changes, describe
from clinsts.training.job import Job
from clinsts.training.job_file import read_values
from clinsts.training.verifier.job import VerifierJob, check_job


@dataclass(frozen=True)
class Variant:
    path: Path
    values: dict[str, Any]
    """As the file would hold them."""
    changes: Changes

    @classmethod
    def read(cls, path: Path) -> "Variant":
        return cls(path, read_values(path), {})

    def changed(self, changes: Changes) -> "Variant":
        values = copy.deepcopy(self.values)
        for key, value in changes.items():
            *sections, name = key.split(".")
            place = values
            for section in sections:
                place = place.setdefault(section, {})
                if not isinstance(place, dict):
                    raise ClinstsError(f"Cannot set '{key}': in {self.path}, '{section}' is not a section.")
            place[name] = copy.deepcopy(value)
            if (
                value is None and key in Job.model_fields | VerifierJob.model_fields
            ):  # a stage is switched off by leaving its section out
                del place[name]
        return Variant(self.path, values, self.changes | changes)

    def job(self) -> Job | VerifierJob:
        changes = f" with {describe(self.changes)}" if self.changes else ""
        return check_job(self.values, self.path, f"{self.path}{changes} is not a valid job")

    def to_yaml(self) -> str:
        """A job file that works from any folder. Variables stay unexpanded, since a URI in one may hold a secret."""
        in_use = set(_strings(self.job().model_dump()))

        def anchored(value: Any) -> Any:
            if isinstance(value, dict):
                return {key: anchored(item) for key, item in value.items()}
            if isinstance(value, list):
                return list(map(anchored, value))
            path = str((self.path.parent / value).resolve()) if isinstance(value, str) else None
            return path if path in in_use else value

        return yaml.safe_dump(anchored(self.values), sort_keys=False, allow_unicode=True)


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
