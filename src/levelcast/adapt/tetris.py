"""A game of Tetris with skill-based help, and its record."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, StringConstraints

from levelcast.adapt import tetris_rules
from levelcast.adapt.records import Rating, read_record_folder
from levelcast.adapt.skill import RATES, SkillHelp, SkillModel
from levelcast.adapt.tetris_rules import (
    CELLS,
    COLUMNS,
    FEATURES,
    NAMES,
    NUMBERS,
    PIECES,
    ROWS,
    STATE,
    TOP_ROWS,
    Key,
    piece_merits,
)
from levelcast.core.documents import Model, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import write_json
from levelcast.core.formats import ARCADE_RECORD_FORMAT
from levelcast.core.seeds import generator, stable_hash

# One game of Tetris.


ALL_KEYS = sum(Key)
_CELL_NAMES = np.array([".", *NAMES])
_DRAWN_AT_ONCE = 256


class Tetris:
    """The seed fixes every piece. A subclass may put others in their place, in `choose_next`."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.state = np.zeros(1, STATE)
        self._now = self.state[0]
        self._last_step = self.state["step"].view(np.int64)
        self._steps: list[np.ndarray] = []
        self._luck = generator(seed, "tetris pieces")
        self._drawn: list[int] = []
        tetris_rules.start(self.state, self._draw())
        self._now["next_piece"] = self._draw()

    @property
    def over(self) -> bool:
        return bool(self._now["over"])

    @property
    def score(self) -> int:
        return int(self._now["score"])

    @property
    def pieces(self) -> int:
        """How many have been placed."""
        return len(self._steps)

    def advance(self, ticks: Iterable[int]) -> None:
        """Play a tick for each sum of keys that are down. Ticks after the end do nothing."""
        ticks = list(ticks)
        for keys in ticks:
            if not 0 <= keys <= ALL_KEYS:
                raise LevelcastError(f"{keys} is no sum of keys", remedy=f"Send 0 to {ALL_KEYS}")
        for keys in ticks:
            if not self.over and tetris_rules.press(self.state, int(keys)):
                self.deal()

    def deal(self) -> None:
        """After a piece has locked, trace it and show a new next piece."""
        self._steps.append(self._last_step.copy())
        if not self.over:
            # Drawn even if it is replaced, so that the pieces after it stay the same.
            self._now["next_piece"] = self.choose_next(self._draw(), self._steps[-1])

    def choose_next(self, drawn: int, step: np.ndarray) -> int:
        """The piece to show next, given the seed's own and the trace's newest row."""
        return drawn

    def piece_merits(self, *, look_ahead: bool) -> list[int]:
        return piece_merits(self._now["board"], self._now["piece"], look_ahead).tolist()

    def trace(self) -> np.ndarray:
        """A row of FEATURES for each piece placed."""
        return np.array(self._steps, np.int64).reshape(-1, len(FEATURES))

    def frame(self) -> dict[str, Any]:
        """All that a player sees. A cell is its row, from the top, and its column."""
        now = self._now
        level, ghost_row = tetris_rules.outlook(self.state)
        cells = CELLS[now["piece"], now["rotation"]][: 0 if self.over else None]
        return {
            "board": ["".join(row) for row in _CELL_NAMES[now["colours"]]],
            "piece": NAMES[now["piece"]],
            "cells": np.add(cells, (now["row"], now["column"])).tolist(),
            "ghost": np.add(cells, (ghost_row, now["column"])).tolist(),
            "next": None if self.over else NAMES[now["next_piece"]],
            "next_cells": [] if self.over else CELLS[now["next_piece"], 0].tolist(),
            "score": self.score,
            "lines": int(now["lines"]),
            "level": level,
            "over": self.over,
        }

    def _draw(self) -> int:
        if not self._drawn:
            self._drawn = self._luck.integers(PIECES, size=_DRAWN_AT_ONCE).tolist()
        return self._drawn.pop()


# Tetris with skill-based help, for a person or a simulated player.


_HEIGHT = FEATURES.index("height")


def columns_of(features: Sequence[str]) -> np.ndarray:
    """Where the named features are in a trace."""
    for name in (name for name in features if name not in FEATURES):
        remedy = "Use a model that was fitted to games of Tetris"
        raise LevelcastError(f"Tetris has no feature {name!r}", place="features", remedy=remedy)
    return np.array([FEATURES.index(name) for name in features])


def stack_is_high(step: np.ndarray) -> bool:
    """A verdict waits for the stack to pass a third of the board."""
    return bool(3 * step[_HEIGHT] > ROWS)


class HelpedGame(Tetris):
    """Without a model it is the plain game. `frame` never shows which it is."""

    def __init__(
        self,
        seed: int,
        model: SkillModel | None = None,
        *,
        rates: Sequence[float] = RATES,
        reclassify: int | None = None,
        look_ahead: bool = True,
    ) -> None:
        super().__init__(seed)
        self.verdicts: list[tuple[int, str]] = []  # each new tier, with the pieces placed by then
        self.chosen: list[int] = []  # the pieces that help chose, as rows of the trace
        self._look_ahead = look_ahead
        self._help: SkillHelp | None = None
        if model:
            luck = stable_hash(seed, "tetris help")
            self._help = SkillHelp(model, seed=luck, rates=rates, reclassify=reclassify)
        self._columns = columns_of(model.features if model else ())

    @property
    def helped(self) -> bool:
        """Whether help is on, even if none has been given."""
        return self._help is not None

    @property
    def tier(self) -> str | None:
        return self.verdicts[-1][1] if self.verdicts else None

    def choose_next(self, drawn: int, step: np.ndarray) -> int:
        if self._help is None:
            return drawn
        self._help.observe(step[self._columns].tolist(), ready=stack_is_high(step))
        if (tier := self._help.tier) and tier != self.tier:
            self.verdicts.append((self.pieces, tier))
        if not self._help.should_help():
            return drawn
        self.chosen.append(self.pieces + 1)
        return self._help.pick(self.piece_merits(look_ahead=self._look_ahead))


# The record of a game: a JSON file with its trace and the player's rating.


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


def write_tetris_record(folder: Path, record: TetrisRecord) -> Path:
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
