import json
from pathlib import Path

import pytest
import yaml

RANDOM = "simulations/any/random/0.parquet"

pytestmark = pytest.mark.acceptance


@pytest.fixture(scope="module")
def reproduced(built, tmp_path_factory):
    study = built.copy(tmp_path_factory.mktemp("reproduced") / "study")
    assert study.run("dvc", "repro").count("Nothing to be done") == 5
    study.commit()
    return study


def test_dvc_shows_the_results_that_snakemake_gave(reproduced, built):
    shown = json.loads(reproduced.run("dvc", "metrics", "show", "--json"))
    (file,) = shown[""]["data"].values()
    expected = json.loads((built.results / "metrics.json").read_text())["forecast"]["forecaster"]
    for key in ("mae", "rmse", "coverage", "levels"):
        assert file["data"][key] == pytest.approx(expected[key], abs=1e-4)
    assert max(map(len, reproduced.run("dvc", "metrics", "show").splitlines())) <= 120


def test_after_dvc_nothing_is_left_to_do(reproduced):
    assert reproduced.planned() == set()
    assert json.loads(reproduced.run("dvc", "status", "--json")) == {}


def test_outputs_checked_out_from_another_commit(reproduced, tmp_path):
    study = reproduced.copy(tmp_path / "study")
    study.set("agents.random.attempts", 21)
    study.run("dvc", "repro", "--single-item", "simulate")

    study.run("git", "checkout", "dvc.lock")
    study.run("dvc", "checkout")
    assert study.planned("simulations") == {RANDOM}

    study.run("git", "checkout", "params.yaml")
    for output in (study.results, study.folder / ".snakemake"):
        output.rename(tmp_path / output.name)
    study.run("dvc", "checkout")
    assert study.planned() == set()


def test_the_stages_declare_all_that_their_jobs_used(built):
    checked = {file for stage in stages_of(built) for file in checked_receipts(built, stage)}
    assert checked == set(built.results.rglob(".*receipt.json"))


def test_optional_targets_are_built_declared_and_restored(study, tmp_path):
    extras = ["dqn", "adapt"]
    study.set("extras", extras)
    study.run("dvc", "repro")
    assert json.loads(study.run("dvc", "status", "--json")) == {}
    shown = json.loads(study.run("dvc", "metrics", "show", "--json"))[""]["data"]
    assert shown["results/smoke/dqn/headline.json"]["data"]["dqn_times_random"] > 0
    assert "tier_accuracy" in shown["results/smoke/adapt/headline.json"]["data"]
    for extra in extras:
        receipts = set((study.results / extra).rglob(".*receipt.json"))
        assert checked_receipts(study, stages_of(study, extra)[-1]) == receipts

    for output in (study.results, study.folder / ".snakemake"):
        output.rename(tmp_path / output.name)
    study.run("dvc", "checkout")
    assert study.planned("all", *extras) == set()
    assert json.loads(study.run("dvc", "status", "--json")) == {}


def test_the_thesis_is_a_stage_once_listed_and_holds_all_its_outputs(study):
    study.set("extras", ["thesis"])
    assert "extra@thesis" in study.run("dvc", "stage", "list", "--name-only")
    planned = study.planned("thesis")
    assert "thesis/thesis.html" in planned
    for output in planned:
        assert within(f"results/smoke/{output}", outs_of(stages_of(study)[-1]))


def checked_receipts(study, stage):
    """Those of the stage's outputs, each of which names only what the stage declares."""
    outs, receipts = outs_of(stage), study.results.rglob(".*receipt.json")
    own = {file for file in receipts if within(file.relative_to(study.folder), outs)}
    derived = {"skipped", "game_digest", "reference_versions"}  # from the others, and the code
    for file in own:
        receipt = json.loads(file.read_text())
        source = [f"src/levelcast/{name}" for name in receipt["source"]]
        for path in [*receipt["inputs"], *source]:
            assert within(path, stage["deps"] + outs)
        if stage["params"] != [{"params.yaml": None}]:
            assert {key.split(".")[0] for key in receipt["params"]} <= {*stage["params"], *derived}
    return own


def stages_of(study, extra="thesis"):
    """The stages of the smoke study, the last of them being that of `extra`."""
    text = (study.folder / "dvc.yaml").read_text()
    for key, value in {"study": "smoke", "data.folder": "data/raw", "item": extra}.items():
        text = text.replace(f"${{{key}}}", value)
    return [stage.get("do", stage) for stage in yaml.safe_load(text)["stages"].values()]


def outs_of(stage):
    return [path for out in stage["outs"] + stage.get("metrics", []) for path in out]


def within(path, folders):
    return any(Path(path).is_relative_to(folder) for folder in folders)
