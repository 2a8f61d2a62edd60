"""Optional additions to the `Game` interface, and the features that need each.

A game has a capability if it has the members. Shapes use n for attempts and m for legal moves.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar, runtime_checkable

import numpy as np

from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import Seeds
from levelcast.games.interface import Batch, Game, Level, Moves, Observation

Capability = TypeVar("Capability")


@runtime_checkable
class Searchable(Protocol):
    def copy(self, batch: Batch, rows: np.ndarray, seeds: Seeds) -> Batch:
        """Copy the attempts at `rows` (k,), which may repeat, and reseed them with `seeds` (k,).

        Deal afresh whatever a player cannot see, or agents that search would know it.
        """

    def playout(self, batch: Batch) -> int:
        """Finish every attempt with random legal moves; returns how many were played in all."""


@runtime_checkable
class GoalProgress(Protocol):
    def goals_left(self, batch: Batch) -> np.ndarray:
        """The share of the goals still to do, float (n,): at most 1, and 0 once they are met."""


class Trials(NamedTuple):
    """What each of k moves led to."""

    score: np.ndarray
    goals_left: np.ndarray


def try_moves(game: Any, batch: Batch, rows: np.ndarray, codes: np.ndarray, seeds: Seeds) -> Trials:
    """Plays each move on a reseeded copy of its attempt. Needs `Searchable` and `GoalProgress`."""
    # By its class, since a wrapper hands on its rules' members but has batches of its own.
    shortcut = getattr(type(game), "trials_without_copies", None)
    if shortcut and (trials := shortcut(game, batch, rows, codes, seeds)):
        return trials
    copies = game.copy(batch, rows, seeds)
    game.step(copies, codes)
    return Trials(game.outcome(copies).score, game.goals_left(copies))


@runtime_checkable
class ExtraMoves(Protocol):
    def add_moves(self, batch: Batch, counts: np.ndarray) -> None:
        """Raise each limit by `counts` (n,), reviving the attempts that ran out of moves."""


@runtime_checkable
class Boosters(Protocol):
    def with_boosters(self, level: Any, boosters: dict[str, int]) -> Level:
        """The level for a player who brings boosters, given as a count for each name."""


@runtime_checkable
class MoveCells(Protocol):
    def move_cells(self, batch: Batch, moves: Moves) -> np.ndarray:
        """The row and column that each move starts from, then those it goes to: uint8 (m, 4)."""


@dataclass(frozen=True)
class Route:
    """The cells, as (row, column), that a piece passes. Between two that do not touch it jumps."""

    cells: list[tuple[int, int]]
    new: bool = False  # it enters the board at the first


@dataclass(frozen=True)
class Effect:
    """What a special does: a "row", a "column", a "square", or else a reach for each cell."""

    shape: str
    origin: tuple[int, int] | None
    cells: list[tuple[int, int]]  # those that it changes


@dataclass
class Stage:
    """A part of a move. Each "clear" after the first is a cascade, and a "shuffle" is drawn so."""

    kind: str
    batch: Batch  # the attempt once the stage is over, only to be drawn and observed
    bonus: bool = False  # it comes after play is over
    routes: list[Route] = field(default_factory=list)
    effects: list[Effect] = field(default_factory=list)
    made: list[str] = field(default_factory=list)  # a name for each special
    fired: list[str] = field(default_factory=list)


@runtime_checkable
class MoveStages(Protocol):
    def move_stages(self, batch: Batch, code: int) -> list[Stage]:
        """What `step` would do to a batch of one, in order. The batch is left as it is."""


@dataclass(frozen=True)
class MoveFeature:
    """A number in `range(size)` for each legal move. It never depends on future random draws."""

    name: str
    size: int
    appeal: float = 0.0  # how much a typical synthetic player likes one unit of it


@runtime_checkable
class MoveFeatures(Protocol):
    move_features: tuple[MoveFeature, ...]

    def describe_moves(self, batch: Batch, moves: Moves) -> np.ndarray:
        """The features of each move, uint8 (m, len(move_features))."""


@runtime_checkable
class Restorable(Protocol):
    def restore(self, level: Any, state: Observation) -> Batch:
        """Attempts in the stored states: the logged layers and the counters of `observe`."""


@runtime_checkable
class LevelFeatures(Protocol):
    def level_features(self, level: Any) -> dict[str, float]:
        """Numbers that describe a level, under the same names for every level."""


@runtime_checkable
class LevelElements(Protocol):
    def level_elements(self, level: Any) -> frozenset[str]:
        """The names of the mechanics and the kinds of goal that a level has."""


@dataclass(frozen=True)
class Findings:
    """Errors make a level unwinnable; warnings are worth a designer's look."""

    errors: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


@runtime_checkable
class Checkable(Protocol):
    def check(self, level: Any) -> Findings: ...


@runtime_checkable
class Drawable(Protocol):
    def draw(self, batch: Batch, row: int) -> str:
        """One attempt's board as lines of text."""


@runtime_checkable
class LevelText(Protocol):
    def level_text(self, level: Any) -> str:
        """The level as its YAML file would hold it."""

    def parse_level(self, name: str, text: str) -> Level:
        """Raises `LevelcastError` for text that is not a playable level."""


@runtime_checkable
class MoveLimit(Protocol):
    most_moves: int  # the highest limit that a level file may have

    def with_move_limit(self, level: Any, limit: int) -> Level: ...


@runtime_checkable
class Stars(Protocol):
    """Three rising scores. An attempt that meets the goals below the first is lost."""

    spare_move_points: int  # the least that each unused move adds once the goals are met

    def stars(self, level: Any) -> tuple[int, int, int]: ...

    def with_stars(self, level: Any, stars: tuple[int, int, int]) -> Level: ...


@dataclass(frozen=True)
class Edit:
    description: str
    level: Level
    eases: bool  # whether it should make the level easier
    size: float  # how much of the level it changes, from 0 to 1


@runtime_checkable
class Editable(Protocol):
    def small_edits(self, level: Any, cells: Sequence[str], goals: Sequence[str]) -> list[Edit]:
        """Edits that leave the named cells and goals alone. An unknown name is an error."""


@runtime_checkable
class CellsLeft(Protocol):
    def cells_left(self, batch: Batch) -> np.ndarray:
        """Where something is still to be cleared: bool (n, rows, columns)."""


@runtime_checkable
class Generative(Protocol):
    def generate(self, name: str, random: np.random.Generator) -> Level:
        """A new level, whose move limit the caller will tune."""

    def with_move_limit(self, level: Any, limit: int) -> Level: ...

    def save_level(self, level: Any, folder: Path) -> Path: ...


@runtime_checkable
class Dials(Protocol):
    def dials(
        self, level: Any, easier: bool, cells: Sequence[str], goals: Sequence[str]
    ) -> list[list[Edit]]:
        """Series of ever larger edits of one kind each, the least noticeable kind first."""

    def edits_between(self, old: Any, new: Any) -> list[str]:
        """What some of those edits come to, in a designer's words."""


@runtime_checkable
class MadeToOrder(Protocol):
    """New levels to a designer's wishes. A draw that comes to nothing gives None."""

    element_choices: tuple[str, ...]

    def generate_from(
        self, elements: frozenset[str], name: str, random: np.random.Generator
    ) -> Level | None: ...

    def variation(self, level: Any, name: str, random: np.random.Generator) -> Level | None: ...

    def difference(self, one: Any, other: Any) -> float:
        """How much of two levels differs, from 0 to 1."""


@runtime_checkable
class Collections(Protocol):
    def load_collection(self, path: Path) -> Mapping[str, Callable[[], Level]]:
        """For a file that may hold several levels: what reads each, by its id."""

    def save_level(self, level: Any, folder: Path) -> Path: ...


@runtime_checkable
class ScoreAttack(Protocol):
    def score_attack(self, *, side: int, colours: int, moves: int, specials: bool) -> Level:
        """An open board with no goal, played to the last move. A point is a piece removed."""

    def is_score_attack(self, batch: Batch) -> bool:
        """Whether the attempts are at such a level, where there is only the score to play for."""


@runtime_checkable
class Importer(Protocol):
    def import_study(self, source: Path, target: Path) -> None:
        """Write a data set of the game's own form into `target` as levels, attempts and moves.

        A game whose data have no moves sets `imports_moves = False`.
        """


USES: dict[str, tuple[type, ...]] = {
    "quick look-ahead, and any at a level with much luck": (Searchable,),
    "the greedy agent and MCTS": (Searchable, GoalProgress),
    "near misses, and forecasts that use how far a loss got": (GoalProgress,),
    "play past the limit": (ExtraMoves,),
    "tuning to a higher limit": (MoveLimit,),
    "writing a tuned level": (MoveLimit, LevelText),
    "star thresholds": (MoveLimit, Stars),
    "suggested edits": (MoveLimit, Editable),
    "boosters": (Boosters,),
    "networks that look around each move": (MoveCells,),
    "move features of its own, beside look-ahead's": (MoveFeatures,),
    "training on logged states": (Restorable,),
    "level features as predictors": (LevelFeatures,),
    "warnings about new elements": (LevelElements,),
    "finding faults in a level that loads": (Checkable,),
    "levelcast show": (Drawable,),
    "editing, watching and playing in the studio": (LevelText, Drawable),
    "the studio's heat map": (CellsLeft,),
    "the studio's animation of each move": (MoveStages,),
    "generated levels": (Generative,),
    "Deng's comparison of DQN with search": (ScoreAttack, Searchable),
}
"""The capabilities that each feature needs."""


def require(game: Game, capability: type[Capability], needed_by: str) -> Capability:
    """The game as that capability, or a `LevelcastError` that names the feature `needed_by`."""
    if not isinstance(game, capability):
        raise LevelcastError(
            f"{needed_by} needs the {capability.__name__} capability, which {game.name} lacks",
            remedy="Leave it out, or add the capability to the game",
        )
    return game


def lacking(game: Game, use: str) -> list[str]:
    """The names of the capabilities that a use needs and the game does not have."""
    return [each.__name__ for each in USES[use] if not isinstance(game, each)]


def unsupported(game: Game, *uses: str) -> list[str]:
    """Those of the uses that the game cannot serve, each with the reason."""
    return [f"{use} (needs {' and '.join(names)})" for use in uses if (names := lacking(game, use))]
