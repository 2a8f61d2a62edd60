"""Spikes, profiles and comparisons, and the API through which a notebook reaches them."""

import dataclasses
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from designer import made_up_forecaster
from drawn import level_of

import levelcast
from levelcast.design.comparison import resampled_rates
from levelcast.design.curves import limit_curve
from levelcast.design.packs import flags, spikes
from levelcast.forecast.manifest import Cohort, Manifest
from levelcast.games.registry import load_game

ROOT = Path(__file__).parents[2]
LEVEL = "moves: 6\ncolours: 4\ngoals: {blue: 20}\nboard: |\n" + "  . . . . . .\n" * 6


@pytest.fixture(scope="module")
def forecaster(tmp_path_factory):
    return levelcast.load_forecaster(made_up_forecaster(tmp_path_factory.mktemp("forecaster")))


@pytest.fixture
def level(tmp_path):
    (tmp_path / "small.yaml").write_text(LEVEL)
    return levelcast.load_level(tmp_path / "small.yaml")


def test_threads_change_neither_a_forecast_nor_a_curve(forecaster, level):
    one, three = (replace(forecaster, threads=count) for count in (1, 3))
    assert one.forecast(level, attempts=450) == three.forecast(level, attempts=450)
    assert limit_curve(one, level, attempts=450) == limit_curve(three, level, attempts=450)


@pytest.mark.parametrize(
    ("rates", "half_width", "expected"),
    [
        ([60, 60, 30, 60, 60], 10, [2]),
        ([60, 60, 30, 60, 60], 20, []),  # the intervals overlap
        ([60, 60, 30, 30, 60, 60], 10, [2, 3]),
        ([30, 30, 90, 30, 30], 10, []),  # a breather makes no spike of the others
        ([80, 70, 60, 50, 40, 30], 10, []),
        ([80, 20], 10, []),  # one neighbour is no run
    ],
)
def test_a_spike_is_clearly_harder_than_its_neighbours(rates, half_width, expected):
    found = spikes([(rate - half_width, rate + half_width) for rate in rates])
    assert np.flatnonzero(found).tolist() == expected


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ([85, 84, 69, 5, 6, 5, 70, 62, 60], [3, 4, 5]),
        ([80, 80, 5, 5, 5, 5, 5, 80, 80], [2, 3, 4, 5, 6]),
        ([5, 5, 5, 60, 60, 60], [0, 1, 2]),
        ([60, 60, 5, 60, 60], []),  # one level is a spike
        ([30, 30, 90, 90, 30, 30], []),  # breathers make no wall of the others
        ([60, 45, 30] * 3, []),  # nor does a saw-tooth
        ([90, 80, 70, 60, 50, 40, 30], []),  # or a steady climb
    ],
)
def test_a_wall_is_a_run_of_levels_far_harder_than_those_around_it(rates, expected):
    found = flags([{"low": it - 3, "high": it + 3, "calibrated": True} for it in rates])
    assert [at for at, it in enumerate(found) if it["wall"] and it["spike"]] == expected


def test_near_misses_are_the_losses_within_two_candies_of_twenty(forecaster, level):
    played = forecaster.play(level)[forecaster.manifest.agents[0].name]
    short = [round(20 * row.goals_left) for row in played.itertuples() if not row.won]
    found = levelcast.forecast_level(level, forecaster)
    assert 0 < found.near_misses == sum(candies <= 2 for candies in short) / len(short)
    assert found.rate == forecaster.forecast(level).rate


def test_a_resampled_rate_is_the_forecast_from_that_sample(forecaster, level):
    tables = forecaster.play(level, attempts=40)
    first = {
        name: table.iloc[np.random.default_rng(0).integers(len(table), size=len(table))]
        for name, table in tables.items()
    }
    rates = resampled_rates(forecaster, level, tables)
    assert rates[0] == pytest.approx(forecaster.conclude(level, first).rate)
    assert rates.std() > 0


def test_shared_seeds_show_what_one_move_is_worth(forecaster, level):
    longer = replace(level, id="longer", move_limit=7)
    found = levelcast.compare_levels(level, longer, forecaster)
    assert 0 < found.low < found.difference < found.high
    assert found.a == forecaster.forecast(level)
    copy = levelcast.compare_levels(level, replace(level, id="copy"), forecaster, attempts=40)
    assert (copy.difference, copy.low, copy.high) == (0, 0, 0)


def test_rush_hour_is_forecast_and_compared_by_its_own_forecaster(forecaster, tmp_path):
    rows = [". . A . . ."] * 2 + [". . A R R ."] + [". . B . . ."] * 3  # the only legal move wins
    text = "format: 1\ngame: rush_hour\nmoves: 1\nboard: |\n  " + "\n  ".join(rows)
    (tmp_path / "sure.yaml").write_text(text)
    sure = levelcast.load_level(tmp_path / "sure.yaml")
    own = levelcast.load_forecaster(made_up_forecaster(tmp_path, load_game("rush_hour")))
    found = levelcast.forecast_level(sure, own)
    assert (found.agent_rate, found.near_misses, found.shuffles) == (1, None, 0)
    assert levelcast.compare_levels(sure, replace(sure, move_limit=2), own).difference == 0
    with pytest.raises(levelcast.LevelcastError, match="is a rush_hour level"):
        levelcast.forecast_level(sure, forecaster)


def test_the_api_says_when_it_is_given_a_path_for_a_level(forecaster):
    with pytest.raises(levelcast.LevelcastError, match="load_level"):
        levelcast.forecast_level("small.yaml", forecaster)


def test_the_manuals_examples_run(forecaster, tmp_path, monkeypatch):
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/design.md").read_text(), re.S)
    shutil.copytree(forecaster.folder, tmp_path / "results/demo/forecaster")
    (tmp_path / "levels").mkdir()
    (tmp_path / "levels/02-jelly-heart.yaml").write_text(LEVEL)  # a quicker level in its place
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(examples), names)
    assert len(names["attempts"]) == 100
    assert names["forecast"].low < names["forecast"].rate < names["forecast"].high
    assert names["tuning"].level.move_limit == names["tuning"].moves
    assert names["change"].a.rate == names["forecast"].rate
    assert names["terminated"].shape == (256,)


def _asking_for(blue, folder):
    board = "  . . . . . .\n" * 6
    (file := folder / "a.yaml").write_text(
        f"moves: 6\ncolours: 4\ngoals: {{blue: {blue}}}\nboard: |\n{board}"
    )
    return levelcast.load_level(file)


def test_a_forecast_stops_early_only_at_a_level_that_is_proved_unwinnable(tmp_path):
    own = levelcast.load_forecaster(made_up_forecaster(tmp_path))
    assert own.forecast(_asking_for(900, tmp_path)).attempts == 200
    unwinnable = level_of(". . . .\n" * 4, goals={"popcorn": 3}, moves=5)
    early = own.forecast(unwinnable)
    assert (early.attempts, early.high) == (40, 0)
    assert not any("wider" in warning for warning in early.warnings)
    assert own.forecast(unwinnable, attempts=200).attempts == 200


@pytest.mark.parametrize(
    ("predictor", "is_read"),
    [("wins", False), ("margin", False), ("overtime", True), ("moves_needed", True)],
)
def test_moves_past_the_limit_are_played_only_if_the_forecast_reads_them(
    tmp_path, monkeypatch, predictor, is_read
):
    usual = levelcast.load_forecaster(made_up_forecaster(tmp_path))
    strong = usual.manifest.cohorts["strong"].model_dump()
    strong["calibration"]["terms"][0]["name"] = f"play:bot:{predictor}"
    strong["calibration"]["seen"][f"play:bot:{predictor}"] = (-9, 9)
    manifest = usual.manifest.model_copy(update={"cohorts": {"strong": Cohort(**strong)}})
    own, level = dataclasses.replace(usual, manifest=manifest), _asking_for(30, tmp_path)
    assert (own.play(level)["bot"]["goals_met_at"].max() > level.move_limit) == is_read
    forecast = own.forecast(level)
    monkeypatch.setattr(Manifest, "reads_overtime", lambda *_: True)
    assert own.forecast(level) == forecast
