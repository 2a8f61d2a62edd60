"""Inputs made by torch, as on a GPU, against those that NumPy and Numba make."""

import numpy as np
import pytest
import torch
from countdown import Countdown, Pile
from swaps import Swaps, random_positions

from levelcast.games.interface import positions_of
from levelcast.networks.module import pick, to_device
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.states import join, pack
from levelcast.networks.torch_policy import build_network


class WithoutCells(Swaps):
    move_cells = describe_moves = None


def assert_same_inputs(game, shape, levels):
    network = build_network(game, ArchitectureParams(**shape), 0)
    states = join([pack(game, level) for level in levels])
    picks = np.random.default_rng(0).permutation(len(states.shapes))[3:]
    inputs, classes = network.encode(states, picks)
    on_device = to_device(states, torch.device("cpu"))
    with torch.device("meta"):  # a tensor that is not made on the states' device would be an error
        made, made_classes = network.expand(pick(on_device, torch.from_numpy(picks)))
    for ours, original in zip([*made, made_classes], [*inputs, classes], strict=True):
        np.testing.assert_array_equal(ours, original)


def awkward_levels():
    """Of several sizes, with layers lacking, values out of range, and long and slanting moves."""
    random = np.random.default_rng(1)
    levels = [
        random_positions(0, shape=(3, 18), density=0.8),
        random_positions(1, lacking=["colour"]),
        random_positions(2, shape=(17, 4), lacking=["jelly", "special"]),
    ]
    levels[0].observation.layers["jelly"][:, 1] = 200
    levels[0].observation.counters["moves_left"][:4] = 2**31 - 1, 2**24 - 1, 2**24, 0
    levels[1].features[::3] = 9
    levels[2].cells[:] = random.integers((17, 4, 17, 4), size=levels[2].cells.shape)
    return levels


@pytest.mark.parametrize("shape", [{}, {"reach": 0}, {"reach": None}, {"architecture": "edge"}])
def test_mixed_boards_expand_as_they_encode(shape):
    assert_same_inputs(Swaps(), shape, awkward_levels())


@pytest.mark.parametrize("planes", ["eisen", "anghileri"])
def test_eisens_planes_expand_as_they_encode(planes):
    levels = [random_positions(0), random_positions(1, lacking=["jelly"])]
    levels[0].observation.counters["moves_left"][:5] = 0
    assert_same_inputs(Swaps(), {"architecture": "eisen", "planes": planes}, levels)


@pytest.mark.parametrize("extra", [False, True])
def test_dengs_planes_expand_as_they_encode(extra):
    levels = [
        random_positions(0, shape=(4, 8)),
        random_positions(1, shape=(7, 5), lacking=["jelly"]),
        random_positions(2, lacking=["colour"]),
    ]
    levels[0].observation.layers["jelly"][:, 1] = 200
    assert_same_inputs(Swaps(), {"architecture": "deng", "extra_features": extra}, levels)


def test_a_game_without_cells_expands_as_it_encodes():
    game = Countdown()
    batches = [game.reset(Pile("pile", pile, 9), range(4)) for pile in (1, 5, 11)]
    levels = [positions_of(game, batch, game.legal_moves(batch)) for batch in batches]
    assert_same_inputs(game, {}, levels)


def test_a_whole_board_without_cells_expands_as_it_encodes():
    levels = [
        type(level)(level.observation, level.moves, None, level.features[:, :0])
        for level in awkward_levels()
    ]
    assert_same_inputs(WithoutCells(), {}, levels)
