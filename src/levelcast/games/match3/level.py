"""A match-3 level, whichever file it came from."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import NamedTuple

from levelcast.core.seeds import stable_hash
from levelcast.games.match3.elements import (
    MIXER_OUTPUTS,
    MYSTERY_OUTCOMES,
    ORDERED_AS,
    Cover,
    Goal,
    Kind,
)

Place = tuple[int, int]
"""Row and column, from zero at the top left."""


class Cell(NamedTuple):
    kind: Kind = Kind.CANDY
    colour: int = 0  # 0 leaves it to the deal
    layers: int = 0  # for a bomb, its own fuse
    cover: Cover = Cover.NONE
    jelly: int = 0
    spawner: bool = False
    cannons: tuple[Kind, ...] = ()  # in the order of `Kind`
    exit: bool = False


Board = list[list[Cell]]


class Supply(NamedTuple):
    """How cannons emit one kind of piece. Zero turns a setting off."""

    kind: Kind
    every: int = 0  # one is due every so many moves
    keep: int = 0  # enough are due to keep this many on the board
    most: int = 0  # none is due while this many are on the board


class Mixers(NamedTuple):
    makes: tuple[str, ...] = tuple(MIXER_OUTPUTS)
    amount: int = 1
    every: int = 3


DEFAULT_FUSE = 15


@dataclass(frozen=True)
class Match3Level:
    id: str
    move_limit: int
    colours: int
    goals: tuple[tuple[Goal, int], ...]  # in the order of `Goal`
    stars: tuple[int, int, int]
    board: tuple[tuple[Cell, ...], ...]
    portals: tuple[tuple[Place, Place], ...] = ()  # entry and exit, sorted
    conveyors: tuple[tuple[Place, ...], ...] = ()  # closed loops, in the order of travel
    supplies: tuple[Supply, ...] = ()  # in the order of `Kind`
    fuse: int = DEFAULT_FUSE
    mixers: Mixers = Mixers()  # noqa: RUF009 (a tuple)
    boosters: tuple[Kind, ...] = ()  # each replaces a random candy before the first move

    def __hash__(self) -> int:
        return hash(self.version)  # hashing every cell would slow each step's cache look-ups

    @functools.cached_property
    def version(self) -> str:
        content = tuple(getattr(self, field.name) for field in fields(self)[1:])
        return f"{stable_hash(_numbers(content)):016x}"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.board), len(self.board[0])

    def cells(self) -> Iterator[tuple[Place, Cell]]:
        """Every cell but the holes, row by row."""
        for row, line in enumerate(self.board):
            for column, cell in enumerate(line):
                if cell.kind != Kind.HOLE:
                    yield (row, column), cell

    def sources_of(self, kind: Kind) -> list[Place]:
        """The cannons for a kind or, on a level that has none, every spawner."""
        cannons = [place for place, cell in self.cells() if kind in cell.cannons]
        return cannons or [place for place, cell in self.cells() if cell.spawner]

    @functools.cached_property
    def kinds(self) -> frozenset[Kind]:
        """The kinds that are placed on the level or can arrive on it."""
        return self.arrivals | {cell.kind for _, cell in self.cells()} | set(self.boosters)

    @functools.cached_property
    def arrivals(self) -> frozenset[Kind]:
        """The kinds that can appear during play, beyond candy and what matches make."""
        placed = {cell.kind for _, cell in self.cells()} | set(self.boosters)
        kinds = {supply.kind for supply in self.supplies}
        if Kind.MIXER in placed:
            kinds |= {MIXER_OUTPUTS[name].kind for name in self.mixers.makes}
        if Kind.MYSTERY in placed | kinds:
            kinds |= {piece.kind for piece in MYSTERY_OUTCOMES}
        if Kind.LUCKY in placed | kinds:
            goals = dict(self.goals)
            kinds |= {kind for kind, goal in ORDERED_AS.items() if goal in goals}
        if placed & {Kind.CHOCOLATE, Kind.CHOCOLATE_SPAWNER}:
            kinds.add(Kind.CHOCOLATE)
        return frozenset(kinds)


def with_top_spawners(board: Board) -> Board:
    """The board with spawners only where they are by default: in each column's top cell."""
    result = [[cell._replace(spawner=False, cannons=()) for cell in row] for row in board]
    for column in range(len(board[0])):
        for row in result:
            if row[column].kind != Kind.HOLE:
                row[column] = row[column]._replace(spawner=True)
                break
    return result


def _numbers(value: tuple | int | str) -> list | int | str:
    """Nested numbers, so that renaming an element or a field changes no version."""
    if isinstance(value, tuple):
        return [_numbers(part) for part in value]
    return value if isinstance(value, str) else int(value)
