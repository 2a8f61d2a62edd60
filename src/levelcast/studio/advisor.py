"""What the studio asks of the forecaster, and which simulation runs first."""

import dataclasses
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np
from pydantic import Field

from levelcast.agents.baselines import Agent, Quitter
from levelcast.agents.imitation import ImitationAgent
from levelcast.agents.params import AgentParams, ImitationParams
from levelcast.agents.planner import Planner
from levelcast.core.documents import Model, suggest
from levelcast.core.errors import LevelcastError
from levelcast.core.seeds import Seeds
from levelcast.design.api import PLAIN_AGENTS, agent_builder
from levelcast.design.curves import limit_curve
from levelcast.design.packs import leftovers, profile
from levelcast.design.tuning import tune
from levelcast.forecast.cache import ForecastCache
from levelcast.forecast.causes import fault_warnings
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.interface import Batch, Game, Level, Moves
from levelcast.studio.guards import BusyError, NoForecasterError, StaleError
from levelcast.studio.levels import Draft

FORECAST_ATTEMPTS = 1000
_MOST_FIRST_ATTEMPTS = 200
_MOST_OF_A_KIND = 6  # so that waiting work never holds all of the server's 40 threads
_LABELS = {
    **dict.fromkeys(("mcts", "guided", "monte_carlo"), "searching player"),
    **{"dqn": "self-taught player", "planner": "planning player", "first": "first-move player"},
}

Pause = Callable[[], None]
"""Waits while more urgent work runs, and raises `StaleError` once the work is not wanted."""


class ForecastAnswer(Model):
    level: str
    version: str
    rate: float | None = None  # these three are null if the forecaster only ranks
    low: float | None = None
    high: float | None = None
    difficulty: float | None = None  # among the levels of a study without players
    calibrated: bool = False
    attempts: int
    agent: str
    agent_rate: float
    losses: dict[str, float] = Field(default_factory=dict)  # the agent's, as shares by cause
    errors: list[str]
    warnings: list[str]


class FirstAnswer(ForecastAnswer):
    is_final: bool


class Advisor:
    """Answers with the forecaster and its agents, if there is one."""

    def __init__(self, forecaster: Forecaster | None) -> None:
        self.forecaster = forecaster
        self._cache = ForecastCache(forecaster) if forecaster else None
        self._own = forecaster.agents if forecaster else {}
        agents = forecaster.manifest.agents if forecaster else ()
        self._dqns = {each.name for each in agents if each.params.kind == "dqn"}
        self.agent_names = list(dict.fromkeys([*PLAIN_AGENTS, *self._own]))
        kinds = PLAIN_AGENTS | {each.name: each.params for each in agents}
        labels = {name: _label(params) for name, params in kinds.items()}
        for cohort, its in forecaster.manifest.cohorts.items() if forecaster else ():
            labels |= {it.name: f"{cohort} player" for it in its.agents if it.name not in labels}
        self.agent_labels = _distinct(labels)
        self.usual_agent = forecaster.manifest.agents[0].name if forecaster else "greedy"

    @staticmethod
    def missing() -> NoForecasterError:
        return NoForecasterError(
            "there is no forecaster for this game",
            remedy="Build the study with `snakemake`, or start the studio with --forecaster",
        )

    def forecast(
        self, draft: Draft, pause: Pause, *, seed: int = 0, attempts: int | None = None
    ) -> ForecastAnswer:
        forecaster = self._forecaster_for(draft, pause)
        most = FORECAST_ATTEMPTS if forecaster.usual_attempts > FORECAST_ATTEMPTS else None
        work = partial(self._forecast, forecaster, draft, seed, attempts or most)
        return ForecastAnswer(**self._remembered(draft, ("forecast", seed, attempts), work))

    def first_answer(self, draft: Draft, pause: Pause, *, seed: int = 0) -> FirstAnswer:
        """The whole forecast if it is known, or else one from its first attempts."""
        forecaster = self._forecaster_for(draft, pause)
        if self._cache and (known := self._cache.get(_key(draft, ("forecast", seed, None)))):
            return FirstAnswer(**known, is_final=True)
        attempts = min(forecaster.first_attempts, _MOST_FIRST_ATTEMPTS)
        return FirstAnswer(**self._forecast(forecaster, draft, seed, attempts), is_final=False)

    def warm_up(self, draft: Draft) -> None:
        """Loads the compiled code, which a cached answer would not."""
        self._forecast(self._forecaster_for(draft, lambda: None), draft, 0, 4)

    def _remembered(self, draft: Draft, asked: object, work: Callable[[], Any]) -> Any:
        return self._cache.remembered(_key(draft, asked), work) if self._cache else work()

    def _forecast(
        self, forecaster: Forecaster, draft: Draft, seed: int, attempts: int | None
    ) -> dict[str, Any]:
        without_cohorts = forecaster.manifest.model_copy(update={"cohorts": {}})
        forecaster = dataclasses.replace(forecaster, manifest=without_cohorts)
        judge = Forecaster.rank if forecaster.only_ranks else profile
        answer = vars(judge(forecaster, draft.level, seed=seed, attempts=attempts))
        answer = {"agent": self.usual_agent} | answer
        forecast = {key: answer[key] for key in answer if key in ForecastAnswer.model_fields}
        found = draft.findings()
        said = {*found.errors, *fault_warnings(found.errors)}
        forecast["warnings"] = found.warnings + [it for it in answer["warnings"] if it not in said]
        return forecast | {"version": draft.level.version, "errors": found.errors}

    def details(self, draft: Draft, pause: Pause, *, seed: int = 0) -> dict[str, Any]:
        work = partial(self._details, self._forecaster_for(draft, pause), draft.level, seed)
        return dict(self._remembered(draft, ("details", seed), work))

    def _details(self, forecaster: Forecaster, level: Level, seed: int) -> dict[str, Any]:
        attempts = min(forecaster.usual_attempts, FORECAST_ATTEMPTS)
        details: dict[str, Any] = {"attempts": attempts, "cohorts": {}, "curve": None}
        if not forecaster.only_ranks:
            forecast = forecaster.forecast(level, seed=seed, attempts=attempts)
            curve = level.move_limit and limit_curve(
                forecaster, level, seed=seed, attempts=attempts
            )
            details = {
                "attempts": forecast.attempts,
                "cohorts": dataclasses.asdict(forecast)["cohorts"],
                "curve": dataclasses.asdict(curve) if curve else None,
            }
        left = leftovers(forecaster, level, seed=seed)
        return {"version": level.version, **details, "leftovers": left}

    def tune(self, draft: Draft, pause: Pause, target: float, **options: Any) -> dict[str, Any]:
        tuning = tune(self._forecaster_for(draft, pause), draft.level, target, **options)
        answer = tuning.as_json()
        answer["document"] = Draft(draft.game, tuning.level).document
        for entry, suggestion in zip(answer["suggestions"], tuning.suggestions, strict=True):
            entry["document"] = Draft(draft.game, suggestion.level).document
        return answer

    def agent(self, game: Game, name: str) -> Agent:
        if name in self._own and self._plays(game):
            return self._own[name]
        if name not in PLAIN_AGENTS:
            known = self.agent_names if self._plays(game) else list(PLAIN_AGENTS)
            problem = f"no agent {name!r} plays {game.name}"
            raise LevelcastError(problem, place="agent", remedy=suggest(name, known))
        return agent_builder(name)(game)

    def imitator(self, game: Game, agent: str) -> ImitationAgent | None:
        """The named agent if it has a network, or else the forecaster's first that has.

        A DQN's is passed over, since its values are not probabilities.
        """
        names = [agent, *self._own] if self._plays(game) else []
        agents = [self._own.get(name) for name in names if name not in self._dqns]
        return next((each for each in agents if isinstance(each, ImitationAgent)), None)

    def pausing(self, pause: Pause) -> Forecaster:
        if self.forecaster is None:
            raise self.missing()
        agents = {name: pausing(agent, pause) for name, agent in self._own.items()}
        return dataclasses.replace(self.forecaster, agents=agents)

    def _plays(self, game: Game) -> bool:
        return self.forecaster is not None and self.forecaster.game.name == game.name

    def _forecaster_for(self, draft: Draft, pause: Pause) -> Forecaster:
        if self.forecaster is None or not (self.forecaster.folder or self._plays(draft.game)):
            raise self.missing()
        if not self._plays(draft.playable().game):
            raise LevelcastError(
                f"the forecaster plays {self.forecaster.game.name}, not {draft.game.name}",
                place="game",
                remedy="Start the studio with a forecaster for this game",
            )
        return self.pausing(pause).editing(draft.level)


def _key(draft: Draft, asked: object) -> object:
    return "studio", asked, draft.level.id, draft.level.version


def _label(params: AgentParams) -> str:
    """What a designer would call the agent."""
    if isinstance(params, ImitationParams):
        return "learnt player" if params.temperature else "learnt player at its best"
    return _LABELS.get(params.kind, f"{params.kind} player")


def _distinct(labels: dict[str, str]) -> dict[str, str]:
    seen = Counter[str]()
    for name, label in labels.items():
        seen[label] += 1
        labels[name] = label if seen[label] == 1 else f"{label} {seen[label]}"
    return labels


# Which simulation runs now: urgent ones first, and stale ones not at all.


class Work(IntEnum):
    """The most urgent first."""

    FORECAST = 0
    DETAILS = 1
    WATCH = 2
    TUNE = 3
    ORDER = 4
    LISTING = 5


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
        self._running = 0  # stale work too, until it notices
        self.is_closed = False

    def close(self) -> None:
        """Ends all work, and waits for it. Python may crash if it exits during compiled code."""
        with self._changed:
            self.is_closed = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: not self._running)

    @contextmanager
    def take(self, work: Work, client: str | None = None) -> Iterator[Pause]:
        turn = _Turn(work, client)
        self._admit(turn)

        def may_go_on() -> bool:
            return turn.stale or self.is_closed or all(other.work >= work for other in self._wanted)

        def pause() -> None:
            with self._changed:
                self._changed.wait_for(may_go_on)
            self._require_open()
            if turn.stale:
                raise StaleError("a newer request from this client replaced this one")

        try:
            yield pause
        finally:
            with self._changed:
                self._wanted = [other for other in self._wanted if other is not turn]
                self._running -= 1
                self._changed.notify_all()

    def _require_open(self) -> None:
        if self.is_closed:
            raise StaleError("the studio is stopping")

    def _admit(self, turn: _Turn) -> None:
        with self._changed:
            self._require_open()
            for older in self._wanted:
                older.stale = turn.replaces(older)
            self._wanted = [older for older in self._wanted if not older.stale]
            self._changed.notify_all()
            if sum(older.work == turn.work for older in self._wanted) >= _MOST_OF_A_KIND:
                raise BusyError("the studio is busy", remedy="Wait for your earlier requests")
            self._wanted.append(turn)
            self._running += 1


def pausing(agent: Agent, pause: Pause) -> Agent:
    """The same agent, but pausing before each move: a batch of MCTS would be too long a wait."""
    if isinstance(agent, Planner):  # which is quick, and whose measures a forecast needs
        return agent
    return _PausingQuitter(agent, pause) if isinstance(agent, Quitter) else _Pausing(agent, pause)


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
