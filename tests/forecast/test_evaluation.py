from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up_study import (
    agent_table,
    facts_of,
    folds_of,
    hold_out_last,
    noisy_study,
    players_table,
    simulation_table,
)
from scipy.special import expit

from levelcast.core.errors import LevelcastError
from levelcast.forecast.evaluation import evaluate_forecasts
from levelcast.forecast.params import CalibrationParams
from levelcast.forecast.selection import Evidence, choose

LEVELS = [f"level{number}" for number in range(40)]
FORECAST = ["level", "rate", "low", "high"]


def run(rates, splits, tables, facts=None, **params):
    """tables: one agent's, or each agent's by name."""
    tables = tables if isinstance(tables, dict) else {"bot": tables}
    facts = facts or facts_of(next(iter(tables.values()))["level"].unique())
    simulations = {agent: dict.fromkeys(splits, table) for agent, table in tables.items()}
    return evaluate_forecasts(rates, splits, simulations, facts, CalibrationParams(**params))


def players_at(levels, log_odds, random):
    return players_table(
        dict(zip(levels, random.binomial(2000, expit(log_odds)), strict=True)), 2000
    )


def test_errors_of_a_worked_example():
    # On a, b and c the players' rate is half the root of the agent's: d gets 0.3 and e 0.5.
    rates = players_table({"a": 10, "b": 20, "c": 40, "d": 20, "e": 80})
    simulation = simulation_table({"a": 4, "b": 16, "c": 64, "d": 36, "e": 100})
    evaluation = run(rates, hold_out_last(list("abcde"), 2), simulation)
    scores = evaluation.agents["bot"].scores
    assert (scores.mae, scores.rmse, scores.r2) == pytest.approx((0.2, 0.05**0.5, 1 - 0.05 / 0.09))
    mean = evaluation.baselines["baseline-mean"].forecasts["rate"]
    assert list(mean) == pytest.approx([0.7 / 3] * 2)


def test_intervals_cover_their_share_and_beat_one_width_for_all():
    levels = [str(number) for number in range(1000)]
    rates, simulation = noisy_study(levels)
    evaluation = run(rates, hold_out_last(levels, 700), simulation)
    forecaster = evaluation.forecaster
    assert forecaster.scores.coverage == pytest.approx(0.9, abs=0.035)
    assert forecaster.scores.interval_score < forecaster.constant_width.interval_score
    assert evaluation.gains["baseline-mean"].share > 0.6


def test_levels_that_the_agent_never_wins_are_told_apart():
    random, levels = np.random.default_rng(0), [str(number) for number in range(200)]
    ease = random.uniform(-5, 1, 200)
    simulation = agent_table(levels, 2 * ease - 2, 100, random)
    evaluation = run(players_at(levels, ease, random), hold_out_last(levels, 80), simulation)
    rows = evaluation.forecaster.forecasts.query("agent_rate == 0")
    assert len(rows) > 20
    assert np.corrcoef(np.log(rows["rate"]), np.log(rows["observed"]))[0, 1] > 0.9
    assert all("no agent ever won" in warnings[0] for warnings in rows["warnings"])


def test_the_team_is_the_agents_that_tell_something_and_shares_the_attempts():
    random, levels = np.random.default_rng(0), [str(number) for number in range(100)]
    sight, skill, idle = random.normal(size=(3, 100))
    rates, splits = players_at(levels, sight + skill / 2, random), hold_out_last(levels, 10)
    tables = {
        name: agent_table(levels, log_odds, 200, random)
        for name, log_odds in {"idle": idle, "skill": skill, "sight": sight}.items()
    }

    evidence = Evidence(tables, facts_of(levels), 0)
    train = rates.set_index("level").loc[splits["main"].train]

    def team(candidates, **params):
        return list(choose(evidence, train, candidates, CalibrationParams(**params)).team.items())

    assert team(list(tables), attempts=300, most_agents=3) == [("sight", 150), ("skill", 150)]
    offered = run(rates, splits, tables, candidates=["idle", "skill"])
    assert offered.forecaster.shipped.team == {"skill": 200}


@pytest.mark.parametrize(
    ("splits", "agents"), [(hold_out_last(LEVELS, 10), 2), (folds_of(LEVELS, 2), 1)]
)
def test_held_out_outcomes_change_no_forecast(splits, agents):
    rates, _ = noisy_study(LEVELS)
    tables = {f"bot{seed}": noisy_study(LEVELS, seed=seed)[1] for seed in range(agents)}
    hidden = next(iter(splits.values())).held_out
    changed = rates.copy()
    changed.loc[changed["level"].isin(hidden), ["wins", "attempts", "rate"]] = [17, 17, 1.0]
    facts = facts_of(LEVELS, size=range(1, 41))
    before, after = (
        run(table, splits, tables, facts, baseline_features=["size"]).results
        for table in (rates, changed)
    )
    assert len(before) == 4 + agents
    for name, result in before.items():
        rows = result.forecasts["level"].isin(hidden)
        ours, theirs = (each.forecasts[rows][FORECAST] for each in (result, after[name]))
        assert list(ours["rate"]) == list(theirs["rate"])
        # In order, the errors on earlier held-out levels set a later one's interval.
        same = 1 if len(splits) == 1 else None
        pd.testing.assert_frame_equal(ours[:same], theirs[:same])
        assert after[name].scores.mae > result.scores.mae


def test_a_provisional_level_is_forecast_but_neither_learnt_from_nor_scored():
    rates, simulation = noisy_study(LEVELS)
    splits, few = hold_out_last(LEVELS, 10), rates["level"].isin(["level3", "level39"])
    absent = run(rates[~few], splits, simulation).forecaster
    rates.loc[few, ["players", "wins"]] = [9, 1000]
    found = run(rates, splits, simulation).forecaster
    ours, theirs = (each.forecasts[FORECAST] for each in (found, absent))
    updated = found.forecasts["provisional"]
    pd.testing.assert_frame_equal(ours[~updated], theirs[~updated])
    assert (ours["rate"] > theirs["rate"])[updated].all()
    assert list(found.forecasts.query("provisional")["level"]) == ["level3", "level39"]
    assert (found.scores.levels, found.shipped.fitted.calibration.levels) == (9, 38)


def test_what_ships_has_learnt_from_the_held_out_levels_and_forecasts_the_unplayed():
    """The ten latest levels are far harder than the agent says, and so is the next one."""
    levels = [*LEVELS, "next"]
    simulation = simulation_table(dict.fromkeys(levels, 50))
    rates = players_table(dict(zip(LEVELS, [49, 51] * 15 + [9, 11] * 5, strict=True)))
    facts = facts_of(levels, size=[5] * 30 + [9] * 11)
    forecaster = run(rates, hold_out_last(LEVELS, 10), simulation, facts).forecaster
    *held_out, unplayed = forecaster.forecasts.itertuples()
    assert [row.rate for row in held_out] == pytest.approx([0.5] * 10, abs=0.02)
    assert forecaster.scores.mae == pytest.approx(0.4, abs=0.02)
    assert (unplayed.level, unplayed.warnings) == ("next", [])
    assert unplayed.low < 0.1 < unplayed.high < 0.3
    assert "size is 9" in held_out[0].warnings[0]
    assert forecaster.shipped.fitted.calibration.levels == 40
    assert forecaster.choices["main"].fitted.calibration.levels == 30


def test_new_elements_and_ranges_are_warned_of():
    rates, _ = noisy_study(LEVELS)
    wins = {level: 10 + index % 5 for index, level in enumerate(LEVELS)} | {"level37": 90}
    facts = facts_of(LEVELS, board_size=[5, 9] * 19 + [12, 7])
    facts["level0"] = replace(facts["level0"], elements=frozenset({"ice"}))
    facts["level39"] = replace(facts["level39"], elements=frozenset({"ice", "lava_flow"}))
    result = run(rates, hold_out_last(LEVELS, 4), simulation_table(wins), facts).forecaster
    assert list(result.forecasts["warnings"]) == [
        [],
        [
            "easier than any training level for a simulated player, who won 90.0% here and "
            "10.0% to 14.0% there"
        ],
        ["board size is 12, outside the range that training saw (5 to 9)"],
        ["no training level had: lava flow"],
    ]


def test_each_fold_forecasts_from_its_own_simulation():
    rates, _ = noisy_study(LEVELS)
    tables = {
        name: simulation_table(dict.fromkeys([*LEVELS, "new"], wins))
        for name, wins in {"fold0": 10, "fold1": 20, "main": 30}.items()
    }
    facts = facts_of([*LEVELS, "new"])
    evaluation = evaluate_forecasts(
        rates, folds_of(LEVELS, 2), {"bot": tables}, facts, CalibrationParams()
    )
    for result in (evaluation.forecaster, evaluation.agents["bot"]):
        assert list(result.forecasts["level"]) == [*LEVELS, "new"]
        assert list(result.forecasts["agent_rate"]) == [0.1, 0.2] * 20 + [0.3]
    assert evaluation.forecaster.shipped.fitted.calibration.levels == 40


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
        facts_of(sizes, size=list(sizes.values())),
        baseline_features=["size"],
    )
    baseline = evaluation.baselines["baseline-size"]
    assert list(baseline.forecasts["rate"]) == pytest.approx([0.05], abs=0.002)
    assert baseline.scores.r2 is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"baseline_features": ["sise"]}, "Did you mean 'size'"),
        ({"baseline_features": ["size"]}, "no logarithm"),
        ({"splits": folds_of(LEVELS, 0)}, "no held-out level has 10 players"),
        ({"splits": hold_out_last(LEVELS, 39)}, "needs 2 levels"),
    ],
)
def test_bad_input_is_explained(change, message):
    rates, simulation = noisy_study(LEVELS)
    arguments = {"splits": hold_out_last(LEVELS, 10), "tables": simulation}
    with pytest.raises(LevelcastError, match=message):
        run(rates, facts=facts_of(LEVELS, size=[0] * 40), **arguments | change)
