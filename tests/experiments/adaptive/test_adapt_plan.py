import shutil

import pytest
from studies import REPOSITORY

from levelcast import LevelcastError
from levelcast.experiments.adaptive.plan import AdaptParams, AdaptPlan
from levelcast.experiments.adaptive.steps import write_experiments
from levelcast.pipeline.params import read_params
from levelcast.pipeline.study import Plan


@pytest.fixture(autouse=True)
def _in_a_study(tmp_path, monkeypatch):
    shutil.copy(REPOSITORY / "params.yaml", tmp_path)
    monkeypatch.chdir(tmp_path)


def plan_with(**adapt):
    return AdaptPlan(Plan(read_params({"adapt": adapt}, "params.yaml")))


def test_params_yaml_shows_the_defaults():
    assert read_params({}, "params.yaml").adapt == AdaptParams()


def test_null_leaves_an_experiment_out():
    assert plan_with(tetris=None, match3=None).all_findings() == [
        "results/demo/adapt/steps/shooter.json"
    ]


@pytest.mark.parametrize(
    ("adapt", "message"),
    [
        ({"shoter": {}}, "adapt: unknown key 'shoter'. Did you mean 'shooter'"),
        ({"tetris": {"players": 1}}, r"adapt\.tetris\.players: found 1"),
    ],
)
def test_bad_parameters_are_refused(adapt, message):
    with pytest.raises(LevelcastError, match=message):
        plan_with(**adapt)


def test_peoples_games_are_an_input_once_there_are_some(tmp_path):
    assert plan_with().records_of("tetris") == []
    (folder := tmp_path / "data/arcade/tetris").mkdir(parents=True)
    (folder / ".partial-1").mkdir()
    assert plan_with().records_of("tetris") == []
    (folder / "game.json").touch()
    assert plan_with().records_of("tetris") == ["data/arcade/tetris"]
    assert plan_with().records_of("shooter") == []


def test_the_page_says_what_was_left_out_and_that_players_are_simulated(tmp_path):
    write_experiments("<i>study", {}, tmp_path / "adapt.html")
    page = (tmp_path / "adapt.html").read_text("utf-8")
    assert "params.yaml</code>: tetris, shooter, match3." in page
    assert "The players here are simulated" in page
    assert "&lt;i&gt;study" in page
    assert 'href="#' not in page.partition("<script>")[0]
