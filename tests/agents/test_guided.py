import random

import numpy as np
import pytest
from countdown import Attempt, Countdown, Pile
from drawn import GAME, open_level, seeds

from levelcast import LevelcastError
from levelcast.agents.build import build_agent
from levelcast.agents.imitation import ImitationAgent
from levelcast.agents.params import GuidedParams
from levelcast.agents.simulation import simulate
from levelcast.games.interface import WAIT


class Copyable(Countdown):
    def copy(self, batch, rows, seeds):
        originals = (batch[row] for row in rows)
        return [
            Attempt(each.counters, each.moves_left, random.Random(int(seed)))
            for each, seed in zip(originals, seeds, strict=True)
        ]

    def playout(self, batch):
        raise AssertionError("the network plays the rollouts")


class Taste:
    """Has a fixed logit for each code, and counts its calls."""

    def __init__(self, logits):
        self.by_code, self.calls = np.array(logits, np.float32), 0

    def logits(self, positions):
        self.calls += 1
        return self.by_code[positions.moves.codes % len(self.by_code)]


def guided(game, policy, **settings):
    return build_agent(game, GuidedParams(network="any", **settings), policy)


def taken(pile, policy, **settings):
    """The counters that the agent takes from the pile, in each of 20 attempts."""
    game = Copyable()
    batch = game.reset(pile, seeds(20))
    codes = guided(game, policy, **settings).choose(batch, game.legal_moves(batch), seeds(20, 1))
    return set(codes + 1)


def test_a_win_in_sight_overrules_the_network():
    assert taken(Pile("a", 3, 1), Taste([2, 1, 0])) == {3}


def test_the_network_decides_between_moves_of_equal_value():
    assert taken(Pile("a", 12, 1), Taste([0, 1, 0.5])) == {2}


def test_a_move_off_the_shortlist_is_never_tried():
    assert taken(Pile("a", 3, 1), Taste([2, 1, 0]), simulations=4) == {1}


def test_depth_sets_how_far_a_simulation_sees():
    # Only taking three can leave a pile that the last move clears.
    pile, taste = Pile("a", 6, 2), Taste([0.2, 0.1, 0])
    assert taken(pile, taste, simulations=64, depth=0) == {1}
    assert taken(pile, taste, simulations=64, depth=1) == {3}
    assert taken(pile, taste, simulations=64, depth=None) == {3}


def test_the_network_is_asked_once_for_each_imagined_move():
    taste = Taste([0, 0, 0])
    taken(Pile("a", 12, 9), taste, simulations=5, depth=2)
    assert taste.calls == 1 + 5 * 2


def test_attempts_that_have_ended_wait():
    game = Copyable()
    batch = [*game.reset(Pile("won", 0, 1), seeds(1)), *game.reset(Pile("a", 2, 1), seeds(1))]
    agent = guided(game, Taste([1, 0, 0]))
    assert list(agent.choose(batch, game.legal_moves(batch), seeds(2))) == [WAIT, 1]
    assert list(agent.choose(batch[:1], game.legal_moves(batch[:1]), seeds(1))) == [WAIT]


def test_a_game_that_cannot_be_copied_is_refused():
    with pytest.raises(LevelcastError, match="guided MCTS needs the Searchable"):
        guided(Countdown(), Taste([0]))


LEVEL = open_level(7, goals={"red": 30}, moves=8)
ARBITRARY = Taste(np.random.default_rng(0).normal(0, 0.3, 97))


def play(agent, attempts=60, **options):
    return simulate(GAME, LEVEL, agent, attempts=attempts, seed=0, **options)


def test_one_simulation_plays_as_the_network_does():
    assert play(guided(GAME, ARBITRARY, simulations=1)).equals(
        play(ImitationAgent(GAME, ARBITRARY))
    )


def test_search_gets_further_than_its_network():
    searched, alone = play(guided(GAME, ARBITRARY, depth=1)), play(ImitationAgent(GAME, ARBITRARY))
    assert searched["goals_left"].mean() < alone["goals_left"].mean() - 0.1


def test_the_other_attempts_of_a_batch_change_nothing():
    agent = guided(GAME, ARBITRARY, depth=2)
    assert play(agent, 6, batch=6).equals(play(agent, 6, batch=2))
