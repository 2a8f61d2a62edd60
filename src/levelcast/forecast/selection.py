"""Choosing a forecaster's agents on training levels, and checking it on held-out ones.

A sampling temperature or a network is chosen by offering an agent for each.
"""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from levelcast.forecast.params import CalibrationParams
from levelcast.forecast.predictors import PLAY, LevelFacts, level_predictors, play_predictors
from levelcast.forecast.regression import Fitted, fit, fit_best
from levelcast.forecast.scores import Outcomes, Result, Scores, Task, score
from levelcast.telemetry.params import MAIN_SPLIT

GAIN_PER_AGENT = 2.0  # the log-likelihood that one more agent has to add

Team = dict[str, int]
"""Agents, the most telling first, and how many attempts each plays at a level."""

Simulations = Mapping[str, Mapping[str, pd.DataFrame]]
"""{agent: {split: attempts}}. An agent that plays once for all has one object under each split."""

SIMULATED = ["level", "attempt", "won", "moves", "goals_left", "goals_met_at"]
"""The columns of those attempts that are used."""


class Evidence:
    """The simulations of one split, as predictors for any team."""

    def __init__(
        self, tables: Mapping[str, pd.DataFrame], facts: Mapping[str, LevelFacts], overtime: int
    ) -> None:
        self.tables = tables
        self.attempts = {agent: int(table["attempt"].max()) + 1 for agent, table in tables.items()}
        self._facts, self._overtime = facts, overtime
        self._of_levels = level_predictors(facts)
        self._of_play = functools.cache(self._summarise)

    def predictors(self, team: Mapping[str, int]) -> pd.DataFrame:
        parts = [self._of_play(agent, attempts) for agent, attempts in team.items()]
        return pd.concat([*parts, self._of_levels], axis=1, join="inner")

    def team(self, agents: Sequence[str], budget: int) -> Team:
        """Equal shares of the budget. What an agent cannot use goes to the others."""
        shares: Team = {}
        for agent in sorted(agents, key=self.attempts.__getitem__):
            share = (budget - sum(shares.values())) // (len(agents) - len(shares))
            shares[agent] = min(self.attempts[agent], max(1, share))
        return {agent: shares[agent] for agent in agents}

    def _summarise(self, agent: str, attempts: int) -> pd.DataFrame:
        table = self.tables[agent]
        first = table[table["attempt"] < attempts]
        return play_predictors(agent, first, self._facts, self._overtime)


def evidence_by_split(
    simulations: Simulations, splits: Iterable[str], facts: Mapping[str, LevelFacts], overtime: int
) -> dict[str, Evidence]:
    return {
        split: Evidence(
            {agent: by[split] for agent, by in simulations.items() if split in by}, facts, overtime
        )
        for split in splits
    }


@dataclass(frozen=True)
class Choice:
    team: Team
    fitted: Fitted
    tried: dict[str, float]  # each team's leave-one-out log-likelihood, by its agents' names


def choose(
    evidence: Evidence,
    outcomes: pd.DataFrame,
    candidates: Sequence[str],
    params: CalibrationParams,
) -> Choice:
    """Adds the agent that helps most, for as long as one clearly helps."""
    candidates = [agent for agent in candidates if agent in evidence.tables]
    chosen: list[str] = []
    tried: dict[str, float] = {}
    to_beat = -float("inf")
    while len(chosen) < min(params.most_agents, len(candidates)):
        likelihoods = {}
        for agent in (agent for agent in candidates if agent not in chosen):
            predictors = evidence.predictors(evidence.team([*chosen, agent], params.attempts))
            likelihood = fit(predictors, outcomes, params.coverage).loo_log_likelihood
            likelihoods[agent] = tried[" + ".join([*chosen, agent])] = likelihood
        agent = max(likelihoods, key=likelihoods.__getitem__)
        if likelihoods[agent] < to_beat:
            break
        chosen.append(agent)
        to_beat = likelihoods[agent] + GAIN_PER_AGENT
    team = evidence.team(chosen, params.attempts)
    return Choice(team, fit_best(evidence.predictors(team), outcomes, params.coverage), tried)


@dataclass(frozen=True)
class ForecasterResult(Result):
    """Its forecasts also have `warnings`, and `agent_rate`: that of the team's first agent."""

    choices: dict[str, Choice]  # by split
    constant_width: Scores  # the same rates, with one width for all the intervals of a split
    shipped: Choice  # the main split's team, which forecasts the levels that are not settled


def evaluate_forecaster(
    outcomes: Outcomes,
    evidence: Mapping[str, Evidence],
    candidates: Sequence[str],
    params: CalibrationParams,
) -> ForecasterResult:
    """Every choice is made afresh in each split."""
    choices = {
        split: choose(evidence[split], task.train, candidates, params)
        for split, task in outcomes.tasks.items()
    }
    result = outcomes.score(
        lambda task: _forecast(task, choices[task.split], evidence[task.split]), params.coverage
    )
    half_widths = {
        split: np.quantile(np.abs(choice.fitted.loo_errors), params.coverage)
        for split, choice in choices.items()
    }
    rows, half = result.forecasts, result.forecasts["split"].map(half_widths)
    plain = rows.assign(low=(rows["rate"] - half).clip(0), high=(rows["rate"] + half).clip(0, 1))
    constant_width = score(plain, params.coverage)
    return ForecasterResult(rows, result.scores, choices, constant_width, choices[MAIN_SPLIT])


def refit_to_ship(
    result: ForecasterResult, outcomes: Outcomes, evidence: Evidence, coverage: float
) -> ForecasterResult:
    """The same team, calibrated on every settled level. No forecast that was scored changes.

    evidence: the main split's.
    """
    choice, rows = result.choices[MAIN_SPLIT], result.forecasts
    fitted = fit_best(evidence.predictors(choice.team), outcomes.settled, coverage)
    shipped = replace(choice, fitted=fitted)
    unsettled = rows["observed"].isna()
    if unsettled.any():
        task = Task(MAIN_SPLIT, outcomes.settled, list(rows.loc[unsettled, "level"]))
        fresh = _forecast(task, shipped, evidence).set_axis(rows.index[unsettled])
        rows = rows.assign(**{name: rows[name].mask(unsettled, fresh[name]) for name in fresh})
    return replace(result, forecasts=rows, shipped=shipped)


def _forecast(task: Task, choice: Choice, evidence: Evidence) -> pd.DataFrame:
    calibration = choice.fitted.calibration
    predictors = evidence.predictors(choice.team).loc[task.unseen]
    leader = f"{PLAY}:{next(iter(choice.team), '')}:rate"
    return task.rows(calibration.predict(predictors)).assign(
        agent_rate=np.broadcast_to(predictors.get(leader, np.nan), len(predictors)),
        warnings=[calibration.warnings(row) for _, row in predictors.iterrows()],
    )
