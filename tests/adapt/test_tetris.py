"""Tetris against drawn boards, worked scores and a slow reference that holds sets of cells."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from levelcast.adapt import tetris_rules
from levelcast.adapt.tetris import Tetris
from levelcast.adapt.tetris_bot import Traits, play
from levelcast.adapt.tetris_rules import FEATURES, NO_ROOM, TOP_CELLS, Key
from levelcast.core.errors import LevelcastError

pytestmark = pytest.mark.xdist_group("tetris")  # one worker compiles

SHAPES = {
    "I": ["####", "# # # #"],
    "O": ["## ##"],
    "T": [".#. ###", "#. ## #.", "### .#.", ".# ## .#"],
    "S": [".## ##.", "#. ## .#"],
    "Z": ["##. .##", ".# ## #."],
    "J": ["#.. ###", "## #. #.", "### ..#", ".# .# ##"],
    "L": ["..# ###", "#. #. ##", "### #..", "## .# .#"],
}
NAMES = list(SHAPES)
CAREFUL = Traits(0.2, 1, 8, 4, 0, 4, 0.4, 0.5)
CLUMSY = Traits(3, 0, 50, 15, 0.1, 4, 0.4, 0.5)


def cells(rows, top=0, left=0):
    return {
        (top + row, left + column)
        for row, text in enumerate(rows)
        for column, cell in enumerate(text)
        if cell != "."
    }


def shape(piece, rotation, top=0, left=0):
    return cells(SHAPES[piece][rotation % len(SHAPES[piece])].split(), top, left)


def staged(piece, stack="", *, lines=0):
    """A game in which `piece` is about to fall on the drawn stack."""
    game, rows = Tetris(0), stack.split()
    now = game.state[0]
    for row, column in cells(rows, 20 - len(rows)):
        now["board"][row] |= 1 << column
        now["colours"][row, column] = 1
    now["lines"] = lines
    tetris_rules.start(game.state, NAMES.index(piece))
    return game


def tap(game, *keys):
    game.advance(tick for key in keys for tick in (key, 0))


def falling(game):
    return set(map(tuple, game.frame()["cells"]))


def stack_of(game):
    return [row for row in game.frame()["board"] if row.strip(".")]


def steps_of(game):
    return [dict(zip(FEATURES, row, strict=True)) for row in game.trace().tolist()]


def corner(found):
    return min(row for row, _ in found), min(column for _, column in found)


@pytest.mark.parametrize("piece", NAMES)
@pytest.mark.parametrize(("key", "way"), [(Key.ROTATE, 1), (Key.ROTATE_BACK, -1)])
def test_a_piece_turns_through_its_shapes_and_back_to_its_place(piece, key, way):
    game = staged(piece)
    start = falling(game)
    for turns in range(1, 5):
        tap(game, key)
        assert falling(game) == shape(piece, way * turns, *corner(falling(game)))
    assert falling(game) == start


def test_a_piece_that_turns_against_a_wall_is_pushed_off_it():
    game = staged("I")
    tap(game, Key.ROTATE, *[Key.LEFT] * 7)
    assert falling(game) == shape("I", 1, 0, 0)
    tap(game, Key.ROTATE)
    assert falling(game) == shape("I", 0, 2, 0)


def test_a_piece_cannot_turn_in_a_well():
    game = staged("I", "#####.#### " * 8)
    tap(game, Key.ROTATE)
    game.advance([Key.SOFT_DROP] * 28)
    tap(game, Key.ROTATE)
    assert falling(game) == shape("I", 1, 14, 5)


def test_a_held_arrow_repeats_after_a_pause_and_a_held_rotation_does_not():
    game, columns = staged("T"), []
    for _ in range(20):
        game.advance([Key.LEFT])
        columns.append(corner(falling(game))[1])
    assert columns == [2] * 10 + [1] * 3 + [0] * 7
    game.advance([Key.ROTATE] * 20)
    assert falling(game) == shape("T", 1, 0, 1)


@pytest.mark.parametrize(("lines", "ticks"), [(0, 48), (9, 48), (10, 38), (50, 14), (900, 1)])
def test_pieces_fall_faster_every_ten_lines(lines, ticks):
    game = staged("O", lines=lines)
    game.advance([0] * (3 * ticks - 1))
    assert corner(falling(game))[0] == 2
    game.advance([0])
    assert corner(falling(game))[0] == 3


def test_a_piece_can_slide_under_a_ledge_before_it_locks():
    game = staged("O", "..##...... .......... ..........")
    game.advance([Key.SOFT_DROP] * 36)
    tap(game, Key.LEFT, Key.LEFT)
    assert game.pieces == 0
    game.advance([0] * 20)
    assert stack_of(game) == ["..II......", "..OO......", "..OO......"]
    assert game.score == 18


@pytest.mark.parametrize(("cleared", "points"), [(1, 100), (2, 300), (3, 500), (4, 800)])
def test_lines_score_by_their_number_and_the_level(cleared, points):
    game = staged("I", "#####.#### " * cleared, lines=29)
    tap(game, Key.ROTATE, Key.HARD_DROP)
    assert stack_of(game) == [".....I...."] * (4 - cleared)
    assert game.score == 3 * points + 2 * 16
    assert (game.frame()["lines"], game.frame()["level"]) == (29 + cleared, 4)
    # For one line the heuristic would rather lay the piece flat, 17 rows down.
    assert steps_of(game)[0]["best_points"] == (game.score if cleared > 1 else 2 * 17)


def test_rows_between_cleared_lines_move_down():
    game = staged("I", "#......... #####.#### .####.#### #####.####")
    tap(game, Key.ROTATE, Key.HARD_DROP)
    assert stack_of(game) == ["I....I....", ".IIIIIIIII"]


def test_the_trace_of_a_blunder():
    game = staged("O", "####..####")
    upcoming = NAMES.index(game.frame()["next"])
    game.advance([0] * 6)
    tap(game, Key.LEFT, Key.HARD_DROP)
    [step] = steps_of(game)
    assert [step.pop(name) for name in TOP_CELLS] == [0] * 30 + [1, 1, 1, 1, 0, 0, 1, 1, 1, 1]
    assert step == {
        **{"piece": 1, "next_piece": upcoming, "row": 17, "column": 3, "rotation": 0},
        **{"points": 34, "best_points": 136, "score": 34, "lines": 0, "level": 1, "height": 3},
        **{"merit_lost": 19 - 16, "holes_made": 1, "roughness_made": 4, "rows_too_high": 1},
        **{"ticks": 9, "presses": 2, "first_key": 7, "last_key": 9},
        **{"net_first_key": 7 + 3 * 20, "net_last_key": 9 + 3 * 20},
    }


@pytest.mark.parametrize(("column", "blunder"), [(4, False), (3, True)])
def test_a_placement_is_judged_against_the_best(column, blunder):
    """The blunder lies a row higher, clears no line, covers a hole and adds two transitions."""
    board = staged("O", "####..####").state[0]["board"]
    [[_, shortfall]] = tetris_rules.judge(board, np.array([[1, 0, 18 - blunder, column, 0]]))
    assert shortfall == (1 + 1 + 4 + 2 / 2) * blunder


def test_a_piece_that_gets_no_key_counts_as_the_slowest():
    game = staged("O")
    game.advance([0] * (18 * 48 + 24))
    [step] = steps_of(game)
    assert step["first_key"] == step["last_key"] == step["ticks"] == 18 * 48 + 24


def test_the_game_ends_when_a_piece_has_no_room_and_then_stays_still():
    game = staged("O", "....##.... " * 18)
    tap(game, Key.HARD_DROP)
    last = game.frame()
    assert (last["over"], last["cells"], last["next"]) == (True, [], None)
    tap(game, Key.LEFT, Key.HARD_DROP)
    assert (game.frame(), game.pieces) == (last, 1)


@pytest.mark.parametrize("keys", [-1, 64])
def test_a_batch_with_a_bad_tick_is_not_played(keys):
    game = Tetris(0)
    with pytest.raises(LevelcastError, match="0 to 63"):
        game.advance([Key.HARD_DROP, keys])
    assert game.pieces == 0


def without_full_rows(stack):
    full = [row for row in range(20) if all((row, column) in stack for column in range(10))]
    left = {(r + sum(row > r for row in full), c) for r, c in stack if r not in full}
    return left, len(full)


def empty_rows(stack):
    return min((row for row, _ in stack), default=20)


def holes_in(stack):
    return len({(below, column) for row, column in stack for below in range(row, 20)} - stack)


def best_drop(stack, piece):
    """The merit of the best board that the piece can leave."""

    def free(found):
        return all(row < 20 and column < 10 for row, column in found) and not found & stack

    merits = [NO_ROOM]
    for rotation, left in np.ndindex(len(SHAPES[piece]), 10):
        top = 0
        while free(shape(piece, rotation, top, left)):
            top += 1
        if top:
            after, _ = without_full_rows(stack | shape(piece, rotation, top - 1, left))
            merits.append(empty_rows(after) - holes_in(after))
    return max(merits)


def check_by_replay(game):
    stack, lines, score = set(), 0, 0
    for step in steps_of(game):
        placed = shape(NAMES[step["piece"]], step["rotation"], step["row"], step["column"])
        assert not placed & stack
        assert any(row == 19 or (row + 1, column) in stack for row, column in placed)
        after, cleared = without_full_rows(stack | placed)
        line_points = [0, 100, 300, 500, 800][cleared] * (1 + lines // 10)
        assert 0 <= step["points"] - line_points < 40
        assert step["holes_made"] == holes_in(after) - holes_in(stack)
        stack, lines, score = after, lines + cleared, score + step["points"]
        assert (step["lines"], step["score"]) == (lines, score)
        assert step["height"] == 20 - empty_rows(stack)
    assert cells(game.frame()["board"]) == stack


@given(st.integers(0, 2**53), st.integers(1, 8))
def test_any_keys_leave_a_game_that_the_reference_can_replay(seed, hold):
    game = Tetris(seed)
    game.advance(np.random.default_rng(seed).integers(64, size=60).repeat(hold))
    assert game.pieces
    check_by_replay(game)


def test_a_long_game_matches_the_reference():
    game = Tetris(1)
    play(game, CAREFUL)
    assert game.over
    assert game.frame()["lines"] > 50
    check_by_replay(game)


@pytest.mark.parametrize("placed", [0, 12, 25, 1000])
def test_each_type_of_piece_is_ranked_by_its_best_placement(placed):
    game = Tetris(2)
    play(game, CLUMSY, until=placed)
    stack = cells(game.frame()["board"])
    assert game.piece_merits(look_ahead=False) == [best_drop(stack, piece) for piece in NAMES]


def test_looking_ahead_ranks_on_the_board_that_the_falling_piece_should_leave():
    game = staged("I", "#####.#### " * 4)
    assert game.piece_merits(look_ahead=False)[0] == 20
    assert game.piece_merits(look_ahead=True) == [19, 18, 18, 17, 17, 18, 18]


def test_the_seed_fixes_the_pieces_however_they_are_played():
    def pieces(seed, traits):
        game = Tetris(seed)
        play(game, traits, until=25)
        return [step["piece"] for step in steps_of(game)]

    assert pieces(3, CAREFUL) == pieces(3, CLUMSY) != pieces(4, CAREFUL)


def test_a_program_plays_the_same_game_after_a_pause_and_another_game():
    whole, paused = Tetris(5), Tetris(5)
    play(whole, CLUMSY)
    play(paused, CLUMSY, until=7)
    play(Tetris(6), CAREFUL, until=3)
    play(paused, CLUMSY)
    assert np.array_equal(whole.trace(), paused.trace())
