import json
import re

import pytest
from mlflow import MlflowClient
from studies import Study

from levelcast.adapt.skill import SkillModel
from levelcast.adapt.tetris import Tetris, TetrisRecord
from levelcast.adapt.tetris_rules import Key

EXPERIMENTS = ("tetris", "shooter", "match3")
RESULTS = {"adapt/adapt.html", "adapt/metrics.json", "adapt/models"}

pytestmark = [pytest.mark.acceptance, pytest.mark.xdist_group("adapt")]


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """Read only."""
    study = Study.create(tmp_path_factory.mktemp("adapt"))
    study.use_preset("smoke")
    study.run("snakemake", "--cores", "2", "adapt")
    return study


@pytest.fixture
def study(built, tmp_path):
    return built.copy(tmp_path / "my study")


def read(study, name):
    return json.loads((study.results / "adapt" / name).read_text())


def sections_of(study):
    page = (study.results / "adapt/adapt.html").read_text("utf-8")
    return tuple(re.findall(rf'<section id="({"|".join(EXPERIMENTS)})"', page))


def test_the_target_needs_none_of_the_studys_data_and_then_is_done(built):
    assert not (built.results / "data").exists()
    assert sections_of(built) == EXPERIMENTS
    metrics = read(built, "metrics.json")
    assert metrics["players"] == "synthetic"
    assert all(0 < metrics[key] <= 1 for key in ("tier_accuracy", "tier_accuracy_swapped"))
    assert built.planned("adapt") == set()


def test_each_experiment_is_a_run_with_its_parameters_and_figures(built):
    client = MlflowClient(f"sqlite:///{built.folder}/mlflow/mlflow.db")
    found = client.search_runs([client.get_experiment_by_name("smoke/adapt").experiment_id])
    runs = {run.info.run_name: run for run in found}
    assert sorted(runs) == sorted(f"adapt {name}" for name in EXPERIMENTS)
    for name in EXPERIMENTS:
        run, figures = runs[f"adapt {name}"], read(built, "metrics.json")[name]
        assert (run.info.status, run.data.params["game"]) == ("FINISHED", name)
        assert f"{name}.players" in run.data.params
        logged = built.folder / f"mlflow/artifacts/{run.info.run_id}/artifacts/metrics.json"
        assert json.loads(logged.read_text()) == figures
        assert run.data.metrics.get("tier_accuracy") == figures.get("tier_accuracy")


def test_the_fitted_model_can_help_in_a_game(built):
    game = Tetris(0, SkillModel.load(built.results / "adapt/models/tetris.json"))
    game.advance([Key.HARD_DROP, 0] * 500)
    assert game.tier is not None


def test_a_parameter_reruns_only_its_experiment_and_the_studys_own_none(study):
    study.set("synthetic.levels", 11)
    study.set("game", "rush_hour")
    study.set("data.source", "levels")
    (study.folder / "data/raw/levels").mkdir()
    assert study.planned("adapt") == set()
    study.set("adapt.shooter.players", 5)
    assert study.planned("adapt") == RESULTS | {"adapt/steps/shooter.json"}


def test_a_persons_game_reruns_its_experiment(study):
    game = Tetris(0, None)
    game.advance([Key.HARD_DROP, 0] * 500)
    record = TetrisRecord.of(game, participant="ann", number=1)
    record.rated(4).write(study.folder / "data/arcade/tetris")
    assert study.planned("adapt") == RESULTS | {"adapt/steps/tetris.json"}

    study.run("snakemake", "adapt")
    assert read(study, "steps/tetris.json")["people"]["games"] == 1
    assert study.planned("adapt") == set()


def test_an_experiment_that_is_left_out_leaves_the_results(study):
    study.set("adapt.tetris", None)
    assert study.planned("adapt") == RESULTS
    study.run("snakemake", "adapt")
    assert sections_of(study) == ("shooter", "match3")
    assert read(study, "metrics.json")["tier_accuracy"] is None
    assert not (study.results / "adapt/models/tetris.json").exists()
