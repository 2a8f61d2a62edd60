import math

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st

from levelcast.core.errors import LevelcastError
from levelcast.forecast.evaluation import fit_loglog

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def fit(agent_rates, wins, attempts=100, coverage=0.9):
    levels = pd.DataFrame({"agent_rate": agent_rates, "wins": wins, "attempts": attempts})
    return fit_loglog(levels, 0.01, coverage)


def test_worked_example():
    # In powers of two: x = -6, -4, -2 and y = -5, -3, -4. So y = -3 + x / 4 with residuals
    # -0.5, 1, -0.5, and s² = 1.5 on one degree of freedom, where the 75th percentile of t is 1.
    calibration = fit([1 / 64, 1 / 16, 1 / 4], [1, 4, 2], attempts=32, coverage=0.5)
    half_width = math.sqrt(1.5 * (1 + 1 / 3 + 4**2 / 8))
    assert calibration.slope == pytest.approx(0.25)
    assert calibration.above.rsquared == pytest.approx(0.25)
    expected = [2**-3, 2 ** (-3 - half_width), 2 ** (-3 + half_width)]
    assert np.ravel(calibration.predict(1.0)) == pytest.approx(expected)


@pytest.mark.parametrize("coverage", [0.8, 0.9])
def test_each_side_predicts_as_its_own_formula_does(coverage):
    random = np.random.default_rng(1)
    agent = np.concatenate([random.uniform(0.01, 1, 40), [0, 0, 0.002, 0.009]])
    wins = random.binomial(1000, 0.05 + 0.3 * agent)
    calibration = fit(agent, wins, 1000, coverage=coverage)
    data = pd.DataFrame({"x": agent, "y": np.log(wins / 1000)})
    for formula, rows, new in (
        ("y ~ np.log(x)", data[:40], [0.01, 0.2, 1]),
        ("y ~ 1", data[40:], [0, 0.0099]),
    ):
        prediction = smf.ols(formula, rows).fit().get_prediction(pd.DataFrame({"x": new}))
        frame = prediction.summary_frame(alpha=1 - coverage)
        expected = np.exp(frame[["mean", "obs_ci_lower", "obs_ci_upper"]].to_numpy().T)
        np.testing.assert_allclose(calibration.predict(new), expected)


def test_a_level_that_no_player_won_counts_as_half_a_win():
    calibration = fit([0, 0, 0], [0, 2, 8])
    assert calibration.predict(0).rate == pytest.approx([0.02])  # ∛(0.5 × 2 × 8) = 2


def test_with_too_few_levels_below_the_cutoff_the_line_is_read_at_the_cutoff():
    calibration = fit([0, 0.04, 0.16, 0.64], [50, 10, 20, 40])
    assert calibration.predict([0, 0.01]).rate == pytest.approx([0.05, 0.05])


def test_with_too_few_levels_above_the_cutoff_they_get_the_mean_of_all():
    calibration = fit([0, 0, 0, 0.5], [1, 2, 4, 32])
    assert calibration.predict([0, 0.5, 1]).rate == pytest.approx([0.02, 0.04, 0.04])
    assert calibration.slope is None


def test_an_agent_that_wins_all_or_nothing_gives_two_means():
    calibration = fit([0, 0, 0, 1, 1, 1], [5, 10, 20, 20, 40, 80])
    assert calibration.predict([0, 1]).rate == pytest.approx([0.1, 0.4])


def test_one_level_is_refused():
    with pytest.raises(LevelcastError, match="needs 2 levels"):
        fit([0.5], [50])


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 0.001, 0.01, 0.5, 0.999, 1]), st.integers(0, 5)),
        min_size=2,
        max_size=8,
    )
)
def test_any_levels_give_ordered_rates(levels):
    calibration = fit(*zip(*levels, strict=True), attempts=5)
    rate, low, high = calibration.predict([0, 0.01, 0.3, 1])
    assert np.all((low >= 0) & (low <= rate) & (rate <= high) & (high <= 1))
