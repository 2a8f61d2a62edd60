"""A level or a forecaster is data. Each file here would make the folder `ran` if it were run."""

import hashlib
import json
import os
import pickle
import shutil

import pytest
from countdown import Countdown

from levelcast.agents.params import ImitationParams
from levelcast.core.errors import LevelcastError
from levelcast.forecast.forecaster import Forecaster
from levelcast.forecast.manifest import NamedAgent, write_forecaster
from levelcast.games.registry import game_of, load_game
from levelcast.networks.policy import save_untrained

GAME = Countdown()
MODULE = "import os\nos.mkdir('ran')\nclass Game: ...\n"
IMPORT_PATHS = ["os:system", "stowaway", "stowaway:Game", "stowaway.py:Game", "./stowaway.py"]


class Payload:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("forecaster")
    save_untrained(GAME, "fast", root / "trained")
    write_forecaster(
        root / "forecaster",
        GAME,
        agents=[NamedAgent(name="bot", params=ImitationParams(network="net"))],
        networks={"net": root / "trained"},
        calibration=None,
        overtime=0,
        order=[],
        batch=8,
        synthetic=False,
        pass_rate={},
        trained_on={},
    )
    return root / "forecaster"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    (tmp_path / "stowaway.py").write_text(MODULE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield tmp_path
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def folder(original, here):
    return shutil.copytree(original, here / "forecaster")


def edit(file, **changes):
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def reseal(folder):
    """Checksums catch damage, and whoever edits a forecaster can renew them."""
    files = (folder / "networks/net").iterdir()
    sums = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in files}
    edit(folder / "manifest.json", networks={"net": sums})


@pytest.mark.parametrize("game", ["match3", "rush_hour"])
@pytest.mark.parametrize(
    "value",
    ["!!python/object/apply:os.mkdir [ran]", "!!python/name:stowaway.Game ''", "!include a"],
)
def test_a_yaml_tag_is_refused(here, game, value):
    (here / "level.yaml").write_text(f"game: {game}\nmoves: {value}\n")
    with pytest.raises(LevelcastError, match=r"level\.yaml, line 2: has the YAML tag"):
        load_game(game).load_level(here / "level.yaml")


@pytest.mark.parametrize("name", IMPORT_PATHS)
def test_a_game_is_only_a_name(here, folder, name):
    (here / "level.yaml").write_text(f"game: {name}\n")
    with pytest.raises(LevelcastError, match=r"level\.yaml.*no game"):
        game_of(here / "level.yaml")
    edit(folder / "manifest.json", game=name)
    with pytest.raises(LevelcastError, match=r"manifest\.json.*no game"):
        Forecaster.load(folder)


def test_neither_can_bring_the_definition_of_its_game(here, folder):
    games = {"mine": {"kind": "class", "source": str(here / "stowaway.py:Game")}}
    settings = json.dumps({"game": "mine", "games": games})
    for name in ("params.yaml", "level.yaml"):
        (folder / name).write_text(settings)
    with pytest.raises(LevelcastError, match="no game 'mine'"):
        game_of(folder / "level.yaml")
    edit(folder / "manifest.json", game="mine")
    with pytest.raises(LevelcastError, match="no game 'mine'"):
        Forecaster.load(folder)
    edit(folder / "manifest.json", games=games)
    with pytest.raises(LevelcastError, match="unknown key 'games'"):
        Forecaster.load(folder)


@pytest.mark.parametrize("name", ["weights.safetensors", "network.json"])
def test_a_pickle_is_not_opened(folder, name):
    (folder / "networks/net" / name).write_bytes(pickle.dumps(Payload()))
    reseal(folder)
    with pytest.raises(
        LevelcastError, match=f"{name}.*(cannot be read|not valid JSON|is not text)"
    ):
        Forecaster.load(folder, GAME)


def test_code_that_lies_in_a_sound_forecaster_is_left_alone(folder):
    for name in ("__init__.py", "networks/net/net.py"):
        (folder / name).write_text(MODULE)
    (folder / "networks/net/weights.pt").write_bytes(pickle.dumps(Payload()))
    reseal(folder)
    assert list(Forecaster.load(folder, GAME).agents) == ["bot"]


@pytest.mark.parametrize("path", ["../../../stowaway.py", "/stowaway.py", "..\\a", "C:a"])
def test_a_manifest_names_nothing_outside_its_folder(folder, path):
    edit(folder / "manifest.json", networks={"net": {path: "0"}})
    with pytest.raises(LevelcastError, match=r"manifest\.json, networks"):
        Forecaster.load(folder, GAME)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"architecture": "edge", "filters": 4000}, "is far larger than weights"),
        ({"architecture": "eisen", "residual_blocks": 10**3}, "residual_blocks: .* 500"),
        ({"width": 4096}, "do not fit"),
        ({"width": 2**40}, "width: .* 4,096"),
    ],
)
def test_a_description_cannot_ask_for_a_vast_network(folder, shape, message):
    edit(folder / "networks/net/network.json", shape=shape)
    reseal(folder)
    with pytest.raises(LevelcastError, match=message):
        Forecaster.load(folder, GAME)
