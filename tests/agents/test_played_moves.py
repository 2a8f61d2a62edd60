import numpy as np
import pytest
from countdown import Countdown, Pile
from drawn import GAME, open_level

from levelcast.agents.baselines import RandomAgent
from levelcast.agents.build import build_agent
from levelcast.agents.params import MctsParams
from levelcast.core.errors import LevelcastError
from levelcast.experiments.eisen.steps import (
    agent_examples,
    read_agent_examples,
    write_agent_examples,
)
from levelcast.telemetry.params import MovesPerLevel
from levelcast.telemetry.splits import Split

LEVEL = open_level(7, goals={"red": 20}, moves=8)
PILES = {name: Pile(name, 11, 30) for name in ("pile2", "pile10", "late")}


class Watched:
    def __init__(self, agent):
        self.agent, self.seen = agent, []

    def choose(self, batch, moves, seeds):
        codes, observation = self.agent.choose(batch, moves, seeds), GAME.observe(batch)
        self.seen += [(board(observation, i), codes[i]) for i in np.flatnonzero(moves.counts)]
        return codes


def board(observation, state):
    return b"".join(layer[state].tobytes() for layer in observation.layers.values())


def boards_and_moves(positions, chosen):
    codes = positions.moves.codes[positions.moves.offsets[:-1] + chosen]
    return [(board(positions.observation, state), code) for state, code in enumerate(codes)]


@pytest.fixture
def folder(tmp_path):
    split, quotas = Split(["pile2", "pile10"], ["late"]), MovesPerLevel(train=200, test=40)
    write_agent_examples(Countdown(), PILES, split, RandomAgent(), quotas, 1, tmp_path / "moves")
    return tmp_path / "moves"


def test_the_examples_are_what_the_search_saw_and_chose():
    agent = Watched(build_agent(GAME, MctsParams(simulations=4)))
    examples = agent_examples(GAME, LEVEL, agent, moves=30, seed=1, purpose="train")
    assert 30 <= len(agent.seen) < 30 + LEVEL.move_limit
    assert sorted(boards_and_moves(*examples)) == sorted(agent.seen)


def test_another_purpose_or_seed_meets_other_boards():
    def boards(seed, purpose):
        examples = agent_examples(GAME, LEVEL, RandomAgent(), moves=30, seed=seed, purpose=purpose)
        return {seen for seen, _ in boards_and_moves(*examples)}

    assert boards(1, "train") == boards(1, "train")
    assert not boards(1, "train") & (boards(1, "test") | boards(2, "train"))


@pytest.mark.parametrize(
    ("part", "names", "moves"),
    [
        ("train", ["pile2", "pile10"], 200),
        ("test", ["pile2", "pile10"], 40),
        ("unseen", ["late"], 40),
    ],
)
def test_stored_moves_replay_to_the_same_examples(folder, part, names, moves):
    game = Countdown()
    for name, stored in zip(names, read_agent_examples(game, PILES, folder, part), strict=True):
        fresh = agent_examples(game, PILES[name], RandomAgent(), moves=moves, seed=1, purpose=part)
        assert boards_and_moves(*stored) == boards_and_moves(*fresh)
        assert moves <= len(stored[1]) < 1.5 * moves  # though attempts end long before the limit


def test_moves_on_an_edited_level_are_refused(folder):
    with pytest.raises(LevelcastError, match=r"late.parquet: .*cannot be replayed"):
        next(read_agent_examples(Countdown(), {"late": Pile("late", 11, 31)}, folder, "unseen"))


def test_a_level_without_a_first_move_is_an_error():
    with pytest.raises(LevelcastError, match="no legal move"):
        agent_examples(Countdown(), Pile("empty", 0, 5), RandomAgent(), moves=5, seed=1, purpose="")
