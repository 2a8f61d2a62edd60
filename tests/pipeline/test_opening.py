"""What a run does about the files in `data.folder` before any job starts."""

import shutil

import pytest
import yaml
from studies import REPOSITORY, Study

from levelcast.pipeline.opening import open_study
from levelcast.pipeline.scaffold import init_study

LOGS = ("attempts.csv", "moves/day=1/part.csv")
RAW_ALONE = "/studio/\n/arcade/\n/raw/?*\n!/raw/.gitkeep\n!/raw/*.dvc\n"


@pytest.fixture
def own(tmp_path, monkeypatch):
    """A study that `levelcast init` made."""
    (tmp_path / "gitconfig").write_text("[user]\nname = t\nemail = t@t.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    init_study(tmp_path / "study")
    monkeypatch.chdir(tmp_path / "study")
    return Study(tmp_path / "study")


def supply(study, folder="data/raw", names=("levels/1.yaml", *LOGS)):
    for path in (study.folder / folder / name for name in names):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("level,won,player\n1,1,ann\n")


def use_files(study, folder):
    supply(study, folder)
    study.set("data.source", "files")
    study.set("data.folder", folder)


def added(study):
    study.run("git", "add", "--all")
    return set(study.run("git", "diff", "--cached", "--name-only", "--diff-filter=A").splitlines())


def refusal(capsys, overrides=None):
    with pytest.raises(SystemExit):
        open_study(overrides or {}, [])
    return capsys.readouterr().err


def preset(name):
    return yaml.safe_load((REPOSITORY / f"workflow/presets/{name}.yaml").read_text())


@pytest.mark.parametrize("folder", ["data/raw", "data/telemetry", "data", "data/raw/eu/2025"])
def test_git_takes_only_pointers_from_under_data_even_before_a_run(own, folder):
    supply(own, folder, [*LOGS, "attempts.csv.dvc"])
    assert added(own) == {f"{folder}/attempts.csv.dvc"}


@pytest.mark.parametrize("folder", ["exports", "./our logs [eu]/2025/", "{study}/exports"])
def test_a_run_keeps_any_other_folder_out_of_git(own, folder):
    use_files(own, folder := folder.format(study=own.folder))
    supply(own, folder, ["moves.dvc"])
    open_study({}, [])
    assert [name.rpartition("/")[2] for name in added(own)] == ["moves.dvc"]
    own.commit()
    open_study({}, [])
    assert own.run("git", "status", "--porcelain") == ""


@pytest.mark.parametrize(("folder", "prefix"), [(".", ""), ("game", "game/")])
def test_beside_the_studys_own_files_only_the_logs_are_ignored(own, folder, prefix):
    use_files(own, folder)
    open_study({}, [])
    assert added(own) == {f"{prefix}levels/1.yaml"}


@pytest.mark.parametrize("folder", ["data/telemetry", "exports"])
def test_an_upgrade_protects_a_study_that_ignored_data_raw_alone(own, folder):
    (own.folder / "data/.gitignore").write_text(RAW_ALONE)
    use_files(own, folder)
    supply(own, "data/next")
    assert "data/.gitignore" in init_study(own.folder).updated
    assert added(own) == set()


@pytest.mark.acceptance
@pytest.mark.parametrize("folder", ["data/telemetry", "exports/eu"])
def test_dvc_carries_to_a_clone_what_git_ignores(own, tmp_path, folder):
    use_files(own, folder)
    own.run("levelcast", "init", ".")
    own.run("dvc", "add", f"{folder}/attempts.csv", f"{folder}/moves")
    own.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    pointers = {name for name in added(own) if not name.endswith(".gitignore")}
    assert pointers == {f"{folder}/attempts.csv.dvc", f"{folder}/moves.dvc"}
    own.commit()
    own.run("dvc", "push")
    own.run("git", "clone", ".", tmp_path / "clone")
    clone = Study(tmp_path / "clone")
    clone.run("dvc", "pull", "--allow-missing")
    assert all((clone.folder / folder / name).is_file() for name in LOGS)
    assert added(clone) == set()


@pytest.mark.parametrize("name", LOGS)
def test_a_run_stops_before_git_commits_more_of_the_logs_that_it_tracks(own, capsys, name):
    use_files(own, "exports")
    own.commit()
    supply(own, "exports", ["moves/.gitkeep"])
    open_study({}, [])
    assert added(own) == {"exports/moves/.gitkeep"}
    open_study({}, [])

    (own.folder / "exports" / name).write_text("level,won,player\n1,0,bob\n")
    own.run("sh", "-c", refusal(capsys).split("`")[1])
    open_study({}, [])
    own.commit()
    assert name not in own.run("git", "ls-files")
    assert (own.folder / "exports" / name).is_file()


@pytest.mark.parametrize(
    ("name", "source", "kept"),
    [
        ("demo", "synthetic", False),
        ("smoke", "synthetic", False),
        ("orchard", "files", True),
        ("cold-start", "files", True),
        ("demo", "files", True),
    ],
)
def test_a_checkout_keeps_the_ledger_of_real_players(own, name, source, kept):
    supply(own, "ledger", [entry := f"{name}/0001-3fa85c01d2e7/entry.json"])
    shutil.copy(REPOSITORY / "ledger/.gitignore", own.folder / "ledger")
    open_study({"study": name, "data": {"source": source}}, [])
    assert (f"ledger/{entry}" in added(own)) == kept


def test_snakemake_builds_no_demo_beside_a_studios_attempts(own):
    supply(own)
    assert own.run("snakemake", "--dry-run", fails=True).count("Error: ") == 1


@pytest.mark.parametrize(
    ("source", "name", "overrides"),
    [
        ("synthetic", "attempts.csv", {}),
        ("synthetic", "Attempts/monday.jsonl.gz", {"study": "orchard"}),
        ("synthetic", "moves.parquet", preset("stronger")),
        ("synthetic", "levels/1.yaml", {}),
        ("levels", "attempts.csv", {}),
    ],
)
def test_files_that_would_go_unused_stop_the_run(own, capsys, source, name, overrides):
    supply(own, names=[name])
    own.set("data.source", source)
    message = refusal(capsys, overrides)
    assert f"data.source: is {source}, so data/raw/{name.partition('/')[0]} would not" in message
    own.set("data.ignore_files", True)
    assert open_study(overrides, []).params.data.source == source


def test_a_preset_that_was_written_and_forgotten_stops_it_too(own, capsys):
    own.use_preset("smoke")
    supply(own)
    assert "data.source" in refusal(capsys)


@pytest.mark.parametrize("name", ["smoke", "compare", "large", "paper", "candy-crush"])
def test_a_synthetic_preset_on_the_command_line_runs_beside_real_files(own, name):
    supply(own)
    supply(own, "data/raw/candy_crush")
    assert open_study(preset(name), []).params.data.source in ("synthetic", "levels")


def test_the_demo_runs_beside_empty_folders_and_other_presets_data(own):
    supply(own, names=["rush_hour/moves.csv", "candy_crush/levels/1.json", "attempts/.gitkeep"])
    assert open_study({}, []).calibrated


def test_synthetic_players_play_levels_that_have_no_logs(own):
    supply(own, names=["levels/1.yaml"])
    own.set("data.source", "levels")
    assert open_study({}, []).calibrated
