"""A move's stages, against drawn boards and against what `step` does."""

from pathlib import Path

import numpy as np
import pytest
from drawn import GAME, Board, open_level, seeds, words

from levelcast.games.match3 import stages as filming
from levelcast.games.registry import load_levels

STARTERS = load_levels(GAME, Path(__file__).parents[3] / "levels")


def stages_of(board, first, second):
    return GAME.move_stages(board.batch, board.legal()[first, second])


def pieces(batch):
    return words(GAME.draw(batch, 0))


def drawing(stage):
    rows = [["." if word in "py" else word for word in row] for row in pieces(stage.batch)]
    return " / ".join(map(" ".join, rows))


def seen(batch):
    layers = {name: it.tolist() for name, it in GAME.observe(batch).layers.items()}
    return pieces(batch), layers, GAME.outcome(batch).score[0]


def test_a_swap_a_clear_a_fall_and_a_cascade():
    board = Board("b g o / r r g / b o r / b g o")
    stages = stages_of(board, (1, 2), (2, 2))
    assert [(stage.kind, drawing(stage)) for stage in stages[:4]] == [
        ("swap", "b g o / r r r / b o g / b g o"),
        ("clear", "b g o / _ _ _ / b o g / b g o"),
        ("fall", "_ _ _ / b g o / b o g / b g o"),
        ("clear", "_ _ _ / _ g o / _ o g / _ g o"),
    ]
    assert [GAME.outcome(stage.batch).score[0] for stage in stages[:4]] == [0, 60, 60, 180]
    assert [route.cells for route in stages[2].routes] == [[(0, c), (1, c)] for c in range(3)]


def test_specials_are_made_and_fired():
    stages = stages_of(Board(". . r . / r r g r"), (0, 2), (1, 2))
    assert [(stage.kind, stage.made) for stage in stages if stage.made] == [("change", ["striped"])]

    stages = stages_of(Board(". . r . . / r- r g b o"), (0, 2), (1, 2))
    assert [(stage.kind, stage.fired) for stage in stages[1:3]] == [
        ("clear", ["striped"]),
        ("blast", []),
    ]
    (effect,) = stages[2].effects
    assert (effect.shape, effect.origin, effect.cells) == ("row", (1, 0), [(1, 3), (1, 4)])


def test_a_piece_falls_through_a_portal():
    board = Board("b # g r o / # # r g r", portals={"A1": "C1"})
    (fall,) = (it for it in stages_of(board, (0, 3), (1, 3)) if it.kind == "fall")
    assert [(0, 0), (0, 2)] in [route.cells for route in fall.routes]


def check_an_attempt(level, seed):
    """Returns the kinds of stage that it had."""
    batch, random, kinds = GAME.reset(level, seeds(1, seed)), np.random.default_rng(seed), set()
    while len(codes := GAME.legal_moves(batch).codes):
        code, untouched = random.choice(codes), batch.states.tobytes()
        stages = GAME.move_stages(batch, code)
        assert batch.states.tobytes() == untouched
        before = pieces(batch)
        for stage in stages:
            after = pieces(stage.batch)
            if stage.kind in ("fall", "belt"):
                check_routes(before, stage.routes, after)
            before = after
        GAME.step(batch, [code])
        assert seen(stages[-1].batch) == seen(batch)
        kinds |= {stage.kind for stage in stages}
    return kinds


def check_routes(before, routes, after):
    """Moving the pieces as the routes say gives the board after."""
    board = [row.copy() for row in before]
    for row, column in (route.cells[0] for route in routes if not route.new):
        board[row][column] = "_"
    for route in routes:
        (top, left), (row, column) = route.cells[0], route.cells[-1]
        board[row][column] = after[row][column] if route.new else before[top][left]
    assert board == after


@pytest.mark.parametrize("level", STARTERS.values(), ids=STARTERS)
def test_the_stages_end_in_the_board_that_step_gives(level):
    kinds = check_an_attempt(level, 0) | check_an_attempt(level, 1)
    assert {"swap", "clear", "fall"} <= kinds
    assert ("belt" in kinds) == bool(level.conveyors)
    assert "skip" not in kinds


def test_a_shuffle_and_the_bonus_are_stages():
    assert "shuffle" in check_an_attempt(open_level(4, colours=6, moves=20), 0)
    assert "bonus" in check_an_attempt(open_level(goals={"blue": 3}), 0)


def test_a_move_that_outlasts_the_film_skips_to_its_end(monkeypatch):
    monkeypatch.setattr(filming, "FILM_LENGTH", 3)
    assert "skip" in check_an_attempt(open_level(moves=2), 0)


def test_an_illegal_move_has_no_stages():
    with pytest.raises(ValueError, match="not legal"):
        GAME.move_stages(GAME.reset(open_level(), seeds(1)), 0)
