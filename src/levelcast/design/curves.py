"""The pass rate at every move limit, from one simulation."""

from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd

from levelcast.agents.simulation import ENDING_NAMES, Part, Playthrough, measures_of
from levelcast.core.errors import LevelcastError
from levelcast.core.workers import spread
from levelcast.forecast.causes import faults_of
from levelcast.forecast.forecaster import Estimate, Forecaster
from levelcast.forecast.manifest import NamedAgent
from levelcast.games.capabilities import ExtraMoves, GoalProgress, MoveLimit, Stars
from levelcast.games.interface import Ending, Game, Level
from levelcast.games.registry import thread_safe

Stop = Callable[[], bool] | None  # true once nobody wants the answer any more


@dataclass(frozen=True)
class Curve:
    """Each list has an entry for every limit in `moves`, which counts from 1."""

    moves: list[int]
    overall: list[Estimate]
    cohorts: dict[str, list[float]]

    @property
    def rates(self) -> np.ndarray:
        return np.array([estimate.rate for estimate in self.overall])


def limit_curve(
    forecaster: Forecaster,
    level: Level,
    *,
    seed: int = 0,
    attempts: int | None = None,
    longest: int | None = None,
    stop: Stop = None,
    cohorts: bool = True,
    may_fall: bool = False,
) -> Curve:
    """The pass rate at every limit from 1 to `longest`, by default about twice the level's own.

    At the level's own limit this is its forecast. Elsewhere it is a guide, since the agents
    played as they would with the level's own limit. Without `MoveLimit` it ends there.
    Unless it `may_fall`, as where a bomb must be outlived to the last move, it is made to rise.
    """
    forecaster = forecaster.in_place_of(level)
    game, manifest, own = forecaster.game, forecaster.manifest, limit_of(level)
    model = forecaster.model
    longest = min(longest or max(2 * own, own + 10), highest_limit(game, level))
    limits = range(1, max(longest, own) + 1)
    levels = {str(limit): at_limit(game, level, limit) for limit in limits}
    agents = manifest.agents + (manifest.cohorts_agents if cohorts else ())
    parts = [
        play_limits(forecaster, played, judged, agents, seed=seed, attempts=attempts, stop=stop)
        for played, judged in _simulations(game, level, levels)
    ]
    tables = {name: pd.concat([part[name] for part in parts]) for name in parts[0]}
    team, everyone = forecaster.predictors(levels, tables)
    first_winnable = 1
    if faults_of(game, level):  # which a higher limit may mend

        def may_be_won(limit: int) -> bool:
            won = any(it.loc[it["level"] == str(limit), "won"].any() for it in tables.values())
            return won or not faults_of(game, levels[str(limit)])

        first_winnable += bisect_left(limits, True, key=may_be_won)

    def rising(rates: np.ndarray) -> list[float]:
        rates = np.where(np.array(limits) < first_winnable, 0.0, rates)
        if may_fall:
            return rates[:longest].tolist()
        # Outwards from the level's own limit, where the forecast is surest.
        below = np.minimum.accumulate(rates[own - 1 :: -1])[:0:-1]
        return np.concatenate([below, np.maximum.accumulate(rates[own - 1 :])])[:longest].tolist()

    return Curve(
        moves=list(limits[:longest]),
        overall=list(map(Estimate, *map(rising, model.predict(team)))),
        cohorts={
            name: rising(cohort.rates(everyone))
            for name, cohort in forecaster.cohort_models(tables).items()
            if cohorts
        },
    )


def _simulations(
    game: Game, level: Level, levels: dict[str, Level]
) -> list[tuple[Level, dict[str, Level]]]:
    """The levels to play, each with those to judge from it."""
    higher = {name: each for name, each in levels.items() if limit_of(each) > limit_of(level)}
    if isinstance(game, ExtraMoves) or not higher:
        return [(level, levels)]
    # Attempts cannot play on, so a second simulation starts with the highest limit.
    lower = {name: each for name, each in levels.items() if name not in higher}
    return [(level, lower), (list(higher.values())[-1], higher)]


def play_limits(
    forecaster: Forecaster,
    level: Level,
    judged: Mapping[str, Level],
    agents: Sequence[NamedAgent],
    *,
    seed: int,
    attempts: int | None = None,
    purpose: str | None = None,
    stop: Stop = None,
) -> dict[str, pd.DataFrame]:
    """Each agent's attempts at `level`, judged as `judged`: the same level at other limits."""
    game, manifest, level = forecaster.game, forecaster.manifest, playable(level)
    overtime = manifest.overtime if isinstance(game, ExtraMoves) else 0
    # Overtime is granted by itself, as in a forecast, since a network sees the moves left.
    grants = [overtime, max(limit_of(e) for e in judged.values()) - limit_of(level)]
    wanted = [forecaster.series(it, level, seed=seed, attempts=attempts) for it in agents]
    batch = forecaster.batch_for(wanted)
    parts = {
        agent.name: replace(series, purpose=purpose or agent.purpose).batches(batch)
        for agent, series in zip(agents, wanted, strict=True)
    }

    def play(part: Part) -> pd.DataFrame:
        if stop is not None and stop():
            raise Stopped
        history = _record(game, part.start(game), limit_of(level), grants)
        return history.table(game, judged, overtime)

    threads = forecaster.threads if thread_safe(game) else 1
    played = iter(spread(play, [part for own in parts.values() for part in own], threads))
    tables = {}
    for name, own in parts.items():
        player = forecaster.agents[name]
        measures = [measures_of(player, level, limit_of(each)) for each in judged.values()]
        table = pd.concat([next(played) for _ in own], ignore_index=True)
        tables[name] = table.join(pd.DataFrame(measures, list(judged)), on="level")
    return tables


class Stopped(Exception):  # noqa: N818 (it was asked for, so it is no error)
    """The caller's `stop` came true."""


@dataclass(frozen=True)
class History:
    """Attempts recorded after every move, so that they can be judged at any move limit."""

    goals_left: np.ndarray  # (turns + 1, attempts)
    scores: np.ndarray  # (turns + 1, attempts)
    moves: np.ndarray  # (attempts,), like the rest
    limits: np.ndarray  # the limit under which each attempt ended
    endings: np.ndarray
    goals_met_at: np.ndarray  # -1 if never

    def table(self, game: Game, levels: Mapping[str, Level], overtime: int) -> pd.DataFrame:
        """What `simulate` would give for each of `levels`, which differ only in their limits."""
        limits = np.array([[limit_of(level)] for level in levels.values()])
        rows = np.minimum(limits[:, 0], len(self.goals_left) - 1)
        left, scores, ended = self.goals_left[rows], self.scores[rows], self.moves <= limits
        failures = [Ending.HAZARD, Ending.NO_LEGAL_MOVE]
        won = left == 0
        if isinstance(game, Stars):
            scores = scores + game.spare_move_points * (limits - self.limits) * (won & ended)
            won &= scores >= game.stars(next(iter(levels.values())))[0]
        else:
            failures.append(Ending.LOW_SCORE)
        failed = ended & np.isin(self.endings, failures)
        won &= ~failed
        endings = np.select(
            [won, failed, left == 0],
            [Ending.WON, self.endings, Ending.LOW_SCORE],
            Ending.OUT_OF_MOVES,
        )
        in_time = (self.goals_met_at >= 0) & (self.goals_met_at <= limits + overtime)
        columns = {
            "won": won,
            "score": scores,
            "goals_left": left,
            "goals_met_at": np.where(in_time, self.goals_met_at, np.nan),
        }
        names = pd.Categorical(list(levels)).repeat(len(self.moves))
        ending = pd.Categorical.from_codes(endings.ravel(), ENDING_NAMES)
        flat = {name: values.ravel() for name, values in columns.items()}
        return pd.DataFrame({"level": names, "ending": ending} | flat)


def _record(game: Game, play: Playthrough, limit: int, grants: Sequence[int]) -> History:
    left, scores = [], []
    as_if_over = getattr(type(game), "as_if_over", None)  # a wrapper's batches would not fit

    def note() -> None:
        batch = as_if_over(game, play.batch) if as_if_over else play.batch
        left.append(cast(GoalProgress, game).goals_left(batch) if as_if_over else play.goals_left())
        scores.append(game.outcome(batch).score)

    limits = np.full(len(play.moves), limit)
    for _ in play.turns():
        note()
    for grant in grants:
        if grant > 0 and isinstance(game, ExtraMoves):
            extra = grant * (game.outcome(play.batch).ending == Ending.OUT_OF_MOVES)
            game.add_moves(play.batch, extra)
            limits += extra
            for _ in play.turns():
                note()
    note()
    endings = game.outcome(play.batch).ending
    return History(np.array(left), np.array(scores), play.moves, limits, endings, play.goals_met_at)


@dataclass(frozen=True)
class StandIn:
    """A level as it is judged: under another id, or at a lower limit. Only `whole` is played."""

    whole: Level
    id: str
    move_limit: int | None

    @property
    def version(self) -> str:
        return self.whole.version

    def __getattr__(self, name: str) -> Any:
        """So that a game can describe it as it would the level."""
        return getattr(object.__getattribute__(self, "whole"), name)


def limit_of(level: Level) -> int:
    if level.move_limit is None:
        remedy = "Edit the level instead, and use `levelcast compare`"
        raise LevelcastError("has no move limit to tune", remedy=remedy)
    return level.move_limit


def at_limit(game: Game, level: Level, limit: int) -> Level:
    if isinstance(game, MoveLimit):
        return game.with_move_limit(level, limit)
    return StandIn(level, level.id, limit)  # whose attempts are cut short


def highest_limit(game: Game, level: Level) -> int:
    return game.most_moves if isinstance(game, MoveLimit) else limit_of(level)


def playable(level: Level) -> Level:
    return level.whole if isinstance(level, StandIn) else level
