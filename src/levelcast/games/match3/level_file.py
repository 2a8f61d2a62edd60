"""Reading and writing our YAML level format."""

import functools
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from levelcast.core.documents import Model, parse_yaml, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import MOST_LEVEL_BYTES, read_text
from levelcast.core.formats import LEVEL_FORMAT, require_level_format
from levelcast.games.match3.elements import (
    BOOSTERS,
    CANNONS,
    COLOURS,
    MAX_FUSE,
    MAX_SIDE,
    MIXER_OUTPUTS,
    Goal,
    Kind,
)
from levelcast.games.match3.level import (
    DEFAULT_FUSE,
    Board,
    Cell,
    Match3Level,
    Mixers,
    Place,
    Supply,
    cake_corners,
    with_top_spawners,
)
from levelcast.games.match3.notation import (
    OVERLAYS,
    by_meaning,
    known_name,
    lay_over,
    mark_of,
    read_goals,
    read_grid,
    read_piece,
    read_place,
    write_grid,
    write_piece,
    write_place,
)

# Reading our YAML level format.


MAX_MOVES = 999
MAX_BOOSTERS = 100
MAX_AMOUNT = 10**9
MAX_MIXER_INTERVAL = 200

Amount = Annotated[int, Field(ge=0, le=MAX_AMOUNT)]
BoosterCounts = dict[str, Annotated[int, Field(ge=0, le=MAX_BOOSTERS)]]


class SupplyEntry(Model):
    every: Amount = 0
    keep: Amount = 0
    most: Amount = 0


class MixersEntry(Model):
    makes: Annotated[tuple[str, ...], Field(min_length=1)] = Mixers().makes
    amount: Annotated[int, Field(ge=0, le=200)] = Mixers().amount
    every: Annotated[int, Field(ge=1, le=MAX_MIXER_INTERVAL)] = Mixers().every


class LevelFile(Model):
    format: int = LEVEL_FORMAT
    game: Literal["match3"] = "match3"
    moves: Annotated[int, Field(ge=1, le=MAX_MOVES)]
    colours: Annotated[int, Field(ge=2, le=len(COLOURS))]
    goals: Annotated[dict[str, Any], Field(min_length=1)]
    stars: tuple[Amount, Amount, Amount] = (0, 0, 0)
    board: str
    jelly: str | None = None
    spawners: str | None = None
    exits: str | None = None
    portals: dict[str, str] = Field(default_factory=dict)
    conveyors: tuple[str, ...] = ()
    supply: dict[str, SupplyEntry] = Field(default_factory=dict)
    fuse: Annotated[int, Field(ge=1, le=MAX_FUSE)] = DEFAULT_FUSE
    mixers: MixersEntry = MixersEntry()
    boosters: BoosterCounts = Field(default_factory=dict)

    @field_validator("stars")
    @classmethod
    def _rising(cls, stars: tuple[int, int, int]) -> tuple[int, int, int]:
        if list(stars) != sorted(stars):
            raise ValueError("the scores fall. List them from the lowest to the highest")
        return stars


def read_level(path: Path) -> Match3Level:
    try:
        return level_from_text(path.stem, read_text(path, MOST_LEVEL_BYTES))
    except LevelcastError as error:
        raise error.in_file(path) from None


def level_from_text(name: str, text: str) -> Match3Level:
    document = parse_yaml(text)
    known = document.keys() & LevelFile.model_fields.keys()
    if not known & {"format", "board"} and len(known) < len(document) / 2:
        raise unknown_format()
    require_level_format(document)
    return parse_level(name, document)


def unknown_format() -> LevelcastError:
    return LevelcastError(
        "is in no level format that levelcast knows",
        remedy="Write it as YAML (docs/levels.md), or add a game that reads it (docs/own-game.md)",
    )


def parse_level(name: str, document: dict[str, Any]) -> Match3Level:
    file = validate(LevelFile, document)
    board = read_grid(file.board, "board", read_piece)
    if file.spawners is None:
        board = with_top_spawners(board)
    for key in OVERLAYS:
        if (drawing := getattr(file, key)) is not None:
            lay_over(board, key, drawing)
    goals = read_goals(file.goals, jelly=sum(cell.jelly for row in board for cell in row))
    made = {known_name(MIXER_OUTPUTS, name, "mixers.makes") for name in file.mixers.makes}
    makes = tuple(name for name in MIXER_OUTPUTS if name in made)
    level = Match3Level(
        id=name,
        move_limit=file.moves,
        colours=file.colours,
        goals=tuple(sorted(goals.items())),
        stars=file.stars,
        board=tuple(map(tuple, board)),
        portals=_read_portals(file.portals, board),
        conveyors=_read_conveyors(file.conveyors, board),
        supplies=_read_supplies(file.supply, Goal.INGREDIENTS in goals),
        fuse=file.fuse,
        mixers=Mixers(makes, file.mixers.amount, file.mixers.every),
        boosters=read_boosters(file.boosters),
    )
    _require_whole_cakes(level)
    return level


def read_boosters(counts: dict[str, int]) -> tuple[Kind, ...]:
    kinds = by_meaning(BOOSTERS, counts, "boosters")
    return tuple(kind for kind in sorted(kinds) for _ in range(kinds[kind]))


def read_places(names: list[str], key: str, board: Board) -> list[Place]:
    """Cells of the board, none of them twice."""
    places: list[Place] = []
    for name in names:
        try:
            row, column = place = read_place(name)
        except ValueError as error:
            raise LevelcastError(
                f"cannot read {name!r:.60}", place=key, remedy=str(error)
            ) from None
        if row >= len(board) or column >= len(board[0]) or board[row][column].kind == Kind.HOLE:
            raise LevelcastError(f"the board has no cell {name}", place=key, remedy="Name another")
        if place in places:
            raise LevelcastError(f"{name} is used twice", place=key, remedy="Keep one of the two")
        places.append(place)
    return places


def _read_portals(portals: dict[str, str], board: Board) -> tuple[tuple[Place, Place], ...]:
    entries = read_places(list(portals), "portals", board)
    exits = read_places(list(portals.values()), "portals", board)
    return tuple(sorted(zip(entries, exits, strict=True)))


def _read_conveyors(conveyors: tuple[str, ...], board: Board) -> tuple[tuple[Place, ...], ...]:
    for row, column in read_places(" ".join(conveyors).split(), "conveyors", board):
        if board[row][column].kind in (Kind.CAKE, Kind.MIXER):
            problem = (
                f"{write_place((row, column))} holds a cake bomb or a mixer, which cannot ride"
            )
            raise LevelcastError(problem, place="conveyors", remedy="Move it off the conveyor")
    loops = []
    for names in filter(str.split, conveyors):
        loop = [read_place(name) for name in names.split()]
        start = loop.index(min(loop))  # where a loop is written from changes nothing
        loops.append(tuple(loop[start:] + loop[:start]))
    return tuple(sorted(loops))


def _read_supplies(entries: dict[str, SupplyEntry], ingredients: bool) -> tuple[Supply, ...]:
    supplies = {
        kind: Supply(kind, entry.every, entry.keep, entry.most)
        for kind, entry in by_meaning(CANNONS, entries, "supply").items()
    }
    if ingredients:  # while any is owed, at least one is on the board
        supply = supplies.get(Kind.INGREDIENT, Supply(Kind.INGREDIENT))
        supplies[Kind.INGREDIENT] = supply._replace(keep=max(1, supply.keep))
    return tuple(sorted(supply for supply in supplies.values() if supply.every or supply.keep))


def _require_whole_cakes(level: Match3Level) -> None:
    whole = cake_corners(level)
    for (row, column), cell in level.cells():
        if cell.kind == Kind.CAKE and (row, column) not in whole:
            raise LevelcastError(
                "this quarter of a cake bomb lacks the other three",
                place=f"board row {row + 1}, column {column + 1}",
                remedy="Draw a cake bomb as a 2×2 block of Q",
            )


# Writing our YAML level format. Whatever is at its default is left out.


def level_text(level: Match3Level) -> str:
    return "\n".join([*_settings(level), *_drawings(level), *_links(level)]) + "\n"


def _settings(level: Match3Level) -> Iterator[str]:
    yield from (f"format: {LEVEL_FORMAT}", "game: match3")
    yield from (f"moves: {level.move_limit}", f"colours: {level.colours}", "goals:")
    jelly = sum(cell.jelly for _, cell in level.cells())
    for goal, amount in level.goals:
        yield f"  {goal.name.lower()}: {'all' if (goal, amount) == (Goal.JELLY, jelly) else amount}"
    yield f"stars: {list(level.stars)}"
    if level.supplies:
        yield "supply:"
    names = {kind: name for name, kind in CANNONS.items()}
    for supply in level.supplies:
        settings = {key: value for key, value in supply._asdict().items() if key != "kind"}
        yield f"  {names[supply.kind]}: {_inline(settings)}"
    if level.fuse != DEFAULT_FUSE:
        yield f"fuse: {level.fuse}"
    if level.mixers != Mixers():
        makes, amount, every = level.mixers
        yield f"mixers: {{makes: [{', '.join(makes)}], amount: {amount}, every: {every}}}"
    if level.boosters:
        counts = {name: level.boosters.count(kind) for name, kind in BOOSTERS.items()}
        yield f"boosters: {_inline(counts)}"


def _drawings(level: Match3Level) -> Iterator[str]:
    yield _drawing(level, "board", write_piece)
    board = [list(row) for row in level.board]
    for key, overlay in OVERLAYS.items():
        marked = any(overlay.write(cell) for _, cell in level.cells())
        if board != with_top_spawners(board) if key == "spawners" else marked:
            yield _drawing(level, key, functools.partial(mark_of, key))


def _links(level: Match3Level) -> Iterator[str]:
    if level.portals:
        yield "portals:"
        yield from (
            f"  {write_place(entry)}: {write_place(exit_)}" for entry, exit_ in level.portals
        )
    if level.conveyors:
        yield "conveyors:"
        yield from (f"  - {' '.join(map(write_place, loop))}" for loop in level.conveyors)


def _drawing(level: Match3Level, key: str, write: Callable[[Cell], str]) -> str:
    grid = write_grid(map(write, row) for row in level.board)
    return f"{key}: |\n{textwrap.indent(grid, '  ')}"


def _inline(numbers: dict[str, int]) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in numbers.items() if value) + "}"


# The setting of Deng's paper: an open board with no goal, where a point is a candy removed.


@dataclass(frozen=True)
class ScoreAttackLevel(Match3Level):
    """Its refills come from a table per column, which the attempt's seed fixes."""

    specials: bool = False  # whether a long match leaves a special

    def __hash__(self) -> int:
        return super().__hash__()  # or `dataclass` would write the slow one


class _Setting(Model):
    side: Annotated[int, Field(ge=3, le=MAX_SIDE)]
    colours: Annotated[int, Field(ge=2, le=len(COLOURS))]
    moves: Annotated[int, Field(ge=1, le=MAX_MOVES)]


def score_attack(side: int, colours: int, moves: int, specials: bool) -> ScoreAttackLevel:
    validate(_Setting, {"side": side, "colours": colours, "moves": moves}, file="score attack")
    board = with_top_spawners([[Cell()] * side] * side)
    return ScoreAttackLevel(
        id="score-attack",
        move_limit=moves,
        colours=colours,
        goals=(),
        stars=(0, 0, 0),
        board=tuple(map(tuple, board)),
        specials=specials,
    )
