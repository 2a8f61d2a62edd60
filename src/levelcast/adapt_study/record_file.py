"""The file that holds one person's game in the arcade."""

from pathlib import Path
from typing import TypeVar

from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.formats import ARCADE_RECORD_FORMAT, require_format

Record = TypeVar("Record", bound=Model)


def read_record_file(model: type[Record], path: Path) -> Record:
    document = read_json(path)
    remedy = "Move it out of this folder"
    require_format(document.get("format"), ARCADE_RECORD_FORMAT, path, remedy=remedy)
    return validate(model, document, file=path)


def merge_copy(first: Record, copy: Record, path: Path) -> Record:
    """Two records of one game may differ only in that one was saved before its `rating`."""
    rated = first.model_copy(update={"rating": dict(first)["rating"] or dict(copy)["rating"]})
    if copy not in (rated, rated.model_copy(update={"rating": None})):
        problem = "differs from another record of the same game"
        raise LevelcastError(problem, file=path, remedy="Keep one of the two")
    return rated
