"""Choosing the agents that a forecast plays, on training levels alone.

A sampling temperature or a network is chosen by offering an agent for each.
"""

import functools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from levelcast.calibration.fitting import Fitted, fit, fit_best
from levelcast.calibration.params import CalibrationParams
from levelcast.calibration.predictors import LevelFacts, level_predictors, play_predictors

WORTH_AN_AGENT = 2.0  # the gain in log likelihood that one more agent has to bring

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
    tried: dict[str, float]  # the merit of each team that was tried, by its agents' names


def choose(
    evidence: Evidence,
    outcomes: pd.DataFrame,
    candidates: Sequence[str],
    params: CalibrationParams,
) -> Choice:
    """Add the agent that helps most, for as long as one clearly helps."""
    candidates = [agent for agent in candidates if agent in evidence.tables]
    chosen: list[str] = []
    team: Team = {}
    tried: dict[str, float] = {}
    to_beat = -float("inf")
    while len(chosen) < min(params.most_agents, len(candidates)):
        merits = {}
        for agent in (agent for agent in candidates if agent not in chosen):
            predictors = evidence.predictors(evidence.team([*chosen, agent], params.attempts))
            merits[agent] = fit(predictors, outcomes, params.coverage).merit
            tried[" + ".join([*chosen, agent])] = merits[agent]
        agent, merit = max(merits.items(), key=lambda item: item[1])
        if merit < to_beat:
            break
        chosen.append(agent)
        team, to_beat = evidence.team(chosen, params.attempts), merit + WORTH_AN_AGENT
    return Choice(team, fit_best(evidence.predictors(team), outcomes, params.coverage), tried)
