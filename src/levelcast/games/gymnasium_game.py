"""A user's Gymnasium environment as a game, with one environment for each running attempt."""

import copy
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium import spaces

from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import Seeds
from levelcast.games.interface import (
    WAIT,
    Counter,
    Ending,
    Game,
    Layer,
    Moves,
    Observation,
    Outcome,
)
from levelcast.games.own import GymnasiumDefinition, users_code

MASK = "action_mask"

_MOST_IN_LAYER = 255
_PLAIN = "observation"  # the name of a space that is not in a Dict
_NO_MOVES = np.zeros(0, np.int32)

Seen = tuple[np.ndarray, np.ndarray]
"""One observation: uint8 (layers, rows, columns) and int32 (counters,)."""


@dataclass(frozen=True)
class GymnasiumLevel:
    id: str
    version: str
    move_limit: int | None
    path: Path


@dataclass
class _Attempt:
    level: GymnasiumLevel
    seed: int
    environment: Any  # handed on to a later attempt once this one has ended
    seen: Seen
    legal: np.ndarray
    idle: list[Any]  # the game's unused environments
    ending: Ending = Ending.PLAYING
    moves: int = 0
    reward: float = 0.0

    def __del__(self) -> None:
        if self.environment is not None:  # look-ahead leaves many attempts unfinished
            self.idle.append(self.environment)


def adapt(name: str, source: Callable[..., Any], definition: GymnasiumDefinition) -> Game:
    """The game of the environments that `source` makes."""

    def make() -> gymnasium.Env:
        with users_code(f"cannot make the environment of {name}"):
            environment = source(**definition.options)
        if not isinstance(environment, gymnasium.Env):
            problem = f"{definition.source} gives a {type(environment).__name__}"
            remedy = "Name a gymnasium.Env, or a function that makes one"
            raise LevelcastError(problem, remedy=remedy)
        return environment

    return GymnasiumGame(name, definition, make)


class GymnasiumGame:
    def __init__(self, name: str, definition: GymnasiumDefinition, make: Callable[[], Any]) -> None:
        first = make()
        actions = first.action_space
        if not isinstance(actions, gymnasium.spaces.Discrete) or actions.start != 0:
            problem = f"cannot use the action space {actions!s:.80}"
            raise LevelcastError(problem, remedy="Number the moves from 0, as a Discrete space")
        self.name, self.rules_version = name, definition.rules_version
        self.level_suffixes = definition.level_suffixes
        self._space, self._actions = first.observation_space, int(actions.n)
        self._make, self._idle = make, [first]
        extent = None
        if first.has_wrapper_attr("action_cells"):  # which gives the game `MoveCells`
            cells = np.asarray(first.get_wrapper_attr("action_cells")).astype(np.uint8)
            if cells.shape != (self._actions, 4):
                raise LevelcastError(
                    f"action_cells has shape {cells.shape}, not ({self._actions}, 4)",
                    remedy="Give each action the row and column of two cells",
                )
            self.move_cells = lambda batch, moves: cells[moves.codes]
            extent = tuple(cells.reshape(-1, 2).max(axis=0) + np.int64(1))
        self._use_reader(SpaceReader(self._space, definition.channels, extent))

    def literal_view(self) -> Game:
        """The game with all of the observation as it comes: channels first, and the mask too."""
        twin = copy.copy(self)
        twin._use_reader(SpaceReader(self._space, "first", with_mask=True))
        return twin

    def load_level(self, path: Path) -> GymnasiumLevel:
        environment = self._borrow()
        with users_code(f"{self.name} cannot read this level", path):
            _, info = environment.reset(seed=0, options={"level": path.absolute()})
            content = path.read_bytes().replace(b"\r\n", b"\n")
        self._idle.append(environment)
        limit = info.get("move_limit", environment.spec and environment.spec.max_episode_steps)
        if limit is not None and not (isinstance(limit, int | np.integer) and limit > 0):
            remedy = 'Have reset return a positive whole number as info["move_limit"]'
            raise LevelcastError(f"has the move limit {limit!r}", file=path, remedy=remedy)
        if "level_version" in info:
            content = str(info["level_version"]).encode()
        version = hashlib.sha256(b"%d " % (limit or 0) + content).hexdigest()[:12]
        return GymnasiumLevel(path.stem, version, int(limit or 0) or None, path.absolute())

    def reset(self, level: GymnasiumLevel, seeds: Seeds) -> list[_Attempt]:
        return [self._start(level, seed) for seed in seeds.tolist()]

    def legal_moves(self, batch: list[_Attempt]) -> Moves:
        legal = [attempt.legal for attempt in batch]
        return Moves(np.concatenate(legal), np.cumsum([0, *map(len, legal)], dtype=np.int64))

    def step(self, batch: list[_Attempt], codes: np.ndarray) -> None:
        pairs = zip(batch, codes.tolist(), strict=True)
        played = [(attempt, code) for attempt, code in pairs if code != WAIT]
        if any(code not in attempt.legal for attempt, code in played):
            raise ValueError("a move is not legal")
        for attempt, code in played:
            with users_code(self._failure(attempt.level, attempt.seed)):
                self._play(attempt, code)

    def observe(self, batch: list[_Attempt]) -> Observation:
        boards = np.stack([attempt.seen[0] for attempt in batch], axis=1)
        numbers = np.stack([attempt.seen[1] for attempt in batch], axis=1)
        return Observation(
            {layer.name: board for layer, board in zip(self.layers, boards, strict=True)},
            {counter.name: row for counter, row in zip(self.counters, numbers, strict=True)},
        )

    def outcome(self, batch: list[_Attempt]) -> Outcome:
        endings = np.array([attempt.ending for attempt in batch], np.uint8)
        scores = np.array([round(attempt.reward) for attempt in batch], np.int64)
        return Outcome(endings, scores, np.zeros(len(batch), np.int64))

    def _use_reader(self, reader: "SpaceReader") -> None:
        self._reader, self.layers, self.counters = reader, reader.layers, reader.counters

    def _borrow(self) -> Any:
        try:
            return self._idle.pop()
        except IndexError:
            return self._make()

    def _failure(self, level: GymnasiumLevel, seed: int) -> str:
        return f"{self.name} failed at level {level.id!r} with seed {seed}"

    def _start(self, level: GymnasiumLevel, seed: int) -> _Attempt:
        environment = self._borrow()
        with users_code(self._failure(level, seed)):
            observation, info = environment.reset(seed=seed, options={"level": level.path})
            seen = self._reader.read(observation)
            attempt = _Attempt(level, seed, environment, seen, _NO_MOVES, self._idle)
            self._offer_moves(attempt, observation, info)
        return attempt

    def _play(self, attempt: _Attempt, code: int) -> None:
        observation, reward, terminated, truncated, info = attempt.environment.step(code)
        attempt.seen = self._reader.read(observation)
        attempt.moves += 1
        attempt.reward += float(reward)
        if terminated and "is_success" not in info:
            raise ValueError('an episode terminated without info["is_success"]')
        spent = truncated or attempt.moves == attempt.level.move_limit
        if (terminated or spent) and info.get("is_success"):
            self._end(attempt, Ending.WON)
        elif terminated or spent:
            self._end(attempt, Ending.OUT_OF_MOVES if spent else Ending.HAZARD)
        else:
            self._offer_moves(attempt, observation, info)

    def _offer_moves(self, attempt: _Attempt, observation: Any, info: dict[str, Any]) -> None:
        if MASK in info:
            mask = np.asarray(info[MASK])
        elif attempt.environment.has_wrapper_attr("action_masks"):
            mask = np.asarray(attempt.environment.get_wrapper_attr("action_masks")())
        elif isinstance(observation, Mapping) and MASK in observation:
            mask = np.asarray(observation[MASK])
        else:
            raise ValueError(f'there is no info["{MASK}"], observation["{MASK}"] or action_masks()')
        if mask.shape != (self._actions,):
            raise ValueError(f"the action mask has shape {mask.shape}, not ({self._actions},)")
        attempt.legal = np.flatnonzero(mask).astype(np.int32)
        if not len(attempt.legal):
            self._end(attempt, Ending.NO_LEGAL_MOVE)

    def _end(self, attempt: _Attempt, ending: Ending) -> None:
        self._idle.append(attempt.environment)
        attempt.ending, attempt.legal, attempt.environment = ending, _NO_MOVES, None


# Observation spaces as layers and counters.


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
