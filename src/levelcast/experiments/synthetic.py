"""The demo's generated levels, its synthetic players, and the logs that they leave."""

import sys
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from levelcast.agents.baselines import codes_at, sample
from levelcast.agents.simulation import Playthrough, simulate
from levelcast.core.errors import LevelcastError
from levelcast.core.files import atomic, write_csv
from levelcast.core.seeds import Seeds, derive, generator, streams, uniform
from levelcast.core.workers import spread_with_bar
from levelcast.games.capabilities import (
    ExtraMoves,
    Generative,
    GoalProgress,
    MoveCells,
    MoveFeature,
    MoveFeatures,
    Searchable,
    require,
    try_moves,
)
from levelcast.games.interface import (
    CELL_COLUMNS,
    WAIT,
    Batch,
    Ending,
    Game,
    Level,
    Moves,
    Observation,
)
from levelcast.games.look_ahead import rules_of
from levelcast.games.registry import GAMES
from levelcast.pipeline.inputs import game_of, levels_of
from levelcast.pipeline.job import Job
from levelcast.pipeline.params import SyntheticParams
from levelcast.telemetry.examples import join_observations, select_observations
from levelcast.telemetry.replay import state_columns

SHORTEST, LONGEST = 10, 40  # move limits
PLAYTESTERS, DRAFTS = 80, 200
SHORTLIST = 3  # drafts drawn for each one that is playtested
EXTRA_MOVES = 5
NEAR_MISS = 0.15  # the share of the goals left below which extra moves tempt
LAUNCH = np.datetime64("2025-01-06T09:00")
_BATCH = 128
_USER = "a synthetic player"


def generate_levels(job: Job) -> None:
    count = job.param("synthetic.levels", int) + job.param("synthetic.unreleased", int)
    game, seed = rules_of(game_of(job)), job.param("seed", int)
    write_levels(game, job.draft, count=count, seed=seed, threads=job.threads)


def generate_telemetry(job: Job) -> None:
    params, seed = job.param("synthetic", SyntheticParams), job.param("seed", int)
    levels = levels_of(job)
    if job.param("data.source", str) == "synthetic":  # the rest are unreleased
        levels = dict(list(levels.items())[: params.levels])
    write_telemetry(rules_of(game_of(job)), levels, job.draft, params=params, seed=seed)


@dataclass(frozen=True)
class Population:
    """One entry per player in each array. No network or forecast ever sees these traits."""

    talent: np.ndarray  # the logit of a newcomer's skill
    learning: np.ndarray  # what long practice adds to it
    attention: np.ndarray  # how far from the last move, in cells, the eye readily goes
    taste: np.ndarray  # (players, move features): the appeal of each
    low_bias: np.ndarray  # the liking for moves low on the board
    patience: np.ndarray  # for losses, as a multiple of the typical player's
    spending: np.ndarray  # the chance of buying extra moves after a near miss

    def take(self, players: np.ndarray) -> "Population":
        return Population(*(getattr(self, field.name)[players] for field in fields(self)))

    def skill(self, practice: np.ndarray) -> np.ndarray:
        """Between 0 and 1, after `practice` attempts."""
        return 1 / (1 + np.exp(-self.talent - self.learning * practice / (practice + 150)))

    def chance_of_quitting(self, retry: np.ndarray, typical_patience: int) -> np.ndarray:
        """After a loss, when `retry` losses at the same level came before it."""
        return (1 + retry / 20) / typical_patience / self.patience


def draw_population(
    count: int, features: tuple[MoveFeature, ...], random: np.random.Generator
) -> Population:
    appeal = np.array([feature.appeal for feature in features])
    return Population(
        talent=random.normal(-0.5, 1.0, count),
        learning=random.gamma(2.0, 0.5, count),
        attention=random.lognormal(np.log(3.5), 0.4, count),
        taste=appeal * random.lognormal(0.0, 0.4, (count, len(features))),
        low_bias=random.normal(0.12, 0.1, count),
        patience=random.lognormal(0.0, 1.0, count),
        spending=random.beta(0.5, 4.0, count),
    )


class SyntheticPlayers:
    """The agent for one batch, in which player i of `who` makes attempt i.

    A player is drawn to moves that suit their taste and lie near their last move. With a chance
    that grows with skill, they think of a second move too, and imagine what each would do.
    """

    def __init__(self, game: Game, who: Population, practice: np.ndarray) -> None:
        self._game, self._who, self._skill = game, who, who.skill(practice)
        self._cells = require(game, MoveCells, _USER)
        self._features = require(game, MoveFeatures, _USER)
        require(game, Searchable, _USER)
        require(game, GoalProgress, _USER)
        self._gaze = np.full((len(practice), 2), np.nan)

    def choose(self, batch: Batch, moves: Moves, seeds: Seeds) -> np.ndarray:
        places = self._cells.move_cells(batch, moves)[:, :2].astype(float)
        appeal = self._appeal(batch, moves, places)
        picks = sample(appeal, moves, derive(seeds, 0))
        thinking = np.flatnonzero((moves.counts > 1) & (uniform(derive(seeds, 1)) < self._skill))
        if len(thinking):
            appeal[picks[thinking]] = -np.inf
            pairs = np.stack([picks, sample(appeal, moves, derive(seeds, 2))], axis=1)[thinking]
            picks[thinking] = self._better(batch, moves, pairs, derive(seeds, 3))
        moving = picks >= 0
        self._gaze[moving] = places[picks[moving]]
        return codes_at(moves, picks)

    def _appeal(self, batch: Batch, moves: Moves, places: np.ndarray) -> np.ndarray:
        who, owners = self._who, moves.owners
        features = self._features.describe_moves(batch, moves)
        liking = np.einsum("mf,mf->m", features, who.taste.repeat(moves.counts, axis=0))
        offset = places - self._gaze[owners]
        distance = np.nan_to_num(np.hypot(offset[:, 0], offset[:, 1]))
        return (
            (0.5 + 1.5 * self._skill[owners]) * liking
            + who.low_bias[owners] * places[:, 0]
            - distance / who.attention[owners]
        )

    def _better(self, batch: Batch, moves: Moves, pairs: np.ndarray, seeds: Seeds) -> np.ndarray:
        """Of each pair of moves, the second only if it looks clearly better for the goals."""
        tried = pairs.ravel()
        rows, codes = moves.owners[tried], moves.codes[tried]
        trials = try_moves(self._game, batch, rows, codes, derive(seeds[rows], codes))
        left = trials.goals_left.reshape(-1, 2)
        return np.where(left[:, 1] < left[:, 0] - 0.02, pairs[:, 1], pairs[:, 0])


# Generated levels, with move limits set as a studio sets them: by a small playtest.


def write_levels(game: Game, folder: Path, *, count: int, seed: int, threads: int = 1) -> None:
    maker = require(game, Generative, "generating levels")

    def write(number: int) -> None:
        maker.save_level(design_level(game, f"level{number:03}", seed), folder)

    threads = threads if game.name in GAMES else 1
    spread_with_bar("Levels", write, range(1, count + 1), threads, fork=True)


def design_level(game: Game, name: str, seed: int) -> Level:
    """Draft levels until one meets a pass rate drawn from a skewed range, at a sensible limit."""
    maker = require(game, Generative, "generating levels")
    random = generator(seed, "level", name)
    target = 0.035 + 0.8 * random.beta(1.0, 1.9)
    for _ in range(DRAFTS):
        # A draft costs far less than a playtest, and one given fewer moves has less work in it.
        drafts = [maker.generate(name, random) for _ in range(SHORTLIST)]
        draft = maker.with_move_limit(min(drafts, key=lambda it: it.move_limit or 0), LONGEST)
        limit = np.quantile(_moves_needed(game, draft, random), target, method="higher")
        if SHORTEST <= limit <= LONGEST:
            return maker.with_move_limit(draft, int(limit))
    raise LevelcastError(
        f"none of {DRAFTS} drafts of {name} could be won in {SHORTEST} to {LONGEST} moves",
        remedy=f"Check the level generator of {game.name}",
    )


def _moves_needed(game: Game, level: Level, random: np.random.Generator) -> np.ndarray:
    features = require(game, MoveFeatures, _USER).move_features
    testers = draw_population(PLAYTESTERS, features, random)
    agent = SyntheticPlayers(game, testers, practice=np.full(PLAYTESTERS, 100))
    seed = int(random.integers(2**32))
    table = simulate(
        game, level, agent, attempts=PLAYTESTERS, seed=seed, purpose="playtest", batch=PLAYTESTERS
    )
    return table["goals_met_at"].fillna(LONGEST + 1).to_numpy(int)


# Synthetic players working through the levels, and the raw files that their game would log.


def write_telemetry(
    game: Game, levels: dict[str, Level], folder: Path, *, params: SyntheticParams, seed: int
) -> None:
    """Write `attempts.csv`, and the tracked players' moves as `moves/<level>.parquet`."""
    careers, tables = Careers(game, params, len(levels), seed), []
    for position, level in enumerate(levels.values()):
        players = np.flatnonzero((careers.joins_at <= position) & ~careers.has_quit)
        if not len(players):
            continue
        table, moves = careers.play_level(level, players, seed)
        day = LAUNCH + np.timedelta64(position, "D")
        tables.append(table.assign(time=day + table.pop("retry").to_numpy("timedelta64[m]")))
        if moves is not None:
            with atomic(folder / "moves" / f"{level.id}.parquet") as draft:
                pq.write_table(
                    moves, draft, compression="zstd", use_dictionary=False, write_statistics=False
                )
    write_csv(pd.concat(tables), folder / "attempts.csv")


class Careers:
    """Where each player stands. Only the moves of those who are `tracked` are logged."""

    def __init__(self, game: Game, params: SyntheticParams, levels: int, seed: int) -> None:
        self._game, self._params = game, params
        random, count = generator(seed, "population"), params.players
        features = require(game, MoveFeatures, _USER).move_features
        self.population = draw_population(count, features, random)
        self.tracked = random.permutation(count) < params.tracked_share * count
        # A quarter are there from the first level; logging meets the others further on.
        self.joins_at = np.maximum(0, random.uniform(-0.27, 0.8, count) * levels).astype(int)
        self.practice, self.has_quit = 3 * self.joins_at, np.zeros(count, bool)

    def play_level(
        self, level: Level, players: np.ndarray, seed: int
    ) -> tuple[pd.DataFrame, pa.Table | None]:
        """The attempts and the logged moves, as everyone retries until they win, quit or skip."""
        log, rounds = _MoveLog(self._game), []
        retries, most = 0, self._params.skip_after or sys.maxsize
        while len(players) and retries < most:
            # When few are left, each plays several retries at once. Those not needed are dropped.
            ahead = min(-(-_BATCH // len(players)), most - retries)
            retry = np.tile(np.arange(retries, retries + ahead), len(players))
            table = self._attempts(level, np.repeat(players, ahead), retry, log, seed)
            table["quits"] &= ~table["won"]
            stops = (table["won"] | table["quits"]).to_numpy().reshape(-1, ahead)
            rounds.append(table[(stops.cumsum(axis=1) - stops == 0).ravel()])
            players, retries = players[~stops.any(axis=1)], retries + ahead
        table = pd.concat(rounds, ignore_index=True)
        np.add.at(self.practice, table["player"], 1)
        self.has_quit[table["player"][table.pop("quits")]] = True
        return table.assign(player="player" + table["player"].astype(str)), log.table(
            table["attempt"]
        )

    def _attempts(
        self, level: Level, players: np.ndarray, retry: np.ndarray, log: "_MoveLog", seed: int
    ) -> pd.DataFrame:
        game = self._game
        who = self.population.take(players)
        seeds = streams(seed, "players", level.id, retry * len(self.practice) + players)
        names = np.array([f"{level.id}-{p}-{r}" for p, r in zip(players, retry, strict=True)])
        agent = SyntheticPlayers(game, who, self.practice[players] + retry)
        play = Playthrough(game, level, agent, seeds, derive(seeds, 1 << 40))
        log.finish(play, names, self.tracked[players])

        ran_out = game.outcome(play.batch).ending == Ending.OUT_OF_MOVES
        tempted = ran_out & (play.goals_left() < NEAR_MISS)
        extra = EXTRA_MOVES * (tempted & (uniform(derive(seeds, 1 << 41)) < who.spending))
        require(game, ExtraMoves, _USER).add_moves(play.batch, extra)
        log.finish(play, names, self.tracked[players])

        outcome = game.outcome(play.batch)
        quitting = who.chance_of_quitting(retry, self._params.patience)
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
                "quits": uniform(derive(seeds, 1 << 42)) < quitting,
            }
        )


class _MoveLog:
    """The moves of one level as a studio's game would log them: each with the state before it."""

    def __init__(self, game: Game) -> None:
        self._game = game
        self._cells = require(game, MoveCells, "logging moves")
        self._keys: list[dict[str, np.ndarray]] = []
        self._states: list[Observation] = []

    def finish(self, play: Playthrough, names: np.ndarray, tracked: np.ndarray) -> None:
        """Plays the attempts out, and logs the tracked ones under their names."""
        for _, codes in play.turns():
            is_logged = tracked & (codes != WAIT)
            if len(rows := np.flatnonzero(is_logged)):
                made = Moves(codes[rows], np.append(0, is_logged.cumsum()))
                cells = self._cells.move_cells(play.batch, made)
                keys = {"attempt": names[rows], "step": play.moves[rows].astype(np.int32)}
                self._keys.append(keys | dict(zip(CELL_COLUMNS, cells.T, strict=True)))
                self._states.append(select_observations(self._game.observe(play.batch), rows))

    def table(self, attempts: pd.Series) -> pa.Table | None:
        """The moves of these attempts, or None if none was logged."""
        if not self._states:
            return None
        keys = {name: np.concatenate([it[name] for it in self._keys]) for name in self._keys[0]}
        state = join_observations(self._states, [len(part["step"]) for part in self._keys])
        table = pa.table(keys | state_columns(self._game, state))
        table = table.filter(pc.is_in(table["attempt"], pa.array(attempts.tolist())))
        return table.sort_by([("attempt", "ascending"), ("step", "ascending")])
