"""Pop: tap a group of two or more balloons of one colour, until enough red ones have burst.

Those above fall, and new ones drop in. A level file is JSON with `moves`, `colours` and `reds`.
"""

import json
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

RED, MOST_COLOURS, MOST_COUNTED = 1, 5, 999


class PopEnv(gymnasium.Env):
    """Action `side * row + column` taps that cell."""

    def __init__(self, side: int = 6) -> None:
        self.side = side
        self.action_space = spaces.Discrete(side * side)
        self.observation_space = spaces.Dict(
            colour=spaces.Box(0, MOST_COLOURS, (side, side), np.uint8),
            reds_left=spaces.Discrete(MOST_COUNTED + 1),
            moves_left=spaces.Discrete(MOST_COUNTED + 1),
        )
        # Optional: where each action starts and ends, so that a network can look around it.
        self.action_cells = [divmod(action, side) * 2 for action in range(side * side)]

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[dict, dict]:
        super().reset(seed=seed)
        level = json.loads(options["level"].read_bytes())
        self.moves_left, self.reds_left = level["moves"], level["reds"]
        self.colours = level["colours"]
        self.board = self._deal((self.side, self.side))
        return self._observe(), {"action_mask": self._mask(), "move_limit": level["moves"]}

    def step(self, action: int) -> tuple[dict, float, bool, bool, dict]:
        group = self.group(action)
        reds = int((self.board[group] == RED).sum())
        for column in np.flatnonzero(group.any(axis=0)):
            kept = self.board[~group[:, column], column]
            self.board[:, column] = np.concatenate([self._deal(self.side - len(kept)), kept])
        self.reds_left = max(0, self.reds_left - reds)
        self.moves_left -= 1
        info = {"action_mask": self._mask(), "is_success": self.reds_left == 0}
        return self._observe(), reds, self.reds_left == 0, self.moves_left == 0, info

    def group(self, action: int) -> np.ndarray:
        """The cells that a tap bursts."""
        alike = self.board == self.board.flat[action]
        group, reached = np.zeros_like(alike), [divmod(action, self.side)]
        while reached:
            row, column = cell = reached.pop()
            if min(cell) >= 0 and max(cell) < self.side and alike[cell] and not group[cell]:
                group[cell] = True
                reached += [(row - 1, column), (row + 1, column)]
                reached += [(row, column - 1), (row, column + 1)]
        return group

    def _deal(self, shape: Any) -> np.ndarray:
        return self.np_random.integers(1, self.colours + 1, shape, np.uint8)

    def _mask(self) -> np.ndarray:
        board, mask = self.board, np.zeros(self.board.shape, np.int8)
        down, across = board[1:] == board[:-1], board[:, 1:] == board[:, :-1]
        mask[1:] |= down
        mask[:-1] |= down
        mask[:, 1:] |= across
        mask[:, :-1] |= across
        return mask.ravel()

    def _observe(self) -> dict[str, Any]:
        counts = {"reds_left": self.reds_left, "moves_left": self.moves_left}
        return {"colour": self.board.copy()} | counts
