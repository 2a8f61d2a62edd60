"""What a DQN learns from: its moves, their rewards and their targets."""

import numpy as np
import pytest
import torch
from countdown import Countdown, Pile
from swaps import Swaps, random_positions

from levelcast.core.seeds import streams
from levelcast.games.interface import WAIT
from levelcast.games.match3.game import Match3
from levelcast.networks.states import pack
from levelcast.networks.torch_policy import build_network
from levelcast.training.dqn import (
    DONE,
    Dqn,
    ReplayBuffer,
    Transitions,
    epsilon_greedy,
    q_values,
    rewarded_step,
)
from levelcast.training.params import DqnParams


def seeds(count, purpose="test"):
    return streams(0, purpose, "level", range(count))


def countdown_round(piles, limit):
    game, params = Countdown(), DqnParams()
    dqn = Dqn(game, [], build_network(game, params, 0), params, seed=0)
    return dqn.play_round([(Pile("a", pile, limit), seeds(6)) for pile in piles], 0.5)


def test_each_remembered_move_follows_the_rules():
    memory, rounds = ReplayBuffer(1000), [countdown_round([2, 9], 4), countdown_round([5, 1, 3], 2)]
    for played, _ in rounds:
        memory.add(played)
    moves = memory.transitions()
    piles = moves.states.boards.reshape(len(moves.states.shapes), -1).sum(axis=1).astype(int)
    moves_left, goes_on = moves.states.counters[:, 0], moves.next_observations != DONE
    left = piles[moves.observations] - (moves.actions + 1)
    np.testing.assert_array_equal(moves.rewards, left == 0)
    np.testing.assert_array_equal(goes_on, (left > 0) & (moves_left[moves.observations] > 1))
    assert set(piles[moves.next_observations[goes_on]] - left[goes_on]) == {0, 1}
    assert set((moves_left[moves.observations] - moves_left[moves.next_observations])[goes_on]) == {
        1
    }
    assert (~goes_on).sum() == 30
    assert moves.rewards.sum() == sum(wins for _, wins in rounds)


def test_the_memory_forgets_the_oldest_round_that_it_can_spare():
    memory = ReplayBuffer(10)
    for limit in (7, 8, 9):  # six attempts each, of one move
        memory.add(countdown_round([1], limit)[0])
    moves = memory.transitions()
    assert moves.states.counters[moves.observations, 0].tolist() == [8] * 6 + [9] * 6


@pytest.mark.parametrize("epsilon", [0, 0.4, 1])
def test_a_share_of_moves_is_random_and_all_are_legal(epsilon):
    states = pack(Swaps(), random_positions(0, 2000, shape=(3, 3), moves=(4, 5)))
    network = build_network(Swaps(), DqnParams(), 0)
    best = q_values(network, states, np.arange(2000)).argmax(dim=1).numpy()
    places = epsilon_greedy(network, states, epsilon, np.random.default_rng(0))
    assert set(places) == {0, 1, 2, 3}
    assert (places != best).mean() == pytest.approx(epsilon * 3 / 4, rel=0.1)


def test_a_target_takes_the_frozen_networks_best_legal_move():
    params = DqnParams(architecture="deng", side=3, discount=0.5)
    network = build_network(Swaps(), params, 0)
    with torch.no_grad():  # swap k is worth k
        network.head.weight.zero_()
        network.head.bias.copy_(torch.arange(12))
    learner = Dqn(Swaps(), [], network, params, seed=0)
    network.scale(100)
    positions = random_positions(0, 2, shape=(3, 3), moves=(2, 3))
    positions.cells[:] = [(0, 0, 0, 1), (0, 1, 0, 2), (1, 1, 1, 2), (1, 0, 1, 1)]  # 0, 1, 3, 2
    first, rewards = np.zeros(3, np.int64), np.array([10, 20, 30], np.float32)
    moves = Transitions(pack(Swaps(), positions), first, first, rewards, np.array([1, DONE, 0]))
    assert learner.td_target(moves, np.arange(3)).tolist() == [11.5, 20, 30.5]


class Measured(Countdown):
    def goals_left(self, batch):
        return np.array([attempt.counters / 10 for attempt in batch])


def test_goals_reward_progress_and_a_win_once():
    game = Measured()
    batch = [*game.reset(Pile("a", 3, 5), [0, 0]), *game.reset(Pile("won", 0, 5), [0])]
    earned = rewarded_step(game, DqnParams(win_reward=2), batch, np.array([2, 1, WAIT]), seeds(3))
    assert [attempt.counters for attempt in batch] == [0, 1, 0]
    assert earned == pytest.approx([2.3, 0.2, 0])


def test_the_mean_refill_reward_is_the_expected_instant_one_and_leaves_the_real_refills():
    game = Match3()
    level = game.score_attack(side=7, colours=4, moves=5, specials=False)
    real, twin = game.reset(level, seeds(4)), game.reset(level, seeds(4))
    moves = game.legal_moves(real)
    codes, rows = moves.codes[moves.offsets[:-1]], np.repeat(np.arange(4), 2000)
    futures = game.copy(real, rows, seeds(len(rows), "futures"))
    game.step(futures, codes[rows])
    expected = game.outcome(futures).score.reshape(4, -1).mean(axis=1)

    params = DqnParams(objective="score", reward="mean_refills", refills=1000)
    assert rewarded_step(game, params, real, codes, seeds(4, "refills")) == pytest.approx(
        expected, 0.1
    )
    instant = rewarded_step(game, DqnParams(objective="score"), twin, codes, seeds(4))
    np.testing.assert_array_equal(instant, game.outcome(real).score)
    assert instant != pytest.approx(expected, 0.1)
