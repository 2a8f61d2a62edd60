"""A forecast is worked out once, and again whenever anything that it depends on has changed."""

import json
import os
from pathlib import Path

import pytest
from countdown import Countdown
from designer import made_up_forecaster
from typer.testing import CliRunner

from levelcast import forecast_level, load_forecaster, load_level
from levelcast.cli.app import app
from levelcast.core import workers
from levelcast.forecast import cache
from levelcast.forecast.cache import ForecastCache
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.match3.engine import turn

LEVEL = "moves: 6\ncolours: 4\ngoals: {blue: 14}\nboard: |\n" + "  . . . . . .\n" * 6


@pytest.fixture(scope="module")
def forecaster(tmp_path_factory):
    return made_up_forecaster(tmp_path_factory.mktemp("forecaster"))


@pytest.fixture
def run(forecaster, tmp_path, monkeypatch):
    """Gives what a command printed, and whether any agent played for it."""
    monkeypatch.chdir(tmp_path)
    Path("a.yaml").write_text(LEVEL)
    plays, simulate = [], Forecaster._simulate
    monkeypatch.setattr(Forecaster, "_simulate", lambda *it: plays.append(1) or simulate(*it))

    def invoke(*words, folder=forecaster):
        plays.clear()
        result = CliRunner().invoke(app, [*words, "--forecaster", str(folder)])
        assert result.exit_code == 0, result.output
        return result.stdout, bool(plays)

    return invoke


def kept():
    return list(Path(os.environ[cache.CACHE_VARIABLE]).glob("*"))


@pytest.mark.parametrize("form", [[], ["--json"]])
@pytest.mark.parametrize("command", [["forecast", "a.yaml"], ["compare", "a.yaml", "b.yaml"]])
def test_a_second_run_prints_the_same_and_plays_nothing(run, command, form):
    Path("b.yaml").write_text(LEVEL.replace("14", "20"))
    printed, played = run(*command, *form)
    assert played
    assert run(*command, *form) == (printed, False)


@pytest.mark.parametrize(
    "option",
    ["--seed=1", "--attempts=30", "--booster=striped", "--group=ice", "--position=2"],
)
def test_any_option_that_counts_is_another_forecast(run, option):
    run("forecast", "a.yaml")
    assert run("forecast", "a.yaml", option)[1]


def test_an_edit_of_the_level_or_of_a_table_is_another_forecast(run):
    def rate(level, wins):
        Path("a.yaml").write_text(level)
        Path("first.csv").write_text(f"level,attempts,wins\na,400,{wins}\n")
        return json.loads(run("forecast", "a.yaml", "--players=first.csv", "--json")[0])[0]["rate"]

    assert rate(LEVEL.replace("14", "24"), 40) < rate(LEVEL, 40) < rate(LEVEL, 360)


def test_another_forecaster_or_other_code_is_another_forecast(run, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_PACKAGE", tmp_path)
    run("forecast", "a.yaml")
    assert run("forecast", "a.yaml", folder=made_up_forecaster(tmp_path / "x", temperature=1))[1]
    run("forecast", "a.yaml")
    Path("rules.py").write_text("EDITED = True\n")
    assert run("forecast", "a.yaml")[1]


def test_a_damaged_or_unwritable_cache_only_costs_time(run, monkeypatch):
    printed, _ = run("forecast", "a.yaml")
    kept()[0].write_text('[{"lev')
    assert run("forecast", "a.yaml") == (printed, True)
    monkeypatch.setenv(cache.CACHE_VARIABLE, "a.yaml/cannot")
    assert run("forecast", "a.yaml") == (printed, True)


def test_old_forecasts_are_dropped_and_other_files_stay(run):
    run("forecast", "a.yaml")
    (old,), other = kept(), kept()[0].with_name("notes.txt")
    other.touch()
    for file in (old, other):
        os.utime(file, (0, 0))
    run("forecast", "a.yaml", "--seed=1")
    assert (old.exists(), other.exists(), len(kept())) == (False, True, 2)


def test_nothing_is_kept_of_a_studios_own_game_or_from_python(forecaster, tmp_path):
    own = Forecaster.load(made_up_forecaster(tmp_path, Countdown()), Countdown())
    assert [ForecastCache(own).remembered("key", lambda n=n: n) for n in (1, 2)] == [1, 2]
    (tmp_path / "a.yaml").write_text(LEVEL)
    forecast_level(load_level(tmp_path / "a.yaml"), load_forecaster(forecaster))
    assert not kept()


def test_processes_give_the_same_forecasts_and_keep_them(run, monkeypatch):
    for blue in range(10, 26):
        Path(f"{blue}.yaml").write_text(LEVEL.replace("14", str(blue)))
    monkeypatch.setenv("LEVELCAST_THREADS", "2")
    forked, _ = run("forecast", ".", "--json")
    assert len(kept()) == 17
    monkeypatch.setenv("LEVELCAST_THREADS", "1")
    assert run("forecast", ".", "--json") == (forked, False)
    monkeypatch.setenv(cache.CACHE_VARIABLE, "elsewhere")
    assert run("forecast", ".", "--json") == (forked, True)


@pytest.mark.parametrize("player", [["--agent", "typical"], []])
def test_a_first_run_compiles_on_two_cores_and_gives_the_same(run, forecaster, monkeypatch, player):
    words = ["forecast", "a.yaml", "--json", *(player or ["--forecaster", str(forecaster)])]
    usual = CliRunner().invoke(app, words).stdout
    assert turn.is_compiled()
    pools, processes = [], workers.processes
    monkeypatch.setattr(workers, "processes", lambda *it: pools.append(1) or processes(*it))
    monkeypatch.setattr(turn, "is_compiled", lambda: False)
    monkeypatch.setenv("LEVELCAST_THREADS", "2")
    monkeypatch.setenv(cache.CACHE_VARIABLE, "elsewhere")
    assert (CliRunner().invoke(app, words).stdout, pools) == (usual, [1])
    assert json.loads(usual)[0]["attempts"]
