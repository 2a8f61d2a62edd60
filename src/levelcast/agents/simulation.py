"""An agent's attempts at levels, in seeded batches spread over threads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple, cast

import numpy as np
import pandas as pd

from levelcast.agents.baselines import Agent, Quitter
from levelcast.agents.imitation import ImitationAgent
from levelcast.agents.planner import Planner
from levelcast.core.documents import MOST_ATTEMPTS
from levelcast.core.errors import LevelcastError
from levelcast.core.progress import progress
from levelcast.core.seeds import Seeds, derive, streams
from levelcast.core.workers import share_of, spread, stop_if_abandoned
from levelcast.games.capabilities import ExtraMoves, GoalProgress
from levelcast.games.interface import (
    LONGEST_ATTEMPT,
    WAIT,
    Ending,
    Game,
    Level,
    Moves,
    positions_of,
)
from levelcast.games.registry import thread_safe
from levelcast.networks.policy import ConvolutionalPolicy

UNMET_GOAL = "unmet_goal"  # a column
_LARGEST_BATCH = 1000  # beyond this, states no longer fit the processor's cache
ENDING_NAMES = np.array([ending.name.lower() for ending in Ending])
_GAVE_UP = "gave_up"  # not an `Ending`, since the game knows nothing of it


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
    threads: int = 1,
) -> pd.DataFrame:
    """Plays a level. Attempt i has the same game seed whatever the agent, batch or threads.

    Args:
        purpose: Names the stream of seeds, so that another purpose gives independent attempts.
        batch: The attempts that are played in lockstep.
        overtime: The moves allowed past the limit, in a game that has `ExtraMoves`.

    Returns:
        A row for each attempt: `level`, `level_version`, `attempt`, `won`, `ending`, `moves`,
        `score`, `goals_left`, `shuffles` and `legal_moves` at the move limit, and `goals_met_at`,
        which may lie in the overtime. The planner adds its `measures_of` the level.
    """
    series = Series(level, agent, attempts, seed, purpose)
    return simulate_all(game, [series], batch=batch, overtime=overtime, threads=threads)[0]


def simulate_all(
    game: Game,
    wanted: Sequence["Series"],
    *,
    batch: int = 250,
    overtime: int = 0,
    threads: int = 1,
    network_batch: int | None = None,
    name_goals: bool = False,
) -> list[pd.DataFrame]:
    """The table of `simulate` for each series.

    With `network_batch`, a convolutional network scores up to so many states in a call, of as
    many levels as that takes: a single batch would leave a GPU mostly idle.

    `name_goals` adds `unmet_goal`, where the game counts its goals: the one with the largest share
    left at the move limit, or "" if all are met.
    """
    groups = groups_of(
        [part for each in wanted for part in each.batches(batch)], network_batch or 0
    )
    threads = threads if thread_safe(game) else 1

    def play(group: list[Part]) -> list[dict[str, np.ndarray]]:
        columns = _play(game, group, overtime * group[0].series.plays_overtime, name_goals)
        advance(sum(len(part.numbers) for part in group))
        return columns

    with progress("Attempts", sum(each.attempts for each in wanted)) as advance:
        played = chain(*spread(play, groups, threads))
    parts = [(series, [next(played) for _ in series.batches(batch)]) for series in wanted]
    return spread(lambda each: _table(*each), parts, threads)


@dataclass(frozen=True)
class Series:
    """So many attempts by an agent at a level. `seeds_of` stands for its id in their seeds."""

    level: Level
    agent: Agent
    attempts: int
    seed: int
    purpose: str = "forecast"
    seeds_of: str | None = None
    plays_overtime: bool = True

    def __post_init__(self) -> None:
        require_attempts(self.attempts)

    def batches(self, size: int) -> list["Part"]:
        numbers = range(self.attempts)
        return [Part(self, numbers[at : at + size]) for at in range(0, len(numbers), size)]


class Part(NamedTuple):
    """One batch of a series. It takes no memory until it is started."""

    series: Series
    numbers: range

    def seeds(self) -> tuple[Seeds, Seeds]:
        series, numbers = self.series, np.arange(self.numbers.start, self.numbers.stop)
        name = series.level.id if series.seeds_of is None else series.seeds_of
        return attempt_seeds(name, numbers, series.seed, series.purpose)

    def start(self, game: Game) -> "Playthrough":
        return Playthrough(game, self.series.level, self.series.agent, *self.seeds())


class Playthrough:
    """A batch of attempts that an agent is playing, one for each pair of `attempt_seeds`.

    A turn is `offer`, `choose` and `step`, which `turns` and `finish` do for their caller.
    """

    def __init__(
        self, game: Game, level: Level, agent: Agent, game_seeds: Seeds, agent_seeds: Seeds
    ) -> None:
        self._game, self._agent, self._agent_seeds = game, agent, agent_seeds
        self._may_quit = isinstance(agent, Quitter)
        self._longest = None if level.move_limit else LONGEST_ATTEMPT
        self._progress = game if isinstance(game, GoalProgress) else None
        self._left = np.zeros(len(game_seeds), bool)
        self._on_offer = np.zeros(len(game_seeds), np.int64)
        self.batch = game.reset(level, game_seeds)
        self.moves = np.zeros(len(game_seeds), np.int64)
        self.legal_moves = np.zeros(len(game_seeds), np.int64)
        self.goals_met_at = np.where(self.goals_left() == 0, 0, -1)

    def goals_left(self) -> np.ndarray:
        if self._progress is not None:
            return self._progress.goals_left(self.batch)
        return (self._game.outcome(self.batch).ending != Ending.WON).astype(float)

    def endings(self) -> np.ndarray:
        """Each attempt's ending, by name. One that the game ended was not given up."""
        ending = self._game.outcome(self.batch).ending
        return np.where(self._left & (ending == Ending.PLAYING), _GAVE_UP, ENDING_NAMES[ending])

    def columns(self) -> dict[str, np.ndarray]:
        """Each attempt as it stands, under the names of a simulation table."""
        outcome = self._game.outcome(self.batch)
        return {
            "won": outcome.ending == Ending.WON,
            "ending": self.endings(),
            "moves": self.moves.copy(),
            "score": outcome.score,
            "goals_left": self.goals_left(),
            "shuffles": outcome.shuffles,
            "legal_moves": self.legal_moves.copy(),
        }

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
        stop_if_abandoned()
        moves = self._game.legal_moves(self.batch)
        if self._longest:
            self._left |= self.moves >= self._longest
        self._on_offer = moves.counts * ~self._left
        return moves if np.count_nonzero(self._on_offer) else None

    def choose(self, moves: Moves, agent: Agent) -> np.ndarray:
        """`agent` is the playthrough's own, or a copy that has been prepared for this turn."""
        seeds = derive(self._agent_seeds, self.moves)
        if not self._may_quit:
            codes = agent.choose(self.batch, moves, seeds)
            return np.where(self._left, np.int32(WAIT), codes) if self._longest else codes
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


def attempt_seeds(
    level: str, numbers: np.ndarray, seed: int, purpose: str = "forecast"
) -> tuple[Seeds, Seeds]:
    """The game's seeds and the agent's seeds, (n,) each, for the attempts with these numbers."""
    game_seeds = streams(seed, purpose, level, numbers)
    return game_seeds, streams(seed, f"{purpose} agent", level, numbers)


def require_attempts(attempts: int) -> None:
    if not 1 <= attempts <= MOST_ATTEMPTS:
        remedy = f"Ask for 1 to {MOST_ATTEMPTS:,}"
        raise LevelcastError(f"cannot play {attempts:,} attempts at a level", remedy=remedy)


def fastest_batch(attempts: int, threads: int) -> int:
    """As large as gives every thread work, since a turn's Python costs the same in any batch."""
    batches = share_of(threads) * -(-attempts // (share_of(threads) * _LARGEST_BATCH))
    return -(-attempts // batches)


def groups_of(parts: Sequence[Part], most_states: int) -> list[list[Part]]:
    """Consecutive batches that can share a call of their network. Any other is alone."""
    groups: list[list[Part]] = []
    sharing, states = None, 0
    for part in parts:
        agent, states = part.series.agent, states + len(part.numbers)
        if agent is sharing and states <= most_states:
            groups[-1].append(part)
        else:
            groups.append([part])
            joins = isinstance(agent, ImitationAgent) and isinstance(
                agent.policy, ConvolutionalPolicy
            )
            sharing, states = agent if joins else None, len(part.numbers)
    return groups


def _play(
    game: Game, group: list[Part], overtime: int, name_goals: bool
) -> list[dict[str, np.ndarray]]:
    level, agent = group[0].series.level, group[0].series.agent
    if isinstance(agent, Planner) and (walked := agent.play(level, group[0].seeds()[1], overtime)):
        endings = walked["ending"]
        return [walked | {"ending": np.where(endings, ENDING_NAMES[endings], _GAVE_UP)}]
    plays = [part.start(game) for part in group]
    goals = [counter.name for counter in game.counters if counter.is_goal and name_goals]
    asked = [_needs(game, play, goals) for play in plays if goals]
    _finish_together(plays, agent)
    columns = [play.columns() for play in plays]
    names = np.array(["", *(goal.removesuffix("_needed").removesuffix("_left") for goal in goals)])
    for own, play, at_first in zip(columns, plays, asked, strict=bool(goals)):
        left = _needs(game, play, goals) / np.maximum(at_first, 1)
        own[UNMET_GOAL] = names[np.where(left.any(axis=0), 1 + left.argmax(axis=0), 0)]
    if overtime and isinstance(game, ExtraMoves):
        for play in plays:
            ran_out = game.outcome(play.batch).ending == Ending.OUT_OF_MOVES
            game.add_moves(play.batch, overtime * ran_out)
        _finish_together(plays, agent)
    for own, play in zip(columns, plays, strict=True):
        own["goals_met_at"] = play.goals_met_at
    return columns


def _needs(game: Game, play: Playthrough, goals: Sequence[str]) -> np.ndarray:
    """What each attempt still needs for each of these counters, (goals, n)."""
    counters = game.observe(play.batch).counters
    return np.array([counters.get(goal, np.zeros(len(play.moves))) for goal in goals])


def _finish_together(plays: Sequence[Playthrough], agent: Agent) -> None:
    if len(plays) == 1:
        plays[0].finish()
        return
    assert isinstance(agent, ImitationAgent)
    assert isinstance(agent.policy, ConvolutionalPolicy)
    while offers := [(play, moves) for play in plays if (moves := play.offer()) is not None]:
        plays = [play for play, _ in offers]
        seen = [positions_of(agent.game, play.batch, moves) for play, moves in offers]
        for play, positions, logits in zip(
            plays, seen, agent.policy.joint_logits(seen), strict=True
        ):
            play.step(play.choose(positions.moves, agent.with_logits(positions, logits)))


def _table(series: Series, parts: list[dict[str, np.ndarray]]) -> pd.DataFrame:
    level, numbers = series.level, np.arange(series.attempts)
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    met_at = columns.pop("goals_met_at").astype(np.int64)
    keys = {"level": level.id, "level_version": level.version, "attempt": numbers}
    last = {"goals_met_at": pd.arrays.IntegerArray(met_at, met_at < 0)}
    measures = measures_of(series.agent, level, level.move_limit)
    return pd.DataFrame(keys | columns | last | measures)


def measures_of(agent: Agent, level: Level, limit: int | None) -> dict[str, float]:
    """The further columns of the agent's table, which are the same for all attempts at a level."""
    found = agent.measures(level, limit) if isinstance(agent, Planner) else {}
    return {f"measure_{name}": value for name, value in found.items()}
