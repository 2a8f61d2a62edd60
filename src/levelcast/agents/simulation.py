"""An agent's attempts at levels, in seeded batches spread over threads."""

import itertools
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextvars import ContextVar
from dataclasses import dataclass
from typing import NamedTuple, TypeVar, cast

import numpy as np
import pandas as pd

from levelcast.agents.baselines import Agent, Quitter
from levelcast.agents.imitation import ImitationAgent
from levelcast.core.documents import MOST_ATTEMPTS
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import Seeds, derive, streams
from levelcast.games.capabilities import ExtraMoves, GoalProgress
from levelcast.games.interface import WAIT, Ending, Game, Level, Moves, positions_of
from levelcast.games.registry import thread_safe
from levelcast.networks.policy import JointPolicy

# Work spread over threads. Compiled code releases the GIL, so they run side by side.


Item = TypeVar("Item")
Result = TypeVar("Result")

THREADS_VARIABLE = "LEVELCAST_THREADS"
_MOST_BY_DEFAULT = 8  # more would mostly queue for the GIL


class _Pool(NamedTuple):
    workers: int
    abandoned: threading.Event


_pools_above: ContextVar[tuple[_Pool, ...]] = ContextVar("pools_above", default=())


def usual_threads() -> int:
    """As many as the user asks for, or else one for each core that this process may use."""
    if not (asked := os.environ.get(THREADS_VARIABLE, "").strip()):
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        return min(cores or 1, _MOST_BY_DEFAULT)
    if not (asked.isdecimal() and len(asked) <= 3 and int(asked)):
        remedy = "Set it to a number from 1 to 999, or unset it"
        raise LevelcastError(f"cannot use {asked!r}", place=THREADS_VARIABLE, remedy=remedy)
    return int(asked)


def spread(work: Callable[[Item], Result], items: Sequence[Item], threads: int) -> list[Result]:
    """What a loop over the items would return, or the error that it would raise.

    A call from within another's work takes only that worker's share of the threads.
    """
    above = _pools_above.get()
    for outer in above:
        threads //= outer.workers
    pool = _Pool(min(threads, len(items)), threading.Event())
    if pool.workers <= 1:
        return [work(item) for item in items]
    executor = ThreadPoolExecutor(pool.workers, "levelcast", _pools_above.set, ((*above, pool),))
    try:
        return list(executor.map(work, items))
    finally:
        pool.abandoned.set()
        executor.shutdown(cancel_futures=True)


def checkpoint() -> None:
    """End a worker whose result nobody awaits, so that Ctrl-C need not wait for a whole batch."""
    for pool in _pools_above.get():
        if pool.abandoned.is_set():
            raise CancelledError


# A batch of attempts being played by an agent, a turn at a time.


_ENDING_NAMES = np.array([ending.name.lower() for ending in Ending])
_GAVE_UP = "gave_up"  # not an `Ending`, since the game knows nothing of it


class Playthrough:
    """A turn is `offer`, `choose` and `step`, which `turns` and `finish` do for their caller."""

    def __init__(self, game: Game, level: Level, agent: Agent, luck: Seeds, whim: Seeds) -> None:
        self._game, self._agent, self._whim = game, agent, whim
        self._may_quit = isinstance(agent, Quitter)
        self._progress = game if isinstance(game, GoalProgress) else None
        self._left = np.zeros(len(luck), bool)
        self._on_offer = np.zeros(len(luck), np.int64)
        self.batch = game.reset(level, luck)
        self.moves = np.zeros(len(luck), np.int64)
        self.legal_moves = np.zeros(len(luck), np.int64)
        self.goals_met_at = np.where(self.goals_left() == 0, 0, -1)

    def goals_left(self) -> np.ndarray:
        if self._progress is not None:
            return self._progress.goals_left(self.batch)
        return (self._game.outcome(self.batch).ending != Ending.WON).astype(float)

    def endings(self) -> np.ndarray:
        """Each attempt's ending, by name. One that the game ended was not given up."""
        ending = self._game.outcome(self.batch).ending
        return np.where(self._left & (ending == Ending.PLAYING), _GAVE_UP, _ENDING_NAMES[ending])

    def finish(self) -> None:
        """Play until every attempt has ended, or has been given up."""
        for _ in self.turns():
            pass

    def turns(self) -> Iterator[tuple[Moves, np.ndarray]]:
        """Like `finish`, pausing before each step with the legal moves and the chosen ones."""
        while (moves := self.offer()) is not None:
            codes = self.choose(moves, self._agent)
            yield moves, codes
            self.step(codes)

    def offer(self) -> Moves | None:
        """The legal moves, or None once nobody plays on."""
        checkpoint()
        moves = self._game.legal_moves(self.batch)
        self._on_offer = moves.counts * ~self._left
        return moves if np.count_nonzero(self._on_offer) else None

    def choose(self, moves: Moves, agent: Agent) -> np.ndarray:
        """`agent` is the playthrough's own, or a copy that has been prepared for this turn."""
        seeds = derive(self._whim, self.moves)
        if not self._may_quit:
            return agent.choose(self.batch, moves, seeds)
        codes, quits = cast(Quitter, agent).choose_and_quit(self.batch, moves, seeds, self.moves)
        codes[self._left] = WAIT
        self._left |= quits
        return codes

    def step(self, codes: np.ndarray) -> None:
        self._game.step(self.batch, codes)
        self.moves += self._on_offer > 0
        self.legal_moves += self._on_offer
        just_met = (self.goals_met_at < 0) & (self.goals_left() == 0)
        self.goals_met_at[just_met] = self.moves[just_met]


# Which attempts are to be played, and their seeds.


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


# Batches of many levels that take their turns together, so that one call of a network scores
# all of their states: a single batch would leave a GPU mostly idle.


def groups_of(parts: Sequence[Part], most_states: int) -> list[list[Part]]:
    """Runs of batches that can share a call. A batch that can share none is a run by itself."""
    groups: list[list[Part]] = []
    sharing, states = None, 0
    for part in parts:
        agent, states = part.series.agent, states + len(part.numbers)
        if agent is sharing and states <= most_states:
            groups[-1].append(part)
        else:
            groups.append([part])
            joins = isinstance(agent, ImitationAgent) and isinstance(agent.policy, JointPolicy)
            sharing, states = agent if joins else None, len(part.numbers)
    return groups


def finish_together(plays: Sequence[Playthrough], agent: Agent) -> None:
    """Like `finish` on each of a group's playthroughs."""
    assert isinstance(agent, ImitationAgent)
    policy = agent.policy
    assert isinstance(policy, JointPolicy)
    while offers := [(play, moves) for play in plays if (moves := play.offer()) is not None]:
        plays = [play for play, _ in offers]
        seen = [positions_of(agent.game, play.batch, moves) for play, moves in offers]
        for play, positions, logits in zip(plays, seen, policy.joint_logits(seen), strict=True):
            play.step(play.choose(positions.moves, agent.told(positions, logits)))


# An agent's attempts at a level, one row each.


__all__ = ["Playthrough", "Series", "attempt_seeds", "simulate", "simulate_all"]

_Columns = dict[str, np.ndarray]


def simulate(
    game: Game,
    level: Level,
    agent: Agent,
    *,
    attempts: int,
    seed: int,
    purpose: str = "forecast",
    batch: int = 250,
    overtime: int = 0,
    luck_of: Level | None = None,
    threads: int = 1,
) -> pd.DataFrame:
    """Attempt i meets the same luck whatever the agent and however many attempts there are.

    Every column describes the attempt at the move limit, except `goals_met_at`, which may lie
    up to `overtime` moves past it in a game that has `ExtraMoves`.
    """
    series = Series(level, agent, attempts, seed, purpose, luck_of)
    return simulate_all(game, [series], batch=batch, overtime=overtime, threads=threads)[0]


def simulate_all(
    game: Game,
    wanted: Sequence[Series],
    *,
    batch: int = 250,
    overtime: int = 0,
    threads: int = 1,
    network_batch: int | None = None,
) -> list[pd.DataFrame]:
    """The table of `simulate` for each series. The threads share out batches, and change nothing.

    With `network_batch`, a network that plays through torch scores up to so many states in a
    call, of as many levels as that takes.
    """
    parts = [part for series in wanted for part in series.batches(batch)]
    groups = _groups(parts, network_batch)
    threads = threads if thread_safe(game) else 1
    played = itertools.chain(*spread(lambda group: _play(game, group, overtime), groups, threads))
    return [_table(series, [next(played) for _ in series.batches(batch)]) for series in wanted]


def _groups(parts: list[Part], network_batch: int | None) -> list[list[Part]]:
    if network_batch is None:
        return [[part] for part in parts]
    # Imported on demand: the workflow reruns a job when any module that it imported changes.

    return groups_of(parts, network_batch)


def _play(game: Game, group: list[Part], overtime: int) -> list[_Columns]:
    plays, agent = [part.start(game) for part in group], group[0].series.agent
    _finish(plays, agent)
    at_the_limit = [_columns(game, play) for play in plays]
    if overtime and isinstance(game, ExtraMoves):
        for play in plays:
            ran_out = game.outcome(play.batch).ending == Ending.OUT_OF_MOVES
            game.add_moves(play.batch, overtime * ran_out)
        _finish(plays, agent)
    return [
        columns | {"goals_met_at": play.goals_met_at}
        for columns, play in zip(at_the_limit, plays, strict=True)
    ]


def _finish(plays: list[Playthrough], agent: Agent) -> None:
    if len(plays) == 1:
        plays[0].finish()
    else:
        finish_together(plays, agent)


def _columns(game: Game, play: Playthrough) -> _Columns:
    outcome = game.outcome(play.batch)
    return {
        "won": outcome.ending == Ending.WON,
        "ending": play.endings(),
        "moves": play.moves.copy(),
        "score": outcome.score,
        "goals_left": play.goals_left(),
        "shuffles": outcome.shuffles,
        "legal_moves": play.legal_moves.copy(),
    }


def _table(series: Series, parts: list[_Columns]) -> pd.DataFrame:
    level, numbers = series.level, np.arange(series.attempts)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    met_at = columns.pop("goals_met_at").astype(np.int64)
    keys = {"level": level.id, "level_version": level.version, "attempt": numbers}
    last = {"goals_met_at": pd.arrays.IntegerArray(met_at, met_at < 0)}
    return pd.DataFrame(keys | columns | last)
