import pytest
from studies import REPOSITORY

from levelcast.experiments.adaptive.page import write_experiments
from levelcast.experiments.adaptive.plan import AdaptParams, human_records
from levelcast.pipeline.params import read_params
from levelcast.pipeline.study import Study


def section_with(**overrides):
    return Study(read_params(overrides, "params.yaml", REPOSITORY)).section("adapt", AdaptParams)


def test_a_study_that_says_nothing_gets_the_defaults():
    assert section_with() == AdaptParams()


def test_null_leaves_an_experiment_out():
    section = section_with(adapt={"tetris": None, "match3": None})
    assert [name for name, params in section if params] == ["shooter"]


@pytest.mark.parametrize(
    ("adapt", "message"),
    [
        ({"shoter": {}}, "adapt: unknown key 'shoter'. Did you mean 'shooter'"),
        ({"tetris": {"players": 1}}, "adapt.tetris.players: found 1"),
    ],
)
def test_bad_parameters_are_refused(adapt, message, capsys):
    with pytest.raises(SystemExit):
        section_with(adapt=adapt)
    assert message in capsys.readouterr().err


def test_human_records_are_an_input_once_there_are_some(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert human_records("tetris") == []
    (folder := tmp_path / "data/arcade/tetris").mkdir(parents=True)
    (folder / ".partial-1").mkdir()
    assert human_records("tetris") == []
    (folder / "game.json").touch()
    assert human_records("tetris") == ["data/arcade/tetris"]
    assert human_records("shooter") == []


def test_the_page_says_what_was_left_out_and_that_players_are_simulated(tmp_path):
    write_experiments("<i>study", {}, tmp_path / "adapt.html")
    page = (tmp_path / "adapt.html").read_text("utf-8")
    assert "params.yaml</code>: tetris, shooter, match3." in page
    assert "The players here are simulated" in page
    assert "&lt;i&gt;study" in page
    assert 'href="#' not in page.partition("<script>")[0]
