"""Files that release 3315a78 wrote, which every later one must open. Never regenerate them.

They come from a study of synthetic players and from scripted play. expected.json holds what the
release itself answered, and study.zip is what its `levelcast init --preset smoke` made.
"""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from studies import Study

from levelcast import Director, SkillHelp, SkillModel, forecast_level, load_forecaster, load_level
from levelcast.adapt.shooter import ShooterRecord
from levelcast.adapt.tetris import TetrisRecord
from levelcast.agents.build import load_agent
from levelcast.agents.params import AgentParams
from levelcast.agents.simulation import simulate
from levelcast.core.documents import validate
from levelcast.core.errors import LevelcastError
from levelcast.forecast.ledger import read_entries
from levelcast.games.match3.elements import Goal
from levelcast.games.registry import load_game
from levelcast.pipeline.scaffold import init_study, workflow_files
from levelcast.telemetry.ingest import IngestConfig, ingest_telemetry
from levelcast.telemetry.tables import read_table

RELEASED = Path(__file__).with_name("released")
EXPECTED = json.loads((RELEASED / "expected.json").read_text())
FORECASTER = RELEASED / "ledger/0001-0dbc771264dd/forecaster"
LEVEL = RELEASED / "level008.yaml"
RANDOM = {"kind": "random", "attempts": 10}
CNN = {"kind": "imitation", "network": "fast", "temperature": 1, "gives_up": True}


def stored_attempts(agent):
    table = read_table(RELEASED / f"simulations/{agent}.parquet")
    return table.query("level == 'level008'").reset_index(drop=True)


def test_a_forecaster_gives_the_same_forecast_from_the_same_attempts():
    found = load_forecaster(FORECASTER).conclude(load_level(LEVEL), {"cnn": stored_attempts("cnn")})
    assert [found.rate, found.low, found.high] == pytest.approx(EXPECTED["forecast"])


def test_a_forecaster_forecasts_under_todays_rules():
    found = forecast_level(load_level(LEVEL), load_forecaster(FORECASTER))
    assert 0 < found.low < found.rate < found.high < 1
    assert any("should be rebuilt" in warning for warning in found.warnings)


def test_a_network_plays_the_same_attempts_where_the_rules_are_the_same():
    """The level has an order in place of its ingredients, which the release dealt otherwise."""
    game = load_game("match3")
    level = replace(load_level(LEVEL), goals=((Goal.RED, 40),), supplies=(), stars=(0, 0, 0))
    agent = load_agent(game, validate(AgentParams, CNN), FORECASTER / "networks/fast")
    played = simulate(game, level, agent, attempts=12, seed=0)
    assert played["moves"].tolist() == [19, 30, 23, 25, 20, 21, 30, 25, 24, 25, 8, 21]  # as it did


@pytest.mark.parametrize("name", ["random", "greedy", "mcts", "cnn"])
def test_a_simulation_opens_with_todays_columns(name):
    game = load_game("match3")
    agent = load_agent(game, validate(AgentParams, RANDOM), None)
    played = simulate(game, load_level(LEVEL), agent, attempts=1, seed=0, overtime=5)
    assert stored_attempts(name).dtypes.astype(str).equals(played.dtypes.astype(str))


def test_a_ledger_opens_whole():
    (entry,) = read_entries(RELEASED / "ledger")
    stored = json.loads((entry.folder / "entry.json").read_text())["record"]
    assert entry.record.model_dump(mode="json") == stored


def test_an_attempt_recorded_in_the_studio_is_ingested(tmp_path):
    level = load_level(LEVEL)
    (tmp_path / "attempts.csv").write_text("level,won\nlevel008,1\n")
    config = IngestConfig(load_game("match3"), {level.id: level}, recordings=RELEASED / "studio")
    ingest_telemetry(config, tmp_path, tmp_path / "out")
    assert len(read_table(tmp_path / "out/moves/level008.parquet")) == EXPECTED["studio_moves"]


@pytest.mark.parametrize(("game", "model"), [("tetris", TetrisRecord), ("shooter", ShooterRecord)])
def test_an_arcade_record_opens_whole(game, model):
    (file,) = (RELEASED / "arcade" / game).iterdir()
    assert model.read(file).model_dump(mode="json") == json.loads(file.read_text())


def test_a_skill_model_and_a_saved_game_decide_as_they_did():
    model = SkillModel.load(RELEASED / "skill-model.json")
    helper = SkillHelp.load(RELEASED / "skill-help.json", model)
    assert helper.tier == EXPECTED["tier"]
    assert [helper.should_help() for _ in range(12)] == EXPECTED["helps"]


def test_a_saved_director_keeps_its_preferences_ceilings_and_waves_under_way():
    old = json.loads((RELEASED / "director.json").read_text("utf-8"))
    old["queue"] = [{"number": 7, "state": 1, "choices": [2, 0], "close_calls": 1.5, "deaths": 0}]
    director = Director.from_json(old)
    new = director.to_json()
    assert all(new[key] == old[key] for key in ("queue", "started", "stream"))
    assert [(part["ceiling"], part["calm"]) for part in new["learnt"]] == [(2, 0), (0, 2)]
    assert [director.start_wave(state).action for state in range(3)] == EXPECTED["waves"][:3]
    director.finish_wave(7, state=0)


def with_a_liking_for_the_middle_grade():
    old = json.loads((RELEASED / "director.json").read_text("utf-8"))
    choices = len(old["parts"][1]["choices"])
    liking = [float(choice == 1) for choice in range(choices)]
    old["learnt"][1] |= {"ceiling": choices - 1, "rewards": [liking] * old["states"]}
    old["learnt"][1]["transitions"] = []
    return old


def test_a_saved_director_keeps_its_liking_for_a_harder_grade():
    old = with_a_liking_for_the_middle_grade()
    part = old["parts"][1]
    director = Director.from_json(old)
    sent = {director.start_wave(state).action[part["name"]] for state in range(old["states"])}
    assert sent == {part["choices"][1]}


@pytest.mark.parametrize("transition", [[-1, 0, 0, 1], [0, 0, 0, 10**400]])
def test_a_damaged_saved_director_is_refused(transition):
    old = with_a_liking_for_the_middle_grade()
    old["learnt"][1]["transitions"] = [transition]
    with pytest.raises(LevelcastError, match="is damaged"):
        Director.from_json(old)


@pytest.fixture
def upgraded(tmp_path):
    shutil.unpack_archive(RELEASED / "study.zip", tmp_path)
    params = (tmp_path / "params.yaml").read_bytes()
    changes = init_study(tmp_path)
    assert not [warning for warning in changes.warnings if "edits" in warning]
    assert (tmp_path / "params.yaml").read_bytes() == params
    return Study(tmp_path)


def test_a_study_upgrades_to_todays_workflow_and_no_old_rule_is_left(upgraded):
    rules = {
        path.relative_to(upgraded.folder).as_posix() for path in upgraded.folder.rglob("*.smk")
    }
    assert rules == {name for name in workflow_files() if name.endswith(".smk")}
    wanted = {"report.html", "thesis/thesis.html", "dqn/dqn.html", "adapt/adapt.html"}
    assert wanted <= upgraded.planned("all", "thesis", "dqn", "adapt")


@pytest.mark.acceptance
def test_an_upgraded_study_runs_through_dvc(upgraded):
    for key in ("networks", "players"):
        upgraded.set(key, None)
    upgraded.set("agents", {"random": RANDOM})
    upgraded.run("dvc", "repro")
    assert (
        json.loads((upgraded.results / "metrics.json").read_text())["forecast"]["random"]["mae"] > 0
    )
