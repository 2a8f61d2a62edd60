"""Calibrating without a study: from tables of the players', a bot's and the levels' own figures."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from levelcast.core.errors import LevelcastError
from levelcast.core.files import natural_order
from levelcast.core.progress import progress
from levelcast.forecast.baselines import score_mean, score_predictors
from levelcast.forecast.first_players import with_first_players
from levelcast.forecast.predictors import (
    POSITION,
    LevelFacts,
    LevelInfo,
    level_predictors,
    win_predictors,
)
from levelcast.forecast.regression import fit_best
from levelcast.forecast.scores import Outcomes, Result, Task
from levelcast.telemetry.params import SplitParams
from levelcast.telemetry.splits import Split, bundles_of, split_levels

FEWEST_LEVELS = 10
FOLDS = 10


@dataclass(frozen=True)
class TableCalibration:
    result: Result  # cross-validated where players have a rate, and from all of those elsewhere
    # `baseline` is the mean, and `order` the levels' order. Beside a bot, there may be `features`.
    rivals: dict[str, Result]
    unmatched: list[str]  # levels that players played and the bot did not


@progress("Calibrating")
def calibrate_tables(
    players: pd.DataFrame,
    bot: pd.DataFrame | None,
    infos: Mapping[str, LevelInfo],
    *,
    coverage: float,
    fewest_players: int,
    by_group: bool = False,
    by_player: pd.DataFrame | None = None,
) -> TableCalibration:
    """Forecasts the bot's levels, or without a bot all that are named.

    Args:
        players, bot: A row for each level, with the columns of rates.parquet.
        infos: From the table of features, if there is one.
        by_group: Whether a fold holds out whole groups.
        by_player: Each named player's `attempts` and `wins` at each level.
    """
    levels = list(dict.fromkeys([*players["level"], *infos]) if bot is None else bot["level"])
    matched = players["level"].isin(levels)
    settled = players.loc[matched & (players["players"] >= fewest_players), "level"].tolist()
    _require_enough(len(settled), int(matched.sum()), players, bot, fewest_players)
    facts = {
        level: LevelFacts(None, infos.get(level, LevelInfo()).model_copy(update={"position": at}))
        for at, level in enumerate(sorted({*players["level"], *levels}, key=natural_order), 1)
    }
    predictors = of_levels = level_predictors(facts).loc[levels]
    agent_rates, cautions = pd.Series(np.nan, levels), dict[str, list[str]]()
    if bot is not None:
        agent_rates, attempts = (bot.set_index("level")[it] for it in ("rate", "attempts"))
        # One count for all, or a level that the bot never won would seem easier for fewer attempts.
        usual = attempts[settled].median()
        predictors = win_predictors("bot", agent_rates * usual, usual).join(of_levels)
        cautions = {
            level: [f"the interval assumes {usual:g} of the bot's attempts, and it made {count}"]
            for level, count in attempts[attempts < usual / 2].items()
        }
    splits = _folds(settled, infos, by_group=by_group)
    outcomes = Outcomes(players[matched], splits, levels, fewest_players, by_player)

    def forecast(task: Task) -> pd.DataFrame:
        calibration = fit_best(predictors, task.train, coverage).calibration
        unseen = predictors.loc[task.unseen]
        return task.rows(calibration.predict(unseen)).assign(
            agent_rate=agent_rates[task.unseen].to_numpy(),
            warnings=[
                calibration.warnings(row) + cautions.get(level, [])
                for level, row in unseen.iterrows()
            ],
        )

    rivals = {
        "baseline": score_mean(outcomes, coverage),
        "order": score_predictors(outcomes, of_levels[[POSITION]], coverage),
    }
    if infos and bot is not None:
        rivals["features"] = score_predictors(outcomes, of_levels, coverage)
    result = outcomes.score(forecast, coverage)
    rows = with_first_players(result.forecasts, outcomes.first_players, coverage)
    unmatched = players.loc[~matched, "level"].tolist()
    return TableCalibration(replace(result, forecasts=rows), rivals, unmatched)


def _folds(
    levels: list[str], infos: Mapping[str, LevelInfo], *, by_group: bool
) -> dict[str, Split]:
    if not by_group:
        return split_levels(levels, SplitParams(folds=FOLDS), seed=0)
    groups = {it: group for it in levels if (group := infos.get(it, LevelInfo()).group)}
    if (count := len(set(groups.values()))) < 3:
        problem = f"folds by group need 3 groups, and the played levels have {count}"
        remedy = "Give --features a table with the column group, or leave this out"
        raise LevelcastError(problem, place="--by-group", remedy=remedy)
    return split_levels(levels, SplitParams(folds=min(FOLDS, count)), 0, bundles_of(groups))


def _require_enough(
    settled: int, matched: int, players: pd.DataFrame, bot: pd.DataFrame | None, fewest_players: int
) -> None:
    if settled >= FEWEST_LEVELS:
        return
    which = "were played" if bot is None else "are in both tables"
    problem = f"too few levels: a calibration needs {FEWEST_LEVELS} that {which}"
    if matched >= FEWEST_LEVELS:
        problem += f" and have {fewest_players} players or more, and there are {settled}"
        raise LevelcastError(problem, remedy="Wait for more players, or lower --fewest-players")
    remedy = "Add levels"
    if bot is not None and matched < min(len(players), len(bot)):
        examples = f"{players['level'].iloc[0]!r} and {bot['level'].iloc[0]!r}"
        remedy += f", or check that both spell them alike (they start with {examples})"
    raise LevelcastError(f"{problem}, and there are {matched}", remedy=remedy)
