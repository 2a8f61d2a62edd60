"""Random play on random levels, against slow and obvious references."""

import numpy as np
from drawn import GAME, seeds, words
from hypothesis import given
from hypothesis import strategies as st

from levelcast.agents.simple import RandomAgent
from levelcast.core.seeds import derive, generator
from levelcast.games.match3.level_file import parse_level

PIECES = ["."] * 24 + ["#", "#", "_", "F1", "F3", "-", "|", "W", "@", "r"]


@st.composite
def levels(draw):
    random = generator(draw(st.integers(0, 2**32)))
    if draw(st.booleans()):
        return GAME.with_move_limit(GAME.generate("level", random), 8)
    board = random.choice(PIECES, random.integers(3, 13, 2))
    document = {"moves": 8, "colours": int(random.integers(3, 7)), "goals": {"blue": 9999}}
    return parse_level("level", document | {"board": "\n".join(map(" ".join, board))})


def boards(level, seed=0):
    """Each board of one random attempt as {(row, column): word}, with its batch."""
    batch, step = GAME.reset(level, seeds(1, seed)), 0
    while len((moves := GAME.legal_moves(batch)).codes):
        rows = words(GAME.draw(batch, 0))
        yield {(r, c): word for r, row in enumerate(rows) for c, word in enumerate(row)}, batch
        GAME.step(batch, RandomAgent().choose(batch, moves, derive(seeds(1), step)))
        step += 1


def colour(word):
    return word[0] if word[0].islower() else None


def is_loose(word):
    return word[0] not in "#_F"


def is_special(word):
    return word[-1] in "-|W@"


def has_line(board, through):
    for row, column in through:
        for down, right in ((0, 1), (1, 0)):
            for start in (-2, -1, 0):
                line = [(row + (start + i) * down, column + (start + i) * right) for i in range(3)]
                colours = {colour(board.get(place, "#")) for place in line}
                if len(colours) == 1 and None not in colours:
                    return True
    return False


def is_legal(board, first, second):
    one, other = board[first], board.get(second, "#")
    if not (is_loose(one) and is_loose(other)):
        return False
    wild = (one == "@" and colour(other)) or (other == "@" and colour(one))
    swapped = board | {first: other, second: one}
    return wild or (is_special(one) and is_special(other)) or has_line(swapped, [first, second])


@given(levels())
def test_the_legal_moves_are_those_of_a_slow_reference(level):
    for board, batch in boards(level):
        swaps = [((r, c), other) for r, c in board for other in ((r, c + 1), (r + 1, c))]
        expected = [[*first, *second] for first, second in swaps if is_legal(board, first, second)]
        assert GAME.move_cells(batch, GAME.legal_moves(batch)).tolist() == expected


@given(levels())
def test_a_settled_board_has_no_match_and_no_gap_that_could_fill(level):
    for board, _ in boards(level):
        assert not has_line(board, board)
        for row, column in (place for place, word in board.items() if word == "_"):
            above = [board[r, column] for r in range(row) if board[r, column] != "#"]
            beside = [board.get((row - 1, column + side), "#") for side in (-1, 1)]
            assert not level.board[row][column].spawner
            assert not any(map(is_loose, above[-1:] + beside))


@given(levels(), st.integers(0, 99))
def test_a_seed_replays_exactly(level, seed):
    first, second = ([board for board, _ in boards(level, seed)] for _ in range(2))
    assert first == second


def test_refills_follow_the_seed_and_are_evenly_spread():
    level = GAME.generate("level", generator(0))
    batch = GAME.copy(GAME.reset(level, seeds(1)), np.zeros(300, int), seeds(300, seed=1))
    GAME.playout(batch)
    colours = GAME.observe(batch).layers["colour"]
    shares = np.bincount(colours.ravel())[1:] / np.count_nonzero(colours)
    assert len(np.unique(colours, axis=0)) == 300
    assert np.allclose(shares, 1 / level.colours, atol=0.02)
