import numpy as np
import pandas as pd
import pytest
from made_up_study import folds_of, hold_out_last, noisy_study, players_table, simulation_table

from levelcast.calibration.evaluation import evaluate
from levelcast.calibration.params import CalibrationParams
from levelcast.core.errors import LevelcastError

LEVELS = [f"level{number}" for number in range(40)]
FORECAST = ["level", "rate", "low", "high"]


def run(rates, splits, simulation, features=None, **params):
    params = CalibrationParams(**{"default": "bot"} | params)
    return evaluate(rates, splits, {"bot": dict.fromkeys(splits, simulation)}, params, features)


def test_errors_of_a_worked_example():
    # On a, b and c the players' rate is half the root of the agent's: d gets 0.3 and e 0.5.
    rates = players_table({"a": 10, "b": 20, "c": 40, "d": 20, "e": 80})
    simulation = simulation_table({"a": 4, "b": 16, "c": 64, "d": 36, "e": 100})
    evaluation = run(rates, hold_out_last(list("abcde"), 2), simulation)
    scores = evaluation.agents["bot"].scores
    assert (scores.mae, scores.rmse, scores.r2) == pytest.approx((0.2, 0.05**0.5, 1 - 0.05 / 0.09))
    assert (scores.coverage, scores.levels) == (0, 2)
    assert list(evaluation.baselines["baseline-mean"].forecasts["rate"]) == pytest.approx(
        [0.7 / 3] * 2
    )


def test_intervals_cover_their_share_of_many_levels():
    levels = [str(number) for number in range(1200)]
    rates, simulation = noisy_study(levels)
    evaluation = run(rates, hold_out_last(levels, 600), simulation)
    scores = evaluation.agents["bot"].scores
    assert scores.coverage == pytest.approx(0.9, abs=0.04)
    assert scores.mae < evaluation.baselines["baseline-mean"].scores.mae / 2


@pytest.mark.parametrize("splits", [hold_out_last(LEVELS, 10), folds_of(LEVELS, 4)])
def test_held_out_outcomes_change_no_forecast(splits):
    rates, simulation = noisy_study(LEVELS)
    hidden = next(iter(splits.values())).held_out
    changed = rates.copy()
    changed.loc[changed["level"].isin(hidden), ["wins", "attempts", "rate"]] = [7, 7, 1.0]
    features = {level: {"size": 1 + index} for index, level in enumerate(LEVELS)}
    before, after = (
        run(table, splits, simulation, features, baseline_features=["size"])
        for table in (rates, changed)
    )
    for name, result in (before.agents | before.baselines).items():
        other = (after.agents | after.baselines)[name]
        rows = result.forecasts["level"].isin(hidden)
        pd.testing.assert_frame_equal(
            result.forecasts[rows][FORECAST], other.forecasts[rows][FORECAST]
        )
        assert other.scores.mae > result.scores.mae


def test_each_fold_forecasts_from_its_own_simulation():
    rates, _ = noisy_study(LEVELS)
    splits = folds_of(LEVELS, 2)
    tables = {
        name: simulation_table(dict.fromkeys([*LEVELS, "new"], wins))
        for name, wins in {"fold0": 10, "fold1": 20, "main": 30}.items()
    }
    result = evaluate(rates, splits, {"bot": tables}, CalibrationParams(default="bot")).agents[
        "bot"
    ]
    assert list(result.forecasts["level"]) == [*LEVELS, "new"]
    assert list(result.forecasts["agent_rate"]) == [0.1, 0.2] * 20 + [0.3]
    assert np.isnan(result.forecasts["observed"].iloc[-1])
    assert result.scores.levels == result.calibration.above.levels == 40


def test_equal_attempts_are_the_first_ones():
    rates, simulation = noisy_study(LEVELS)
    splits = hold_out_last(LEVELS, 10)
    whole = run(rates, splits, simulation, equal_attempts=30).agents["bot"]
    short = run(rates, splits, simulation[simulation["attempt"] < 30])
    assert whole.equal_scores == short.agents["bot"].scores != whole.scores
    assert short.equal_attempts == 30  # not the 100 that were asked for


def test_the_feature_baseline_recovers_a_logistic_curve():
    sizes = {"a": 1, "b": 3, "c": 4, "d": 9, "e": 19}  # the odds of a win are 1 / size
    rates = players_table({level: 100 // (1 + size) for level, size in sizes.items()})
    evaluation = run(
        rates,
        hold_out_last(list(sizes), 1),
        simulation_table(dict.fromkeys(sizes, 0)),
        {level: {"size": size} for level, size in sizes.items()},
        baseline_features=["size"],
    )
    baseline = evaluation.baselines["baseline-size"]
    assert list(baseline.forecasts["rate"]) == pytest.approx([0.05])
    assert baseline.scores.r2 is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"default": "boot"}, "Did you mean 'bot'"),
        ({"baseline_features": ["sise"]}, "Did you mean 'size'"),
        ({"baseline_features": ["size"]}, "no logarithm"),
        ({"splits": folds_of(LEVELS, 0)}, "no played level is held out"),
        ({"simulation": simulation_table({"level0": 1})}, "no attempt at level 'level1'"),
    ],
)
def test_bad_input_is_explained(change, message):
    rates, simulation = noisy_study(LEVELS)
    arguments = {"splits": hold_out_last(LEVELS, 10), "simulation": simulation}
    features = {level: {"size": 0} for level in LEVELS}
    with pytest.raises(LevelcastError, match=message):
        run(rates, features=features, **arguments | change)
