"""Calibrating a studio's own bot, from two tables of pass rates."""

import functools
from dataclasses import dataclass

import pandas as pd

from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.forecast.predictors import LevelFacts, level_predictors, win_predictors
from levelcast.forecast.regression import fit_best, forecast_mean
from levelcast.forecast.scores import Outcomes, Result, Task
from levelcast.telemetry.params import SplitParams
from levelcast.telemetry.splits import split_levels

FEWEST_LEVELS = 10
FOLDS = 10


@dataclass(frozen=True)
class BotCalibration:
    result: Result  # cross-validated where players have a rate, and from all of those elsewhere
    without_bot: Result  # from the levels' order alone
    baseline: Result  # the mean
    unmatched: list[str]  # levels that players played and the bot did not


def calibrate_bot(
    players: pd.DataFrame, bot: pd.DataFrame, *, coverage: float, fewest_players: int
) -> BotCalibration:
    """Both tables have a row for each level, with the columns of rates.parquet."""
    bot = bot.set_index("level")
    matched = players["level"].isin(bot.index)
    settled = players.loc[matched & (players["players"] >= fewest_players), "level"].tolist()
    _require_enough(len(settled), int(matched.sum()), players, bot, fewest_players)
    order = sorted({*players["level"], *bot.index}, key=natural_order)
    facts = {level: LevelFacts(move_limit=0, position=at) for at, level in enumerate(order, 1)}
    # One count for all, or a level that the bot never won would seem easier for fewer attempts.
    usual = bot.loc[settled, "attempts"].median()
    by_order = level_predictors(facts)
    with_bot = win_predictors("bot", bot["rate"] * usual, usual).join(by_order)
    splits = split_levels(settled, SplitParams(folds=FOLDS), seed=0)
    outcomes = Outcomes(players[matched], splits, list(bot.index), fewest_players)

    def forecast(predictors: pd.DataFrame, task: Task) -> pd.DataFrame:
        calibration = fit_best(predictors, task.train, coverage).calibration
        unseen = predictors.loc[task.unseen]
        return task.rows(calibration.predict(unseen)).assign(
            agent_rate=bot.loc[task.unseen, "rate"].to_numpy(),
            warnings=[
                calibration.warnings(row) + too_few(level) for level, row in unseen.iterrows()
            ],
        )

    def too_few(level: str) -> list[str]:
        attempts = bot.at[level, "attempts"]
        warning = f"the interval assumes {usual:g} of the bot's attempts, and it made {attempts}"
        return [warning] if attempts < usual / 2 else []

    return BotCalibration(
        outcomes.score(functools.partial(forecast, with_bot), coverage),
        outcomes.score(functools.partial(forecast, by_order), coverage),
        outcomes.score(lambda task: forecast_mean(task, coverage), coverage),
        players.loc[~matched, "level"].tolist(),
    )


def _require_enough(
    settled: int, matched: int, players: pd.DataFrame, bot: pd.DataFrame, fewest_players: int
) -> None:
    if settled >= FEWEST_LEVELS:
        return
    problem = f"too few levels: a calibration needs {FEWEST_LEVELS} that are in both tables"
    if matched >= FEWEST_LEVELS:
        problem += f" and have {fewest_players} players or more, and there are {settled}"
        raise LevelcastError(problem, remedy="Wait for more players, or lower --fewest-players")
    remedy = "Add levels"
    if matched < min(len(players), len(bot)):
        examples = f"{players['level'].iloc[0]!r} and {bot.index[0]!r}"
        remedy += f", or check that both spell them alike (they start with {examples})"
    raise LevelcastError(f"{problem}, and there are {matched}", remedy=remedy)
