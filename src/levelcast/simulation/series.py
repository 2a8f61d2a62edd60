"""Which attempts are to be played, and their seeds."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from levelcast.agents.agent import Agent
from levelcast.core.counts import MOST_ATTEMPTS
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import Seeds, streams
from levelcast.games.interface import Game, Level
from levelcast.simulation.playthrough import Playthrough


def require_attempts(attempts: int) -> None:
    if not 1 <= attempts <= MOST_ATTEMPTS:
        remedy = f"Ask for 1 to {MOST_ATTEMPTS:,}"
        raise LevelcastError(f"cannot play {attempts:,} attempts at a level", remedy=remedy)


@dataclass(frozen=True)
class Series:
    """So many attempts by an agent at a level. With `luck_of`, they meet that level's luck."""

    level: Level
    agent: Agent
    attempts: int
    seed: int
    purpose: str = "forecast"
    luck_of: Level | None = None

    def __post_init__(self) -> None:
        require_attempts(self.attempts)

    def batches(self, size: int) -> list["Part"]:
        numbers = range(self.attempts)
        return [Part(self, numbers[start : start + size]) for start in numbers[::size]]


class Part(NamedTuple):
    """One batch of a series. It takes no memory until it is started."""

    series: Series
    numbers: range

    def start(self, game: Game) -> Playthrough:
        series, numbers = self.series, np.arange(self.numbers.start, self.numbers.stop)
        seeds = attempt_seeds(series.luck_of or series.level, numbers, series.seed, series.purpose)
        return Playthrough(game, series.level, series.agent, *seeds)


def attempt_seeds(
    level: Level, numbers: np.ndarray, seed: int, purpose: str = "forecast"
) -> tuple[Seeds, Seeds]:
    """The game's luck and the agent's own chance, for each numbered attempt."""
    luck, whim = (streams(seed, use, level.id, numbers) for use in (purpose, f"{purpose} agent"))
    return luck, whim
