import json
from dataclasses import replace

import numpy as np
import pytest
from made_up_study import agent_table, facts_of, folds_of, hold_out_last, noisy_study
from made_up_study import simulation_table as winning

from levelcast.forecast.evaluation import evaluate_forecasts
from levelcast.forecast.newcomers import Wins, count_wins, evaluate_newcomers
from levelcast.forecast.params import CalibrationParams
from levelcast.reports.metrics import Findings
from levelcast.reports.rendering import write_report

LEVELS = [f"level{number}" for number in range(60)]
KINDS = {"random": "random", "cnn": "imitation", "<apt>": "guided", "idle": "dqn"}
RATES, APT = noisy_study(LEVELS)


def evaluation_of(tables, splits, **params):
    """Each agent has one table for all the splits, or a dict of them."""
    simulations = {
        agent: table if isinstance(table, dict) else dict.fromkeys(splits, table)
        for agent, table in tables.items()
    }
    return evaluate_forecasts(
        RATES, splits, simulations, facts_of(LEVELS), CalibrationParams(**params)
    )


def all_but(lost, attempts=100):
    return winning({level: 0 if level in lost else 5 for level in LEVELS}, attempts)


@pytest.fixture(scope="module")
def evaluation():
    """cnn never wins three training levels and two held-out ones. Only <apt> follows players."""
    tables = {
        "random": agent_table(LEVELS, np.zeros(60), 50, np.random.default_rng(1)),
        "cnn": all_but(LEVELS[:3] + LEVELS[-2:], 300),
        "<apt>": APT,
        "idle": all_but(LEVELS[1:]),
    }
    return evaluation_of(tables, hold_out_last(LEVELS, 20), most_agents=1)


@pytest.fixture(scope="module")
def newcomers(evaluation):
    return evaluate_newcomers(evaluation, KINDS)


def test_wins_are_counted_in_all_attempts_and_in_equal_ones():
    theirs = winning({"never": 0, "hopeless": 0, "late": 0, "theirs": 1, "both": 1}, 100)
    theirs.loc[(theirs["level"] == "late") & (theirs["attempt"] == 10), "won"] = True
    ours = winning({"never": 1, "hopeless": 0, "late": 1, "theirs": 0, "both": 1}, 10)
    assert count_wins(ours, theirs, 10) == Wins(levels=5, never_won=2, won=1, gained=2, lost=1)


def test_held_out_levels_are_counted_apart_from_training_ones(newcomers):
    idle = newcomers.agents["idle"]
    assert (newcomers.reference, list(newcomers.agents)) == ("cnn", ["<apt>", "idle"])
    assert (idle.attempts, idle.equal_attempts) == (100, 100)
    assert idle.training == Wins(levels=40, never_won=3, won=1, gained=1, lost=37)
    assert idle.held_out == Wins(levels=20, never_won=2, won=0, gained=0, lost=18)


def test_only_an_agent_that_follows_the_players_lowers_the_error(evaluation, newcomers):
    apt, idle = newcomers.agents.values()
    assert apt.chosen
    assert apt.gain.low > 0
    assert apt.mae == pytest.approx(evaluation.forecaster.scores.mae)
    assert apt.gain.points == pytest.approx(newcomers.mae_without - apt.mae)
    assert idle.gain.low <= 0


def test_with_folds_a_level_counts_as_the_network_that_never_saw_it_played():
    splits = folds_of(LEVELS, 2)
    by_heart = {name: all_but(split.held_out) for name, split in splits.items()}
    evaluation = evaluation_of({"cnn": all_but(LEVELS[:6]), "tuned": by_heart}, splits)
    tuned = evaluate_newcomers(evaluation, {"cnn": "imitation", "tuned": "fine_tuned"}).agents[
        "tuned"
    ]
    assert tuned.held_out == Wins(levels=60, never_won=6, won=0, gained=0, lost=54)
    assert tuned.training.levels == 0


def test_without_imitation_the_reference_is_the_agent_that_wins_most_levels(evaluation):
    kinds = KINDS | {"cnn": "greedy", "idle": "mcts"}
    assert evaluate_newcomers(evaluation, kinds).reference == "random"


def test_the_report_and_the_metrics_speak_of_newcomers_only_where_there_are_some(
    evaluation, tmp_path
):
    def written(study):
        metrics = json.loads(json.dumps(study.metrics() | {"skipped": {}}, allow_nan=False))
        details = study.details() | {"name": "s", "game": "g"}
        advice = {"forecaster": None, "band": [0, 1], "levels": []}
        write_report(tmp_path / "report.html", metrics, details, advice)
        return metrics, (tmp_path / "report.html").read_text(encoding="utf-8")

    study = Findings(evaluation, RATES, synthetic=True, kinds=KINDS)
    metrics, page = written(study)
    section = page.split('<h3 id="newcomers">')[1].split("</section>")[0]
    assert "&lt;apt&gt;" in section
    assert "<td>1 of 3</td>" in section
    assert "Yes" in section
    assert metrics["newcomers"]["agents"]["idle"]["training"]["won"] == 1

    metrics, page = written(replace(study, kinds={}))
    assert 'id="newcomers"' not in page
    assert "newcomers" not in metrics
