import numpy as np
import pandas as pd
import pytest
from scipy import stats

from levelcast.forecast.predictors import LevelFacts, LevelInfo, play_predictors
from levelcast.forecast.scores import (
    by_band,
    covers_too_few,
    gain,
    mean_interval,
    noise_floor,
    score,
)

FORECASTS = pd.DataFrame(
    {
        "level": list("abcd"),
        "rate": [0.1, 0.3, 0.5, 0.9],
        "low": [0.0, 0.25, 0.3, 0.8],
        "high": [0.2, 0.35, 0.6, 1.0],
        "observed": [0.0, 0.2, 0.8, np.nan],
    }
)


def test_scores_of_a_worked_example():
    scores = score(FORECASTS, 0.9)
    assert (scores.mae, scores.rmse) == pytest.approx((0.5 / 3, (0.11 / 3) ** 0.5))
    assert (scores.levels, scores.coverage, scores.interval_width) == pytest.approx((3, 1 / 3, 0.2))
    # The misses are 0.05 and 0.2, and each costs 2 / 0.1 times itself.
    assert scores.interval_score == pytest.approx((0.6 + 20 * 0.25) / 3)
    assert [(band.lowest, round(band.bias, 9)) for band in by_band(FORECASTS)] == [
        (0, 0.1),
        (0.2, 0.1),
        (0.6, -0.3),
    ]


def test_too_few_covered_levels_are_noticed():
    # Of three levels at 90%, one or none is covered 2.8% of the time; at 80%, 10.4% of the time.
    scores = score(FORECASTS, 0.9)
    assert (covers_too_few(scores, 0.9), covers_too_few(scores, 0.8)) == (True, False)


def test_a_gain_pairs_levels_by_name():
    theirs = FORECASTS.assign(rate=[0.2, 0.5, 0.2, 0.0])[::-1]
    found = gain(FORECASTS, theirs)
    # The gains are 0.1, 0.2 and 0.3: t = 2√3 on two degrees of freedom, so p = 1 − √(6 / 7).
    assert (found.points, found.share, found.p) == pytest.approx((0.2, 6 / 11, 1 - (6 / 7) ** 0.5))
    assert (found.low, found.high) == pytest.approx((0.1, 0.3))
    assert gain(FORECASTS, FORECASTS).p is None


def test_the_bootstrap_agrees_with_the_t_interval_on_many_normal_values():
    values = np.random.default_rng(0).normal(size=400)
    expected = stats.t.interval(0.95, 399, values.mean(), stats.sem(values))
    assert mean_interval(values) == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(("attempts", "rate"), [(40, 0.3), (7, 1 / 7), (10, 0), (10, 1)])
def test_the_noise_floor_is_the_binomials_mean_deviation(attempts, rate):
    wins = np.arange(attempts + 1)
    expected = stats.binom.pmf(wins, attempts, rate) @ np.abs(wins / attempts - rate)
    rows = pd.DataFrame({"attempts": [attempts], "observed": [rate]})
    assert noise_floor(rows) == pytest.approx(expected)


def test_predictors_of_four_attempts():
    table = pd.DataFrame(
        {
            "level": "a",
            "won": [True, False, False, False],
            "goals_met_at": pd.array([6, 12, None, None], "Int64"),
            "goals_left": [0, 0.1, 0.4, 0.7],
        }
    )
    found = play_predictors("x", table, {"a": LevelFacts(10, LevelInfo())}, overtime=5).loc["a"]
    margins = np.array([0.4, -0.1, -0.4, -0.7])
    assert found.to_dict() == pytest.approx(
        {
            "play:x:wins": np.log(1.5 / 3.5),
            "play:x:rate": 0.25,
            "play:x:overtime": 0,
            "play:x:moves_needed": (6 + 12 + 16 + 16) / 40,
            "play:x:goals_left": np.log(0.01 + 1.2 / 4),
            "play:x:best_runs": 0.4,
            "play:x:margin": np.arcsinh(-0.2 / (margins.std() + 0.02)),
        }
    )
