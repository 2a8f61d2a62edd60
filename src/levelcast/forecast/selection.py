"""Choosing a forecaster's agents on training levels, and checking it on held-out ones.

A sampling temperature or a network is chosen by offering an agent for each.
"""

import copy
import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
import pandas as pd

from levelcast.forecast.first_players import with_first_players
from levelcast.forecast.intervals import RECENT, cuts_from, cuts_in_turn
from levelcast.forecast.params import CalibrationParams
from levelcast.forecast.predictors import PLAY, LevelFacts, level_predictors, play_predictors
from levelcast.forecast.regression import Fitted, fit_best, loo_log_likelihood
from levelcast.forecast.scores import Outcomes, Result, Scores, Task, score
from levelcast.telemetry.params import MAIN_SPLIT

GAIN_PER_AGENT = 2.0  # the log-likelihood that one more agent has to add
_REFITS = 5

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
        self.of_levels = level_predictors(facts)
        self._facts, self._overtime = facts, overtime
        self._of_play = functools.cache(self._summarise)

    def predictors(self, team: Mapping[str, int]) -> pd.DataFrame:
        parts = [self._of_play(agent, attempts) for agent, attempts in team.items()]
        return pd.concat([*parts, self.of_levels], axis=1, join="inner")

    def knowing(self, of_levels: pd.DataFrame) -> Self:
        """The same play, beside other predictors of the levels."""
        other = copy.copy(self)
        other.of_levels = of_levels
        return other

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
            likelihood = loo_log_likelihood(predictors, outcomes)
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
    residuals: np.ndarray  # of the held-out levels
    shipped: Choice  # the main split's team, which forecasts the levels that are not settled


def evaluate_forecaster(
    outcomes: Outcomes,
    evidence: Mapping[str, Evidence],
    candidates: Sequence[str],
    params: CalibrationParams,
) -> ForecasterResult:
    """Every choice is made afresh in each split."""
    choices, cuts, residuals, coverage = {}, {}, [], params.coverage
    for split, task in outcomes.tasks.items():
        choice = choices[split] = choose(evidence[split], task.train, candidates, params)
        predictors = evidence[split].predictors(choice.team)
        cuts[split], own = held_out_cuts(choice.fitted, predictors, task, outcomes.settled)
        residuals.append(own)
    result = outcomes.score(
        lambda task: _forecast(task, choices[task.split], evidence[task.split], cuts[task.split]),
        coverage,
    )
    constant_width = _with_one_width(result.forecasts, outcomes, choices, coverage)
    return ForecasterResult(
        result.forecasts,
        result.scores,
        choices,
        constant_width,
        np.concatenate(residuals),
        choices[MAIN_SPLIT],
    )


def _with_one_width(
    rows: pd.DataFrame, outcomes: Outcomes, choices: Mapping[str, Choice], coverage: float
) -> Scores:
    """The width follows the same errors as the forecaster's own, but in points of pass rate."""
    rows = rows.dropna(subset="observed").set_index("level")
    errors = {split: choice.fitted.loo_errors for split, choice in choices.items()}
    half = rows["split"].map({it: np.quantile(np.abs(own), coverage) for it, own in errors.items()})
    if outcomes.are_ordered:
        rows = rows.loc[[it for it in outcomes.tasks[MAIN_SPLIT].unseen if it in rows.index]]
        unit = max(errors[MAIN_SPLIT].std(), 1e-9)
        later = (rows["rate"] - rows["observed"]).to_numpy(float)
        half = unit * cuts_in_turn(later / unit, errors[MAIN_SPLIT] / unit, coverage)[:-1, 1]
    plain = rows.assign(low=(rows["rate"] - half).clip(0), high=(rows["rate"] + half).clip(0, 1))
    return score(plain, coverage)


def held_out_cuts(
    fitted: Fitted, predictors: pd.DataFrame, task: Task, settled: pd.DataFrame
) -> tuple[np.ndarray | None, np.ndarray]:
    """The cuts of a task's unseen levels where they come in order, and the settled ones' residuals.

    Each level's cuts follow the errors on the held-out levels before it, and never its own.
    """
    is_settled = np.isin(task.unseen, settled.index)
    held_out, calibration = list(compress(task.unseen, is_settled)), fitted.calibration
    observed = settled.loc[held_out, "rate"].to_numpy(float)
    residuals = calibration.residuals(predictors.loc[held_out], observed)
    if task.split != MAIN_SPLIT or not held_out:
        return None, residuals
    in_turn = cuts_in_turn(residuals, fitted.loo_residuals, calibration.coverage)
    return in_turn[np.cumsum(is_settled) - is_settled], residuals


def refit_to_ship(
    result: ForecasterResult, outcomes: Outcomes, evidence: Evidence, coverage: float
) -> ForecasterResult:
    """The same team, calibrated on every settled level. No forecast that was scored changes.

    evidence: the main split's.
    """
    choice, rows = result.choices[MAIN_SPLIT], result.forecasts
    predictors = evidence.predictors(choice.team)
    fitted = fit_best(predictors, outcomes.whole, coverage)
    cuts = cuts_from(result.residuals, coverage)
    if outcomes.are_ordered:
        later = _refitted_residuals(predictors, outcomes, coverage)
        cuts = tuple(cuts_in_turn(later, choice.fitted.loo_residuals, coverage)[-1].tolist())
    calibration = fitted.calibration.model_copy(update={"cuts": cuts})
    shipped = replace(choice, fitted=replace(fitted, calibration=calibration))
    unsettled = rows["observed"].isna()
    if unsettled.any():
        task = Task(MAIN_SPLIT, outcomes.settled, list(rows.loc[unsettled, "level"]))
        fresh = _forecast(task, shipped, evidence).set_axis(rows.index[unsettled])
        rows = rows.assign(**{name: rows[name].mask(unsettled, fresh[name]) for name in fresh})
        rows = with_first_players(rows, outcomes.first_players, coverage)
    return replace(result, forecasts=rows, shipped=shipped)


def _refitted_residuals(
    predictors: pd.DataFrame, outcomes: Outcomes, coverage: float
) -> np.ndarray:
    """Of the latest held-out levels, each under a calibration on the levels before its batch.

    That is how the one that ships will be used. The scored one grows stale, and would overstate.
    """
    settled, parts = outcomes.settled, []
    latest = [it for it in outcomes.tasks[MAIN_SPLIT].unseen if it in settled.index][-RECENT:]
    size = -(-len(latest) // _REFITS)
    for start in range(0, len(latest), size):
        calibration = fit_best(predictors, settled.drop(latest[start:]), coverage).calibration
        batch = settled.loc[latest[start : start + size], "rate"]
        parts.append(calibration.residuals(predictors.loc[batch.index], batch.to_numpy(float)))
    return np.concatenate(parts)


def _forecast(
    task: Task, choice: Choice, evidence: Evidence, cuts: np.ndarray | None = None
) -> pd.DataFrame:
    calibration = choice.fitted.calibration
    predictors = evidence.predictors(choice.team).loc[task.unseen]
    leader = f"{PLAY}:{next(iter(choice.team), '')}:rate"
    return task.rows(calibration.predict(predictors, cuts)).assign(
        agent_rate=np.broadcast_to(predictors.get(leader, np.nan), len(predictors)),
        warnings=[calibration.warnings(row) for _, row in predictors.iterrows()],
    )
