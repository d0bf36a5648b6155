"""Reads a YAML file of settings, and names every mistake in it before any work starts."""

import difflib
import os
from collections.abc import Hashable
from pathlib import Path
from string import Template
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError, ValidationInfo, model_validator

from clinsts.errors import ClinstsError


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _knows_every_key(cls, values: Any) -> Any:
        keys = values if isinstance(values, dict) else ()
        if unknown := [_unknown(str(key), list(cls.model_fields)) for key in keys if key not in cls.model_fields]:
            raise ValueError("; ".join(unknown))
        return values


Settings = TypeVar("Settings", bound=Section)


def read_values(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            values = yaml.load(file, _Loader)
    except yaml.YAMLError as error:
        raise ClinstsError(f"{path} is not valid YAML: {error}") from None
    if not isinstance(values, dict):
        raise ClinstsError(f"{path} holds no settings. It needs lines of 'key: value', as the files in jobs/ have.")
    return values


def check_settings(values: dict[str, Any], kind: type[Settings], path: Path, complaint: str) -> Settings:
    """Relative paths in `values` start at the folder of `path`."""
    try:
        return kind.model_validate(values, context=path.resolve().parent)
    except ValidationError as error:
        raise ClinstsError("\n  ".join([f"{complaint}:", *map(_describe, error.errors())])) from None


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        """Refuses a repeated key, of which PyYAML would silently keep the last."""
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _unknown(key: str, known: list[str]) -> str:
    near = difflib.get_close_matches(key.lower(), known, n=1)
    return f"unknown key '{key}' ({f'did you mean {near[0]!r}?' if near else 'the keys are ' + ', '.join(known)})"


def _describe(error: Any) -> str:
    place = ".".join(map(str, error["loc"]))
    if error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        problem = "this key is required"
    elif error["type"] == "model_type":
        problem = f"found {error['input']!r}; this is a section, with keys of its own"
    else:
        problem = f"found {error['input']!r}; {error['msg'][0].lower()}{error['msg'][1:]}"
    return f"{place}: {problem}" if place else problem


def _expanded(name: str) -> str:
    template = Template(name)
    for variable in template.get_identifiers():
        if not os.environ.get(variable):
            raise ValueError(f"the environment variable {variable} is not set")
    return template.safe_substitute(os.environ)


def _file_name(name: str, info: ValidationInfo) -> str:
    # A relative value of a variable was typed in a shell, so it starts from there and not from the job file.
    folder = Path() if name.startswith("$") else info.context or Path()
    name = _expanded(name)
    return name if "://" in name else str((folder / Path(name).expanduser()).resolve())


def _folder_or_name(name: str, info: ValidationInfo) -> str:
    path = _file_name(name, info)
    return path if name.startswith((".", "~")) or Path(path).exists() else _expanded(name)


FileName = Annotated[str, AfterValidator(_file_name)]
"""A URI, or a path from the job file's folder. `$NAME` is an environment variable."""
FolderOrName = Annotated[str, AfterValidator(_folder_or_name)]
"""A `FileName` if there is such a file, and otherwise a name such as a hub model's."""
