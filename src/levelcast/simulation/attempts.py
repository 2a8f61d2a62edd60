"""An agent's attempts at a level, one row each."""

import itertools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from levelcast.agents.agent import Agent
from levelcast.games.capabilities import ExtraMoves
from levelcast.games.concurrency import thread_safe
from levelcast.games.interface import Ending, Game, Level
from levelcast.simulation.playthrough import Playthrough
from levelcast.simulation.series import Part, Series, attempt_seeds
from levelcast.simulation.threads import spread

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
    from levelcast.simulation.lockstep import groups_of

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
        from levelcast.simulation.lockstep import finish_together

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
