"""The engine against a slow reference that slides letters around a string."""

import functools
import random

import numpy as np
import pytest

from levelcast.games.interface import WAIT, Ending
from levelcast.games.look_ahead import with_features

TWO_MOVES = "...... ...A.. RR.A.. ...... ...... ......"
WALLED_IN = "...... ...... RR..AA ...... ...... ......"
GRIDLOCK = "AAABBB CCCDDD RREEFF GGGHHH IIIJJJ KKKLLL"


def reference_moves(board):
    if "R" in board[5::6]:
        return {}
    moves = {}
    for label in set(board) - {".", "x"}:
        cells = [divmod(index, 6) for index, symbol in enumerate(board) if symbol == label]
        down, right = cells[1][0] - cells[0][0], cells[1][1] - cells[0][1]
        lifted = board.replace(label, ".")
        for sign in (-1, 1):
            for shift in range(sign, 6 * sign, sign):
                moved = [(row + down * shift, column + right * shift) for row, column in cells]
                if not all(
                    0 <= r < 6 and 0 <= c < 6 and lifted[r * 6 + c] == "." for r, c in moved
                ):
                    break
                after = list(lifted)
                for row, column in moved:
                    after[row * 6 + column] = label
                moves[*cells[0], *moved[0]] = "".join(after)
    return moves


@functools.cache
def reference_distance(board):
    seen, frontier, distance = {board}, {board}, 0
    while frontier:
        if any("R" in state[5::6] for state in frontier):
            return distance
        frontier = {after for state in frontier for after in reference_moves(state).values()} - seen
        seen |= frontier
        distance += 1
    return None


def random_board(seed, walls):
    generator, board = random.Random(seed), ["."] * 36
    red_row = generator.randrange(6)
    board[red_row * 6 : red_row * 6 + 2] = "RR"
    for cell in generator.sample(range(36), walls):
        board[cell] = board[cell].replace(".", "x")
    for label in "ABCDEFGHIJKLMNOPQSTUVWXYZ":
        stride, length = generator.choice([1, 6]), generator.choice([2, 2, 3])
        along, lane = generator.randrange(7 - length), generator.randrange(6)
        cells = [(along + part) * stride + lane * (7 - stride) for part in range(length)]
        if all(board[cell] == "." for cell in cells) and (stride, lane) != (1, red_row):
            for cell in cells:
                board[cell] = label
    return "".join(board)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("walls", [0, 2])
def test_play_matches_the_reference(game, start, seed, walls):
    board, generator = random_board(seed, walls), random.Random(seed)
    batch = start(" ".join(board[row : row + 6] for row in range(0, 36, 6)), moves=100)
    assert batch.level.optimal == reference_distance(board)
    sizes = [feature.size for feature in game.move_features]
    for _ in range(40):
        assert "".join(game.draw(batch, 0).split()) == board
        layers = game.observe(batch).layers
        assert len(set(zip(board, layers["car"].flat, strict=True))) == len(set(board))
        assert (layers["kind"].ravel() == 3).tolist() == [symbol == "R" for symbol in board]
        assert (layers["kind"].ravel() == 0).tolist() == [symbol in ".x" for symbol in board]
        moves, expected = game.legal_moves(batch), reference_moves(board)
        cells = [tuple(move) for move in game.move_cells(batch, moves).tolist()]
        assert sorted(cells) == sorted(expected)
        assert (game.describe_moves(batch, moves) < sizes).all()
        assert (game.outcome(batch).ending[0] == Ending.WON) == ("R" in board[5::6])
        if not cells:
            break
        choice = generator.randrange(len(cells))
        game.step(batch, moves.codes[[choice]])
        board = expected[cells[choice]]


def test_distance_change_matches_the_reference(game, start):
    rows = "AAB..C ..B..C RR..D. EFF.D. E.GGG. HHH..."
    batch, board = start(rows), "".join(rows.split())
    moves = game.legal_moves(batch)
    changes = with_features(game, ["distance_change"]).describe_moves(batch, moves)[:, 0].tolist()
    for cells, change in zip(game.move_cells(batch, moves).tolist(), changes, strict=True):
        after = reference_moves(board)[tuple(cells)]
        assert change - 1 == reference_distance(after) - reference_distance(board)


def test_a_win_on_the_last_move_counts(game, start, slide):
    batch = start(TWO_MOVES, moves=2)
    slide(batch, 1, 3, 0, 3)
    slide(batch, 2, 0, 2, 4)
    assert game.outcome(batch).ending[0] == Ending.WON


def test_extra_moves_revive_an_attempt(game, start, slide):
    batch = start(TWO_MOVES, moves=1)
    slide(batch, 1, 3, 0, 3)
    assert game.outcome(batch).ending[0] == Ending.OUT_OF_MOVES
    assert not len(game.legal_moves(batch).codes)
    game.add_moves(batch, np.array([1]))
    slide(batch, 2, 0, 2, 4)
    assert game.outcome(batch).ending[0] == Ending.WON


def test_gridlock_has_no_legal_move(game, start):
    assert game.outcome(start(GRIDLOCK)).ending[0] == Ending.NO_LEGAL_MOVE


@pytest.mark.parametrize("illegal", [0, 4, 999, -2])
def test_an_illegal_move_changes_no_attempt(game, start, illegal):
    batch = start(TWO_MOVES, attempts=3)
    before = game.draw(batch, 0)
    with pytest.raises(ValueError, match="illegal"):
        game.step(batch, np.array([game.legal_moves(batch).codes[0], WAIT, illegal], np.int32))
    assert game.draw(batch, 0) == before


def test_goals_left_counts_cells_to_drive_and_cars_in_the_way(game, start, slide):
    batch = start(TWO_MOVES)
    assert game.goals_left(batch)[0] == (4 + 1) / 8
    slide(batch, 1, 3, 0, 3)
    assert game.goals_left(batch)[0] == 4 / 8
    slide(batch, 2, 0, 2, 4)
    assert game.goals_left(batch)[0] == 0


def test_playouts_of_copies_choose_uniformly_and_spare_the_original(game, start):
    batch = start(TWO_MOVES, moves=2)
    copies = game.copy(batch, np.zeros(20_000, np.int64), np.arange(20_000, dtype=np.uint64))
    assert game.playout(copies) == 40_000
    # Of 5 first moves 3 clear the way, and then 1 of 4 + 4 moves wins.
    assert (game.outcome(copies).ending == Ending.WON).mean() == pytest.approx(3 / 40, abs=0.006)
    assert game.observe(batch).counters["moves_made"][0] == 0


def test_check_finds_levels_that_cannot_be_won(game, load):
    assert game.check(load(TWO_MOVES, moves=2)).errors == []
    assert "takes 2 moves" in game.check(load(TWO_MOVES, moves=1)).errors[0]
    assert "never reach" in game.check(load(WALLED_IN)).errors[0]


@pytest.mark.parametrize("row", ["RRx...", "RR..x.", "RR...x"])
def test_a_wall_in_the_red_cars_way_leaves_no_way_out(game, load, row):
    level = load(f"...... ...... {row} ...... ...... ......")
    assert "never reach" in game.check(level).errors[0]
    assert min(game.level_features(level).values()) > 0


def test_level_features(game, load):
    assert game.level_features(load(TWO_MOVES))["optimal"] == 2
    assert game.level_features(load(WALLED_IN, moves=9)) == {
        "optimal": 10,
        "moves": 9,
        "cars": 2,
        "states": 6,
        "solutions": 1,
        "setbacks": 1,
        "deep_moves": 1,
        "slipping_win": 1e-6,
    }
