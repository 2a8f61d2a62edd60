"""Which simulation runs now: urgent ones first, and stale ones not at all."""

import dataclasses
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from levelcast.agents.agent import Agent, Quitter
from levelcast.core.seeds import Seeds
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.interface import Batch, Moves
from levelcast.studio.errors import BusyError, StaleError

Pause = Callable[[], None]
"""Waits while more urgent work runs, and raises `StaleError` once the work is not wanted."""

_MOST_OF_A_KIND = 6  # so that waiting work never holds all of the server's 40 threads


class Work(IntEnum):
    """The most urgent first."""

    FORECAST = 0
    DETAILS = 1
    WATCH = 2
    TUNE = 3
    LISTING = 4


@dataclass(eq=False)
class _Turn:
    work: Work
    client: str | None
    stale: bool = False

    def replaces(self, older: "_Turn") -> bool:
        # A new forecast means an edit, which outdates all that was asked about the old level.
        outdated = self.work == Work.FORECAST and older.work in (Work.DETAILS, Work.TUNE)
        same_client = self.client is not None and self.client == older.client
        return same_client and (outdated or self.work == older.work)


class Turns:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._wanted: list[_Turn] = []

    @contextmanager
    def take(self, work: Work, client: str | None = None) -> Iterator[Pause]:
        turn = _Turn(work, client)
        self._admit(turn)

        def may_go_on() -> bool:
            return turn.stale or all(other.work >= work for other in self._wanted)

        def pause() -> None:
            with self._changed:
                self._changed.wait_for(may_go_on)
            if turn.stale:
                raise StaleError("a newer request from this client replaced this one")

        try:
            yield pause
        finally:
            with self._changed:
                self._wanted = [other for other in self._wanted if other is not turn]
                self._changed.notify_all()

    def _admit(self, turn: _Turn) -> None:
        with self._changed:
            for older in self._wanted:
                older.stale = turn.replaces(older)
            self._wanted = [older for older in self._wanted if not older.stale]
            self._changed.notify_all()
            if sum(older.work == turn.work for older in self._wanted) >= _MOST_OF_A_KIND:
                raise BusyError("the studio is busy", remedy="Wait for your earlier requests")
            self._wanted.append(turn)


def pausing(agent: Agent, pause: Pause) -> Agent:
    """The same agent, but pausing before each move: a batch of MCTS would be too long a wait."""
    return _PausingQuitter(agent, pause) if isinstance(agent, Quitter) else _Pausing(agent, pause)


def pausing_forecaster(forecaster: Forecaster, pause: Pause) -> Forecaster:
    agents = {name: pausing(agent, pause) for name, agent in forecaster.agents.items()}
    return dataclasses.replace(forecaster, agents=agents)


@dataclass(frozen=True)
class _Pausing:
    agent: Agent
    pause: Pause

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        self.pause()
        return self.agent.choose(batch, moves, seeds)


@dataclass(frozen=True)
class _PausingQuitter(_Pausing):
    agent: Quitter

    def choose_and_quit(
        self, batch: Batch, moves: Moves, seeds: Seeds, made: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        self.pause()
        return self.agent.choose_and_quit(batch, moves, seeds, made)
