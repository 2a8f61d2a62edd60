"""Specials alone and in pairs. They go off inside a wall of frosting, which records each hit."""

import pytest
from drawn import Board, words

ACROSS = ((3, 2), (3, 3))


def walled(*row, **keys):
    """A 7×7 wall with these pieces at the left of its middle row."""
    rows = [["F5"] * 7 for _ in range(7)]
    rows[3][: len(row)] = row
    return Board("\n".join(map(" ".join, rows)), moves=1, **keys)


def damage(board):
    """The layers that each cell of the wall has lost; `_` where no frosting is."""
    return [[str(5 - int(w[1])) if w[0] == "F" else "_" for w in row] for row in board.pieces]


BLASTS = {
    "row stripe": (
        ("r", "r-", "b", "r"),
        """0 0 0 0 0 0 0
           0 0 0 0 0 0 0
           1 1 1 0 0 0 0
           _ _ _ _ 1 1 1
           1 1 1 0 0 0 0
           0 0 0 0 0 0 0
           0 0 0 0 0 0 0""",
    ),
    "column stripe": (
        ("r", "r|", "b", "r"),
        """0 1 0 0 0 0 0
           0 1 0 0 0 0 0
           1 2 1 0 0 0 0
           _ _ _ _ 0 0 0
           1 2 1 0 0 0 0
           0 1 0 0 0 0 0
           0 1 0 0 0 0 0""",
    ),
    "wrapped, twice": (
        ("r", "rW", "b", "r"),
        """0 0 0 0 0 0 0
           0 0 0 0 0 0 0
           3 3 3 0 0 0 0
           _ _ _ _ 0 0 0
           3 3 3 0 0 0 0
           0 0 0 0 0 0 0
           0 0 0 0 0 0 0""",
    ),
    "striped + striped": (
        ("F5", "F5", "r-", "b-"),
        """0 0 0 1 0 0 0
           0 0 0 1 0 0 0
           0 0 0 1 0 0 0
           1 1 _ _ 1 1 1
           0 0 0 1 0 0 0
           0 0 0 1 0 0 0
           0 0 0 1 0 0 0""",
    ),
    "striped + wrapped": (
        ("F5", "F5", "rW", "b|"),
        """0 0 1 1 1 0 0
           0 0 1 1 1 0 0
           1 1 2 2 2 1 1
           1 1 _ _ 2 1 1
           1 1 2 2 2 1 1
           0 0 1 1 1 0 0
           0 0 1 1 1 0 0""",
    ),
    "wrapped + wrapped": (
        ("F5", "F5", "rW", "bW"),
        """0 0 0 0 0 0 0
           0 2 2 2 2 2 0
           0 2 2 2 2 2 0
           0 2 _ _ 2 2 0
           0 2 2 2 2 2 0
           0 2 2 2 2 2 0
           0 0 0 0 0 0 0""",
    ),
    "two colour bombs": (
        ("g", "o", "@", "@"),
        """1 1 1 1 1 1 1
           1 1 1 1 1 1 1
           1 1 1 1 1 1 1
           _ _ _ _ 1 1 1
           1 1 1 1 1 1 1
           1 1 1 1 1 1 1
           1 1 1 1 1 1 1""",
    ),
    "colour bomb + wrapped": (
        ("F5", "F5", "@", "rW", "F5", "F5", "r"),
        """0 0 0 0 0 0 0
           0 0 0 0 0 0 0
           0 2 3 2 0 2 3
           0 3 _ _ 0 3 _
           0 2 3 2 0 2 3
           0 0 0 0 0 0 0
           0 0 0 0 0 0 0""",
    ),
}


@pytest.mark.parametrize(("row", "expected"), BLASTS.values(), ids=BLASTS)
def test_a_blast_reaches_the_drawn_cells(row, expected):
    assert damage(walled(*row).swap(*ACROSS)) == words(expected)


def test_a_colour_bomb_removes_the_colour_it_is_swapped_with():
    assert Board("r b r @ g r", moves=1).swap((0, 2), (0, 3)).pieces == words("_ b _ _ g _")


def test_a_blasted_colour_bomb_removes_the_commonest_colour():
    board = Board("# # # # #\nr r- b r @\n# # # # #\nF5 F5 F5 F5 F5\ng o g b g", moves=1)
    assert board.swap((1, 2), (1, 3)).pieces[-1] == ["_", "o", "_", "b", "_"]


def test_colour_bomb_and_stripe_turn_the_colour_into_stripes_that_fire():
    seen = set()
    for seed in range(8):
        board = walled("F5", "F5", "@", "r-", "F5", "F5", "r", seed=seed, goals={"striped": 5})
        wall = damage(board.swap(*ACROSS))
        assert board.needed("striped") == 3
        seen.add((wall[3][0], wall[0][6]))
    assert seen == {("2", "0"), ("1", "1")}  # the plain red fired along its row or its column


@pytest.mark.parametrize(
    ("pair", "goal"),
    [
        (("r-", "b|"), "striped_striped"),
        (("rW", "b|"), "striped_wrapped"),
        (("r|", "@"), "striped_colour_bomb"),
        (("rW", "bW"), "wrapped_wrapped"),
        (("@", "bW"), "wrapped_colour_bomb"),
        (("@", "@"), "two_colour_bombs"),
    ],
)
def test_a_combination_counts_towards_its_order(pair, goal):
    assert walled("F5", "F5", *pair, goals={goal: 3}).swap(*ACROSS).needed(goal) == 2


def test_a_wrapped_candy_falls_before_its_second_blast():
    board = Board(
        """F5 rW F5
           F5 r  F5
           r  b  F5
           F5 g  F5
           F5 F5 F5""",
        moves=1,
    )
    assert board.swap((2, 0), (2, 1)).pieces == words(
        """F3 _  F3
           F2 _  F2
           _  _  F3
           F4 _  F4
           F5 F5 F5"""
    )
