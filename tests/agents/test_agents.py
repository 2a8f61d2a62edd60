import numpy as np
import pytest
from countdown import Countdown
from drawn import GAME, Board, open_level, seeds

from levelcast import LevelcastError
from levelcast.agents.baselines import sample
from levelcast.agents.build import build_agent, unmet_need
from levelcast.agents.mcts import MctsAgent
from levelcast.agents.params import GreedyParams, ImitationParams, MctsParams, RandomParams
from levelcast.agents.simulation import simulate
from levelcast.games.interface import WAIT, Moves

TWO_CHOICES = "r r b r\nF5 F5 F5 F5\ng g o g"


def choice(agent, board, seed=0):
    (code,) = agent.choose(board.batch, GAME.legal_moves(board.batch), seeds(1, seed))
    return next(swap for swap, legal in board.legal().items() if legal == code)


def test_the_random_agent_is_uniform_and_waits_where_there_is_no_move():
    moves = Moves(np.tile(np.array([5, 7, 9], np.int32), 3000), np.r_[0, 0:9001:3])
    codes = build_agent(GAME, RandomParams()).choose(None, moves, seeds(3001))
    assert codes[0] == WAIT
    assert np.allclose(np.bincount(codes[1:])[5::2], 1000, atol=80)


def test_sampling_follows_the_softmax():
    moves = Moves(np.tile(np.arange(3, dtype=np.int32), 4000), np.arange(0, 12001, 3))
    picks = sample(np.tile(np.log([0.1, 0.3, 0.6]), 4000), moves, seeds(4000))
    assert np.allclose(np.bincount(picks % 3) / 4000, [0.1, 0.3, 0.6], atol=0.025)


@pytest.mark.parametrize("params", [GreedyParams(), MctsParams(simulations=10)])
@pytest.mark.parametrize(("goal", "row"), [("red", 0), ("green", 2)])
def test_partial_goals_decide_between_two_losing_moves(params, goal, row):
    board = Board(TWO_CHOICES, goals={goal: 9}, moves=1)
    assert choice(build_agent(GAME, params), board) == ((row, 2), (row, 3))


def test_mcts_plans_for_a_combination_better_than_greedy_play():
    level = open_level(7, goals={"striped_wrapped": 1}, moves=6)
    wins = {
        params.kind: simulate(GAME, level, build_agent(GAME, params), attempts=40, seed=0)[
            "won"
        ].sum()
        for params in (RandomParams(), GreedyParams(), MctsParams(simulations=100))
    }
    assert wins["mcts"] > 2 * wins["greedy"]
    assert wins["greedy"] > wins["random"]


def test_mcts_never_sees_the_real_luck():
    level, agent = open_level(goals={"red": 30}), build_agent(GAME, MctsParams(simulations=30))
    batch = GAME.copy(GAME.reset(level, seeds(1)), np.zeros(6, int), seeds(6, seed=1))
    assert len(set(agent.choose(batch, GAME.legal_moves(batch), seeds(1).repeat(6)))) == 1


def test_mcts_follows_the_priors_and_leaf_values_that_it_is_given():
    board = Board(TWO_CHOICES, goals={"red": 9, "green": 9})
    options = {"simulations": 20, "exploration": 0.5}
    by_prior = MctsAgent(
        GAME,
        priors=lambda _, moves: 5.0 * (moves.codes == moves.codes.max(initial=0)),
        leaf_values=lambda batch: np.zeros(len(batch.states)),
        **options,
    )
    by_value = MctsAgent(
        GAME,
        leaf_values=lambda batch: 1.0 * GAME.observe(batch).counters["green_needed"],
        **options,
    )
    assert choice(by_prior, board) == ((2, 2), (2, 3))
    assert choice(by_value, board) == ((0, 2), (0, 3))


def test_an_imitation_agent_plays_its_networks_favourite():
    class LikesLowMoves:
        def logits(self, positions):
            return positions.cells[:, 0].astype(np.float32)

    agent = build_agent(GAME, ImitationParams(network="any"), LikesLowMoves())
    assert choice(agent, Board(TWO_CHOICES)) == ((2, 2), (2, 3))


def test_an_agent_names_what_a_game_lacks():
    assert unmet_need(Countdown(), RandomParams()) is None
    assert "Searchable" in unmet_need(Countdown(), MctsParams())
    with pytest.raises(LevelcastError, match="Searchable"):
        build_agent(Countdown(), GreedyParams())
