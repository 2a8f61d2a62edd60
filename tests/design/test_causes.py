"""Why attempts are lost, and what is said of a level that cannot be won."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
from countdown import Countdown
from designer import made_up_forecaster

import levelcast
from levelcast.design.curves import limit_curve
from levelcast.forecast.causes import CANNOT_BE_WON, loss_shares, with_zero_rates
from levelcast.forecast.forecaster import Estimate
from levelcast.games.capabilities import Findings
from levelcast.games.registry import load_game

GAME, FILES = load_game("match3"), Path(__file__).parents[1] / "cli/level_files"
NO_EXIT, NO_STAR = (GAME.load_level(FILES / f"{name}.yaml") for name in ("no-exit", "no-star"))
BOARD = "board: |\n" + "  . . . . . .\n" * 6


def level_with(goals):
    return GAME.parse_level("level", f"moves: 3\ncolours: 5\ngoals: {goals}\n{BOARD}")


@pytest.fixture(scope="module")
def calibrated(tmp_path_factory):
    return levelcast.load_forecaster(made_up_forecaster(tmp_path_factory.mktemp("forecaster")))


@pytest.fixture(params=["calibrated", "reference"])
def forecaster(request, calibrated):
    return calibrated if request.param == "calibrated" else levelcast.load_forecaster()


def test_each_loss_has_one_cause_in_the_games_own_terms():
    endings = ["won", *["out_of_moves"] * 4, "hazard", "low_score", "no_legal_move", "gave_up"]
    table = pd.DataFrame({"ending": endings, "won": [True] + [False] * 8})
    others = {"no_legal_move": 1 / 8, "gave_up": 1 / 8}
    named = table.assign(unmet_goal=["", "jelly", "jelly", "jelly", "red", "red", "", "red", "red"])
    assert loss_shares(GAME, named) == others | {
        "jelly_goal": 3 / 8,
        "red_goal": 1 / 8,
        "bomb": 1 / 8,
        "first_star": 1 / 8,
    }
    plain = {"out_of_moves": 1 / 2, "hazard": 1 / 8, "low_score": 1 / 8}
    assert loss_shares(Countdown(), table) == others | plain
    assert loss_shares(GAME, named[:1]) == {}


def test_the_goal_furthest_from_done_is_named(forecaster):
    found = levelcast.forecast_level(level_with("{blue: 3, red: 900}"), forecaster, attempts=40)
    assert next(iter(found.losses)) == "red_goal"
    assert sum(found.losses.values()) == pytest.approx(1)


def test_a_first_star_out_of_reach_is_named(forecaster):
    assert "first star" in GAME.check(NO_STAR).warnings[0]
    longer = replace(NO_STAR, move_limit=8)  # in which any player meets the goal
    found = levelcast.forecast_level(longer, forecaster, attempts=40)
    assert (found.agent_rate, next(iter(found.losses))) == (0, "first_star")
    assert "first star" in found.warnings[0]


def test_a_level_that_cannot_be_won_is_at_zero_everywhere(forecaster):
    found = levelcast.forecast_level(NO_EXIT, forecaster, attempts=20)
    change = levelcast.compare_levels(
        NO_EXIT, replace(NO_EXIT, move_limit=3), forecaster, attempts=20
    )
    tuning = levelcast.tune_level(NO_EXIT, forecaster, 0.3)
    for each in (found, change.a, change.b, tuning):
        assert (each.rate, each.low, each.high) == (0, 0, 0)
        assert each.warnings[0].startswith(f"{CANNOT_BE_WON}A1: an ingredient")
    assert (set(found.cohorts.values()), found.attempts_per_win) == ({Estimate(0, 0, 0)}, None)
    assert (change.low, change.difference, change.high) == (0, 0, 0)
    assert (tuning.unwinnable, tuning.reachable, tuning.suggestions) == (True, False, [])
    assert tuning.level == NO_EXIT
    assert set(limit_curve(forecaster, NO_EXIT, attempts=8).overall) == {Estimate(0, 0, 0)}


def test_first_players_do_not_move_a_proof(calibrated):
    found = levelcast.forecast_level(NO_EXIT, calibrated, attempts=8, first_players=(3, 9, 5))
    assert (found.high, "another version" in found.warnings[-1]) == (0, True)


def test_a_win_overrules_the_check(calibrated, monkeypatch):
    monkeypatch.setattr(type(GAME), "check", lambda *_: Findings(["a false alarm"]))
    found = levelcast.forecast_level(level_with("{blue: 3}"), calibrated, attempts=20)
    assert (found.rate > 0.1, found.warnings[0]) == (True, "a false alarm")


def test_a_fault_that_more_moves_mend_is_tuned_away(tmp_path):
    game, rows = load_game("rush_hour"), [". . . . . ."] * 2
    board = "\n  ".join([*rows, "R R . A . .", ". . . A . .", *rows])
    level = game.parse_level("jam", f"format: 1\ngame: rush_hour\nmoves: 1\nboard: |\n  {board}")
    forecaster = levelcast.load_forecaster(made_up_forecaster(tmp_path, game, temperature=1))
    tuning = levelcast.tune_level(level, forecaster, 0.3)
    assert (tuning.before, tuning.unwinnable) == (Estimate(0, 0, 0), False)
    assert (tuning.moves > 1, tuning.rate > 0.1) == (True, True)


def test_a_table_of_forecasts_gets_its_zeros_and_their_cause():
    rows = pd.DataFrame({"level": ["a", "b"], "rate": 0.2, "low": 0.1, "high": 0.3})
    found = with_zero_rates(rows.assign(warnings=[["kept"], ["dropped"]]), {"b": ["no exit"]})
    assert found.to_numpy().tolist() == [
        ["a", 0.2, 0.1, 0.3, ["kept"]],
        ["b", 0, 0, 0, [f"{CANNOT_BE_WON}no exit"]],
    ]
