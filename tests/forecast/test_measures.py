"""What an agent measures besides its wins, and levels that have no move limit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up_study import facts_of, folds_of, players_table, simulation_table
from scipy.special import expit

from levelcast.forecast.calibration import NEVER_WON, TOO_LARGE, UNWINNABLE
from levelcast.forecast.evaluation import evaluate_forecasts
from levelcast.forecast.params import CalibrationParams
from levelcast.forecast.predictors import play_predictors
from levelcast.forecast.ranking import ease_of
from levelcast.forecast.regression import fit_best

LEVELS = [f"level{number}" for number in range(30)]
UNLIMITED = {level: replace(it, move_limit=None) for level, it in facts_of(LEVELS).items()}


def test_a_measure_forecasts_levels_that_no_attempt_wins():
    effort = np.random.default_rng(0).uniform(1, 6, 30)
    rates = players_table(dict(zip(LEVELS, np.rint(1000 * expit(3 - effort)), strict=True)), 1000)
    table = simulation_table(dict.fromkeys(LEVELS, 0), 4).assign(
        measure_log_effort=np.repeat(effort, 4) + np.tile([-1, 1], 60),
        measure_log_optimal=np.repeat(effort / 2, 4),
        measure_winnable=np.repeat([-1, 0.5] + [1] * 28, 4),
    )
    splits = folds_of(LEVELS, 3)
    found = evaluate_forecasts(
        rates, splits, {"bot": dict.fromkeys(splits, table)}, UNLIMITED, CalibrationParams()
    )
    assert found.forecaster.scores.mae < 0.01
    assert found.baselines["baseline-optimal"].scores.mae < 0.01
    assert list(found.forecaster.forecasts["warnings"][:3]) == [[NEVER_WON], [TOO_LARGE], []]

    calibration = found.forecaster.shipped.fitted.calibration
    lost = found.evidence["main"].predictors({"bot": 4})[5:6].assign(**{"play:bot:winnable": 0})
    assert np.max(calibration.predict(lost)) < 0.001
    assert calibration.warnings(lost.iloc[0]) == [UNWINNABLE]


def test_a_level_too_large_to_search_is_like_the_hardest_with_a_wide_interval():
    effort = np.linspace(1, 3, 30)
    known = pd.DataFrame({"play:bot:log_effort": effort, "play:bot:winnable": 1})
    outcomes = pd.DataFrame({"wins": np.rint(1000 * expit(3 - effort)), "attempts": 1000})
    vast = pd.DataFrame({"play:bot:log_effort": [20], "play:bot:winnable": 0.5})
    rate, low, high = fit_best(known, outcomes, 0.9).calibration.predict(vast)
    assert rate == pytest.approx(0.5, abs=0.02)
    assert high - low > 0.5


def test_without_a_limit_a_shorter_win_is_an_easier_level():
    table = simulation_table(dict.fromkeys(LEVELS[:3], 1), 1)
    table["goals_met_at"] = [5, 500, None]
    table.loc[2, "won"] = False
    needed = play_predictors("bot", table, UNLIMITED, 5)["play:bot:moves_needed"]
    assert list(needed) == pytest.approx([5 / 25, 500 / 520, 1])
    assert ease_of([table], dict.fromkeys(LEVELS)).is_monotonic_decreasing
