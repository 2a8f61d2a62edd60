"""Deng's setting, against its rules written out in plain Python."""

import itertools

import numpy as np
import pytest
from drawn import GAME, open_level, seeds
from scipy.stats import chisquare

from levelcast import LevelcastError
from levelcast.agents.baselines import FirstAgent, RandomAgent
from levelcast.agents.simulation import simulate
from levelcast.core.seeds import derive
from levelcast.games.interface import Ending, Observation
from levelcast.games.match3.elements import Kind


def attack(**changes):
    return GAME.score_attack(**{"side": 10, "colours": 5, "moves": 40, "specials": False} | changes)


def layer(batch, name):
    return GAME.observe(batch).layers[name]


def play(batch, agent, turn):
    moves = GAME.legal_moves(batch)
    codes = agent.choose(batch, moves, seeds(len(moves.counts), turn))
    cells = GAME.move_cells(batch, moves)[moves.codes == codes[moves.owners]]
    GAME.step(batch, codes)
    return cells


def table(seed, column):
    """A column's colours in their order: SplitMix64, with the columns' entries interleaved."""
    root = derive(np.array([seed]), 1 << 40)
    for entry in itertools.count():
        key = (int(root[0]) + (16 * entry + column + 2) * 0x9E3779B97F4A7C15) % 2**64
        key = (key ^ key >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        key = (key ^ key >> 27) * 0x94D049BB133111EB % 2**64
        yield 1 + ((key >> 32) * 5 >> 32)


def in_lines(board):
    marked = np.zeros(board.shape, bool)
    for view, marks in ((board, marked), (board.T, marked.T)):
        for row, start in np.argwhere(
            (view[:, :-2] == view[:, 1:-1]) & (view[:, :-2] == view[:, 2:])
        ):
            marks[row, start : start + 3] = True
    return marked


def slow_move(board, cells, tables):
    """Swap, clear and refill in place; returns the candies removed."""
    first, second = tuple(cells[:2]), tuple(cells[2:])
    board[first], board[second] = board[second], board[first]
    removed = 0
    while (marked := in_lines(board)).any():
        removed += marked.sum()
        for column, supply in enumerate(tables):
            gone = marked[:, column]
            new = list(itertools.islice(supply, gone.sum()))
            board[:, column] = [*reversed(new), *board[~gone, column]]
    return removed


@pytest.mark.parametrize("agent", [FirstAgent(), RandomAgent()])
def test_whatever_is_played_the_boards_and_scores_follow_from_the_same_tables(agent):
    game_seeds = seeds(8)
    batch = GAME.reset(attack(), game_seeds)
    boards, scores = layer(batch, "colour"), np.zeros(len(game_seeds), int)
    tables = [[table(seed, column) for column in range(10)] for seed in game_seeds]
    for turn in range(40):
        scores += list(map(slow_move, boards, play(batch, agent, turn), tables))
        assert (layer(batch, "colour") == boards).all()
        assert (GAME.outcome(batch).score == scores).all()
        assert (layer(batch, "kind") == Kind.CANDY).all()


def test_refills_are_uniform_and_independent_of_the_deal():
    batch = GAME.reset(attack(), seeds(3000))
    first_dealt = layer(batch, "colour")[:, 0, 0]
    first_drawn = np.array([next(table(seed, 0)) for seed in seeds(3000)])
    assert chisquare(np.bincount(5 * first_dealt + first_drawn - 6)).pvalue > 0.001


def test_a_copy_does_not_see_the_tables_even_when_given_the_attempts_own_seed():
    game_seeds, rows = seeds(50), np.arange(50)
    batch = GAME.reset(attack(), game_seeds)
    copies = [GAME.copy(batch, rows, each) for each in (game_seeds, game_seeds, seeds(50, 1))]
    for each in (batch, *copies):
        play(each, FirstAgent(), 0)
    real, same, again, other = (layer(each, "colour") for each in (batch, *copies))
    assert (same == again).all()
    for one, another in ((real, same), (real, other), (same, other)):
        assert (one == another).all(axis=(1, 2)).mean() < 0.1


@pytest.mark.parametrize("specials", [False, True])
def test_it_is_played_to_the_last_move_and_never_won(specials):
    level = attack(side=6, moves=25, specials=specials)
    played = simulate(GAME, level, RandomAgent(), attempts=50, seed=0)
    assert set(played["ending"]) == {Ending.OUT_OF_MOVES.name.lower()}
    assert (played["moves"] == 25).all()
    assert played["shuffles"].any()
    assert (played["goals_left"] == 1).all()
    assert played["goals_met_at"].isna().all()


def test_the_score_starts_at_zero_where_the_deal_cannot_avoid_lines():
    assert not GAME.outcome(GAME.reset(attack(colours=2), seeds(20))).score.any()


def test_long_matches_leave_specials_only_if_asked():
    batch = GAME.reset(attack(specials=True), seeds(50))
    GAME.playout(batch)
    assert {Kind.STRIPED_ROW, Kind.WRAPPED, Kind.COLOUR_BOMB} < set(layer(batch, "kind").flat)


@pytest.mark.parametrize(
    ("pair", "removed"),
    [((Kind.STRIPED_ROW, Kind.STRIPED_COLUMN), 7), ((Kind.COLOUR_BOMB, Kind.COLOUR_BOMB), 16)],
)
def test_each_candy_in_a_blast_counts_once(pair, removed):
    colour = np.tile(np.array([[1, 2], [3, 4]], np.uint8), (1, 2, 2))
    kind = np.full_like(colour, Kind.CANDY)
    kind[0, 0, :2] = pair
    colour[kind == Kind.COLOUR_BOMB] = 0
    level = attack(side=4, specials=True)
    start = GAME.restore(level, Observation({"colour": colour, "kind": kind}))
    copies = GAME.copy(start, np.zeros(50, int), seeds(50))  # some of which have no cascade
    play(copies, FirstAgent(), 0)
    assert GAME.outcome(copies).score.min() == removed


def test_each_setting_has_its_own_version():
    levels = [attack(), attack(specials=True), attack(side=9), attack(colours=4), attack(moves=9)]
    assert len({level.version for level in levels}) == len(levels)
    assert GAME.is_score_attack(GAME.reset(attack(), seeds(1)))
    assert not GAME.is_score_attack(GAME.reset(open_level(), seeds(1)))


@pytest.mark.parametrize(
    ("key", "value"), [("side", 13), ("side", 2), ("colours", 7), ("colours", 1), ("moves", 0)]
)
def test_a_setting_beyond_the_engine_is_named(key, value):
    with pytest.raises(LevelcastError, match=key):
        attack(**{key: value})
