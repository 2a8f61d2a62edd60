"""The files that hold people's games in the arcade, one game in each."""

from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import Field

from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.core.formats import ARCADE_RECORD_FORMAT, require_format

Record = TypeVar("Record", bound=Model)
Rating = Annotated[int, Field(ge=1, le=5, strict=True)]


def record_files(folder: Path) -> list[Path]:
    """A missing folder holds none."""
    return sorted(folder.glob("[!.]*.json"), key=lambda path: natural_order(path.name))


def read_record_file(model: type[Record], path: Path) -> Record:
    document = read_json(path)
    remedy = "Move it out of this folder"
    require_format(document.get("format"), ARCADE_RECORD_FORMAT, path, remedy=remedy)
    return validate(model, document, file=path)


def read_record_folder(
    model: type[Record], folder: Path, *, game_of: Callable[[Record], Hashable]
) -> tuple[list[Record], list[str]]:
    """The sound records, a copy counting once, and a message for each file that is not one."""
    records: dict[Hashable, Record] = {}
    faults = []
    for path in record_files(folder):
        try:
            record = read_record_file(model, path)
            game = game_of(record)
            records[game] = _merge_copy(records.get(game, record), record, path)
        except LevelcastError as error:
            faults.append(str(error))
    return list(records.values()), faults


def _merge_copy(first: Record, copy: Record, path: Path) -> Record:
    """Two records of one game may differ only in that one was saved before its `rating`."""
    rated = first.model_copy(update={"rating": dict(first)["rating"] or dict(copy)["rating"]})
    if copy not in (rated, rated.model_copy(update={"rating": None})):
        problem = "differs from another record of the same game"
        raise LevelcastError(problem, file=path, remedy="Keep one of the two")
    return rated


RECLASSIFY = 3  # the recent cases that vote again on a Tetris player's tier
ARCADE_GAMES = ("tetris", "shooter")
ARCADE_RECORDS = "data/arcade"  # where a study keeps people's games, in a folder for each of those
