"""Finding a user's game: in their settings, or by an entry point."""

import sys
from pathlib import Path

import pytest
from designer import made_up_forecaster
from own_games import copy_example

from levelcast.core.documents import validate
from levelcast.core.errors import LevelcastError
from levelcast.forecast.forecaster import Forecaster
from levelcast.games.registry import game_of, load_game, usual_game
from levelcast.pipeline.params import Params
from levelcast.pipeline.study import game_digest, study_game

FLOOD = {"kind": "class", "source": "game/flood.py:Flood"}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(copy_example("flood", tmp_path / "study"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.delenv("LEVELCAST_SETTINGS", raising=False)
    monkeypatch.setattr(sys, "path", list(sys.path))


def define(source, file="params.yaml"):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    Path(file).write_text(f"game: mine\ngames:\n  mine: {{kind: class, source: '{source}'}}\n")


def test_a_class_takes_the_name_that_the_settings_give_it():
    define("game/flood.py:Flood")
    assert usual_game().name == "mine"
    assert usual_game() is load_game("mine") is game_of(Path("levels/pond.flood"))


def test_a_level_that_names_a_built_in_game_keeps_it():
    Path("cars.yaml").write_text("game: rush_hour\n")
    Path("ours.yaml").write_text("- not a mapping\n")
    assert game_of(Path("cars.yaml")).name == "rush_hour"
    assert game_of(Path("ours.yaml")).name == "flood"


def test_paths_start_from_the_folder_of_the_settings(tmp_path, monkeypatch):
    define("../../study/game/flood.py:Flood", tmp_path / "config/levelcast/settings.yaml")
    monkeypatch.chdir(tmp_path)
    assert usual_game().level_suffixes == (".flood",)


def test_the_named_settings_come_before_the_studys(monkeypatch):
    Path("other.py").write_text("from game.flood import Flood\nclass Other(Flood): pass\n")
    define("game/flood.py:Flood")
    define("other.py:Other", "named.yaml")
    monkeypatch.setenv("LEVELCAST_SETTINGS", "named.yaml")
    assert type(load_game("mine").rules).__name__ == "Other"


def test_an_installed_package_registers_its_game(tmp_path, monkeypatch):
    package = tmp_path / "site/acme-1.0.dist-info"
    package.mkdir(parents=True)
    (package / "METADATA").write_text("Name: acme\nVersion: 1.0\n")
    (package / "entry_points.txt").write_text("[levelcast.games]\nacme = acme_flood:Flood\n")
    Path("game/flood.py").rename(tmp_path / "site/acme_flood.py")
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert load_game("acme").load_level(Path("levels/pond.flood")).move_limit == 8
    with pytest.raises(LevelcastError, match="Did you mean 'acme'"):
        load_game("acne")


def test_settings_inside_a_forecaster_are_not_read(tmp_path, monkeypatch):
    folder = copy_example("flood", made_up_forecaster(tmp_path, usual_game()))
    monkeypatch.chdir(folder)
    with pytest.raises(LevelcastError, match=r"no game 'flood'.*under `games`"):
        Forecaster.load(".")


@pytest.mark.parametrize(
    ("source", "code", "message"),
    [
        ("nowhere.py:Game", "", r"params.yaml, games.mine: there is no file nowhere.py"),
        ("game/flood.py", "", "cannot read the source"),
        ("game/flood.py:Flod", "", "Did you mean 'Flood'"),
        ("no_such_package:Game", "", "cannot import no_such_package: ModuleNotFoundError"),
        ("bad.py:Game", "\n1 / 0", "ZeroDivisionError at bad.py, line 2"),
        ("bad.py:Game", "class Game(", "SyntaxError"),
        ("bad.py:Game", "class Game:\n layers = ()", "lacks rules_version, level_suffixes, count"),
        ("bad.py:Game", "def Game(size): pass", "cannot make mine with no arguments"),
    ],
)
def test_a_faulty_definition_gets_one_message(source, code, message):
    Path("bad.py").write_text(code)
    define(source)
    with pytest.raises(LevelcastError, match=message):
        usual_game()


@pytest.mark.parametrize(
    ("content", "message"),
    [(b"many\n??", "odd.flood, line 1: has no move limit"), (b"\xff", "odd.flood: .*Unicode")],
)
def test_whatever_a_games_reader_raises_names_the_file(content, message):
    Path("odd.flood").write_bytes(content)
    with pytest.raises(LevelcastError, match=message):
        usual_game().load_level(Path("odd.flood"))


def params(name, definition):
    document = {"study": "s", "game": name, "games": {name: definition}}
    return validate(Params, document | {"agents": {"random": {"kind": "random"}}})


def test_the_digest_follows_the_games_files_and_not_its_levels():
    before = game_digest(params("flood", FLOOD))
    Path("levels/pond.flood").write_text("3\n12")
    assert game_digest(params("flood", FLOOD)) == before
    Path("game/helpers.py").write_text("SPEED = 2\n")
    assert game_digest(params("flood", FLOOD)) != before


def test_the_digest_follows_an_engine_and_not_its_timeout():
    engine = {"kind": "engine", "command": ["./engine"]}
    Path("engine").write_text("one")
    before = game_digest(params("mine", engine))
    assert game_digest(params("mine", engine | {"timeout": 600})) == before
    Path("engine").write_text("two")
    assert game_digest(params("mine", engine)) != before


def test_a_study_cannot_redefine_a_built_in_game():
    with pytest.raises(LevelcastError, match="name of a built-in game"):
        study_game(params("match3", FLOOD))
