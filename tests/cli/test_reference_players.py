"""The designer's commands with no study and no forecaster. Nothing here needs a given strength."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest
from designer import made_up_forecaster
from scipy.stats import binomtest
from typer.testing import CliRunner

import levelcast
from levelcast.cli.app import app
from levelcast.core.errors import LevelcastError
from levelcast.design.curves import limit_curve
from levelcast.design.packs import STEEP_DROP, spikes
from levelcast.design.tuning import Locks
from levelcast.forecast.reference_rate import reference_warning, with_wilson_interval
from levelcast.games.registry import load_game

FILES = Path(__file__).with_name("level_files")
LEVEL = "moves: 4\ncolours: 5\ngoals: {{blue: {}}}\nboard: |\n" + "  . . . . . .\n" * 6
SAID = "not a calibrated forecast"


@pytest.fixture(autouse=True)
def desk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, goal in {"fair": 14, "never": 900}.items():
        Path(f"{name}.yaml").write_text(LEVEL.format(goal))


def run(*words):
    words, wide = list(map(str, words)), {"COLUMNS": "200"}
    return CliRunner().invoke(app, words, env=wide, catch_exceptions=False)


def answer(*words):
    return json.loads(run(*words, "--json").stdout)


def test_the_interval_is_wilsons():
    for wins in (0, 1, 20, 50):
        _, low, high = with_wilson_interval(np.array(wins / 50), 50)
        assert (low, high) == pytest.approx(binomtest(wins, 50).proportion_ci(method="wilson"))


def test_a_forecast_is_the_typical_players_own_rate_beside_the_others():
    (row,) = answer("forecast", "fair.yaml", "--attempts", 80)
    assert (row["agent"], row["calibrated"], row["attempts"]) == ("typical", False, 80)
    assert 0 < row["low"] < row["rate"] == row["agent_rate"] < row["high"] < 1
    assert (list(row["cohorts"]), row["losses"]) == (["novice", "expert"], {"blue_goal": 1})
    assert row["warnings"] == [reference_warning("typical")]
    assert (
        levelcast.forecast_level(levelcast.load_level("fair.yaml"), attempts=80).rate == row["rate"]
    )


def test_every_output_says_once_what_the_rate_is_and_survives_a_rate_of_zero():
    result = run("forecast", ".", "--attempts", 40, "--html", "a.html", "--csv", "a.csv")
    assert (result.stdout.count(SAID), result.stderr) == (1, "")
    page = Path("a.html").read_text(encoding="utf-8")
    assert (page.count(SAID), "blue goal 100%" in page) == (1, True)
    _, never = csv.DictReader(Path("a.csv").read_text(encoding="utf-8-sig").splitlines())
    assert (never["rate"], never["attempts_per_win"], never["lost_to_blue_goal"]) == (
        "0.0",
        "",
        "1.0",
    )
    assert float(never["high"]) > 0  # nothing proves that it cannot be won
    assert SAID in never["warnings"]
    assert run("compare", "fair.yaml", "never.yaml", "--attempts", 40).stdout.count(SAID) == 1
    assert run("tune", "never.yaml", "--target", "30%", "--moves", "3-4").stdout.count(SAID) == 1


def test_tuning_brings_the_chosen_player_near_the_target():
    level = levelcast.load_level("fair.yaml")
    tuning = levelcast.tune_level(level, "expert", 0.8, edits=False)
    assert (tuning.agent, tuning.calibrated, tuning.limit_reaches) == ("expert", False, True)
    assert tuning.rate == pytest.approx(0.8, abs=0.15)
    change = levelcast.compare_levels(level, tuning.level, "expert")
    assert change.b.rate == pytest.approx(tuning.rate, abs=0.08)
    assert list(change.a.cohorts) == ["novice", "typical"]
    with pytest.raises(LevelcastError, match="no pass rate to aim at"):
        levelcast.tune_level(level, 0.3)


def test_a_study_lends_its_forecaster_once_it_is_built_and_never_falls_back():
    forecast = ("forecast", "fair.yaml", "--attempts", 8)
    Path("params.yaml").write_text("study: ours\n")
    assert "no results/ours/forecaster yet" in run(*forecast).stderr
    folder = made_up_forecaster(Path("results/ours"))
    assert answer(*forecast)[0]["calibrated"]
    assert answer(*forecast, "--agent", "novice")[0]["agent"] == "novice"
    (folder / "manifest.json").unlink()
    with pytest.raises(LevelcastError, match="not a forecaster"):
        run(*forecast)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--forecaster", "nowhere"], "no such forecaster"),
        (["--forecaster", ".", "--agent", "expert"], "--agent: cannot be used with --forecaster"),
        (["--agent", "greedy"], "no reference player 'greedy'. Use one of novice"),
        (["--group", "ice"], "--group: the reference player has no calibration"),
        (["--position", "3"], "--position: .* no calibration"),
        (["--players", "first.csv"], "--players: .* no calibration"),
    ],
)
def test_what_cannot_be_done_is_refused(words, message):
    with pytest.raises(LevelcastError, match=message):
        run("forecast", "fair.yaml", *words)


@pytest.mark.parametrize("given", [{"group": "ice"}, {"first_players": (1, 2, 2)}])
def test_the_library_refuses_what_needs_a_calibration(given):
    level, forecaster = levelcast.load_level("fair.yaml"), levelcast.load_forecaster()
    with pytest.raises(LevelcastError, match=f"{next(iter(given))}: .* no calibration"):
        levelcast.forecast_level(level, forecaster, attempts=4, **given)


def test_another_game_needs_a_forecaster():
    other = FILES / "rush-notation.txt"
    with pytest.raises(LevelcastError, match="rush_hour has no reference players"):
        run("forecast", other)
    refused, played = answer("forecast", other, "fair.yaml", "--attempts", 4)
    assert ("is a rush_hour level" in refused["error"], played["attempts"]) == (True, 4)


def test_a_mere_dip_between_narrow_intervals_is_no_spike():
    def run_around(rate):
        return [(each - 0.03, each + 0.03) for each in (0.6, 0.6, rate, 0.6, 0.6)]

    assert [spikes(run_around(it), STEEP_DROP)[2] for it in (0.45, 0.2)] == [False, True]


def test_tuning_does_not_warn_of_the_first_star_that_it_has_just_set():
    Path("easy.yaml").write_text(LEVEL.format(1).replace("moves: 4", "moves: 12"))
    level, locks = levelcast.load_level("easy.yaml"), Locks(moves=(12, 12))
    tunings = [levelcast.tune_level(level, None, 0.99, locks=locks, seed=n) for n in range(5)]
    assert 0.95 < min(each.rate for each in tunings) < 1  # so it does lose a few attempts
    assert all(each.warnings == [reference_warning("typical")] for each in tunings)


def test_stars_for_the_huge_scores_of_few_colours_can_be_saved_and_pass_the_check():
    game = load_game("match3")
    level = game.parse_level("two", LEVEL.format(9).replace("colours: 5", "colours: 2"))
    text = game.level_text(game.with_stars(level, (25_000_000, 10**9 + 1, 2 * 10**9)))
    Path("two.yaml").write_text(text)
    assert levelcast.load_level("two.yaml").stars == (25_000_000, 10**9, 10**9)
    assert answer("check", "two.yaml")[0]["warnings"] == []


def test_a_comparison_is_unsure_where_every_pair_of_attempts_ends_alike():
    for name, goal in {"sure": 1, "nor": 901}.items():
        Path(f"{name}.yaml").write_text(LEVEL.format(goal))
    once = answer("compare", "sure.yaml", "never.yaml", "--attempts", 1)
    assert (once["difference"], once["low"], once["high"]) == pytest.approx((-1, -1, 0.7335), 1e-3)
    unwon = answer("compare", "nor.yaml", "never.yaml", "--attempts", 98)
    assert (unwon["low"], unwon["high"]) == pytest.approx((-0.0277, 0.0277), abs=1e-4)
    same = answer("compare", "fair.yaml", "fair.yaml", "--attempts", 20)
    assert (same["low"], same["high"]) == (0, 0)


def test_a_score_levels_curve_counts_the_specials_that_fire_after_the_last_move():
    game, forecaster = load_game("match3"), levelcast.load_forecaster()
    board = "\n".join(f"  {row}" for row in ["@ . . . . . @", *[". . . . . . ."] * 5])
    level = game.parse_level(
        "a", f"moves: 8\ncolours: 5\ngoals: {{score: 12000}}\nboard: |\n{board}"
    )
    played = forecaster.forecast(game.with_move_limit(level, 2)).rate
    assert 0.2 < played < 0.9
    assert limit_curve(forecaster, level, cohorts=False).rates[1] == pytest.approx(played, abs=0.1)
