"""Synthetic players working through the levels, and the raw files that their game would log."""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from levelcast.core.files import atomic
from levelcast.core.seeds import derive, generator, streams, uniform
from levelcast.core.spreadsheets import write_csv
from levelcast.games.capabilities import ExtraMoves, MoveFeatures, require
from levelcast.games.interface import Ending, Game, Level
from levelcast.simulation.attempts import Playthrough
from levelcast.synthetic.move_log import MoveLog
from levelcast.synthetic.params import SyntheticParams
from levelcast.synthetic.players import SyntheticPlayers
from levelcast.synthetic.population import Population, draw_population

EXTRA_MOVES = 5
NEAR_MISS = 0.15  # the share of the goals left below which extra moves tempt
LAUNCH = np.datetime64("2025-01-06T09:00")
_BATCH = 128


@dataclass
class _Careers:
    """Where each player stands."""

    params: SyntheticParams
    population: Population
    tracked: np.ndarray
    practice: np.ndarray
    has_quit: np.ndarray


def write_telemetry(
    game: Game, levels: dict[str, Level], folder: Path, *, params: SyntheticParams, seed: int
) -> None:
    """Write `attempts.csv`, and the tracked players' moves as `moves/<level>.parquet`."""
    random, count = generator(seed, "population"), params.players
    features = require(game, MoveFeatures, "a synthetic player").move_features
    careers = _Careers(
        params=params,
        population=draw_population(count, features, random),
        tracked=random.permutation(count) < params.tracked_share * count,
        practice=np.zeros(count, int),
        has_quit=np.zeros(count, bool),
    )
    # A quarter are there from the first level; logging meets the others further on.
    joins_at = np.maximum(0, random.uniform(-0.27, 0.8, count) * len(levels)).astype(int)
    careers.practice += 3 * joins_at
    tables = []
    for position, level in enumerate(levels.values()):
        players = np.flatnonzero((joins_at <= position) & ~careers.has_quit)
        if not len(players):
            continue
        log = MoveLog(game)
        table = _play_level(game, level, careers, players, log, seed)
        day = LAUNCH + np.timedelta64(position, "D")
        tables.append(table.assign(time=day + table.pop("retry").to_numpy("timedelta64[m]")))
        if (moves := log.table(table["attempt"])) is not None:
            with atomic(folder / "moves" / f"{level.id}.parquet") as draft:
                pq.write_table(moves, draft, compression="zstd")
    write_csv(pd.concat(tables), folder / "attempts.csv")


def _play_level(
    game: Game, level: Level, careers: _Careers, players: np.ndarray, log: MoveLog, seed: int
) -> pd.DataFrame:
    """Everyone retries until they win, quit or skip the level."""
    rounds, retries, most = [], 0, careers.params.skip_after or sys.maxsize
    while len(players) and retries < most:
        # When few are left, each plays several retries at once, and those not needed are dropped.
        ahead = min(-(-_BATCH // len(players)), most - retries)
        retry = np.tile(np.arange(retries, retries + ahead), len(players))
        table = _attempts(game, level, careers, np.repeat(players, ahead), retry, log, seed)
        table["quits"] &= ~table["won"]
        stops = (table["won"] | table["quits"]).to_numpy().reshape(-1, ahead)
        rounds.append(table[(stops.cumsum(axis=1) - stops == 0).ravel()])
        players, retries = players[~stops.any(axis=1)], retries + ahead
    table = pd.concat(rounds, ignore_index=True)
    np.add.at(careers.practice, table["player"], 1)
    careers.has_quit[table["player"][table.pop("quits")]] = True
    return table.assign(player="player" + table["player"].astype(str))


def _attempts(
    game: Game,
    level: Level,
    careers: _Careers,
    players: np.ndarray,
    retry: np.ndarray,
    log: MoveLog,
    seed: int,
) -> pd.DataFrame:
    who = careers.population.take(players)
    luck = streams(seed, "players", level.id, retry * len(careers.practice) + players)
    names = np.array([f"{level.id}-{p}-{r}" for p, r in zip(players, retry, strict=True)])
    agent = SyntheticPlayers(game, who, careers.practice[players] + retry)
    recorded = log.recording(agent, names, careers.tracked[players])
    play = Playthrough(game, level, recorded, luck, derive(luck, 1 << 40))
    play.finish()

    ran_out = game.outcome(play.batch).ending == Ending.OUT_OF_MOVES
    tempted = ran_out & (play.goals_left() < NEAR_MISS)
    extra = EXTRA_MOVES * (tempted & (uniform(derive(luck, 1 << 41)) < who.spending))
    require(game, ExtraMoves, "a synthetic player").add_moves(play.batch, extra)
    play.finish()

    outcome = game.outcome(play.batch)
    quitting = who.chance_of_quitting(retry, careers.params.patience)
    return pd.DataFrame(
        {
            "attempt": names,
            "player": players,
            "level": level.id,
            "level_version": level.version,
            "won": outcome.ending == Ending.WON,
            "moves_used": play.moves,
            "extra_moves": extra,
            "score": outcome.score,
            "retry": retry,
            "quits": uniform(derive(luck, 1 << 42)) < quitting,
        }
    )
