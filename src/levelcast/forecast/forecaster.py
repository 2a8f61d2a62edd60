"""Loading a forecaster, and forecasting a level with it."""

from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Self

import pandas as pd

from levelcast.agents.baselines import Agent
from levelcast.agents.build import load_agent
from levelcast.agents.params import ReferenceParams, network_of
from levelcast.agents.reference import REFERENCE_PLAYERS, has_reference_players
from levelcast.agents.simulation import Series, fastest_batch, require_attempts, simulate_all
from levelcast.core.documents import validate
from levelcast.core.errors import LevelcastError
from levelcast.forecast.calibration import Calibration, unwon_warnings
from levelcast.forecast.causes import fault_warnings, faults_of, star_warnings
from levelcast.forecast.first_players import FirstPlayers, updated
from levelcast.forecast.manifest import (
    MANIFEST,
    NETWORKS,
    Cohort,
    Manifest,
    NamedAgent,
    forecaster_id,
    read_manifest,
    rebuild_warnings,
    require_same_game,
)
from levelcast.forecast.predictors import (
    MEASURE,
    POSITION,
    TABLE,
    LevelFacts,
    LevelInfo,
    level_predictors,
    play_predictors,
)
from levelcast.forecast.ranking import UNCALIBRATED, ease_of
from levelcast.forecast.reference_rate import (
    ATTEMPTS,
    USUAL_PLAYER,
    ReferenceRate,
    reference_warning,
)
from levelcast.games.interface import Game, Level
from levelcast.games.registry import GAMES, load_game
from levelcast.networks.stored import is_convolutional

WINNABLE = f"{MEASURE}winnable"
SYNTHETIC_WARNING = "calibrated on synthetic players, so it says nothing of real ones"
REFERENCE_ATTEMPTS = 600  # by the chosen reference player, which gives ±4 points at most
OTHERS_ATTEMPTS = 150  # by each of those shown beside it
_REFERENCE_BATCH = 150
_FIRST_SHARE = 0.2  # of the attempts, which give a first answer


@dataclass(frozen=True)
class Estimate:
    """A pass rate with its prediction interval."""

    rate: float
    low: float
    high: float


@dataclass(frozen=True)
class Forecast:
    """The players' pass rate with its prediction interval, and the play that it rests on.

    Unless it is `calibrated`, the rate is the reference player's own, the interval covers the
    simulation's noise alone, and `cohorts` holds the other reference players.
    """

    level: str
    rate: float
    low: float
    high: float
    warnings: list[str]
    agent_rate: float
    attempts: int
    cohorts: dict[str, Estimate]
    calibrated: bool
    agent: str  # the leading one

    @property
    def is_unwinnable(self) -> bool:
        """Only a proof leaves an interval no width at zero."""
        return self.high == 0


@dataclass(frozen=True)
class Standing:
    """Where a level stands among those of a study that had no players."""

    level: str
    difficulty: float  # the share of the study's levels that the agents find easier
    ease: float
    warnings: list[str]
    agent_rate: float
    attempts: int


@dataclass(frozen=True)
class Forecaster:
    """Agents, their networks and a calibration or a ranking, or the reference players alone."""

    folder: Path | None  # the reference players need none
    manifest: Manifest
    game: Game
    agents: dict[str, Agent]
    threads: int = 1  # which play its batches, and change no result
    told: LevelInfo = field(default_factory=LevelInfo)  # by `given`
    recognises: bool = True  # the study's levels, by their content
    any_batch: bool = False  # gives the same attempts, so that the fastest can be used

    @classmethod
    def load(cls, folder: Path | str, game: Game | None = None, *, threads: int = 1) -> Self:
        """`game` defaults to the registered one that the manifest names."""
        folder = Path(folder)
        manifest = read_manifest(folder)
        try:
            game = game or load_game(manifest.game)
            try:
                return cls._with_agents(folder, manifest, game, threads)
            except LevelcastError:
                # Its networks may have learnt a Gymnasium observation as it comes.
                if hasattr(game, "literal_view"):
                    with suppress(LevelcastError):
                        return cls._with_agents(folder, manifest, game.literal_view(), threads)
                raise
        except LevelcastError as error:
            raise error.in_file(folder / MANIFEST) from None

    @classmethod
    def of_reference_players(
        cls, game: Game, player: str = USUAL_PLAYER, *, threads: int = 1
    ) -> Self:
        """Gives the rate of `player`, with those of the others beside it."""
        if not has_reference_players(game):
            raise LevelcastError(
                f"there is no forecaster here, and {game.name} has no reference players",
                remedy="Build a study with `snakemake`, or name a forecaster with --forecaster",
            )
        if player not in REFERENCE_PLAYERS:
            remedy = f"Use one of {', '.join(REFERENCE_PLAYERS)}"
            raise LevelcastError(f"there is no reference player {player!r}", remedy=remedy)

        def named(name: str, attempts: int) -> NamedAgent:
            params = validate(ReferenceParams, {"kind": name, "attempts": attempts})
            return NamedAgent(name=name, params=params)

        others = [name for name in REFERENCE_PLAYERS if name != player]
        manifest = Manifest(
            game=game.name,
            rules_version=game.rules_version,
            layers=tuple(layer.name for layer in game.layers),
            agents=(named(player, REFERENCE_ATTEMPTS),),
            batch=_REFERENCE_BATCH,
            overtime=0,
            calibration=None,
            cohorts={name: Cohort(agents=(named(name, OTHERS_ATTEMPTS),)) for name in others},
            order=(),
            known={},
            players="none",
            pass_rate={},
            trained_on={},
            networks={},
        )
        return cls._with_agents(None, manifest, game, threads)

    @classmethod
    def _with_agents(
        cls, folder: Path | None, manifest: Manifest, game: Game, threads: int
    ) -> Self:
        require_same_game(manifest, game)
        agents, any_batch = {}, game.name in GAMES
        for each in manifest.agents + manifest.cohorts_agents:
            network = network_of(each.params)
            weights = folder / NETWORKS / network if folder and network else None
            agents[each.name] = load_agent(game, each.params, weights)
            any_batch &= not (weights and is_convolutional(weights))
        return cls(folder, manifest, game, agents, threads, any_batch=any_batch)

    @property
    def id(self) -> str | None:
        """The reference players have none."""
        return forecaster_id(self.folder) if self.folder else None

    @property
    def agent(self) -> Agent:
        """The most predictive of the team."""
        return self.agents[self.manifest.agents[0].name]

    def forecast(self, level: Level, *, seed: int = 0, attempts: int | None = None) -> Forecast:
        """Plays `level`, by default as often as for the calibration, and forecasts its rate."""
        return self.conclude(level, self.play_enough(level, seed=seed, attempts=attempts))

    @property
    def only_ranks(self) -> bool:
        return self.manifest.ranking is not None and not self.manifest.reference_player

    @property
    def rebuild_warnings(self) -> list[str]:
        return rebuild_warnings(self.manifest, self.game)

    def rank(self, level: Level, *, seed: int = 0, attempts: int | None = None) -> Standing:
        return self.standing(level, self.play(level, seed=seed, attempts=attempts))

    def standing(self, level: Level, played: Mapping[str, pd.DataFrame]) -> Standing:
        if (ranking := self.manifest.ranking) is None:
            raise LevelcastError(
                "has no ranking, which only a study without players gives it",
                file=self.folder and self.folder / MANIFEST,
                remedy="Forecast the level instead",
            )
        tables = [played[agent.name] for agent in self.manifest.agents]
        ease = float(ease_of(tables, {level.id: level.move_limit}).iloc[0])
        ever_won = any(table["won"].any() for table in tables)
        searched = [table[WINNABLE].mean() for table in tables if WINNABLE in table]
        unwon = [] if ever_won else unwon_warnings(searched)
        return Standing(
            level=level.id,
            difficulty=ranking.difficulty(ease),
            ease=ease,
            warnings=[*unwon, *self.rebuild_warnings, UNCALIBRATED],
            agent_rate=float(tables[0]["won"].mean()),
            attempts=sum(map(len, tables)),
        )

    def play(
        self,
        level: Level,
        *,
        seed: int = 0,
        attempts: int | None = None,
    ) -> dict[str, pd.DataFrame]:
        """Plays `level` so many times in all, and returns each agent's table of attempts.

        Any agents that only a cohort needs play besides, in the same proportion.
        """
        return self._simulate(self._wanted(level, seed, attempts))

    def play_enough(
        self, level: Level, *, seed: int = 0, attempts: int | None = None
    ) -> dict[str, pd.DataFrame]:
        """Like `play`, but by default it stops early at a level that is proved unwinnable.

        At any other, further attempts narrow the interval by enough to show, even near 0%.
        """
        if attempts is None and self.manifest.calibration and faults_of(self.game, level):
            tables = self.play(level, seed=seed, attempts=self.first_attempts)
            if not any(table["won"].any() for table in tables.values()):
                return tables
        return self.play(level, seed=seed, attempts=attempts)

    def _wanted(self, level: Level, seed: int, attempts: int | None) -> dict[str, Series]:
        return {
            agent.name: replace(
                self.series(agent, level, seed=seed, attempts=attempts),
                plays_overtime=self.manifest.reads_overtime(agent),
            )
            for agent in self.manifest.agents + self.manifest.cohorts_agents
        }

    def _simulate(self, wanted: dict[str, Series]) -> dict[str, pd.DataFrame]:
        tables = simulate_all(
            self.game,
            list(wanted.values()),
            batch=self.batch_for(wanted.values()),
            overtime=self.manifest.overtime,
            threads=self.threads,
            name_goals=True,
        )
        return dict(zip(wanted, tables, strict=True))

    def batch_for(self, wanted: Iterable[Series]) -> int:
        total = max(1, sum(series.attempts for series in wanted))
        return fastest_batch(total, self.threads) if self.any_batch else self.manifest.batch

    def series(self, agent: NamedAgent, level: Level, *, seed: int, attempts: int | None) -> Series:
        """A study's level keeps its seeds. All others share theirs, so that no name counts."""
        player, count = self.agents[agent.name], self.share_of(agent, attempts)
        return Series(level, player, count, seed, agent.purpose, self.info_of(level).name)

    def share_of(self, agent: NamedAgent, attempts: int | None) -> int:
        """How often an agent plays when the team plays so many times in all."""
        if attempts is None:
            return agent.params.attempts
        require_attempts(attempts)
        return max(1, round(agent.params.attempts * (attempts / self.usual_attempts)))

    @property
    def usual_attempts(self) -> int:
        return sum(agent.params.attempts for agent in self.manifest.agents)

    @property
    def first_attempts(self) -> int:
        return max(1, round(_FIRST_SHARE * self.usual_attempts))

    @property
    def calibration(self) -> Calibration:
        return self.require_calibration()

    def require_calibration(self, place: str = "") -> Calibration:
        """`place` is the option or the argument that needs one."""
        if self.manifest.calibration is None:
            remedy = "Use the forecaster of a study that has players' attempts"
            if place:
                remedy += ", or leave this out"
            elif has_reference_players(self.game):
                remedy += f", or a reference player with --agent {USUAL_PLAYER}"
            who = "the forecaster" if self.folder else "the reference player"
            problem = f"{who} has no calibration, so it knows nothing of people's pass rates"
            file = self.folder and self.folder / MANIFEST
            raise LevelcastError(problem, file=None if place else file, place=place, remedy=remedy)
        return self.manifest.calibration

    @property
    def model(self) -> Calibration | ReferenceRate:
        """What turns predictors into a rate."""
        manifest = self.manifest
        is_reference = manifest.reference_player is not None
        return ReferenceRate(manifest.agents[0].name) if is_reference else self.calibration

    def cohort_models(self, played: Container[str]) -> dict[str, Calibration | ReferenceRate]:
        """The same for each cohort whose agents are all among those that have `played`."""
        return {
            name: cohort.calibration or ReferenceRate(cohort.agents[0].name)
            for name, cohort in self.manifest.cohorts.items()
            if all(agent.name in played for agent in cohort.agents)
        }

    def predictors(
        self, levels: Mapping[str, Level], tables: Mapping[str, pd.DataFrame]
    ) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A row for each level, as the tables name it: from the team alone, and from all agents."""
        manifest = self.manifest
        facts = {
            name: LevelFacts.of(self.game, level, self.info_of(level))
            for name, level in levels.items()
        }
        played = {
            name: play_predictors(name, table, facts, manifest.overtime)
            for name, table in tables.items()
        }
        team = [agent.name for agent in manifest.agents]
        own = pd.concat([*(played.pop(name) for name in team), level_predictors(facts)], axis=1)
        counts = {f"{ATTEMPTS}:{name}": len(table) // len(levels) for name, table in tables.items()}
        own = own.assign(**counts)
        return own, pd.concat([own, *played.values()], axis=1)

    def conclude(self, level: Level, tables: Mapping[str, pd.DataFrame]) -> Forecast:
        """The forecast from agents' attempts. A cohort whose agents are not among them has none."""
        model, team = self.model, [agent.name for agent in self.manifest.agents]
        own, predictors = self.predictors({level.id: level}, tables)
        attempts, leading = sum(len(tables[name]) for name in team), tables[team[0]]
        faults = faults_of(self.game, level)
        # A win would show the check to be wrong, and then its finding is only a warning.
        is_lost = bool(faults) and not any(table["won"].any() for table in tables.values())
        doubts = faults + star_warnings(self.game, leading) + model.warnings(own.iloc[0])
        warnings = fault_warnings(faults) if is_lost else doubts

        def estimate(by: Calibration | ReferenceRate, rows: pd.DataFrame) -> Estimate:
            return Estimate(*(0.0 if is_lost else float(ends[0]) for ends in by.predict(rows)))

        cohorts, overall = self.cohort_models(tables), estimate(model, own)
        is_short = attempts < self.usual_attempts and not is_lost
        return Forecast(
            level=level.id,
            **asdict(overall),
            warnings=warnings + self.rebuild_warnings + self._caveats(level, attempts, is_short),
            agent_rate=float(leading["won"].mean()),
            attempts=attempts,
            cohorts={name: estimate(each, predictors) for name, each in cohorts.items()},
            calibrated=isinstance(model, Calibration),
            agent=team[0],
        )

    def update(self, forecast: Forecast, seen: FirstPlayers) -> Forecast:
        """`forecast`, once a level's first players have been seen. The cohorts' do not change."""
        if not (seen.attempts > 0 and seen.players > 0 and 0 <= seen.wins <= seen.attempts):
            remedy = "Give at least one player and attempt, and no more wins than attempts"
            raise LevelcastError(f"cannot use {seen}", place="first_players", remedy=remedy)
        coverage = self.require_calibration("first_players").coverage
        if forecast.is_unwinnable:  # no number of players can move a certainty
            doubts = ["players have won it, so they met another version or other rules"]
            return replace(forecast, warnings=forecast.warnings + doubts * (seen.wins > 0))
        before = forecast.rate, forecast.low, forecast.high
        rate, low, high = map(float, updated(*before, coverage, seen))
        warnings = [*forecast.warnings, seen.note]
        return replace(forecast, rate=rate, low=low, high=high, warnings=warnings)

    def given(
        self,
        *,
        position: int | None = None,
        group: str | None = None,
        features: Mapping[str, float] | None = None,
    ) -> Self:
        """The same forecaster, told this of whatever level it forecasts next."""
        for place, value in {"position": position, "group": group, "features": features}.items():
            if value:
                self.require_calibration(place)
        told = {
            "name": self.told.name,
            "position": self.told.position if position is None else position,
            "group": group or self.told.group,
            "features": {**self.told.features, **(features or {})},
        }
        return replace(self, told=validate(LevelInfo, told))

    def in_place_of(self, level: Level) -> Self:
        """The same forecaster, for edits of `level`, which stand where it does."""
        return replace(self, told=self.info_of(level), recognises=False)

    def editing(self, level: Level) -> Self:
        """The same forecaster, for a level that may be an edit of the study's one of its name."""
        known = self.manifest.known or {}
        original = next((info for info in known.values() if info.name == level.id), None)
        if original is None or level.version in known:
            return self
        return replace(self, told=original, recognises=False)

    def info_of(self, level: Level) -> LevelInfo:
        """What it was told, or else what the study knew. An unknown level comes last."""
        order, known, told = self.manifest.order, self.manifest.known, self.told
        if not self.recognises:
            return told
        if known is not None:
            own = known.get(level.version, LevelInfo())
        else:
            position = order.index(level.id) + 1 if level.id in order else None
            own = LevelInfo(name=level.id, position=position)
        return LevelInfo(
            name=own.name,
            position=told.position or own.position or len(order) + 1,
            group=told.group or own.group,
            features=own.features | told.features,
        )

    def _caveats(self, level: Level, attempts: int, is_short: bool) -> list[str]:
        """How far to trust the rate, and where a user may think that something counts."""
        manifest, calibration, found = self.manifest, self.model, []
        if isinstance(calibration, ReferenceRate):
            return [reference_warning(manifest.agents[0].params.kind)]
        if unknown := [it for it in self.told.features if f"{TABLE}:{it}" not in calibration.seen]:
            found.append(f"ignored, since the study had no such features: {', '.join(unknown)}")
        if self.told.group and not calibration.groups:
            found.append("its group is ignored, since groups made no difference in the study")
        is_last = self.info_of(level).position == len(manifest.order) + 1
        has_trend = any(term.name == POSITION for term in calibration.terms)
        if has_trend and is_last and not self.told.position and level.id in manifest.order[:-1]:
            found.append(
                "differs from the study's level of this name, so it is taken to come last. To put "
                f"it in that one's place, give --position {manifest.order.index(level.id) + 1}"
            )
        if is_short:
            usual = self.usual_attempts
            found.append(f"the interval assumes {usual} attempts, so {attempts} need a wider one")
        if manifest.players == "synthetic":
            found.append(SYNTHETIC_WARNING)
        return found
