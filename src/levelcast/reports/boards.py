"""A level's first board as tiles, which the macro `board` draws."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, NamedTuple

from levelcast.games.match3.elements import Kind
from levelcast.games.match3.notation import plain_name
from levelcast.reports.style import INK, SERIES

_FLOOR, _WALL, _RED, _GOAL = "#e9edf5", "#4a5468", "#d92d20", "#86d3a5"
_JELLY = (_FLOOR, "#f9c0dd", "#ee7fb8")
_CANDY = ("#6b7280", "#4f8df0", "#45b36b", "#f59a3c", "#a56be0", "#e5484d", "#e8c525")
_BLOCKERS = {Kind.FROSTING: "#8b9bb4", Kind.CHOCOLATE: "#6b3f23", Kind.SWIRL: INK}


class Tile(NamedTuple):
    ground: str = _FLOOR
    piece: str = "none"  # its colour
    size: float = 0.9  # the cell's side is 1
    is_round: bool = False
    text: str = ""
    is_covered: bool = False
    name: str = ""  # of the piece, where its text needs a key


_SOKOBAN = {
    "#": Tile(_WALL),
    "-": Tile(),
    ".": Tile(_GOAL),
    "$": Tile(piece="#a9712f", size=0.76),
    "*": Tile(_GOAL, "#a9712f", 0.76),
    "@": Tile(piece=SERIES[0], size=0.7, is_round=True),
    "+": Tile(_GOAL, SERIES[0], 0.7, is_round=True),
}


def tiles(game: str, board: Mapping[str, Any]) -> list[list[Tile]]:
    """board: as `design.advice` stores it. Any game's words are shown, and its labels coloured."""

    def tile(word: str, row: int, column: int) -> Tile:
        # A game's drawing need not have the shape of its layers.
        cell = {
            name: layer[row][column]
            for name, layer in board["layers"].items()
            if [*map(len, layer)] == [*map(len, board["board"])]
        }
        if game == "match3":
            return _match3(word, cell)
        if game == "sokoban":
            return _SOKOBAN[word]
        if label := cell.get(board["labels"]):  # the first is Rush Hour's red car
            return Tile(_RED if label == 1 else _CANDY[label % 5], text=word)
        return Tile(text=word * (word != "."))

    return [
        [tile(word, row, column) for column, word in enumerate(words)]
        for row, words in enumerate(board["board"])
    ]


def board_key(drawn: Sequence[Sequence[Tile]]) -> str:
    """What a board's marks stand for, such as "1, 2 = frosting; pink = jelly"."""
    marks = defaultdict[str, set[str]](set)
    for tile in chain.from_iterable(drawn):
        if tile.name:
            marks[tile.name].add(tile.text)
        if tile.ground in _JELLY[1:]:
            marks["jelly"].add("pink")
        if tile.is_covered:
            marks["covered"].add("a cross")
    return "; ".join(f"{', '.join(sorted(texts))} = {name}" for name, texts in marks.items())


def _match3(word: str, cell: Mapping[str, int]) -> Tile:
    """Plain candy is small, so that the jelly and the blockers stand out."""
    cell = Counter(cell)  # a missing layer stands for zeros
    kind, ground, covered = cell["kind"], _JELLY[cell["jelly"]], bool(cell["cover"])
    if kind in (Kind.HOLE, Kind.EMPTY):
        return Tile("none" if kind == Kind.HOLE else ground)
    if kind == Kind.CANDY:
        return Tile(ground, _CANDY[cell["colour"]], 0.5, True, is_covered=covered)
    colour = _CANDY[cell["colour"]] if cell["colour"] else _BLOCKERS.get(Kind(kind), _WALL)
    text = word.partition("+")[0][bool(cell["colour"]) :]
    text = text[1:] if kind == Kind.FROSTING else text[:1]
    is_round = bool(cell["colour"]) or kind == Kind.SWIRL
    return Tile(ground, colour, 0.84, is_round, text, covered, plain_name(Kind(kind).name))
