"""One game of Tetris."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import generator
from levelcast.games.arcade.tetris import rules
from levelcast.games.arcade.tetris.pieces import CELLS, NAMES, PIECES
from levelcast.games.arcade.tetris.ranking import piece_merits
from levelcast.games.arcade.tetris.state import FEATURES, STATE, Key

ALL_KEYS = sum(Key)
_CELL_NAMES = np.array([".", *NAMES])
_DRAWN_AT_ONCE = 256


class Tetris:
    """The seed fixes every piece. A subclass may put others in their place, in `choose_next`."""

    def __init__(self, seed: int) -> None:
        self.seed = seed
        self.state = np.zeros(1, STATE)
        self._now = self.state[0]
        self._last_step = self.state["step"].view(np.int64)
        self._steps: list[np.ndarray] = []
        self._luck = generator(seed, "tetris pieces")
        self._drawn: list[int] = []
        rules.start(self.state, self._draw())
        self._now["next_piece"] = self._draw()

    @property
    def over(self) -> bool:
        return bool(self._now["over"])

    @property
    def score(self) -> int:
        return int(self._now["score"])

    @property
    def pieces(self) -> int:
        """How many have been placed."""
        return len(self._steps)

    def advance(self, ticks: Iterable[int]) -> None:
        """Play a tick for each sum of keys that are down. Ticks after the end do nothing."""
        ticks = list(ticks)
        for keys in ticks:
            if not 0 <= keys <= ALL_KEYS:
                raise LevelcastError(f"{keys} is no sum of keys", remedy=f"Send 0 to {ALL_KEYS}")
        for keys in ticks:
            if not self.over and rules.press(self.state, int(keys)):
                self.deal()

    def deal(self) -> None:
        """After a piece has locked, trace it and show a new next piece."""
        self._steps.append(self._last_step.copy())
        if not self.over:
            # Drawn even if it is replaced, so that the pieces after it stay the same.
            self._now["next_piece"] = self.choose_next(self._draw(), self._steps[-1])

    def choose_next(self, drawn: int, step: np.ndarray) -> int:
        """The piece to show next, given the seed's own and the trace's newest row."""
        return drawn

    def piece_merits(self, *, look_ahead: bool) -> list[int]:
        return piece_merits(self._now["board"], self._now["piece"], look_ahead).tolist()

    def trace(self) -> np.ndarray:
        """A row of FEATURES for each piece placed."""
        return np.array(self._steps, np.int64).reshape(-1, len(FEATURES))

    def frame(self) -> dict[str, Any]:
        """All that a player sees. A cell is its row, from the top, and its column."""
        now = self._now
        level, ghost_row = rules.outlook(self.state)
        cells = CELLS[now["piece"], now["rotation"]][: 0 if self.over else None]
        return {
            "board": ["".join(row) for row in _CELL_NAMES[now["colours"]]],
            "piece": NAMES[now["piece"]],
            "cells": np.add(cells, (now["row"], now["column"])).tolist(),
            "ghost": np.add(cells, (ghost_row, now["column"])).tolist(),
            "next": None if self.over else NAMES[now["next_piece"]],
            "next_cells": [] if self.over else CELLS[now["next_piece"], 0].tolist(),
            "score": self.score,
            "lines": int(now["lines"]),
            "level": level,
            "over": self.over,
        }

    def _draw(self) -> int:
        if not self._drawn:
            self._drawn = self._luck.integers(PIECES, size=_DRAWN_AT_ONCE).tolist()
        return self._drawn.pop()
