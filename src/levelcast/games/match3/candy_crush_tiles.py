"""The three-digit codes of a Candy Crush `tileMap`."""

import re

from levelcast.core.errors import LevelcastError, OutOfScopeError
from levelcast.games.match3.elements import COLOURED, COLOURS, ELEMENTS, Cover, Kind
from levelcast.games.match3.level import Cell

_NO_CELL, _EMPTY, _CANDY, _SPAWNER, _EXIT = 0, 1, 2, 5, 10
_JELLY = {3: 1, 4: 2}
_FROSTING = {7: 1, 19: 1, 20: 2, 21: 3, 22: 4, 23: 5}
_PIECES = {
    **dict.fromkeys(_FROSTING, Kind.FROSTING),
    9: Kind.CHOCOLATE,
    17: Kind.SWIRL,
    18: Kind.BOMB,
    24: Kind.CHOCOLATE_SPAWNER,
    32: Kind.MYSTERY,
    33: Kind.CHAMELEON,
    35: Kind.CAKE,
    43: Kind.COCONUT_WHEEL,
    44: Kind.COLOUR_BOMB,
    45: Kind.STRIPED_ROW,
    46: Kind.STRIPED_COLUMN,
    47: Kind.WRAPPED,
    48: Kind.INGREDIENT,
    49: Kind.FISH,
    50: Kind.CANDY,  # extra time is worth nothing where moves are counted
    51: Kind.KEY,
    52: Kind.LUCKY,
    54: Kind.POPCORN,
    61: Kind.UFO,
    62: Kind.MIXER,
    66: Kind.BOBBER,
}
_COVERS = {8: Cover.LOCK, 25: Cover.MARMALADE}
_COVERS |= {37 + layers: Cover[f"CHEST_{layers}"] for layers in range(1, 6)}
_COLOURS = {
    code: COLOURS.index(name) + 1
    for code, name in enumerate(("red", "yellow", "blue", "green", "orange", "purple"), 55)
}
_CANNONS = {
    27: Kind.INGREDIENT,
    28: Kind.SWIRL,
    29: Kind.BOMB,
    30: Kind.KEY,
    31: Kind.MYSTERY,
    67: Kind.CHAMELEON,
    68: Kind.LUCKY,
    71: Kind.STRIPED_ROW,
    72: Kind.WRAPPED,
}
# These add nothing: the mark of a fixed blocker, portals (which `portals` lists), a spawner's
# plain candy, and the cannon for extra time.
_IMPLIED = {6, *range(11, 17), 26, 69}
_KNOWN = {_NO_CELL, _EMPTY, _CANDY, _SPAWNER, _EXIT, *_IMPLIED}
_KNOWN |= {*_JELLY, *_PIECES, *_COVERS, *_COLOURS, *_CANNONS}
_OUT_OF_SCOPE = {36: "the frog (code 036)", 53: "the blocker with code 053"}


def read_tile(tile: str, place: str) -> Cell:
    codes = _read_codes(tile, place)
    if _NO_CELL in codes:
        return Cell(Kind.HOLE)
    piece = max(codes & _PIECES.keys(), default=None)
    cover = max((_COVERS[code] for code in codes & _COVERS.keys()), default=Cover.NONE)
    colour = max((_COLOURS[code] for code in codes & _COLOURS.keys()), default=0)
    empty = _EMPTY in codes and not (cover or colour)
    kind = _PIECES[piece] if piece else Kind.EMPTY if empty else Kind.CANDY
    cannons = tuple(sorted(_CANNONS[code] for code in codes & _CANNONS.keys()))
    return Cell(
        kind=kind,
        colour=colour if ELEMENTS[kind].traits & COLOURED else 0,
        layers=_FROSTING.get(piece or 0, ELEMENTS[kind].usual_layers),
        cover=cover,
        jelly=max(_JELLY.get(code, 0) for code in codes),
        spawner=_SPAWNER in codes or bool(cannons),
        cannons=cannons,
        exit=_EXIT in codes,
    )


def _read_codes(tile: str, place: str) -> set[int]:
    if not re.fullmatch("([0-9]{3})+", tile):
        raise LevelcastError(f"found {tile!r:.60}", place=place, remedy="Write three-digit codes")
    codes = {int(code) for code in re.findall("...", tile)}
    for code in sorted(codes - _KNOWN):
        if code in _OUT_OF_SCOPE:
            problem = f"{_OUT_OF_SCOPE[code]} is not supported"
            raise OutOfScopeError(problem, place=place, remedy="Leave this level out")
        remedy = "Remove it, or leave this level out"
        raise LevelcastError(f"unknown code {code:03}", place=place, remedy=remedy)
    return codes
