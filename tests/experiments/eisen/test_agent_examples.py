import numpy as np
import pytest
from countdown import Countdown, Pile
from drawn import GAME, open_level

from levelcast.agents.baselines import RandomAgent
from levelcast.agents.build import build_agent
from levelcast.agents.params import MctsParams
from levelcast.core.errors import LevelcastError
from levelcast.experiments.eisen.steps import read_agent_examples, write_agent_examples
from levelcast.telemetry.params import MovesPerLevel

LEVEL = open_level(7, goals={"red": 20}, moves=8)
PILES = {name: Pile(name, 11, 30) for name in ("pile2", "pile10")}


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


def played(folder, game, level, agent, seed=1, **quotas):
    """The examples of each part, as they are read back."""
    write_agent_examples(game, [level], agent, MovesPerLevel(**quotas), seed, folder)
    found = {part: read_agent_examples(game, {level.id: level}, folder, part) for part in quotas}
    return {part: boards_and_moves(*next(examples)) for part, examples in found.items()}


def test_the_examples_are_what_the_search_saw_and_chose(tmp_path):
    agent = Watched(build_agent(GAME, MctsParams(simulations=4)))
    parts = played(tmp_path, GAME, LEVEL, agent, train=30, validation=1, test=1)
    assert 30 <= len(parts["train"]) < 30 + LEVEL.move_limit
    assert sorted(move for part in parts.values() for move in part) == sorted(agent.seen)


def test_another_part_or_seed_meets_other_boards(tmp_path):
    def boards(seed):
        parts = played(tmp_path, GAME, LEVEL, RandomAgent(), seed, train=30, test=30)
        return [{seen for seen, _ in part} for part in parts.values()]

    train, test = boards(1)
    assert [train, test] == boards(1)
    assert not train & (test | boards(2)[0])


def test_each_part_gets_its_moves_though_attempts_end_long_before_the_limit(tmp_path):
    quotas = MovesPerLevel(train=200, test=40)
    write_agent_examples(Countdown(), PILES.values(), RandomAgent(), quotas, 1, tmp_path)
    for part, moves in (("train", 200), ("test", 40)):
        first, second = read_agent_examples(Countdown(), PILES, tmp_path, part)
        assert all(moves <= len(chosen) < 1.5 * moves for _, chosen in (first, second))
    assert not list(read_agent_examples(Countdown(), PILES, tmp_path, "unseen"))


def test_moves_on_an_edited_level_are_refused(tmp_path):
    played(tmp_path, Countdown(), PILES["pile2"], RandomAgent(), train=5)
    with pytest.raises(LevelcastError, match=r"pile2.parquet: .*cannot be replayed"):
        next(read_agent_examples(Countdown(), {"pile2": Pile("pile2", 11, 31)}, tmp_path, "train"))


def test_a_level_without_a_first_move_is_an_error(tmp_path):
    with pytest.raises(LevelcastError, match="no legal move"):
        played(tmp_path, Countdown(), Pile("empty", 0, 5), RandomAgent(), train=5)
