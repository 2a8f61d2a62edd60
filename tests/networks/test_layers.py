import pickle
import sys

import numpy as np
import pytest
from swaps import Swaps, random_positions

from levelcast.networks.params import ArchitectureParams
from levelcast.networks.policy import load_policy
from levelcast.networks.stored import write_network
from levelcast.networks.torch_policy import build_network

EISEN = {"architecture": "eisen", "filters": 6}


@pytest.mark.parametrize(
    "shape",
    [
        {"architecture": "edge"},
        {"architecture": "edge", "depth": 1, "filters": 5},
        {"architecture": "deng"},
        {"architecture": "deng", "side": 9, "extra_features": True},
        EISEN,
        EISEN | {"activation": "relu", "head": "dense"},
        EISEN | {"head": "dense", "batch_norm": True, "first_kernel": 5},
        EISEN | {"head": "pooling_linear", "residual_blocks": 3, "planes": "anghileri"},
    ],
)
def test_numpy_gives_the_logits_that_torch_gives(tmp_path, monkeypatch, shape):
    game, params, random = Swaps(), ArchitectureParams(**shape), np.random.default_rng(0)
    network = build_network(game, params, 1)
    weights = pickle.loads(pickle.dumps(network)).weights()  # as for a second GPU's process
    for weight in weights.values():
        if weight.ndim == 1:  # biases and statistics start as constants, which would hide faults
            weight += random.uniform(-0.3, 0.3, weight.shape)
    write_network(tmp_path, game, params, weights)
    original = load_policy(tmp_path, game)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "torch", None)
        copy = load_policy(tmp_path, game)
    assert type(copy.forward) is not type(original.forward)

    positions = random_positions(0, shape=(5, 7) if params.architecture == "edge" else (9, 9))
    expected = original.logits(positions)
    assert expected.std() > 0.01
    np.testing.assert_allclose(copy.logits(positions), expected, atol=1e-4)
    assert copy.logits(positions).dtype == np.float32
    assert copy.logits(random_positions(0, moves=(0, 1))).shape == (0,)
