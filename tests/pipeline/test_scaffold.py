import json
import subprocess
from pathlib import Path

import pytest
import yaml
from studies import REPOSITORY
from typer.testing import CliRunner

from levelcast import LevelcastError
from levelcast.cli.app import app
from levelcast.pipeline import scaffold
from levelcast.pipeline.scaffold import init_study

RULES = "workflow/rules/data.smk"


@pytest.fixture(autouse=True)
def git_settings(tmp_path, monkeypatch):
    path = tmp_path / "gitconfig"
    path.write_text("[user]\nname = t\nemail = t@t.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path))
    return path


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "étude 1").mkdir()
    return tmp_path / "étude 1"


def git(folder, *arguments):
    command = ["git", *arguments]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def files_in(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".git" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def upgrade(monkeypatch, *names):
    files = scaffold.workflow_files()
    files |= {name: files.get(name, "") + "# newer\n" for name in names}
    monkeypatch.setattr(scaffold, "workflow_files", lambda: dict(files))


def test_a_new_study_is_the_repositorys_workflow_all_committed(folder):
    result = CliRunner().invoke(app, ["init", str(folder / "new"), "--json"])
    answer, made = json.loads(result.stdout), files_in(folder / "new")
    assert (answer["study"], answer["warnings"]) == (str(folder / "new"), [])
    assert {*answer["created"], scaffold.ORIGINS} == set(made)
    for name in ("Snakefile", RULES, "params.yaml", "profiles/default/config.yaml"):
        assert made[name] == (REPOSITORY / name).read_bytes()
    assert b"analytics = false" in made[".dvc/config"]
    assert set(git(folder / "new", "ls-tree", "-r", "--name-only", "HEAD").split()) == set(made)


def test_git_ignores_players_data_but_not_dvcs_pointers(folder):
    init_study(folder)
    for name in ("attempts.csv", "attempts.csv.dvc", "levels/1.yaml"):
        (folder / "data/raw" / name).touch()
    assert git(folder, "status", "--porcelain") == "?? data/raw/attempts.csv.dvc\n"


def test_every_stage_depends_on_levelcast_and_the_game_and_on_nothing_absent(folder):
    init_study(folder)
    stages = yaml.safe_load((folder / "dvc.yaml").read_text())["stages"]
    assert stages.pop("identify")["outs"] == [{scaffold.IDENTITY.name: {"cache": False}}]
    for stage in stages.values():
        deps = set(stage.get("do", stage)["deps"])
        assert {scaffold.IDENTITY.name, "game"} <= deps
        plain = {dep for dep in deps if "$" not in dep} - {scaffold.IDENTITY.name}
        assert all((folder / dep).exists() for dep in plain)


def test_a_preset_is_written_into_the_parameters(folder):
    init_study(folder, "smoke")
    assert yaml.safe_load((folder / "params.yaml").read_text())["study"] == "smoke"
    assert init_study(folder, "smoke").created == []


@pytest.mark.parametrize(
    ("present", "preset", "message"),
    [
        ("notes.txt", "smok", "Did you mean 'smoke'"),
        ("params.yaml", "smoke", "levelcast preset smoke"),
        ("Snakefile", None, "Snakefile: is in the way"),
        ("dvc.yaml", None, "dvc.yaml: is in the way"),
        ("data", None, "data: is a file where the study needs a folder"),
    ],
)
def test_a_refusal_writes_nothing(folder, present, preset, message):
    (folder / present).write_text("mine")
    with pytest.raises(LevelcastError, match=message):
        init_study(folder, preset)
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [(present, "mine")]


def test_a_users_files_are_kept_and_not_committed(folder):
    theirs = {"README.md": b"caf\xe9", ".gitignore": b"/mlflow/\r\n", "notes.txt": b"mine"}
    for name, data in theirs.items():
        (folder / name).write_bytes(data)
    (folder / "params.yaml").symlink_to("nowhere")
    changes = init_study(folder)
    assert theirs.items() <= files_in(folder).items()
    assert (folder / "params.yaml").readlink() == Path("nowhere")
    assert set(changes.kept) == {"README.md", ".gitignore", "params.yaml"}
    assert not {*theirs, "params.yaml"} & set(git(folder, "ls-files").split())
    (advice,) = (warning for warning in changes.warnings if ".gitignore" in warning)
    assert "/results/" in advice
    assert "/mlflow/" not in advice


def test_a_second_run_changes_nothing(folder):
    init_study(folder)
    next((folder / "levels").iterdir()).unlink()
    (folder / "params.yaml").write_text("study: mine\n")
    (folder / RULES).write_text("# mine\n")
    snakefile = folder / "Snakefile"
    snakefile.write_bytes(snakefile.read_bytes().replace(b"\n", b"\r\n"))
    before, changes = files_in(folder), init_study(folder)
    assert files_in(folder) == before
    assert (changes.warnings, set(changes.kept)) == ([], {"params.yaml", RULES})


def test_an_upgrade_is_noticed_and_renews_only_what_the_user_left_alone(folder, monkeypatch):
    init_study(folder)
    monkeypatch.chdir(folder)
    (folder / RULES).write_text("# mine\n")
    assert scaffold.write_identity() == []

    upgrade(monkeypatch, "Snakefile", RULES, "workflow/rules/new.smk")
    assert "levelcast init ." in scaffold.write_identity()[0]
    changes = init_study(folder)
    assert (changes.updated, changes.created) == (["Snakefile"], ["workflow/rules/new.smk"])
    assert (folder / "Snakefile").read_text().endswith("# newer\n")
    assert (folder / RULES).read_text() == "# mine\n"
    assert [warning.split()[0] for warning in changes.warnings] == [RULES]
    assert scaffold.write_identity() == []


@pytest.mark.parametrize("record", [b"", b"[1]", b"7", b"\xff", b"<<<<<<< HEAD"])
def test_a_damaged_record_replaces_nothing(folder, monkeypatch, record):
    init_study(folder)
    (folder / scaffold.ORIGINS).write_bytes(record)
    upgrade(monkeypatch, "Snakefile")
    changes = init_study(folder)
    assert (changes.updated, changes.kept) == ([], ["Snakefile"])


def test_the_identity_follows_a_game_that_lies_outside_its_folder(folder, monkeypatch):
    init_study(folder)
    monkeypatch.chdir(folder)
    params = yaml.safe_load(Path("params.yaml").read_text())
    params |= {"game": "mine", "games": {"mine": {"kind": "class", "source": "mine.py:Mine"}}}
    Path("params.yaml").write_text(yaml.safe_dump(params))
    identities = []
    for text in ("class Mine: a = 1", "class Mine: a = 1", "class Mine: a = 2"):
        Path("mine.py").write_text(text)
        scaffold.write_identity()
        identities.append(scaffold.IDENTITY.read_text())
    assert identities[0] == identities[1] != identities[2]


@pytest.mark.parametrize("ignored", [False, True])
def test_a_study_joins_the_repository_around_it_unless_that_ignores_it(folder, ignored):
    git(folder, "init")
    (folder / ".gitignore").write_text("/study/\n" if ignored else "")
    assert init_study(folder / "study").warnings == []
    assert (folder / "study/.git").exists() == ignored
    assert git(folder, "ls-files") == ""


def test_without_a_name_for_git_or_without_git_the_user_is_told(folder, git_settings, monkeypatch):
    git_settings.write_text("[user]\nuseConfigOnly = true\n")
    for variable in ("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"):
        monkeypatch.delenv(variable, raising=False)
    assert "Commit the study yourself" in init_study(folder / "a").warnings[0]
    monkeypatch.setenv("PATH", "")
    assert "Git is not installed" in init_study(folder / "b").warnings[0]
