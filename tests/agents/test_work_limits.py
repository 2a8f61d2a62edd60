"""Whatever would run without end, or exhaust memory, is refused before any play."""

import json
from functools import reduce

import pytest
from designer import made_up_forecaster
from studies import REPOSITORY
from typer.testing import CliRunner

import levelcast
from levelcast import LevelcastError
from levelcast.agents.simulation import Series
from levelcast.cli.app import app
from levelcast.core.documents import validate
from levelcast.experiments.deng.plan import DqnStudyParams
from levelcast.experiments.eisen.plan import QuartileParams
from levelcast.games.match3.game import Match3
from levelcast.pipeline.params import read_params
from levelcast.training.params import DqnParams

LEVEL = next((REPOSITORY / "levels").glob("01-*"))
VAST = 10**10


@pytest.fixture
def no_play(monkeypatch):
    monkeypatch.setattr(Series, "batches", lambda *_: pytest.fail("it began to play"))


@pytest.fixture
def forecaster(tmp_path):
    return made_up_forecaster(tmp_path)


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


@pytest.mark.usefixtures("no_play")
def test_commands_refuse_too_many_attempts(forecaster):
    for command in (
        ["simulate", LEVEL],
        ["forecast", LEVEL, "--forecaster", forecaster],
        ["compare", LEVEL, LEVEL, "--forecaster", forecaster],
    ):
        result = run(*command, "--attempts", VAST)
        assert (result.exit_code, "1000000" in result.output) == (2, True)


@pytest.mark.usefixtures("no_play")
def test_python_refuses_too_many_attempts(forecaster):
    level, loaded = levelcast.load_level(LEVEL), levelcast.load_forecaster(forecaster)
    for call, *arguments in (
        (levelcast.simulate_level, level),
        (levelcast.forecast_level, level, loaded),
        (levelcast.compare_levels, level, level, loaded),
    ):
        with pytest.raises(LevelcastError, match="1 to 1,000,000"):
            call(*arguments, attempts=VAST)
    with pytest.raises(ValueError, match="100,000 at most"):
        levelcast.Match3VectorEnv(LEVEL, 100_001)


def agent(**params):
    return {"name": "bot", "params": {"kind": "mcts"} | params}


@pytest.mark.parametrize(
    ("change", "place"),
    [
        ({"batch": VAST}, "batch"),
        ({"overtime": VAST}, "overtime"),
        ({"agents": [agent(attempts=VAST)]}, "attempts"),
        ({"agents": [agent(simulations=VAST)]}, "simulations"),
        ({"agents": [agent(attempts=10**6)] * 11}, "11,000,000 attempts"),
    ],
)
def test_a_manifest_cannot_ask_for_endless_work(forecaster, change, place):
    file = forecaster / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(LevelcastError, match=rf"manifest\.json.*{place}"):
        levelcast.load_forecaster(forecaster)


@pytest.mark.parametrize(
    "key",
    [
        *("agents.cnn.attempts", "agents.mcts.simulations", "forecast.attempts"),
        *("simulation.batch", "simulation.shards", "simulation.overtime"),
        *("synthetic.levels", "synthetic.players", "splits.folds"),
        *("networks.fast.batch", "networks.fast.max_epochs", "networks.fast.width"),
        *("players.attempts", "players.cohorts.count", "players.demands.steps"),
    ],
)
def test_parameters_cannot_ask_for_endless_work(key):
    *_, last = parts = key.split(".")
    overrides = reduce(lambda value, part: {part: value}, reversed(parts), VAST)
    with pytest.raises(LevelcastError, match=f"{last}.* Give at most"):
        read_params(overrides, "params.yaml", REPOSITORY)


@pytest.mark.parametrize(
    ("model", "key"), [(QuartileParams, "seeds"), (DqnStudyParams, "boards"), (DqnParams, "memory")]
)
def test_nor_can_an_experiments_parameters(model, key):
    with pytest.raises(LevelcastError, match=f"{key}.* Give at most"):
        validate(model, {key: VAST})


def open_board(folder, *, colours, moves, goal=10**9):
    rows = f"  {'. ' * 12}\n" * 12
    text = f"moves: {moves}\ncolours: {colours}\ngoals: {{blue: {goal}}}\nstars: [1, 2, 3]\n"
    (folder / "open.yaml").write_text(f"{text}board: |\n{rows}")
    return folder / "open.yaml"


@pytest.mark.parametrize("colours", [2, 3])
def test_a_board_whose_cascades_run_away_is_refused(tmp_path, colours):
    file = open_board(tmp_path, colours=colours, moves=999)
    for command in ["check"], ["simulate", "--attempts", 1]:
        result = run(*command, file)
        assert (result.exit_code, "Use more colours" in result.output) == (2, True)


def test_a_score_attack_whose_cascades_run_away_is_refused():
    level = Match3().score_attack(side=12, colours=2, moves=999, specials=True)
    with pytest.raises(LevelcastError, match="cascades"):
        levelcast.simulate_level(level, attempts=1)


@pytest.mark.parametrize(
    "level",
    [
        {"colours": 4, "moves": 999},
        {"colours": 3, "moves": 60},
        {"colours": 2, "moves": 10},
        {"colours": 2, "moves": 999, "goal": 500},
    ],
)
def test_large_boards_that_end_in_time_are_played(tmp_path, level):
    assert run("simulate", open_board(tmp_path, **level), "--attempts", 1).exit_code == 0
