"""The observation spaces that environments have, as a game shows them."""

from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
from designer import made_up_forecaster
from gymnasium import spaces

from levelcast import Counter, Layer
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.gymnasium_game import adapt
from levelcast.games.own import GymnasiumDefinition

ACTIONS = 3
MASK = spaces.MultiBinary(ACTIONS)


class Gallery(gymnasium.Env):
    """Shows the observation that its seed numbers, and then the next. Action 0 wins."""

    def __init__(self, space, shown, info, cells):
        self.observation_space, self.shown, self.info = space, shown, info
        self.action_space = spaces.Discrete(ACTIONS)
        if cells:
            self.action_cells = [(0, 0, 0, 0), (0, 0, *cells), (*cells, *cells)]

    def reset(self, *, seed=None, options=None):
        self.at = seed % len(self.shown)
        return self.shown[self.at], {"move_limit": 2, **self.info}

    def step(self, action):
        self.at = (self.at + 1) % len(self.shown)
        return self.shown[self.at], 0, action == 0, False, {"is_success": action == 0, **self.info}


@pytest.fixture
def start(tmp_path):
    def start(space, shown, *, info_mask=(1, 1, 1), last_cell=None, **settings):
        info = {"action_mask": info_mask} if info_mask else {}
        definition = GymnasiumDefinition(kind="gymnasium", source="", **settings)
        game = adapt("gallery", lambda: Gallery(space, shown, info, last_cell), definition)
        (tmp_path / "one.txt").write_text("")
        level = game.load_level(tmp_path / "one.txt")
        return game, game.reset(level, np.arange(len(shown), dtype=np.uint64))

    return start


def boards(game, batch):
    """(attempts, layers, rows, columns), which are as the game declares them."""
    seen = game.observe(batch).layers
    assert all(seen[layer.name].max() < layer.size <= 256 for layer in game.layers)
    return np.stack([seen[layer.name] for layer in game.layers], axis=1)


@pytest.mark.parametrize(
    ("space", "shown"),
    [
        (spaces.Discrete(500), range(500)),
        (spaces.Discrete(257, start=-1), range(-1, 256)),
        (spaces.Discrete(10**9), [0, 1, 2**8, 2**16, 2**24, 10**9 - 1]),
        (spaces.MultiDiscrete([3, 70_000]), [[0, 0], [2, 0], [0, 256], [0, 65_536], [0, 69_999]]),
        (spaces.Box(0, 2048, (2, 2), np.int16), [[[0, 2], [tile, 4]] for tile in (0, 512, 2048)]),
    ],
)
def test_a_network_can_tell_apart_all_the_values_of_a_large_space(start, space, shown):
    seen = boards(*start(space, shown))
    assert len(np.unique(seen, axis=0)) == len(shown)


@pytest.mark.parametrize(
    ("shape", "options", "channel_axis"),
    [
        ((6, 6, 3), {}, 2),
        ((9, 9, 12), {}, 2),
        ((6, 7, 2), {}, 2),
        ((8, 5, 1), {}, 2),
        ((3, 6, 6), {}, 0),
        ((12, 4, 4), {}, 0),
        ((2, 6, 7), {}, 0),
        ((9, 7, 6), {"last_cell": (8, 6)}, 2),
        ((9, 9, 7), {"last_cell": (8, 6)}, 0),
        ((6, 7, 5), {"last_cell": (0, 6)}, 2),
        ((6, 6, 6), {"channels": "last"}, 2),
        ((4, 4, 6), {"channels": "first"}, 0),
    ],
)
def test_a_grid_keeps_its_rows_and_columns(start, shape, options, channel_axis):
    grid = np.random.default_rng(0).integers(5, size=shape)
    (seen,) = boards(*start(spaces.Box(0, 4, shape, np.uint8), [grid], **options))
    assert seen.tolist() == [grid.take(at, channel_axis).tolist() for at in range(len(seen))]


def test_another_grid_shows_where_the_channels_are(start):
    space = spaces.Dict(pieces=spaces.MultiBinary((5, 6, 7)), walls=spaces.MultiBinary((5, 6)))
    assert boards(*start(space, [space.sample()])).shape == (1, 8, 5, 6)


@pytest.mark.parametrize("mask", [MASK, spaces.Box(0, 1, (ACTIONS,), np.float32)])
def test_the_mask_may_be_in_the_observation_and_is_no_part_of_the_board(start, mask):
    space = spaces.Dict(action_mask=mask, observation=spaces.Discrete(9))
    shown = [
        {"action_mask": [0, 1, 0], "observation": 7},
        {"action_mask": [1, 0, 1], "observation": 4},
    ]
    game, batch = start(space, shown, info_mask=None)
    assert (boards(game, batch).ravel().tolist(), game.counters) == ([7, 4], ())
    assert game.legal_moves(batch).codes.tolist() == [1, 0, 2]
    game.step(batch, np.array([1, 2], np.int32))
    assert game.legal_moves(batch).codes.tolist() == [0, 2, 1]


def test_a_forecaster_that_learnt_the_observation_as_it_comes_still_plays(start, tmp_path):
    space = spaces.Dict(action_mask=MASK, grid=spaces.MultiBinary((4, 4, 2)))
    learnt = SimpleNamespace(
        name="gallery",
        rules_version=1,
        layers=tuple(Layer(f"grid_{number}", 2) for number in range(4)),
        counters=tuple(Counter(f"action_mask_{number}") for number in range(ACTIONS)),
    )
    game, batch = start(space, [space.sample()])
    forecaster = Forecaster.load(made_up_forecaster(tmp_path, learnt), game)
    assert 0 < forecaster.forecast(game.load_level(tmp_path / "one.txt")).rate < 1
    assert boards(game, batch).shape == (1, 2, 4, 4)
