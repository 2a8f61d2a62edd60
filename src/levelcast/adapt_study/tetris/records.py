"""The record of a game: a JSON file with its trace and the player's rating."""

from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, StringConstraints

from levelcast.adapt_study.record_file import Rating, read_record_folder
from levelcast.adapt_study.tetris.helped_game import HelpedGame
from levelcast.core.documents import Model, validate
from levelcast.core.files import write_json
from levelcast.core.formats import ARCADE_RECORD_FORMAT
from levelcast.core.seeds import stable_hash
from levelcast.games.arcade.tetris.board import COLUMNS, ROWS
from levelcast.games.arcade.tetris.pieces import NAMES
from levelcast.games.arcade.tetris.state import FEATURES, NUMBERS, TOP_ROWS

GAMES = (1, 2, 3, 4)
HELPED_GAMES = (2, 4)

_PIECES = ("piece", "next_piece")

Piece = Literal["I", "O", "T", "S", "Z", "J", "L"]
Count = Annotated[int, Field(ge=0, lt=2**53)]
Change = Annotated[int, Field(ge=-ROWS * COLUMNS, le=ROWS * COLUMNS)]
Row = Annotated[str, StringConstraints(pattern=rf"^[.#]{{{COLUMNS}}}$")]


class Step(Model):
    """One piece. docs/adapt-tetris.md explains each key."""

    piece: Piece
    next_piece: Piece
    row: Annotated[int, Field(ge=0, lt=ROWS)]
    column: Annotated[int, Field(ge=0, lt=COLUMNS)]
    rotation: Annotated[int, Field(ge=0, le=3)]
    points: Count
    best_points: Count
    score: Count
    lines: Count
    level: Count
    height: Annotated[int, Field(ge=0, le=ROWS)]
    merit_lost: Count
    holes_made: Change
    roughness_made: Change
    rows_too_high: Change
    ticks: Count
    presses: Count
    first_key: Count
    last_key: Count
    net_first_key: Count
    net_last_key: Count
    top_rows: Annotated[tuple[Row, ...], Field(min_length=TOP_ROWS, max_length=TOP_ROWS)]
    chosen: bool

    def features(self) -> list[int]:
        values = dict(self) | {name: NAMES.index(getattr(self, name)) for name in _PIECES}
        cells = [int(cell == "#") for cell in "".join(self.top_rows)]
        return [values[name] for name in NUMBERS] + cells


class TetrisRecord(Model):
    format: int
    participant: Annotated[str, StringConstraints(min_length=1, max_length=200)]
    number: Annotated[int, Field(ge=GAMES[0], le=GAMES[-1])] | None  # None outside the blind study
    seed: NonNegativeInt
    helped: bool
    tier: str | None
    finished: bool
    rating: Rating | None
    steps: tuple[Step, ...]

    @classmethod
    def of(
        cls, game: HelpedGame, *, participant: str, number: int | None, rating: int | None = None
    ) -> Self:
        rows = enumerate(game.trace().tolist())
        document = {
            "format": ARCADE_RECORD_FORMAT,
            "participant": participant,
            "number": number,
            "seed": game.seed,
            "helped": game.helped,
            "tier": game.tier,
            "finished": game.over,
            "rating": rating,
            "steps": [_step(row) | {"chosen": index in game.chosen} for index, row in rows],
        }
        return validate(cls, document)

    def rated(self, rating: int | None) -> Self:
        return validate(type(self), dict(self) | {"rating": rating})

    @property
    def key(self) -> tuple[str, int | None, int]:
        return self.participant, self.number, self.seed

    @property
    def score(self) -> int:
        return self.steps[-1].score if self.steps else 0

    def trace(self) -> np.ndarray:
        """As the game gave it."""
        rows = [step.features() for step in self.steps]
        return np.array(rows, np.int64).reshape(-1, len(FEATURES))


def write_record(folder: Path, record: TetrisRecord) -> Path:
    """Writing the same game again, say with its rating, replaces its file."""
    path = folder / f"{stable_hash(*record.key):016x}.json"
    write_json(path, record.model_dump(mode="json"))
    return path


def read_records(folder: Path) -> tuple[list[TetrisRecord], list[str]]:
    return read_record_folder(TetrisRecord, folder, game_of=lambda record: record.key)


def _step(features: list[int]) -> dict[str, object]:
    numbers = dict(zip(NUMBERS, features, strict=False))
    cells = np.reshape(features[len(NUMBERS) :], (TOP_ROWS, COLUMNS))
    return {
        **numbers,
        **{name: NAMES[numbers[name]] for name in _PIECES},
        "top_rows": ["".join(".#"[cell] for cell in row) for row in cells],
    }
