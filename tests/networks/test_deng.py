import numpy as np
import pytest
import torch
from swaps import Swaps, random_positions

from levelcast.core.errors import LevelcastError
from levelcast.games.interface import Moves, Observation, Positions
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.states import pack
from levelcast.networks.torch_policy import build_network


def deng(**shape):
    return build_network(Swaps(), ArchitectureParams(architecture="deng", **shape), 0)


def test_it_has_five_convolutions_and_an_output_for_each_swap():
    shapes = [weight.shape for name, weight in deng().weights().items() if "weight" in name]
    assert shapes == [(16, 17, 3, 3), (32, 16, 3, 3), *[(32, 32, 3, 3)] * 3, (180, 3200)]


def test_the_planes_of_a_drawn_board():
    colours = np.array([[[1, 1, 2], [0, 2, 1], [0, 0, 1]]], np.uint8)
    cells = np.array([(0, 2, 1, 2), (2, 2, 2, 1)], np.uint8)
    moves = Moves(np.arange(2), np.array([0, 2]))
    board = Positions(Observation({"colour": colours}), moves, cells, np.zeros((2, 1), np.uint8))
    (planes,), swaps = deng(side=4, extra_features=True).encode(pack(Swaps(), board), np.arange(1))

    assert swaps.tolist() == [12 + 2, 2 * 3 + 1]
    assert not planes[0, 3].any()
    assert not planes[0, :, 3].any()
    first, second, *absent, right, down, left, up, alike = planes[0, :3, :3].transpose(2, 0, 1)
    assert first.tolist() == [[1, 1, 0], [0, 0, 1], [0, 0, 1]]
    assert second.tolist() == [[0, 0, 1], [0, 1, 0], [0, 0, 0]]
    assert not np.any(absent)
    marked = [np.argwhere(mask).tolist() for mask in (right, down, left, up)]
    assert marked == [[[2, 1]], [[0, 2]], [[2, 2]], [[1, 2]]]
    assert alike.tolist() == [[1, 2, 1], [0, 1, 2], [0, 0, 1]]


def test_a_larger_board_or_a_longer_move_is_refused():
    positions = random_positions(0, shape=(5, 7))
    with pytest.raises(LevelcastError, match="up to 6×6, not 5×7"):
        deng(side=6).check(pack(Swaps(), positions))
    positions.cells[0] = 0, 0, 0, 2
    with pytest.raises(LevelcastError, match="deng architecture takes only moves between"):
        deng().check(pack(Swaps(), positions))


@pytest.mark.parametrize(
    "shape",
    [
        {},
        {"architecture": "edge"},
        {"architecture": "deng"},
        {"architecture": "eisen", "filters": 4},
        {"architecture": "eisen", "filters": 4, "head": "dense"},
        {"architecture": "eisen", "filters": 4, "head": "pooling_linear"},
    ],
)
def test_scaling_any_network_multiplies_its_scores(shape):
    network = build_network(Swaps(), ArchitectureParams(**shape), 0).eval()
    inputs, _ = network.encode(pack(Swaps(), random_positions(0, 3, moves=(2, 3))), np.arange(3))
    with torch.no_grad():
        for weight in network.parameters():
            weight += 0.01  # biases start at zero
        before = network(*map(torch.from_numpy, inputs))
        network.scale(4)
        torch.testing.assert_close(network(*map(torch.from_numpy, inputs)), 4 * before)
