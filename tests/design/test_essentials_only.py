"""The designer's tools on a game that has only the essentials, and its own level files."""

import json
from dataclasses import replace
from pathlib import Path

import pytest
from countdown import Countdown, Pile
from designer import made_up_forecaster
from own_games import copy_example
from starlette.testclient import TestClient
from typer.testing import CliRunner

import levelcast
from levelcast.cli.app import app
from levelcast.design.curves import limit_curve
from levelcast.design.tuning import CUT_SHORT_WARNING, Locks, tune
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.registry import usual_game
from levelcast.studio.app import create_app


class Limited(Countdown):
    most_moves = 30

    def with_move_limit(self, level, limit):
        return replace(level, move_limit=limit)


class Greedy:
    """Blind to the moves left, so an attempt cut short is the attempt at a lower limit."""

    def choose(self, batch, moves, seeds):
        return moves.counts.astype("int32") - 1


def greedy_forecaster(folder, game):
    forecaster = Forecaster.load(made_up_forecaster(folder, game), game)
    return replace(forecaster, agents={"bot": Greedy()})


@pytest.mark.parametrize(("game", "longest"), [(Countdown(), 5), (Limited(), 15)])
def test_the_curve_is_the_forecast_at_each_limit_that_can_be_judged(tmp_path, game, longest):
    forecaster = greedy_forecaster(tmp_path, game)
    curve = limit_curve(forecaster, Pile("pile", 11, 5))
    played = [forecaster.forecast(Pile("pile", 11, limit)).rate for limit in curve.moves]
    assert curve.moves == list(range(1, longest + 1))
    assert curve.rates == pytest.approx(played)
    assert len(set(played)) >= 3


def test_a_lower_limit_is_found_and_its_assumption_named(tmp_path):
    forecaster, level = greedy_forecaster(tmp_path, Countdown()), Pile("pile", 11, 9)
    target = forecaster.forecast(Pile("pile", 11, 4)).rate
    tuning = tune(forecaster, level, target)
    assert (tuning.moves, tuning.reachable, tuning.level) == (4, True, level)
    assert tuning.rate == pytest.approx(target, abs=0.12)
    assert CUT_SHORT_WARNING in tuning.warnings


def test_a_higher_limit_needs_the_games_help(tmp_path):
    level, plain = Pile("pile", 11, 3), greedy_forecaster(tmp_path / "a", Countdown())
    tuning = tune(plain, level, 0.9)
    assert (tuning.moves, tuning.reachable) == (3, False)
    assert tuning.unsupported[0] == "tuning to a higher limit (needs MoveLimit)"
    with pytest.raises(levelcast.LevelcastError, match="above the level's own 3 needs the MoveL"):
        tune(plain, level, 0.9, locks=Locks(moves=(3, 8)))
    raised = tune(greedy_forecaster(tmp_path / "b", Limited()), level, 0.9)
    assert (raised.moves, raised.level.move_limit, raised.reachable) == (5, 5, True)
    assert CUT_SHORT_WARNING not in raised.warnings


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """A designer's folder, whose settings define the game and leave the forecaster to choose it."""
    monkeypatch.chdir(copy_example("flood", tmp_path))
    made_up_forecaster(tmp_path, usual_game())
    Path("params.yaml").write_text(Path("params.yaml").read_text().replace("game: flood\n", ""))
    Path("levels/island.flood").write_text("4\n12\n34\n")
    Path("levels/pond.flood").write_text("6\n???\n???\n???\n")
    return tmp_path


def run(*arguments):
    result = CliRunner().invoke(app, [*arguments, "--json"], catch_exceptions=False)
    return json.loads(result.stdout), result.exit_code


def test_the_commands_read_the_forecasters_levels(desk):
    named = ("--forecaster", "forecaster")
    Path("levels/torn.flood").write_text("6")
    rows, status = run("forecast", "levels", *named)
    assert ([row["level"] for row in rows], status) == (["island", "pond", "torn"], 2)
    assert "torn.flood: has no board" in rows[2]["error"]
    Path("twin.flood").write_text(Path("levels/pond.flood").read_text())
    twins, _ = run("compare", "levels/pond.flood", "twin.flood", *named)
    assert (twins["a"]["rate"], twins["b"]["level"]) == (rows[1]["rate"], "twin")
    assert (twins["low"], twins["difference"], twins["high"]) == (0, 0, 0)
    tuning, _ = run("tune", "levels/pond.flood", "--target", "2%", *named)
    assert tuning["moves"] < tuning["moves_before"] == 6
    with pytest.raises(levelcast.LevelcastError, match="--out needs the MoveLimit"):
        run("tune", "levels/pond.flood", "--target", "2%", "--out", "new.flood", *named)


def test_check_game_gives_its_verdict_and_what_is_missing(desk):
    found, status = run("check-game", "levels", "--game", "flood")
    assert (found["ok"], found["levels"], status) == (True, ["island", "pond"], 0)
    assert found["unsupported"]["levelcast show"] == ["Drawable"]
    faulty = Path("game/flood.py").read_text().replace("np.int32", "np.int64")
    Path("faulty.py").write_text(faulty)
    Path("params.yaml").write_text("game: f\ngames: {f: {kind: class, source: 'faulty.py:Flood'}}")
    found, status = run("check-game", "levels")
    failed = [check["check"] for check in found["checks"] if not check["ok"]]
    assert (failed, status) == (["moves", "observations"], 2)


def test_the_library_and_the_studio_agree(desk):
    level = levelcast.load_level("levels/pond.flood", "flood")
    forecast = levelcast.forecast_level(level, levelcast.load_forecaster("forecaster"))
    assert len(levelcast.simulate_level(level, attempts=3)) == 3
    client = TestClient(create_app(desk, None, desk / "forecaster"), "http://127.0.0.1/api/v1")
    assert "needs LevelText and Drawable" in client.get("studio").json()["unsupported"]
    listed = client.get("levels").json()["levels"]
    assert [(row["name"], row["moves"]) for row in listed] == [("island", 4), ("pond", 6)]
    assert client.get("levels/pond/forecast").json()["rate"] == forecast.rate
