import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

from levelcast.forecast.calibration import Calibration, observed_distribution
from levelcast.forecast.predictors import win_predictors
from levelcast.forecast.regression import fit_best
from levelcast.forecast.williams import regress

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

TRUE = np.array([-1.0, 0.8, -0.4])
VAGUE = np.full(3, 1e3)


def planted(levels, correlation, seed=0):
    """Beta-binomial wins with known coefficients, from very unequal numbers of attempts."""
    random = np.random.default_rng(seed)
    design = np.column_stack([np.ones(levels), random.normal(size=(levels, 2))])
    rates, size = expit(design @ TRUE), 1 / correlation - 1
    attempts = np.rint(10 ** random.uniform(1, 4, levels))
    wins = random.binomial(attempts.astype(int), random.beta(rates * size, (1 - rates) * size))
    return design, wins.astype(float), attempts


def test_known_coefficients_and_dispersion_are_recovered():
    design, wins, attempts = planted(2000, 0.03)
    result = regress(design, VAGUE, wins, attempts)
    assert np.abs(result.coefficients - TRUE).max() < 3 * np.sqrt(np.diag(result.covariance)).max()
    assert result.coefficients == pytest.approx(TRUE, abs=0.04)
    assert (result.dispersion.peak, result.dispersion.taper) == (pytest.approx(0.03, rel=0.15), 0)


def test_it_is_statsmodels_regression_under_williams_weights():
    design, wins, attempts = planted(200, 0.05)
    result = regress(design, VAGUE, wins, attempts)
    correlation = result.dispersion.correlation(expit(design @ result.coefficients))
    effective_size = attempts / (1 + (attempts - 1) * correlation)
    theirs = sm.GLM(
        wins / attempts, design, sm.families.Binomial(), var_weights=effective_size
    ).fit()
    np.testing.assert_allclose(result.coefficients, theirs.params, atol=2e-3)
    np.testing.assert_allclose(result.covariance, theirs.cov_params(), atol=5e-5)


def test_left_out_rates_are_those_of_refitting_without_the_level():
    design, wins, attempts = planted(40, 0.03)
    result = regress(design, VAGUE, wins, attempts)
    refitted = np.array(
        [
            expit(design[level] @ regress(design[k], VAGUE, wins[k], attempts[k]).coefficients)
            for level, k in enumerate(~np.eye(40, dtype=bool))
        ]
    )
    in_sample = expit(design @ result.coefficients)
    assert np.abs(result.loo_rates - refitted).mean() < np.abs(in_sample - refitted).mean() / 4


def test_a_level_counts_by_its_attempts_but_never_drowns_the_rest():
    def rate_with(wins, attempts):
        others = np.tile([20.0, 30, 40], 10)
        result = regress(
            np.ones((31, 1)), VAGUE[:1], np.append(others, wins), np.append([100.0] * 30, attempts)
        )
        return expit(result.coefficients[0])

    assert 0.3 < rate_with(3, 5) < rate_with(60, 100) < rate_with(600_000, 10**6) < 0.33


@pytest.mark.parametrize(("attempts", "alpha", "beta"), [(40, 6, 14), (2000, 0.3, 50), (500, 9, 1)])
def test_the_interval_is_within_half_a_win_of_scipys(attempts, alpha, beta):
    expected = stats.betabinom.ppf([0.05, 0.95], attempts, alpha, beta)
    rates, below = observed_distribution(attempts, alpha, beta)
    assert np.interp([0.05, 0.95], below, rates) * attempts == pytest.approx(expected, abs=0.5)


def test_a_group_that_matters_is_strengthened_and_noise_is_not():
    design, wins, attempts = planted(300, 0.01)
    noise = np.random.default_rng(1).normal(size=(300, 8))
    predictors = pd.DataFrame(noise).add_prefix("play:idle:")
    predictors[["level:a", "level:b"]] = design[:, 1:]
    outcomes = pd.DataFrame({"wins": wins, "attempts": attempts})
    strengths = fit_best(predictors, outcomes, 0.9).strengths
    assert strengths["level"] > 0.1 > strengths["play:idle"]


def test_a_trend_in_position_is_learnt_but_not_carried_beyond_the_last_level():
    predictors = pd.DataFrame({"position": np.log(np.arange(1, 201))})
    wins = np.rint(1000 * expit(0.3 * predictors["position"] - 2))[:100]
    stored = fit_best(predictors, pd.DataFrame({"wins": wins, "attempts": 1000}), 0.9).calibration
    rates = Calibration.model_validate_json(stored.model_dump_json()).predict(predictors).rate
    assert rates[:100] == pytest.approx(wins.to_numpy() / 1000, abs=0.003)
    assert set(rates[99:]) == {rates[99]}


@pytest.mark.parametrize("lucky_level", range(4))
def test_an_agent_that_taught_nothing_leaves_a_wide_interval_where_it_wins(lucky_level):
    wins = np.random.default_rng(0).binomial(500, 0.13, 40)
    bot = win_predictors("bot", pd.Series(np.arange(40) == lucky_level), 1000)
    calibration = fit_best(bot, pd.DataFrame({"wins": wins, "attempts": 500}), 0.9).calibration
    _, low, high = calibration.predict(win_predictors("bot", pd.Series([0, 100]), 1000))
    assert low[1] < low[0] < 0.13 < high[0] < 0.2 < high[1]


def test_where_players_retry_until_they_win_a_hard_level_expects_more_attempts():
    outcomes = pd.DataFrame({"wins": 200, "attempts": np.arange(400, 4400, 200)})
    predictors = win_predictors("bot", 100 * outcomes["wins"] / outcomes["attempts"], 100)
    audience = fit_best(predictors, outcomes, 0.9).calibration.audience
    assert audience.attempts(np.array([0.4, 0.1])) == pytest.approx([500, 2000], rel=0.01)


@settings(max_examples=30, deadline=None)
@given(
    st.lists(
        st.tuples(st.sampled_from([0, 1, 50, 100]), st.integers(0, 5)), min_size=2, max_size=8
    ),
    st.sampled_from([1, 10**6]),
)
def test_any_levels_give_ordered_rates(levels, scale):
    bot, wins = pd.DataFrame(levels).T.to_numpy()
    outcomes = pd.DataFrame({"wins": wins * scale, "attempts": 5 * scale})
    calibration = fit_best(win_predictors("bot", pd.Series(bot), 100), outcomes, 0.9).calibration
    rate, low, high = calibration.predict(win_predictors("bot", pd.Series([0, 30, 100]), 100))
    assert np.all((low >= 0) & (low <= rate) & (rate <= high) & (high <= 1))
