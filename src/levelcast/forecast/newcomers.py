"""What a DQN, guided or fine-tuned agent adds: wins where imitation has none, and a lower MAE."""

from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from levelcast.forecast.evaluation import Evaluation
from levelcast.forecast.scores import Gain, gain
from levelcast.forecast.selection import evaluate_forecaster
from levelcast.telemetry.params import MAIN_SPLIT

NEW_KINDS = ("dqn", "guided", "fine_tuned")


@dataclass(frozen=True)
class Wins:
    """Counts of levels. Whoever tries more often wins more, so two of them even that out."""

    levels: int
    never_won: int  # by the reference, in all its attempts
    won: int  # of those, by the newcomer in all of its own
    gained: int  # in equal attempts: won by the newcomer and not by the reference
    lost: int  # and the other way round. Between equals, luck makes the two alike


@dataclass(frozen=True)
class Newcomer:
    kind: str
    attempts: int
    equal_attempts: int
    held_out: Wins
    training: Wins
    chosen: bool  # whether any split that forecasts held-out levels took it when offered
    mae: float  # of the forecaster that was offered it
    gain: Gain  # over the forecaster that was offered no newcomer


@dataclass(frozen=True)
class Newcomers:
    reference: str
    reference_attempts: int
    mae_without: float
    agents: dict[str, Newcomer]


def evaluate_newcomers(evaluation: Evaluation, kinds: Mapping[str, str]) -> Newcomers | None:
    """None unless the study has both a newcomer and another agent to set it against."""
    new = [agent for agent in evaluation.agents if kinds.get(agent) in NEW_KINDS]
    old = [agent for agent in evaluation.agents if agent not in new]
    if not new or not old:
        return None
    outcomes, evidence, params = evaluation.outcomes, evaluation.evidence, evaluation.params
    reference, attempts = _reference(evaluation, old, kinds), evidence[MAIN_SPLIT].attempts
    everyone = dict.fromkeys(agent for each in evidence.values() for agent in each.tables)
    offered = [agent for agent in params.candidates or everyone if agent not in new]
    without = evaluate_forecaster(outcomes, evidence, offered, params)
    held_out, training = _levels(evaluation)

    def evaluate(agent: str) -> Newcomer:
        equal = min(attempts[agent], attempts[reference])
        result = evaluate_forecaster(outcomes, evidence, [*offered, agent], params)
        return Newcomer(
            kind=kinds[agent],
            attempts=attempts[agent],
            equal_attempts=equal,
            held_out=_wins(evaluation, held_out, agent, reference, equal),
            training=_wins(evaluation, training, agent, reference, equal),
            chosen=any(agent in result.choices[split].team for split in held_out),
            mae=result.scores.mae,
            gain=gain(result.forecasts, without.forecasts),
        )

    agents = {agent: evaluate(agent) for agent in new}
    return Newcomers(reference, attempts[reference], without.scores.mae, agents)


def count_wins(ours: pd.DataFrame, theirs: pd.DataFrame, equal_attempts: int) -> Wins:
    """Two agents' attempts at the same levels: the newcomer's, and the reference's."""

    def won(table: pd.DataFrame, attempts: float = float("inf")) -> set[str]:
        return set(table.loc[table["won"] & (table["attempt"] < attempts), "level"])

    levels = set(theirs["level"])
    never_won = levels - won(theirs)
    we, they = won(ours, equal_attempts), won(theirs, equal_attempts)
    return Wins(
        len(levels), len(never_won), len(never_won & won(ours)), len(we - they), len(they - we)
    )


def _reference(evaluation: Evaluation, old: list[str], kinds: Mapping[str, str]) -> str:
    """The first imitation agent. Without one, the agent that wins the most levels."""
    imitators = [agent for agent in old if kinds.get(agent) == "imitation"]
    tables = evaluation.evidence[MAIN_SPLIT].tables
    if imitators:
        return imitators[0]
    return max(old, key=lambda agent: tables[agent].loc[tables[agent]["won"], "level"].nunique())


def _levels(evaluation: Evaluation) -> tuple[dict[str, list[str]], dict[str, list[str]]]:
    """The held-out levels and those that are never held out, by the split whose play counts."""
    tasks, settled = evaluation.outcomes.tasks, evaluation.outcomes.settled.index
    scored = {split: list(settled.intersection(task.unseen)) for split, task in tasks.items()}
    held_out = [level for levels in scored.values() for level in levels]
    training = list(tasks[MAIN_SPLIT].train.index.difference(held_out))
    return {split: levels for split, levels in scored.items() if levels}, {MAIN_SPLIT: training}


def _wins(
    evaluation: Evaluation, levels: Mapping[str, list[str]], agent: str, reference: str, equal: int
) -> Wins:
    def play_of(name: str) -> pd.DataFrame:
        tables = {split: evaluation.evidence[split].tables[name] for split in levels}
        return pd.concat(table[table["level"].isin(levels[s])] for s, table in tables.items())

    return count_wins(play_of(agent), play_of(reference), equal)
