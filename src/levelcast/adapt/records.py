"""The files that hold people's games in the arcade, one game in each."""

from abc import abstractmethod
from pathlib import Path
from typing import Annotated, Self

from pydantic import Field

from levelcast.core.documents import Model, read_json, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order, write_json
from levelcast.core.formats import ARCADE_RECORD_FORMAT, require_format

ARCADE_GAMES = ("tetris", "shooter")
ARCADE_RECORDS = "data/arcade"  # where a study keeps the records, in a folder for each game
RECLASSIFY = 3  # the recent cases that vote again on a Tetris player's tier

Rating = Annotated[int, Field(ge=1, le=5, strict=True)]


class ArcadeRecord(Model):
    """A subclass declares the keys, among them `format` and `rating`."""

    @property
    @abstractmethod
    def name(self) -> str:
        """Of its file. It is the same for every record of one game."""

    def rated(self, rating: int | None) -> Self:
        return validate(type(self), dict(self) | {"rating": rating})

    def write(self, folder: Path) -> Path:
        """Writing the same game again, say with its rating, replaces its file."""
        write_json(path := folder / f"{self.name}.json", self.model_dump(mode="json"))
        return path

    @classmethod
    def read(cls, path: Path) -> Self:
        document, remedy = read_json(path), "Move it out of this folder"
        require_format(document.get("format"), ARCADE_RECORD_FORMAT, path, remedy=remedy)
        return validate(cls, document, file=path)

    @classmethod
    def read_folder(cls, folder: Path) -> tuple[list[Self], list[str]]:
        """The sound records, a copy counting once, and a message for each file that is not one."""
        records: dict[str, Self] = {}
        faults = []
        for path in record_files(folder):
            try:
                record = cls.read(path)
                records[record.name] = records.get(record.name, record)._merged(record, path)
            except LevelcastError as error:
                faults.append(str(error))
        return list(records.values()), faults

    def _merged(self, copy: Self, path: Path) -> Self:
        """Two records of one game may differ only in that one was saved before its rating."""
        merged = self.model_copy(update={"rating": dict(self)["rating"] or dict(copy)["rating"]})
        if copy not in (merged, merged.model_copy(update={"rating": None})):
            problem = "differs from another record of the same game"
            raise LevelcastError(problem, file=path, remedy="Keep one of the two")
        return merged


def record_files(folder: Path) -> list[Path]:
    """A missing folder holds none."""
    return sorted(folder.glob("[!.]*.json"), key=lambda path: natural_order(path.name))
