"""Reading our YAML level format."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from levelcast.core.documents import Model, parse_yaml, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import read_text
from levelcast.core.formats import LEVEL_FORMAT, require_level_format
from levelcast.core.limits import MOST_LEVEL_BYTES
from levelcast.games.match3.elements import (
    BOOSTERS,
    CANNONS,
    COLOURS,
    MAX_FUSE,
    MIXER_OUTPUTS,
    Goal,
    Kind,
)
from levelcast.games.match3.level import (
    DEFAULT_FUSE,
    Board,
    Match3Level,
    Mixers,
    Place,
    Supply,
    with_top_spawners,
)
from levelcast.games.match3.level_names import by_meaning, known_name, read_goals
from levelcast.games.match3.notation import read_grid, read_piece, read_place, write_place
from levelcast.games.match3.overlays import OVERLAYS, lay_over
from levelcast.games.match3.routes import cake_corners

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
