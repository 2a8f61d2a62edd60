"""YAML and JSON documents, checked against a model, with errors that a person can act on."""

import difflib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text

T = TypeVar("T")

Share = Annotated[float, Field(gt=0, lt=1)]
# A name is one step of a path and of a dotted key.
Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$")]

_PASTED_SPACE = "\N{NO-BREAK SPACE}"  # what a space becomes in text copied from a web page


class Model(BaseModel):
    """Base of every parameter and file model: immutable, and a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        known = list(cls.model_fields)
        for key in data if isinstance(data, Mapping) else ():
            if key not in known:
                raise ValueError(f"unknown key {key!r}. {suggest(str(key), known)}")
        return data


def suggest(word: str, known: list[str]) -> str:
    """The remedy for a name that is not among `known`."""
    close = difflib.get_close_matches(word.lower(), known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Use one of: {', '.join(known)}."


def validate(model: type[T], data: Any, *, file: Path | str | None = None) -> T:
    """Check `data` against `model`, reporting the first fault by its dotted key."""
    try:
        return TypeAdapter(model).validate_python(data)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(str(part) for part in fault["loc"])
        if fault["type"] == "value_error":
            problem, remedy = str(fault["ctx"]["error"]), ""
        elif fault["type"] == "missing":
            problem, remedy = "this key is missing", "Add it"
        else:
            problem = f"found {fault['input']!r:.60}"
            remedy = fault["msg"].replace("Input should", "It should")
        raise LevelcastError(problem, file=file, place=place, remedy=remedy) from None


class _Loader(yaml.SafeLoader):
    """Refuses a repeated key, of which PyYAML would silently keep the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key {key.value!r} appears twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


def read_yaml(path: Path) -> dict[str, Any]:
    return parse_yaml(read_text(path), path)


def parse_yaml(text: str, path: Path | None = None) -> dict[str, Any]:
    try:
        return _mapping(yaml.load(text.replace(_PASTED_SPACE, " "), _Loader), path)
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        raise LevelcastError(
            f"not valid YAML ({getattr(error, 'problem', None) or str(error).splitlines()[0]})",
            file=path,
            place=f"line {mark.line + 1}" if mark else "",
            remedy="Check the indentation, brackets and quotes there",
        ) from None


def read_json(path: Path) -> dict[str, Any]:
    try:
        return _mapping(json.loads(read_text(path)), path)
    except (ValueError, RecursionError) as error:
        raise LevelcastError(
            f"not valid JSON ({error})", file=path, remedy="Mend it, or export the file again"
        ) from None


def _mapping(document: Any, path: Path | None) -> dict[str, Any]:
    if not isinstance(document, dict):
        raise LevelcastError(
            "holds no keys and values", file=path, remedy="Check that this is the right file"
        )
    return document
