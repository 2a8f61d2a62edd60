import numpy as np
import pytest
import torch
from swaps import Swaps, random_positions

from levelcast.core.errors import LevelcastError
from levelcast.networks.convolutional import Eisen, swap_numbers
from levelcast.networks.params import ArchitectureParams
from levelcast.networks.policy import load_policy, save_untrained
from levelcast.networks.states import join, pack
from levelcast.networks.torch_policy import build_network

GAME = Swaps()
EISEN = ArchitectureParams(architecture="eisen")


@pytest.fixture
def policy(tmp_path):
    save_untrained(GAME, "eisen", tmp_path / "network", seed=3)
    return load_policy(tmp_path / "network", GAME)


def expected_planes(positions, state):
    seen, blank = positions.observation, np.zeros((9, 9))
    planes = [
        seen.layers[layer.name][state] == item if layer.name in seen.layers else blank
        for layer in GAME.layers
        for item in range(1, layer.size)
    ]
    planes += [blank + (seen.counters["jelly"][state] > 0), blank]
    legal = blank.copy()
    for row, column in positions.cells[positions.moves.owners == state].reshape(-1, 2):
        legal[row, column] = 1
    return np.dstack([*planes, legal, blank + 1])


def test_planes_are_items_objectives_legal_moves_and_ones():
    first, second = random_positions(0), random_positions(1, lacking=["jelly"])
    states = join([pack(GAME, first), pack(GAME, second)])
    (planes,), _ = Eisen(GAME, EISEN).encode(states, np.arange(40)[::-1])
    expected = [expected_planes(level, state) for level in (first, second) for state in range(20)]
    np.testing.assert_array_equal(planes[::-1], expected)


def test_horizontal_swaps_are_numbered_before_vertical_ones():
    cells = [(0, 0, 0, 1), (1, 1, 1, 0), (8, 7, 8, 8), (0, 0, 1, 0), (2, 0, 1, 0), (7, 8, 8, 8)]
    assert swap_numbers(np.array(cells, np.uint8), 9).tolist() == [0, 8, 71, 72, 81, 143]


def test_the_layers_are_those_of_the_thesis():
    kernels = [w.shape for w in build_network(GAME, EISEN, 0).weights().values() if w.ndim == 4]
    assert kernels == [(35, 21, 3, 3)] + [(35, 35, 3, 3)] * 10 + [(144, 35, 3, 3)]


def test_the_board_reaches_the_output_of_a_new_network(policy):
    positions = random_positions(0, states=10, moves=(144, 145))
    by_swap = policy.logits(positions)[np.lexsort((positions.moves.owners, positions.moves.codes))]
    assert by_swap.reshape(144, 10).std(axis=1).mean() > 0.01


def test_play_gives_each_legal_move_the_score_of_its_swap(policy):
    positions = random_positions(0, moves=(0, 3))
    planes = np.array([expected_planes(positions, state) for state in range(20)])
    scores = build_network(GAME, EISEN, 3)(torch.from_numpy(planes)).detach()
    expected = scores[positions.moves.owners, positions.moves.codes]
    np.testing.assert_allclose(policy.logits(positions), expected, atol=1e-4)


def test_a_finished_batch_has_no_logits(policy):
    assert policy.logits(random_positions(0, moves=(0, 1))).shape == (0,)


def test_other_boards_and_moves_are_refused(policy):
    with pytest.raises(LevelcastError, match="only 9×9 boards, not 8×9"):
        policy.logits(random_positions(0, shape=(8, 9)))
    positions = random_positions(0)
    positions.cells[0] = (0, 0, 0, 2)
    with pytest.raises(LevelcastError, match="neighbouring"):
        policy.logits(positions)
