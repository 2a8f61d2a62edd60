"""Reading and writing our YAML level format."""

import textwrap
from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeVar

from pydantic import Field, field_validator

from levelcast.core.documents import Model, as_typed, folded, parse_yaml, suggest, validate
from levelcast.core.errors import LevelcastError
from levelcast.core.formats import LEVEL_FORMAT, require_level_format
from levelcast.games.interface import cell_name
from levelcast.games.match3 import notation
from levelcast.games.match3.elements import (
    BOOSTERS,
    CANNON_NAMES,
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
    ScoreAttackLevel,
    Supply,
    cake_corners,
    with_top_spawners,
)

Meaning = TypeVar("Meaning")

MAX_MOVES = 999
MAX_BOOSTERS = 100
MAX_AMOUNT = 10**9
MAX_MIXER_INTERVAL = 200
_GOALS = {goal.name.lower(): goal for goal in Goal}

Amount = Annotated[int, Field(ge=0, le=MAX_AMOUNT)]
GoalAmount = Annotated[int, Field(ge=1, le=MAX_AMOUNT)]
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
    goals: dict[str, Any]
    stars: tuple[Amount, Amount, Amount] = (0, 0, 0)
    board: str
    jelly: str | None = None
    spawners: str | None = None
    exits: str | None = None
    holes: Literal["open", "solid"] = "open"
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
        remedy="Write YAML, or name it .sok (docs/levels.md), or add a game (docs/own-game.md)",
    )


def parse_level(name: str, document: dict[str, Any]) -> Match3Level:
    """The level that a parsed YAML document describes, or a `LevelcastError` with its place."""
    file = validate(LevelFile, document)
    board = notation.read_grid(file.board, "board", notation.read_piece)
    if file.spawners is None:
        board = with_top_spawners(board)
    for key in notation.OVERLAYS:
        if (drawing := getattr(file, key)) is not None:
            notation.lay_over(board, key, drawing)
    goals = _read_goals(file.goals, jelly=sum(cell.jelly for row in board for cell in row))
    made = {_known_name(MIXER_OUTPUTS, name, "mixers.makes") for name in file.mixers.makes}
    makes = tuple(name for name in MIXER_OUTPUTS if name in made)
    entries = notation.read_places(list(file.portals), "portals", board)
    exits = notation.read_places(list(file.portals.values()), "portals", board)
    level = Match3Level(
        id=name,
        move_limit=file.moves,
        colours=file.colours,
        goals=tuple(sorted(goals.items())),
        stars=file.stars,
        board=tuple(map(tuple, board)),
        portals=tuple(sorted(zip(entries, exits, strict=True))),
        conveyors=_read_conveyors(file.conveyors, board),
        supplies=_read_supplies(file.supply, Goal.INGREDIENTS in goals),
        fuse=file.fuse,
        mixers=Mixers(makes, file.mixers.amount, file.mixers.every),
        boosters=read_boosters(file.boosters),
        solid_holes=file.holes == "solid",
    )
    whole = cake_corners(level)
    for (row, column), cell in level.cells():
        if cell.kind == Kind.CAKE and (row, column) not in whole:
            raise LevelcastError(
                "this quarter of a cake bomb lacks the other three",
                place=f"board row {row + 1}, column {column + 1}",
                remedy="Draw a cake bomb as a 2×2 block of Q",
            )
    return level


def read_boosters(counts: dict[str, int]) -> tuple[Kind, ...]:
    kinds = _by_meaning(BOOSTERS, counts, "boosters")
    return tuple(kind for kind in sorted(kinds) for _ in range(kinds[kind]))


def _read_conveyors(conveyors: tuple[str, ...], board: Board) -> tuple[tuple[Place, ...], ...]:
    for row, column in notation.read_places(" ".join(conveyors).split(), "conveyors", board):
        if board[row][column].kind in (Kind.CAKE, Kind.MIXER):
            problem = f"{cell_name(row, column)} holds a cake bomb or a mixer, which cannot ride"
            raise LevelcastError(problem, place="conveyors", remedy="Move it off the conveyor")
    loops = []
    for names in filter(str.split, conveyors):
        loop = notation.read_places(names.split(), "conveyors", board)
        start = loop.index(min(loop))  # where a loop is written from changes nothing
        loops.append(tuple(loop[start:] + loop[:start]))
    return tuple(sorted(loops))


def _read_supplies(entries: dict[str, SupplyEntry], ingredients: bool) -> tuple[Supply, ...]:
    supplies = {
        kind: Supply(kind, entry.every, entry.keep, entry.most)
        for kind, entry in _by_meaning(CANNONS, entries, "supply").items()
    }
    if ingredients:  # while any is owed, at least one is on the board
        supply = supplies.get(Kind.INGREDIENT, Supply(Kind.INGREDIENT))
        supplies[Kind.INGREDIENT] = supply._replace(keep=max(1, supply.keep))
    return tuple(sorted(supply for supply in supplies.values() if supply.every or supply.keep))


def _read_goals(amounts: dict[str, Any], *, jelly: int) -> dict[Goal, int]:
    if not amounts:
        raise LevelcastError("the level has no goal", place="goals", remedy="Add one")
    for name in amounts:
        if folded(name) not in _GOALS:
            remedy = suggest(name, list(_GOALS))
            raise LevelcastError("unknown goal", place=f"goals.{name:.60}", remedy=remedy)
    goals = _by_meaning(_GOALS, amounts, "goals")
    return {goal: _read_amount(goal, amount, jelly) for goal, amount in goals.items()}


def _read_amount(goal: Goal, amount: Any, jelly: int) -> int:
    place = f"goals.{goal.name.lower()}"
    if goal == Goal.JELLY and folded(amount) == "all":
        if not jelly:
            remedy = "Draw some jelly, or remove the goal"
            raise LevelcastError("the board has no jelly", place=place, remedy=remedy)
        return jelly
    try:
        return validate(GoalAmount, as_typed(amount, int))
    except LevelcastError:
        remedy = "Give a whole number above zero" + (", or `all`" if goal == Goal.JELLY else "")
        raise LevelcastError(f"found {amount!r:.60}", place=place, remedy=remedy) from None


def _by_meaning(
    known: Mapping[str, Meaning], entries: Mapping[str, Any], place: str
) -> dict[Meaning, Any]:
    """The entries by what their names stand for, in any letter case."""
    found: dict[Meaning, Any] = {}
    for name, value in entries.items():
        if (meaning := known[_known_name(known, name, place)]) in found:
            problem = f"{folded(name)!r} appears twice"
            raise LevelcastError(problem, place=place, remedy="Keep one of the two")
        found[meaning] = value
    return found


def _known_name(known: Mapping[str, Any], name: str, place: str) -> str:
    if folded(name) not in known:
        problem = f"unknown name {name!r:.60}"
        raise LevelcastError(problem, place=place, remedy=suggest(name, list(known)))
    return folded(name)


def level_text(level: Match3Level) -> str:
    """The level as YAML. Whatever is at its default is left out."""
    lines = [f"format: {LEVEL_FORMAT}", "game: match3"]
    lines += [f"moves: {level.move_limit}", f"colours: {level.colours}", "goals:"]
    for goal, amount in level.goals:
        is_all = (goal, amount) == (Goal.JELLY, level.jelly)
        lines.append(f"  {goal.name.lower()}: {'all' if is_all else amount}")
    lines.append(f"stars: {list(level.stars)}")
    if level.supplies:
        lines.append("supply:")
    for kind, every, keep, most in level.supplies:
        lines.append(f"  {CANNON_NAMES[kind]}: {_inline(every=every, keep=keep, most=most)}")
    if level.fuse != DEFAULT_FUSE:
        lines.append(f"fuse: {level.fuse}")
    if level.mixers != Mixers():
        makes, amount, every = level.mixers
        lines.append(f"mixers: {{makes: [{', '.join(makes)}], amount: {amount}, every: {every}}}")
    if level.boosters:
        counts = {name: level.boosters.count(kind) for name, kind in BOOSTERS.items()}
        lines.append(f"boosters: {_inline(**counts)}")

    board = [list(row) for row in level.board]
    for key, drawing in notation.drawings(board).items():
        marked = key == "board" or drawing.strip(".# \n")
        if board != with_top_spawners(board) if key == "spawners" else marked:
            lines.append(f"{key}: |\n{textwrap.indent(drawing, '  ')}")
    if level.solid_holes:
        lines.append("holes: solid")
    if level.portals:
        lines.append("portals:")
        lines += [f"  {cell_name(*entry)}: {cell_name(*exit_)}" for entry, exit_ in level.portals]
    if level.conveyors:
        lines.append("conveyors:")
        lines += [f"  - {' '.join(map(notation.write_place, loop))}" for loop in level.conveyors]
    return "\n".join(lines) + "\n"


def _inline(**numbers: int) -> str:
    return "{" + ", ".join(f"{key}: {value}" for key, value in numbers.items() if value) + "}"


class _ScoreAttack(Model):
    side: Annotated[int, Field(ge=3, le=MAX_SIDE)]
    colours: Annotated[int, Field(ge=2, le=len(COLOURS))]
    moves: Annotated[int, Field(ge=1, le=MAX_MOVES)]


def score_attack(*, side: int, colours: int, moves: int, specials: bool) -> ScoreAttackLevel:
    validate(_ScoreAttack, {"side": side, "colours": colours, "moves": moves}, file="score attack")
    board = tuple(map(tuple, with_top_spawners([[Cell()] * side] * side)))
    return ScoreAttackLevel("score-attack", moves, colours, (), (0, 0, 0), board, specials=specials)
