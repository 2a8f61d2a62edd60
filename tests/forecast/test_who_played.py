"""Groups, the mix of players, the raw rate, first players, and intervals on drifting levels."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up_study import (
    agent_table,
    facts_of,
    folds_of,
    hold_out_last,
    players_table,
    simulation_table,
)
from scipy import stats
from scipy.special import expit, logit

from levelcast.forecast.audience import with_abilities
from levelcast.forecast.evaluation import evaluate_forecasts
from levelcast.forecast.first_players import FirstPlayers, updated
from levelcast.forecast.intervals import cuts_from, cuts_in_turn
from levelcast.forecast.params import CalibrationParams
from levelcast.forecast.predictors import LevelInfo, win_predictors
from levelcast.forecast.regression import fit_best
from levelcast.reports.metrics import Findings

LEVELS = [f"level{number}" for number in range(200)]


def outcomes_at(log_odds, random, attempts=2000):
    return pd.DataFrame({"wins": random.binomial(attempts, expit(log_odds)), "attempts": attempts})


def evaluate(log_odds, table, splits, facts, random):
    wins = outcomes_at(log_odds, random)["wins"]
    rates = players_table(dict(zip(LEVELS, wins, strict=True)), 2000)
    simulations = {"bot": dict.fromkeys(splits, table)}
    return rates, evaluate_forecasts(rates, splits, simulations, facts, CalibrationParams())


@pytest.fixture(scope="module")
def grouped():
    """Twenty groups, whose effects have a deviation of 0.7. The agent tells nothing."""
    random = np.random.default_rng(0)
    effects = stats.zscore(random.normal(size=20)) * 0.7
    facts = {
        level: replace(each, info=LevelInfo(group=f"w:{at // 10}"))
        for at, (level, each) in enumerate(facts_of(LEVELS).items())
    }
    log_odds = np.repeat(effects, 10) + random.normal(0, 0.2, 200)
    table = simulation_table(dict.fromkeys(LEVELS, 0), 2)
    return effects, *evaluate(log_odds, table, folds_of(LEVELS, 3), facts, random)


def test_groups_get_their_effects_and_a_new_one_a_wider_interval(grouped):
    effects, _, evaluation = grouped
    calibration = evaluation.forecaster.shipped.fitted.calibration
    assert calibration.group_spread == 0.7
    predictors = pd.DataFrame(np.eye(21), columns=[f"group:w:{at}" for at in range(21)])
    rate, low, high = calibration.predict(predictors)
    assert logit(rate) == pytest.approx([*effects, 0], abs=0.2)
    assert high[-1] - low[-1] > 2 * (high - low)[:-1].max()
    assert "the group 'w:20'" in calibration.warnings(predictors.iloc[-1])[0]


def test_baselines_get_the_groups_too_so_an_idle_agent_gains_nothing(grouped):
    _, rates, evaluation = grouped
    metrics = Findings(evaluation, rates, synthetic=True).metrics()
    assert metrics["best_baseline"]["mae"] < 0.05
    assert not metrics["best_baseline"]["simulation_helps"]
    assert min(it["mae"] for it in metrics["without_groups"]["forecast"].values()) > 0.1


def test_a_missing_feature_counts_as_average_and_widens_the_interval():
    random = np.random.default_rng(0)
    size = stats.zscore(random.normal(size=100))
    outcomes = outcomes_at(0.8 * size - 1, random)
    calibration = fit_best(pd.DataFrame({"table:size": size}), outcomes, 0.9).calibration
    rate, low, high = calibration.predict(pd.DataFrame({"table:size": [0, np.nan]}))
    assert rate == pytest.approx(expit(-1), abs=0.01)
    assert np.mean(outcomes["wins"].between(2000 * low[1], 2000 * high[1])) > 0.8
    assert calibration.predict(pd.DataFrame(index=[0])).low == pytest.approx(low[1])


def met_by_unequal_players(random, levels=30):
    """Each level is met by 40 players of like ability, out of 300."""
    ability, ease = np.sort(random.normal(size=300)), random.normal(size=levels)
    rows = []
    for level, middle in enumerate(random.uniform(-1, 1, levels)):
        chances = stats.norm.pdf(ability, middle, 1)
        who = random.choice(300, 40, replace=False, p=chances / chances.sum())
        wins = random.binomial(10, expit(ease[level] + ability[who]))
        rows.append(pd.DataFrame({"level": level, "player": who, "attempts": 10, "wins": wins}))
    by_player = pd.concat(rows)
    truth = pd.Series(ability[by_player["player"]]).groupby(by_player["level"].to_numpy()).mean()
    return ease, truth, by_player, by_player.groupby("level")[["wins", "attempts"]].sum()


def test_a_levels_audience_is_measured_on_the_training_levels_alone():
    _, truth, by_player, outcomes = met_by_unequal_players(np.random.default_rng(0))
    found = with_abilities(outcomes[:25], by_player)["ability"]
    assert found.corr(truth) > 0.9
    changed = by_player.assign(wins=by_player["wins"].where(by_player["level"] < 25, 0))
    assert list(with_abilities(outcomes[:25], changed)["ability"]) == list(found)


def test_allowing_for_the_audience_finds_the_true_slope_more_surely():
    errors = []
    for seed in range(8):
        ease, _, by_player, outcomes = met_by_unequal_players(np.random.default_rng(seed))
        predictors = pd.DataFrame({"play:bot:log_chance": ease})
        slopes = [
            fit_best(predictors, known, 0.9).calibration.coefficients[1] / ease.std()
            for known in (outcomes, with_abilities(outcomes, by_player))
        ]
        errors.append(slopes)
    plain, allowed = np.std(errors, axis=0)
    assert allowed < 0.7 * plain


def test_on_few_levels_calibrating_does_not_spoil_an_agent_that_plays_like_the_players():
    ours, raw = [], []
    for random in map(np.random.default_rng, range(10)):
        agent = random.normal(-0.5, 1, 200)
        outcomes = outcomes_at(agent + random.normal(0, 0.5, 200), random, 50)
        predictors = win_predictors("bot", pd.Series(1000 * expit(agent)), 1000)
        predictors[[f"level:{name}" for name in "abcd"]] = random.normal(size=(200, 4))
        calibration = fit_best(predictors, outcomes[:10], 0.9).calibration
        ours.append(np.abs(calibration.rates(predictors) - outcomes["wins"] / 50)[10:].mean())
        raw.append(np.abs(expit(agent) - outcomes["wins"] / 50)[10:].mean())
    assert np.mean(ours) < 1.05 * np.mean(raw)


def test_a_handful_of_levels_still_corrects_an_agent_that_is_far_off():
    errors = []
    for random in map(np.random.default_rng, range(10)):
        agent = random.normal(-1.5, 1, 200)
        outcomes = outcomes_at(2 + agent + random.normal(0, 0.4, 200), random, 50)
        predictors = win_predictors("bot", pd.Series(1000 * expit(agent)), 1000)
        calibration = fit_best(predictors, outcomes[:10], 0.9).calibration
        errors.append((calibration.rates(predictors) - outcomes["wins"] / 50)[10:].mean())
    assert abs(np.mean(errors)) < 0.05  # the raw rate is 0.38 too low


def test_first_players_narrow_an_interval_that_still_holds():
    random = np.random.default_rng(0)
    truth = expit(random.logistic(-1, 0.4, 500))
    low, high = expit(stats.logistic.interval(0.9, -1, 0.4))
    seen = [FirstPlayers(wins, 9, 9) for wins in random.binomial(9, truth)]
    rate, lows, highs = np.transpose([updated(expit(-1), low, high, 0.9, it) for it in seen])
    assert np.mean((lows <= truth) & (truth <= highs)) == pytest.approx(0.9, abs=0.03)
    assert np.mean(highs - lows) < 0.8 * (high - low)
    assert np.abs(rate - truth).mean() < 0.8 * np.abs(expit(-1) - truth).mean()


def test_many_players_overrule_a_forecast_and_one_who_retries_does_not():
    assert updated(0.3, 0.25, 0.35, 0.9, FirstPlayers(8000, 10_000, 10_000)).rate > 0.79
    assert updated(0.3, 0.25, 0.35, 0.9, FirstPlayers(0, 100, 1)).rate > 0.28


def test_cuts_follow_skewed_residuals():
    residuals = 1 + np.log(np.arange(1, 5000) / 5000)
    assert cuts_from(residuals, 0.9) == pytest.approx((-2, 0.95), abs=0.02)


def test_a_level_has_no_say_in_its_own_or_an_earlier_interval():
    later, training = np.random.default_rng(0).normal(size=(2, 30))
    changed = np.append(later[:20], [9] * 10)
    before, after = (cuts_in_turn(each, training, 0.9) for each in (later, changed))
    assert np.array_equal(before[:21], after[:21])
    assert np.all(after[21:, 1] > before[21:, 1])


def test_intervals_hold_where_later_levels_stray_three_times_as_far():
    random = np.random.default_rng(0)
    agent = random.normal(size=200)
    log_odds = agent + random.normal(size=200) * np.repeat([0.15, 0.45], [60, 140])
    table, splits = agent_table(LEVELS, agent, 400, random), hold_out_last(LEVELS, 140)
    _, evaluation = evaluate(log_odds, table, splits, facts_of(LEVELS), random)
    assert evaluation.forecaster.scores.coverage == pytest.approx(0.9, abs=0.05)
