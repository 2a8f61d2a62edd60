import numpy as np
import pandas as pd
import pytest
from made_up_study import agent_table, facts_of, hold_out_last, players_table
from scipy.special import expit

from levelcast.forecast.evaluation import evaluate_forecasts
from levelcast.forecast.params import CalibrationParams
from levelcast.players.forecasts import forecast_cohorts

LEVELS = [f"level{number}" for number in range(80)]
SPLITS = hold_out_last(LEVELS, 20)


@pytest.fixture(scope="module")
def study():
    """Weak players follow the common agent. Strong ones also gain from what only theirs sees."""
    random = np.random.default_rng(0)
    ease, depth = random.normal(size=(2, 80))

    def rates(log_odds):
        return players_table(
            dict(zip(LEVELS, random.binomial(400, expit(log_odds)), strict=True)), 400
        )

    def play(log_odds):
        return {"main": agent_table(LEVELS, log_odds, 200, random)}

    player_agents = {
        "cohort-weak": play(random.normal(size=80)),
        "cohort-strong": play(ease + depth),
    }
    evaluation = evaluate_forecasts(
        rates(ease),
        SPLITS,
        {"bot": play(ease)},
        facts_of(LEVELS),
        CalibrationParams(),
        player_agents=player_agents,
    )
    return evaluation, {"weak": rates(ease - 1), "strong": rates(ease + depth + 1)}


def test_a_cohort_plays_its_own_agent_only_where_that_helps(study):
    evaluation, cohorts = study
    found = forecast_cohorts(evaluation, {"main": cohorts})
    teams = {name: list(model.team) for name, model in found.shipped.items()}
    assert teams == {"weak": ["bot"], "strong": ["bot", "cohort-strong"]}
    assert [model.own_agent for model in found.shipped.values()] == [False, True]
    for scores in found.scores.values():
        assert scores["mae"] < 0.04 < scores["gain"]["low"]


def test_a_cohorts_shipped_calibration_has_learnt_from_every_settled_level():
    """Only the held-out levels are large, and those stop the cohort."""
    rates = players_table(dict.fromkeys(LEVELS, 50))
    levels = [*LEVELS, "next"]
    play = {"bot": {"main": agent_table(levels, np.zeros(81), 50, np.random.default_rng(0))}}
    facts = facts_of(levels, size=[5] * 60 + [9] * 21)
    evaluation = evaluate_forecasts(rates, SPLITS, play, facts, CalibrationParams())
    weak = players_table(dict(zip(LEVELS, [40] * 60 + [5] * 20, strict=True)))
    found = forecast_cohorts(evaluation, {"main": {"weak": weak}})
    assert found.shipped["weak"].calibration.levels == 80
    assert list(found.forecasts["rate"]) == pytest.approx([0.4] * 20 + [0.05], abs=0.02)
    assert found.scores["weak"]["levels"] == 20


def test_a_cohorts_held_out_outcomes_change_no_forecast(study):
    evaluation, cohorts = study
    changed = cohorts["weak"].copy()
    changed.loc[60:, ["wins", "attempts", "rate"]] = [9, 9, 1.0]
    before, after = (
        forecast_cohorts(evaluation, {"main": {"weak": rates}}).forecasts.drop(columns="observed")
        for rates in (cohorts["weak"], changed)
    )
    assert len(before) == 20
    pd.testing.assert_frame_equal(before, after)
