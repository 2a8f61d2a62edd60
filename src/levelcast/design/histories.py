"""Attempts recorded after every move, so that they can be judged at any move limit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from levelcast.design.relimiting import playable
from levelcast.design.stopping import Stop, raise_if_stopped
from levelcast.forecast.forecaster import Forecaster
from levelcast.forecast.manifest import NamedAgent
from levelcast.games.capabilities import ExtraMoves, Stars
from levelcast.games.concurrency import thread_safe
from levelcast.games.interface import Ending, Game, Level
from levelcast.simulation.playthrough import Playthrough
from levelcast.simulation.series import Part, Series
from levelcast.simulation.threads import spread


@dataclass(frozen=True)
class History:
    """In `goals_left` and `scores`, row k holds every attempt as it stood after k moves."""

    goals_left: np.ndarray
    scores: np.ndarray
    moves: np.ndarray
    limits: np.ndarray  # the limit under which each attempt ended
    endings: np.ndarray
    goals_met_at: np.ndarray  # -1 if never

    def table(self, game: Game, levels: Mapping[str, Level], overtime: int) -> pd.DataFrame:
        """What `simulate` would give for each of `levels`, which differ only in their limits."""
        limits = np.array([[level.move_limit] for level in levels.values()])
        rows = np.minimum(limits[:, 0], len(self.goals_left) - 1)
        left, scores, ended = self.goals_left[rows], self.scores[rows], self.moves <= limits
        failures = [Ending.HAZARD, Ending.NO_LEGAL_MOVE]
        won = left == 0
        if isinstance(game, Stars):
            scores = scores + game.spare_move_points * (limits - self.limits) * (won & ended)
            won &= scores >= game.stars(next(iter(levels.values())))[0]
        else:
            failures.append(Ending.LOW_SCORE)
        won &= ~(ended & np.isin(self.endings, failures))
        in_time = (self.goals_met_at >= 0) & (self.goals_met_at <= limits + overtime)
        columns = {
            "won": won,
            "score": scores,
            "goals_left": left,
            "goals_met_at": np.where(in_time, self.goals_met_at, np.nan),
        }
        names = pd.Categorical(list(levels)).repeat(len(self.moves))
        return pd.DataFrame({"level": names} | {k: v.ravel() for k, v in columns.items()})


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
    grants = [overtime, max(e.move_limit for e in judged.values()) - level.move_limit]
    parts: dict[str, list[Part]] = {}
    for agent in agents:
        player, count = forecaster.agents[agent.name], forecaster.share_of(agent, attempts)
        series = Series(level, player, count, seed, purpose or agent.purpose)
        parts[agent.name] = series.batches(manifest.batch)

    def play(part: Part) -> pd.DataFrame:
        raise_if_stopped(stop)
        history = _record(game, part.start(game), level.move_limit, grants)
        return history.table(game, judged, overtime)

    threads = forecaster.threads if thread_safe(game) else 1
    played = iter(spread(play, [part for own in parts.values() for part in own], threads))
    return {
        name: pd.concat([next(played) for _ in own], ignore_index=True)
        for name, own in parts.items()
    }


def _record(game: Game, play: Playthrough, limit: int, grants: Sequence[int]) -> History:
    left, scores = [], []

    def note() -> None:
        left.append(play.goals_left())
        scores.append(game.outcome(play.batch).score)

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
