"""Bombs, chameleons, mystery and lucky candies, orders and boosters, before and after a move."""

import pytest
from drawn import GAME, Board, IdleBoard, level_of, seeds, words

from levelcast import LevelcastError
from levelcast.games.interface import Ending

SWAP = ((0, 2), (0, 3))


def test_a_bomb_counts_down_and_loses_the_attempt_at_zero():
    board = IdleBoard("gB2")
    assert (board.idle().pieces, board.ending) == (words("gB1"), Ending.PLAYING)
    assert (board.idle().pieces, board.ending) == (words("gB"), Ending.HAZARD)


def test_a_bomb_matched_on_its_last_move_is_defused_for_3000_points():
    board = Board("rB1 r b r", moves=1).swap(*SWAP)
    assert board.pieces == words("_ _ _ b")
    assert (board.ending, board.score) == (Ending.OUT_OF_MOVES, 3060)


def test_a_winning_move_beats_a_bomb():
    assert Board("r r b r gB1", goals={"red": 3}).swap(*SWAP).ending == Ending.WON


def test_a_chameleon_switches_between_two_colours():
    board = IdleBoard("g~")
    first, second, third = (board.idle().pieces for _ in range(3))
    assert first == third != second == words("g~")


def test_a_chameleon_that_switches_into_a_line_is_matched():
    assert IdleBoard("b b g~", colours=2).idle().pieces == words("_ _ _")


def test_a_mystery_candy_leaves_a_special_about_as_often_as_a_blocker():
    left = [Board("r? r b r", seed, moves=1).swap(*SWAP).shapes[0] for seed in range(120)]
    assert all(row[1:] == ["_", "_", "."] for row in left)
    assert {row[0][0] for row in left} == set("-|W@>SCBF")
    assert 45 <= sum(row[0] in "-|W@>" for row in left) <= 75


@pytest.mark.parametrize(
    ("order", "gifts"),
    [
        ("green", {"g"}),
        ("yellow", {"."}),  # which a level of five colours never deals
        ("striped", {"r-", "r|"}),
        ("wrapped", {"rW"}),
        ("colour_bomb", {"@"}),
        ("wrapped_colour_bomb", {"rW", "@"}),
        ("frosting", {"F1"}),
        ("chocolate", {"C"}),
        ("popcorn", {"P3"}),
        ("swirl", {"S"}),
    ],
)
def test_a_lucky_candy_becomes_what_the_order_still_needs(order, gifts):
    goals = {order: 5, "red": 1}
    boards = [Board("r* r b r", seed, moves=1, goals=goals).swap(*SWAP) for seed in range(8)]
    assert {" ".join(board.pieces[0]) for board in boards} == {f"{gift} _ _ b" for gift in gifts}


# The six orders for pairs of specials are with the pairs, in test_specials.py.
ORDERS = {
    "blue": ("b b r b", "_ _ _ r", 3),
    "green": ("g g r g", "_ _ _ r", 3),
    "orange": ("o o r o", "_ _ _ r", 3),
    "purple": ("p p r p", "_ _ _ r", 3),
    "red": ("r r- b r g r+L r", "_ _ _ _ _ r _", 4),
    "yellow": ("y y r y", "_ _ _ r", 3),
    "striped": ("r| r- b r", "_ _ _ _", 2),
    "wrapped": ("rW r b r", "_ _ _ b", 1),
    "colour_bomb": ("g b @ b", "g _ _ _", 1),
    "chocolate": ("r r- b r C C", "_ _ _ _ _ _", 2),
    "frosting": ("r r- b r F1 F4", "_ _ _ _ _ F3", 2),
    "popcorn": ("r r- b r P1", "_ _ _ _ @", 1),
    "swirl": ("r r- b r S S", "_ _ _ _ _ S", 1),
}


@pytest.mark.parametrize("item", ORDERS)
def test_an_order_counts_what_a_move_removes(item):
    before, after, removed = ORDERS[item]
    board = Board(before, moves=1, goals={item: 9}).swap(*SWAP)
    assert (board.pieces, board.needed(item)) == (words(after), 9 - removed)


@pytest.mark.parametrize(
    ("booster", "pieces"),
    [
        *[("striped", {"g-", "g|"}), ("wrapped", {"gW"}), ("colour_bomb", {"@"})],
        *[("fish", {"g>"}), ("coconut_wheel", {"O"}), ("ufo", {"U"}), ("lucky", {"g*"})],
    ],
)
def test_a_booster_replaces_a_plain_candy_before_the_first_move(booster, pieces):
    level = GAME.with_boosters(level_of("F1 g r+L @ @"), {booster: 1})
    batch = GAME.reset(level, seeds(8))
    assert {" ".join(GAME.draw(batch, row).split()) for row in range(8)} == {
        f"F1 {piece} r+L @ @" for piece in pieces
    }


def test_extra_moves_raise_the_limit():
    level = GAME.with_boosters(level_of(". . . . . . / " * 5 + ". . . . . ."), {"extra_moves": 5})
    assert GAME.playout(GAME.reset(level, seeds(1))) == 15


@pytest.mark.parametrize(("boosters", "message"), [({"fsh": 1}, "'fish'"), ({"fish": -1}, "-1")])
def test_a_bad_booster_is_refused(boosters, message):
    with pytest.raises(LevelcastError, match=message):
        GAME.with_boosters(level_of(". . ."), boosters)


def test_a_popcorn_counts_only_when_it_is_gone():
    board = Board("r r- b r P2", moves=1, goals={"popcorn": 9}).swap(*SWAP)
    assert (board.pieces, board.needed("popcorn")) == (words("_ _ _ _ P1"), 9)
