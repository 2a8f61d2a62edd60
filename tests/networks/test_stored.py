import json

import numpy as np
import pytest
from countdown import Countdown
from safetensors.numpy import load, save
from swaps import Swaps

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Layer
from levelcast.networks.policy import load_policy, save_untrained, unmet_need


@pytest.fixture
def folder(tmp_path):
    save_untrained(Swaps(), "fast", tmp_path / "network")
    return tmp_path / "network"


@pytest.mark.parametrize(
    ("attribute", "value", "message"),
    [
        ("name", "other", "game: the network learnt 'swaps' where the game has 'other'"),
        ("layers", (*Swaps.layers, Layer("lock", 2)), "layers: .*'lock'"),
        ("layers", (*Swaps.layers[:3], Layer("special", 6)), "layers: .*5.*6"),
        ("counters", Swaps.counters[::-1], "counters: .*'moves_left'.*'red'"),
        ("move_features", (), "move_features: .*'matched'"),
    ],
)
def test_a_game_that_does_not_match_is_refused(folder, attribute, value, message):
    game = Swaps()
    setattr(game, attribute, value)
    with pytest.raises(LevelcastError, match=f"network.json, {message}"):
        load_policy(folder, game)


@pytest.mark.parametrize(
    ("change", "message"), [({"format": 2}, "has format 2"), ({"shape": {"reach": 3}}, "not fit")]
)
def test_an_edited_description_is_refused(folder, change, message):
    file = folder / "network.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | change))
    with pytest.raises(LevelcastError, match=message):
        load_policy(folder, Swaps())


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda data: data[:-100], "cannot be read"),
        (lambda data: save({name: w * np.nan for name, w in load(data).items()}), "not finite"),
    ],
)
def test_damaged_weights_are_refused(folder, damage, message):
    file = folder / "weights.safetensors"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(LevelcastError, match=f"weights.safetensors: .*{message}"):
        load_policy(folder, Swaps())


@pytest.mark.parametrize("architecture", ["eisen", "edge"])
def test_only_the_fast_network_does_without_move_cells(tmp_path, architecture):
    assert unmet_need(Countdown(), "fast") is None
    assert unmet_need(Swaps(), architecture) is None
    assert "MoveCells" in unmet_need(Countdown(), architecture)
    with pytest.raises(LevelcastError, match="MoveCells"):
        save_untrained(Countdown(), architecture, tmp_path / "network")
