import numpy as np
import pytest

# A blocks the red car and can only leave downwards, where B is. C has nothing to do with it.
BOARD = """
    CC.A..
    ...A..
    RR.A..
    ......
    ...BB.
    ......
"""
B_ASIDE, B_BACK, A_DOWN = (4, 3, 4, 4), (4, 4, 4, 3), (0, 3, 3, 3)


@pytest.mark.parametrize(
    ("played", "move", "expected"),
    [
        ([], B_ASIDE, {"distance_change": 0, "distance": 2, "change_by_distance": 6}),
        ([], B_ASIDE, {"depth": 2, "gives_way": 2, "frees": 1, "blocks": 0, "stopped_by": 2}),
        ([], (4, 3, 4, 2), {"distance_change": 1, "gives_way": 0, "stopped_by": 0, "choices": 3}),
        ([], (0, 0, 0, 1), {"depth": 6, "stopped_by": 1, "direction": 1, "red": 0, "red_way": 0}),
        ([], (2, 0, 2, 1), {"red": 1, "depth": 0, "cars_in_the_way": 1, "last_moved": 0}),
        ([], (0, 3, 1, 3), {"red_way": 3, "long_car": 1, "direction": 3, "depth": 1}),
        ([B_ASIDE], A_DOWN, {"red_way": 1, "gives_way": 1, "slide": 2, "cars_in_the_way": 0}),
        ([B_ASIDE], A_DOWN, {"newly_possible": 1, "change_by_streak": 3, "change_by_waste": 0}),
        ([B_ASIDE], B_BACK, {"revisits": 1, "last_moved": 1, "car_history": 3, "obstructs": 2}),
        ([B_ASIDE], B_BACK, {"distance_change": 2, "newly_possible": 0, "blocks": 1}),
        ([B_ASIDE, B_BACK], (0, 0, 0, 1), {"change_by_waste": 2 * 3 + 1, "change_by_streak": 1}),
        ([B_ASIDE, A_DOWN], (3, 3, 2, 3), {"red_way": 2, "obstructs": 1, "car_history": 2}),
        ([B_ASIDE, A_DOWN], (2, 0, 2, 4), {"distance": 0, "slide": 3, "blocks": 0}),
        ([B_ASIDE, (0, 0, 0, 1), B_BACK], (0, 1, 0, 0), {"revisits": 2, "last_moved": 2}),
        # The red car needs A down, and A needs B at one of three stops: a third of the attention.
        ([], B_ASIDE, {"plan_depth": 2, "plan_share": 6, "opens_plan": 1, "follows": 0}),
        ([], (4, 3, 4, 2), {"plan_depth": 8, "plan_share": 0, "opens_plan": 8}),
        ([], B_ASIDE, {"earlier_plan_depth": 8}),
        ([B_ASIDE], A_DOWN, {"plan_depth": 1, "plan_share": 7, "opens_plan": 0}),
        ([B_ASIDE], A_DOWN, {"earlier_plan_depth": 1, "follows": 1}),
        ([B_ASIDE], B_BACK, {"earlier_plan_depth": 8, "follows": 0}),
        ([B_ASIDE, (0, 0, 0, 1)], A_DOWN, {"follows": 2}),
    ],
)
def test_features_of_a_move(game, start, slide, played, move, expected):
    batch = start(BOARD)
    for cells in played:
        slide(batch, *cells)
    moves = game.legal_moves(batch)
    index = game.move_cells(batch, moves).tolist().index(list(move))
    names = [feature.name for feature in game.move_features]
    found = dict(zip(names, game.describe_moves(batch, moves)[index].tolist(), strict=True))
    assert {name: found[name] for name in expected} == expected


@pytest.mark.parametrize(
    ("move", "expected"),
    [
        # Beside the wall, B can leave A's lane in one way, which gets all the attention.
        (B_ASIDE, {"plan_depth": 2, "plan_share": 7, "choices": 1, "gives_way": 2}),
        ((4, 3, 4, 2), {"stopped_by": 2, "plan_depth": 8}),
    ],
)
def test_a_wall_counts_as_the_boards_edge(game, start, move, expected):
    batch = start(BOARD.replace("...BB.", ".x.BB."))
    moves = game.legal_moves(batch)
    index = game.move_cells(batch, moves).tolist().index(list(move))
    names = [feature.name for feature in game.move_features]
    found = dict(zip(names, game.describe_moves(batch, moves)[index].tolist(), strict=True))
    assert {name: found[name] for name in expected} == expected


def test_other_attempts_change_nothing(game, start):
    batch, random = start(BOARD, attempts=8), np.random.default_rng(0)
    for _ in range(2):
        moves = game.legal_moves(batch)
        game.step(batch, moves.codes[moves.offsets[:-1] + random.integers(moves.counts)])
    moves = game.legal_moves(batch)
    alone = game.copy(batch, np.array([5]), np.zeros(1, np.uint64))
    np.testing.assert_array_equal(
        game.describe_moves(batch, moves)[moves.owners == 5],
        game.describe_moves(alone, game.legal_moves(alone)),
    )


def test_level_features_of_the_shortest_solutions(game, load):
    found = game.level_features(load(BOARD, moves=3))
    # B goes to one of three stops, and A down, before the red car drives out.
    assert [found[name] for name in ("solutions", "setbacks", "deep_moves")] == [3, 1, 1]


def test_backing_up_is_a_setback_and_a_deep_move(game, load):
    # A can go down only when B has gone left, which needs C up where the red car stands.
    found = game.level_features(load("....A. ....A. ..RRA. ..C... ..CBBB ......"))
    assert (found["optimal"], found["setbacks"], found["deep_moves"]) == (5, 2, 2)


@pytest.mark.parametrize("moves", [1, 2])
def test_the_chance_that_a_slipping_solver_wins(game, load, moves):
    # Alone, the red car always has four moves, of which one wins.
    at_once = 0.75 + 0.25 / 4
    found = game.level_features(load("...... ...... RR.... ...... ...... ......", moves))
    assert found["slipping_win"] == pytest.approx(1 - (1 - at_once) ** moves)
