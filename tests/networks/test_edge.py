import numpy as np
import pytest
import torch
from swaps import Swaps, random_positions

from levelcast.networks.convolutional import Edge
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.policy import load_policy, save_untrained
from levelcast.networks.states import join, moves_of, pack
from levelcast.networks.torch_policy import build_network

GAME = Swaps()
EDGE = ArchitectureParams(architecture="edge")


@pytest.fixture
def policy(tmp_path):
    save_untrained(GAME, "edge", tmp_path / "network", seed=3)
    return load_policy(tmp_path / "network", GAME)


def test_the_default_is_four_layers_of_32():
    planes = 1 + (1 + 24) + 2 + 5 + 4
    body = (planes * 9 + 1) * 32 + 3 * (32 * 9 + 1) * 32
    head = (64 + 1) * 4 * 32 + (9 + 4) * 32 + 3 * 32 + 32
    assert sum(w.numel() for w in build_network(GAME, EDGE, 0).parameters()) == body + head


def test_a_cell_says_which_cells_near_it_share_its_colour():
    positions = random_positions(0, states=3, shape=(4, 6), lacking=["jelly"])
    (planes, *_), _ = Edge(GAME, EDGE).encode(pack(GAME, positions), np.arange(3))
    colours = dict(np.ndenumerate(positions.observation.layers["colour"]))
    for (state, row, column), colour in colours.items():
        near = [colours.get((state, row + down, column + right)) for down, right in Edge.OFFSETS]
        expected = [True, colour != 0, *(colour != 0 and other == colour for other in near)]
        expected += [False, False]
        for name, size in (("frosting", 6), ("special", 5)):
            value = positions.observation.layers[name][state, row, column]
            expected += [value == item for item in range(1, size)]
        assert planes[state, row, column].tolist() == expected


def test_renaming_the_colours_changes_nothing_but_merging_them_does(policy):
    positions = random_positions(0)
    before, layers = policy.logits(positions), positions.observation.layers
    layers["colour"] = np.array([0, 4, 6, 1, 2, 3, 5], np.uint8)[layers["colour"]]
    np.testing.assert_array_equal(policy.logits(positions), before)
    layers["colour"] = np.minimum(layers["colour"], 2)
    assert np.abs(policy.logits(positions) - before).mean() > 0.01


def test_boards_of_several_sizes_score_together_as_they_play_apart(policy):
    levels = [random_positions(0, shape=shape) for shape in ((3, 11), (9, 9), (12, 4))]
    network, picks = build_network(GAME, EDGE, 3), np.arange(60)
    states = join([pack(GAME, level) for level in levels])
    inputs, classes = network.encode(states, picks)
    together = network(*map(torch.from_numpy, inputs)).detach()[moves_of(states, picks)[0], classes]
    apart = np.concatenate([policy.logits(level) for level in levels])
    np.testing.assert_allclose(together, apart, atol=1e-5)


def test_a_move_of_any_length_is_scored_with_its_own_features(policy):
    positions = random_positions(0, shape=(12, 12), moves=(2, 5))
    positions.cells[0], positions.features[0] = (0, 0, 11, 9), 0
    before = policy.logits(positions)
    positions.features[0] = 3
    assert np.flatnonzero(policy.logits(positions) != before).tolist() == [0]


def test_a_finished_batch_has_no_logits(policy):
    assert policy.logits(random_positions(0, moves=(0, 1))).shape == (0,)
