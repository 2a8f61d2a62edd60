"""Boards as text: one word per cell, such as `.`, `r`, `bW` or `F3`."""

import re
from collections.abc import Callable, Iterable
from typing import TypeVar

from levelcast.core.errors import LevelcastError
from levelcast.games.match3.elements import COLOURED, COLOURS, ELEMENTS, MAX_SIDE, Kind
from levelcast.games.match3.level import Cell

T = TypeVar("T")

_INITIALS = "".join(colour[0] for colour in COLOURS)
_KINDS = {element.glyph: kind for kind, element in ELEMENTS.items() if element.glyph}
_WORD = re.compile(rf"(?P<colour>[{_INITIALS}])?(?P<glyph>[^0-9])?(?P<layers>[0-9])?")


def read_piece(word: str) -> Cell:
    parts = _WORD.fullmatch(word)
    kind = _KINDS.get(parts["glyph"] or ".") if parts else None
    if parts is None or kind is None:
        raise ValueError(f"Use one of {' '.join(_KINDS)}, or a colour: {' '.join(_INITIALS)}")
    element, name = ELEMENTS[kind], spoken(kind.name).capitalize()
    if parts["colour"] and not element.traits & COLOURED:
        raise ValueError(f"{name} has no colour: remove the letter")
    layers = int(parts["layers"] or min(1, element.layers))
    if parts["layers"] and not 1 <= layers <= element.layers:
        raise ValueError(
            f"{name} has {f'1 to {element.layers}' if element.layers else 'no'} layers"
        )
    colour = _INITIALS.index(parts["colour"]) + 1 if parts["colour"] else 0
    return Cell(kind, colour, layers)


def write_piece(cell: Cell) -> str:
    element = ELEMENTS[cell.kind]
    colour = _INITIALS[cell.colour - 1] if cell.colour else ""
    glyph = "" if colour and cell.kind == Kind.CANDY else element.glyph
    return f"{colour}{glyph}{cell.layers if element.layers else ''}"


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
                    f"cannot read {word!r}", place=f"{place}, column {column}", remedy=str(error)
                ) from None
    return grid


def write_grid(words: Iterable[Iterable[str]]) -> str:
    rows = [list(row) for row in words]
    width = max(len(word) for row in rows for word in row)
    return "\n".join(" ".join(word.ljust(width) for word in row).rstrip() for row in rows)


def spoken(name: str) -> str:
    return name.lower().replace("_", " ")
