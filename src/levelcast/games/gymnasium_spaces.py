"""A Gymnasium observation space as layers and counters."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Counter, Layer

_MOST_IN_LAYER = 255
_PLAIN = "observation"  # the name of a space that is not in a Dict

Seen = tuple[np.ndarray, np.ndarray]
"""One observation: uint8 (layers, rows, columns) and int32 (counters,)."""


@dataclass(frozen=True)
class _Part:
    key: str | None
    low: np.ndarray
    high: np.ndarray

    @property
    def name(self) -> str:
        return self.key or _PLAIN

    def read(self, observation: Any) -> np.ndarray:
        value = np.asarray(observation if self.key is None else observation[self.key])
        value = value.reshape(self.low.shape)
        if (value < self.low).any() or (value > self.high).any():
            raise ValueError(f"{self.name!r} lies outside the observation space")
        return value - np.minimum(self.low, 0)

    def names(self, count: int) -> list[str]:
        return [self.name] if count == 1 else [f"{self.name}_{index}" for index in range(count)]


class SpaceReader:
    """Grids become layers and the rest counters. With no grid, a vector is a board of one row."""

    def __init__(self, space: spaces.Space) -> None:
        named: Any = space.spaces.items() if isinstance(space, spaces.Dict) else [(None, space)]
        parts = [_part(key, each) for key, each in named]
        grids = [part for part in parts if part.low.ndim > 1]
        self._grids = grids or [max(parts, key=lambda part: part.low.size)]
        self._numbers = [part for part in parts if all(part is not g for g in self._grids)]
        shapes = {np.atleast_2d(part.low).shape[-2:] for part in self._grids}
        if len(shapes) > 1 or any(part.low.ndim > 3 for part in parts):
            raise LevelcastError(
                "the observation's grids do not form one board",
                remedy="Shape each as (rows, columns) or (layers, rows, columns), all of one size",
            )
        (self._shape,) = shapes
        self.layers = tuple(layer for part in self._grids for layer in self._layers_of(part))
        self.counters = tuple(
            Counter(name) for part in self._numbers for name in part.names(part.low.size)
        )

    def read(self, observation: Any) -> Seen:
        grids = [part.read(observation).reshape(-1, *self._shape) for part in self._grids]
        numbers = [part.read(observation).ravel() for part in self._numbers]
        counters = np.concatenate(numbers) if numbers else np.zeros(0)
        return np.concatenate(grids).astype(np.uint8), counters.astype(np.int32)

    def _layers_of(self, part: _Part) -> list[Layer]:
        spans = (part.high - np.minimum(part.low, 0)).reshape(-1, *self._shape).max(axis=(1, 2))
        if spans.max() > _MOST_IN_LAYER:
            raise LevelcastError(
                f"{part.name!r} can hold more than {_MOST_IN_LAYER + 1} values in a cell",
                remedy="Give its space tighter bounds",
            )
        names = part.names(len(spans))
        return [Layer(name, int(span) + 1) for name, span in zip(names, spans, strict=True)]


def _part(key: str | None, space: spaces.Space) -> _Part:
    low: Any
    high: Any
    match space:
        case spaces.Box() if space.dtype.kind in "iub":
            low, high = space.low, space.high
        case spaces.Discrete():
            low, high = space.start, space.start + space.n - 1
        case spaces.MultiDiscrete():
            low, high = space.start, space.start + space.nvec - 1
        case spaces.MultiBinary():
            low, high = np.zeros(space.shape), np.ones(space.shape)
        case _:
            raise LevelcastError(
                f"cannot use the space of {key or _PLAIN!r}, {space!s:.80}",
                remedy="Use an integer Box or a discrete space, or a Dict of them",
            )
    low, high = np.asarray(low, np.int64), np.asarray(high, np.int64)
    if (low < -_MOST_IN_LAYER).any():
        problem = f"{key or _PLAIN!r} can go as low as {low.min()}"
        raise LevelcastError(problem, remedy="Give its space a lower bound of 0")
    return _Part(key, low, high)
