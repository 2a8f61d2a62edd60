"""A user's Gymnasium environment as a game, with one environment for each running attempt."""

import copy
import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import Seeds
from levelcast.games.definitions import GymnasiumDefinition
from levelcast.games.gymnasium_spaces import MASK, Seen, SpaceReader
from levelcast.games.interface import WAIT, Ending, Game, Moves, Observation, Outcome
from levelcast.games.sources import users_code

_NO_MOVES = np.zeros(0, np.int32)


@dataclass(frozen=True)
class GymnasiumLevel:
    id: str
    version: str
    move_limit: int
    path: Path


@dataclass
class _Attempt:
    level: GymnasiumLevel
    seed: int
    environment: Any  # handed on to a later attempt once this one has ended
    seen: Seen
    legal: np.ndarray
    ending: Ending = Ending.PLAYING
    moves: int = 0
    reward: float = 0.0


def adapt(name: str, source: Callable[..., Any], definition: GymnasiumDefinition) -> Game:
    def make() -> gymnasium.Env:
        with users_code(f"cannot make the environment of {name}"):
            environment = source(**definition.options)
        if not isinstance(environment, gymnasium.Env):
            problem = f"{definition.source} gives a {type(environment).__name__}"
            raise LevelcastError(
                problem, remedy="Name a gymnasium.Env, or a function that makes one"
            )
        return environment

    first = make()
    kind = _GameWithCells if first.has_wrapper_attr("action_cells") else GymnasiumGame
    return kind(name, definition, make, first)


def _action_cells(environment: Any, actions: int) -> np.ndarray | None:
    if not environment.has_wrapper_attr("action_cells"):
        return None
    cells = np.asarray(environment.get_wrapper_attr("action_cells")).astype(np.uint8)
    if cells.shape != (actions, 4):
        raise LevelcastError(
            f"action_cells has shape {cells.shape}, not ({actions}, 4)",
            remedy="Give each action the row and column of two cells",
        )
    return cells


class GymnasiumGame:
    def __init__(
        self, name: str, definition: GymnasiumDefinition, make: Callable[[], Any], first: Any
    ) -> None:
        actions = first.action_space
        if not isinstance(actions, gymnasium.spaces.Discrete) or actions.start != 0:
            problem = f"cannot use the action space {actions!s:.80}"
            raise LevelcastError(problem, remedy="Number the moves from 0, as a Discrete space")
        self.name, self.rules_version = name, definition.rules_version
        self.level_suffixes = definition.level_suffixes
        self._space, self._actions = first.observation_space, int(actions.n)
        self._make, self._idle = make, [first]
        self._cells = cells = _action_cells(first, self._actions)
        extent = None if cells is None else tuple(cells.reshape(-1, 2).max(axis=0) + np.int64(1))
        self._see_by(SpaceReader(self._space, definition.channels, extent))

    def literal_view(self) -> Game:
        """The game with all of the observation as it comes: channels first, and the mask too."""
        twin = copy.copy(self)
        twin._see_by(SpaceReader(self._space, "first", with_mask=True))
        return twin

    def load_level(self, path: Path) -> GymnasiumLevel:
        environment = self._borrow()
        with users_code(f"{self.name} cannot read this level", path):
            _, info = environment.reset(seed=0, options={"level": path.absolute()})
            content = path.read_bytes().replace(b"\r\n", b"\n")
        self._idle.append(environment)
        limit = info.get("move_limit", environment.spec and environment.spec.max_episode_steps)
        if not isinstance(limit, int | np.integer) or limit < 1:
            remedy = 'Have reset return a positive whole number as info["move_limit"]'
            raise LevelcastError(f"has the move limit {limit!r}", file=path, remedy=remedy)
        if "level_version" in info:
            content = str(info["level_version"]).encode()
        version = hashlib.sha256(b"%d " % limit + content).hexdigest()[:12]
        return GymnasiumLevel(path.stem, version, int(limit), path.absolute())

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

    def _see_by(self, reader: SpaceReader) -> None:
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
            attempt = _Attempt(level, seed, environment, self._reader.read(observation), _NO_MOVES)
            self._offer_moves(attempt, observation, info)
        return attempt

    def _play(self, attempt: _Attempt, code: int) -> None:
        observation, reward, terminated, truncated, info = attempt.environment.step(code)
        attempt.seen = self._reader.read(observation)
        attempt.moves += 1
        attempt.reward += float(reward)
        if terminated and "is_success" not in info:
            raise ValueError('an episode terminated without info["is_success"]')
        spent = truncated or attempt.moves >= attempt.level.move_limit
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


class _GameWithCells(GymnasiumGame):
    """For an environment whose `action_cells` say where on the board each action acts."""

    def move_cells(self, batch: list[_Attempt], moves: Moves) -> np.ndarray:
        assert self._cells is not None
        return self._cells[moves.codes]
