"""The `Game` interface. `capabilities` lists what a game may add to it.

A game object holds only rules. Its methods act on a batch: many attempts at one level, in whatever
form the game likes. Shapes use n for the attempts and m for all their legal moves together.

Example:
    game = registry.load_game("match3")
    level = game.load_level(Path("levels/01-first-bite.yaml"))
    batch = game.reset(level, np.arange(100, dtype=np.uint64))
    while len((moves := game.legal_moves(batch)).codes):
        game.step(batch, moves.pick(np.random.random(100)))
    pass_rate = np.mean(game.outcome(batch).ending == Ending.WON)
"""

import math
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any, Protocol, TypeAlias

import numpy as np

from levelcast.core.seeds import Seeds

Batch: TypeAlias = Any

WAIT = -1
"""The move that leaves an attempt as it is."""

LONGEST_ATTEMPT = 300
"""The moves after which an agent gives up at a level that has no limit."""

CELL_COLUMNS = ("from_row", "from_column", "to_row", "to_column")
"""The columns that hold a move in a table."""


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
    """What a player sees, copied from the batch. A missing name stands for zeros."""

    layers: dict[str, np.ndarray]  # uint8 (n, rows, columns) each; at least one
    counters: dict[str, np.ndarray] = field(default_factory=dict)  # int32 (n,) each


@dataclass(frozen=True)
class Moves:
    """Attempt i may play `codes[offsets[i]:offsets[i + 1]]`: none exactly when it has ended."""

    codes: np.ndarray  # int32 (m,), non-negative, in the game's own numbering
    offsets: np.ndarray  # int64 (n + 1,)

    @property
    def counts(self) -> np.ndarray:
        """The number of legal moves of each attempt, (n,)."""
        return self.offsets[1:] - self.offsets[:-1]

    @property
    def owners(self) -> np.ndarray:
        """The attempt that each move belongs to, (m,)."""
        return np.repeat(np.arange(len(self.offsets) - 1), self.counts)

    def pick(self, fractions: np.ndarray) -> np.ndarray:
        """A move or `WAIT` for each attempt, (n,). Uniform `fractions` (n,) give random play."""
        indices = self.offsets[:-1] + (fractions * self.counts).astype(np.int64)
        return np.append(self.codes, np.int32(WAIT))[np.where(self.counts > 0, indices, -1)]


@dataclass(frozen=True)
class Outcome:
    ending: np.ndarray  # uint8 (n,), each an `Ending`
    score: np.ndarray  # integers (n,), zero if the game has no score
    shuffles: np.ndarray  # integers (n,), zero if the game never shuffles


class Level(Protocol):
    @property
    def id(self) -> str:
        """The file's name without its extension."""

    @property
    def version(self) -> str:
        """A hash of the playable content: comments and layout do not change it."""

    @property
    def move_limit(self) -> int | None:
        """None where players may go on for as long as they like."""


class Game(Protocol):
    name: str
    rules_version: int  # changes only when behaviour does
    level_suffixes: tuple[str, ...]
    layers: tuple[Layer, ...]
    counters: tuple[Counter, ...]

    def load_level(self, path: Path) -> Level:
        """Raises `LevelcastError` for a file that is not a playable level."""

    def reset(self, level: Any, seeds: Seeds) -> Batch:
        """Start an attempt for each seed, uint64 (n,), from which all its randomness follows."""

    def legal_moves(self, batch: Batch) -> Moves: ...

    def step(self, batch: Batch, codes: np.ndarray) -> None:
        """Play one move in each attempt, in place.

        Args:
            codes: int32 (n,), each a legal move of its attempt or `WAIT`.

        Raises:
            ValueError: A move is illegal. No attempt has changed.
        """

    def observe(self, batch: Batch) -> Observation: ...

    def outcome(self, batch: Batch) -> Outcome: ...


@dataclass(frozen=True)
class Positions:
    """A network's whole input, in play and in training: n states with their m legal moves."""

    observation: Observation
    moves: Moves
    cells: np.ndarray | None  # uint8 (m, 4), or None for a game without `MoveCells`
    features: np.ndarray  # uint8 (m, features), with no columns for a game without `MoveFeatures`


def positions_of(game: Game, batch: Batch, moves: Moves) -> Positions:
    # `isinstance` would find these capabilities too, but takes longer than a small batch's step.
    cells = game.move_cells(batch, moves) if hasattr(game, "move_cells") else None
    if hasattr(game, "move_features") and hasattr(game, "describe_moves"):
        features = game.describe_moves(batch, moves)
    else:
        features = np.zeros((len(moves.codes), 0), np.uint8)
    return Positions(game.observe(batch), moves, cells, features)


def moves_allowed(level: Level) -> float:
    return level.move_limit or math.inf


def cell_name(row: int, column: int) -> str:
    """As in a spreadsheet: A1 is at the top left, and B1 to its right."""
    return f"{column_name(column)}{row + 1}"


def column_name(column: int) -> str:
    rounds, letter = divmod(column, 26)
    return (column_name(rounds - 1) if rounds else "") + chr(ord("A") + letter)
