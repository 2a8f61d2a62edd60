"""Match-3 levels as Gymnasium environments. Importing this registers `levelcast/Match3-v0`."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from levelcast.core.compiled import entry_point
from levelcast.games.interface import WAIT, Ending
from levelcast.games.match3.engine.cells import BORDER, DOWN, GRID, having
from levelcast.games.match3.engine.matches import is_legal
from levelcast.games.match3.engine.state import GOALS
from levelcast.games.match3.game import Attempts, Match3, overwrite_rows
from levelcast.games.match3.level import Match3Level
from levelcast.games.match3.records import LAYERS, layers_of, read_layer

SMALLEST_SIDE = 9  # Eisen's board, to which smaller ones are padded
PATIENCE = 1000  # illegal actions in a row that truncate an episode
WIN_REWARD = 1.0
MOST_ENVS = 100_000

Arrays = dict[str, np.ndarray]
_GAME = Match3()
_ENDING_NAMES = np.array([ending.name.lower() for ending in Ending], object)
_LAYERS, _PLAYING, _WON = len(LAYERS), int(Ending.PLAYING), int(Ending.WON)
_METADATA = {"render_modes": ["ansi"], "render_fps": 2}


class Match3VectorEnv(VectorEnv):
    """Attempts at one level, stepped as one batch. An ended one restarts on the next step.

    An observation holds `board`, uint8 (num_envs, layers, side, side), and `counters`, int32
    (num_envs, counters). An action is one of the 2 * side * (side - 1) swaps.

    Args:
        level: A level, or the path of its file.
        boosters: How many of each named booster the player brings.
        render_mode: "ansi" or None.
    """

    metadata = _METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        level: Match3Level | Path | str,
        num_envs: int = 1,
        *,
        boosters: dict[str, int] | None = None,
        render_mode: str | None = None,
    ) -> None:
        if render_mode not in (None, "ansi"):
            raise ValueError(f"render_mode is {render_mode!r}: use 'ansi' or None")
        if not 1 <= num_envs <= MOST_ENVS:
            remedy = f"ask for at least one, and {MOST_ENVS:,} at most"
            raise ValueError(f"num_envs is {num_envs}: {remedy}")
        loaded = level if isinstance(level, Match3Level) else _GAME.load_level(Path(level))
        self.level = _GAME.with_boosters(loaded, boosters or {})
        self.num_envs, self.render_mode = num_envs, render_mode
        self._side = max(SMALLEST_SIDE, *self.level.shape)
        self._swaps = 2 * self._side * (self._side - 1)
        self.single_action_space = spaces.Discrete(self._swaps)
        self.single_observation_space = _observation_space(self._side)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.generators = [np_random()[0] for _ in range(num_envs)]
        self._batch: Attempts | None = None
        self._fixed = layers_of(self.level)[2]
        self._mask, self._left = np.zeros((num_envs, self._swaps), bool), np.zeros(num_envs)
        self._over = np.zeros(num_envs, bool)
        self._illegal_run = np.zeros(num_envs, np.int64)

    def reset(
        self, *, seed: int | list[int] | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, Arrays]:
        """With one seed, environment i plays as a `Match3Env` that was given `seed + i`."""
        rows = np.flatnonzero((options or {}).get("reset_mask", np.ones(self.num_envs)))
        if seed is not None:
            seeds = seed if isinstance(seed, list) else range(seed, seed + self.num_envs)
            for row in rows:
                self.generators[row] = np_random(seeds[row])[0]
        self._restart(rows)
        self._over[rows] = False
        return self._observation_and_info(illegal=np.zeros(self.num_envs, bool))[:2]

    def step(self, actions: Any) -> tuple[Arrays, np.ndarray, np.ndarray, np.ndarray, Arrays]:
        batch, actions = self._started(), np.asarray(actions)
        if actions.dtype.kind not in "iu" or actions.shape != (self.num_envs,):
            raise ValueError(f"give one whole number for each of {self.num_envs} environments")
        restarting, before = self._over, self._left
        codes, illegal = _codes_of(batch.states, actions.astype(np.int64), self._side, restarting)
        if not len(codes):
            raise ValueError(f"an action must lie between 0 and {self._swaps - 1}")
        _GAME.step(batch, codes)
        self._illegal_run = (self._illegal_run + 1) * illegal
        if restarting.any():
            self._restart(np.flatnonzero(restarting))
        observation, info, ending = self._observation_and_info(illegal)
        gain = np.where(restarting, 0.0, before - self._left + WIN_REWARD * (ending == _WON))
        terminated, truncated = (ending != _PLAYING) & ~restarting, self._illegal_run >= PATIENCE
        self._over = terminated | truncated
        return observation, gain, terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        """Which actions are legal, bool (environments, actions)."""
        return self._mask.copy()

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(_GAME.draw(self._started(), row) for row in range(self.num_envs))

    def _started(self) -> Attempts:
        if self._batch is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._batch

    def _restart(self, rows: np.ndarray) -> None:
        seeds = [self.generators[row].bit_generator.random_raw() for row in rows.tolist()]
        fresh = _GAME.reset(self.level, np.array(seeds, np.uint64))
        if len(rows) == self.num_envs:
            self._batch = fresh
        else:
            overwrite_rows(self._started(), rows, fresh)
        self._illegal_run[rows] = 0

    def _observation_and_info(self, illegal: np.ndarray) -> tuple[Arrays, Arrays, np.ndarray]:
        """With each attempt's `Ending`."""
        batch = self._started()
        board, counters, self._mask = _observe(batch.states, self._fixed, self._side)
        outcome, self._left = _GAME.outcome(batch), _GAME.goals_left(batch)
        info = {
            "action_mask": self.action_masks().view(np.int8),  # as `Discrete.sample` wants it
            "illegal": illegal,
            "ending": _ENDING_NAMES[outcome.ending],
            "score": outcome.score,
        }
        present = np.ones((len(info), self.num_envs), bool)
        info |= {f"_{key}": present[index] for index, key in enumerate(info)}
        return {"board": board, "counters": counters}, info, outcome.ending


class Match3Env(gymnasium.Env):
    """One attempt at a time at a level. The arguments are those of `Match3VectorEnv`."""

    metadata = _METADATA

    def __init__(
        self,
        level: Match3Level | Path | str,
        *,
        boosters: dict[str, int] | None = None,
        render_mode: str | None = None,
    ) -> None:
        self._one = Match3VectorEnv(level, boosters=boosters, render_mode=render_mode)
        self.level, self.render_mode = self._one.level, render_mode
        self.action_space = self._one.single_action_space
        self.observation_space = self._one.single_observation_space
        self._last: tuple[Arrays, bool, bool, dict[str, Any]] | None = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Arrays, dict[str, Any]]:
        super().reset(seed=seed)
        self._one.generators, self._last = [self.np_random], None
        observation, info = self._one.reset()
        return _first(observation), _first(info)

    def step(self, action: Any) -> tuple[Arrays, float, bool, bool, dict[str, Any]]:
        if self._last:  # an episode that has ended stays as it is until `reset`
            return self._last[0], 0.0, *self._last[1:]
        observation, reward, terminated, truncated, info = self._one.step([action])
        result = _first(observation), bool(terminated[0]), bool(truncated[0]), _first(info)
        self._last = result if terminated[0] or truncated[0] else None
        return result[0], float(reward[0]), *result[1:]

    def action_masks(self) -> np.ndarray:
        """Which actions are legal, bool (actions,)."""
        return self._one.action_masks()[0]

    def render(self) -> Any:
        return self._one.render()[0] if self.render_mode else None


def _observation_space(side: int) -> spaces.Dict:
    highs = np.stack([np.full((side, side), layer.size - 1, np.uint8) for layer in _GAME.layers])
    counters = spaces.Box(0, np.iinfo(np.int32).max, (len(_GAME.counters),), np.int32)
    return spaces.Dict(board=spaces.Box(0, highs, dtype=np.uint8), counters=counters)


# Actions are in Eisen's numbering: the horizontal swaps row by row, then the vertical ones.


@entry_point
def _codes_of(
    states: np.ndarray, actions: np.ndarray, side: int, restarting: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each move or `WAIT`, and whether it is illegal. There are none if one is no action at all."""
    codes, illegal = np.full(len(states), WAIT, np.int32), np.zeros(len(states), np.bool_)
    horizontal = side * (side - 1)
    for index in range(len(states)):
        action, state = actions[index], states[index]
        if not 0 <= action < 2 * horizontal:
            return codes[:0], illegal
        upright = action >= horizontal
        row, column = divmod(action - upright * horizontal, side - 1 + upright)
        code = 2 * ((row + BORDER) * DOWN + column + BORDER) + upright
        if not restarting[index]:
            illegal[index] = not (state.ending == Ending.PLAYING and is_legal(state, code))
            codes[index] = WAIT if illegal[index] else code
    return codes, illegal


@entry_point
def _observe(
    states: np.ndarray, fixed: np.ndarray, side: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The boards, the counters and the legal actions. Beyond a level's edge lie holes."""
    count, grid, end = len(states), np.empty(GRID, np.uint8), 0
    boards = np.empty(count * _LAYERS * side * side + DOWN, np.uint8)
    counters = np.empty((count, 1 + GOALS), np.int32)
    mask = np.zeros((count, 2 * side * (side - 1)), np.bool_)
    for index in range(count):
        state = states[index]
        for layer in range(_LAYERS):
            end = read_layer(state, layer, fixed, side, side, grid, boards, end)
        counters[index, 0] = state.moves_left
        for goal in range(GOALS):
            counters[index, 1 + goal] = state.needed[goal]
        if state.ending == Ending.PLAYING:
            for cell in having(state.swaps, 1):
                mask[index, (cell // DOWN - BORDER) * (side - 1) + cell % DOWN - BORDER] = True
            for cell in having(state.swaps, 2):
                mask[index, (side - 1 + cell // DOWN - BORDER) * side + cell % DOWN - BORDER] = True
    return boards[:end].reshape(count, _LAYERS, side, side), counters, mask


def _first(arrays: Arrays) -> dict[str, Any]:
    return {
        key: values[0] if values.ndim > 1 else values.item(0)
        for key, values in arrays.items()
        if not key.startswith("_")
    }


gymnasium.register(
    "levelcast/Match3-v0",
    entry_point=f"{__name__}:Match3Env",
    vector_entry_point=f"{__name__}:Match3VectorEnv",
)
