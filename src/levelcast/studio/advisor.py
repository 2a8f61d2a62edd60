"""What the studio asks of the forecaster and its agents."""

import dataclasses
from typing import Any

from levelcast.agents.agent import Agent
from levelcast.agents.imitation import ImitationAgent
from levelcast.core.documents import suggest
from levelcast.core.errors import LevelcastError
from levelcast.design.curves import limit_curve
from levelcast.design.leftovers import leftovers
from levelcast.design.named_agents import PLAIN_AGENTS, agent_builder
from levelcast.design.tuning import Locks, tune
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.interface import Game
from levelcast.networks.policy import Policy
from levelcast.studio.bodies import ForecastAnswer, TuneBody
from levelcast.studio.drafts import Draft
from levelcast.studio.errors import NoForecasterError
from levelcast.studio.turns import Pause, pausing_forecaster

FORECAST_ATTEMPTS = 1000


class Advisor:
    def __init__(self, forecaster: Forecaster | None) -> None:
        self.forecaster = forecaster
        self._own = forecaster.agents if forecaster else {}
        team = forecaster.manifest.agents if forecaster else ()
        self._dqns = {each.name for each in team if each.params.kind == "dqn"}
        self.agent_names = list(dict.fromkeys([*PLAIN_AGENTS, *self._own]))
        self.usual_agent = forecaster.manifest.agents[0].name if forecaster else "greedy"

    @staticmethod
    def missing() -> NoForecasterError:
        return NoForecasterError(
            "there is no forecaster",
            remedy="Build the study with `snakemake`, or start the studio with --forecaster",
        )

    def forecast(
        self, draft: Draft, pause: Pause, *, seed: int = 0, attempts: int | None = None
    ) -> ForecastAnswer:
        whole = self._forecaster_for(draft, pause)
        without_cohorts = whole.manifest.model_copy(update={"cohorts": {}})
        team = dataclasses.replace(whole, manifest=without_cohorts)
        attempts = attempts or min(team.usual_attempts, FORECAST_ATTEMPTS)
        judge = team.rank if team.only_ranks else team.forecast
        answer = vars(judge(draft.level, seed=seed, attempts=attempts))
        forecast = {key: answer[key] for key in answer if key in ForecastAnswer.model_fields}
        found = draft.findings()
        forecast["warnings"] = found.warnings + forecast["warnings"]
        return ForecastAnswer(**forecast, version=draft.level.version, errors=found.errors)

    def details(self, draft: Draft, pause: Pause, *, seed: int = 0) -> dict[str, Any]:
        forecaster, level = self._forecaster_for(draft, pause), draft.level
        attempts = min(forecaster.usual_attempts, FORECAST_ATTEMPTS)
        details: dict[str, Any] = {
            "version": level.version,
            "attempts": attempts,
            "cohorts": {},
            "curve": None,
        }
        if not forecaster.only_ranks:
            forecast = forecaster.forecast(level, seed=seed, attempts=attempts)
            curve = limit_curve(forecaster, level, seed=seed, attempts=attempts)
            details |= {
                "attempts": forecast.attempts,
                "cohorts": dataclasses.asdict(forecast)["cohorts"],
                "curve": dataclasses.asdict(curve),
            }
        return details | {"leftovers": leftovers(forecaster, level, seed=seed)}

    def tune(self, draft: Draft, pause: Pause, body: TuneBody) -> dict[str, Any]:
        tuning = tune(
            self._forecaster_for(draft, pause),
            draft.level,
            body.target,
            locks=Locks(**dict(body.locks)),
            seed=body.seed,
            edits=body.edits,
        )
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

    def policy(self, game: Game, agent: str) -> Policy | None:
        """The network of the named agent, or else the forecaster's first.

        A DQN's is passed over, since its values are no chances of a move.
        """
        names = [agent, *self._own] if self._plays(game) else []
        agents = [self._own.get(name) for name in names if name not in self._dqns]
        return next((each.policy for each in agents if isinstance(each, ImitationAgent)), None)

    def _plays(self, game: Game) -> bool:
        return self.forecaster is not None and self.forecaster.game.name == game.name

    def _forecaster_for(self, draft: Draft, pause: Pause) -> Forecaster:
        if self.forecaster is None:
            raise self.missing()
        if not self._plays(draft.playable().game):
            raise LevelcastError(
                f"the forecaster plays {self.forecaster.game.name}, not {draft.game.name}",
                place="game",
                remedy="Start the studio with a forecaster for this game",
            )
        return pausing_forecaster(self.forecaster, pause)
