"""YAML and JSON documents, checked against a model, with errors that a person can act on."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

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
from levelcast.core.faults import (
    NAME_PATTERN,
    TruthAsNumberError,
    UnknownKeyError,
    explain,
    respell,
)
from levelcast.core.faults import suggest as suggest
from levelcast.core.files import read_text
from levelcast.core.json_text import load_json
from levelcast.core.limits import MOST_DEPTH, MOST_DOCUMENT_BYTES, MOST_LEVEL_BYTES
from levelcast.core.yaml_text import no_mapping, parse_entries

T = TypeVar("T")

Share = Annotated[float, Field(gt=0, lt=1)]
# A name is one step of a path and of a dotted key.
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]


class Model(BaseModel):
    """Base of every parameter and file model: immutable, and a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_slips(cls, data: Any) -> Any:
        fields = cls.model_fields
        for key, value in data.items() if isinstance(data, Mapping) else ():
            if key not in fields:
                raise UnknownKeyError(key, list(fields))
            if isinstance(value, bool) and fields[key].annotation in (int, float):
                raise TruthAsNumberError(key)
        return data


def validate(model: type[T], data: Any, *, file: Path | str | None = None) -> T:
    """Check `data` against `model`, reporting the first fault by its dotted key.

    Another spelling of a key, a keyword, a number or a date is no fault, if it has one reading.
    """
    adapter, root = TypeAdapter(model), [data]
    for attempt in range(MOST_DEPTH):  # a respelt key brings to light the faults below it
        try:
            return adapter.validate_python(root[0])
        except ValidationError as error:
            faults = error.errors(include_url=False)
        if not attempt:
            root = [_editable(data)]
        if not sum(respell(root, fault) for fault in faults):
            break
    raise explain(faults[0], file)


def _editable(data: Any, depth: int = MOST_DEPTH) -> Any:
    """A copy, as deep as documents go, so that the caller's stays as it is."""
    if depth and isinstance(data, dict):
        return {key: _editable(value, depth - 1) for key, value in data.items()}
    if depth and isinstance(data, list):
        return [_editable(item, depth - 1) for item in data]
    return data


def read_yaml(path: Path) -> dict[str, Any]:
    return parse_yaml(read_text(path, MOST_LEVEL_BYTES), path)


def parse_yaml(text: str, path: Path | None = None) -> dict[str, Any]:
    try:
        return {key: entry.value for key, entry in parse_entries(text).items()}
    except LevelcastError as error:
        raise (error.in_file(path) if path else error) from None


def read_json(path: Path, most_bytes: int = MOST_DOCUMENT_BYTES) -> dict[str, Any]:
    try:
        document = load_json(read_text(path, most_bytes).rstrip() or "null")
        if not isinstance(document, dict):
            raise no_mapping()
    except LevelcastError as error:
        raise error.in_file(path) from None
    return document
