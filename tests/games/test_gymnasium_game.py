"""A user's Gymnasium environment as a game."""

import gymnasium
import numpy as np
import pytest
from gymnasium import spaces
from own_games import example_game, example_levels

from levelcast.core.errors import LevelcastError
from levelcast.games.capabilities import MoveCells
from levelcast.games.gymnasium_game import SpaceReader, adapt
from levelcast.games.interface import WAIT, Ending
from levelcast.games.own import GymnasiumDefinition


class Corridor(gymnasium.Env):
    """Stay, walk towards the door two steps away, fall down a pit, or enter a dead end."""

    action_space = spaces.Discrete(4)
    observation_space = spaces.MultiBinary(3)

    def __init__(self, fault=None):
        self.fault = fault

    def reset(self, *, seed=None, options=None):
        self.at, self.stuck = 0, False
        return np.eye(3)[0], {"move_limit": 0 if self.fault == "no moves" else 3}

    def step(self, action):
        self.at, self.stuck = self.at + (action == 1), action == 3
        info = {} if self.fault == "silent" else {"is_success": self.at == 2}
        seen = np.eye(3)[self.at] * (5 if self.fault == "wild" else 1)
        return seen, 10 * (action == 1), self.at == 2 or action == 2, False, info

    def action_masks(self):
        return [not self.stuck] * (9 if self.fault == "long mask" else 4)


def start(tmp_path, count=1, source=Corridor, **options):
    game = adapt("hall", source, GymnasiumDefinition(kind="gymnasium", source="", options=options))
    (tmp_path / "one.txt").write_text("")
    level = game.load_level(tmp_path / "one.txt")
    return game, game.reset(level, np.arange(7, 7 + count, dtype=np.uint64))


def test_each_way_of_ending_is_told_apart(tmp_path):
    game, batch = start(tmp_path, 4)
    for codes in ([0, 0, 2, 3], [1, 0, WAIT, WAIT], [1, 1, WAIT, WAIT]):
        game.step(batch, np.array(codes, np.int32))
    outcome = game.outcome(batch)
    endings = [Ending.WON, Ending.OUT_OF_MOVES, Ending.HAZARD, Ending.NO_LEGAL_MOVE]
    assert outcome.ending.tolist() == endings
    assert outcome.score.tolist() == [20, 10, 0, 0]
    assert game.observe(batch).layers["observation"][:2].tolist() == [[[0, 0, 1]], [[0, 1, 0]]]
    assert not isinstance(game, MoveCells)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("no moves", r"one.txt: has the move limit 0"),
        ("long mask", r"level 'one' with seed 7.*shape \(9,\), not \(4,\)"),
        ("silent", r"level 'one' with seed 7.*is_success"),
        ("wild", "outside the observation space"),
    ],
)
def test_a_fault_names_the_level(tmp_path, fault, message):
    def fall():
        game, batch = start(tmp_path, fault=fault)
        game.step(batch, np.array([2], np.int32))

    with pytest.raises(LevelcastError, match=message):
        fall()


def test_a_wrapped_environment_shows_its_mask(tmp_path):
    game, batch = start(tmp_path, source=lambda: gymnasium.wrappers.TimeLimit(Corridor(), 1))
    assert game.legal_moves(batch).codes.tolist() == [0, 1, 2, 3]
    game.step(batch, np.array([0], np.int32))
    assert game.outcome(batch).ending.tolist() == [Ending.OUT_OF_MOVES]


def test_an_attempt_is_the_episode_with_its_seed():
    game, file, seed = example_game("gymnasium"), example_levels("gymnasium")[0], 2**64 - 5
    environment = game.rules._make()
    batch = game.reset(game.load_level(file), np.array([seed], np.uint64))
    seen, info = environment.reset(seed=seed, options={"level": file})
    for _ in range(3):
        moves, ours = game.legal_moves(batch), game.observe(batch)
        assert moves.codes.tolist() == np.flatnonzero(info["action_mask"]).tolist()
        assert (ours.layers["colour"][0] == seen["colour"]).all()
        assert ours.counters["reds_left"].tolist() == [seen["reds_left"]]
        assert game.move_cells(batch, moves)[-1].tolist() == [*divmod(moves.codes[-1], 6)] * 2
        game.step(batch, moves.codes[-1:])
        seen, *_, info = environment.step(moves.codes[-1])


def test_grids_become_layers_and_the_rest_counters():
    board = spaces.Box(-1, 1, (2, 1, 2), np.int8)
    reader = SpaceReader(spaces.Dict(board=board, goals=spaces.MultiDiscrete([500, 9])))
    assert [(layer.name, layer.size) for layer in reader.layers] == [("board_0", 3), ("board_1", 3)]
    assert [counter.name for counter in reader.counters] == ["goals_0", "goals_1"]
    layers, counters = reader.read({"board": [[[-1, 0]], [[1, 1]]], "goals": [400, 2]})
    assert (layers.tolist(), counters.tolist()) == ([[[0, 1]], [[2, 2]]], [400, 2])


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (spaces.Box(0, 1, (3, 3)), "Use an integer Box"),
        (spaces.Box(0, np.inf, (3, 3), np.int64), "tighter bounds"),
        (spaces.Dict(a=spaces.MultiBinary((2, 2)), b=spaces.MultiBinary((3, 3))), "one board"),
    ],
)
def test_a_space_that_is_no_board_is_refused(space, message):
    with pytest.raises(LevelcastError, match=message):
        SpaceReader(space)
