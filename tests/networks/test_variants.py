import json

import numpy as np
import pytest
import torch
from swaps import Swaps, random_positions

from levelcast.networks.module import one_thread
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.policy import load_policy
from levelcast.networks.states import join, pack
from levelcast.networks.stored import write_network
from levelcast.networks.torch_policy import build_network

GAME = Swaps()
FIRST, INNER, LAST = (21 * 9 + 1) * 35, (35 * 9 + 1) * 35, (35 * 9 + 1) * 144
PLAIN = FIRST + 10 * INNER + LAST
VARIANTS = {
    "elu": ({}, PLAIN),
    "relu": ({"activation": "relu"}, PLAIN),
    "dense": (
        {"activation": "relu", "head": "dense"},
        FIRST + 11 * INNER + (35 * 81 + 1) * 512 + (512 + 1) * 144,
    ),
    "residual": ({"residual_blocks": 20}, FIRST + 40 * INNER + LAST),
    "linear": ({"head": "pooling_linear"}, PLAIN + (144 + 1) * 144),
    "batch_norm": ({"batch_norm": True}, PLAIN + 11 * 2 * 35),
    "kernel": ({"first_kernel": 5}, PLAIN + 21 * (25 - 9) * 35),
    "filters": ({"filters": 20}, (21 * 9 + 1) * 20 + (20 * 9 + 1) * (10 * 20 + 144)),
}


def eisen(**options):
    return ArchitectureParams(architecture="eisen", **options)


def two_kinds_of_board(network, seed, each):
    """Inputs of boards without jelly, then of boards without frosting, and which is which."""
    kinds = [random_positions(seed, each, density=0.7, lacking=[n]) for n in ("jelly", "frosting")]
    states = join([pack(GAME, positions) for positions in kinds])
    (planes,), _ = network.encode(states, np.arange(2 * each))
    return torch.from_numpy(planes), torch.arange(2 * each) // each


@pytest.mark.parametrize(("options", "count"), VARIANTS.values(), ids=VARIANTS)
def test_a_variant_has_the_weights_that_its_layers_imply(options, count):
    network = build_network(GAME, eisen(**options), 0)
    assert sum(weight.numel() for weight in network.parameters()) == count


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_learns_a_swap_that_depends_on_the_board(name):
    params = eisen(**VARIANTS[name][0])
    network = build_network(GAME, params, 0)
    optimiser = torch.optim.Adam(network.parameters(), lr=0.0005, fused=True)
    with one_thread(), torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)  # for the dense head's dropout
        held_out, answers = two_kinds_of_board(network, 100, each=10)
        for step in range(80):
            planes, swaps = two_kinds_of_board(network, step, each=4)
            optimiser.zero_grad()
            torch.nn.functional.cross_entropy(network.train()(planes), swaps).backward()
            optimiser.step()
            with torch.no_grad():
                if step % 10 == 9 and (network.eval()(held_out).argmax(1) == answers).sum() >= 18:
                    return
    pytest.fail("it got fewer than 18 of 20 boards right")


def test_a_residual_block_with_nothing_to_add_passes_its_input_on():
    network = build_network(GAME, eisen(activation="relu", residual_blocks=3), 0)
    for layer in list(network.body.children())[2::2]:
        torch.nn.init.zeros_(layer.weight)
    planes, _ = two_kinds_of_board(network, 0, each=2)
    stem = network.layer("body.0", planes.permute(0, 3, 1, 2).float()).relu()
    torch.testing.assert_close(network(planes), network.head(stem).mean(dim=(2, 3)))


def test_play_uses_the_stored_statistics_and_drops_nothing(tmp_path):
    params = eisen(head="dense", dropout=0.4, batch_norm=True, first_kernel=5, filters=4)
    network, positions = build_network(GAME, params, 1), random_positions(0)
    planes = torch.from_numpy(network.encode(pack(GAME, positions), np.arange(20))[0][0])
    assert not torch.equal(network(planes), network(planes))  # which also moves the statistics
    write_network(tmp_path, GAME, params, network.weights())
    expected = network.eval()(planes).detach()[positions.moves.owners, positions.moves.codes]
    np.testing.assert_allclose(load_policy(tmp_path, GAME).logits(positions), expected, atol=1e-5)
    shape = json.loads((tmp_path / "network.json").read_text())["shape"]
    assert (shape["dropout"], "reach" in shape) == (0.4, False)
