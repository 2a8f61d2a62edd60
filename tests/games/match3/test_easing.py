import numpy as np
import pytest
from drawn import GAME, Board, level_of, open_level, seeds

from levelcast.games.match3.game import UNEASED, colour_priorities, eased


def first_moves(batch):
    moves = GAME.legal_moves(batch)
    return moves.codes[moves.offsets[:-1]]


def test_a_colour_that_an_order_needs_outranks_the_commonest():
    board = Board("r r g / g b r / r r g", goals={"blue": 5})
    priorities = colour_priorities(board.batch, np.array([0]))[0]
    names = [Board(f"{letter} . .").layer("colour")[0][0] - 1 for letter in "brg"]
    assert np.argsort(-priorities)[:3].tolist() == names


@pytest.mark.parametrize(("percent", "share"), [(0, 0.2), (40, 0.4 + 0.6 / 5), (100, 1)])
def test_new_candies_favour_the_colour_by_so_much(percent, share):
    """The swap empties the top row, and only its ends are refilled, so no line can follow."""
    level = level_of("r g r / # r #", spawners="v . v / . . .")
    batch = GAME.reset(level, seeds(4000))
    with eased(batch, np.full(4000, 2), percent=percent):
        GAME.step(batch, first_moves(batch))
    arrivals = GAME.observe(batch).layers["colour"][:, 0, ::2]
    assert np.mean(arrivals == 3) == pytest.approx(share, abs=0.02)


def test_other_attempts_and_later_moves_are_not_eased():
    plain, helped = (GAME.reset(open_level(), seeds(40)) for _ in range(2))
    colours = np.where(np.arange(40) < 20, 0, UNEASED)
    GAME.step(plain, first_moves(plain))
    with eased(helped, colours, percent=50):
        GAME.step(helped, first_moves(helped))
    same = [GAME.draw(plain, row) == GAME.draw(helped, row) for row in range(40)]
    assert sum(same[:20]) < 5
    assert all(same[20:])

    rows, game_seeds = np.arange(40), seeds(40, 1)
    restored = GAME.restore(helped.level, GAME.observe(helped))
    later = [GAME.copy(batch, rows, game_seeds) for batch in (helped, restored)]
    for batch in later:
        GAME.step(batch, first_moves(batch))
    assert all(GAME.draw(later[0], row) == GAME.draw(later[1], row) for row in rows)


@pytest.mark.parametrize(("colour", "percent"), [(5, 10), (-2, 10), (0, 101)])
def test_a_colour_that_the_level_lacks_is_refused(colour, percent):
    batch = GAME.reset(open_level(), seeds(1))
    with pytest.raises(ValueError, match="cannot favour"):
        eased(batch, np.array([colour]), percent=percent).__enter__()
