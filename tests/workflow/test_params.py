import re

import pytest
from countdown import Countdown
from studies import REPOSITORY

from levelcast import LevelcastError
from levelcast.core.documents import read_yaml
from levelcast.pipeline import study
from levelcast.pipeline.params import read_params, write_preset

PRESETS = sorted(path.stem for path in (REPOSITORY / "workflow/presets").glob("*.yaml"))


@pytest.fixture(autouse=True)
def _in_the_study(unbuilt, monkeypatch):
    monkeypatch.chdir(unbuilt.folder)


def plan_with(overrides):
    return study.Plan(read_params(overrides, "params.yaml"))


def test_snakemake_gives_one_line_for_a_misspelt_key(unbuilt):
    unbuilt.set("simulation.shard", 4)
    output = unbuilt.run("snakemake", fails=True)
    assert "params.yaml, simulation: unknown key 'shard'. Did you mean 'shards'?" in output
    assert "Traceback" not in output
    assert not (unbuilt.folder / "results").exists()


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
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
def test_a_written_preset_means_the_same_and_keeps_the_comments(unbuilt, name):
    path = unbuilt.folder / "params.yaml"
    expected = read_params(read_yaml(unbuilt.folder / f"workflow/presets/{name}.yaml"), name)
    comments = re.findall("(?m)^#.*", path.read_text())
    write_preset(name)
    assert read_params({}, name) == expected
    assert re.findall("(?m)^#.*", path.read_text()) == comments


def test_an_agent_without_a_network_plays_once_for_all_folds():
    shards = plan_with({"splits": {"folds": 3}, "simulation": {"shards": 1}}).all_shards()
    assert sum("/random/" in shard for shard in shards) == 1
    assert sum("/cnn/" in shard for shard in shards) == 4 + 3  # and each pair of folds


def test_agents_that_the_game_cannot_serve_are_skipped(unbuilt, monkeypatch):
    monkeypatch.setattr(study, "study_game", lambda params: Countdown())
    (unbuilt.folder / "data/raw/levels").mkdir()
    data = {"data": {"source": "files"}}
    chosen = plan_with(data)
    assert "Searchable" in chosen.skipped["mcts"]
    assert not any("mcts" in shard for shard in chosen.all_shards())
    with pytest.raises(LevelcastError, match="'mcts' cannot play"):
        plan_with(data | {"forecast": {"candidates": ["mcts"]}})
