"""A Gymnasium observation space as layers and counters."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from gymnasium import spaces

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Counter, Layer

MASK = "action_mask"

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
    """Grids become layers and the rest counters. With no grid, a vector is a board of one row.

    Args:
        channels: Which axis of a 3-D grid counts its layers. None leaves it to the shapes.
        extent: The rows and columns that the actions reach, if that is known.
        with_mask: Whether the action mask is read like any other part.
    """

    def __init__(
        self,
        space: spaces.Space,
        channels: Literal["first", "last"] | None = None,
        extent: tuple[int, ...] | None = None,
        *,
        with_mask: bool = False,
    ) -> None:
        named: Any = space.spaces.items() if isinstance(space, spaces.Dict) else [(None, space)]
        with_mask = with_mask or len(named) == 1  # the mask is then all that there is to see
        parts = [_part(key, each) for key, each in named if with_mask or key != MASK]
        grids = [part for part in parts if part.low.ndim > 1]
        self._grids = grids or [max(parts, key=lambda part: part.low.size)]
        self._numbers = [part for part in parts if all(part is not g for g in self._grids)]
        shapes = [np.atleast_2d(part.low).shape for part in self._grids]
        self._last = channels == "last" if channels else _has_channels_last(shapes, extent)
        if len(_boards(shapes, self._last)) > 1 or max(map(len, shapes)) > 3:
            raise LevelcastError(
                "the observation's grids do not form one board",
                remedy="Shape each as (rows, columns), (layers, rows, columns) or "
                "(rows, columns, layers), all of one size",
            )

        # A layer has a byte for each cell, so a plane with larger values takes several.
        layers, picks = [], []
        for number, (name, most) in enumerate(self._spans()):
            layers.append(Layer(name, min(most, _MOST_IN_LAYER) + 1))
            picks.append((number, 0))
            for shift in range(8, most.bit_length(), 8):
                size = min(most >> shift, _MOST_IN_LAYER) + 1
                layers.append(Layer(f"{name}_byte{shift // 8}", size))
                picks.append((number, shift))
        self._sources, self._shifts = np.array(picks).T
        self.layers = tuple(layers)
        self.counters = tuple(
            Counter(name) for part in self._numbers for name in part.names(part.low.size)
        )

    def read(self, observation: Any) -> Seen:
        planes = np.concatenate([self._planes(part.read(observation)) for part in self._grids])
        boards = planes.astype(np.int64)[self._sources] >> self._shifts[:, None, None]
        numbers = [part.read(observation).ravel() for part in self._numbers]
        counters = np.concatenate(numbers) if numbers else np.zeros(0)
        return boards.astype(np.uint8), counters.astype(np.int32)

    def _planes(self, grid: np.ndarray) -> np.ndarray:
        """(planes, rows, columns)."""
        return grid.transpose(2, 0, 1) if self._last and grid.ndim == 3 else np.array(grid, ndmin=3)

    def _spans(self) -> list[tuple[str, int]]:
        """Each plane's name and largest value."""
        spans: list[tuple[str, int]] = []
        for part in self._grids:
            most = self._planes(part.high - np.minimum(part.low, 0)).max(axis=(1, 2))
            if not 0 <= most.min() <= most.max() < 2**32:  # the subtraction may overflow
                raise LevelcastError(
                    f"{part.name!r} can hold more than 2**32 values in a cell",
                    remedy="Give its space tighter bounds",
                )
            spans += zip(part.names(len(most)), most.tolist(), strict=True)
        return spans


def _boards(shapes: list[tuple[int, ...]], channels_last: bool) -> set[tuple[int, ...]]:
    return {shape[:2] if channels_last else shape[-2:] for shape in shapes}


def _has_channels_last(shapes: list[tuple[int, ...]], extent: tuple[int, ...] | None) -> bool:
    def evidence(channels_last: bool) -> tuple[bool, ...]:
        """The strongest first: the grids agree, the actions lie on the board, and they fill it."""
        board, *others = _boards(shapes, channels_last)
        return not others, extent is None or min(np.subtract(board, extent)) >= 0, board == extent

    if evidence(True) != evidence(False):
        return evidence(True) > evidence(False)
    # Boards are often square, and seldom as narrow as a few channels.
    return any(
        second != third and (first == second > 2 or third < min(first, second, 5))
        for first, second, third in (shape for shape in shapes if len(shape) == 3)
    )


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
