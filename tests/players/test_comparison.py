import json

import numpy as np
import pandas as pd
import pytest
from made_up_study import folds_of, hold_out_last, players_table, simulation_table
from scipy.special import expit, logit

from levelcast.core.files import write_json
from levelcast.forecast.scores import Task
from levelcast.pipeline.job import Job
from levelcast.pipeline.players import comparison_of
from levelcast.players.comparison import (
    Cohort,
    WinCounts,
    binomial_glm,
    forecast_split,
    headline,
    log_regression,
    measure_errors,
    prune,
    with_outcomes,
)
from levelcast.telemetry.tables import write_table

LEVELS = [f"level{number}" for number in range(60)]
WEAK, STRONG, OTHER = np.random.default_rng(0).integers(
    [[2], [30], [2]], [[40], [90], [90]], (3, 60)
)


def players_at(rates):
    wins = dict(zip(LEVELS, np.multiply(rates, 1000), strict=False))
    return players_table(wins, 1000).set_index("level")


def counts_of(**wins):
    table = pd.DataFrame(wins, dtype=float)
    return WinCounts(table.set_axis(LEVELS[: len(table)]), 100)


def team_of(pooled, **agents):
    def played(name, wins, first=0):
        table = simulation_table(dict(zip(LEVELS, wins, strict=False)))
        return table.assign(agent=name, attempt=table["attempt"] + first)

    single = [played("pooled", pooled, 100 * turn) for turn in range(len(agents))]
    return pd.concat(single + [played(*each) for each in agents.items()], ignore_index=True)


def task_of(players):
    return Task("main", players.iloc[:40], LEVELS[40:])


def test_a_power_law_is_recovered_and_lost_levels_get_the_mean_of_their_logarithms():
    counts = counts_of(a=[4, 16, 64, 0, 0, 36, 0])
    forecast = log_regression(counts, players_at([0.1, 0.2, 0.4, 0.01, 0.04]))
    assert list(forecast[-2:]) == pytest.approx([0.3, 0.02])


def test_the_line_reads_half_a_win_if_no_training_level_was_lost():
    forecast = log_regression(counts_of(a=[10, 20, 40, 0]), players_at([0.1, 0.2, 0.4]))
    assert forecast.iloc[-1] == pytest.approx(0.005)


def test_the_glm_recovers_planted_log_odds():
    rates = expit(0.7 * logit((WEAK + 0.5) / 101) - 0.2 * logit((STRONG + 0.5) / 101) + 0.3)
    forecast = binomial_glm(counts_of(a=WEAK, b=STRONG), players_at(rates[:40]))
    assert list(forecast) == pytest.approx(rates)


def test_an_irrelevant_agent_and_a_copy_are_pruned():
    noise = np.exp(np.random.default_rng(1).normal(0, 0.05, 60))
    players = players_at(np.sqrt(WEAK * STRONG) / 100 * noise)
    counts = counts_of(weak=WEAK, other=OTHER, strong=STRONG, copy=WEAK)
    assert prune(counts, players).agents == ["weak", "strong"]


def test_errors_match_a_worked_example():
    rows = pd.DataFrame({"observed": [0.1, 0.2, 0.3, 0.4]})
    rows = rows.assign(team=[0.2, 0.2, 0.3, 0.3], single=[0.3, 0.3, 0.2, 0.4])
    errors = measure_errors(rows, "team", "rate", 1, ["single"])
    values = [errors[key]["value"] for key in ("mae", "mse", "adjusted_r2")]
    assert values == pytest.approx([0.05, 0.005, 1 - 0.4 * 3 / 2])
    assert errors["gain_over"]["single"]["share"] == pytest.approx(0.5)


def test_the_interval_of_a_gain_matches_the_delta_method_when_levels_are_many():
    random = np.random.default_rng(0)
    theirs = random.exponential(0.1, 200)
    ours = theirs * random.uniform(0.2, 1.2, 200)
    rows = pd.DataFrame({"observed": 0.0, "team": ours, "single": theirs})
    gain = measure_errors(rows, "team", "rate", 1, ["single"])["gain_over"]["single"]
    ratio = ours.sum() / theirs.sum()
    half_width = 1.96 * np.std(ours - ratio * theirs) / theirs.mean() / np.sqrt(200)
    expected = [1 - ratio - half_width, 1 - ratio + half_width]
    assert [gain["share_low"], gain["share_high"]] == pytest.approx(expected, abs=0.006)


def test_cohorts_are_weighted_and_held_out_outcomes_change_nothing():
    def forecast(held_out_factor):
        factor = np.where(np.arange(60) < 40, 0.01, 0.01 * held_out_factor)
        cohorts = [
            Cohort("weak", 0.25, 0.5, players_at(WEAK * factor)),
            Cohort("strong", 0.75, 0.5, players_at(STRONG * factor)),
        ]
        task = task_of(players_at((WEAK + STRONG) / 200))
        return forecast_split(task, team_of(OTHER, weak=WEAK, strong=STRONG), 100, cohorts).rates

    rates = forecast(1)
    assert list(rates["by_players"]) == pytest.approx((WEAK + 3 * STRONG)[40:] / 400)
    assert list(rates["by_attempts"]) == pytest.approx((WEAK + STRONG)[40:] / 200)
    pd.testing.assert_frame_equal(rates, forecast(0.1))


def test_copies_of_the_single_policy_gain_nothing():
    players = players_at((WEAK + STRONG) / 200)
    rates = forecast_split(task_of(players), team_of(WEAK, a=WEAK, b=WEAK), 100).rates
    errors = measure_errors(
        with_outcomes(rates, players), "joint", "log", 2, ["single", "single_long"]
    )
    assert errors["mae"]["value"] > 0.05
    assert [gain["share"] for gain in errors["gain_over"].values()] == pytest.approx([0, 0])


def compared(folder, splits, count, changed=()):
    """Two cohorts, whose names differ between splits, and no strategies."""
    weak, strong = WEAK[:count], STRONG[:count]
    players = players_at((weak + strong) / 200).reset_index()
    players.loc[0, "players"] = 3
    write_table(players, folder / "tables/rates.parquet")
    write_json(folder / "splits.json", {name: vars(split) for name, split in splits.items()})
    for split in splits:
        wins = {f"weak-{split}": weak, "strong": strong}
        cohorts = [{"name": name, "share": 0.5, "attempt_share": 0.5} for name in wins]
        groups = {"lack": None, "cohorts": cohorts, "changed_levels": list(changed)}
        write_json(folder / f"groups/{split}/cohorts.json", groups)
        rates = pd.concat(players_at(each / 100).assign(cohort=name) for name, each in wins.items())
        write_table(rates.reset_index(), folder / f"groups/{split}/rates.parquet")
        write_table(team_of(strong, **wins), folder / f"cohorts/{split}/0.parquet")
        write_table(pd.DataFrame(), folder / f"strategies/{split}/0.parquet")
    found = {"tables": "tables", "splits": "*.json", "groups": "groups/*", "shards": "*/*/0.*"}
    inputs = {name: list(map(str, folder.glob(pattern))) for name, pattern in found.items()}
    params = {"forecast": {"fewest_players": 10}, "players": {"attempts": 100}}
    job = Job({"wildcards": {}, "params": params, "inputs": inputs}, folder / "draft")
    return json.loads(json.dumps(comparison_of(job), allow_nan=False))


def test_a_planted_gain_is_found_over_folds_without_provisional_or_changed_levels(tmp_path):
    comparison = compared(tmp_path, folds_of(LEVELS, 2), 60, changed=["level7"])
    summary, cohorts = headline(comparison), comparison["cohorts"]["cohorts"]
    assert summary["cohorts"]["all"]["levels"] == 58
    gain = summary["cohorts"]["all"]["over_single_long"]
    assert [gain["share_low"], gain["share"], gain["share_high"]] == pytest.approx([1, 1, 1])
    assert gain["p"] < 0.001
    levels = {name: errors["log"]["agent"]["levels"] for name, errors in cohorts.items()}
    assert levels == {"weak-fold0": 29, "weak-fold1": 29, "strong": 58}
    assert "No agent" in summary["strategies"]["lack"]


def test_too_few_levels_give_null_figures(tmp_path):
    comparison = compared(tmp_path, hold_out_last(LEVELS[:6], 3), 6)
    assert set(comparison["cohorts"]["errors"]["log"]["all"].values()) == {None}
    assert headline(comparison)["cohorts"]["won"]["over_single"] is None
