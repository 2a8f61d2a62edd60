"""Match-3 levels as Gymnasium environments. Importing this registers `levelcast/Match3-v0`."""

from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from levelcast.games.interface import WAIT, Ending
from levelcast.games.match3.elements import Kind
from levelcast.games.match3.game import Attempts, Match3
from levelcast.games.match3.level import Match3Level

SMALLEST_SIDE = 9  # Eisen's board, to which smaller ones are padded
PATIENCE = 1000  # illegal actions in a row that truncate an episode
WIN_REWARD = 1.0
MOST_ENVS = 100_000

Arrays = dict[str, np.ndarray]
_GAME = Match3()
_ENDING_NAMES = np.array([ending.name.lower() for ending in Ending], object)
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
        self._codes = np.full((num_envs, self._swaps), WAIT, np.int32)  # WAIT where illegal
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
        return self._observation_and_info(illegal=np.zeros(self.num_envs, bool))

    def step(self, actions: Any) -> tuple[Arrays, np.ndarray, np.ndarray, np.ndarray, Arrays]:
        batch, actions = self._started(), np.asarray(actions)
        if actions.dtype.kind not in "iu" or actions.shape != (self.num_envs,):
            raise ValueError(f"give one whole number for each of {self.num_envs} environments")
        if ((actions < 0) | (actions >= self._swaps)).any():
            raise ValueError(f"an action must lie between 0 and {self._swaps - 1}")
        restarting, before = self._over.copy(), _GAME.goals_left(batch)
        codes = np.where(restarting, WAIT, self._codes[np.arange(self.num_envs), actions])
        illegal = (codes == WAIT) & ~restarting
        _GAME.step(batch, codes)
        ending = _GAME.outcome(batch).ending
        gain = before - _GAME.goals_left(batch) + WIN_REWARD * (ending == Ending.WON)
        self._illegal_run = (self._illegal_run + 1) * illegal
        terminated = (ending != Ending.PLAYING) & ~restarting
        truncated = self._illegal_run >= PATIENCE
        self._over = terminated | truncated
        if restarting.any():
            self._restart(np.flatnonzero(restarting))
        observation, info = self._observation_and_info(illegal)
        return observation, np.where(restarting, 0.0, gain), terminated, truncated, info

    def action_masks(self) -> np.ndarray:
        """Which actions are legal, bool (environments, actions)."""
        return self._codes != WAIT

    def render(self) -> Any:
        if self.render_mode is None:
            return None
        return tuple(_GAME.draw(self._started(), row) for row in range(self.num_envs))

    def _started(self) -> Attempts:
        if self._batch is None:
            raise gymnasium.error.ResetNeeded("call reset() first")
        return self._batch

    def _restart(self, rows: np.ndarray) -> None:
        seeds = [self.generators[row].integers(2**64, dtype=np.uint64) for row in rows]
        fresh = _GAME.reset(self.level, np.array(seeds, np.uint64))
        if len(rows) == self.num_envs:
            self._batch = fresh
        else:
            self._started().states[rows] = fresh.states
        self._over[rows], self._illegal_run[rows] = False, 0

    def _observation_and_info(self, illegal: np.ndarray) -> tuple[Arrays, Arrays]:
        """Number the legal moves, and give the observation and the info."""
        batch, side = self._started(), self._side
        moves, outcome = _GAME.legal_moves(batch), _GAME.outcome(batch)
        self._codes.fill(WAIT)
        # Eisen's numbering: the horizontal swaps row by row, then the vertical ones.
        row, column, other_row, _ = _GAME.move_cells(batch, moves).astype(np.intp).T
        first = np.where(row == other_row, row * (side - 1), side * (side - 1 + row))
        self._codes[moves.owners, first + column] = moves.codes
        info = {
            "action_mask": self.action_masks().view(np.int8),  # as `Discrete.sample` wants it
            "illegal": illegal,
            "ending": _ENDING_NAMES[outcome.ending],
            "score": outcome.score,
        }
        present = {f"_{key}": np.ones(self.num_envs, bool) for key in info}
        return _observe(batch, side), info | present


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


def _observe(batch: Attempts, side: int) -> Arrays:
    seen, count, (rows, columns) = _GAME.observe(batch), len(batch.states), batch.level.shape
    board = np.zeros((count, len(_GAME.layers), side, side), np.uint8)
    for index, layer in enumerate(_GAME.layers):
        if layer.name == "kind":
            board[:, index] = Kind.HOLE
        board[:, index, :rows, :columns] = seen.layers.get(layer.name, 0)
    counters = np.zeros((count, len(_GAME.counters)), np.int32)
    for index, counter in enumerate(_GAME.counters):
        counters[:, index] = seen.counters.get(counter.name, 0)
    return {"board": board, "counters": counters}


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
