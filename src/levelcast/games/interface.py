"""What every game provides. `capabilities` lists what a game may add."""

from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np

from levelcast.core.seeds import Seeds

# What every game provides. `capabilities` lists what a game may add.
#
# A game object holds only rules. Its methods act on a batch: many attempts at one level, in
# whatever form the game likes. Shapes below use n for attempts and m for their legal moves.


Batch: TypeAlias = Any

WAIT = -1
"""The move that leaves an attempt as it is."""


class Ending(IntEnum):
    PLAYING = 0
    WON = 1
    OUT_OF_MOVES = 2
    NO_LEGAL_MOVE = 3
    LOW_SCORE = 4  # the goals were met, but with too few points
    HAZARD = 5  # something on the board ended the attempt


@dataclass(frozen=True)
class Layer:
    """A number in `range(size)` for each cell. Zero should be the commonest, "nothing here"."""

    name: str
    size: int
    interchangeable: bool = False  # non-zero labels matter only by being equal, as colours do
    logged: bool = True  # False where the level and the logged layers imply it


@dataclass(frozen=True)
class Counter:
    """A non-negative number for the whole board."""

    name: str
    is_goal: bool = False  # counts what a goal still needs


@dataclass(frozen=True)
class Observation:
    """What a player sees, copied from the batch. A missing name stands for zeros.

    layers: uint8 (n, rows, columns) each, at least one. counters: int32 (n,) each.
    """

    layers: dict[str, np.ndarray]
    counters: dict[str, np.ndarray] = field(default_factory=dict)


@dataclass(frozen=True)
class Moves:
    """Attempt i may play `codes[offsets[i]:offsets[i + 1]]`: none exactly when it has ended.

    codes: int32 (m,), non-negative, in the game's own numbering. offsets: int64 (n + 1,).
    """

    codes: np.ndarray
    offsets: np.ndarray

    @property
    def counts(self) -> np.ndarray:
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owners(self) -> np.ndarray:
        """The attempt that each move belongs to, (m,)."""
        return np.repeat(np.arange(len(self.offsets) - 1), self.counts)


@dataclass(frozen=True)
class Outcome:
    """ending: `Ending` as uint8 (n,). score, shuffles: integers (n,), zero if the game has none."""

    ending: np.ndarray
    score: np.ndarray
    shuffles: np.ndarray


class Level(Protocol):
    @property
    def id(self) -> str:
        """The file's name without its extension."""

    @property
    def version(self) -> str:
        """A hash of the playable content: comments and layout do not change it."""

    @property
    def move_limit(self) -> int: ...


class Game(Protocol):
    name: str
    rules_version: int  # changes only when behaviour does
    level_suffixes: tuple[str, ...]
    layers: tuple[Layer, ...]
    counters: tuple[Counter, ...]

    def load_level(self, path: Path) -> Level:
        """Raises `LevelcastError` for a file that is not a playable level."""

    def reset(self, level: Any, seeds: Seeds) -> Batch:
        """Start one attempt per seed. All of an attempt's luck follows from its seed."""

    def legal_moves(self, batch: Batch) -> Moves: ...

    def step(self, batch: Batch, codes: np.ndarray) -> None:
        """Play one move, or `WAIT`, in each attempt, in place. codes: int32 (n,).

        An illegal move raises `ValueError` and changes no attempt.
        """

    def observe(self, batch: Batch) -> Observation: ...

    def outcome(self, batch: Batch) -> Outcome: ...


# How cells are written down, whatever the game.


CELL_COLUMNS = ("from_row", "from_column", "to_row", "to_column")
"""A move, in a table."""


def cell_name(row: int, column: int) -> str:
    """As in a spreadsheet: A1 is at the top left, and B1 to its right."""
    return f"{column_name(column)}{row + 1}"


def column_name(column: int) -> str:
    rounds, letter = divmod(column, 26)
    return (column_name(rounds - 1) if rounds else "") + chr(ord("A") + letter)


# All that a network may know about a batch, in play and in training alike.


@dataclass(frozen=True)
class Positions:
    """n states of one level with their m legal moves.

    cells: uint8 (m, 4), or None for a game without `MoveCells`.
    features: uint8 (m, features), with no columns for a game without `MoveFeatures`.
    """

    observation: Observation
    moves: Moves
    cells: np.ndarray | None
    features: np.ndarray


def positions_of(game: Game, batch: Batch, moves: Moves) -> Positions:
    # As `isinstance` would find the capabilities, but that takes longer than a small batch's step.
    cells = game.move_cells(batch, moves) if hasattr(game, "move_cells") else None
    if hasattr(game, "move_features") and hasattr(game, "describe_moves"):
        features = game.describe_moves(batch, moves)
    else:
        features = np.zeros((len(moves.codes), 0), np.uint8)
    return Positions(game.observe(batch), moves, cells, features)
