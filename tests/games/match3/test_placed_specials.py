"""Fish, coconut wheels and UFOs, alone and in pairs.

In a drawing before a move, `:` is five layers of frosting, and `j` marks jelly under a piece.
Afterwards a digit is the number of layers that the frosting has lost.
"""

import itertools

import numpy as np
import pytest
from drawn import Board, words


def played(drawing, seed=0):
    """The board after the first two cells of its third row are swapped."""
    rows = words(drawing)
    board = " / ".join(" ".join(w.rstrip("j").replace(":", "F5") for w in row) for row in rows)
    jelly = " / ".join(" ".join("1" if "j" in w else "." for w in row) for row in rows)
    pieces = Board(board, seed, moves=1, jelly=jelly).swap((2, 0), (2, 1)).pieces
    return [[str(5 - int(w[1])) if w[0] == "F" else w for w in row] for row in pieces]


def pond(pair):
    return f": : : : gj : / : : : : : : / {pair} : : : oj / : : : : : : / : : gj : : :"


def lane(pair, corner=":"):
    return f"{corner} : : : : : / : : : : : : / {pair} g o r b / : : : : : : / : : : : : :"


MOVES = {
    "three fish go for jelly first": (
        ": : : : gj : / : : : : : : / r> b r r : oj / : : : : : : / : : gj : o :",
        "0 0 0 0 _ 0 / 0 1 1 1 0 0 / b _ _ _ 1 _ / 0 1 1 1 0 0 / 0 0 _ 0 o 0",
    ),
    "fish + row stripe": (
        pond("r> b-"),
        "1 1 1 1 _ 1 / 0 0 0 0 0 0 / _ _ 1 1 1 _ / 0 0 0 0 0 0 / 1 1 _ 1 1 1",
    ),
    "fish + column stripe": (
        pond("b| r>"),
        "0 0 1 0 _ 1 / 0 0 1 0 1 1 / _ _ 1 0 1 _ / 0 0 1 0 1 1 / 0 0 _ 0 1 1",
    ),
    "fish + wrapped": (
        pond("r> bW"),
        "0 0 0 1 _ 1 / 0 0 0 1 2 2 / _ _ 0 0 1 _ / 0 1 1 1 1 1 / 0 1 _ 1 0 0",
    ),
    "fish + fish send six": (
        "gj oj gj / : : : / r> b> : / : : : / oj gj oj",
        "_ _ _ / 0 0 0 / _ _ 0 / 0 0 0 / _ _ _",
    ),
    "fish + colour bomb turn the colour into fish": (
        ":j # # / # # # / @ r> # / # # # / # # r",
        "_ # # / # # # / _ _ # / # # # / # # _",
    ),
    "a wheel stripes three candies": (
        lane("O b"),
        "0 0 1 1 1 0 / 0 0 1 1 1 0 / b _ _ _ _ b / 0 0 1 1 1 0 / 0 0 1 1 1 0",
    ),
    "a wheel rolls the way it is swapped": (
        lane("b O"),
        "0 0 0 0 0 0 / 0 0 0 0 0 0 / _ b g o r b / 0 0 0 0 0 0 / 0 0 0 0 0 0",
    ),
    "wheel + stripe": (
        lane("O b|"),
        "1 0 1 1 1 1 / 1 0 1 1 1 1 / _ _ _ _ _ _ / 1 0 1 1 1 1 / 1 0 1 1 1 1",
    ),
    "wheel + wrapped": (
        lane("O bW"),
        "0 0 1 1 1 1 / 2 2 1 1 1 1 / _ _ _ _ _ _ / 2 2 1 1 1 1 / 0 0 1 1 1 1",
    ),
    "wheel + colour bomb": (
        lane("O @", corner="g"),
        "_ 1 1 1 1 1 / 1 0 1 1 1 1 / _ _ _ _ _ _ / 0 0 1 1 1 1 / 0 0 1 1 1 1",
    ),
    "wheel + fish": (
        lane("O b>", corner=":j"),
        "3 0 1 1 1 1 / 0 0 1 1 1 1 / _ _ _ _ _ _ / 0 0 1 1 1 1 / 0 0 1 1 1 1",
    ),
}


@pytest.mark.parametrize(("before", "after"), MOVES.values(), ids=MOVES)
def test_a_move_leaves_the_drawn_board(before, after):
    assert played(before) == words(after)


def test_two_wheels_stripe_the_whole_line():
    board = played("# : : : : / # : : : : / O O g o r / # : : : : / # : : : :")
    assert board == words("# 0 1 1 1 / # 0 1 1 1 / _ _ _ _ _ / # 0 1 1 1 / # 0 1 1 1")


def field(pair, corner=":"):
    return f"{corner} : : : : : / : : : : : : / {pair} : : : : / : : : : : : / : : : : : :"


UNTOUCHED = "0 0 0 0 0 0 / 0 0 0 0 0 0 / _ _ 0 0 0 0 / 0 0 0 0 0 0 / 0 0 0 0 0 0"

# Each: the board, what it would be afterwards without the UFOs' drops, and the number of UFOs.
UFOS = {
    "with a candy": (field("U g"), UNTOUCHED, 1),
    "with a UFO": (field("U U"), UNTOUCHED, 2),
    "with a colour bomb": (field("U @"), UNTOUCHED, 1),
    "with a stripe": (
        field("U g-"),
        "0 0 0 0 0 0 / 0 0 0 0 0 0 / _ _ 1 1 1 1 / 0 0 0 0 0 0 / 0 0 0 0 0 0",
        1,
    ),
    "with a wrapped candy": (
        field("U gW"),
        "0 0 0 0 0 0 / 2 2 0 0 0 0 / _ _ 0 0 0 0 / 2 2 0 0 0 0 / 0 0 0 0 0 0",
        1,
    ),
    "with a fish": (
        field("U g>", corner=":j"),
        "3 0 0 0 0 0 / 0 0 0 0 0 0 / _ _ 0 0 0 0 / 0 0 0 0 0 0 / 0 0 0 0 0 0",
        1,
    ),
    "with a wheel": (
        lane("O U"),
        "0 0 1 1 1 1 / 0 0 1 1 1 1 / _ _ _ _ _ _ / 0 0 1 1 1 1 / 0 0 1 1 1 1",
        1,
    ),
    "when blasted": (
        ": : : : : : / : : : : : : / r- b r r : U / : : : : : : / : : : : : :",
        "0 0 0 0 0 0 / 0 1 1 1 0 0 / _ _ _ _ 2 _ / 0 1 1 1 0 0 / 0 0 0 0 0 0",
        1,
    ),
}


@pytest.mark.parametrize(("before", "after", "ufos"), UFOS.values(), ids=UFOS)
def test_a_ufo_drops_three_double_blasts_at_random(before, after, ufos):
    expected, found = np.array(words(after)), np.array(played(before))
    wall = expected != "_"
    rows, columns = np.nonzero(wall)
    squares = [(abs(rows - r) <= 1) * (abs(columns - c) <= 1) for r, c in np.ndindex(wall.shape)]
    threes = 2 * np.array(list(itertools.combinations_with_replacement(squares, 3))).sum(axis=1)
    lost = np.where(found == "_", "5", found)[wall].astype(int)
    possible = expected[wall].astype(int)[None]
    for _ in range(ufos):
        threes = threes[(np.minimum(threes, 5) <= lost).all(axis=1)]
        possible = np.minimum(possible[:, None] + threes, 5).reshape(-1, len(lost))
    assert (possible == lost).all(axis=1).any()
    assert played(before, seed=1) != found.tolist()
