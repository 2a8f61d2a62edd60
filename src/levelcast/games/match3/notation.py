"""How a level file writes boards, overlays and names."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import Field

from levelcast.core.documents import as_typed, folded, suggest, validate
from levelcast.core.errors import LevelcastError
from levelcast.games.interface import cell_name
from levelcast.games.match3.elements import (
    CANNONS,
    COLOURED,
    COLOURS,
    ELEMENTS,
    MAX_FUSE,
    MAX_SIDE,
    Cover,
    Goal,
    Kind,
)
from levelcast.games.match3.level import Board, Cell, Place

# Boards as text: one word per cell, such as `.`, `r`, `bW`, `F3` or `@+L`.


T = TypeVar("T")

_INITIALS = "".join(colour[0] for colour in COLOURS)
_KINDS = {element.glyph: kind for kind, element in ELEMENTS.items() if kind != Kind.PRIMED}
_COVERS = {"": Cover.NONE, "+L": Cover.LOCK, "+M": Cover.MARMALADE}
_COVERS |= {f"+C{layers}": Cover[f"CHEST_{layers}"] for layers in range(1, 6)}
_COVER_WORDS = {cover: word for word, cover in _COVERS.items()}
_CANNON_GLYPHS = {ELEMENTS[kind].glyph: kind for kind in CANNONS.values()}
_WORD = re.compile(rf"([{_INITIALS}]?)([^0-9+]?)([0-9]{{0,3}})(\+.*)?")


def read_piece(word: str) -> Cell:
    parts = _WORD.fullmatch(word)
    initial, glyph, number, cover = parts.groups("") if parts else ("", "unknown", "", "")
    kind = _KINDS.get(glyph or ".")
    if kind is None:
        raise ValueError(f"Use one of {' '.join(_KINDS)}, or a colour: {' '.join(_INITIALS)}")
    element, name = ELEMENTS[kind], spoken(kind.name).capitalize()
    if initial and not element.traits & COLOURED:
        raise ValueError(f"{name} has no colour: remove the letter")
    most, unit = (MAX_FUSE, "moves") if kind == Kind.BOMB else (element.layers, "layers")
    if number and not 1 <= int(number) <= most:
        raise ValueError(f"{name} has {f'1 to {most}' if most else 'no'} {unit}")
    if cover not in _COVERS or (cover and kind in (Kind.HOLE, Kind.EMPTY)):
        raise ValueError("A piece may be covered by +L, +M, or +C1 to +C5")
    colour = _INITIALS.index(initial) + 1 if initial else 0
    return Cell(kind, colour, int(number or element.usual_layers), _COVERS[cover])


def write_piece(cell: Cell) -> str:
    element = ELEMENTS[cell.kind]
    colour = _INITIALS[cell.colour - 1] if cell.colour else ""
    glyph = "" if colour and cell.kind == Kind.CANDY else element.glyph
    number = cell.layers if cell.layers or element.layers else ""
    return f"{colour}{glyph}{number}{_COVER_WORDS[cell.cover]}"


def read_cannons(word: str) -> tuple[Kind, ...]:
    if not set(word) <= set(_CANNON_GLYPHS):
        raise ValueError(f"Use v, or for a cannon any of {' '.join(_CANNON_GLYPHS)}, or . for none")
    return tuple(sorted({_CANNON_GLYPHS[glyph] for glyph in word}))


def write_cannons(cannons: tuple[Kind, ...]) -> str:
    return "".join(ELEMENTS[kind].glyph for kind in cannons)


def read_place(name: str) -> Place:
    """A cell named as in a spreadsheet: A1 is at the top left, and B1 to its right."""
    if not re.fullmatch("[A-Za-z][1-9][0-9]?", name):
        raise ValueError("Name a cell by its column's letter and its row's number, such as B3")
    return int(name[1:]) - 1, ord(name[0].upper()) - ord("A")


def write_place(place: Place) -> str:
    return cell_name(*place)


def read_grid(
    text: str, key: str, read: Callable[[str], T], shape: tuple[int, int] | None = None
) -> list[list[T]]:
    """Read each word of a drawing. `read` raises ValueError with the remedy."""
    rows = [line.split() for line in text.splitlines() if line.strip()]
    height, width = shape or (len(rows), len(rows[0]) if rows else 0)
    if not (1 <= height <= MAX_SIDE and width <= MAX_SIDE):
        raise LevelcastError(
            f"has {height} rows of {width} cells",
            place=key,
            remedy=f"Draw 1 to {MAX_SIDE} of each, under `{key}: |`, with spaces between cells",
        )
    if len(rows) != height:
        raise LevelcastError(f"has {len(rows)} rows", place=key, remedy=f"Draw {height}")
    grid: list[list[T]] = []
    for number, words in enumerate(rows, 1):
        place = f"{key} row {number}"
        if len(words) != width:
            remedy = f"Draw {width}, with spaces between them"
            raise LevelcastError(f"has {len(words)} cells", place=place, remedy=remedy)
        grid.append([])
        for column, word in enumerate(words, 1):
            try:
                grid[-1].append(read(word))
            except ValueError as error:
                raise LevelcastError(
                    f"cannot read {word!r:.60}",
                    place=f"{place}, column {column}",
                    remedy=str(error),
                ) from None
    return grid


def write_grid(words: Iterable[Iterable[str]]) -> str:
    rows = [list(row) for row in words]
    width = max(len(word) for row in rows for word in row)
    return "\n".join(" ".join(word.ljust(width) for word in row).rstrip() for row in rows)


def spoken(name: str) -> str:
    return name.lower().replace("_", " ")


# The drawings that a level file lays over its board: jelly, spawners and exits.


class Overlay(NamedTuple):
    read: Callable[[str], dict]  # from a mark to the fields of `Cell` that it sets
    write: Callable[[Cell], str]  # empty where the cell has no mark


def _read_jelly(mark: str) -> dict:
    if mark not in ("1", "2"):
        raise ValueError("Use 1 or 2, or . for none")
    return {"jelly": int(mark)}


def _read_spawner(mark: str) -> dict:
    return {"spawner": True, "cannons": () if mark == "v" else read_cannons(mark)}


def _read_exit(mark: str) -> dict:
    if mark != "v":
        raise ValueError("Use v, or . for none")
    return {"exit": True}


OVERLAYS = {
    "jelly": Overlay(_read_jelly, lambda cell: str(cell.jelly or "")),
    "spawners": Overlay(
        _read_spawner, lambda cell: write_cannons(cell.cannons) or "v" * cell.spawner
    ),
    "exits": Overlay(_read_exit, lambda cell: "v" * cell.exit),
}


def lay_over(board: Board, key: str, drawing: str) -> None:
    def read(mark: str) -> dict:
        return {} if mark in (".", "#") else OVERLAYS[key].read(mark)

    for row, marks in enumerate(read_grid(drawing, key, read, (len(board), len(board[0])))):
        for column, changes in enumerate(marks):
            if changes and board[row][column].kind == Kind.HOLE:
                place = f"{key} row {row + 1}, column {column + 1}"
                raise LevelcastError("the board has no cell here", place=place, remedy="Write #")
            board[row][column] = board[row][column]._replace(**changes)


def mark_of(key: str, cell: Cell) -> str:
    return "#" if cell.kind == Kind.HOLE else OVERLAYS[key].write(cell) or "."


# The names that a level file gives to goals, boosters and pieces, in any letter case.


Meaning = TypeVar("Meaning")
Value = TypeVar("Value")

_GOALS = {goal.name.lower(): goal for goal in Goal}
_GoalAmount = Annotated[int, Field(ge=1, le=10**9)]


def known_name(known: Mapping[str, Any], name: str, place: str) -> str:
    if folded(name) not in known:
        problem = f"unknown name {name!r:.60}"
        raise LevelcastError(problem, place=place, remedy=suggest(name, list(known)))
    return folded(name)


def by_meaning(
    known: Mapping[str, Meaning], entries: Mapping[str, Value], place: str
) -> dict[Meaning, Value]:
    found: dict[Meaning, Value] = {}
    for name, value in entries.items():
        meaning = known[known_name(known, name, place)]
        if meaning in found:
            problem = f"{folded(name)!r} appears twice"
            raise LevelcastError(problem, place=place, remedy="Keep one of the two")
        found[meaning] = value
    return found


def read_goals(amounts: Mapping[str, Any], *, jelly: int) -> dict[Goal, int]:
    for name in amounts:
        if folded(name) not in _GOALS:
            remedy = suggest(name, list(_GOALS))
            raise LevelcastError("unknown goal", place=f"goals.{name:.60}", remedy=remedy)
    goals = by_meaning(_GOALS, amounts, "goals")
    return {goal: _read_amount(goal, amount, jelly) for goal, amount in goals.items()}


def _read_amount(goal: Goal, amount: Any, jelly: int) -> int:
    place = f"goals.{goal.name.lower()}"
    if goal == Goal.JELLY and folded(amount) == "all":
        if not jelly:
            raise LevelcastError("the board has no jelly", place=place, remedy="Draw it in `jelly`")
        return jelly
    try:
        return validate(_GoalAmount, as_typed(amount, int))
    except LevelcastError:
        remedy = "Give a whole number above zero" + (", or `all`" if goal == Goal.JELLY else "")
        raise LevelcastError(f"found {amount!r:.60}", place=place, remedy=remedy) from None
