"""Random play at one level, and the ways in which the checks look at it."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from levelcast.core.seeds import Seeds, derive, streams, uniform
from levelcast.games.interface import WAIT, Batch, Ending, Level, Moves

ATTEMPTS = 12

View = tuple[dict[str, Any], list[int], int]
"""All that can be seen of one attempt: its observation, its legal moves and its ending."""


class BrokenPromiseError(Exception):
    """The game does not do what its interface says."""


def expect(holds: Any, otherwise: str) -> None:
    if not np.all(holds):
        raise BrokenPromiseError(otherwise)


def expect_array(array: Any, dtype: type, shape: tuple[int, ...], name: str) -> None:
    expect(isinstance(array, np.ndarray), f"{name} is a {type(array).__name__}, not a NumPy array")
    wanted = f"{name} should be {dtype.__name__} of shape {shape}"
    holds = np.issubdtype(array.dtype, dtype) and array.shape == shape
    expect(holds, f"{wanted}, and is {array.dtype} of shape {array.shape}")


@dataclass(frozen=True)
class Trial:
    game: Any  # a `Game`, with whichever capabilities a check has asked for
    level: Level
    file: Path

    @property
    def seeds(self) -> Seeds:
        return streams(0, "conformance", self.level.id, np.arange(ATTEMPTS))

    def start(self) -> Batch:
        return self.game.reset(self.level, self.seeds)

    def walk(self, batch: Batch, whims: Seeds | None = None, extra: int = 0) -> Iterator[Moves]:
        """Yield the legal moves before each step of random play."""
        whims, limit = self.seeds if whims is None else whims, self.level.move_limit + extra
        for step in range(limit + 1):
            moves = self.game.legal_moves(batch)
            if not len(moves.codes):
                return
            expect(step < limit, f"an attempt still has legal moves after its limit of {limit}")
            yield moves
            picks = moves.offsets[:-1] + (uniform(derive(whims, step)) * moves.counts).astype(int)
            codes = np.append(moves.codes, WAIT)[np.where(moves.counts > 0, picks, -1)]
            self.game.step(batch, codes.astype(np.int32))

    def endings(self, batch: Batch) -> np.ndarray:
        return np.asarray(self.game.outcome(batch).ending)

    def playing(self, batch: Batch) -> np.ndarray:
        return self.endings(batch) == Ending.PLAYING

    def views(self, batch: Batch) -> list[View]:
        seen, moves = self.game.observe(batch), self.game.legal_moves(batch)
        arrays = seen.layers | seen.counters
        return [
            (
                {name: array[row].tolist() for name, array in arrays.items() if array[row].any()},
                moves.codes[moves.offsets[row] : moves.offsets[row + 1]].tolist(),
                ending,
            )
            for row, ending in enumerate(self.endings(batch).tolist())
        ]

    def history(self, seeds: Seeds, row: int) -> list[View]:
        """One attempt of a batch, after each of its moves."""
        batch = self.game.reset(self.level, seeds)
        before = [self.views(batch)[row] for moves in self.walk(batch, seeds) if moves.counts[row]]
        return [*before, self.views(batch)[row]]
