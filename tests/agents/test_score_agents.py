"""The agents that play for points, against slow references."""

from dataclasses import replace

import numpy as np
import pytest
from countdown import Countdown
from drawn import GAME, Board, open_level, seeds

from levelcast.agents.build import build_agent, unmet_need
from levelcast.agents.mcts import MctsAgent
from levelcast.agents.params import (
    DqnAgentParams,
    FirstParams,
    GuidedParams,
    MctsParams,
    MonteCarloParams,
    RandomParams,
    network_of,
)
from levelcast.agents.simulation import simulate
from levelcast.games.interface import WAIT, Moves


def attack(moves):
    return GAME.score_attack(side=7, colours=5, moves=moves, specials=False)


def choose(params, batch, agent_seeds=None, policy=None):
    agent_seeds = seeds(len(batch.states), 1) if agent_seeds is None else agent_seeds
    return build_agent(GAME, params, policy).choose(batch, GAME.legal_moves(batch), agent_seeds)


def expected_rewards(batch, row, refills=400):
    """Each legal move's mean instant reward, one move at a time."""
    moves, rewards = GAME.legal_moves(batch), {}
    for code in moves.codes[moves.owners == row]:
        trials = GAME.copy(batch, np.full(refills, row), seeds(refills, 7))
        GAME.step(trials, np.full(refills, code))
        rewards[code] = GAME.outcome(trials).score.mean()
    return rewards


def test_the_first_agent_plays_the_first_legal_move_or_waits():
    moves = Moves(np.array([5, 7, 9, 4], np.int32), np.array([0, 0, 3, 4, 4]))
    codes = build_agent(GAME, FirstParams()).choose(None, moves, seeds(4))
    assert codes.tolist() == [WAIT, 5, 4, WAIT]


@pytest.mark.parametrize("params", [MonteCarloParams(refills=100), MctsParams(simulations=600)])
def test_the_last_move_has_all_but_the_highest_expected_reward(params):
    batch = GAME.reset(attack(moves=1), seeds(12))
    rewards = [expected_rewards(batch, row) for row in range(12)]
    tops = np.array([max(each.values()) for each in rewards])
    chosen = [each[code] for each, code in zip(rewards, choose(params, batch), strict=True)]
    at_random = [np.mean(list(each.values())) for each in rewards]
    assert (tops - chosen).mean() < 0.1 * (tops - at_random).mean()


def best_totals(batch, seed):
    """For each legal move, the score after it and the best second move."""
    moves = GAME.legal_moves(batch)
    once = GAME.copy(batch, moves.owners, seeds(len(moves.codes), seed))
    GAME.step(once, moves.codes)
    seconds = GAME.legal_moves(once)
    twice = GAME.copy(once, seconds.owners, seeds(len(seconds.codes), seed))
    GAME.step(twice, seconds.codes)
    totals = GAME.outcome(once).score
    np.maximum.at(totals, seconds.owners, GAME.outcome(twice).score)
    return totals


def test_mcts_finds_the_best_two_moves_where_no_luck_matters():
    level = GAME.score_attack(side=5, colours=5, moves=2, specials=False)
    dry = tuple(tuple(cell._replace(spawner=False) for cell in row) for row in level.board)
    dealt = GAME.reset(replace(level, board=dry), seeds(400))
    by_seed = np.ptp([best_totals(dealt, seed) for seed in range(12)], axis=0)  # slides, shuffles
    certain = np.flatnonzero(np.bincount(GAME.legal_moves(dealt).owners, by_seed) == 0)
    batch = GAME.copy(dealt, certain, seeds(len(certain)))
    moves, totals = GAME.legal_moves(batch), best_totals(batch, 0)
    tops = np.maximum.reduceat(totals, moves.offsets[:-1])

    def mistakes(params):
        return (totals[moves.codes == choose(params, batch)[moves.owners]] < tops).mean()

    assert mistakes(MctsParams(simulations=500, exploration=1.5)) < 0.03
    assert mistakes(MctsParams(simulations=50, horizon=1)) > 0.15


def test_monte_carlo_breaks_ties_by_chance():
    board = Board("r r b r\nF5 F5 F5 F5\ng g o g")
    twins = GAME.copy(board.batch, np.zeros(200, int), seeds(200))
    _, counts = np.unique(choose(MonteCarloParams(), twins), return_counts=True)
    assert counts == pytest.approx([100, 100], abs=25)


@pytest.mark.parametrize("params", [MonteCarloParams(), MctsParams(simulations=30)])
def test_a_search_never_sees_the_tables(params):
    batch = GAME.reset(attack(moves=5), seeds(30))
    before = choose(params, batch)
    batch.states["table"] = seeds(30, 9)
    assert (choose(params, batch) == before).all()


@pytest.mark.parametrize("params", [MonteCarloParams(), MctsParams(simulations=20, horizon=3)])
def test_an_attempt_does_not_depend_on_its_batch(params):
    level, agent = open_level(6, goals={"red": 9}, moves=5), build_agent(GAME, params)
    together, apart = (simulate(GAME, level, agent, attempts=6, seed=0, batch=n) for n in (6, 2))
    assert together["moves"].nunique() > 1
    assert together.equals(apart)


def test_searching_outscores_random_play_which_outscores_the_first_move():
    first, random, monte_carlo, mcts = (
        simulate(GAME, attack(20), build_agent(GAME, params), attempts=60, seed=0)["score"].mean()
        for params in (
            FirstParams(),
            RandomParams(),
            MonteCarloParams(),
            MctsParams(simulations=60),
        )
    )
    assert first < random < min(monte_carlo, mcts) / 1.4


@pytest.mark.parametrize(
    ("horizon", "limit", "length"), [(1, 9, 1), (4, 9, 4), (4, 2, 2), (None, 9, 3)]
)
def test_every_simulation_stops_at_the_horizon_or_the_end(horizon, limit, length):
    agent = MctsAgent(GAME, simulations=80, exploration=0.6, horizon=horizon)
    batch = GAME.reset(attack(limit), seeds(5))
    agent.choose(batch, GAME.legal_moves(batch), seeds(5))
    assert agent.steps == 5 * 80 * length


def test_a_dqn_agent_plays_the_highest_value():
    class ValuesLateMoves:
        def logits(self, positions):
            return positions.moves.codes * np.float32(0.001)

    batch = GAME.reset(attack(1), seeds(20))
    moves = GAME.legal_moves(batch)
    codes = choose(DqnAgentParams(network="q"), batch, policy=ValuesLateMoves())
    assert (codes == np.maximum.reduceat(moves.codes, moves.offsets[:-1])).all()


def test_each_kind_says_what_it_needs():
    dqn, guided = DqnAgentParams(network="q"), GuidedParams(network="n")
    assert [network_of(each) for each in (dqn, guided, MctsParams())] == ["q", "n", None]
    assert unmet_need(Countdown(), FirstParams()) is unmet_need(Countdown(), dqn) is None
    assert "Searchable" in unmet_need(Countdown(), MonteCarloParams())
    assert "Searchable" in unmet_need(Countdown(), guided)
