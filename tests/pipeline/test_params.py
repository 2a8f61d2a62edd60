import re
import shutil
from pathlib import Path

import pytest
from countdown import Countdown
from studies import REPOSITORY

from levelcast import LevelcastError
from levelcast.core.documents import read_yaml
from levelcast.pipeline import study
from levelcast.pipeline.params import read_params, write_preset

PRESETS = sorted(path.stem for path in (REPOSITORY / "workflow/presets").glob("*.yaml"))


@pytest.fixture(autouse=True)
def _in_a_study(tmp_path, monkeypatch):
    shutil.copy(REPOSITORY / "params.yaml", tmp_path)
    shutil.copytree(REPOSITORY / "workflow", tmp_path / "workflow")
    monkeypatch.chdir(tmp_path)


def plan_with(overrides):
    return study.Study(read_params(overrides, "params.yaml"))


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"simulation": {"shard": 4}}, "simulation: unknown key 'shard'. Did you mean 'shards'"),
        ({"agents": {"cnn": {"network": "fats"}}}, "agents.cnn.network.*Did you mean 'fast'"),
        ({"forecast": {"candidates": ["cn"]}}, "forecast.candidates names 'cn'"),
        ({"agents": {"mcts": {"attempts": 0}}}, "attempts: found 0"),
        ({"study": "../elsewhere"}, "study: found"),
        ({"game": "match4"}, "Did you mean 'match3'"),
        ({"data": {"source": "files"}}, "no folder data/raw/levels"),
        ({"data": {"source": "import"}}, "Importer"),
    ],
)
def test_bad_parameters_are_refused(overrides, message):
    with pytest.raises(LevelcastError, match=message):
        plan_with(overrides)


@pytest.mark.parametrize("name", PRESETS)
def test_a_written_preset_means_the_same_and_keeps_the_comments(name):
    path = Path("params.yaml")
    expected = read_params(read_yaml(Path(f"workflow/presets/{name}.yaml")), name)
    comments = re.findall("(?m)^#.*", path.read_text())
    write_preset(name)
    assert read_params({}, name) == expected
    assert re.findall("(?m)^#.*", path.read_text()) == comments


def test_agents_that_the_game_cannot_serve_are_skipped(monkeypatch):
    monkeypatch.setattr(study, "study_game", lambda params: Countdown())
    Path("data/raw/levels").mkdir(parents=True)
    data = {"data": {"source": "files"}}
    chosen = plan_with(data)
    assert "Searchable" in chosen.skipped["mcts"]
    assert "mcts" not in chosen.agents
    with pytest.raises(LevelcastError, match="'mcts' cannot play"):
        plan_with(data | {"forecast": {"candidates": ["mcts"]}})
